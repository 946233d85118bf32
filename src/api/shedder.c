#include "api/shedder.h"

#include <glib.h>

static bool is_turn_long(const ff_shedder *shedder, uint64_t now_ms) {
    return shedder->offered_bytes > FF_SHED_BUDGET_BYTES &&
           now_ms - shedder->turn_began_ms >= FF_SHED_LONG_TURN_MS;
}

static uint64_t long_since_ms(const ff_shedder *shedder) {
    return shedder->long_since_ms != 0 ? shedder->long_since_ms : shedder->turn_began_ms;
}

void ff_shedder_begin(ff_shedder *shedder, uint64_t now_ms) {
    shedder->is_shedding = true;
    shedder->over_budget_ms = now_ms;
}

ff_status ff_shedder_admit(ff_shedder *shedder, size_t bytes, uint64_t now_ms, ff_error *error) {
    if (shedder->offered_bytes == 0) {
        shedder->turn_began_ms = now_ms;
    }
    shedder->offered_bytes += bytes;
    if (is_turn_long(shedder, now_ms) && now_ms - long_since_ms(shedder) >= FF_SHED_PATIENCE_MS) {
        ff_shedder_begin(shedder, now_ms);
    }
    shedder->is_shedding &= now_ms - shedder->over_budget_ms < FF_SHED_PATIENCE_MS;

    size_t expected_bytes = MAX(shedder->offered_bytes, shedder->last_offered_bytes);
    size_t budget_bytes = MAX(bytes, FF_SHED_BUDGET_BYTES);
    if (!shedder->is_shedding || expected_bytes <= budget_bytes) {
        return FF_OK;
    }
    shedder->over_budget_ms = now_ms;
    if (ff_random_chance(&shedder->dice, (double)budget_bytes / (double)expected_bytes)) {
        return FF_OK;
    }
    return FF_FAIL(error, FF_UNAVAILABLE,
                   "the server is overloaded, and has shed these pings; drop live positions, and "
                   "send a trip's backlog again later");
}

void ff_shedder_end_turn(ff_shedder *shedder, uint64_t now_ms) {
    shedder->long_since_ms = is_turn_long(shedder, now_ms) ? long_since_ms(shedder) : 0;
    shedder->last_offered_bytes = shedder->offered_bytes;
    shedder->offered_bytes = 0;
}
