/* Among many cities, a command for a person is taken only by that person's city. */
#include "city/state.h"

static const ff_recollection nothing;

bool ff_is_of_another_city(const ff_city *city, const ff_id *id) {
    int maker = city->realm != NULL ? ff_realm_maker_of(city->realm, id) : FF_NO_CITY;
    return maker != FF_NO_CITY && maker != city->place;
}

/* Whether a digest could still change its ride, and so would hold its two people. */
static bool could_restore(const ff_city *city, const ff_digest *digest, const ff_ride *stored) {
    const ff_live_ride *live = g_hash_table_lookup(city->rides_by_id, digest->id.text);
    const ff_ride *known = live != NULL ? &live->ride : stored;
    return known->ended_ms == 0 &&
           (known->version < digest->version || known->status < digest->status ||
            known->status == FF_RIDE_SCHEDULED);
}

/* If its target is still scheduled. */
static bool starts_ride(const ff_command *command) {
    return command->kind == FF_COMMAND_DISPATCH || command->kind == FF_COMMAND_ASSIGN;
}

static bool concerns_subject(const ff_city *city, const ff_command *command,
                             const ff_recollection *recalled) {
    switch (command->kind) {
    case FF_COMMAND_GET_STATE:
    case FF_COMMAND_SET_DUTY:
    case FF_COMMAND_RELEASE:
    case FF_COMMAND_SUSPEND:
    case FF_COMMAND_HAIL:
        return true;
    case FF_COMMAND_BOOK:
        return command->booking.wishes.pickup_at_ms == 0 &&
               ff_booking_find_repeat(city, &command->subject.id, command->booking.idempotency_key,
                                      recalled) == NULL;
    case FF_COMMAND_PINGS:
        return command->pings.is_backlog;
    /* A rider's profile is kept by no city, so any will do, unless it is to be theirs. */
    case FF_COMMAND_GET_PROFILE:
        return command->subject.role == FF_DRIVER;
    case FF_COMMAND_PUT_PROFILE:
        return !command->is_dry_run &&
               (command->subject.role == FF_DRIVER || command->city[0] != '\0');
    /* Far from every other city, a rider cannot be waiting for one of its cars. */
    case FF_COMMAND_RIDER_LOCATION:
        return ff_is_near_another_city(city, command->location, (double)city->rules.match.radius_m);
    default:
        return false;
    }
}

static bool is_surely_ours(const ff_city *city, const ff_person *person) {
    if (person->role != FF_DRIVER) {
        return person->role != FF_RIDER || ff_ride_of_rider(city, &person->id) != NULL;
    }
    const ff_driver *driver = ff_roster_find(&city->drivers, person->id.text);
    return driver != NULL && !driver->stranger;
}

/* The people who must be ours for the command, of whom memory cannot say that they are. Who is
 * away is looked up anew each time, or two cities could each name the other. */
static size_t list_doubtful(const ff_city *city, const ff_command *command,
                            const ff_recollection *recalled, ff_person out[FF_CONCERNED_MAX]) {
    size_t count = 0;
    if (command->kind == FF_COMMAND_RESTORE) {
        const ff_digest *digest = &command->digest;
        if (!ff_is_of_another_city(city, &digest->id) &&
            could_restore(city, digest, &recalled->ride)) {
            out[0] = (ff_person){FF_DRIVER, digest->driver_id};
            count += !is_surely_ours(city, &out[0]);
            out[count] = (ff_person){FF_RIDER, digest->rider_id};
            count += !is_surely_ours(city, &out[count]);
        }
    } else if (starts_ride(command)) {
        const ff_live_ride *live = g_hash_table_lookup(city->rides_by_id, command->target.text);
        if (live != NULL && live->ride.status == FF_RIDE_SCHEDULED) {
            out[0] = (ff_person){FF_RIDER, live->ride.rider_id};
            count += !is_surely_ours(city, &out[0]);
        }
    } else if (concerns_subject(city, command, recalled) &&
               !is_surely_ours(city, &command->subject)) {
        out[count++] = command->subject;
    }
    return count;
}

bool ff_admission_needs(const ff_city *city, const ff_command *command, ff_person *out) {
    ff_person people[FF_CONCERNED_MAX];
    if (list_doubtful(city, command, &nothing, people) == 0) {
        return false;
    }
    *out = people[0];
    return true;
}

/* NULL unless it is known, and in a city of the realm. */
static const ff_residence *find_residence(const ff_city *city, const ff_person *person,
                                          const ff_recollection *recalled) {
    const ff_residence *residence = ff_departure_of(city, person);
    if (residence == NULL && ff_person_equal(&recalled->residence.person, person)) {
        residence = &recalled->residence;
    }
    return residence != NULL && ff_realm_find(city->realm, residence->city) != FF_NO_CITY
               ? residence
               : NULL;
}

/* A rider's reads enrol nobody, so that their first booking need not ask another city for them. A
 * driver's do, as only that brings their profile, and lets their stream know whom to follow. */
static bool may_stay_unenrolled(const ff_city *city, const ff_command *command,
                                const ff_person *person) {
    if (command->kind == FF_COMMAND_BOOK || command->kind == FF_COMMAND_RESTORE ||
        starts_ride(command)) {
        return false;
    }
    if (person->role == FF_RIDER) {
        return command->kind != FF_COMMAND_PUT_PROFILE;
    }
    return ff_city_is_full(city) && ff_roster_find(&city->drivers, person->id.text) == NULL;
}

typedef enum { ADMITTED, ELSEWHERE, UNENROLLED } ruling;

static ruling judge(const ff_city *city, const ff_command *command, const ff_recollection *recalled,
                    const ff_residence **residence) {
    ff_person people[FF_CONCERNED_MAX];
    size_t count = list_doubtful(city, command, recalled, people);
    for (size_t i = 0; i < count; i++) {
        *residence = find_residence(city, &people[i], recalled);
        if (*residence == NULL) {
            if (!may_stay_unenrolled(city, command, &people[i])) {
                return UNENROLLED;
            }
        } else if (ff_realm_find(city->realm, (*residence)->city) != city->place) {
            return ELSEWHERE;
        } else if (people[i].role == FF_DRIVER) {
            return UNENROLLED; /* Ours, but we have yet to fetch their profile and standing. */
        }
    }
    return ADMITTED;
}

size_t ff_city_must_enrol(const ff_city *city, const ff_command *command,
                          const ff_recollection *recalled, ff_person out[FF_CONCERNED_MAX]) {
    const ff_residence *residence;
    bool must = city->realm != NULL && ff_city_is_loaded(city) &&
                judge(city, command, recalled, &residence) == UNENROLLED;
    return must ? list_doubtful(city, command, recalled, out) : 0;
}

ff_status ff_admission_check(const ff_city *city, const ff_command *command,
                             const ff_recollection *recalled, ff_message *reply, ff_error *error) {
    reply->kind = FF_MESSAGE_DONE;
    if (command->kind == FF_COMMAND_RESTORE && ff_is_of_another_city(city, &command->digest.id)) {
        return FF_FAIL(error, FF_NOT_FOUND, "the ride %s is not of the city %s",
                       command->digest.id.text, city->rules.name);
    }
    /* It need not find its ride while the store is down, and must not fail for that. */
    if (command->kind == FF_COMMAND_RIDER_LOCATION && !ff_city_is_loaded(city)) {
        return FF_OK;
    }
    const ff_residence *residence;
    ruling ruled = judge(city, command, recalled, &residence);
    if (ruled == ADMITTED) {
        return FF_OK;
    }
    if (ruled == UNENROLLED || !ff_city_is_loaded(city)) {
        return FF_FAIL(error, FF_UNAVAILABLE,
                       "it cannot be told just now which city has this person; try again shortly");
    }
    if (command->kind != FF_COMMAND_RELEASE ||
        g_ascii_strcasecmp(residence->city, command->release.to) != 0) {
        ff_residence_tell(reply, FF_MESSAGE_ELSEWHERE, residence);
    }
    return FF_OK;
}

/* There is no residence if a ride held them when the command came. They then stay, and the next try
 * looks them up. */
static ff_status release_rider(ff_city *city, const ff_person *rider, const ff_residence *residence,
                               int to, ff_error *error) {
    FF_TRY(ff_rider_check_free(city, &rider->id, error));
    if (residence != NULL && ff_realm_find(city->realm, residence->city) == city->place) {
        ff_residence_move(city, residence, to);
    }
    return FF_OK;
}

/* A phone drops a digest that is refused, so one that must only wait gets FF_UNAVAILABLE. */
static ff_status release_driver(ff_city *city, ff_driver *driver, int to, bool is_for_digest,
                                ff_error *error) {
    if (driver == NULL || driver->stranger) {
        return FF_OK;
    }
    if (!ff_driver_can_move(driver)) {
        return FF_FAIL(error, is_for_digest ? FF_UNAVAILABLE : FF_CONFLICT,
                       "city: the driver cannot leave %s %s", city->rules.name,
                       driver->claim != NULL ? "while they hold an offer or a ride"
                                             : "until the fare of their last ride is final");
    }
    ff_driver_move(city, driver, to);
    city->counts.handed_over++;
    return FF_OK;
}

/* The subject is ours, or there already, or of no city. */
ff_status ff_handle_release(ff_city *city, const ff_command *command,
                            const ff_recollection *recalled, ff_message *reply, ff_error *error) {
    const ff_person *who = &command->subject;
    int to = ff_realm_find(city->realm, command->release.to);
    if (to == FF_NO_CITY) {
        return FF_FAIL(error, FF_INVALID_FIELD, "city: there is none named '%s'",
                       command->release.to);
    }
    reply->kind = FF_MESSAGE_DONE;
    if (to == city->place) {
        return FF_OK;
    }
    int64_t lost_trip_ms = command->release.lost_trip_ms;
    bool made_room = lost_trip_ms != 0 && ff_restore_make_room(city, who, lost_trip_ms);
    return who->role == FF_DRIVER
               ? release_driver(city, ff_roster_find(&city->drivers, who->id.text), to, made_room,
                                error)
               : release_rider(city, who, find_residence(city, who, recalled), to, error);
}
