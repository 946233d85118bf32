/* A city with a database of its own. Profiles and the directory are in the home database, where the
 * city has an epoch and group numbers too, so that a replaced owner can write to neither.
 *
 * Standings change with every offer, so they are in the city's own. Home gets a copy when a driver
 * goes online or offline or moves, and so always knows whether they are offline. */
#include "store/backend.h"

enum { ENROLLED_AT_ONCE = 256 };

/* A call that has been announced. */
typedef struct {
    GArray *changes;     /* Own's part of a group that has something for home; otherwise NULL. */
    ff_lookup for_home;  /* Home's part of a lookup. */
    bool awaits_home;    /* Announced to home too. */
    bool surprises_home; /* Will call home unannounced, so nothing may be announced there yet. */
} expectation;

typedef struct {
    ff_store base;
    ff_store *own, *home;
    int64_t home_epoch, home_number; /* Of the last group. The epoch is zero after a failure. */
    GHashTable *standings;           /* The latest of each driver, by id. */
    GQueue expected;
    size_t surprise_count;
} split_store;

static split_store *split(ff_store *base) {
    return (split_store *)base;
}

static GHashTable *create_standings(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
}

static void remember(split_store *store, const ff_standing *standing) {
    ff_standing *copy = g_memdup2(standing, sizeof *standing);
    g_hash_table_replace(store->standings, copy->id.text, copy);
}

/* Pipelining. */

static void free_expectation(void *context) {
    expectation *call = context;
    g_clear_pointer(&call->changes, g_array_unref);
    g_free(call);
}

static void expect(split_store *store, expectation call) {
    store->surprise_count += call.surprises_home;
    g_queue_push_tail(&store->expected, g_memdup2(&call, sizeof call));
}

/* The caller takes its changes over. It is zeroed if the call was not announced. */
static expectation meet_expectation(split_store *store) {
    g_autofree expectation *call = g_queue_pop_head(&store->expected);
    if (call == NULL) {
        return (expectation){0};
    }
    store->surprise_count -= call->surprises_home;
    return *call;
}

/* After a group, the recalls behind it may be announced to home. Otherwise each recall that was
 * kept from home would keep the next from it, for as long as the city is busy. */
static void catch_up_with_home(split_store *store) {
    for (GList *link = store->expected.head; link != NULL && store->surprise_count > 0;
         link = link->next) {
        expectation *call = link->data;
        if (call->changes != NULL) {
            return;
        }
        if (call->surprises_home) {
            ff_store_expect_recall(store->home, &call->for_home);
            call->awaits_home = true;
            call->surprises_home = false;
            store->surprise_count--;
        }
    }
}

static bool await(ff_store *base, int descriptor) {
    split_store *store = split(base);
    const expectation *call = g_queue_peek_head(&store->expected);
    return ff_store_await(store->own, descriptor) &&
           (call == NULL || !call->awaits_home || ff_store_await(store->home, descriptor));
}

/* Groups. */

static bool is_home_only(ff_change_kind kind) {
    return kind == FF_CHANGE_PROFILE || kind == FF_CHANGE_RATING || kind == FF_CHANGE_PASS;
}

static bool concerns_home(ff_change_kind kind) {
    return is_home_only(kind) || kind == FF_CHANGE_MOVE || kind == FF_CHANGE_DUTY;
}

/* Returns NULL if the group has nothing for home, as most have not. */
static GArray *own_changes(const ff_group *group) {
    size_t first = 0;
    while (first < group->change_count && !concerns_home(group->changes[first].kind)) {
        first++;
    }
    if (first == group->change_count) {
        return NULL;
    }
    GArray *changes = g_array_new(false, false, sizeof(ff_change));
    for (size_t i = 0; i < group->change_count; i++) {
        ff_change change = group->changes[i];
        if (change.kind == FF_CHANGE_MOVE) {
            change.move.version = FF_MOVE_ELSEWHERE;
        }
        if (!is_home_only(change.kind)) {
            g_array_append_val(changes, change);
        }
    }
    return changes;
}

static ff_group with_changes(ff_group group, const GArray *changes) {
    if (changes != NULL) {
        group.changes = (const ff_change *)changes->data;
        group.change_count = changes->len;
    }
    return group;
}

static void copy_standing(const split_store *store, const ff_id *driver_id, GArray *changes) {
    const ff_standing *standing = g_hash_table_lookup(store->standings, driver_id->text);
    if (standing != NULL) {
        ff_change change = {.kind = FF_CHANGE_STANDING, .standing = *standing};
        g_array_append_val(changes, change);
    }
}

/* Remembers the standings on the way, so the group must have been stored in own. */
static GArray *home_changes(split_store *store, const ff_group *group) {
    GArray *changes = g_array_new(false, false, sizeof(ff_change));
    for (size_t i = 0; i < group->change_count; i++) {
        const ff_change *change = &group->changes[i];
        if (change->kind == FF_CHANGE_DUTY || change->kind == FF_CHANGE_STANDING) {
            remember(store, &change->standing);
        }
        if (change->kind == FF_CHANGE_MOVE && change->move.person.role == FF_DRIVER) {
            copy_standing(store, &change->move.person.id, changes);
            g_hash_table_remove(store->standings, change->move.person.id.text);
        }
        if (change->kind == FF_CHANGE_DUTY) {
            copy_standing(store, &change->standing.id, changes);
        } else if (concerns_home(change->kind)) {
            g_array_append_vals(changes, change, 1);
        }
    }
    return changes;
}

static ff_status commit_home(split_store *store, const char *city, const ff_group *group,
                             ff_error *error) {
    if (store->home_epoch == 0) {
        return FF_FAIL(error, FF_IO_FAILED, "the home database lacks an earlier group of %s", city);
    }
    g_autoptr(GArray) changes = home_changes(store, group);
    if (changes->len == 0) {
        return FF_OK;
    }
    ff_group part = with_changes(*group, changes);
    part.epoch = store->home_epoch;
    part.number = ++store->home_number;
    if (ff_store_commit(store->home, city, &part, error) != FF_OK) {
        /* Not even a refusal is FF_CONFLICT, which would say that nothing was stored. */
        store->home_epoch = 0;
        error->status = FF_IO_FAILED;
        return FF_IO_FAILED;
    }
    return FF_OK;
}

static void expect_commit(ff_store *base, const char *city, const ff_group *group) {
    GArray *changes = own_changes(group);
    ff_group part = with_changes(*group, changes);
    ff_store_expect_commit(split(base)->own, city, &part);
    expect(split(base), (expectation){.changes = changes, .surprises_home = changes != NULL});
}

static ff_status commit(ff_store *base, const char *city, const ff_group *group, ff_error *error) {
    split_store *store = split(base);
    g_autoptr(GArray) changes = meet_expectation(store).changes;
    if (changes == NULL) {
        changes = own_changes(group);
    }
    ff_group part = with_changes(*group, changes);
    ff_status status = ff_store_commit(store->own, city, &part, error);
    if (status == FF_OK) {
        status = commit_home(store, city, group, error);
    }
    catch_up_with_home(store);
    return status;
}

/* Recalling. */

static ff_lookup own_lookup(ff_lookup lookup) {
    lookup.person = (ff_person){0};
    return lookup;
}

/* Returns false if it asks nothing. */
static bool home_lookup(const ff_lookup *lookup, ff_lookup *out) {
    *out = (ff_lookup){.rider_id = lookup->rider_id, .person = lookup->person};
    return ff_id_is_set(&lookup->rider_id) || ff_id_is_set(&lookup->person.id);
}

static void expect_recall(ff_store *base, const ff_lookup *lookup) {
    split_store *store = split(base);
    ff_lookup part = own_lookup(*lookup);
    ff_store_expect_recall(store->own, &part);
    bool asks_home = home_lookup(lookup, &part);
    bool announced = asks_home && store->surprise_count == 0;
    if (announced) {
        ff_store_expect_recall(store->home, &part);
    }
    expect(store, (expectation){.for_home = part,
                                .awaits_home = announced,
                                .surprises_home = asks_home && !announced});
}

static ff_status recall(ff_store *base, const ff_lookup *lookup, ff_recollection *out,
                        ff_error *error) {
    split_store *store = split(base);
    meet_expectation(store);
    ff_lookup part = own_lookup(*lookup);
    ff_status status = ff_store_recall(store->own, &part, out, error);
    /* Even after a failure, as home may be expecting it. */
    if (home_lookup(lookup, &part)) {
        ff_recollection found;
        FF_TRY(ff_store_recall(store->home, &part, &found, error));
        out->profile = found.profile;
        out->residence = found.residence;
    }
    return status;
}

/* People. */

static bool is_driver_of(const ff_residence *residence, const char *city) {
    return residence->person.role == FF_DRIVER && strcmp(residence->city, city) == 0;
}

/* What is known here is later than home's copy, unless the driver has been away since. Even then
 * only its estimates are old, as home says whether they are offline. */
static const ff_standing *merge_standing(split_store *store, const ff_standing *at_home) {
    ff_standing *known = g_hash_table_lookup(store->standings, at_home->id.text);
    if (known == NULL) {
        remember(store, at_home);
        return at_home;
    }
    known->offline = at_home->offline;
    known->suspended = at_home->suspended;
    return known;
}

static ff_status enrol(ff_store *base, const char *city, ff_enrolment *people, size_t count,
                       ff_error *error) {
    split_store *store = split(base);
    FF_TRY(ff_store_enrol(store->home, city, people, count, error));
    for (size_t i = 0; i < count; i++) {
        const ff_residence *residence = &people[i].residence;
        if (!is_driver_of(residence, city)) {
            continue;
        }
        const ff_standing *latest =
            people[i].has_standing
                ? merge_standing(store, &people[i].standing)
                : g_hash_table_lookup(store->standings, residence->person.id.text);
        if (latest != NULL) {
            people[i].standing = *latest;
            people[i].has_standing = true;
        }
    }
    return FF_OK;
}

/* Taking the city. */

/* Someone of whom own knows. The directory lacks them if own was once a store by itself. */
static void add_stranger(GArray *strangers, GHashTable *seen, ff_role role, const ff_id *id) {
    if (role != FF_DRIVER || g_hash_table_add(seen, (char *)id->text)) {
        ff_enrolment person = {.residence.person = {role, *id}};
        g_array_append_val(strangers, person);
    }
}

static GArray *find_strangers(const ff_snapshot *own, const ff_snapshot *home) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < home->resident_count; i++) {
        g_hash_table_add(seen, home->residents[i].person.id.text);
    }
    GArray *strangers = g_array_new(false, false, sizeof(ff_enrolment));
    for (size_t i = 0; i < own->ride_count; i++) {
        if (ff_ride_is_live(own->rides[i].status)) {
            add_stranger(strangers, seen, FF_RIDER, &own->rides[i].rider_id);
        }
    }
    for (size_t i = 0; i < own->offer_count; i++) {
        if (ff_offer_holds(own->offers[i].state)) {
            add_stranger(strangers, seen, FF_DRIVER, &own->offers[i].driver_id);
        }
    }
    for (size_t i = 0; i < own->standing_count; i++) {
        add_stranger(strangers, seen, FF_DRIVER, &own->standings[i].id);
    }
    return strangers;
}

/* Adds to home's snapshot the drivers who turn out to be this city's. */
static ff_status enrol_strangers(split_store *store, const char *city, const ff_snapshot *own,
                                 ff_snapshot *home, ff_error *error) {
    g_autoptr(GArray) strangers = find_strangers(own, home);
    ff_enrolment *people = (ff_enrolment *)strangers->data;
    for (size_t done = 0; done < strangers->len; done += ENROLLED_AT_ONCE) {
        FF_TRY(ff_store_enrol(store->home, city, people + done,
                              MIN(strangers->len - done, ENROLLED_AT_ONCE), error));
    }
    home->residents = g_renew(ff_residence, home->residents, home->resident_count + strangers->len);
    home->profiles =
        g_renew(ff_profile_record, home->profiles, home->profile_count + strangers->len);
    for (size_t i = 0; i < strangers->len; i++) {
        const ff_residence *residence = &people[i].residence;
        if (is_driver_of(residence, city)) {
            home->residents[home->resident_count++] = *residence;
        }
        if (people[i].has_profile) {
            home->profiles[home->profile_count++] =
                (ff_profile_record){residence->person, people[i].profile};
        }
    }
    return FF_OK;
}

static void merge_standings(split_store *store, const ff_snapshot *own, const ff_snapshot *home) {
    g_hash_table_remove_all(store->standings);
    for (size_t i = 0; i < own->standing_count; i++) {
        remember(store, &own->standings[i]);
    }
    for (size_t i = 0; i < home->standing_count; i++) {
        merge_standing(store, &home->standings[i]);
    }
}

static void forget_emigrants(split_store *store, const ff_snapshot *home) {
    g_autoptr(GHashTable) known = g_steal_pointer(&store->standings);
    store->standings = create_standings();
    for (size_t i = 0; i < home->resident_count; i++) {
        const ff_standing *standing = g_hash_table_lookup(known, home->residents[i].person.id.text);
        if (standing != NULL) {
            remember(store, standing);
        }
    }
}

static int compare_standings(const void *a, const void *b) {
    return strcmp(((const ff_standing *)a)->id.text, ((const ff_standing *)b)->id.text);
}

static void list_standings(const split_store *store, ff_snapshot *out) {
    g_autoptr(GArray) standings = g_array_new(false, false, sizeof(ff_standing));
    GHashTableIter all;
    g_hash_table_iter_init(&all, store->standings);
    for (void *standing; g_hash_table_iter_next(&all, NULL, &standing);) {
        g_array_append_vals(standings, standing, 1);
    }
    g_array_sort(standings, compare_standings);
    g_free(out->standings);
    out->standings = g_array_steal(standings, &out->standing_count);
}

/* Completes own's snapshot with the people of home's. */
static ff_status combine(split_store *store, const char *city, const ff_realm *realm,
                         ff_snapshot *home, ff_snapshot *out, ff_error *error) {
    if (home->ride_count > 0) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "the city %s still has open rides in store.url (%zu); let them end before "
                       "giving it a store_url of its own",
                       city, home->ride_count);
    }
    merge_standings(store, out, home);
    if (realm != NULL) {
        FF_TRY(enrol_strangers(store, city, out, home, error));
        forget_emigrants(store, home);
    }
    list_standings(store, out);
    g_free(out->profiles);
    out->profiles = g_steal_pointer(&home->profiles);
    out->profile_count = home->profile_count;
    g_free(out->passes);
    out->passes = g_steal_pointer(&home->passes);
    out->pass_count = home->pass_count;
    out->residents = g_steal_pointer(&home->residents);
    out->resident_count = home->resident_count;
    out->now_ms = MAX(out->now_ms, home->now_ms);
    store->home_epoch = home->epoch;
    store->home_number = 0;
    return FF_OK;
}

typedef struct {
    split_store *store;
    const char *city;
    const ff_bid *bid;
    ff_snapshot *out;
} takeover;

/* At home every node bids under one name, and so is never refused. */
static ff_status take_at_home(void *context, ff_error *error) {
    const takeover *t = context;
    ff_bid bid = {.node = {"split"}};
    if (t->bid != NULL) {
        bid.lease_ms = t->bid->lease_ms;
        bid.realm = t->bid->realm;
    }
    ff_snapshot home;
    ff_status status =
        ff_store_take_city(t->store->home, t->city, t->bid != NULL ? &bid : NULL, &home, error);
    if (status == FF_CONFLICT && t->bid != NULL) {
        /* The lease there is from when the city had no database of its own. */
        return FF_FAIL(error, FF_IO_FAILED, "another node still holds the city %s in store.url",
                       t->city);
    }
    if (status == FF_OK) {
        status = combine(t->store, t->city, bid.realm, &home, t->out, error);
    }
    ff_snapshot_clear(&home);
    return status;
}

/* Own's lease decides. */
static ff_status take_city(ff_store *base, const char *city, const ff_bid *bid, ff_snapshot *out,
                           ff_error *error) {
    split_store *store = split(base);
    g_queue_clear_full(&store->expected, free_expectation);
    store->surprise_count = 0;
    /* A node that cannot reach home must not bid, or its tries would keep the lease from those that
     * can. */
    ff_recollection nothing;
    FF_TRY(ff_store_recall(store->home, &(ff_lookup){0}, &nothing, error));

    ff_bid own_bid = bid != NULL ? *bid : (ff_bid){0};
    own_bid.realm = NULL;
    FF_TRY(ff_store_take_city(store->own, city, bid != NULL ? &own_bid : NULL, out, error));
    store->home_epoch = 0;

    /* Were the lease to run out during this, two nodes could take it from each other for ever. */
    takeover t = {store, city, bid, out};
    const ff_store_backend *own = store->own->backend;
    return own->keep_lease != NULL
               ? own->keep_lease(store->own, city, out->epoch, take_at_home, &t, error)
               : take_at_home(&t, error);
}

static void close_store(ff_store *base) {
    split_store *store = split(base);
    ff_store_close(store->own);
    ff_store_close(store->home);
    g_queue_clear_full(&store->expected, free_expectation);
    g_hash_table_destroy(store->standings);
    g_free(store);
}

static const ff_store_backend split_backend = {
    .close = close_store,
    .take_city = take_city,
    .commit = commit,
    .recall = recall,
    .enrol = enrol,
    .expect_commit = expect_commit,
    .expect_recall = expect_recall,
    .await = await,
};

ff_store *ff_store_split(ff_store *own, ff_store *home) {
    split_store *store = g_new(split_store, 1);
    *store = (split_store){
        .base = {.backend = &split_backend, .is_shared = own->is_shared, .keeper = own},
        .own = own,
        .home = home,
        .standings = create_standings(),
    };
    return &store->base;
}
