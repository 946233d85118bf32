/* A few cars, whose every fix is scripted, on a road that crosses a bridge. */
#include "base/timers.h"
#include "roads/network.h"
#include "roads/sketch.h"
#include "speeds/live.h"
#include "testing.h"

enum { MINUTE_MS = FF_SPEEDS_INTERVAL_MS, CARS_MAX = 8 };

static const int64_t START_MS = INT64_C(1700000040000);
static const double USUAL_MPS = 10, BRIDGE_S = 100;

typedef struct {
    sketch map;
    ff_live_speeds *speeds;
    GArray *trails[CARS_MAX];
    int64_t now_ms;
} scene;

/* a - b = c - d, a kilometre each from west to east, with a long way round from b to c. */
static scene open_scene(bool is_live) {
    scene s = {.map = sketch_begin(), .now_ms = START_MS};
    for (int i = 0; i < 4; i++) {
        sketch_node(&s.map, (char)('a' + i), 1000.0 * (i - 1), 0, "");
    }
    sketch_node(&s.map, 'x', 0, 1500, "");
    sketch_node(&s.map, 'y', 1000, 1500, "");
    sketch_way(&s.map, 'A', "abcd", STREET);
    sketch_way(&s.map, 'B', "bxyc", "highway=primary,maxspeed=36");
    sketch_build(&s.map);
    s.speeds = ff_live_speeds_create(&(ff_speed_rules){is_live, 250}, s.map.roads, NULL, s.now_ms);
    for (size_t car = 0; car < CARS_MAX; car++) {
        s.trails[car] = ff_trail_create();
    }
    return s;
}

static void close_scene(scene *s) {
    for (size_t car = 0; car < CARS_MAX; car++) {
        g_array_unref(s->trails[car]);
    }
    ff_live_speeds_destroy(s->speeds);
    sketch_end(&s->map);
}

/* A stretch of steady driving, in the minute to come. */
typedef struct {
    double east_m, north_m, speed_mps;
    int64_t step_ms;
} stretch;

static void drive(scene *s, size_t car, stretch way) {
    GArray *trail = s->trails[car];
    int64_t step_ms = way.step_ms > 0 ? way.step_ms : 4000;
    for (int64_t ms = trail->len == 0 ? 0 : step_ms; ms <= MINUTE_MS; ms += step_ms) {
        double east_m = way.east_m + way.speed_mps * (double)ms / 1000;
        ff_fix fix = ff_fix_of(sketch_point(&s->map, east_m, way.north_m), s->now_ms + ms);
        g_array_append_val(trail, fix);
    }
}

static ff_speed_report pass_minute(scene *s) {
    s->now_ms += MINUTE_MS;
    ff_probes *probes = ff_probes_create(s->now_ms);
    for (uint32_t car = 0; car < CARS_MAX; car++) {
        ff_probes_add(probes, car, s->trails[car]);
    }
    return ff_live_speeds_update(s->speeds, probes);
}

/* The cars reach the bridge at the usual speed, and then have a minute on it. */
static ff_speed_report cross(scene *s, size_t car_count, stretch way) {
    for (size_t car = 0; car < car_count; car++) {
        g_array_set_size(s->trails[car], 0);
        drive(s, car, (stretch){-550, way.north_m, USUAL_MPS, way.step_ms});
    }
    pass_minute(s);
    way.east_m = 50;
    for (size_t car = 0; car < car_count; car++) {
        drive(s, car, way);
    }
    return pass_minute(s);
}

static double time_s(scene *s, char from, char to) {
    return sketch_trip(&s->map, from, to).duration_ms / 1000.0;
}

TEST(the_bridge_takes_what_its_cars_took_whatever_their_phones_pace) {
    static const int64_t steps_ms[] = {1000, 4000, 15000, 30000};
    for (size_t i = 0; i < G_N_ELEMENTS(steps_ms); i++) {
        scene s = open_scene(true);
        ff_speed_report report =
            cross(&s, 6, (stretch){.speed_mps = USUAL_MPS / 3, .step_ms = steps_ms[i]});
        assert_true(report.has_changed);
        assert_int_equal(report.cars, 6);
        assert_near(time_s(&s, 'b', 'c'), 3 * BRIDGE_S, 0.15 * 3 * BRIDGE_S);
        close_scene(&s);
    }
}

TEST(routes_avoid_a_jam_and_the_other_direction_stays_free) {
    scene s = open_scene(true);
    assert_string_equal(sketch_way_from(&s.map, 'a', 'd'), "abcd");
    ff_speed_report report = cross(&s, 3, (stretch){.speed_mps = 1});
    assert_int_equal(report.slow_links, 1);
    assert_string_equal(sketch_way_from(&s.map, 'a', 'd'), "abxycd");
    assert_near(time_s(&s, 'c', 'b'), BRIDGE_S, 0.1);
    close_scene(&s);
}

TEST(a_jam_that_builds_up_slowly_leaves_other_roads_as_they_were) {
    scene s = open_scene(true);
    double other_way_s = time_s(&s, 'd', 'a');
    cross(&s, 6, (stretch){.speed_mps = 5.5});
    for (int minute = 0; minute < 2; minute++) {
        for (size_t car = 0; car < 6; car++) {
            drive(&s, car, (stretch){.east_m = 50 + 5.5 * 60});
        }
        pass_minute(&s);
    }
    assert_string_equal(sketch_way_from(&s.map, 'a', 'd'), "abxycd");
    assert_near(time_s(&s, 'd', 'a'), other_way_s, 0);
    close_scene(&s);
}

TEST(cars_at_a_standstill_count_before_they_are_across) {
    scene s = open_scene(true);
    cross(&s, 3, (stretch){.speed_mps = 0});
    assert_string_equal(sketch_way_from(&s.map, 'a', 'd'), "abxycd");
    close_scene(&s);
}

TEST(a_jam_that_nobody_confirms_fades_without_trace) {
    scene s = open_scene(true);
    double usual_s = time_s(&s, 'a', 'd');
    cross(&s, 6, (stretch){.speed_mps = USUAL_MPS / 3});
    int minutes = 0;
    for (double last_s = time_s(&s, 'a', 'd'); ff_live_speeds_due_ms(s.speeds, false) != FF_NEVER;
         last_s = time_s(&s, 'a', 'd')) {
        assert_int_equal(ff_live_speeds_due_ms(s.speeds, false), s.now_ms + MINUTE_MS);
        assert_true(last_s > usual_s);
        pass_minute(&s);
        assert_true(time_s(&s, 'a', 'd') <= last_s);
        assert_true(++minutes <= 12);
    }
    assert_int_equal(minutes, 12);
    assert_near(time_s(&s, 'a', 'd'), usual_s, 0);
    close_scene(&s);
}

TEST(cars_that_get_through_end_a_jam) {
    scene s = open_scene(true);
    cross(&s, 6, (stretch){.speed_mps = 1});
    cross(&s, 6, (stretch){.speed_mps = USUAL_MPS});
    assert_near(time_s(&s, 'b', 'c'), BRIDGE_S, 0.2 * BRIDGE_S);
    close_scene(&s);
}

static void assert_nothing_is_learned(bool is_live, size_t car_count, stretch way) {
    scene s = open_scene(is_live);
    double usual_s = time_s(&s, 'a', 'd');
    assert_false(cross(&s, car_count, way).has_changed);
    assert_near(time_s(&s, 'a', 'd'), usual_s, 0);
    close_scene(&s);
}

TEST(what_is_no_jam_changes_nothing) {
    assert_nothing_is_learned(true, 6, (stretch){.speed_mps = USUAL_MPS});
    assert_nothing_is_learned(true, 1, (stretch){.speed_mps = 0});
    assert_nothing_is_learned(true, 6, (stretch){.north_m = -150, .speed_mps = 1}); /* A car park */
    assert_nothing_is_learned(true, 6, (stretch){.speed_mps = 400});                /* Nonsense */
    assert_nothing_is_learned(false, 6, (stretch){.speed_mps = 1});
}

TEST(cars_that_have_yet_to_set_off_are_no_jam) {
    scene s = open_scene(true);
    for (int minute = 0; minute < 3; minute++) {
        for (size_t car = 0; car < CARS_MAX; car++) {
            drive(&s, car, (stretch){.east_m = 500});
        }
        assert_int_equal(pass_minute(&s).cars, 0);
    }
    close_scene(&s);
}

TEST(without_trips_or_a_map_nothing_is_due) {
    scene s = open_scene(true);
    assert_int_equal(ff_live_speeds_due_ms(s.speeds, false), FF_NEVER);
    assert_int_equal(ff_live_speeds_due_ms(s.speeds, true), START_MS + MINUTE_MS);
    close_scene(&s);

    ff_roads *globe = ff_roads_create_straight((ff_road_options){.speed_factor = 1});
    ff_live_speeds *speeds = ff_live_speeds_create(&(ff_speed_rules){true, 250}, globe, NULL, 0);
    assert_int_equal(ff_live_speeds_due_ms(speeds, true), FF_NEVER);
    assert_false(ff_live_speeds_update(speeds, ff_probes_create(MINUTE_MS)).has_changed);
    ff_live_speeds_destroy(speeds);
    ff_roads_destroy(globe);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bridge_takes_what_its_cars_took_whatever_their_phones_pace),
        cmocka_unit_test(routes_avoid_a_jam_and_the_other_direction_stays_free),
        cmocka_unit_test(a_jam_that_builds_up_slowly_leaves_other_roads_as_they_were),
        cmocka_unit_test(cars_at_a_standstill_count_before_they_are_across),
        cmocka_unit_test(a_jam_that_nobody_confirms_fades_without_trace),
        cmocka_unit_test(cars_that_get_through_end_a_jam),
        cmocka_unit_test(what_is_no_jam_changes_nothing),
        cmocka_unit_test(cars_that_have_yet_to_set_off_are_no_jam),
        cmocka_unit_test(without_trips_or_a_map_nothing_is_due),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
