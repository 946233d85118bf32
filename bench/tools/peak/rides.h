/* Every ride of the run, from its booking to its completion, played by an operator for the rider
 * and the driver. Times are the run's, in milliseconds. */
#ifndef FF_BENCH_PEAK_RIDES_H
#define FF_BENCH_PEAK_RIDES_H

#include "base/id.h"
#include "base/timers.h"
#include "cars.h"

#include <yyjson.h>

/* The calls of a ride, in their order. */
typedef enum {
    PEAK_BOOK,
    PEAK_ACCEPT,
    PEAK_ARRIVE,
    PEAK_PICK_UP,
    PEAK_COMPLETE,
    PEAK_STEP_COUNT
} peak_step;

typedef struct peak_rides peak_rides;

typedef struct {
    peak_rides *all;
    const peak_way *way;
    bool is_of_burst;
    double due_ms;
    double booked_ms, offered_ms; /* When the reply and the first offer came, or NAN. */
    peak_step step;               /* The next, or the one that awaits its reply. */
    ff_id id, offer_id, driver_id;
    peak_car *car;
    int64_t eta_ms, ready_ms; /* The offer's; and when its driver can take the next step. */
} peak_ride;

struct peak_rides {
    peak_ride *items; /* In the order of their bookings. */
    size_t count, begun;
    peak_fleet *fleet;
    ff_client *riders, *drivers; /* Apart, so that neither waits for the other's connections. */
    const char *token;
    ff_random random;
    uint64_t zero_ns; /* Of uv_hrtime(). */

    GHashTable *by_id;
    ff_timers timers;
    size_t calls_out;

    size_t taken[PEAK_STEP_COUNT]; /* Calls that succeeded. */
    size_t offers, repeats;        /* Calls made again after a 503, or no reply. */
    size_t failed;                 /* Rides that were refused, or found no driver. */
    double metered_m, driven_m;
};

/* Draws the bookings, as a Poisson process. The members above `by_id` must be set, but for these.
 */
void peak_rides_plan(peak_rides *rides, const peak_plan *plan, const peak_ways *ways);
void peak_rides_clear(peak_rides *rides);

double peak_rides_now_ms(const peak_rides *rides);
void peak_rides_act(peak_rides *rides);                       /* Makes the calls that are due. */
void peak_rides_hear(peak_rides *rides, yyjson_val *message); /* From the fleet's stream. */

#endif
