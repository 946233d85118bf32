#include "sim/vehicle.h"

#include <glib.h>

#define SHORTEST_BEARING_M 0.5

/* The last stretch that was long enough to have a bearing. */
typedef struct {
    ff_point from, to;
    bool is_known;
} stretch;

static void move_to(ff_vehicle *car, ff_point point, stretch *last) {
    double distance_m = ff_distance_m(car->pose.point, point);
    if (distance_m >= SHORTEST_BEARING_M) {
        *last = (stretch){car->pose.point, point, true};
    }
    car->odometer_m += distance_m;
    car->pose.point = point;
}

static void follow_route(ff_vehicle *car, int64_t elapsed_ms, stretch *last) {
    while (car->route[car->reached].elapsed_ms <= elapsed_ms) {
        move_to(car, car->route[car->reached].point, last);
        if (++car->reached == car->waypoint_count) {
            ff_vehicle_park(car);
            return;
        }
    }
    const ff_waypoint *behind = &car->route[car->reached - 1], *ahead = behind + 1;
    double fraction =
        (double)(elapsed_ms - behind->elapsed_ms) / (ahead->elapsed_ms - behind->elapsed_ms);
    move_to(car, ff_point_between(behind->point, ahead->point, fraction), last);
}

void ff_vehicle_advance(ff_vehicle *car, int64_t now_ms) {
    stretch last = {0};
    if (car->route != NULL) {
        follow_route(car, now_ms - car->departed_ms, &last);
    }
    if (last.is_known) {
        car->pose.heading = ff_heading_of(ff_bearing_deg(last.from, last.to));
    }
}

int64_t ff_vehicle_drive_to(ff_vehicle *car, ff_world *world, ff_point to, int64_t now_ms) {
    ff_vehicle_advance(car, now_ms);
    ff_vehicle_park(car);
    car->route = ff_world_drive(world, car->pose, to, now_ms, &car->waypoint_count);
    car->reached = 1;
    car->departed_ms = now_ms;
    return now_ms + car->route[car->waypoint_count - 1].elapsed_ms;
}

void ff_vehicle_park(ff_vehicle *car) {
    g_free(car->route);
    car->route = NULL;
}
