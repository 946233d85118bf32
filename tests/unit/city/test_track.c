#include "city/track.h"
#include "rig.h"

static const int64_t NOON_MS = 1734952389000;
enum { HOUR_S = 3600 };

/* Both times are seconds from noon: by our clock, and by the device's. */
static ff_ping_verdict follow(ff_track *track, double now_s, double stamp_s, double metres) {
    ff_ping one = {.pose = {east(metres), 90}, .ts_ms = NOON_MS + llround(1000 * stamp_s)};
    return ff_track_follow(track, &one, false, NOON_MS + llround(1000 * now_s), 250);
}

#define assert_at(track, metres)                                                                   \
    assert_near(ff_distance_m((track).pose.point, east(metres)), 0, 0.01)

TEST(the_latest_stamp_wins) {
    ff_track track = {0};
    assert_int_equal(follow(&track, 10, 9, 100), FF_PING_ACCEPTED);
    assert_int_equal(follow(&track, 10, 9, 110), FF_PING_STALE);
    assert_int_equal(follow(&track, 11, 5, 50), FF_PING_STALE);
    assert_at(track, 100);
    assert_int_equal(follow(&track, 14, 13, 140), FF_PING_ACCEPTED);
    assert_null(track.doubt);
}

TEST(a_stamp_from_the_future_freezes_nobody) {
    for (int ahead_s = 10; ahead_s < 100 * HOUR_S; ahead_s *= 2) {
        ff_track track = {0};
        assert_int_equal(follow(&track, 0, ahead_s, 0),
                         ahead_s <= 30 ? FF_PING_ACCEPTED : FF_PING_FUTURE);
        assert_int_equal(follow(&track, 1, 1, 10), FF_PING_ACCEPTED);
        assert_at(track, 10);
    }
}

TEST(a_wrong_clock_is_adopted_and_then_its_correction) {
    for (int wrong_s = -HOUR_S; wrong_s <= HOUR_S; wrong_s += 2 * HOUR_S) {
        ff_track track = {0};
        assert_int_not_equal(follow(&track, 0, wrong_s, 0), FF_PING_ACCEPTED);
        assert_int_not_equal(follow(&track, 4, wrong_s + 4, 40), FF_PING_ACCEPTED);
        assert_int_equal(follow(&track, 8, wrong_s + 8, 80), FF_PING_ACCEPTED);
        assert_int_equal(follow(&track, 12, wrong_s + 12, 120), FF_PING_ACCEPTED);
        assert_int_equal(follow(&track, 13, wrong_s + 10, 100), FF_PING_STALE);
        assert_int_equal(follow(&track, 16, 16, 160), FF_PING_ACCEPTED);
        assert_null(track.doubt);
    }
}

TEST(a_slow_clock_is_adopted_though_its_pings_count_and_a_late_burst_is_not) {
    ff_track slow = {0}, late = {0};
    for (int i = 0; i < 15; i++) {
        assert_int_equal(follow(&slow, 4 * i, 4 * i - 60, 40 * i), FF_PING_ACCEPTED);
        assert_int_equal(follow(&late, i, 4 * i - 100, 40 * i), FF_PING_ACCEPTED);
    }
    assert_int_equal(ff_track_offset_ms(&slow), 60000);
    assert_int_equal(ff_track_offset_ms(&late), 0);
    ff_track_clear(&slow);
    ff_track_clear(&late);
}

TEST(a_backlog_never_moves_the_car_back) {
    ff_track track = {0};
    follow(&track, 600, 600, 6000);
    for (int i = 0; i < 140; i++) {
        assert_int_equal(follow(&track, 600 + i * 0.1, i * 4, i * 40), FF_PING_STALE);
    }
    assert_at(track, 6000);
    ff_track_clear(&track);
}

TEST(one_ping_sent_again_and_again_never_counts) {
    ff_track track = {0};
    follow(&track, 0, 0, 0);
    for (int now_s = 1; now_s < 300; now_s++) {
        assert_int_equal(follow(&track, now_s, 0, 0), FF_PING_STALE);
    }
    ff_track_clear(&track);
}

TEST(a_lone_jump_is_dropped) {
    ff_track track = {0};
    follow(&track, 0, 0, 0);
    assert_int_equal(follow(&track, 4, 4, 50000), FF_PING_JUMP);
    assert_int_equal(follow(&track, 5, 4, 50000), FF_PING_JUMP);
    assert_int_equal(follow(&track, 8, 8, 80), FF_PING_ACCEPTED);
    assert_int_equal(follow(&track, 12, 12, 50000), FF_PING_JUMP);
    assert_int_equal(follow(&track, 16, 16, -50000), FF_PING_JUMP);
    assert_at(track, 80);
    ff_track_clear(&track);
}

TEST(a_confirmed_move_is_followed) {
    ff_track track = {0};
    follow(&track, 0, 0, 0);
    assert_int_equal(follow(&track, 4, 4, 50000), FF_PING_JUMP);
    assert_int_equal(follow(&track, 8, 8, 50040), FF_PING_ACCEPTED);
    assert_at(track, 50040);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_latest_stamp_wins),
        cmocka_unit_test(a_stamp_from_the_future_freezes_nobody),
        cmocka_unit_test(a_wrong_clock_is_adopted_and_then_its_correction),
        cmocka_unit_test(a_slow_clock_is_adopted_though_its_pings_count_and_a_late_burst_is_not),
        cmocka_unit_test(a_backlog_never_moves_the_car_back),
        cmocka_unit_test(one_ping_sent_again_and_again_never_counts),
        cmocka_unit_test(a_lone_jump_is_dropped),
        cmocka_unit_test(a_confirmed_move_is_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
