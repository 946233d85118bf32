/* Who the drivers are, and whether each is free. */
#include "city/state.h"

/* The weight of the latest offer in a driver's acceptance. */
static const float LATEST_WEIGHT = 0.1F;

bool ff_city_is_full(const ff_city *city) {
    return city->drivers.count >= city->rules.driver.max_count;
}

ff_driver *ff_driver_add(ff_city *city, const ff_id *id) {
    ff_driver *driver = ff_roster_add(&city->drivers, id->text);
    if (city->realm != NULL) {
        driver->stranger = driver->unmet = true;
        g_array_set_size(city->borders.papers, city->drivers.count);
    }
    return driver;
}

/* What is stored is never refused, even past driver.max_count. */
ff_driver *ff_driver_of_store(ff_city *city, const ff_id *id) {
    ff_driver *driver = ff_roster_find(&city->drivers, id->text);
    return driver != NULL ? driver : ff_driver_add(city, id);
}

ff_status ff_driver_find_or_add(ff_city *city, const ff_id *id, ff_driver **out, ff_error *error) {
    *out = ff_roster_find(&city->drivers, id->text);
    if (*out == NULL && ff_city_is_full(city)) {
        return FF_FAIL(error, FF_UNAVAILABLE, "the city has reached its driver.max_count");
    }
    if (*out == NULL) {
        *out = ff_driver_add(city, id);
    }
    return FF_OK;
}

static ff_driver_state state_of(const ff_driver *driver) {
    static const ff_driver_state by_ride[FF_RIDE_STATUS_COUNT] = {
        [FF_RIDE_SEARCHING] = FF_STATE_OFFERED,
        [FF_RIDE_MATCHED] = FF_STATE_TO_PICKUP,
        [FF_RIDE_ARRIVED] = FF_STATE_WAITING,
        [FF_RIDE_IN_PROGRESS] = FF_STATE_ON_TRIP};
    if (driver->claim != NULL) {
        return by_ride[driver->claim->ride->ride.status];
    }
    return driver->offline ? FF_STATE_OFFLINE : driver->heard ? FF_STATE_FREE : FF_STATE_SILENT;
}

void ff_driver_index(ff_city *city, ff_driver *driver) {
    ff_driver_state state = state_of(driver);
    H3Index cell = H3_NULL;
    if (state == FF_STATE_FREE && driver->product != FF_NO_PRODUCT) {
        uint8_t reach = driver->cut_off || driver->stranger ? 0 : FF_REACHABLE;
        cell = ff_index_put_pose(city->index, driver->number, &driver->track.pose,
                                 (uint8_t)driver->product, reach | driver->traits);
    } else {
        ff_index_remove(city->index, driver->number);
    }
    ff_census_file(&city->census, driver, state, cell);
    ff_queue_file(city, driver);
}

void ff_driver_changed(ff_city *city, ff_driver *driver) {
    driver->version++;
    ff_driver_index(city, driver);
    ff_suggestions_note_change(city, driver);
}

void ff_driver_set_standing(ff_city *city, ff_driver *driver, const ff_standing *standing) {
    driver->unmet = false;
    driver->offline = standing->offline;
    driver->suspended = standing->suspended;
    ff_ranks_restore(city, driver, standing);
    driver->acceptance = (float)standing->acceptance;
    ff_track_restore_offset(&driver->track, standing->clock_offset_ms);
    ff_driver_changed(city, driver);
}

/* A stranger's standing is another city's to keep. */
void ff_driver_record(ff_city *city, const ff_driver *driver, ff_change_kind kind) {
    if (driver->stranger) {
        return;
    }
    ff_standing standing = {ff_id_of(driver->id), driver->offline, driver->acceptance,
                            ff_track_offset_ms(&driver->track), .suspended = driver->suspended};
    ff_ranks_describe(city, driver, &standing);
    ff_city_record(city, &(ff_change){.kind = kind, .standing = standing});
}

void ff_driver_rate(ff_city *city, ff_driver *driver, bool accepted) {
    float before = driver->acceptance;
    driver->acceptance += LATEST_WEIGHT * ((accepted ? 1.0F : 0.0F) - before);
    if (driver->acceptance != before) {
        ff_driver_record(city, driver, FF_CHANGE_STANDING);
    }
}

/* What they have accepted, they keep. */
void ff_driver_withdraw_offer(ff_city *city, const ff_driver *driver) {
    ff_claim *claim = ff_driver_offer(city, driver);
    if (claim != NULL) {
        ff_offer_close(city, claim, FF_OFFER_WITHDRAWN);
        ff_search_go_on(city, claim->ride);
    }
}

static void set_duty(ff_city *city, ff_driver *driver, bool offline) {
    driver->unmet = false;
    driver->offline = offline;
    driver->idle_since_ms = city->now_ms;
    ff_driver_record(city, driver, FF_CHANGE_DUTY);
    ff_driver_changed(city, driver);
    if (offline) {
        ff_ranks_leave(city, driver);
        ff_driver_withdraw_offer(city, driver);
    }
}

ff_status ff_handle_set_duty(ff_city *city, const ff_command *command,
                             G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                             ff_error *error) {
    bool known = ff_driver_is_known(ff_roster_find(&city->drivers, command->subject.id.text));
    ff_driver *driver;
    FF_TRY(ff_driver_find_or_add(city, &command->subject.id, &driver, error));
    if (driver->suspended && !command->offline) {
        return FF_FAIL(error, FF_SUSPENDED, "this driver is suspended, and cannot go online");
    }
    if (!known || driver->offline != command->offline) {
        set_duty(city, driver, command->offline);
    }
    return ff_reply_driver_state(city, driver, reply);
}

/* A rider who is aboard is driven to the end. Any other ride goes to another driver. */
static void take_rides_back(ff_city *city, const ff_driver *driver) {
    const ff_claim *next = ff_driver_next(city, driver);
    if (next != NULL) {
        ff_ride_take_back(city, next->ride);
    }
    if (driver->claim != NULL && driver->claim->ride->ride.status != FF_RIDE_IN_PROGRESS) {
        ff_ride_take_back(city, driver->claim->ride);
    }
}

/* Either way they are offline, until they say otherwise. */
ff_status ff_handle_suspend(ff_city *city, const ff_command *command,
                            G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                            ff_error *error) {
    ff_driver *driver;
    FF_TRY(ff_driver_find_or_add(city, &command->subject.id, &driver, error));
    if (driver->suspended != command->suspension.suspends) {
        driver->suspended = command->suspension.suspends;
        ff_city_record_act(city, driver->suspended ? "suspended" : "reinstated", &command->subject,
                           command->suspension.reason);
        set_duty(city, driver, true);
        take_rides_back(city, driver);
        ff_message push = {.to_driver = command->subject.id};
        ff_reply_driver_state(city, driver, &push);
        ff_gate_post(&city->gate, &push, city->now_ms);
    }
    return ff_reply_driver_state(city, driver, reply);
}

ff_status ff_handle_stream_dropped(ff_city *city, const ff_command *command,
                                   G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                                   G_GNUC_UNUSED ff_error *error) {
    ff_driver *driver = ff_roster_find(&city->drivers, command->subject.id.text);
    if (driver != NULL) {
        driver->cut_off = true;
        ff_driver_changed(city, driver);
    }
    reply->kind = FF_MESSAGE_DONE;
    return FF_OK;
}
