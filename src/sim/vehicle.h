/* A car that follows routes at the speeds of their roads. One thread only. */
#ifndef FF_SIM_VEHICLE_H
#define FF_SIM_VEHICLE_H

#include "sim/world.h"

/* Zeroed but for its pose, a car is parked there. */
typedef struct {
    ff_pose pose;
    double odometer_m;
    ff_waypoint *route; /* NULL while parked. */
    size_t waypoint_count;
    size_t reached; /* How many of the waypoints. */
    int64_t departed_ms;
} ff_vehicle;

/* Brings the pose and the odometer up to now_ms, which never decreases. */
void ff_vehicle_advance(ff_vehicle *car, int64_t now_ms);

/* Sets out from the pose for the stop nearest to a point, and returns when the car will be there.
 */
int64_t ff_vehicle_drive_to(ff_vehicle *car, ff_world *world, ff_point to, int64_t now_ms);

/* Stops where it is, and frees the route. */
void ff_vehicle_park(ff_vehicle *car);

#endif
