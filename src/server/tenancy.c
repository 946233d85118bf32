#include "server/tenancy.h"

enum {
    RETRY_FIRST_MS = 50,
    RETRY_MAX_MS = 2000,
    SHARED_RETRY_MAX_MS = 200, /* A promoted standby must be found well within a second. */
    RENEWALS_PER_LEASE = 4,
};

static void become(ff_tenancy *tenancy, ff_tenure tenure) {
    if (tenancy->tenure < FF_TENURE_LEAVING) {
        tenancy->tenure = tenure;
    }
}

static bool has_lapsed(const ff_tenancy *tenancy, int64_t now_ms) {
    return tenancy->lease_ms > 0 && now_ms >= tenancy->proved_ms + tenancy->lease_ms;
}

static void note_store(ff_tenancy *tenancy, bool works, int64_t now_ms) {
    if (works && !tenancy->store_works) {
        tenancy->works_since_ms = now_ms;
    }
    tenancy->store_works = works;
}

void ff_tenancy_wake(ff_tenancy *tenancy, int64_t now_ms) {
    /* After a pause, the city may have had another owner for any length of time. */
    bool was_paused = now_ms - tenancy->awake_ms > tenancy->lease_ms / 2;
    tenancy->awake_ms = now_ms;
    if (has_lapsed(tenancy, now_ms) && ff_tenure_takes_commands(tenancy->tenure)) {
        become(tenancy, was_paused ? FF_TENURE_WAITING : FF_TENURE_FALTERING);
    }
}

/* The store outranks any notice, whose epoch may have been lost in a failover. */
static void note_proof(ff_tenancy *tenancy, int64_t sent_ms, int64_t now_ms) {
    tenancy->proved_ms = sent_ms;
    if (!has_lapsed(tenancy, now_ms)) {
        tenancy->is_replaced = false;
        become(tenancy, FF_TENURE_SERVING);
    }
}

void ff_tenancy_note_bid(ff_tenancy *tenancy, ff_status status, int64_t epoch, int64_t sent_ms,
                         int64_t now_ms) {
    ff_tenancy_wake(tenancy, now_ms);
    note_store(tenancy, status == FF_OK || status == FF_CONFLICT, now_ms);
    if (status == FF_OK) {
        tenancy->epoch = epoch;
        tenancy->is_replaced = false;
        tenancy->sent_ms = sent_ms;
        note_proof(tenancy, sent_ms, now_ms);
    } else {
        tenancy->is_replaced |= status == FF_CONFLICT;
        become(tenancy,
               ff_tenancy_was_last_owner(tenancy) ? FF_TENURE_FALTERING : FF_TENURE_WAITING);
    }
}

void ff_tenancy_note_commit(ff_tenancy *tenancy, ff_status status, int64_t sent_ms,
                            int64_t now_ms) {
    ff_tenancy_wake(tenancy, now_ms);
    note_store(tenancy, status == FF_OK, now_ms);
    if (status == FF_OK) {
        tenancy->retry_ms = 0;
        note_proof(tenancy, sent_ms, now_ms);
    } else if (status == FF_CONFLICT && tenancy->lease_ms > 0) {
        become(tenancy, FF_TENURE_WAITING);
    } else if (tenancy->tenure == FF_TENURE_SERVING) {
        become(tenancy, FF_TENURE_FALTERING);
    }
}

static bool is_there(const ff_tenancy *tenancy, size_t rival, ff_tenure tenure, int64_t now_ms) {
    const ff_notice *notice = &tenancy->rivals[rival].notice;
    return ff_id_is_set(&notice->node) && notice->tenure == tenure &&
           now_ms < tenancy->rivals[rival].heard_ms + FF_NOTICE_LIFE_MS;
}

/* The node's own place, or else that of the longest silent. */
static size_t place_of(const ff_tenancy *tenancy, const ff_id *node) {
    size_t stalest = 0;
    for (size_t i = 0; i < FF_RIVALS_MAX; i++) {
        if (ff_id_equal(&tenancy->rivals[i].notice.node, node)) {
            return i;
        }
        stalest = tenancy->rivals[i].heard_ms < tenancy->rivals[stalest].heard_ms ? i : stalest;
    }
    return stalest;
}

bool ff_tenancy_hear(ff_tenancy *tenancy, const ff_notice *notice, int64_t now_ms) {
    if (ff_id_equal(&notice->node, &tenancy->node)) {
        return false;
    }
    size_t place = place_of(tenancy, &notice->node);
    tenancy->rivals[place].notice = *notice;
    tenancy->rivals[place].heard_ms = now_ms;
    if (ff_tenure_takes_commands(notice->tenure) && notice->epoch > tenancy->epoch) {
        tenancy->is_replaced = true;
        become(tenancy, FF_TENURE_WAITING);
    }
    return notice->tenure == FF_TENURE_GONE && ff_id_equal(&notice->successor, &tenancy->node);
}

bool ff_tenancy_wants_renewal(const ff_tenancy *tenancy, int64_t now_ms) {
    int64_t next_chance_ms = now_ms + FF_NOTICE_INTERVAL_MS / 2;
    return tenancy->lease_ms > 0 &&
           (tenancy->tenure != FF_TENURE_SERVING ||
            next_chance_ms >= tenancy->sent_ms + tenancy->lease_ms / RENEWALS_PER_LEASE);
}

bool ff_tenancy_defers(const ff_tenancy *tenancy, int64_t now_ms) {
    bool is_just_back =
        !tenancy->store_works || now_ms < tenancy->works_since_ms + tenancy->lease_ms;
    for (size_t i = 0; is_just_back && i < FF_RIVALS_MAX; i++) {
        if (is_there(tenancy, i, FF_TENURE_FALTERING, now_ms) &&
            tenancy->rivals[i].notice.epoch > tenancy->epoch) {
            return true;
        }
    }
    return false;
}

int64_t ff_tenancy_next_bid_ms(ff_tenancy *tenancy) {
    int64_t most_ms = tenancy->lease_ms > 0 ? SHARED_RETRY_MAX_MS : RETRY_MAX_MS;
    tenancy->retry_ms = CLAMP(2 * tenancy->retry_ms, RETRY_FIRST_MS, most_ms);
    return tenancy->retry_ms;
}

/* Ties go by a hash with the city, so that the cities of a leaving node spread out. */
ff_id ff_tenancy_successor(const ff_tenancy *tenancy, int64_t now_ms) {
    ff_id best = {0};
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < FF_RIVALS_MAX; i++) {
        const ff_notice *notice = &tenancy->rivals[i].notice;
        uint32_t lot = (g_str_hash(notice->node.text) ^ g_str_hash(notice->city)) * 2654435761U;
        uint64_t rank = (uint64_t)notice->load << 32 | lot;
        if (is_there(tenancy, i, FF_TENURE_WAITING, now_ms) && rank < least) {
            least = rank;
            best = notice->node;
        }
    }
    return best;
}
