/* Short drives along the roads, routed before the clock starts so that the load need not route. */
#ifndef FF_BENCH_PEAK_WAYS_H
#define FF_BENCH_PEAK_WAYS_H

#include "base/random.h"
#include "plan.h"
#include "roads/roads.h"

/* It begins and ends where a car can stop. */
typedef struct {
    int seconds;
    ff_pose poses[]; /* At each whole second, the last included. */
} peak_way;

/* Where a way begins. */
typedef enum {
    PEAK_ANYWHERE,
    PEAK_DISTRICT, /* Within 2 km of the stadium. */
    PEAK_GATES,    /* Within 250 m of it. */
    PEAK_ORIGIN_COUNT
} peak_origin;

typedef struct peak_ways peak_ways;

/* The caller owns them. The stadium is Porto's or the generated town's, or else the map's centre.
 */
peak_ways *peak_ways_create(const ff_roads *roads, const peak_plan *plan, ff_random *random);
void peak_ways_destroy(peak_ways *ways);

const peak_way *peak_ways_pick(const peak_ways *ways, peak_origin origin, ff_random *random);
ff_pose peak_way_pose(const peak_way *way, int64_t elapsed_ms); /* Its end, once it is over. */

#endif
