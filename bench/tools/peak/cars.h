/* The fleet: where each car is, and its ping every four seconds, sent in an operator's batches. */
#ifndef FF_BENCH_PEAK_CARS_H
#define FF_BENCH_PEAK_CARS_H

#include "net/client.h"
#include "ways.h"

enum { PEAK_PING_MS = 4000 };

/* A free car shuttles along its last way. A fetching one drives straight to the start of its next,
 * and waits there. */
typedef struct {
    enum { PEAK_CRUISING, PEAK_FETCHING, PEAK_CARRYING } errand;
    const peak_way *way;
    int64_t since_ms;
    ff_pose from;       /* While fetching. */
    int64_t arrives_ms; /* Likewise. */
} peak_car;

typedef struct {
    peak_car *cars;
    uint32_t count;
    ff_client *client;
    const char *token;
    ff_random random;
    int64_t epoch_ms; /* The Unix time at which the run's clock reads zero. */
    uint64_t sent, accepted;
    size_t batches_out;
} peak_fleet;

/* Lays `count` cars out. A quarter of them are in the stadium's district, for the match's end. */
void peak_fleet_deploy(peak_fleet *fleet, const peak_ways *ways);

/* Sends the batches that are due. The first round of pings ends at time zero. */
void peak_fleet_ping(peak_fleet *fleet, int64_t now_ms);

/* NULL if the id is none of the fleet's. */
peak_car *peak_fleet_find(const peak_fleet *fleet, const char *driver_id);

/* Sets off, and returns when it will be there: after its ETA, but within half a trip's time. */
int64_t peak_car_fetch(peak_car *car, const peak_way *trip, int64_t eta_ms, int64_t now_ms);
int64_t peak_car_carry(peak_car *car, int64_t now_ms); /* Returns when the trip ends. */
void peak_car_release(peak_car *car, int64_t now_ms);  /* At the end of the trip. */

#endif
