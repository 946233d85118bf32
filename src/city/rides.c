/* The life of a ride, from its search to its end. */
#include "city/state.h"

typedef enum {
    ON_ACCEPT,
    ON_ARRIVE,
    ON_PICK_UP,
    ON_COMPLETE,
    ON_NO_SHOW,
    ON_RIDER_CANCEL,
    ON_OPERATOR_CANCEL,
    ON_DRIVER_CANCEL,
    ON_SILENCE,
    ON_OVERRUN,
    ON_GIVE_UP,
    ON_DISPATCH,
    ON_MISS,
    ON_REASSIGN,
    EVENT_COUNT
} ride_event;

#define IN(status) (1U << FF_RIDE_##status)
#define BEFORE_PICKUP (IN(MATCHED) | IN(ARRIVED))
#define BEFORE_MATCH (IN(SCHEDULED) | IN(SEARCHING))

static const struct {
    const char *verb;
    unsigned from;
    ff_ride_status to;
    ff_ride_reason reason;
    ff_offer_state release; /* What becomes of an accepted offer. */
} transitions[EVENT_COUNT] = {
    /* clang-format off */
    [ON_ACCEPT]          = {"be matched",            IN(SEARCHING),                 FF_RIDE_MATCHED,          FF_NO_REASON,          FF_OFFER_ACCEPTED},
    [ON_ARRIVE]          = {"be marked arrived",     IN(MATCHED),                   FF_RIDE_ARRIVED,          FF_NO_REASON,          FF_OFFER_ACCEPTED},
    [ON_PICK_UP]         = {"be marked picked_up",   IN(ARRIVED),                   FF_RIDE_IN_PROGRESS,      FF_NO_REASON,          FF_OFFER_ACCEPTED},
    [ON_COMPLETE]        = {"be completed",          IN(IN_PROGRESS),               FF_RIDE_COMPLETED,        FF_NO_REASON,          FF_OFFER_FINISHED},
    [ON_NO_SHOW]         = {"be marked no_show",     IN(ARRIVED),                   FF_RIDE_CANCELLED,        FF_RIDER_NO_SHOW,      FF_OFFER_FINISHED},
    [ON_RIDER_CANCEL]    = {"be cancelled",          BEFORE_MATCH | BEFORE_PICKUP,  FF_RIDE_CANCELLED,        FF_RIDER_CANCELLED,    FF_OFFER_FINISHED},
    [ON_OPERATOR_CANCEL] = {"be cancelled",          BEFORE_MATCH | BEFORE_PICKUP,  FF_RIDE_CANCELLED,        FF_OPERATOR_CANCELLED, FF_OFFER_FINISHED},
    [ON_DRIVER_CANCEL]   = {"be cancelled",          BEFORE_PICKUP,                 FF_RIDE_SEARCHING,        FF_DRIVER_CANCELLED,   FF_OFFER_ABANDONED},
    [ON_SILENCE]         = {"get another driver",    BEFORE_PICKUP,                 FF_RIDE_SEARCHING,        FF_DRIVER_SILENT,      FF_OFFER_LOST},
    [ON_OVERRUN]         = {"get another driver",    IN(MATCHED),                   FF_RIDE_SEARCHING,        FF_DRIVER_DELAYED,     FF_OFFER_RELEASED},
    [ON_GIVE_UP]         = {"give up",               IN(SEARCHING),                 FF_RIDE_NO_DRIVERS_FOUND, FF_NO_REASON,          FF_OFFER_FINISHED},
    [ON_DISPATCH]        = {"be dispatched",         IN(SCHEDULED),                 FF_RIDE_SEARCHING,        FF_NO_REASON,          FF_OFFER_FINISHED},
    [ON_MISS]            = {"be missed",             IN(SCHEDULED),                 FF_RIDE_CANCELLED,        FF_PICKUP_MISSED,      FF_OFFER_FINISHED},
    [ON_REASSIGN]        = {"get another driver",    BEFORE_PICKUP,                 FF_RIDE_SEARCHING,        FF_REASSIGNED,         FF_OFFER_REASSIGNED},
    /* clang-format on */
};

static bool allows(ff_ride_status status, ride_event event) {
    return transitions[event].from & (1U << status);
}

void ff_ride_publish(ff_city *city, ff_live_ride *ride, ff_news news, const ff_id *to_driver) {
    ride->ride.version++;
    ride->group = ff_city_record(
        city, &(ff_change){.kind = FF_CHANGE_RIDE, .news = news, .ride = ride->ride});
    ff_message push = {.kind = FF_MESSAGE_RIDE,
                       .to_rider = ride->ride.rider_id,
                       .to_driver = *to_driver,
                       .ride = ff_view_ride(city, ride)};
    /* Neither side learns when the other rates them. */
    if (news != FF_NEWS_RATED) {
        ff_gate_post(&city->gate, &push, city->now_ms);
    }
    ff_ride_set_timer(city, ride);
    if (!ff_ride_is_open(&ride->ride)) {
        ff_ride_let_go(city, ride);
    }
}

static void enter(ff_city *city, ff_live_ride *live, ff_ride_status status) {
    ff_ride *ride = &live->ride;
    ride->status = status;
    switch (status) {
    case FF_RIDE_SEARCHING:
        ride->driver_id = (ff_id){0};
        ride->driver = (ff_profile){0};
        ride->matched_ms = ride->promoted_ms = ride->arrived_ms = 0;
        ride->pin_failures = ride->pin[0] != '\0' ? 0 : ride->pin_failures;
        ride->give_up_ms =
            MAX(city->now_ms, ride->wishes.pickup_at_ms) + 1000 * city->rules.give_up_s;
        ff_search_begin(city, live);
        break;
    case FF_RIDE_MATCHED:
        FF_CHECK(live->claim != NULL);
        ride->driver_id = live->claim->offer.driver_id;
        if (live->claim->driver->profiled) {
            ride->driver = ff_driver_profile(city, live->claim->driver);
        }
        ride->matched_ms = live->review_ms = city->now_ms;
        break;
    case FF_RIDE_ARRIVED:
        ride->arrived_ms = city->now_ms;
        break;
    case FF_RIDE_IN_PROGRESS:
        FF_CHECK(live->claim != NULL);
        ride->picked_up_ms = city->now_ms;
        ff_ranks_leave(city, live->claim->driver);
        ff_trail_begin(city, live);
        break;
    default:
        ride->ended_ms = ride->ended_ms != 0 ? ride->ended_ms : city->now_ms;
        ff_fare_charge(city, live);
    }
    ff_schedule_update(live);
}

static void transit(ff_city *city, ff_live_ride *ride, ride_event event) {
    FF_CHECK(allows(ride->ride.status, event));
    ff_id driver_before = ride->ride.driver_id;
    ff_driver *driver = ride->claim != NULL ? ride->claim->driver : NULL;
    if (ride->claim != NULL && transitions[event].release != FF_OFFER_ACCEPTED) {
        bool open = ride->claim->offer.state == FF_OFFER_OPEN;
        ff_offer_close(city, ride->claim, open ? FF_OFFER_WITHDRAWN : transitions[event].release);
    }
    if (ride->ride.status == FF_RIDE_SEARCHING) {
        ff_search_end(city, ride);
    }
    ride->ride.reason = transitions[event].reason;
    if (event != ON_ACCEPT) { /* The offer's still holds. */
        ride->eta.at_ms = 0;
    }
    enter(city, ride, transitions[event].to);
    ride->ride.queued = ride->claim != NULL && ride->claim->offer.queued;
    if (ride->claim != NULL) {
        ff_driver_index(city, driver);
        ff_queue_follow(city, driver);
    }
    ff_ride_publish(city, ride, FF_NEWS_STATUS,
                    event == ON_ACCEPT ? &ride->ride.driver_id : &driver_before);
    if (driver != NULL && driver->claim == NULL && ff_driver_next(city, driver) != NULL) {
        ff_queue_promote(city, driver);
    }
}

void ff_ride_dispatch(ff_city *city, ff_live_ride *ride) {
    ride->ride.requested_ms = city->now_ms;
    ff_ride_go_live(city, ride);
    transit(city, ride, ON_DISPATCH);
}

void ff_ride_miss(ff_city *city, ff_live_ride *ride) {
    transit(city, ride, ON_MISS);
}

void ff_ride_take_back(ff_city *city, ff_live_ride *ride) {
    transit(city, ride, ON_REASSIGN);
}

void ff_ride_board(ff_city *city, ff_live_ride *ride) {
    transit(city, ride, ON_ARRIVE);
    transit(city, ride, ON_PICK_UP);
}

void ff_ride_match(ff_city *city, ff_live_ride *ride) {
    transit(city, ride, ON_ACCEPT);
    ff_tracking_show_rider(city, ride);
}

void ff_ride_release(ff_city *city, ff_live_ride *ride) {
    transit(city, ride, ON_OVERRUN);
}

void ff_ride_unmatch(ff_city *city, ff_live_ride *ride) {
    transit(city, ride, ON_SILENCE);
}

void ff_ride_write_off(ff_city *city, ff_live_ride *ride, int64_t ended_ms) {
    ride->ride.ended_ms = ended_ms;
    transit(city, ride,
            ride->ride.status == FF_RIDE_IN_PROGRESS ? ON_COMPLETE : ON_OPERATOR_CANCEL);
}

static int64_t silent_ms(const ff_city *city, const ff_live_ride *ride) {
    int64_t known_ms = MAX(ride->ride.matched_ms, ride->ride.promoted_ms);
    known_ms = MAX(known_ms, ride->restored_ms);
    int64_t heard_ms = MAX(ride->claim->driver->track.seen_ms, known_ms);
    return MAX(heard_ms + city->rules.driver.en_route_silence_ms, city->grace_ms);
}

static int64_t deadline_ms(const ff_city *city, const ff_live_ride *ride) {
    if (ride->ride.status == FF_RIDE_SCHEDULED) {
        return ride->review_ms;
    }
    if (allows(ride->ride.status, ON_SILENCE)) {
        int64_t review_ms = ride->ride.queued ? ride->review_ms : FF_NEVER;
        return MIN(silent_ms(city, ride), review_ms);
    }
    if (ride->ride.status != FF_RIDE_SEARCHING) {
        return ride->ride.final_by_ms != 0 ? ff_fare_due_ms(city, ride) : FF_NEVER;
    }
    return ride->claim != NULL ? ride->claim->offer.expires_ms
                               : MAX(ride->ride.give_up_ms, city->grace_ms);
}

void ff_ride_set_timer(ff_city *city, ff_live_ride *ride) {
    int64_t due_ms = deadline_ms(city, ride);
    if (due_ms < ride->timer_ms) {
        ride->timer_ms = due_ms;
        ff_timers_add(&city->ride_timers, due_ms, ride->slot);
    }
}

static void expire(ff_city *city, ff_live_ride *ride) {
    if (ride->ride.status == FF_RIDE_COMPLETED) {
        ff_fare_settle(city, ride);
    } else if (ride->ride.status == FF_RIDE_SCHEDULED) {
        ff_schedule_review(city, ride);
    } else if (ride->ride.queued && city->now_ms < silent_ms(city, ride)) {
        ff_queue_review(city, ride);
    } else if (ride->ride.status != FF_RIDE_SEARCHING) {
        transit(city, ride, ON_SILENCE);
    } else if (ride->claim == NULL) {
        transit(city, ride, ON_GIVE_UP);
    } else {
        ff_offer_close(city, ride->claim, FF_OFFER_EXPIRED);
        ff_search_go_on(city, ride);
    }
}

/* A timer only says when to look. What is due follows from the ride's present state, so a timer
 * that was set for an older offer or driver can do no harm. */
void ff_rides_expire(ff_city *city) {
    ff_timer timer;
    while (ff_timers_take(&city->ride_timers, city->now_ms, &timer)) {
        ff_live_ride *ride = g_ptr_array_index(city->rides, timer.subject);
        if (ride == NULL || ride->timer_ms != timer.due_ms) {
            continue;
        }
        ride->timer_ms = FF_NEVER;
        if (deadline_ms(city, ride) <= city->now_ms) {
            expire(city, ride);
        }
        ff_ride_set_timer(city, ride);
    }
}

ff_status ff_ride_find_own(const ff_city *city, const ff_command *command,
                           const ff_recollection *recalled, ff_live_ride **live, ff_error *error) {
    *live = g_hash_table_lookup(city->rides_by_id, command->target.text);
    const ff_ride *ride = *live != NULL ? &(*live)->ride : &recalled->ride;
    bool exists = *live != NULL || ride->ended_ms != 0;
    if (!exists || !ff_ride_admits(ride, &command->subject)) {
        return FF_FAIL(error, FF_NOT_FOUND, "there is no ride %s of yours", command->target.text);
    }
    return FF_OK;
}

ff_status ff_ride_reopen(ff_city *city, const ff_ride *ride, ff_live_ride **live, ff_error *error) {
    if (!ff_city_made(city, &ride->id)) {
        return FF_FAIL(error, FF_OUT_OF_ORDER,
                       "the ride is from a city of another name than %s, so it cannot change here",
                       city->rules.name);
    }
    *live = *live != NULL ? *live : ff_ride_add(city, ride);
    return FF_OK;
}

ff_status ff_handle_get_ride(ff_city *city, const ff_command *command,
                             const ff_recollection *recalled, ff_message *reply, ff_error *error) {
    ff_live_ride *live;
    FF_TRY(ff_ride_find_own(city, command, recalled, &live, error));
    return live != NULL ? ff_reply_ride(city, live, reply)
                        : ff_reply_ended_ride(&recalled->ride, reply);
}

static ride_event event_of(const ff_command *command) {
    static const ride_event steps[] = {[FF_STEP_ARRIVE] = ON_ARRIVE,
                                       [FF_STEP_PICK_UP] = ON_PICK_UP,
                                       [FF_STEP_COMPLETE] = ON_COMPLETE,
                                       [FF_STEP_NO_SHOW] = ON_NO_SHOW};
    static const ride_event cancels[FF_ROLE_COUNT] = {[FF_RIDER] = ON_RIDER_CANCEL,
                                                      [FF_DRIVER] = ON_DRIVER_CANCEL,
                                                      [FF_OPERATOR] = ON_OPERATOR_CANCEL};
    return command->step == FF_STEP_CANCEL ? cancels[command->subject.role] : steps[command->step];
}

/* A client that got no answer sends its step again, and must not be told that it failed. */
static bool is_repeat(const ff_ride *ride, ride_event event) {
    return ride->status == transitions[event].to &&
           (event != ON_NO_SHOW || ride->reason == FF_RIDER_NO_SHOW);
}

static ff_status refuse_step(const ff_ride *ride, const char *verb, ff_error *error) {
    return FF_FAIL(error, FF_OUT_OF_ORDER, "the ride's status is %s, so it cannot %s",
                   ff_ride_status_names[ride->status], verb);
}

/* What a step asks for beyond the ride's status. */
static ff_status check_step(ff_city *city, ff_live_ride *live, const ff_command *command,
                            ride_event event, ff_error *error) {
    if (event == ON_ARRIVE && live->ride.queued) {
        return FF_FAIL(error, FF_OUT_OF_ORDER,
                       "the ride is queued, so the trip before it must be completed first");
    }
    if (event == ON_NO_SHOW && city->now_ms < live->ride.wishes.pickup_at_ms) {
        return FF_FAIL(error, FF_OUT_OF_ORDER, "the rider is not late until the ride's pickup_at");
    }
    return event == ON_PICK_UP ? ff_pin_check(city, live, command, error) : FF_OK;
}

ff_status ff_handle_step(ff_city *city, const ff_command *command, const ff_recollection *recalled,
                         ff_message *reply, ff_error *error) {
    ff_live_ride *live;
    FF_TRY(ff_ride_find_own(city, command, recalled, &live, error));
    const ff_ride *ride = live != NULL ? &live->ride : &recalled->ride;
    if (command->step == FF_STEP_REACH_STOP) {
        FF_TRY(live != NULL && ride->status == FF_RIDE_IN_PROGRESS
                   ? ff_itinerary_reach(city, live, command->stop, error)
                   : refuse_step(ride, "reach a stop", error));
        return ff_reply_ride(city, live, reply);
    }
    ride_event event = event_of(command);
    if (live != NULL && allows(ride->status, event)) {
        FF_TRY(check_step(city, live, command, event, error));
        transit(city, live, event);
    } else if (!is_repeat(ride, event)) {
        return refuse_step(ride, transitions[event].verb, error);
    }
    return live != NULL ? ff_reply_ride(city, live, reply) : ff_reply_ended_ride(ride, reply);
}
