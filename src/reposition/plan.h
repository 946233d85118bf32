/* Decides which idle cars had best move, and where to. It works in rounds, a slice at a time, and
 * knows only the past. One thread only. */
#ifndef FF_REPOSITION_PLAN_H
#define FF_REPOSITION_PLAN_H

#include "index/index.h"
#include "reposition/rules.h"
#include "roads/router.h"

typedef struct ff_planner ff_planner;

typedef struct {
    int64_t expires_ms; /* Zero if there is none. */
    ff_point goal;      /* On a street where a car can stop. */
    uint64_t cell;      /* H3. */
    uint32_t eta_ms;    /* When it was made. */
} ff_move;

typedef struct {
    ff_pose pose;
    uint64_t cell;
} ff_idle_car;

/* When and where a busy car will be free. */
typedef struct {
    int64_t at_ms;
    ff_point point;
    uint8_t product;
} ff_trip_end;

/* Where a planner finds its cars. */
typedef struct {
    ff_index *idle;
    uint16_t traits;
    ff_idle_car (*describe)(void *context, uint32_t driver);
    size_t trip_count;
    bool (*foresee)(void *context, size_t trip, ff_trip_end *out); /* False if it frees no car. */
    void (*tell)(void *context, uint32_t driver); /* Their move has begun or ended. */
    void *context;
} ff_plan_fleet;

/* The roads and their router must outlive the planner. */
ff_planner *ff_planner_create(const ff_reposition_rules *rules, const ff_roads *roads,
                              ff_router *router);
void ff_planner_destroy(ff_planner *planner); /* Accepts NULL. */

/* Counts a rider who booked or asked for a quote, once however often they ask. */
void ff_planner_note(ff_planner *planner, const char *rider_id, ff_point pickup, uint8_t product,
                     int64_t at_ms);

/* FF_NEVER once demand has faded and every move is over. */
int64_t ff_planner_due_ms(const ff_planner *planner);

/* Does one slice of work, if one is due. */
void ff_planner_work(ff_planner *planner, const ff_plan_fleet *fleet, int64_t now_ms);

ff_move ff_planner_move_of(const ff_planner *planner, uint32_t driver);

/* To be told of a car that is no longer idle, or perhaps of another product. Returns whether that
 * ended a move. */
bool ff_planner_note_car(ff_planner *planner, uint32_t driver, bool is_idle, int product);

#endif
