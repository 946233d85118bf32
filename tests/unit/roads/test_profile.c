#include "roads/profile.h"
#include "sketch.h"
#include "testing.h"

static ff_tags parsed(const char *text) {
    const sketch_tags *tags = tags_of(text);
    return (ff_tags){tags->items, tags->count};
}

TEST(tags_decide_which_way_a_taxi_may_drive) {
    static const struct {
        const char *tags;
        int directions;
    } cases[] = {
        {"highway=residential", FF_BOTH_WAYS},
        {"highway=residential,oneway=yes", FF_FORWARD_ONLY},
        {"highway=residential,oneway=-1", FF_BACKWARD_ONLY},
        {"highway=residential,oneway=yes,oneway:psv=no", FF_BOTH_WAYS},
        {"highway=residential,oneway=yes,oneway:bus=no", FF_FORWARD_ONLY},
        {"highway=residential,oneway=reversible", 0},
        {"highway=primary,junction=roundabout", FF_FORWARD_ONLY},
        {"highway=motorway", FF_FORWARD_ONLY},
        {"highway=motorway,oneway=no", FF_BOTH_WAYS},
        {"highway=residential,access=no", 0},
        {"highway=residential,access=private", 0},
        {"highway=residential,access=destination", FF_BOTH_WAYS},
        {"highway=residential,access=no,taxi=yes", FF_BOTH_WAYS},
        {"highway=residential,access=no,psv=yes", FF_BOTH_WAYS},
        {"highway=residential,access=no,psv=yes,taxi=no", 0},
        {"highway=residential,access=no,bus=yes", 0},
        {"highway=residential,vehicle=no,motorcar=yes", FF_BOTH_WAYS},
        {"highway=residential,access=yes,motor_vehicle=no", 0},
        {"highway=residential,motor_vehicle=agricultural;forestry", 0},
        {"highway=residential,motor_vehicle=delivery; destination", FF_BOTH_WAYS},
        {"highway=pedestrian,access=yes", 0},
        {"highway=pedestrian,taxi=yes", FF_BOTH_WAYS},
        {"highway=service,area=yes", 0},
        {"highway=service,service=emergency_access", 0},
        {"highway=residential,width=1.5", 0},
        {"highway=residential,width=1,5 m", 0},
        {"highway=residential,maxwidth=1.8", FF_BOTH_WAYS},
        {"highway=residential,maxwidth=5'8\"", 0},
        {"highway=residential,maxwidth=5'11\"", FF_BOTH_WAYS},
        {"highway=service,maxheight=5 ft", 0},
        {"highway=service,maxheight=default", FF_BOTH_WAYS},
        {"highway=service,width=1 lane", FF_BOTH_WAYS},
        {"highway=service,width=0", FF_BOTH_WAYS},
        {"highway=primary,width=1", FF_BOTH_WAYS},
        {"highway=footway", 0},
        {"highway=construction", 0},
        {"building=yes", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (ff_profile_way(parsed(cases[i].tags)).directions != cases[i].directions) {
            fail_msg("%s", cases[i].tags);
        }
    }
}

TEST(every_spelling_of_a_limit_gives_a_sensible_speed) {
    static const struct {
        const char *limit;
        double kmh;
    } cases[] = {
        {"70", 70},
        {"60 mph", 96.56},
        {"60mph", 96.56},
        {"30 km/h", 30},
        {"10 knots", 18.52},
        {"none", 130},
        {"walk", 6},
        {"FR:urban", 50},
        {"DE:zone30", 30},
        {"DE:zone:20", 20},
        {"70;30", 70},
        {"signals", 55},
        {"0", 55},
        {"-30", 55},
        {"1e999", 55},
        {"70 furlongs", 55},
        {"", 55},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *tags = g_strconcat("highway=primary,maxspeed=", cases[i].limit, NULL);
        ff_way_profile way = ff_profile_way(parsed(tags));
        assert_int_equal(way.directions, FF_BOTH_WAYS);
        assert_near(way.speed_kmh[FF_FORWARD], cases[i].kmh, 0.01);
    }
    ff_way_profile hill = ff_profile_way(parsed(STREET ",maxspeed:backward=20"));
    assert_near(hill.speed_kmh[FF_FORWARD], 36, 0);
    assert_near(hill.speed_kmh[FF_BACKWARD], 20, 0);
}

TEST(barriers_close_a_road_unless_they_open_for_taxis) {
    assert_true(ff_profile_node(parsed("barrier=bollard")).is_closed);
    assert_true(ff_profile_node(parsed("barrier=gate,access=private")).is_closed);
    assert_false(ff_profile_node(parsed("barrier=bollard,taxi=yes")).is_closed);
    assert_false(ff_profile_node(parsed("barrier=gate")).is_closed);
    assert_false(ff_profile_node(parsed("barrier=gate,locked=yes,taxi=yes")).is_closed);
    assert_false(ff_profile_node(parsed("barrier=toll_booth")).is_closed);
    assert_false(ff_profile_node(parsed("highway=crossing")).is_closed);
}

TEST(a_restriction_binds_a_taxi_unless_it_says_otherwise) {
    static const struct {
        const char *tags;
        ff_restriction_kind kind;
    } cases[] = {
        {"type=restriction,restriction=no_left_turn", FF_TURN_BANNED},
        {"type=restriction,restriction=only_straight_on", FF_TURN_REQUIRED},
        {"type=restriction,restriction:motorcar=no_u_turn", FF_TURN_BANNED},
        {"type=restriction,restriction=no_left_turn,except=bus;bicycle", FF_TURN_BANNED},
        {"type=restriction,restriction=no_left_turn,except=bicycle; psv", FF_UNRESTRICTED},
        {"type=restriction,restriction=no_right_turn_on_red", FF_UNRESTRICTED},
        {"type=restriction,restriction:hgv=no_left_turn", FF_UNRESTRICTED},
        {"type=restriction:hgv,restriction=no_left_turn", FF_UNRESTRICTED},
        {"type=route", FF_UNRESTRICTED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (ff_profile_relation(parsed(cases[i].tags)) != cases[i].kind) {
            fail_msg("%s", cases[i].tags);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tags_decide_which_way_a_taxi_may_drive),
        cmocka_unit_test(every_spelling_of_a_limit_gives_a_sensible_speed),
        cmocka_unit_test(barriers_close_a_road_unless_they_open_for_taxis),
        cmocka_unit_test(a_restriction_binds_a_taxi_unless_it_says_otherwise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
