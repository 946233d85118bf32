/* Reads the fields of a JSON object or a query string, with errors that name the field. Any thread.
 *
 * Each reader leaves *out alone if an optional field is absent. JSON's null counts as absent. */
#ifndef FF_API_FIELDS_H
#define FF_API_FIELDS_H

#include "base/id.h"
#include "geo/geo.h"
#include "net/server.h"

#include <yyjson.h>

typedef struct {
    yyjson_val *object; /* Either this, */
    ff_text query;      /* or this, or neither: then every field is absent. */
    const char *parent; /* The field that holds the object; NULL at the top. */
    bool in_array;
    size_t index;
    ff_error *error; /* Where failures go. */
} ff_fields;

typedef enum { FF_OPTIONAL, FF_REQUIRED } ff_need;

/* Parses a JSON object; no text at all counts as an empty one. The caller frees *doc, which is NULL
 * or comes from `memory`. */
ff_status ff_fields_parse(ff_text json, const yyjson_alc *memory, yyjson_doc **doc, ff_fields *out,
                          ff_error *error);

bool ff_fields_has(const ff_fields *fields, const char *name);

/* Fails with FF_INVALID_FIELD, and a sentence that starts with the field's full name. */
ff_status ff_fields_refuse(const ff_fields *fields, const char *name, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

ff_status ff_fields_number(const ff_fields *fields, const char *name, ff_need need, double min,
                           double max, double *out);
ff_status ff_fields_integer(const ff_fields *fields, const char *name, ff_need need, int64_t min,
                            int64_t max, int64_t *out);

/* Optional UTF-8 without control characters. */
ff_status ff_fields_text(const ff_fields *fields, const char *name, char *out, size_t capacity);
/* The same, for what someone typed into a search: in a query a plus sign is a space, and spaces at
 * either end are dropped. */
ff_status ff_fields_words(const ff_fields *fields, const char *name, char *out, size_t capacity);
ff_status ff_fields_id(const ff_fields *fields, const char *name, ff_need need, ff_id *out);

ff_status ff_fields_flag(const ff_fields *fields, const char *name, ff_need need, bool *out);

/* Optional RFC 3339. A time that is given is never zero. */
ff_status ff_fields_time(const ff_fields *fields, const char *name, int64_t *out_ms);

/* Gives the place of a required word in a list that ends in NULL. */
ff_status ff_fields_choice(const ff_fields *fields, const char *name, const char *const *choices,
                           int *out);

/* Reads the required `lat` and `lng`. Fails with FF_SWAPPED if only the exchanged pair is valid. */
ff_status ff_fields_point(const ff_fields *fields, ff_point *out);

/* These are for JSON, and require the field. */
ff_status ff_fields_object(const ff_fields *fields, const char *name, ff_fields *out);
ff_status ff_fields_array(const ff_fields *fields, const char *name, yyjson_val **out);

/* Undoes percent-encoding into a terminated string. A plus sign stays one, because ids may hold it.
 * Returns false on a broken escape, a NUL, or lack of room. */
bool ff_percent_decode(ff_text encoded, char *out, size_t capacity);

#endif
