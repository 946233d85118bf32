/* Zones, and the lines of a fare that come from them or from an adjustment. */
#include "base/random.h"
#include "outlines.h"
#include "testing.h"

static ff_point east(double metres) {
    return ff_point_moved((ff_point){41.15, -8.61}, 90, metres);
}

static ff_terms priced(const ff_zones *zones, double from_m, double to_m, int product,
                       bool is_direct) {
    ff_terms terms = {0};
    ff_point destination = east(to_m);
    ff_zones_price(zones, east(from_m), isnan(to_m) ? NULL : &destination, product, is_direct,
                   &terms);
    return terms;
}

TEST(a_hole_is_outside_unless_another_polygon_covers_it) {
    g_autoptr(ff_zones) zones = ff_zones_create();
    assert_true(ff_zones_serve(NULL, east(0)) && ff_zones_serve(zones, east(0)));
    ff_zone *area = ff_zones_add(zones, "Area");
    area->is_service_area = true;
    outline_square(extend_zone(area, east(0), 3000), east(0), 1000);
    extend_zone(area, east(0), 200);
    extend_zone(area, east(3000), 500);
    const double inside_m[] = {0, 1100, 2900, 3400}, outside_m[] = {300, 900, 3600, -3100};
    for (size_t i = 0; i < G_N_ELEMENTS(inside_m); i++) {
        assert_true(ff_zones_serve(zones, east(inside_m[i])));
        assert_false(ff_zones_serve(zones, east(outside_m[i])));
    }
    assert_ptr_equal(ff_zones_find(zones, "AREA"), area);
}

TEST(a_pickup_moves_once_even_to_a_point_in_another_zone) {
    g_autoptr(ff_zones) zones = ff_zones_create();
    ff_zone *square = add_square_zone(zones, "square", east(1000), 300);
    ff_zone *stadium = add_square_zone(zones, "stadium", east(0), 300);
    square->moves_pickups = stadium->moves_pickups = true;
    square->pickup = east(1200);
    stadium->pickup = east(900);
    stadium->pickup_surcharge_cents = 100;
    assert_ptr_equal(ff_zones_gather(zones, east(50)), stadium);
    assert_ptr_equal(ff_zones_gather(zones, stadium->pickup), stadium);
    assert_ptr_equal(ff_zones_gather(zones, east(950)), square);
    assert_null(ff_zones_gather(zones, east(500)));
    assert_int_equal(priced(zones, 900, 5000, 0, true).surcharge_cents, 100);
}

TEST(a_flat_fare_holds_both_ways_and_replaces_the_surcharges) {
    g_autoptr(ff_zones) zones = ff_zones_create();
    ff_zone *airport = add_square_zone(zones, "airport", east(0), 300);
    ff_zone *centre = add_square_zone(zones, "centre", east(6000), 300);
    airport->pickup_surcharge_cents = 200;
    centre->dropoff_surcharge_cents = 50;
    add_flat_fare(airport, centre, FF_EVERY_PRODUCT, 2500);
    add_flat_fare(airport, centre, 1, 4000);
    add_flat_fare(centre, airport, 1, 3500);
    assert_int_equal(priced(zones, 0, 6000, 0, true).flat_cents, 2500);
    assert_int_equal(priced(zones, 0, 6000, 0, true).surcharge_cents, 0);
    assert_int_equal(priced(zones, 6000, 0, 0, true).flat_cents, 2500);
    assert_int_equal(priced(zones, 0, 6000, 1, true).flat_cents, 4000);
    assert_int_equal(priced(zones, 6000, 0, 1, true).flat_cents, 3500);
    assert_int_equal(priced(zones, 0, 6000, 0, false).flat_cents, 0);
    assert_int_equal(priced(zones, 0, 6000, 0, false).surcharge_cents, 250);
    assert_int_equal(priced(zones, 0, NAN, 0, true).surcharge_cents, 200);
}

static const ff_tariff tariff = {.base = 300,
                                 .per_km = 100,
                                 .wait_per_min = 30,
                                 .night_ppm = 20 * FF_PERCENT,
                                 .tax_ppm = 6 * FF_PERCENT};

TEST(a_surcharge_and_a_flat_fare_bear_tax_and_neither_night_nor_surge) {
    ff_terms terms = {.tariff = tariff, .surge = 200, .night = true, .surcharge_cents = 175};
    ff_usage usage = {.distance_m = 7000, .waiting_s = 120};
    ff_fare fare = ff_fare_of_trip(&terms, usage);
    assert_int_equal(fare.lines[FF_LINE_SURGE], 1200);
    assert_int_equal(ff_fare_total(&fare), 2400 + 175 + 60 + 158);
    terms.flat_cents = 2525;
    fare = ff_fare_of_trip(&terms, usage);
    assert_int_equal(fare.basis, FF_BASIS_FLAT);
    assert_int_equal(ff_fare_total(&fare), 2525 + 60 + 155);
}

TEST(an_adjustment_gives_any_total_with_its_tax_and_can_be_undone) {
    ff_random random = ff_random_seeded(1);
    for (int round = 0; round < 20000; round++) {
        ff_terms terms = {.tariff = tariff, .surge = FF_NO_SURGE, .surcharge_cents = 175};
        terms.tariff.tax_ppm = (int64_t)(ff_random_bits(&random) % (FF_TAX_MAX_PPM + 1));
        ff_fare original = ff_fare_of_trip(&terms, (ff_usage){.distance_m = round}),
                fare = original;
        int64_t total = round % 100 == 0 ? 0 : (int64_t)(ff_random_bits(&random) % 10000);
        ff_fare_adjust(&fare, &terms.tariff, total);
        assert_int_equal(ff_fare_total(&fare), total);
        int64_t tax = fare.lines[FF_LINE_TAX];
        assert_true(tax >= 0);
        assert_near((double)tax, (double)((total - tax) * terms.tariff.tax_ppm) / 1e6, 1);
        ff_fare_adjust(&fare, &terms.tariff, ff_fare_total(&original));
        assert_memory_equal(fare.lines, original.lines, sizeof fare.lines);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hole_is_outside_unless_another_polygon_covers_it),
        cmocka_unit_test(a_pickup_moves_once_even_to_a_point_in_another_zone),
        cmocka_unit_test(a_flat_fare_holds_both_ways_and_replaces_the_surcharges),
        cmocka_unit_test(a_surcharge_and_a_flat_fare_bear_tax_and_neither_night_nor_surge),
        cmocka_unit_test(an_adjustment_gives_any_total_with_its_tax_and_can_be_undone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
