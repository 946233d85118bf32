#include "base/random.h"
#include "index/cell.h"
#include "rig.h"

enum { CARS = 7000, INTERVAL_MS = 1000 * FF_FIGURES_INTERVAL_S };

static ff_city_counts counts_of(rig *r) {
    ff_city_counts counts;
    ff_city_advance(r->city, r->now_ms);
    ff_city_count(r->city, &counts);
    return counts;
}

static ff_message figures_of(rig *r) {
    return ask(r, (ff_command){.kind = FF_COMMAND_GET_FIGURES});
}

static void end_interval(rig *r) {
    wait_ms(r, INTERVAL_MS - r->now_ms % INTERVAL_MS);
}

static void search(rig *r, ff_point from, int times) {
    ff_command command = {.kind = FF_COMMAND_NEARBY, .nearby = {from, 1000, .limit = 1}};
    for (int i = 0; i < times; i++) {
        ff_city_handle(r->city, &command, NULL, r->now_ms);
    }
}

static void send_pings(rig *r, const ff_ping *pings) {
    rig_send(r, (ff_command){.kind = FF_COMMAND_PINGS, .pings = {pings, .count = CARS}});
}

/* Each hexagon must have the counts that a scan gives it, and each car in view a hexagon. */
static void assert_cells_as_scanned(rig *r, const ff_ping *pings, ff_viewport view, size_t busy) {
    ff_message reply = ask(r, (ff_command){FF_COMMAND_VIEW, .viewport = view});
    assert_int_equal(reply.kind, FF_MESSAGE_VIEWED_CELLS);
    size_t count = reply.viewed_cells.count;
    g_autofree ff_viewed_cell *left =
        g_memdup2(reply.viewed_cells.items, count * sizeof(ff_viewed_cell));
    for (size_t car = 0; car < CARS; car++) {
        ff_point point = pings[car].pose.point;
        H3Index cell;
        assert_int_equal(cellToParent(ff_cell_id_at(point), reply.viewed_cells.resolution, &cell),
                         0);
        size_t i = 0;
        while (i < count && left[i].cell != cell) {
            i++;
        }
        if (i < count) {
            left[i].cars--;
            left[i].free -= car >= busy;
        } else {
            assert_false(point.lat >= view.south && point.lat <= view.north &&
                         fmod(point.lng - view.west + 360, 360) <= view.width);
        }
    }
    for (size_t i = 0; i < count; i++) {
        assert_true(left[i].cars == 0 && left[i].free == 0);
    }
}

static void check_hexagons_around(ff_point centre, double reach_m) {
    enum { BUSY = 50 };
    rig *r = rig_create();
    r->rules.driver.max_count = CARS;
    r->rules.driver.ttl_ms = r->rules.offer.timeout_ms = 600000;
    rig_restart(r);
    ff_random random = ff_random_seeded(4);
    g_autofree ff_ping *pings = g_new0(ff_ping, CARS);
    for (size_t i = 0; i < CARS; i++) {
        g_snprintf(pings[i].driver_id.text, sizeof(ff_id), "car-%zu", i);
        pings[i].pose.point = ff_point_moved(centre, ff_random_between(&random, 0, 360),
                                             reach_m * pow(ff_random_between(&random, 0, 1), 8));
    }
    rig_send(r, (ff_command){.kind = FF_COMMAND_PINGS, .pings = {pings, .count = BUSY}});
    for (size_t i = 0; i < BUSY; i++) {
        ff_command booking = booking_of(pings[i].driver_id.text, 0, "");
        booking.booking.pickup = pings[i].pose.point;
        booking.booking.destination = ff_point_moved(pings[i].pose.point, 0, 1000);
        ask(r, booking);
        wait_ms(r, 1000);
    }
    assert_int_equal(counts_of(r).drivers[FF_STATE_OFFERED], BUSY);

    double half = 0.6 * reach_m / FF_METRES_PER_DEGREE;
    double half_east = half / cos(ff_radians(centre.lat));
    ff_viewport view = {centre.lat - half, centre.lat + half,
                        ff_wrap_degrees(centre.lng - half_east), 2 * half_east};
    for (int round = 0; round < 4; round++) {
        send_pings(r, pings);
        assert_cells_as_scanned(r, pings, view, BUSY);
        wait_ms(r, 6000);
        for (size_t i = 0; i < CARS; i++) {
            pings[i].pose.point =
                ff_point_moved(pings[i].pose.point, ff_random_between(&random, 0, 360), 300);
        }
    }
    rig_destroy(r);
}

TEST(hexagons_agree_with_a_scan_as_free_and_busy_cars_move) {
    check_hexagons_around(east(0), 10000);
    check_hexagons_around((ff_point){-16.8, 179.99}, 150000);
    check_hexagons_around((ff_point){64.7, 10.536}, 40000); /* A pentagon. */
    check_hexagons_around((ff_point){84, 0}, 400000);
}

RIG_TEST(a_silent_driver_leaves_the_map_unless_they_have_a_ride) {
    ping(r, "busy", 0);
    book(r, "ann", 0);
    take_ride(r, "busy");
    ping(r, "idle", 100);
    wait_ms(r, 20000);
    ff_message reply = ask(r, (ff_command){FF_COMMAND_VIEW, .viewport = {-90, 90, -180, 360}});
    assert_int_equal(reply.viewed_cars.count, 1);
    assert_int_equal(reply.viewed_cars.items[0].state, FF_STATE_TO_PICKUP);
    assert_int_equal(counts_of(r).drivers[FF_STATE_SILENT], 1);
}

RIG_TEST(waits_are_summed_up_and_leave_the_window_after_five_minutes) {
    end_interval(r);
    for (int wait_s = 1; wait_s <= 20; wait_s++) {
        ping(r, "dan", 0);
        ff_id ride = book(r, "ann", 0);
        take_ride(r, "dan");
        wait_ms(r, 1000 * wait_s);
        for (int i = FF_STEP_ARRIVE; i <= FF_STEP_COMPLETE; i++) {
            assert_int_equal(step(r, FF_DRIVER, "dan", ride, (ff_step)i), FF_OK);
        }
    }
    ff_figures now = figures_of(r).figures.now;
    assert_true(now.booked == 20 && now.completed == 20 && now.accept_rate == 1);
    assert_true(now.wait_mean_s == 10.5 && now.wait_p95_s == 19);

    wait_ms(r, 299999);
    now = figures_of(r).figures.now;
    assert_true(now.booked == 0 && now.completed == 1 && isnan(now.match_rate));
    assert_true(now.wait_mean_s == 20 && now.wait_p95_s == 20);
    wait_ms(r, 1);
    now = figures_of(r).figures.now;
    assert_true(now.completed == 0 && isnan(now.wait_mean_s) && isnan(now.wait_p95_s));
}

RIG_TEST(the_history_is_complete_without_a_timer) {
    end_interval(r);
    ping(r, "dan", 0);
    wait_ms(r, 45000);
    ff_message reply = figures_of(r);
    assert_int_equal(reply.figures.history_count, 5);
    for (size_t i = 0; i < 5; i++) {
        assert_int_equal(reply.figures.history[i].at_ms, r->now_ms - 45000 + INTERVAL_MS * i);
        assert_int_equal(reply.figures.history[i].drivers[FF_STATE_FREE], i == 1 || i == 2);
    }
    r->now_ms += INT64_C(365) * 24 * 3600 * 1000;
    reply = figures_of(r);
    assert_int_equal(reply.figures.history_count, FF_FIGURES_HISTORY);
    assert_int_equal(reply.figures.history[0].at_ms,
                     r->now_ms - 5000 - (FF_FIGURES_HISTORY - 1) * INTERVAL_MS);
}

RIG_TEST(the_figures_show_surge) {
    ping(r, "far", 20000);
    book(r, "ann", 0);
    book(r, "bob", 0);
    book(r, "cat", 0);
    wait_pinging(r, 60000, "far", 20000);
    ff_figures now = figures_of(r).figures.now;
    assert_true(now.surge_max == 125 && now.surged_cells == 1 && now.searching == 3);
}

RIG_TEST(a_car_that_goes_while_its_batch_is_out_is_a_conflict) {
    ping(r, "near", 100);
    ping(r, "far", 900);
    rig_send(r, booking_of("ann", 0, ""));
    ff_batch *batch = ff_city_gather(r->city, r->now_ms);
    ff_command leaving = command_of(FF_COMMAND_SET_DUTY, FF_DRIVER, "near");
    leaving.offline = true;
    rig_send(r, leaving);
    ff_matcher_solve(r->matcher, batch);
    ff_city_apply(r->city, batch, r->now_ms += 700);
    assert_true(counts_of(r).unstored_changes == 3 && counts_of(r).held_messages == 4);
    rig_store(r);

    ff_city_counts counts = counts_of(r);
    assert_true(counts.claims == 2 && counts.claim_conflicts == 1);
    assert_true(counts.match_latency.sum_ns == 700e6 && counts.match_latency.counts[3] == 1);
    wait_ms(r, 15000);
    assert_int_equal(counts_of(r).offers[FF_OFFER_EXPIRED], 1);
}

RIG_TEST(the_busiest_cells_are_ranked) {
    for (int i = 1; i <= 15; i++) {
        int times = i * 7 % 16;
        search(r, east(2000 * times), times);
    }
    ping(r, "dan", 2000 * 15);
    book(r, "ann", 2000 * 15);
    end_interval(r);
    ff_traffic_counts traffic = counts_of(r).traffic;
    assert_int_equal(traffic.total, 120 + 2);
    assert_int_equal(traffic.hottest_count, FF_HOT_CELLS_MAX);
    for (int i = 0; i < FF_HOT_CELLS_MAX; i++) {
        assert_int_equal(traffic.hottest[i].cell, ff_cell_id_at(east(2000 * (15 - i))));
        assert_int_equal(traffic.hottest[i].count, i == 0 ? 17 : 15 - i);
    }
    end_interval(r);
    assert_int_equal(counts_of(r).traffic.total, 0);
}

RIG_TEST(a_flood_of_searches_is_sampled_fairly) {
    for (int i = 0; i < 10000; i++) {
        search(r, east(0), 3);
        search(r, east(5000), 1);
    }
    end_interval(r);
    ff_traffic_counts traffic = counts_of(r).traffic;
    assert_in_range(traffic.hottest[0].count, 29900, 30100);
    assert_in_range(traffic.hottest[1].count, 9900, 10100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hexagons_agree_with_a_scan_as_free_and_busy_cars_move),
        cmocka_unit_test(a_silent_driver_leaves_the_map_unless_they_have_a_ride),
        cmocka_unit_test(waits_are_summed_up_and_leave_the_window_after_five_minutes),
        cmocka_unit_test(the_history_is_complete_without_a_timer),
        cmocka_unit_test(the_figures_show_surge),
        cmocka_unit_test(a_car_that_goes_while_its_batch_is_out_is_a_conflict),
        cmocka_unit_test(the_busiest_cells_are_ranked),
        cmocka_unit_test(a_flood_of_searches_is_sampled_fairly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
