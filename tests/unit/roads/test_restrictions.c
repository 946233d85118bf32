#include "sketch.h"
#include "testing.h"

/*      d           f        A, B, C, D, F and G are one-way, eastward or away from the top.
 *      D           F        L is a long two-way loop through z that joins all the ends.
 *  a A p B q X r C c
 *      G
 *      g                */
static sketch corridor(void) {
    static const struct {
        char name;
        double east_m, north_m;
    } nodes[] = {{'a', 0, 0},     {'p', 100, 0},   {'q', 200, 0},    {'r', 300, 0},   {'c', 400, 0},
                 {'d', 100, 100}, {'f', 300, 100}, {'g', 100, -100}, {'z', 200, 5000}};
    sketch map = sketch_begin();
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++) {
        sketch_node(&map, nodes[i].name, nodes[i].east_m, nodes[i].north_m, "");
    }
    static const char *const ways[] = {"Aap", "Bpq", "Xqr", "Crc", "Ddp", "Frf", "Gpg"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        sketch_way(&map, ways[i][0], ways[i] + 1, ONE_WAY);
    }
    static const char *const loops[] = {"Laz", "Mcz", "Ndz", "Ofz", "Pgz"};
    for (size_t i = 0; i < G_N_ELEMENTS(loops); i++) {
        sketch_way(&map, loops[i][0], loops[i] + 1, STREET);
    }
    return map;
}

/* Which of the trips a-c, a-f, a-g, d-c, d-f and d-g can still go the direct way. */
static void assert_direct(sketch *map, const char *expected) {
    sketch_build(map);
    g_autoptr(GString) direct = g_string_new(NULL);
    for (const char *from = "ad"; *from != '\0'; from++) {
        for (const char *to = "cfg"; *to != '\0'; to++) {
            if (strchr(sketch_way_from(map, *from, *to), 'z') == NULL) {
                g_string_append_printf(direct, "%s%c%c", direct->len > 0 ? " " : "", *from, *to);
            }
        }
    }
    assert_string_equal(direct->str, expected);
    sketch_end(map);
}

TEST(a_restriction_binds_only_cars_that_come_its_way) {
    static const char all[] = "ac af ag dc df dg";
    static const char *const cases[][3] = {
        {"ApG", "restriction=no_right_turn", "ac af dc df dg"},
        {"ApG", "restriction=only_right_turn", "ag dc df dg"},
        {"ABX", "restriction=no_straight_on", "ag dc df dg"},
        {"ABXC", "restriction=no_straight_on", "af ag dc df dg"},
        {"AXBC", "restriction=no_straight_on", "af ag dc df dg"},
        {"BXF", "restriction=no_left_turn", "ac ag dc dg"},
        {"ABXC", "restriction=only_straight_on", "ac dc df dg"},
        {"ABXC", "restriction=no_straight_on,except=psv", all},
        {"ABXC", "restriction=only_straight_on,except=taxi", all},
        /* A missing member, a gap, the wrong node, and no via at all. */
        {"ApY", "restriction=only_straight_on", all},
        {"AXC", "restriction=no_straight_on", all},
        {"AqG", "restriction=no_right_turn", all},
        {"AG", "restriction=no_right_turn", all},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        sketch map = corridor();
        sketch_restriction(&map, cases[i][0], cases[i][1]);
        assert_direct(&map, cases[i][2]);
    }
}

TEST(a_restriction_that_starts_inside_another_still_applies) {
    static const char *const inner[] = {"BXF", "XrF"};
    for (size_t i = 0; i < G_N_ELEMENTS(inner); i++) {
        sketch map = corridor();
        sketch_restriction(&map, "ABXC", "restriction=no_straight_on");
        sketch_restriction(&map, inner[i], "restriction=no_left_turn");
        assert_direct(&map, "ag dc dg");
    }
}

TEST(a_pickup_on_the_via_way_is_reached_by_the_restricted_way) {
    sketch map = corridor();
    sketch_restriction(&map, "ABXC", "restriction=no_straight_on");
    sketch_build(&map);
    ff_place car = sketch_snap(&map, 50, 0, 90, FF_SNAP_CAR);
    ff_place pickup = sketch_snap(&map, 250, 0, FF_NO_HEADING, FF_SNAP_STOP);
    assert_near(sketch_route(&map, car, pickup).distance_m, 200, 0.1);
    assert_string_equal(sketch_way_from(&map, 'q', 'c'), "qrc");
    sketch_end(&map);
}

TEST(a_banned_u_turn_is_made_at_the_next_junction) {
    sketch map = sketch_begin();
    sketch_node(&map, 'a', 0, 0, "");
    sketch_node(&map, 'b', 100, 0, "");
    sketch_node(&map, 'c', 200, 0, "");
    sketch_node(&map, 'd', 100, 900, "");
    sketch_way(&map, 'A', "ab", STREET);
    sketch_way(&map, 'B', "bc", STREET);
    sketch_way(&map, 'C', "bd", STREET);
    sketch_restriction(&map, "AbA", "restriction=no_u_turn");
    sketch_build(&map);
    ff_place car = sketch_snap(&map, 50, 0, 90, FF_SNAP_CAR);
    ff_place pickup = sketch_snap(&map, 30, 0, FF_NO_HEADING, FF_SNAP_STOP);
    assert_near(sketch_route(&map, car, pickup).distance_m, 320, 0.1);
    sketch_end(&map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_restriction_binds_only_cars_that_come_its_way),
        cmocka_unit_test(a_restriction_that_starts_inside_another_still_applies),
        cmocka_unit_test(a_pickup_on_the_via_way_is_reached_by_the_restricted_way),
        cmocka_unit_test(a_banned_u_turn_is_made_at_the_next_junction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
