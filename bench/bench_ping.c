/* A whole ping through the city core, with 100,000 moving drivers: finding the driver, the clock
 * and speed checks, the index and expiry. The peer only finds the ping's H3 cell. */
#include "base/check.h"
#include "base/random.h"
#include "city/city.h"
#include "measure.h"
#include "settings/settings.h"

#include <h3api.h>
#include <stdio.h>

enum { DRIVERS = 100000, INTERVAL_MS = 4000, CITY_RADIUS_M = 15000, H3_RESOLUTION = 9 };

typedef struct {
    ff_city *city;
    ff_random random;
    ff_ping *pings; /* A round: one for each driver. */
    size_t batch_size;
    int64_t round_ms;
    size_t accepted;
} fleet;

static void count_accepted(void *context, const ff_message *message) {
    fleet *f = context;
    for (size_t i = 0; message->kind == FF_MESSAGE_VERDICTS && i < message->verdicts.count; i++) {
        f->accepted += message->verdicts.items[i] == FF_PING_ACCEPTED;
    }
}

/* Every car drives on at 20 to 50 km/h, and the pings come in a new order. */
static void drive_on(void *context) {
    fleet *f = context;
    f->round_ms += INTERVAL_MS;
    for (uint32_t i = 0; i < DRIVERS; i++) {
        uint32_t other = i + ff_random_below(&f->random, DRIVERS - i);
        ff_ping ping = f->pings[other];
        f->pings[other] = f->pings[i];
        ping.pose.heading = ff_heading_of(ping.pose.heading + ff_random_normal(&f->random, 30));
        ping.pose.point = ff_point_moved(ping.pose.point, ping.pose.heading,
                                         ff_random_between(&f->random, 22, 56));
        ping.ts_ms = f->round_ms + (int64_t)i * INTERVAL_MS / DRIVERS;
        f->pings[i] = ping;
    }
}

static size_t take_pings(void *context) {
    fleet *f = context;
    f->accepted = 0;
    ff_command command = {.kind = FF_COMMAND_PINGS, .ticket = 1, .pings.count = f->batch_size};
    for (size_t i = 0; i < DRIVERS; i += f->batch_size) {
        command.pings.items = &f->pings[i];
        ff_city_handle(f->city, &command, NULL, f->pings[i].ts_ms);
    }
    FF_CHECK(f->accepted == DRIVERS);
    return DRIVERS;
}

static size_t find_cells(void *context) {
    const fleet *f = context;
    for (size_t i = 0; i < DRIVERS; i++) {
        ff_point point = f->pings[i].pose.point;
        H3Index cell;
        LatLng place = {ff_radians(point.lat), ff_radians(point.lng)};
        FF_CHECK(latLngToCell(&place, H3_RESOLUTION, &cell) == E_SUCCESS);
    }
    return DRIVERS;
}

int main(void) {
    ff_settings settings;
    ff_settings_init(&settings);
    ff_roads *roads = ff_roads_create_straight(settings.roads);
    fleet f = {.random = ff_random_seeded(1),
               .pings = g_new0(ff_ping, DRIVERS),
               .batch_size = 1,
               .round_ms = 1734952389000};
    f.city = ff_city_create(&settings.city, roads, 1,
                            (ff_outlet){.deliver = count_accepted, .context = &f});
    for (size_t i = 0; i < DRIVERS; i++) {
        double from_centre_m = CITY_RADIUS_M * sqrt(ff_random_between(&f.random, 0, 1));
        g_snprintf(f.pings[i].driver_id.text, sizeof(ff_id), "driver-%zu", i);
        f.pings[i].pose.heading = (ff_heading)ff_random_below(&f.random, 360);
        f.pings[i].pose.point = ff_point_moved((ff_point){40.75, -73.98},
                                               ff_random_between(&f.random, 0, 360), from_centre_m);
    }
    drive_on(&f);
    take_pings(&f);

    for (; f.batch_size <= 100; f.batch_size *= 100) {
        printf("Pings of %d drivers, %zu to a command\n", DRIVERS, f.batch_size);
        bench_compare((bench_work){"a whole ping", take_pings, drive_on, &f},
                      (bench_work){"latLngToCell alone", find_cells, NULL, &f});
    }
    ff_city_destroy(f.city);
    ff_roads_destroy(roads);
    g_free(f.pings);
    return 0;
}
