/* Drivers who cross a border, and pings that come to the wrong side of one. */
#include "city/state.h"

enum { TRACT_REACH_M = 1000 }; /* No point of a tract is farther from its centre. */

ff_message ff_referral_to(const ff_city *city, int to, ff_command_kind kind) {
    ff_message message = {.kind = FF_MESSAGE_REFERRAL, .referral.command.kind = kind};
    memcpy(message.referral.city, city->realm->cities[to].name, sizeof message.referral.city);
    return message;
}

bool ff_is_near_another_city(const ff_city *city, ff_point point, double limit_m) {
    for (size_t i = 0; i < city->realm->count; i++) {
        if ((int)i != city->place &&
            ff_territory_is_within(city->realm->cities[i].territory, point, limit_m)) {
            return true;
        }
    }
    return false;
}

/* Worked out once for a tract, so that most pings meet no polygon. */
static bool is_inland(const ff_city *city, ff_tract *tract) {
    if (!tract->surveyed) {
        tract->surveyed = true;
        tract->inland = !ff_is_near_another_city(city, tract->cell.centre, TRACT_REACH_M);
    }
    return tract->inland;
}

void ff_crossing_review(ff_city *city, ff_driver *driver) {
    if (driver->state != FF_STATE_FREE || is_inland(city, driver->tract) ||
        !ff_driver_can_move(driver) || !ff_city_is_loaded(city) ||
        city->now_ms < ff_papers_of(city, driver)->kept_until_ms) {
        return;
    }
    ff_point point = driver->track.pose.point;
    int there = ff_realm_city_at(city->realm, point);
    if (there != FF_NO_CITY && there != city->place &&
        !ff_territory_is_within(city->realm->cities[city->place].territory, point,
                                FF_BORDER_MARGIN_M)) {
        ff_driver_move(city, driver, there);
        city->counts.handed_over++;
    }
}

void ff_crossing_refer(ff_city *city, const ff_driver *driver, size_t ping) {
    ff_referred_ping referred = {ping, ff_papers_of(city, driver)->city};
    g_array_append_val(city->borders.referred, referred);
}

static void send_parcel(ff_city *city, const ff_ping *pings, int to) {
    const GArray *referred = city->borders.referred;
    GArray *parcel = g_array_set_size(city->borders.parcel, 0);
    for (guint i = 0; i < referred->len; i++) {
        const ff_referred_ping *next = &g_array_index(referred, ff_referred_ping, i);
        if (next->city == to) {
            g_array_append_vals(parcel, &pings[next->place], 1);
        }
    }
    ff_message message = ff_referral_to(city, to, FF_COMMAND_PINGS);
    message.referral.command.pings.items = (const ff_ping *)parcel->data;
    message.referral.command.pings.count = parcel->len;
    message.referral.command.pings.is_referred = true;
    ff_gate_bypass(&city->gate, &message, city->now_ms);
}

void ff_crossing_send(ff_city *city, const ff_command *command) {
    const ff_ping *pings = command->pings.items;
    GArray *referred = city->borders.referred;
    uint64_t served = 0;
    size_t first = 0;
    for (guint i = 0; i < referred->len; i++) {
        const ff_referred_ping *next = &g_array_index(referred, ff_referred_ping, i);
        if ((served >> next->city & 1) == 0) {
            served |= UINT64_C(1) << next->city;
            send_parcel(city, pings, next->city);
        }
        ff_positions_witness(city, command, first, next->place - first);
        first = next->place + 1;
    }
    ff_positions_witness(city, command, first, command->pings.count - first);
    g_array_set_size(referred, 0);
}
