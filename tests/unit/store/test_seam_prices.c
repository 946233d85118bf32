/* What any store must do with quotes, surge, trails and ratings, through store.h alone. */
#include "seam.h"

enum { QUOTE_TTL_MS = 180000, DAY_MS = 86400000 };

static ff_change quote(const char *id, const char *rider, int64_t made_ms) {
    return (ff_change){.kind = FF_CHANGE_QUOTE,
                       .at_ms = made_ms,
                       .quote = {ff_id_of(id),
                                 ff_id_of(rider),
                                 "xl",
                                 {1, 2},
                                 {3, 4},
                                 usual_terms,
                                 made_ms,
                                 .expires_ms = made_ms + QUOTE_TTL_MS}};
}

static bool has_quote(stored_city *city, const char *id) {
    ff_recollection found = recall(city, (ff_lookup){.quote_id = ff_id_of(id)});
    return ff_id_is_set(&found.quote.id);
}

static void every_field_of_a_quote_comes_back(void **state) {
    stored_city *city = *state;
    static const ff_quote given = {{"q1"},
                                   {"ana"},
                                   "xl",
                                   {41.123456789012, -8.1},
                                   {0, 180},
                                   EVERY_TERM,
                                   START_MS,
                                   START_MS + 1,
                                   {START_MS + 2, {{{1.5, -2.25}, {3, 4}}, 2}, {6, "pets"}},
                                   "Airport"};
    commit(city, CHANGES({.kind = FF_CHANGE_QUOTE, .quote = given}));
    ff_recollection found = recall(city, (ff_lookup){.quote_id = given.id, .rider_id = {"ana"}});
    assert_memory_equal(&found.quote, &given, sizeof given);
    assert_false(has_quote(city, "q2"));
    assert_refused(city, quote("q1", "eva", START_MS));
}

enum { QUOTE_COUNT = 100 };

/* Stores QUOTE_COUNT of them in one group. */
static void make_quotes(stored_city *city, char batch, int64_t made_ms) {
    g_autofree ff_change *changes = g_new(ff_change, QUOTE_COUNT);
    for (int i = 0; i < QUOTE_COUNT; i++) {
        g_autofree char *id = g_strdup_printf("%c%d", batch, i);
        changes[i] = quote(id, "ana", made_ms);
    }
    commit(city, changes, QUOTE_COUNT);
}

static int count_quotes(stored_city *city, char batch) {
    int count = 0;
    for (int i = 0; i < QUOTE_COUNT; i++) {
        g_autofree char *id = g_strdup_printf("%c%d", batch, i);
        count += has_quote(city, id);
    }
    return count;
}

static void a_quote_is_kept_for_a_day_and_then_purged_with_a_few_others(void **state) {
    stored_city *city = *state;
    int64_t last_ms = START_MS + QUOTE_TTL_MS + DAY_MS;
    make_quotes(city, 'a', START_MS);
    assert_int_equal(commit_at(city, last_ms, NULL, 0), FF_OK);
    assert_int_equal(count_quotes(city, 'a'), QUOTE_COUNT);
    assert_int_equal(commit_at(city, last_ms + 1, NULL, 0), FF_OK);
    assert_in_range(count_quotes(city, 'a'), QUOTE_COUNT / 2, QUOTE_COUNT - 1);

    make_quotes(city, 'b', last_ms + 1); /* Purging keeps up with any load. */
    assert_int_equal(count_quotes(city, 'a'), 0);
    assert_int_equal(count_quotes(city, 'b'), QUOTE_COUNT);
}

static void recent_rides_and_quotes_are_demand(void **state) {
    stored_city *city = *state;
    ff_change old = booking("r0", "old");
    old.ride.requested_ms--;
    commit(city, CHANGES(old, quote("q0", "old", START_MS - 1), booking("r1", "ana"),
                         ride_change("r1", 2, FF_RIDE_CANCELLED, "ana", ""),
                         quote("q1", "eva", START_MS + 1000 * FF_DEMAND_WINDOW_MAX_S)));
    take_city(city);
    assert_int_equal(city->snapshot.demand_count, 2);
    const ff_demand_record *demands = city->snapshot.demands;
    size_t first = demands[0].at_ms < demands[1].at_ms ? 0 : 1;
    const ff_demand_record *booked = &demands[first], *asked = &demands[1 - first];
    assert_string_equal(booked->rider_id.text, "ana");
    assert_int_equal(booked->at_ms, START_MS);
    assert_string_equal(asked->rider_id.text, "eva");
    assert_string_equal(asked->product, "xl");
    assert_true(asked->pickup.lat == 1 && asked->pickup.lng == 2);
    assert_int_equal(asked->at_ms, city->snapshot.now_ms);
}

static ff_change surge(uint64_t cell, const char *product, int64_t multiplier) {
    ff_change change = {.kind = FF_CHANGE_SURGE, .surge = {cell, "", multiplier, 90, 24}};
    g_strlcpy(change.surge.product, product, sizeof change.surge.product);
    return change;
}

static void a_cell_is_stored_while_it_surges(void **state) {
    stored_city *city = *state;
    const uint64_t cell = 0x8839220f01fffff;
    commit(city, CHANGES(surge(cell, "xl", 125), surge(cell, "auto", 125), surge(1, "xl", 125),
                         surge(cell, "xl", 150), surge(cell, "auto", FF_NO_SURGE),
                         surge(1, "xl", FF_NO_SURGE), surge(2, "xl", FF_NO_SURGE)));
    take_city(city);
    assert_int_equal(city->snapshot.surge_count, 1);
    const ff_surge_record *kept = city->snapshot.surges;
    assert_int_equal(kept->cell, cell);
    assert_string_equal(kept->product, "xl");
    assert_true(kept->multiplier == 150 && kept->demand == 90 && kept->supply == 24);
}

static void only_ratings_change_a_reputation(void **state) {
    stored_city *city = *state;
    const ff_profile boastful = {.name = "Rui", .reputation = {100, 500}};
    commit(city, CHANGES(rating(FF_DRIVER, "ivo", 3), rating(FF_RIDER, "rui", 2),
                         profile(FF_DRIVER, "rui", boastful), rating(FF_DRIVER, "rui", 5),
                         profile(FF_DRIVER, "rui", boastful), rating(FF_DRIVER, "rui", 4)));
    take_city(city);
    assert_int_equal(city->snapshot.profile_count, 2);
    const ff_profile *ivo = &city->snapshot.profiles[0].profile;
    const ff_profile *rui = &city->snapshot.profiles[1].profile;
    assert_true(ivo->reputation.count == 1 && ivo->reputation.stars == 3);
    assert_true(rui->reputation.count == 2 && rui->reputation.stars == 9);
    assert_string_equal(rui->name, "Rui");
    assert_int_equal(recall(city, (ff_lookup){.rider_id = {"rui"}}).profile.reputation.stars, 2);
}

static ff_change provisional(ff_change change) {
    change.ride.final_by_ms = START_MS + 1;
    return change;
}

/* Its fixes are numbered from `first`. */
static ff_change chunk(ff_change_kind kind, const char *ride, int first, size_t count) {
    ff_change change = {.kind = kind, .chunk = {ff_id_of(ride), .count = count}};
    for (int i = 0; i < (int)count; i++) {
        change.chunk.fixes[i] = (ff_fix){START_MS + first + i, first + i, -first - i};
    }
    return change;
}

static void assert_numbered(const GArray *fixes, int first, size_t count) {
    assert_int_equal(fixes->len, count);
    for (int i = 0; i < (int)count; i++) {
        ff_change expected = chunk(FF_CHANGE_TRAIL, "", first + i, 1);
        assert_memory_equal(&g_array_index(fixes, ff_fix, i), expected.chunk.fixes, sizeof(ff_fix));
    }
}

static void assert_stored(stored_city *city, ff_change_kind kind, const char *ride, int first,
                          size_t count) {
    g_autoptr(GArray) fixes = ff_trail_create();
    ff_id id = ff_id_of(ride);
    assert_int_equal(ff_store_read_fixes(city->store, &id, kind, fixes, &city->error), FF_OK);
    assert_numbered(fixes, first, count);
}

static void assert_loaded(const stored_city *city, const char *ride, int first, size_t count) {
    g_autoptr(GArray) fixes = ff_trail_create();
    for (size_t i = 0; i < city->snapshot.trail_count; i++) {
        const ff_chunk *loaded = &city->snapshot.trails[i];
        if (strcmp(loaded->ride_id.text, ride) == 0) {
            g_array_append_vals(fixes, loaded->fixes, (guint)loaded->count);
        }
    }
    assert_numbered(fixes, first, count);
}

#define DRIVEN(ride, rider)                                                                        \
    booking(ride, rider), ride_change(ride, 2, FF_RIDE_IN_PROGRESS, rider, "rui")

static void a_trail_is_loaded_until_its_fare_is_final(void **state) {
    stored_city *city = *state;
    commit(city, CHANGES(DRIVEN("r1", "ana"), chunk(FF_CHANGE_TRAIL, "r1", 0, 3),
                         provisional(ride_change("r1", 3, FF_RIDE_COMPLETED, "ana", "rui")),
                         DRIVEN("r2", "ana"), chunk(FF_CHANGE_TRAIL, "r2", 500, 2),
                         chunk(FF_CHANGE_TRAIL, "r1", 3, 4),
                         chunk(FF_CHANGE_TRAIL, "r1", 7, FF_CHUNK_MAX)));
    take_city(city);
    assert_int_equal(city->snapshot.ride_count, 2);
    assert_string_equal(city->snapshot.rides[0].id.text, "r1");
    assert_loaded(city, "r1", 0, 7 + FF_CHUNK_MAX);
    assert_loaded(city, "r2", 500, 2);

    commit(city, CHANGES(chunk(FF_CHANGE_ROUTE, "r1", 900, FF_CHUNK_MAX),
                         chunk(FF_CHANGE_ROUTE, "r1", 900 + FF_CHUNK_MAX, 1),
                         ride_change("r1", 4, FF_RIDE_COMPLETED, "ana", "rui")));
    take_city(city);
    assert_int_equal(city->snapshot.ride_count, 1);
    assert_loaded(city, "r1", 0, 0);
    assert_stored(city, FF_CHANGE_TRAIL, "r1", 0, 7 + FF_CHUNK_MAX);
    assert_stored(city, FF_CHANGE_ROUTE, "r1", 900, FF_CHUNK_MAX + 1);
    assert_stored(city, FF_CHANGE_ROUTE, "r2", 0, 0);
    assert_stored(city, FF_CHANGE_TRAIL, "r9", 0, 0);
}

static void fixes_join_only_a_ride_that_is_driven_and_not_yet_settled(void **state) {
    stored_city *city = *state;
    commit(city, CHANGES(DRIVEN("r1", "ana"), ride_change("r1", 3, FF_RIDE_COMPLETED, "ana", "rui"),
                         booking("r2", "ana")));
    assert_refused(city, chunk(FF_CHANGE_ROUTE, "r1", 0, 1));
    assert_refused(city, chunk(FF_CHANGE_TRAIL, "r1", 0, 1));
    assert_refused(city, chunk(FF_CHANGE_TRAIL, "r2", 0, 1));
    assert_refused(city, chunk(FF_CHANGE_TRAIL, "r9", 0, 1));
}

static void a_city_loads_and_purges_nothing_of_another(void **state) {
    stored_city *city = *state;
    commit(city, CHANGES(DRIVEN("r1", "ana"), chunk(FF_CHANGE_TRAIL, "r1", 0, 1),
                         provisional(ride_change("r1", 3, FF_RIDE_COMPLETED, "ana", "rui")),
                         surge(1, "xl", 125), quote("q1", "ana", START_MS)));
    ff_snapshot other;
    assert_int_equal(ff_store_take_city(city->store, "braga", NULL, &other, &city->error), FF_OK);
    assert_int_equal(other.ride_count + other.trail_count + other.surge_count + other.demand_count,
                     0);
    ff_group later = {other.epoch, 1, START_MS + 2 * DAY_MS, NULL, 0};
    ff_snapshot_clear(&other);
    assert_int_equal(ff_store_commit(city->store, "braga", &later, &city->error), FF_OK);
    assert_true(has_quote(city, "q1"));
}

static ff_change news(ff_news kind, ff_change change) {
    change.news = kind;
    return change;
}

static void a_final_fare_and_a_rating_are_events_and_their_parts_are_not(void **state) {
    stored_city *city = *state;
    commit(city,
           CHANGES(quote("q1", "ana", START_MS), surge(1, "xl", 125), DRIVEN("r1", "ana"),
                   chunk(FF_CHANGE_TRAIL, "r1", 0, 1),
                   provisional(ride_change("r1", 3, FF_RIDE_COMPLETED, "ana", "rui")),
                   chunk(FF_CHANGE_ROUTE, "r1", 0, 1),
                   news(FF_NEWS_FARE_FINAL, ride_change("r1", 4, FF_RIDE_COMPLETED, "ana", "rui")),
                   rating(FF_DRIVER, "rui", 5),
                   news(FF_NEWS_RATED, ride_change("r1", 5, FF_RIDE_COMPLETED, "ana", "rui"))));
    g_autoptr(GString) list = g_string_new("");
    assert_int_equal(ff_store_read_events(city->store, 3, 99, list_event, list, &city->error),
                     FF_OK);
    long long epoch = city->snapshot.epoch;
    g_autofree char *expected = g_strdup_printf("4 r1_v3_e%lld ride.completed rider:ana\n"
                                                "5 r1_v4_e%lld ride.fare_final rider:ana\n"
                                                "6 r1_v5_e%lld ride.rated rider:ana\n",
                                                epoch, epoch, epoch);
    assert_string_equal(list->str, expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(every_field_of_a_quote_comes_back),
        STORE_TEST(a_quote_is_kept_for_a_day_and_then_purged_with_a_few_others),
        STORE_TEST(recent_rides_and_quotes_are_demand),
        STORE_TEST(a_cell_is_stored_while_it_surges),
        STORE_TEST(only_ratings_change_a_reputation),
        STORE_TEST(a_trail_is_loaded_until_its_fare_is_final),
        STORE_TEST(fixes_join_only_a_ride_that_is_driven_and_not_yet_settled),
        STORE_TEST(a_city_loads_and_purges_nothing_of_another),
        STORE_TEST(a_final_fare_and_a_rating_are_events_and_their_parts_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
