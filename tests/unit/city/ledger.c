#include "ledger.h"

#include "testing.h"

#define EACH(type, item, table)                                                                    \
    GHashTableIter item##_iter;                                                                    \
    g_hash_table_iter_init(&item##_iter, table);                                                   \
    for (type item; g_hash_table_iter_next(&item##_iter, NULL, (void **)&(item));)

#define PUT(table, id, value)                                                                      \
    g_hash_table_insert(table, g_strdup((id).text), g_memdup2(&(value), sizeof(value)))

static GHashTable *create_table(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void ledger_init(ledger *l) {
    *l = (ledger){.rides = create_table(),
                  .offers = create_table(),
                  .quotes = create_table(),
                  .standings = create_table(),
                  .profiles = create_table(),
                  .people = {[FF_RIDER] = create_table(), [FF_DRIVER] = create_table()},
                  .has_directory = true};
}

void ledger_clear(ledger *l) {
    GHashTable *tables[] = {l->rides,    l->offers,           l->quotes,           l->standings,
                            l->profiles, l->people[FF_RIDER], l->people[FF_DRIVER]};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_hash_table_unref(tables[i]);
    }
}

const char *ledger_city_of(const ledger *l, ff_role role, const char *id) {
    const ff_residence *residence = g_hash_table_lookup(l->people[role], id);
    return residence != NULL ? residence->city : "";
}

const ff_ride *ledger_live_ride(const ledger *l, const char *rider) {
    EACH(ff_ride *, ride, l->rides) {
        if (ff_ride_is_live(ride->status) && strcmp(ride->rider_id.text, rider) == 0) {
            return ride;
        }
    }
    return NULL;
}

const ff_offer *ledger_claim(const ledger *l, const char *driver) {
    EACH(ff_offer *, offer, l->offers) {
        if (ff_offer_holds(offer->state) && strcmp(offer->driver_id.text, driver) == 0) {
            return offer;
        }
    }
    return NULL;
}

/* The ride or the offer that holds the person, or NULL. */
static const ff_id *holder_of(const ledger *l, const ff_person *person) {
    if (person->role == FF_RIDER) {
        const ff_ride *ride = ledger_live_ride(l, person->id.text);
        return ride != NULL ? &ride->id : NULL;
    }
    const ff_offer *offer = ledger_claim(l, person->id.text);
    return offer != NULL ? &offer->id : NULL;
}

static bool is_of(const ff_id *id, const char *city) {
    return g_str_has_prefix(id->text, city);
}

static void assert_resident(const ledger *l, const char *city, ff_role role, const ff_id *id) {
    if (l->has_directory) {
        assert_string_equal(ledger_city_of(l, role, id->text), city);
    }
}

static void assert_free_resident(const ledger *l, const char *city, ff_person person) {
    assert_resident(l, city, person.role, &person.id);
    assert_null(holder_of(l, &person));
}

static ff_profile *profile_of(ledger *l, ff_id driver) {
    if (!g_hash_table_contains(l->profiles, driver.text)) {
        ff_profile_record blank = {.person = {FF_DRIVER, driver}};
        PUT(l->profiles, driver, blank);
    }
    return &((ff_profile_record *)g_hash_table_lookup(l->profiles, driver.text))->profile;
}

static void move(ledger *l, const char *city, ff_residence next) {
    assert_free_resident(l, city, next.person);
    GHashTable *people = l->people[next.person.role];
    const ff_residence *before = g_hash_table_lookup(people, next.person.id.text);
    assert_int_equal(next.version, before->version + 1);
    PUT(people, next.person.id, next);
    l->moves++;
}

static void write_change(ledger *l, const char *city, const ff_change *c) {
    if (c->kind == FF_CHANGE_RIDE) {
        assert_true(is_of(&c->ride.id, city));
        const ff_ride *before = g_hash_table_lookup(l->rides, c->ride.id.text);
        bool goes_live =
            ff_ride_is_live(c->ride.status) &&
            (c->ride.version == 1 || (before != NULL && before->status == FF_RIDE_SCHEDULED));
        /* Whoever hails a car is a rider of their own, whom no directory knows. */
        if (goes_live && c->ride.source != FF_FROM_HAIL) {
            assert_free_resident(l, city, (ff_person){FF_RIDER, c->ride.rider_id});
        }
        PUT(l->rides, c->ride.id, c->ride);
    } else if (c->kind == FF_CHANGE_OFFER) {
        assert_true(is_of(&c->offer.id, city));
        if (c->offer.state == FF_OFFER_OPEN) {
            assert_free_resident(l, city, (ff_person){FF_DRIVER, c->offer.driver_id});
        }
        PUT(l->offers, c->offer.id, c->offer);
    } else if (c->kind == FF_CHANGE_QUOTE) {
        PUT(l->quotes, c->quote.id, c->quote);
    } else if (c->kind == FF_CHANGE_DUTY || c->kind == FF_CHANGE_STANDING) {
        assert_resident(l, city, FF_DRIVER, &c->standing.id);
        PUT(l->standings, c->standing.id, c->standing);
    } else if (c->kind == FF_CHANGE_PROFILE && c->profile.person.role == FF_DRIVER) {
        assert_resident(l, city, FF_DRIVER, &c->profile.person.id);
        ff_profile *profile = profile_of(l, c->profile.person.id);
        ff_reputation reputation = profile->reputation;
        *profile = c->profile.profile;
        profile->reputation = reputation;
    } else if (c->kind == FF_CHANGE_RATING && c->rating.person.role == FF_DRIVER) {
        ff_profile *profile = profile_of(l, c->rating.person.id);
        profile->reputation.count++;
        profile->reputation.stars += c->rating.stars;
    } else if (c->kind == FF_CHANGE_MOVE) {
        move(l, city, c->move);
    }
}

void ledger_commit(ledger *l, const char *city, const ff_group *group) {
    for (size_t i = 0; i < group->change_count; i++) {
        write_change(l, city, &group->changes[i]);
    }
}

static bool get(GHashTable *table, const ff_id *id, void *out, size_t size) {
    const void *found = table != NULL ? g_hash_table_lookup(table, id->text) : NULL;
    return found != NULL && memcpy(out, found, size) != NULL;
}

ff_recollection ledger_recall(ledger *l, const ff_lookup *lookup) {
    ff_recollection found = {0};
    get(l->rides, &lookup->ride_id, &found.ride, sizeof found.ride);
    get(l->offers, &lookup->offer_id, &found.offer, sizeof found.offer);
    get(l->quotes, &lookup->quote_id, &found.quote, sizeof found.quote);
    get(l->people[lookup->person.role], &lookup->person.id, &found.residence,
        sizeof found.residence);
    EACH(ff_ride *, ride, l->rides) {
        if (lookup->idempotency_key[0] != '\0' && ff_id_equal(&ride->rider_id, &lookup->rider_id) &&
            strcmp(ride->idempotency_key, lookup->idempotency_key) == 0) {
            found.ride = *ride;
        }
    }
    l->recalls++;
    return found;
}

void ledger_enrol(ledger *l, const char *city, ff_enrolment *out) {
    ff_person person = out->residence.person;
    if (!get(l->people[person.role], &person.id, &out->residence, sizeof out->residence)) {
        const ff_id *holder = holder_of(l, &person);
        g_strlcpy(out->residence.city, holder != NULL ? holder->text : city,
                  sizeof out->residence.city);
        out->residence.city[strcspn(out->residence.city, "-")] = '\0';
        out->residence.version = 1;
        PUT(l->people[person.role], person.id, out->residence);
    }
    if (person.role == FF_DRIVER && strcmp(out->residence.city, city) == 0) {
        ff_profile_record record = {0};
        out->has_standing = get(l->standings, &person.id, &out->standing, sizeof out->standing);
        out->has_profile = get(l->profiles, &person.id, &record, sizeof record);
        out->profile = record.profile;
    }
    l->enrolments++;
}

static int compare_rides(const void *a, const void *b) {
    int64_t left = ((const ff_ride *)a)->requested_ms, right = ((const ff_ride *)b)->requested_ms;
    return (left > right) - (left < right);
}

static void enrol_the_held(ledger *l, const char *city) {
    EACH(ff_ride *, ride, l->rides) {
        if (is_of(&ride->id, city) && ff_ride_is_live(ride->status)) {
            ledger_enrol(l, city, &(ff_enrolment){.residence.person = {FF_RIDER, ride->rider_id}});
        }
    }
    EACH(ff_offer *, offer, l->offers) {
        if (is_of(&offer->id, city) && ff_offer_holds(offer->state)) {
            ledger_enrol(l, city,
                         &(ff_enrolment){.residence.person = {FF_DRIVER, offer->driver_id}});
        }
    }
}

ff_snapshot ledger_load(ledger *l, const char *city) {
    if (l->has_directory) {
        enrol_the_held(l, city);
    }
    guint drivers = g_hash_table_size(l->people[FF_DRIVER]);
    ff_snapshot s = {.rides = g_new(ff_ride, g_hash_table_size(l->rides) + 1),
                     .offers = g_new(ff_offer, g_hash_table_size(l->offers)),
                     .standings = g_new(ff_standing, drivers),
                     .profiles = g_new(ff_profile_record, drivers),
                     .residents = g_new(ff_residence, drivers)};
    EACH(ff_ride *, ride, l->rides) {
        if (is_of(&ride->id, city) && ff_ride_is_open(ride)) {
            s.rides[s.ride_count++] = *ride;
        }
    }
    qsort(s.rides, s.ride_count, sizeof *s.rides, compare_rides);
    EACH(ff_offer *, offer, l->offers) {
        const ff_ride *of = g_hash_table_lookup(l->rides, offer->ride_id.text);
        if (is_of(&offer->id, city) && ff_ride_is_live(of->status)) {
            s.offers[s.offer_count++] = *offer;
        }
    }
    EACH(ff_residence *, residence, l->people[FF_DRIVER]) {
        if (strcmp(residence->city, city) == 0) {
            const ff_id *id = &residence->person.id;
            s.residents[s.resident_count++] = *residence;
            s.standing_count +=
                get(l->standings, id, &s.standings[s.standing_count], sizeof *s.standings);
            s.profile_count +=
                get(l->profiles, id, &s.profiles[s.profile_count], sizeof *s.profiles);
        }
    }
    return s;
}
