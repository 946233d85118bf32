/* The stars that the two sides of a ride give each other. */
#include "city/state.h"

static void add_to_reputation(ff_city *city, ff_person person, int64_t stars) {
    ff_city_record(city, &(ff_change){.kind = FF_CHANGE_RATING, .rating = {person, stars}});
    ff_driver *driver = person.role == FF_DRIVER ? ff_driver_of_store(city, &person.id) : NULL;
    /* The city of a driver who has moved on learns of it when it next reads their profile. */
    if (driver != NULL && !driver->stranger) {
        ff_profile profile = ff_driver_profile(city, driver);
        profile.reputation.count++;
        profile.reputation.stars += stars;
        ff_roster_set_profile(&city->drivers, driver, &profile);
    }
}

ff_status ff_handle_rate(ff_city *city, const ff_command *command, const ff_recollection *recalled,
                         ff_message *reply, ff_error *error) {
    ff_live_ride *live;
    FF_TRY(ff_ride_find_own(city, command, recalled, &live, error));
    const ff_ride *ride = live != NULL ? &live->ride : &recalled->ride;
    if (ride->status != FF_RIDE_COMPLETED) {
        return FF_FAIL(error, FF_OUT_OF_ORDER, "the ride's status is %s, so it cannot be rated",
                       ff_ride_status_names[ride->status]);
    }
    FF_CHECK(command->subject.role == FF_RIDER || command->subject.role == FF_DRIVER);
    bool by_rider = command->subject.role == FF_RIDER;
    int64_t given = by_rider ? ride->stars_by_rider : ride->stars_by_driver;
    if (given == command->stars) {
        return ff_reply_ended_ride(ride, reply);
    }
    if (given != 0) {
        return FF_FAIL(error, FF_ALREADY_RATED, "stars: you have already given this ride %d",
                       (int)given);
    }
    FF_TRY(ff_ride_reopen(city, ride, &live, error));
    *(by_rider ? &live->ride.stars_by_rider : &live->ride.stars_by_driver) = command->stars;
    add_to_reputation(city,
                      by_rider ? (ff_person){FF_DRIVER, ride->driver_id}
                               : (ff_person){FF_RIDER, ride->rider_id},
                      command->stars);
    ff_ride_publish(city, live, FF_NEWS_RATED, &(ff_id){0});
    return ff_reply_ride(city, live, reply);
}
