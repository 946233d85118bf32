/* The rider's PIN, which shows a driver that they have the right rider, and the rider the right
 * car.
 */
#include "city/state.h"

ff_status ff_pin_check(ff_city *city, ff_live_ride *live, const ff_command *command,
                       ff_error *error) {
    ff_ride *ride = &live->ride;
    if (!ff_ride_wants_pin(ride) || command->overrides_pin) {
        return FF_OK;
    }
    if (ride->pin_failures >= FF_PIN_GUESSES) {
        return FF_FAIL(error, FF_PIN_LOCKED,
                       "pin: no guesses are left, so only the office can start this trip");
    }
    if (command->pin[0] == '\0') {
        return FF_FAIL(error, FF_WRONG_PIN, "pin is required; ask the rider for it");
    }
    if (strcmp(command->pin, ride->pin) == 0) {
        return FF_OK;
    }
    ride->pin_failures++;
    ff_ride_publish(city, live, FF_NEWS_PIN_FAILED, &ride->driver_id);
    return FF_FAIL(error, FF_WRONG_PIN, "pin is wrong; guesses left: %d",
                   (int)(FF_PIN_GUESSES - ride->pin_failures));
}
