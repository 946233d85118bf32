/* Words the city's messages as JSON. The event loop's thread only. */
#ifndef FF_API_WRITERS_H
#define FF_API_WRITERS_H

#include "api/draft.h"
#include "api/question.h"
#include "city/message.h"

/* Finds an error in a reply that the city did not count as one. */
typedef ff_status ff_reply_check(const ff_message *reply, ff_error *error);

ff_reply_check ff_check_verdict, ff_check_ready;

/* Adds a message's fields to the draft, which borrows from both arguments. */
typedef void ff_writer(ff_draft *draft, const ff_question *question, const ff_message *message);

ff_writer ff_write_done, ff_write_verdict, ff_write_verdicts, ff_write_cars, ff_write_state,
    ff_write_profile, ff_write_rides, ff_write_status;

/* Writes whatever is pushed, such as a ride or an offer. They look the same to everyone of one
 * role. */
ff_writer ff_write_news;

/* Adds a ride's fields to one of the draft's objects. Its driver also gets its `digest`. */
void ff_add_ride(ff_draft *draft, yyjson_mut_val *object, const ff_question *question,
                 const ff_ride_view *view);

/* Adds `city`: the one that made the ride or the quote. */
void ff_add_city_of(ff_draft *draft, yyjson_mut_val *object, const ff_id *id);

void ff_add_queue_place(ff_draft *draft, yyjson_mut_val *object, const ff_rank_place *place);

#endif
