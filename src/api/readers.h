/* Turns what a client sent into a command, checking the form of every field. The event loop's
 * thread only. */
#ifndef FF_API_READERS_H
#define FF_API_READERS_H

#include "api/fields.h"
#include "api/question.h"
#include "city/command.h"

typedef struct {
    const ff_request *request; /* NULL for a stream's message. */
    ff_fields body, query;
    ff_question *question; /* Knows the caller and the subject; a reader may add to it. */
    ff_ping *pings;        /* Room for FF_PINGS_MAX, which the command may borrow. */
    ff_error *error;
} ff_input;

/* Fills in the arguments of a command that is zeroed but for its kind and target. */
typedef ff_status ff_reader(const ff_input *input, ff_command *command);

ff_reader ff_read_ping, ff_read_pings, ff_read_nearby, ff_read_rider_location, ff_read_duty,
    ff_read_rating, ff_read_surge, ff_read_response, ff_read_step, ff_read_complete, ff_read_cancel,
    ff_read_profile, ff_read_digest;

/* Of Unix seconds or milliseconds. Absurd times are the city's to refuse, as stale or future, so
 * that the phone does not resend. */
int64_t ff_ping_time_ms(double ts);

/* Reads `seats` and `attributes`: a list of names, or one text with commas between. */
ff_status ff_read_features(const ff_fields *fields, ff_features *out);
ff_status ff_read_profile_fields(const ff_fields *fields, ff_role role, ff_profile *out);

/* Sets the question's city, if the query names one. */
ff_status ff_read_city(const ff_input *input);

enum { FF_PAGE_USUAL = 20 };

/* Reads `cursor`, and `limit` if the client wants another than the one given. */
ff_status ff_read_paging(const ff_fields *query, int64_t limit, int64_t most, ff_page_request *out);

#endif
