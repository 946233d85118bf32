/* Which node has each city, as far as the notices tell, and the status that follows from that. */
#include "bus/board.h"

/* A reading of a city's clock is late by its time on the way, so the one that is most ahead is the
 * best. It is carried forward a little slowly, so that no drift can keep it ahead for good. */
#define CLOCK_SLOWING 0.9995

static bool holds_city(ff_tenure tenure) {
    return ff_tenure_takes_commands(tenure) || tenure == FF_TENURE_LEAVING;
}

static bool is_known(const ff_owner *owner) {
    return ff_id_is_set(&owner->desk.node);
}

static bool is_overdue(const ff_board *board, const ff_owner *owner) {
    return board->now_ms - owner->held_ms > FF_NOTICE_LIFE_MS;
}

static void fall(const ff_board *board, ff_owner *owner) {
    if (owner->is_up) {
        owner->is_up = false;
        owner->fallen_ms = board->now_ms;
    }
}

void ff_owners_read_clock(ff_board *board, int city, int64_t now_ms) {
    ff_owner *owner = &board->owners[city];
    if (now_ms > ff_clock_now_ms(&owner->clock)) {
        owner->clock = ff_clock_start(now_ms, owner->clock.rate);
    }
}

static void set_clock(ff_owner *owner, const ff_notice *notice) {
    owner->clock_rate = notice->clock_rate;
    owner->clock = ff_clock_start(notice->now_ms, CLOCK_SLOWING * notice->clock_rate);
}

/* A desk cannot see the other cities of its node. */
static void tell_load(const ff_board *board, int city, const ff_notice *notice) {
    uint32_t load = 0;
    for (int other = 0; other < ff_board_city_count(board); other++) {
        load += board->owners[other].is_local && board->owners[other].is_up;
    }
    if (load != notice->load) {
        ff_post_address desk =
            ff_address_of(ff_post_node(board->post), ff_board_name_of(board, city));
        ff_envelope_signal(board->mailbox, &desk, FF_PARCEL_LOAD, load);
    }
}

/* A lower epoch is that of an owner who has woken from a pause, unless it is the only one left:
 * then the database has been restored to an earlier state. */
static bool ousts(const ff_board *board, const ff_owner *owner, const ff_notice *notice) {
    return holds_city(notice->tenure) && (!is_known(owner) || notice->epoch > owner->epoch ||
                                          (is_overdue(board, owner) && !owner->is_up));
}

static void follow_owner(ff_board *board, int city, const ff_notice *notice, bool is_new) {
    ff_owner *owner = &board->owners[city];
    if (is_new || notice->epoch != owner->epoch) {
        set_clock(owner, notice);
        owner->is_cut_off = true;
    }
    ff_owners_read_clock(board, city, notice->now_ms);
    owner->tenure = notice->tenure;
    owner->epoch = notice->epoch;
    if (holds_city(notice->tenure)) {
        owner->held_ms = board->now_ms;
    }
    if (!ff_tenure_takes_commands(notice->tenure)) {
        fall(board, owner);
        return;
    }
    if (owner->is_cut_off) {
        owner->is_cut_off = false;
        ff_subscriptions_renew(board, city);
    }
    if (!owner->is_up) {
        owner->is_up = true;
        ff_calls_resume(board, city);
    }
}

void ff_owners_hear(ff_board *board, int city, const ff_id *node, const ff_notice *notice) {
    ff_owner *owner = &board->owners[city];
    bool is_local = ff_id_equal(node, ff_post_node(board->post));
    if (notice->tenure == FF_TENURE_LEAVING || notice->tenure == FF_TENURE_GONE) {
        owner->leaver = *node;
    }
    if (ff_id_equal(node, &owner->desk.node)) {
        follow_owner(board, city, notice, false);
    } else if (ousts(board, owner, notice)) {
        ff_id last = owner->desk.node;
        fall(board, owner);
        owner->desk = ff_address_of(node, ff_board_name_of(board, city));
        owner->is_local = is_local;
        ff_calls_hurry(board, city, &last);
        follow_owner(board, city, notice, true);
    } else if (!is_known(owner)) {
        set_clock(owner, notice);
    }
    if (is_local) {
        board->local_desks |= ff_only(city);
        tell_load(board, city, notice);
    }
}

void ff_owners_doubt(ff_board *board, int city, const ff_id *node) {
    if (ff_id_equal(node, &board->owners[city].desk.node)) {
        fall(board, &board->owners[city]);
    }
}

void ff_owners_lose(ff_board *board, int city, const ff_id *node) {
    ff_owner *owner = &board->owners[city];
    owner->is_cut_off |= ff_id_equal(node, &owner->desk.node);
    ff_owners_doubt(board, city, node);
    ff_calls_abandon(board, city, node);
}

/* An owner on this node that is silent is only busy, and one that has stepped down is no loss. */
void ff_owners_tick(ff_board *board) {
    for (int city = 0; city < ff_board_city_count(board); city++) {
        const ff_owner *owner = &board->owners[city];
        if (!owner->is_local && !owner->is_cut_off && holds_city(owner->tenure) &&
            is_overdue(board, owner)) {
            ff_owners_lose(board, city, &owner->desk.node);
        }
    }
}

bool ff_owners_is_serving(const ff_board *board, int city) {
    return board->owners[city].is_up && board->owners[city].tenure == FF_TENURE_SERVING;
}

/* Its commands are parked meanwhile. Were that not ready, a takeover would take every node out of
 * the load balancer at once. */
static bool is_changing_hands(const ff_board *board, const ff_owner *owner) {
    return is_known(owner) && board->now_ms - owner->fallen_ms < FF_PARKING_MS;
}

static const ff_owner *timekeeper(const ff_board *board, const ff_command *command) {
    int named = ff_city_named(board, command);
    if (named != FF_NO_CITY && board->owners[named].clock_rate > 0) {
        return &board->owners[named];
    }
    for (int city = 0; city < ff_board_city_count(board); city++) {
        if (board->owners[city].clock_rate > 0) {
            return &board->owners[city];
        }
    }
    return NULL;
}

void ff_owners_report(ff_board *board, const ff_command *command) {
    ff_bus_counts bus = ff_post_count(board->post);
    bool ready = false;
    ff_city_status cities[FF_CITIES_MAX];
    for (int city = 0; city < ff_board_city_count(board); city++) {
        const ff_owner *owner = &board->owners[city];
        bool served = ff_owners_is_serving(board, city);
        cities[city] = (ff_city_status){
            .owned = served && owner->is_local, .served = served, .epoch = owner->epoch};
        if (bus.is_clustered && owner->is_up) {
            cities[city].owner = owner->desk.node;
        }
        memcpy(cities[city].name, ff_board_name_of(board, city), sizeof cities[city].name);
        bool takes_pings = owner->is_up || (bus.is_connected && is_changing_hands(board, owner));
        ready |= served || (bus.is_clustered && takes_pings);
    }
    const ff_owner *keeper = timekeeper(board, command);
    ff_message status = {
        .kind = FF_MESSAGE_STATUS,
        .now_ms = keeper != NULL ? ff_clock_now_ms(&keeper->clock) : ff_wall_ms(),
        .status = {cities, board->realm->count, ready, keeper != NULL ? keeper->clock_rate : 1}};
    ff_board_reply(board, command->ticket, &status);
}
