/* The fleet as an operator sees it: cars on a map, drivers in a list, and the city's figures. Plain
 * values, whose strings are borrowed like the rest of a message. */
#ifndef FF_CITY_FLEET_H
#define FF_CITY_FLEET_H

#include "city/model.h"

enum {
    FF_VIEW_CARS_MAX = 6000, /* More are counted by hexagon. */
    FF_FIGURES_INTERVAL_S = 10,
    FF_FIGURES_WINDOW_S = 300,
    FF_FIGURES_HISTORY = 120,
    FF_DRIVER_QUERY_MAX = 128,
};

/* An offer or a trip decides it, even if its driver has gone silent or offline. */
typedef enum {
    FF_STATE_FREE,
    FF_STATE_OFFERED,
    FF_STATE_TO_PICKUP,
    FF_STATE_WAITING,
    FF_STATE_ON_TRIP,
    FF_STATE_OFFLINE, /* By their own word. */
    FF_STATE_SILENT,  /* Not heard within driver.ttl_ms. */
    FF_DRIVER_STATE_COUNT,
    FF_WORKING_STATE_COUNT = FF_STATE_OFFLINE,
} ff_driver_state;

extern const char *const ff_driver_state_names[FF_DRIVER_STATE_COUNT + 1];

/* Degrees. It reaches eastward from `west`, across the 180th meridian if need be. */
typedef struct {
    double south, north;
    double west;  /* -180 to 180. */
    double width; /* 0 to 360. */
} ff_viewport;

int ff_viewport_resolution(const ff_viewport *view); /* Of the H3 cells that it is shown in. */

typedef struct {
    const char *driver_id;
    ff_pose pose;
    int64_t fix_ms;
    ff_driver_state state;
} ff_viewed_car;

typedef struct {
    uint64_t cell; /* H3. */
    uint32_t cars, free;
} ff_viewed_cell;

typedef struct {
    char words[FF_DRIVER_QUERY_MAX + 1]; /* Each must be in the id, the name or the plate. */
    char product[FF_NAME_MAX + 1];       /* Empty for all. */
    unsigned states;                     /* A bit for each state wanted. */
    uint32_t limit;                      /* 1 to FF_PAGE_MAX. */
    int64_t cursor;                      /* From the page before; zero for the first. */
} ff_driver_query;

typedef struct {
    const char *id, *product;
    const char *ride_id;       /* That they hold or are offered, or NULL. */
    const ff_profile *profile; /* Or NULL. */
    ff_driver_state state;
    double acceptance;
    ff_point point;
    int64_t seen_ms; /* Zero, and no point, if never since the city started. */
    bool suspended;
} ff_listed_driver;

/* Why a scheduled pickup may not be kept. */
typedef enum {
    FF_NO_RISK,
    FF_RISK_RIDER_BUSY,
    FF_RISK_NO_CAR,
    FF_RISK_NO_DRIVER,
    FF_RISK_LATE,
    FF_RISK_COUNT
} ff_risk;

extern const char *const ff_risk_names[FF_RISK_COUNT + 1];

/* Where a driver stands in the queue of an airport or a rank. */
typedef struct {
    char zone[FF_ZONE_NAME_MAX + 1]; /* Empty if they are in none. */
    uint32_t place;                  /* From 1. Those ahead who have a ride do not count. */
    int64_t since_ms;
} ff_rank_place;

typedef struct {
    const char *driver_id, *name;
    ff_driver_state state;
    bool is_away; /* From the zone, for so long that they are passed over. */
    ff_rank_place place;
} ff_ranked_driver;

/* How a city is doing. Events, waits and rates are over FF_FIGURES_WINDOW_S, and NAN without data.
 */
typedef struct {
    int64_t at_ms;
    uint32_t drivers[FF_WORKING_STATE_COUNT];
    uint32_t searching;
    uint32_t booked, completed;
    double wait_mean_s, wait_p95_s; /* From booking to pickup. */
    double match_rate;              /* The share of ended searches that found a driver. */
    double accept_rate;             /* Of the offers that were answered or expired. */
    int64_t surge_max;              /* In hundredths. */
    uint32_t surged_cells;
} ff_figures;

#endif
