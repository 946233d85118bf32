/* Plays simulated drivers and riders against a server, through its public API alone. It runs an
 * event loop of its own on the calling thread. */
#ifndef FF_DRIVE_DRIVE_H
#define FF_DRIVE_DRIVE_H

#include "sim/drivers.h"
#include "sim/riders.h"

#include <stdatomic.h>

typedef struct {
    const char *url; /* Or those of several nodes, parted by commas. */
    GBytes *secret;
    ff_world_plan world;
    ff_demand *demand;
    ff_habits habits;
    uint64_t seed;
    uint32_t driver_count;
    /* For a demo. Drivers are named after the fleet, have profiles, and take up any ride that an
     * earlier run left them; and visitors get riders. With NULL the drivers are new to the server,
     * as riders always are. */
    const char *fleet_name;
    const char *told_path;   /* NULL, or where to write what the clients are told. */
    int64_t ping_ms;         /* In city time; zero to ping as often as the server asks. */
    bool expects_loss;       /* The store may go back, which then breaks no promise. */
    double seconds;          /* Of real time; INFINITY to play until the demand runs out. */
    const atomic_bool *stop; /* May be set at any time, to wind up early. */
} ff_drive_plan;

typedef struct {
    ff_rider_tally riders;
    ff_waits waits;
    ff_driver_tally drivers;
    char currency[3 + 1]; /* Empty until the first quote. */
    int currency_decimals;
    uint64_t quotes, quotes_expired, ratings;
    uint64_t pings, pings_refused, pings_uploaded;
    uint64_t retries, reconnects, unavailable, connection_errors, other_errors;
    uint64_t resyncs, digests_presented, restored, losses;
    uint64_t stranded;
    double match_p50_ms, match_p95_ms, booking_gap_ms, ping_gap_ms; /* Of real time. */
    uint64_t violations;
    double city_s, real_s;
} ff_drive_report;

/* Fails if the server cannot be reached, stays away, or answers as the API never should. Broken
 * promises are logged and counted, and the run goes on. */
ff_status ff_drive(const ff_drive_plan *plan, ff_drive_report *out, ff_error *error);

#endif
