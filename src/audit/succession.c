#include "audit/succession.h"

#include <inttypes.h>

#define TO(status) (1u << FF_RIDE_##status)

static const unsigned successors[FF_RIDE_STATUS_COUNT] = {
    [FF_RIDE_INVALID] = TO(SEARCHING) | TO(SCHEDULED),
    [FF_RIDE_SCHEDULED] = TO(SEARCHING) | TO(CANCELLED),
    [FF_RIDE_SEARCHING] = TO(MATCHED) | TO(CANCELLED) | TO(NO_DRIVERS_FOUND),
    [FF_RIDE_MATCHED] = TO(ARRIVED) | TO(SEARCHING) | TO(CANCELLED),
    [FF_RIDE_ARRIVED] = TO(IN_PROGRESS) | TO(SEARCHING) | TO(CANCELLED),
    [FF_RIDE_IN_PROGRESS] = TO(COMPLETED),
};

static void check_step(ff_findings *findings, const ff_ride_fact *was, const ff_ride_fact *now) {
    const char *id = now->id.text;
    if (!(successors[was->status] & (1u << now->status))) {
        ff_violate(findings, FF_ILLEGAL_TRANSITION, "ride %s went from %s to %s", id,
                   was->version == 0 ? "nothing" : ff_ride_status_names[was->status],
                   ff_ride_status_names[now->status]);
    } else if (now->queued ? now->status != FF_RIDE_MATCHED
                           : was->queued && now->status == FF_RIDE_ARRIVED) {
        ff_violate(findings, FF_ILLEGAL_TRANSITION, "ride %s became %s while queued", id,
                   ff_ride_status_names[now->status]);
    } else if (!ff_id_equal(&was->rider_id, &now->rider_id)) {
        ff_violate(findings, FF_ILLEGAL_TRANSITION, "ride %s passed from rider %s to %s", id,
                   was->rider_id.text, now->rider_id.text);
    } else if (now->status == FF_RIDE_COMPLETED && !ff_id_equal(&was->driver_id, &now->driver_id)) {
        ff_violate(findings, FF_RIDE_HELD_TWICE,
                   "ride %s was begun by driver %s and completed by %s", id, was->driver_id.text,
                   now->driver_id.text);
    }
}

/* The stars of one side are new, and those of the other are as they were. */
static bool is_one_rating(const ff_ride_fact *was, const ff_ride_fact *now) {
    bool by_rider = was->stars_by_rider != now->stars_by_rider;
    bool by_driver = was->stars_by_driver != now->stars_by_driver;
    return by_rider != by_driver && (by_rider ? was->stars_by_rider : was->stars_by_driver) == 0;
}

static bool changes_provisional_fare(const ff_ride_fact *was, const ff_ride_fact *now) {
    return was->final_by_ms != 0 &&
           (was->digests.fare != now->digests.fare || was->final_by_ms != now->final_by_ms);
}

/* Returns what is wrong with news of a ride that has ended, or NULL. */
static const char *fault_of_sequel(const ff_ride_fact *was, const ff_ride_fact *now) {
    if (was->status != FF_RIDE_COMPLETED || now->status != FF_RIDE_COMPLETED) {
        return "was rated or had its fare made final, and was not completed";
    }
    if (was->digests.trip != now->digests.trip) {
        return "had its people, places or times changed after it ended";
    }
    if (now->news == FF_NEWS_FARE_FINAL) {
        return was->final_by_ms == 0 || now->final_by_ms != 0
                   ? "had its fare made final, and it did not go from provisional to final"
                   : NULL;
    }
    if (!is_one_rating(was, now)) {
        return "was rated, and did not gain the stars of exactly one side";
    }
    return changes_provisional_fare(was, now) ? "had its provisional fare changed by a rating"
                                              : NULL;
}

/* The same for news that leaves a ride's status and its driver as they are. */
static const char *fault_of_amendment(const ff_ride_fact *was, const ff_ride_fact *now) {
    bool has_ended = ff_ride_has_ended(was->status);
    if (now->status != was->status ||
        (has_ended ? was->digests.trip != now->digests.trip
                   : !ff_id_equal(&was->driver_id, &now->driver_id))) {
        return "had its status, people or trip changed by an amendment";
    }
    if (now->news == FF_NEWS_ADJUSTED) {
        return has_ended && was->final_by_ms == 0 ? NULL : "was adjusted before its fare was final";
    }
    if (now->news == FF_NEWS_PAYMENT) {
        return changes_provisional_fare(was, now) ? "had its provisional fare changed by a payment"
                                                  : NULL;
    }
    if (now->news == FF_NEWS_STOP_REACHED && was->status != FF_RIDE_IN_PROGRESS) {
        return "reached a stop, and was not in progress";
    }
    if (now->news == FF_NEWS_PIN_FAILED && was->status != FF_RIDE_ARRIVED) {
        return "had its PIN guessed, and its car was not at the pickup";
    }
    return has_ended ? "was amended after it ended" : NULL;
}

static const char *fault_of_news(const ff_ride_fact *was, const ff_ride_fact *now) {
    bool is_sequel = now->news == FF_NEWS_FARE_FINAL || now->news == FF_NEWS_RATED;
    return is_sequel ? fault_of_sequel(was, now) : fault_of_amendment(was, now);
}

static void check_promotion(ff_findings *findings, const ff_ride_fact *was,
                            const ff_ride_fact *now) {
    if (!was->queued || now->queued || now->status != FF_RIDE_MATCHED) {
        ff_violate(findings, FF_ILLEGAL_TRANSITION,
                   "ride %s was promoted, and did not go from queued to matched", now->id.text);
    }
}

/* A digest brings a live ride forward, with the driver that it has if it has one. */
static void check_restoration(ff_findings *findings, const ff_ride_fact *was,
                              const ff_ride_fact *now) {
    const char *id = now->id.text;
    if (now->replaces != was->version || now->version <= was->version) {
        ff_violate(findings, FF_VERSION_GAP,
                   "ride %s was restored from version %" PRId64 " to %" PRId64 ", and was %s", id,
                   now->replaces, now->version, was->version == 0 ? "not live" : "at another");
    } else if (now->status < MAX(was->status, FF_RIDE_MATCHED) || !ff_ride_is_live(now->status) ||
               !ff_id_equal(&was->rider_id, &now->rider_id)) {
        ff_violate(findings, FF_ILLEGAL_TRANSITION, "ride %s was restored as %s for rider %s", id,
                   ff_ride_status_names[now->status], now->rider_id.text);
    } else if (ff_id_is_set(&was->driver_id) && !ff_id_equal(&was->driver_id, &now->driver_id)) {
        ff_violate(findings, FF_RIDE_HELD_TWICE, "ride %s was restored to driver %s, and had %s",
                   id, now->driver_id.text, was->driver_id.text);
    }
}

static void check_life(ff_findings *findings, const ff_ride_fact *was, const ff_ride_fact *now) {
    const char *id = now->id.text;
    if (now->news == FF_NEWS_RESTORED) {
        check_restoration(findings, was, now);
    } else if (was->version == 0 && now->version != 1) {
        ff_violate(findings, FF_VERSION_GAP,
                   "ride %s is %s at version %" PRId64 ", and was not live", id,
                   ff_ride_status_names[now->status], now->version);
    } else if (now->version != was->version + 1) {
        ff_violate(findings, FF_VERSION_GAP, "ride %s went from version %" PRId64 " to %" PRId64,
                   id, was->version, now->version);
    } else if (now->news == FF_NEWS_STATUS) {
        check_step(findings, was, now);
    } else if (now->news == FF_NEWS_PROMOTED) {
        check_promotion(findings, was, now);
    } else if (fault_of_news(was, now) != NULL) {
        ff_violate(findings, FF_ILLEGAL_TRANSITION, "ride %s %s", id, fault_of_news(was, now));
    }
}

static void check_money(ff_findings *findings, const ff_ride_fact *was, const ff_ride_fact *now) {
    const char *id = now->id.text;
    const ff_ride_digests *old = &was->digests, *new = &now->digests;
    bool both_have_terms = old->terms != 0 && new->terms != 0;
    /* A digest may bring back a change of way that the store had lost. */
    bool may_requote = now->news == FF_NEWS_REROUTED || now->news == FF_NEWS_RESTORED;
    bool has_changed =
        may_requote ? old->tariff != new->tariff || (both_have_terms && old->rates != new->rates)
                    : old->quote != new->quote || (both_have_terms && old->terms != new->terms);
    if (was->version != 0 && has_changed) {
        ff_violate(findings, FF_TERMS_CHANGED, "ride %s has other terms at version %" PRId64, id,
                   now->version);
    }
    if (now->lines_cents != now->fare_cents) {
        ff_violate(findings, FF_RECEIPT_UNBALANCED,
                   "ride %s costs %" PRId64 ", and its lines add up to %" PRId64, id,
                   now->fare_cents, now->lines_cents);
    }
    if (ff_ride_has_ended(was->status) && was->final_by_ms == 0 &&
        ((old->fare != new->fare && now->news != FF_NEWS_ADJUSTED) || now->final_by_ms != 0)) {
        ff_violate(findings, FF_FINAL_FARE_CHANGED,
                   "ride %s had a final fare, and has another at version %" PRId64, id,
                   now->version);
    }
}

void ff_check_succession(ff_findings *findings, const ff_ride_fact *was, const ff_ride_fact *now) {
    check_life(findings, was, now);
    check_money(findings, was, now);
}
