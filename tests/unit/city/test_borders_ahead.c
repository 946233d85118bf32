/* Scheduled rides and queues, among many cities. */
#include "office.h"
#include "outlines.h"
#include "world.h"

static ff_id book_in(world *w, int place, double metres, int64_t pickup_at_ms) {
    ff_command command = booking_of("ana", metres, "");
    command.booking.wishes.pickup_at_ms = pickup_at_ms;
    ff_message reply = world_call(w, place, command);
    assert_int_equal(reply.kind, FF_MESSAGE_RIDE);
    return reply.ride.ride.id;
}

WORLD_TEST(a_scheduled_ride_waits_for_its_riders_ride_in_another_city) {
    ff_id now = book_in(w, WEST, -9000, 0);
    ff_id later = book_in(w, EAST, 20000, w->now_ms + MINUTE_MS);
    world_wait(w, INT64_C(2) * MINUTE_MS);
    assert_string_equal(ledger_live_ride(&w->ledger, "ana")->id.text, now.text);
    world_wait(w, INT64_C(4) * MINUTE_MS); /* The first finds no driver. */
    assert_string_equal(ledger_live_ride(&w->ledger, "ana")->id.text, later.text);
    assert_string_equal(ledger_city_of(&w->ledger, FF_RIDER, "ana"), "east");
}

static ff_zones *rank_by_the_border(void) {
    ff_zones *zones = ff_zones_create();
    ff_zone *rank = add_square_zone(zones, "station", east(500), 100);
    rank->queue_for = rank;
    return zones;
}

WORLD_TEST(a_driver_who_queues_is_not_lent) {
    w->make_zones = rank_by_the_border;
    world_restart(w, MID);
    for (int i = 0; i < 2; i++) {
        world_wait(w, 1000);
        world_ping(w, "queuing", 500);
        world_ping(w, "roaming", 1000);
    }
    book_in(w, WEST, -500, 0);
    world_wait(w, 2000);
    assert_non_null(ledger_claim(&w->ledger, "roaming"));
    assert_string_equal(ledger_city_of(&w->ledger, FF_DRIVER, "queuing"), "mid");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scheduled_ride_waits_for_its_riders_ride_in_another_city),
        cmocka_unit_test(a_driver_who_queues_is_not_lent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
