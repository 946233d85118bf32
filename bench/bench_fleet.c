/* What an operator's console costs the event loop in a city of 100,000 drivers: each command, and
 * wording its reply as JSON. The peer is a second's worth of those drivers' pings. */
#include "api/fleet.h"
#include "base/check.h"
#include "base/random.h"
#include "city/city.h"
#include "measure.h"
#include "settings/settings.h"

#include <stdio.h>

enum { DRIVERS = 100000, PINGS_A_SECOND = DRIVERS / 4, BATCH = 100, CITY_RADIUS_M = 15000 };

static const ff_point centre = {40.75, -73.98};

typedef struct {
    ff_city *city;
    ff_random random;
    ff_ping *pings;
    size_t next_ping;
    int64_t now_ms;
    yyjson_alc *memory;
    ff_command command;
    size_t reply_bytes;
} fleet;

static void word_reply(void *context, const ff_message *message) {
    fleet *f = context;
    FF_CHECK(message->kind != FF_MESSAGE_ERROR);
    if (message->ticket != 0) {
        ff_draft draft = ff_draft_start(f->memory);
        (message->kind == FF_MESSAGE_DRIVERS ? ff_write_drivers : ff_write_view)(&draft, NULL,
                                                                                 message);
        f->reply_bytes = ff_draft_text(&draft).length;
        ff_draft_clear(&draft);
    }
}

static void drive_on(void *context) {
    fleet *f = context;
    f->now_ms += 1000;
    f->next_ping = (f->next_ping + PINGS_A_SECOND) % DRIVERS;
    for (size_t i = f->next_ping; i < f->next_ping + PINGS_A_SECOND; i++) {
        ff_pose *pose = &f->pings[i].pose;
        pose->heading = ff_heading_of(pose->heading + ff_random_normal(&f->random, 30));
        pose->point = ff_point_moved(pose->point, pose->heading, 40);
    }
}

static size_t take_pings(void *context) {
    fleet *f = context;
    for (size_t i = f->next_ping; i < f->next_ping + PINGS_A_SECOND; i += BATCH) {
        ff_command command = {FF_COMMAND_PINGS, .pings = {&f->pings[i], .count = BATCH}};
        ff_city_handle(f->city, &command, NULL, f->now_ms);
    }
    return 1;
}

static size_t ask(void *context) {
    fleet *f = context;
    ff_city_handle(f->city, &f->command, NULL, f->now_ms);
    return 1;
}

static void add_driver(fleet *f, size_t number) {
    ff_ping *ping = &f->pings[number];
    g_snprintf(ping->driver_id.text, sizeof(ff_id), "driver-%zu", number);
    ping->pose.heading = (ff_heading)ff_random_below(&f->random, 360);
    ping->pose.point = ff_point_moved(centre, ff_random_between(&f->random, 0, 360),
                                      CITY_RADIUS_M * sqrt(ff_random_between(&f->random, 0, 1)));
    ff_command put = {FF_COMMAND_PUT_PROFILE, .subject = {FF_DRIVER, ping->driver_id}};
    g_snprintf(put.profile.name, sizeof put.profile.name, "João Araújo %zu", number);
    g_snprintf(put.profile.plate, sizeof put.profile.plate, "AA-%06zu", number);
    ff_city_handle(f->city, &put, NULL, f->now_ms);
    ff_group group;
    FF_CHECK(ff_city_seal(f->city, &group));
    ff_city_stored(f->city, f->now_ms);
}

static ff_command view_of(double width_m) {
    double half = width_m / 2 / FF_METRES_PER_DEGREE;
    double half_east = half / cos(ff_radians(centre.lat));
    return (ff_command){FF_COMMAND_VIEW, .viewport = {centre.lat - half, centre.lat + half,
                                                      centre.lng - half_east, 2 * half_east}};
}

static void measure(fleet *f, const char *name, ff_command command) {
    f->command = command;
    f->command.ticket = 1;
    bench_compare((bench_work){name, ask, NULL, f},
                  (bench_work){"a second's pings", take_pings, drive_on, f});
    printf("    The reply has %zu bytes\n", f->reply_bytes);
}

int main(void) {
    ff_settings settings;
    ff_settings_init(&settings);
    ff_roads *roads = ff_roads_create_straight(settings.roads);
    fleet f = {.random = ff_random_seeded(1),
               .pings = g_new0(ff_ping, DRIVERS),
               .now_ms = 1734952389000,
               .memory = yyjson_alc_dyn_new()};
    f.city =
        ff_city_create(&settings.city, roads, 1, (ff_outlet){.deliver = word_reply, .context = &f});
    ff_city_load(f.city, &(ff_snapshot){.epoch = 1}, f.now_ms);
    for (size_t i = 0; i < DRIVERS; i++) {
        add_driver(&f, i);
    }
    for (int second = 0; second < DRIVERS / PINGS_A_SECOND; second++) {
        drive_on(&f);
        take_pings(&f);
    }

    measure(&f, "A view 1 km wide, of about 140 cars", view_of(1000));
    measure(&f, "A view 6.3 km wide, of about 5,600 cars", view_of(6300));
    measure(&f, "A view 24 km wide, in the smallest hexagons", view_of(24000));
    measure(&f, "A view of the whole city", view_of(40000));
    measure(&f, "A search that finds no driver",
            (ff_command){FF_COMMAND_LIST_DRIVERS,
                         .driver_query = {.words = "nobody", .states = ~0U, .limit = 20}});
    ff_city_destroy(f.city);
    yyjson_alc_dyn_free(f.memory);
    ff_roads_destroy(roads);
    g_free(f.pings);
    return 0;
}
