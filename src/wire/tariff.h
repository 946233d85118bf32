/* The public JSON form of a tariff. Any thread. */
#ifndef FF_WIRE_TARIFF_H
#define FF_WIRE_TARIFF_H

#include "wire/json.h"

/* Adds the object `tariff`, which borrows its strings. */
void ff_json_add_tariff(yyjson_mut_doc *doc, yyjson_mut_val *parent, const ff_tariff *tariff);

#endif
