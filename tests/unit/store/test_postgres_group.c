/* PostgreSQL runs a group in batches, out of order. SQLite, given one change at a time, says what
 * the outcome must be. */
#include "postgres_city.h"

#include "base/random.h"

enum { PEOPLE = 4, RECENT = 5, GROUPS = 15, TRIES = 120 };

typedef struct {
    ff_random random;
    stored_city *oracle;
    int ride_count, offer_count;
    int first_person; /* Each group has new people, as the old ones end up held for good. */
} chooser;

static ff_id numbered(const char *prefix, int number) {
    ff_id id;
    g_snprintf(id.text, sizeof id.text, "%s%d", prefix, number);
    return id;
}

static int below(chooser *c, int bound) {
    return (int)ff_random_below(&c->random, bound);
}

static ff_change next_of_ride(chooser *c, ff_ride ride, const ff_id *driver) {
    static const ff_ride_status statuses[] = {FF_RIDE_SEARCHING, FF_RIDE_SEARCHING,
                                              FF_RIDE_IN_PROGRESS, FF_RIDE_COMPLETED};
    return ride_change(ride.id.text, ride.version + 1, statuses[below(c, G_N_ELEMENTS(statuses))],
                       ride.rider_id.text, driver->text);
}

static ff_change next_of_offer(chooser *c, ff_offer offer) {
    ff_change change = {.kind = FF_CHANGE_OFFER, .at_ms = START_MS, .offer = offer};
    if (offer.queued && below(c, 2) == 0) {
        return promoted(change);
    }
    change.offer.state = offer.state != FF_OFFER_OPEN ? FF_OFFER_FINISHED
                         : below(c, 2) == 0           ? FF_OFFER_ACCEPTED
                                                      : FF_OFFER_REJECTED;
    return change;
}

/* Among so few people and rides, most changes depend on the order, and many are refused. */
static ff_change choose(chooser *c) {
    ff_person who = {below(c, 2) == 0 ? FF_RIDER : FF_DRIVER,
                     numbered("p", c->first_person + below(c, PEOPLE))};
    ff_recollection known =
        recall(c->oracle, (ff_lookup){.ride_id = numbered("r", c->ride_count - below(c, RECENT)),
                                      .offer_id = numbered("o", c->offer_count - below(c, RECENT)),
                                      .person = who});
    int kind = below(c, 18);
    if (kind < 2 || known.ride.version == 0) {
        return booking(numbered("r", c->ride_count + 1).text, who.id.text);
    }
    if (kind < 5) {
        return next_of_ride(c, known.ride, &who.id);
    }
    if (kind < 8 || !ff_id_is_set(&known.offer.id)) {
        ff_change offer = offer_change(numbered("o", c->offer_count + 1).text, FF_OFFER_OPEN,
                                       known.ride.id.text, who.id.text);
        return below(c, 3) == 0 ? queued(offer) : offer;
    }
    double any = ff_random_between(&c->random, 0, 1);
    const ff_change others[] = {
        {.kind = FF_CHANGE_DUTY, .standing = {who.id, .acceptance = any}},
        {.kind = FF_CHANGE_PROFILE, .profile = {who, {.name = {(char)('a' + below(c, 26))}}}},
        {.kind = FF_CHANGE_RATING, .rating = {who, 1 + below(c, 5)}},
        {.kind = FF_CHANGE_SURGE, .surge = {1, "xl", FF_NO_SURGE + below(c, 2), below(c, 9), 0}},
        {.kind = FF_CHANGE_TRAIL,
         .chunk = {known.ride.id, 1, {{.at_ms = START_MS + below(c, 1000)}}}},
        {.kind = FF_CHANGE_MOVE, .move = {who, "porto", known.residence.version + 1}},
    };
    return kind < 12 ? next_of_offer(c, known.offer) : others[kind - 12];
}

static void assert_same(const void *ours, size_t our_count, const void *theirs, size_t their_count,
                        size_t size) {
    assert_int_equal(our_count, their_count);
    if (our_count > 0) {
        assert_memory_equal(ours, theirs, our_count * size);
    }
}

#define assert_same_part(a, b, rows, count)                                                        \
    assert_same((a)->rows, (a)->count, (b)->rows, (b)->count, sizeof *(a)->rows)

static void assert_same_city(stored_city *city, stored_city *oracle, ff_bid bid) {
    assert_int_equal(try_bid(city, bid), FF_OK);
    assert_int_equal(try_bid(oracle, bid), FF_OK);
    const ff_snapshot *ours = &city->snapshot, *theirs = &oracle->snapshot;
    assert_same_part(ours, theirs, rides, ride_count);
    assert_same_part(ours, theirs, offers, offer_count);
    assert_same_part(ours, theirs, standings, standing_count);
    assert_same_part(ours, theirs, profiles, profile_count);
    assert_same_part(ours, theirs, trails, trail_count);
    assert_same_part(ours, theirs, surges, surge_count);
    assert_same_part(ours, theirs, residents, resident_count);
}

static void enrol(stored_city *city, int first_person) {
    ff_enrolment people[2 * PEOPLE];
    for (int i = 0; i < 2 * PEOPLE; i++) {
        people[i].residence.person = (ff_person){i < PEOPLE ? FF_RIDER : FF_DRIVER,
                                                 numbered("p", first_person + i % PEOPLE)};
    }
    assert_int_equal(ff_store_enrol(city->store, "porto", people, 2 * PEOPLE, &city->error), FF_OK);
}

/* Each change that the oracle refuses must spoil the group, although a later one may be just what
 * would have let it through. */
static void play_a_group(chooser *c, stored_city *city) {
    g_autoptr(GArray) good = g_array_new(false, false, sizeof(ff_change));
    g_autoptr(GArray) refused = g_array_new(false, false, sizeof(ff_change));
    guint places[TRIES] = {0};
    for (int i = 0; i < TRIES; i++) {
        ff_change change = choose(c);
        if (try_commit(c->oracle, &change, 1) == FF_OK) {
            c->ride_count += change.kind == FF_CHANGE_RIDE && change.ride.version == 1;
            c->offer_count += change.kind == FF_CHANGE_OFFER &&
                              change.offer.state == FF_OFFER_OPEN && change.news == FF_NEWS_STATUS;
            g_array_append_val(good, change);
        } else if (below(c, 8) == 0) {
            places[refused->len] = good->len;
            g_array_append_val(refused, change);
        }
    }
    for (guint i = 0; i < refused->len; i++) {
        g_array_insert_vals(good, places[i], &g_array_index(refused, ff_change, i), 1);
        assert_int_equal(try_commit(city, (ff_change *)good->data, good->len), FF_CONFLICT);
        g_array_remove_index(good, places[i]);
    }
    commit(city, (ff_change *)good->data, good->len);
}

static void a_group_does_what_its_changes_would_do_one_by_one(void **state) {
    static const ff_realm realm = {.cities = {{.name = "porto"}}, .count = 1};
    stored_city *city = *state, oracle = {.name = "porto"};
    assert_int_equal(ff_store_open("", city->folder, FF_STORE_WRITE, &oracle.store, &oracle.error),
                     FF_OK);
    ff_bid bid = bid_of("a");
    bid.realm = &realm;
    assert_same_city(city, &oracle, bid);

    chooser c = {.random = ff_random_seeded(6), .oracle = &oracle};
    for (int i = 0; i < GROUPS; i++) {
        c.first_person = i * PEOPLE;
        enrol(city, c.first_person);
        enrol(&oracle, c.first_person);
        play_a_group(&c, city);
        assert_same_city(city, &oracle, bid);
    }
    assert_true(c.ride_count > 3 * GROUPS && c.offer_count > 3 * GROUPS);
    leave(&oracle);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_group_does_what_its_changes_would_do_one_by_one),
    };
    return lacks_postgres() ? 0 : cmocka_run_group_tests(tests, NULL, NULL);
}
