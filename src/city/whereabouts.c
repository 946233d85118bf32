/* Positions at second hand: from the city's last owner, or from another city. */
#include "city/state.h"

enum { PARCEL_MAX = 1000 }; /* Positions in one referral. */

ff_whereabouts ff_whereabouts_of(const ff_driver *driver) {
    return (ff_whereabouts){.driver_id = ff_id_of(driver->id),
                            .pose = driver->track.pose,
                            .fix_ms = driver->track.fix_ms,
                            .seen_ms = driver->track.seen_ms,
                            .idle_since_ms = driver->idle_since_ms,
                            .clock_offset_ms = ff_track_offset_ms(&driver->track),
                            .cut_off = driver->cut_off};
}

void ff_whereabouts_take(ff_city *city, ff_driver *driver, const ff_whereabouts *whereabouts) {
    if (whereabouts->seen_ms == 0 || !ff_point_is_valid(whereabouts->pose.point)) {
        return;
    }
    /* Even if a ping has overtaken this, they have been waiting for longer than it shows. */
    int64_t idle_since_ms = MIN(whereabouts->idle_since_ms, city->now_ms);
    if (!driver->heard || driver->stranger || !ff_city_is_loaded(city)) {
        driver->idle_since_ms = idle_since_ms;
    }
    if (driver->track.seen_ms == 0 || whereabouts->fix_ms > driver->track.fix_ms) {
        ff_track_resume(&driver->track, whereabouts, city->now_ms);
        driver->cut_off = whereabouts->cut_off;
        ff_positions_revive(city, driver);
        ff_driver_changed(city, driver);
    }
}

ff_status ff_handle_positions(ff_city *city, const ff_command *command,
                              G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                              G_GNUC_UNUSED ff_error *error) {
    for (size_t i = 0; i < command->positions.count; i++) {
        const ff_whereabouts *whereabouts = &command->positions.items[i];
        ff_driver *driver = ff_roster_find(&city->drivers, whereabouts->driver_id.text);
        if (driver == NULL && !ff_city_is_full(city)) {
            driver = ff_driver_add(city, &whereabouts->driver_id);
        }
        if (driver != NULL) {
            ff_whereabouts_take(city, driver, whereabouts);
        }
        if (driver != NULL && driver->stranger) {
            ff_residence_doubt(city, driver);
        }
    }
    reply->kind = FF_MESSAGE_DONE;
    return FF_OK;
}

void ff_city_bequeath(ff_city *city, const ff_id *node) {
    ff_whereabouts *parcel = g_new(ff_whereabouts, PARCEL_MAX);
    ff_message message = {.kind = FF_MESSAGE_REFERRAL,
                          .referral = {.node = *node, .command.kind = FF_COMMAND_POSITIONS}};
    memcpy(message.referral.city, city->rules.name, sizeof message.referral.city);
    for (uint32_t number = 0, left = city->drivers.heard_count; left > 0;) {
        uint32_t count = 0;
        while (count < MIN(left, PARCEL_MAX)) {
            const ff_driver *driver = ff_roster_at(&city->drivers, number++);
            if (driver->heard) {
                parcel[count++] = ff_whereabouts_of(driver);
            }
        }
        left -= count;
        message.referral.command.positions.items = parcel;
        message.referral.command.positions.count = count;
        ff_gate_bypass(&city->gate, &message, city->now_ms);
    }
    g_free(parcel);
}
