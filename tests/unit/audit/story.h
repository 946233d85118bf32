/* Tells the audit's model a story, as events, and compares what it finds. */
#ifndef FF_TEST_STORY_H
#define FF_TEST_STORY_H

#include "audit/replay.h"
#include "changes.h"
#include "testing.h"

typedef struct {
    ff_audit_options options;
    ff_audit_counts counts;
    ff_replay *replay;
    GString *found; /* The codes of the violations, each followed by a space. */
    int64_t epoch, position, now_ms;
} story;

enum { TTL_MS = 20000, MINUTE_MS = 60000, HOUR_MS = 3600000, FARE_GRACE_MS = 300000 };

static inline void note_violation(void *found, const ff_violation *violation) {
    g_string_append_printf(found, "%s ", ff_audit_check_code(violation->check));
}

static inline void tell_event(story *told, ff_event event) {
    ff_replay_event(told->replay, ++told->position, &event);
    told->now_ms = event.at_ms;
    ff_event_clear(&event);
}

static inline ff_event event_of(const story *told, ff_change change) {
    return ff_event_of_change(&change, &(ff_change_place){.city = "porto", .epoch = told->epoch});
}

static inline void tell(story *told, const ff_change *changes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tell_event(told, event_of(told, changes[i]));
    }
}

static inline void restart(story *told) {
    tell_event(told, ff_event_of_epoch("porto", ++told->epoch, told->now_ms));
}

/* Shows that the city was at work. */
static inline ff_change bystander(int64_t ms) {
    return after(ms, (ff_change){.kind = FF_CHANGE_DUTY, .standing = {.id = {"eli"}}});
}

/* Ana has booked ride r1. */
static inline story *begin(void) {
    story *told = g_new0(story, 1);
    told->found = g_string_new("");
    told->options =
        (ff_audit_options){.ttl_ms = TTL_MS, .report = note_violation, .context = told->found};
    told->replay = ff_replay_create(&told->options, NULL, &told->counts);
    restart(told);
    tell(told, CHANGES(booking("r1", "ana")));
    return told;
}

static inline void expect(story *told, const char *codes) {
    ff_replay_finish(told->replay, &(ff_lease){"porto", told->epoch, told->now_ms, told->position});
    ff_replay_destroy(told->replay);
    g_autofree char *found = g_strchomp(g_string_free(told->found, false));
    g_free(told);
    assert_string_equal(found, codes);
}

#define EXPECT(codes, ...)                                                                         \
    do {                                                                                           \
        story *told = begin();                                                                     \
        tell(told, CHANGES(__VA_ARGS__));                                                          \
        expect(told, codes);                                                                       \
    } while (0)

#define RIDE(version, status, driver) ride_change("r1", version, FF_RIDE_##status, "ana", driver)
#define OFFER(state) offer_change("o1", FF_OFFER_##state, "r1", "rui")
#define SECOND_OFFER(state, driver) offer_change("o2", FF_OFFER_##state, "r1", driver)
#define MATCH OFFER(OPEN), OFFER(ACCEPTED), RIDE(2, MATCHED, "rui")
#define PICK_UP MATCH, RIDE(3, ARRIVED, "rui"), RIDE(4, IN_PROGRESS, "rui")

/* Ana's ride as it ends, or later. */
static inline ff_change billed(uint32_t version, ff_news news, int64_t cents, int64_t final_by_ms) {
    ff_change change = RIDE(version, COMPLETED, "rui");
    change.news = news;
    change.ride.ended_ms = START_MS - 20; /* The meter took that long. */
    change.ride.fare.basis = FF_BASIS_METER;
    change.ride.fare.lines[FF_LINE_BASE] = 300;
    change.ride.fare.lines[FF_LINE_DISTANCE] = cents - 300;
    change.ride.final_by_ms = final_by_ms;
    return change;
}

static inline ff_change stars(int64_t by_rider, int64_t by_driver, ff_change change) {
    change.ride.stars_by_rider = by_rider;
    change.ride.stars_by_driver = by_driver;
    return change;
}

#define FINAL(version, news, cents) billed(version, FF_NEWS_##news, cents, 0)
#define PROVISIONAL(version, news, cents)                                                          \
    billed(version, FF_NEWS_##news, cents, START_MS + FARE_GRACE_MS)
#define END(fare) PICK_UP, OFFER(FINISHED), fare(5, STATUS, 900)

/* Changes one field of a ride. */
#define EDITED(name, change, field, value)                                                         \
    ff_change name = change;                                                                       \
    (name).ride.field = value

#endif
