/* The public JSON forms of rides, quotes and offers, shared by the API, the event table and the
 * log. Any thread. Values borrow their strings from the arguments. */
#ifndef FF_WIRE_JSON_H
#define FF_WIRE_JSON_H

#include "city/change.h"
#include "city/message.h"

#include <yyjson.h>

extern const char *const ff_ping_verdict_names[FF_PING_VERDICT_COUNT + 1];

/* Adds an RFC 3339 time in UTC, with milliseconds, unless it is zero. */
void ff_json_add_time(yyjson_mut_doc *doc, yyjson_mut_val *object, const char *key, int64_t ms);

/* Adds 125 as 1.25. */
void ff_json_add_hundredths(yyjson_mut_doc *doc, yyjson_mut_val *object, const char *key,
                            int64_t hundredths);
void ff_json_add_percent(yyjson_mut_doc *doc, yyjson_mut_val *object, const char *key, int64_t ppm);

/* Each adds its fields to an object. Tracking may be NULL. */
void ff_json_add_currency(yyjson_mut_doc *doc, yyjson_mut_val *object, const ff_tariff *tariff);
void ff_json_add_quote(yyjson_mut_doc *doc, yyjson_mut_val *object, const ff_quote *quote,
                       int64_t now_ms);
void ff_json_add_pose(yyjson_mut_doc *doc, yyjson_mut_val *object, ff_pose pose);
void ff_json_add_ride(yyjson_mut_doc *doc, yyjson_mut_val *object, const ff_ride *ride,
                      const ff_tracking *tracking);
void ff_json_add_offer(yyjson_mut_doc *doc, yyjson_mut_val *object, const ff_offer_view *view,
                       int64_t now_ms);
void ff_json_add_suggestion(yyjson_mut_doc *doc, yyjson_mut_val *object,
                            const ff_suggestion *suggestion, int64_t now_ms);
void ff_json_add_profile(yyjson_mut_doc *doc, yyjson_mut_val *object, ff_role role,
                         const ff_profile *profile);

/* A rider or a driver sees only the stars that they gave. */
void ff_json_add_ride_for(yyjson_mut_doc *doc, yyjson_mut_val *object, const ff_ride *ride,
                          const ff_tracking *tracking, ff_role viewer);

/* Of names with commas between, which it borrows. */
void ff_json_add_attributes(yyjson_mut_doc *doc, yyjson_mut_val *object, const char *names);

void ff_json_add_next_cursor(yyjson_mut_doc *doc, yyjson_mut_val *object,
                             int64_t cursor); /* Zero is null. */

/* A document whose root is an object. To finish it appends its text, and frees it. */
yyjson_mut_doc *ff_json_begin(void);
void ff_json_finish(yyjson_mut_doc *doc, GString *out);

void ff_json_add_earnings(yyjson_mut_doc *doc, yyjson_mut_val *object, const ff_earnings *sum);

#endif
