/* Tells idle drivers where to wait. Suggestions are never stored. For this folder only. */
#ifndef FF_CITY_SUGGESTIONS_H
#define FF_CITY_SUGGESTIONS_H

#include "city/city.h"
#include "city/roster.h"
#include "reposition/plan.h"

typedef ff_planner ff_suggestions; /* NULL while repositioning is off. */

void ff_suggestions_init(ff_city *city);
void ff_suggestions_clear(ff_city *city);
void ff_suggestions_note_demand(ff_city *city, const ff_id *rider_id, ff_point pickup,
                                int8_t product, int64_t at_ms);
void ff_suggestions_note_change(ff_city *city, const ff_driver *driver); /* Of availability. */
void ff_suggestions_update(ff_city *city);
int64_t ff_suggestions_due_ms(const ff_city *city);
ff_suggestion ff_suggestion_of(const ff_city *city, const ff_driver *driver);

#endif
