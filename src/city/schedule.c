/* Rides that are booked ahead: when their search begins, and whether their pickup is at risk. */
#include "city/state.h"

#include <inttypes.h>

enum {
    REVIEW_MS = 10 * 1000,
    PAST_MS = 60 * 1000,         /* A client's clock may be so far behind. */
    LATE_MS = 60 * 1000,         /* A car that is later than this puts the pickup at risk. */
    WATCHED_MS = 30 * 60 * 1000, /* Earlier than this, today's cars say nothing. */
    PER_RIDER_MAX = 100,
    PER_CITY_MAX = 50000,
};

void ff_schedule_init(ff_city *city) {
    city->schedule.agenda = g_sequence_new(NULL);
    city->schedule.by_rider =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    city->schedule.listed = g_array_new(false, false, sizeof(ff_upcoming));
}

void ff_schedule_clear(ff_city *city) {
    g_array_unref(city->schedule.listed);
    g_hash_table_unref(city->schedule.by_rider);
    g_sequence_free(city->schedule.agenda);
}

static GPtrArray *rides_of(const ff_city *city, const ff_id *rider_id) {
    return g_hash_table_lookup(city->schedule.by_rider, rider_id->text);
}

ff_status ff_schedule_check(const ff_city *city, int64_t pickup_at_ms, const ff_id *rider_id,
                            ff_error *error) {
    int64_t days = city->rules.schedule.max_days;
    if (pickup_at_ms < city->now_ms - PAST_MS) {
        return FF_FAIL(error, FF_BAD_PICKUP_TIME,
                       "pickup_at is in the past; leave it out to book for now");
    }
    if (pickup_at_ms > city->now_ms + days * (G_TIME_SPAN_DAY / G_TIME_SPAN_MILLISECOND)) {
        return FF_FAIL(error, FF_BAD_PICKUP_TIME, "pickup_at is over %" PRId64 " days ahead", days);
    }
    const GPtrArray *own = rider_id != NULL ? rides_of(city, rider_id) : NULL;
    if (own != NULL && own->len >= PER_RIDER_MAX) {
        return FF_FAIL(error, FF_CONFLICT, "pickup_at: a rider may have %d rides booked ahead",
                       PER_RIDER_MAX);
    }
    if (g_sequence_get_length(city->schedule.agenda) >= PER_CITY_MAX) {
        return FF_FAIL(error, FF_CONFLICT, "pickup_at: a city may have %d rides booked ahead",
                       PER_CITY_MAX);
    }
    return FF_OK;
}

static int by_pickup_time(const void *a, const void *b, G_GNUC_UNUSED void *context) {
    const ff_ride *left = &((const ff_live_ride *)a)->ride,
                  *right = &((const ff_live_ride *)b)->ride;
    int64_t gap_ms = left->wishes.pickup_at_ms - right->wishes.pickup_at_ms;
    return gap_ms != 0 ? (gap_ms > 0 ? 1 : -1) : strcmp(left->id.text, right->id.text);
}

void ff_schedule_add(ff_city *city, ff_live_ride *ride) {
    GPtrArray *own = rides_of(city, &ride->ride.rider_id);
    if (own == NULL) {
        own = g_ptr_array_new();
        g_hash_table_insert(city->schedule.by_rider, g_strdup(ride->ride.rider_id.text), own);
    }
    g_ptr_array_add(own, ride);
    ride->in_agenda = g_sequence_insert_sorted(city->schedule.agenda, ride, by_pickup_time, NULL);
    ride->review_ms = city->now_ms;
    ff_schedule_update(ride);
}

void ff_schedule_update(ff_live_ride *ride) {
    if (ride->ride.picked_up_ms != 0 || ff_ride_has_ended(ride->ride.status)) {
        g_clear_pointer(&ride->in_agenda, g_sequence_remove);
    }
}

void ff_schedule_remove(ff_city *city, ff_live_ride *ride) {
    GPtrArray *own = rides_of(city, &ride->ride.rider_id);
    if (g_ptr_array_remove(own, ride) && own->len == 0) {
        g_hash_table_remove(city->schedule.by_rider, ride->ride.rider_id.text);
    }
}

ff_live_ride *ff_schedule_find(const ff_city *city, const ff_id *rider_id, const char *key) {
    const GPtrArray *own = rides_of(city, rider_id);
    for (guint i = 0; own != NULL && i < own->len; i++) {
        ff_live_ride *ride = g_ptr_array_index(own, i);
        if (strcmp(ride->ride.idempotency_key, key) == 0) {
            return ride;
        }
    }
    return NULL;
}

/* Beginning the search. */

/* Of the car that would get the ride: a queue's comes before any that is nearer. */
static uint32_t nearest_ms(ff_city *city, const ff_live_ride *ride) {
    uint32_t eta_ms;
    if (ff_ranks_next_for(city, ride, &eta_ms) != NULL) {
        return eta_ms;
    }
    return ride->on_map && ride->product != FF_NO_PRODUCT
               ? ff_pickup_eta_ms(city, &ride->pickup, ride->product, ride->needs)
               : FF_UNREACHABLE;
}

/* If a car stood at the pickup. */
static int64_t latest_start_ms(const ff_city *city, const ff_live_ride *ride) {
    return ride->ride.wishes.pickup_at_ms - 1000 * city->rules.schedule.lead_s;
}

/* With no car in range it begins as early as any car could need, to have the first that comes; but
 * not while the cars have yet to be heard after a restart. */
static int64_t start_ms(ff_city *city, const ff_live_ride *ride) {
    int64_t latest_ms = latest_start_ms(city, ride);
    int64_t earliest_ms = latest_ms - 1000 * city->rules.match.max_eta_s;
    if (city->now_ms < earliest_ms) {
        return earliest_ms;
    }
    uint32_t eta_ms = nearest_ms(city, ride);
    int64_t due_ms = eta_ms != FF_UNREACHABLE ? latest_ms - eta_ms
                                              : CLAMP(city->grace_ms, earliest_ms, latest_ms);
    return MIN(due_ms, city->now_ms + REVIEW_MS);
}

/* Among many cities the rider may be another's by now. The bus moves them here, as for a booking.
 */
static void send_for_rider(ff_city *city, const ff_live_ride *ride) {
    ff_message message = ff_referral_to(city, city->place, FF_COMMAND_DISPATCH);
    message.referral.command.target = ride->ride.id;
    ff_gate_post(&city->gate, &message, city->now_ms);
}

/* A rider has one live ride, so a later one that began first would make them miss the earlier. */
static bool waits_its_turn(const ff_city *city, const ff_live_ride *ride) {
    const GPtrArray *own = rides_of(city, &ride->ride.rider_id);
    for (guint i = 0; i < own->len; i++) {
        const ff_ride *other = &((const ff_live_ride *)g_ptr_array_index(own, i))->ride;
        if (other->status == FF_RIDE_SCHEDULED &&
            other->wishes.pickup_at_ms < ride->ride.wishes.pickup_at_ms) {
            return true;
        }
    }
    return ff_ride_of_rider(city, &ride->ride.rider_id) != NULL;
}

void ff_schedule_review(ff_city *city, ff_live_ride *ride) {
    if (city->now_ms > ride->ride.wishes.pickup_at_ms + 1000 * city->rules.schedule.late_s) {
        ff_ride_miss(city, ride);
        return;
    }
    ride->review_ms = start_ms(city, ride);
    if (ride->review_ms > city->now_ms) {
        return;
    }
    ride->review_ms = city->now_ms + REVIEW_MS;
    if (waits_its_turn(city, ride)) {
        return;
    }
    if (city->realm != NULL) {
        send_for_rider(city, ride);
    } else {
        ff_ride_dispatch(city, ride);
    }
}

ff_status ff_handle_dispatch(ff_city *city, const ff_command *command,
                             G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                             ff_error *error) {
    ff_live_ride *ride = g_hash_table_lookup(city->rides_by_id, command->target.text);
    if (ride != NULL && ride->ride.status == FF_RIDE_SCHEDULED) {
        FF_TRY(ff_rider_check_free(city, &ride->ride.rider_id, error));
        ff_ride_dispatch(city, ride);
    }
    reply->kind = FF_MESSAGE_DONE;
    return FF_OK;
}

/* The list. */

static ff_risk risk_of(ff_city *city, const ff_live_ride *live, const ff_tracking *tracking) {
    const ff_ride *ride = &live->ride;
    int64_t left_ms = ride->wishes.pickup_at_ms - city->now_ms;
    bool is_overdue = city->now_ms > latest_start_ms(city, live) + REVIEW_MS;
    if (ride->status == FF_RIDE_MATCHED) {
        return INT64_C(1000) * MAX(tracking->eta_s, 0) > left_ms + LATE_MS ? FF_RISK_LATE
                                                                           : FF_NO_RISK;
    }
    if (ride->status == FF_RIDE_ARRIVED || left_ms > WATCHED_MS) {
        return FF_NO_RISK;
    }
    if (ride->status == FF_RIDE_SCHEDULED &&
        (is_overdue || ff_ride_of_rider(city, &ride->rider_id) != NULL)) {
        return FF_RISK_RIDER_BUSY;
    }
    if (live->claim == NULL && nearest_ms(city, live) == FF_UNREACHABLE) {
        return FF_RISK_NO_CAR;
    }
    return is_overdue ? FF_RISK_NO_DRIVER : FF_NO_RISK;
}

ff_status ff_handle_list_upcoming(ff_city *city, const ff_command *command,
                                  G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                                  G_GNUC_UNUSED ff_error *error) {
    const ff_page_request *page = &command->search.page;
    GArray *listed = g_array_set_size(city->schedule.listed, 0);
    GSequenceIter *place =
        g_sequence_get_iter_at_pos(city->schedule.agenda, (int)CLAMP(page->cursor, 0, G_MAXINT));
    for (; !g_sequence_iter_is_end(place) && listed->len < page->limit;
         place = g_sequence_iter_next(place)) {
        ff_upcoming item = {.view = ff_view_ride(city, g_sequence_get(place))};
        item.risk = risk_of(city, g_sequence_get(place), &item.view.tracking);
        g_array_append_val(listed, item);
    }
    reply->kind = FF_MESSAGE_UPCOMING;
    reply->upcoming.items = (const ff_upcoming *)listed->data;
    reply->upcoming.count = listed->len;
    reply->upcoming.next_cursor = g_sequence_iter_is_end(place) ? 0 : page->cursor + listed->len;
    return FF_OK;
}
