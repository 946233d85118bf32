/* After a violation the model goes along with the event, so that one fault is not reported again
 * by everything that follows it. */
#include "audit/replay.h"

#include "audit/archive.h"
#include "audit/slots.h"
#include "audit/succession.h"
#include "base/check.h"
#include "base/timers.h"

#include <inttypes.h>

/* How far past a deadline a city must have been at work before we call something stranded. */
enum { GRACE_MS = 60 * 1000 };
enum { LATE_MAX_MS = 24 * 3600 * 1000 }; /* The most that schedule.late_s may be. */

typedef struct {
    const char *name; /* Interned. */
    int64_t epoch;
    int64_t now_ms;
    /* The instant before now at which it last stored anything. A city that was held up and then
     * deals with its timers first has stranded nothing. */
    int64_t before_ms;
    /* Its first event since it was taken; zero until then, as the downtime is unknown. */
    int64_t resumed_ms;
    /* The last time that it stored nothing for over GRACE_MS, and so may have been held up. */
    int64_t paused_ms, woke_ms;
} city_model;

typedef struct {
    ff_ride_fact fact;
    const city_model *city;
    ff_onset booked, claimed; /* The latter by its last claim. */
    GSList *claims;           /* Those that hold it: one at most, if all is well. */
    GSList *refusers;         /* Drivers' ids. */
    int64_t released_ms;      /* When its last claim closed: it cannot give up before. */
    bool stranded;            /* Has been reported as such. */
} ride_model;

struct ff_replay {
    ff_findings findings;
    GHashTable *cities; /* Name to city_model. */
    GHashTable *rides;  /* Id to ride_model, while it is live or its fare is provisional. */
    GHashTable *archive;
    GHashTable *riders; /* Id to the id of their live ride. */
    ff_slots slots;
    ff_crossings *crossings;
};

#define BIT(state) (1u << (state))

static const unsigned offer_successors[FF_OFFER_STATE_COUNT] = {
    [FF_OFFER_OPEN] = BIT(FF_OFFER_ACCEPTED) | BIT(FF_OFFER_REJECTED) | BIT(FF_OFFER_EXPIRED) |
                      BIT(FF_OFFER_WITHDRAWN),
    [FF_OFFER_ACCEPTED] = BIT(FF_OFFER_FINISHED) | BIT(FF_OFFER_ABANDONED) | BIT(FF_OFFER_LOST) |
                          BIT(FF_OFFER_RELEASED) | BIT(FF_OFFER_REASSIGNED),
};

static const unsigned with_driver =
    BIT(FF_RIDE_MATCHED) | BIT(FF_RIDE_ARRIVED) | BIT(FF_RIDE_IN_PROGRESS);

static ff_onset onset_in(const ff_replay *replay, const city_model *city) {
    return (ff_onset){city->name, replay->findings.position, city->now_ms};
}

static void note_rider(ff_replay *replay, const ride_model *ride, bool has_ended) {
    ff_crossings_add(replay->crossings, &(ff_person){FF_RIDER, ride->fact.rider_id}, ride->booked,
                     ride->city->now_ms, has_ended);
}

static void note_driver(ff_replay *replay, const ride_model *ride, const ff_offer_fact *claim,
                        bool has_ended) {
    ff_crossings_add(replay->crossings, &(ff_person){FF_DRIVER, claim->driver_id}, ride->claimed,
                     ride->city->now_ms, has_ended);
}

static void release_claim(ff_replay *replay, ride_model *ride, ff_offer_fact *claim) {
    note_driver(replay, ride, claim, true);
    ff_slots_free(&replay->slots, claim);
    ride->claims = g_slist_remove(ride->claims, claim);
    ride->released_ms = ride->city->now_ms;
    g_free(claim);
}

/* Deadlines. */

static bool is_overdue(const ff_replay *replay, const city_model *city, int64_t deadline_ms,
                       int64_t at_work_ms) {
    return city->resumed_ms != 0 && at_work_ms - GRACE_MS > deadline_ms &&
           at_work_ms - city->resumed_ms > replay->findings.options->ttl_ms + GRACE_MS;
}

/* Unlike a timer, the meter takes a while, so a city that was held up gets its grace again. */
static void check_fare_deadline(ff_replay *replay, ride_model *ride, int64_t at_work_ms) {
    const city_model *city = ride->city;
    int64_t deadline_ms = ride->fact.final_by_ms;
    bool excused = deadline_ms + GRACE_MS >= city->paused_ms;
    ride->stranded = is_overdue(
        replay, city, excused ? MAX(deadline_ms, city->woke_ms) : deadline_ms, at_work_ms);
    if (ride->stranded) {
        ff_violate(&replay->findings, FF_FARE_STRANDED,
                   "the fare of ride %s was provisional %" PRId64 " s after its deadline",
                   ride->fact.id.text, (at_work_ms - deadline_ms) / 1000);
    }
}

static void check_deadline(ff_replay *replay, ride_model *ride, int64_t at_work_ms) {
    if (!ride->stranded && ride->fact.final_by_ms != 0) {
        check_fare_deadline(replay, ride, at_work_ms);
    }
    const ff_offer_fact *claim = ride->claims != NULL ? ride->claims->data : NULL;
    bool is_ahead = ride->fact.status == FF_RIDE_SCHEDULED;
    if (ride->stranded || (ride->fact.status != FF_RIDE_SEARCHING && !is_ahead) ||
        (claim != NULL && claim->state != FF_OFFER_OPEN)) {
        return;
    }
    int64_t give_up_ms = is_ahead ? ride->fact.pickup_at_ms + LATE_MAX_MS : ride->fact.give_up_ms;
    int64_t deadline_ms = claim != NULL ? claim->expires_ms : MAX(give_up_ms, ride->released_ms);
    ride->stranded = is_overdue(replay, ride->city, deadline_ms, at_work_ms);
    int64_t late_s = (at_work_ms - deadline_ms) / 1000;
    if (ride->stranded && claim != NULL) {
        ff_violate(&replay->findings, FF_OFFER_STRANDED,
                   "offer %s was open %" PRId64 " s after it expired", claim->id.text, late_s);
    } else if (ride->stranded) {
        ff_violate(&replay->findings, FF_RIDE_STRANDED,
                   "ride %s was %s %" PRId64 " s after its deadline", ride->fact.id.text,
                   ff_ride_status_names[ride->fact.status], late_s);
    }
}

/* Rides. */

static const ff_offer_fact *accepted_by(const ride_model *ride, const ff_id *driver) {
    for (const GSList *link = ride->claims; link != NULL; link = link->next) {
        const ff_offer_fact *claim = link->data;
        if (claim->state == FF_OFFER_ACCEPTED && ff_id_equal(&claim->driver_id, driver)) {
            return claim;
        }
    }
    return NULL;
}

static void check_driver_has_claim(ff_replay *replay, const ride_model *ride) {
    const ff_ride_fact *fact = &ride->fact;
    if (!(BIT(fact->status) & with_driver)) {
        return;
    }
    const ff_offer_fact *claim = accepted_by(ride, &fact->driver_id);
    if (claim == NULL) {
        ff_violate(&replay->findings, FF_DRIVER_WITHOUT_CLAIM,
                   "ride %s is %s with driver \"%s\", who holds no accepted offer for it",
                   fact->id.text, ff_ride_status_names[fact->status], fact->driver_id.text);
    } else if (claim->queued != fact->queued) {
        ff_violate(&replay->findings, FF_DRIVER_WITHOUT_CLAIM,
                   "of ride %s and its offer %s, only the %s is queued", fact->id.text,
                   claim->id.text, fact->queued ? "ride" : "offer");
    }
}

static void release_left_claim(ff_replay *replay, ride_model *ride) {
    ff_offer_fact *claim = ride->claims->data;
    ff_violate(&replay->findings, FF_DRIVER_LEFT_HELD,
               "ride %s is %s, and its %s offer %s still holds driver %s", ride->fact.id.text,
               ff_ride_status_names[ride->fact.status], ff_offer_state_names[claim->state],
               claim->id.text, claim->driver_id.text);
    release_claim(replay, ride, claim);
}

static void admit_ride(ff_replay *replay, const ff_ride_fact *fact) {
    const char *other = g_hash_table_lookup(replay->riders, fact->rider_id.text);
    if (other == NULL) {
        g_hash_table_insert(replay->riders, g_strdup(fact->rider_id.text), g_strdup(fact->id.text));
    } else {
        ff_violate(&replay->findings, FF_RIDER_LIVE_TWICE, "rider %s has the live rides %s and %s",
                   fact->rider_id.text, other, fact->id.text);
    }
}

/* A ride that is new to the audit comes at version zero. */
static ride_model *find_ride(ff_replay *replay, const city_model *city, const ff_ride_fact *fact) {
    ride_model *ride = g_hash_table_lookup(replay->rides, fact->id.text);
    if (ride != NULL) {
        return ride;
    }
    ride = g_new(ride_model, 1);
    *ride = (ride_model){.fact = {.id = fact->id, .rider_id = fact->rider_id}, .city = city};
    if (!ff_archive_take(replay->archive, &fact->id, &ride->fact)) {
        replay->findings.counts->rides++;
    }
    g_hash_table_insert(replay->rides, ride->fact.id.text, ride);
    return ride;
}

/* A ride keeps its first rider, and the last terms that an event spelled out. */
static void adopt(ride_model *ride, const ff_ride_fact *fact) {
    ff_ride_fact was = ride->fact;
    ride->fact = *fact;
    ride->fact.rider_id = was.rider_id;
    if (fact->digests.terms == 0) {
        ride->fact.digests.terms = was.digests.terms;
        ride->fact.digests.rates = was.digests.rates;
    }
}

static void end_ride(ff_replay *replay, const ff_ride_fact *fact) {
    if (g_strcmp0(g_hash_table_lookup(replay->riders, fact->rider_id.text), fact->id.text) == 0) {
        g_hash_table_remove(replay->riders, fact->rider_id.text);
    }
    if (fact->final_by_ms != 0) {
        return;
    }
    ff_archive_put(replay->archive, fact);
    g_hash_table_remove(replay->rides, fact->id.text);
}

static void apply_ride(ff_replay *replay, const city_model *city, const ff_ride_fact *fact) {
    ride_model *ride = find_ride(replay, city, fact);
    /* A ride takes hold of its rider as it first appears, unless it is booked ahead. */
    bool was_ahead = ride->fact.status == FF_RIDE_SCHEDULED;
    if (was_ahead ? ff_ride_is_live(fact->status)
                  : ride->fact.version == 0 && fact->status != FF_RIDE_SCHEDULED) {
        ride->booked = onset_in(replay, city);
        admit_ride(replay, fact);
    }
    if (ride->fact.version != 0) {
        check_deadline(replay, ride, city->before_ms);
        replay->findings.counts->rides_by_status[ride->fact.status]--;
    }
    replay->findings.counts->rides_by_status[fact->status]++;
    ff_check_succession(&replay->findings, &ride->fact, fact);
    if (fact->status == FF_RIDE_IN_PROGRESS) {
        ff_slots_note_trip(&replay->slots, &fact->driver_id, FF_NEVER);
    } else if (ride->fact.status == FF_RIDE_IN_PROGRESS) {
        ff_slots_note_trip(&replay->slots, &ride->fact.driver_id, city->now_ms);
    }
    if (ff_ride_is_live(ride->fact.status) && !ff_ride_is_live(fact->status)) {
        note_rider(replay, ride, true);
    }
    adopt(ride, fact);

    /* A restored ride comes before its claim. */
    replay->findings.counts->restored += fact->news == FF_NEWS_RESTORED;
    if (fact->news != FF_NEWS_RESTORED) {
        check_driver_has_claim(replay, ride);
    }
    bool keeps_offer = fact->status == FF_RIDE_SEARCHING && fact->news != FF_NEWS_STATUS;
    while (!(BIT(fact->status) & with_driver) && !keeps_offer && ride->claims != NULL) {
        release_left_claim(replay, ride);
    }
    if (ff_ride_has_ended(fact->status)) {
        end_ride(replay, &ride->fact);
    }
}

/* Offers. */

static void check_refusals(ff_replay *replay, const ride_model *ride, const ff_offer_fact *offer) {
    for (const GSList *refuser = ride->refusers; refuser != NULL; refuser = refuser->next) {
        if (strcmp(refuser->data, offer->driver_id.text) == 0) {
            ff_violate(&replay->findings, FF_REFUSAL_IGNORED,
                       "ride %s was offered to %s, who had refused it", offer->ride_id.text,
                       offer->driver_id.text);
            return;
        }
    }
}

static void open_offer(ff_replay *replay, ride_model *ride, const ff_offer_fact *offer) {
    const char *driver = offer->driver_id.text;
    if (ride->claims != NULL) {
        ff_violate(&replay->findings, FF_RIDE_HELD_TWICE,
                   "ride %s was offered to %s while %s held it", offer->ride_id.text, driver,
                   ((ff_offer_fact *)ride->claims->data)->driver_id.text);
    } else if (offer->restored && ride->fact.news != FF_NEWS_RESTORED) {
        ff_violate(&replay->findings, FF_ILLEGAL_TRANSITION,
                   "offer %s was restored, and its ride %s was not", offer->id.text,
                   offer->ride_id.text);
    } else if (!offer->restored && ride->fact.status != FF_RIDE_SEARCHING) {
        ff_violate(&replay->findings, FF_ILLEGAL_TRANSITION, "ride %s was offered while %s",
                   offer->ride_id.text, ff_ride_status_names[ride->fact.status]);
    }
    if (!offer->restored && !offer->by_hand) {
        check_refusals(replay, ride, offer);
    }
    ride->claimed = onset_in(replay, ride->city);
    ff_offer_fact *claim = g_memdup2(offer, sizeof *offer);
    ff_slots_take(&replay->slots, claim);
    ff_slots_check_queued(&replay->slots, claim, FF_NEVER);
    ride->claims = g_slist_append(ride->claims, claim);
}

static ff_offer_fact *find_claim(const ride_model *ride, const ff_offer_fact *offer) {
    for (const GSList *link = ride->claims; link != NULL; link = link->next) {
        ff_offer_fact *claim = link->data;
        FF_CHECK(claim != NULL);
        if (ff_id_equal(&claim->id, &offer->id) &&
            ff_id_equal(&claim->driver_id, &offer->driver_id)) {
            return claim;
        }
    }
    return NULL;
}

static void advance_offer(ff_replay *replay, ride_model *ride, ff_offer_fact *claim,
                          const ff_offer_fact *offer) {
    const char *state = ff_offer_state_names[offer->state];
    if (offer->state == FF_OFFER_RELEASED && !claim->queued) {
        ff_violate(&replay->findings, FF_ILLEGAL_TRANSITION,
                   "offer %s was released, and was not queued", offer->id.text);
    }
    if (!(offer_successors[claim->state] & BIT(offer->state))) {
        ff_violate(&replay->findings, FF_ILLEGAL_TRANSITION, "offer %s went from %s to %s",
                   offer->id.text, ff_offer_state_names[claim->state], state);
    }
    claim->state = offer->state;
    if (offer->state == FF_OFFER_ACCEPTED && ride->city->now_ms > claim->expires_ms) {
        ff_violate(&replay->findings, FF_LATE_ACCEPT,
                   "offer %s was accepted %" PRId64 " ms after it expired", offer->id.text,
                   ride->city->now_ms - claim->expires_ms);
    }
    if (offer->state == FF_OFFER_REJECTED || offer->state == FF_OFFER_ABANDONED) {
        ride->refusers = g_slist_prepend(ride->refusers, g_strdup(offer->driver_id.text));
    }
    if (offer_successors[offer->state] == 0) {
        release_claim(replay, ride, claim);
    }
}

static void apply_offer(ff_replay *replay, const ff_offer_fact *offer, bool promoted) {
    const char *state = promoted ? "promoted" : ff_offer_state_names[offer->state];
    bool opens = !promoted && (offer->state == FF_OFFER_OPEN || offer->restored);
    replay->findings.counts->offers += opens;
    ride_model *ride = g_hash_table_lookup(replay->rides, offer->ride_id.text);
    if (ride == NULL) {
        ff_violate(&replay->findings, FF_ILLEGAL_TRANSITION,
                   "offer %s is %s, and its ride %s is not live", offer->id.text, state,
                   offer->ride_id.text);
        return;
    }
    check_deadline(replay, ride, ride->city->before_ms);
    if (opens) {
        open_offer(replay, ride, offer);
        return;
    }
    ff_offer_fact *claim = find_claim(ride, offer);
    if (claim == NULL) {
        ff_violate(&replay->findings, FF_ILLEGAL_TRANSITION,
                   "offer %s is %s, and did not hold driver %s", offer->id.text, state,
                   offer->driver_id.text);
        return;
    }
    /* A promotion belongs to the instant at which the trip ends. */
    ff_slots_check_queued(&replay->slots, claim, promoted ? ride->city->now_ms : FF_NEVER);
    if (promoted) {
        ff_slots_promote(&replay->slots, claim);
    } else {
        advance_offer(replay, ride, claim, offer);
    }
}

/* Cities. */

static city_model *find_city(ff_replay *replay, const char *name) {
    city_model *city = g_hash_table_lookup(replay->cities, name);
    if (city == NULL) {
        city = g_new0(city_model, 1);
        city->name = g_intern_string(name);
        g_hash_table_insert(replay->cities, g_strdup(name), city);
    }
    return city;
}

static void visit_rides(ff_replay *replay, const city_model *city,
                        void (*visit)(ff_replay *replay, ride_model *ride)) {
    GHashTableIter rides;
    g_hash_table_iter_init(&rides, replay->rides);
    for (void *ride; g_hash_table_iter_next(&rides, NULL, &ride);) {
        if (((ride_model *)ride)->city == city) {
            visit(replay, ride);
        }
    }
}

static void check_deadline_now(ff_replay *replay, ride_model *ride) {
    check_deadline(replay, ride, ride->city->now_ms);
}

/* Between groups, a ride and its claim agree. */
static void check_at_rest(ff_replay *replay, ride_model *ride) {
    check_deadline_now(replay, ride);
    check_driver_has_claim(replay, ride);
    if (ride->claims != NULL) {
        ff_slots_check_queued(&replay->slots, ride->claims->data, FF_NEVER);
    }
    if (ride->fact.status == FF_RIDE_SEARCHING && ride->claims != NULL &&
        ((ff_offer_fact *)ride->claims->data)->state == FF_OFFER_ACCEPTED) {
        release_left_claim(replay, ride);
    }
    if (ff_ride_is_live(ride->fact.status)) {
        note_rider(replay, ride, false);
    }
    if (ride->claims != NULL) {
        note_driver(replay, ride, ride->claims->data, false);
    }
}

static void move_clock(city_model *city, int64_t at_ms) {
    if (at_ms - GRACE_MS > city->now_ms) {
        city->paused_ms = city->now_ms;
        city->woke_ms = at_ms;
    }
    if (at_ms != city->now_ms) {
        city->before_ms = MIN(city->now_ms, at_ms);
        city->now_ms = at_ms;
    }
}

static void advance_city(ff_replay *replay, city_model *city, const ff_event *event, bool taken) {
    if (taken ? event->epoch <= city->epoch : event->epoch != city->epoch) {
        ff_violate(&replay->findings, FF_WRONG_EPOCH,
                   "event %s is of epoch %" PRId64 ", after epoch %" PRId64, event->id,
                   event->epoch, city->epoch);
    }
    city->epoch = MAX(city->epoch, event->epoch);
    if (event->at_ms < city->now_ms) {
        ff_violate(&replay->findings, FF_TIME_BACKWARDS,
                   "event %s is %" PRId64 " ms before the one before it", event->id,
                   city->now_ms - event->at_ms);
    }
    move_clock(city, event->at_ms);
    if (taken) {
        /* This event bears the last time that the old owner stored. */
        visit_rides(replay, city, check_deadline_now);
        city->resumed_ms = 0;
    } else if (city->resumed_ms == 0) {
        city->resumed_ms = event->at_ms;
    }
}

void ff_replay_event(void *context, int64_t position, const ff_event *event) {
    ff_replay *replay = context;
    replay->findings.city = g_intern_string(event->city);
    replay->findings.position = position;
    replay->findings.counts->events++;
    ff_fact fact = ff_fact_read(event);
    if (fact.kind == FF_FACT_UNREADABLE) {
        ff_violate(&replay->findings, FF_UNREADABLE_EVENT, "event %s is not a well-formed \"%s\"",
                   event->id, event->type);
        return;
    }
    if (replay->findings.options->testimony != NULL) {
        ff_testimony_compare(replay->findings.options->testimony, &fact);
    }
    city_model *city = find_city(replay, event->city);
    advance_city(replay, city, event, fact.kind == FF_FACT_EPOCH);
    replay->findings.counts->epochs += fact.kind == FF_FACT_EPOCH;
    if (fact.kind == FF_FACT_RIDE) {
        apply_ride(replay, city, &fact.ride);
    } else if (fact.kind == FF_FACT_OFFER || fact.kind == FF_FACT_PROMOTION) {
        apply_offer(replay, &fact.offer, fact.kind == FF_FACT_PROMOTION);
    }
}

void ff_replay_finish(ff_replay *replay, const ff_lease *lease) {
    city_model *city = find_city(replay, lease->city);
    replay->findings.city = city->name;
    replay->findings.position = lease->position;
    if (city->epoch != lease->epoch) {
        ff_violate(&replay->findings, FF_WRONG_EPOCH,
                   "the city %s is in epoch %" PRId64 ", and its events end in epoch %" PRId64,
                   lease->city, lease->epoch, city->epoch);
    }
    move_clock(city, MAX(city->now_ms, lease->now_ms));
    visit_rides(replay, city, check_at_rest);
}

static void free_ride(void *context) {
    ride_model *ride = context;
    g_slist_free_full(ride->claims, g_free);
    g_slist_free_full(ride->refusers, g_free);
    g_free(ride);
}

ff_replay *ff_replay_create(const ff_audit_options *options, ff_crossings *crossings,
                            ff_audit_counts *counts) {
    ff_replay *replay = g_new(ff_replay, 1);
    *replay = (ff_replay){
        .findings = {.options = options, .counts = counts},
        .crossings = crossings,
        .cities = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .rides = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_ride),
        .archive = ff_archive_create(),
        .riders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    ff_slots_init(&replay->slots, &replay->findings);
    return replay;
}

void ff_replay_destroy(ff_replay *replay) {
    g_hash_table_destroy(replay->cities);
    g_hash_table_destroy(replay->rides);
    g_hash_table_destroy(replay->archive);
    g_hash_table_destroy(replay->riders);
    ff_slots_clear(&replay->slots);
    g_free(replay);
}
