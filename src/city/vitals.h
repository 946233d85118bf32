/* What monitoring is told of a city, as a plain value. It names nobody. */
#ifndef FF_CITY_VITALS_H
#define FF_CITY_VITALS_H

#include "base/histogram.h"
#include "city/message.h"

enum { FF_HOT_CELLS_MAX = 10 };

/* Accepted pings, nearby searches, quotes and bookings, over the last FF_FIGURES_INTERVAL_S. */
typedef struct {
    uint64_t total;
    struct {
        uint64_t cell; /* H3, at resolution 8. */
        uint32_t count;
    } hottest[FF_HOT_CELLS_MAX]; /* The busiest first. */
    size_t hottest_count;
} ff_traffic_counts;

/* What the core counts, since it was created and by its own clock. Rides and offers count once
 * they are stored. */
typedef struct {
    uint64_t pings[FF_PING_VERDICT_COUNT];
    uint64_t offers[FF_OFFER_STATE_COUNT]; /* That have entered each state. */
    uint64_t rides[FF_RIDE_STATUS_COUNT];  /* Likewise; searching counts bookings alone. */
    uint64_t queued_offers;                /* Made to a driver who was finishing a trip. */
    uint64_t claims;                       /* Offers made, and conflicts. */
    uint64_t claim_conflicts;              /* Assigned cars that were no longer to be had. */
    uint64_t handed_over, lent, welcomed;  /* Drivers, across a border. */
    uint64_t restored;                     /* Rides, from a phone's digest. */
    ff_histogram match_latency, ingestion_lag;
    /* Of the moment. */
    uint64_t drivers[FF_DRIVER_STATE_COUNT];
    uint64_t searching;
    bool is_quiet;
    uint64_t strangers; /* Drivers about whom the directory has yet to be asked. */
    uint64_t unstored_changes, held_messages;
    ff_traffic_counts traffic;
} ff_city_counts;

typedef enum {
    FF_QUEUE_CHANGES,
    FF_QUEUE_GATE,
    FF_QUEUE_STORE,
    FF_QUEUE_ARCHIVE,
    FF_QUEUE_MATCHER,
    FF_QUEUE_METER,
    FF_QUEUE_LOG,
    FF_QUEUE_DIRECTORY,
    FF_QUEUE_WEBHOOKS,
    FF_QUEUE_COUNT
} ff_queue;

enum { FF_LOGGED_PINGS, FF_LOGGED_EVENTS, FF_LOGGED_COUNT };

/* What whoever runs the core measures, in real time. */
typedef struct {
    ff_histogram index_query, commit, batch;
    uint64_t commit_failures;
    uint64_t takeovers; /* Epochs that this node has begun. */
    struct {
        ff_histogram update;
        uint64_t changes, cars;     /* Since the start. */
        uint64_t links, slow_links; /* As of the last update, as is the ratio. */
        double time_ratio;
    } speeds;
} ff_runner_counts;

struct ff_vitals {
    char city[FF_NAME_MAX + 1];
    ff_tenure tenure;
    bool store_works; /* On a node that waits for the city too. */
    double clock_rate;
    uint8_t strain; /* Of its loop. */
    ff_city_counts core;
    ff_runner_counts runner;
    uint64_t queues[FF_QUEUE_COUNT];
    uint64_t log_written[FF_LOGGED_COUNT], log_dropped[FF_LOGGED_COUNT];
    struct {
        uint64_t delivered, failures;
    } webhooks;
};

/* Of what a node has taken from an operator's own topic. Any thread. */
typedef struct {
    _Atomic uint64_t pings, bad_records;
} ff_ingest_counts;

/* What passes between a node's threads, and between it and other nodes, since it started. */
struct ff_bus_counts {
    bool is_clustered, is_connected; /* To Valkey. */
    uint64_t sent, dropped;          /* Parcels. */
    uint64_t losses;                 /* Gaps in what was received. */
    uint64_t queued_bytes, parked_commands;
};

#endif
