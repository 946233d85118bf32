#include "city/state.h"

void ff_suggestions_init(ff_city *city) {
    const ff_reposition_rules *rules = &city->rules.reposition;
    city->suggestions = rules->enabled ? ff_planner_create(rules, city->roads, city->router) : NULL;
}

void ff_suggestions_clear(ff_city *city) {
    ff_planner_destroy(city->suggestions);
}

void ff_suggestions_note_demand(ff_city *city, const ff_id *rider_id, ff_point pickup,
                                int8_t product, int64_t at_ms) {
    if (city->suggestions != NULL) {
        ff_planner_note(city->suggestions, rider_id->text, pickup, (uint8_t)product, at_ms);
    }
}

/* Following one would cost a driver their place in a queue. */
ff_suggestion ff_suggestion_of(const ff_city *city, const ff_driver *driver) {
    if (city->suggestions == NULL || driver->ranked) {
        return (ff_suggestion){0};
    }
    ff_move move = ff_planner_move_of(city->suggestions, driver->number);
    if (move.expires_ms <= city->now_ms) {
        return (ff_suggestion){0};
    }
    return (ff_suggestion){move.expires_ms, move.goal, move.cell,
                           (int32_t)lround(move.eta_ms / 1000.0)};
}

/* Through the gate, as a withdrawal could give away an offer that is not yet stored. While the
 * store is down nothing is sent: every stream asks for its state once it is back. */
static void tell(void *context, uint32_t number) {
    ff_city *city = context;
    const ff_driver *driver = ff_roster_at(&city->drivers, number);
    if (ff_city_is_loaded(city)) {
        ff_message message = {.kind = FF_MESSAGE_SUGGESTION,
                              .to_driver = ff_id_of(driver->id),
                              .suggestion = ff_suggestion_of(city, driver)};
        ff_gate_post(&city->gate, &message, city->now_ms);
    }
}

void ff_suggestions_note_change(ff_city *city, const ff_driver *driver) {
    if (city->suggestions != NULL &&
        ff_planner_note_car(city->suggestions, driver->number, driver->state == FF_STATE_FREE,
                            driver->product)) {
        tell(city, driver->number);
    }
}

static ff_idle_car describe(void *context, uint32_t number) {
    const ff_city *city = context;
    const ff_driver *driver = ff_roster_at(&city->drivers, number);
    return (ff_idle_car){driver->track.pose, driver->tract->cell.id};
}

static bool foresee(void *context, size_t slot, ff_trip_end *out) {
    ff_city *city = context;
    ff_live_ride *ride = g_ptr_array_index(city->rides, slot);
    if (ride == NULL || ride->ride.status != FF_RIDE_IN_PROGRESS) {
        return false;
    }
    const ff_driver *driver = ride->claim->driver;
    if (driver->offline || ff_driver_next(city, driver) != NULL) {
        return false;
    }
    uint32_t rest_ms =
        ff_tracking_rough_rest_ms(city, ride, 1000 * city->rules.reposition.horizon_s);
    *out = (ff_trip_end){city->now_ms + rest_ms, ride->ride.destination, (uint8_t)driver->product};
    return rest_ms != FF_UNREACHABLE;
}

void ff_suggestions_update(ff_city *city) {
    if (ff_suggestions_due_ms(city) <= city->now_ms) {
        ff_plan_fleet fleet = {.idle = city->index,
                               .traits = FF_REACHABLE,
                               .describe = describe,
                               .trip_count = city->rides->len,
                               .foresee = foresee,
                               .tell = tell,
                               .context = city};
        ff_planner_work(city->suggestions, &fleet, city->now_ms);
    }
}

int64_t ff_suggestions_due_ms(const ff_city *city) {
    return city->suggestions != NULL ? ff_planner_due_ms(city->suggestions) : FF_NEVER;
}
