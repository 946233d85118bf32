#include "base/random.h"
#include "bus/contacts.h"
#include "testing.h"

enum { A, B };
static const ff_id ids[] = {{"a"}, {"b"}}, everyone;

static ff_contacts *nodes[2];
static GArray *lost;

static ff_frame stamp(int from, const ff_id *to, size_t parcel_count) {
    ff_frame frame = {.parcel_count = parcel_count};
    ff_contacts_stamp(nodes[from], to, &frame);
    return frame;
}

static ff_hearing pass(int from, ff_frame frame, int64_t now_ms) {
    return ff_contacts_hear(nodes[!from], &frame, now_ms);
}

static ff_hearing beat(int from, int64_t now_ms) {
    return pass(from, stamp(from, &everyone, 0), now_ms);
}

static bool reaches(int from, const char *box, ff_lane lane) {
    return ff_contacts_reach(nodes[from], &ids[!from], box, lane);
}

static int meet(G_GNUC_UNUSED void **state) {
    lost = g_array_new(false, false, sizeof(ff_id));
    nodes[A] = ff_contacts_create(&ids[A]);
    nodes[B] = ff_contacts_create(&ids[B]);
    stamp(A, &everyone, 5); /* Before the other listened. */
    assert_false(reaches(A, "", FF_LANE_MAIN));
    assert_int_equal(beat(A, 0), FF_HEARD_NEWCOMER);
    assert_int_equal(beat(B, 0), FF_HEARD_NEWCOMER);
    assert_true(reaches(A, "", FF_LANE_MAIN));
    return 0;
}

static int part(G_GNUC_UNUSED void **state) {
    ff_contacts_destroy(nodes[A]);
    ff_contacts_destroy(nodes[B]);
    g_array_unref(lost);
    return 0;
}

static void assert_settled(int64_t now_ms) {
    assert_int_equal(beat(A, now_ms), FF_HEARD_AS_EXPECTED);
    assert_int_equal(beat(B, now_ms), FF_HEARD_AS_EXPECTED);
}

TEST(a_lost_last_parcel_shows_in_the_next_heartbeat_on_both_sides) {
    stamp(A, &ids[B], 1);
    assert_int_equal(beat(A, 1), FF_HEARD_AFTER_LOSS);
    assert_int_equal(beat(B, 1), FF_HEARD_AFTER_LOSS);
    assert_settled(2);
}

/* Against a model that sees every frame. */
TEST(every_gap_is_seen_by_the_next_frame_and_nothing_else_is) {
    ff_random random = ff_random_seeded(1);
    bool has_gap[2] = {0}, owes_word[2] = {0};
    for (int step = 0; step < 20000; step++) {
        int from = ff_random_chance(&random, 0.5);
        size_t count = ff_random_below(&random, 3);
        ff_frame frame =
            stamp(from, ff_random_chance(&random, 0.5) ? &ids[!from] : &everyone, count);
        if (ff_random_chance(&random, 0.2)) {
            has_gap[from] |= count > 0;
            continue;
        }
        assert_int_equal(pass(from, frame, step), has_gap[from] || owes_word[from]
                                                      ? FF_HEARD_AFTER_LOSS
                                                      : FF_HEARD_AS_EXPECTED);
        owes_word[!from] |= has_gap[from];
        has_gap[from] = owes_word[from] = false;
    }
}

TEST(a_silent_node_is_lost_once_and_is_told_when_it_is_back) {
    ff_contacts_expire(nodes[A], FF_SILENCE_MS - 1, lost);
    assert_int_equal(lost->len, 0);
    ff_contacts_expire(nodes[A], FF_SILENCE_MS, lost);
    ff_contacts_expire(nodes[A], 2000, lost);
    ff_contacts_lose_all(nodes[A], lost);
    assert_int_equal(lost->len, 1);
    assert_string_equal(g_array_index(lost, ff_id, 0).text, "b");
    assert_false(reaches(A, "", FF_LANE_MAIN));

    assert_int_equal(beat(B, 2001), FF_HEARD_NEWCOMER);
    assert_true(reaches(A, "", FF_LANE_MAIN));
    assert_int_equal(beat(A, 2001), FF_HEARD_AFTER_LOSS);
    assert_settled(2002);
}

TEST(a_node_that_was_forgotten_comes_back_with_a_loss) {
    pass(A, stamp(A, &ids[B], 2), 0);
    pass(B, stamp(B, &ids[A], 3), 0);
    ff_contacts_expire(nodes[A], FF_SILENCE_MS, lost);
    ff_contacts_expire(nodes[A], FF_FORGET_MS, lost);
    assert_int_equal(stamp(A, &everyone, 0).tally_count, 0);
    assert_int_equal(beat(A, FF_FORGET_MS), FF_HEARD_AFTER_LOSS);
    assert_int_equal(beat(B, FF_FORGET_MS), FF_HEARD_AFTER_LOSS);
    assert_int_equal(beat(A, FF_FORGET_MS), FF_HEARD_AFTER_LOSS);
    assert_settled(FF_FORGET_MS);
}

TEST(a_frame_that_a_new_connection_overtook_is_ignored) {
    ff_frame late = stamp(A, &ids[B], 1);
    ff_frame_tally tally = late.tallies[0];
    late.tallies = &tally;
    ff_contacts_lose_all(nodes[A], lost);
    assert_int_equal(beat(A, 1), FF_HEARD_AFTER_LOSS);
    assert_int_equal(pass(A, late, 1), FF_HEARD_TOO_LATE);
    assert_int_equal(beat(B, 1), FF_HEARD_AFTER_LOSS);
    assert_settled(2);
}

TEST(a_goodbye_is_a_loss_that_no_silence_repeats) {
    assert_int_equal(pass(B, (ff_frame){.node = ids[B], .is_goodbye = true}, 1),
                     FF_HEARD_AFTER_LOSS);
    assert_false(reaches(A, "", FF_LANE_MAIN));
    ff_contacts_expire(nodes[A], FF_SILENCE_MS + 1, lost);
    assert_int_equal(lost->len, 0);
}

TEST(a_backlog_closes_one_mailbox_until_the_next_frame) {
    ff_frame frame = stamp(B, &everyone, 0);
    frame.backlogs = (ff_frame_backlog[]){{"porto", false}, {"braga", true}};
    frame.backlog_count = 2;
    pass(B, frame, 1);
    assert_false(reaches(A, "porto", FF_LANE_PINGS));
    assert_true(reaches(A, "porto", FF_LANE_MAIN));
    assert_false(reaches(A, "braga", FF_LANE_MAIN));
    assert_true(reaches(A, "faro", FF_LANE_PINGS));
    beat(B, 2);
    assert_true(reaches(A, "braga", FF_LANE_PINGS));
}

TEST(the_number_of_nodes_is_bounded) {
    for (int count = 1; count <= FF_CONTACTS_MAX; count++) {
        ff_frame frame = {0};
        g_snprintf(frame.node.text, sizeof frame.node.text, "n%d", count);
        assert_int_equal(pass(B, frame, 1),
                         count < FF_CONTACTS_MAX ? FF_HEARD_NEWCOMER : FF_HEARD_TOO_MANY);
    }
}

#define MEETING(test) cmocka_unit_test_setup_teardown(test, meet, part)

int main(void) {
    const struct CMUnitTest tests[] = {
        MEETING(a_lost_last_parcel_shows_in_the_next_heartbeat_on_both_sides),
        MEETING(every_gap_is_seen_by_the_next_frame_and_nothing_else_is),
        MEETING(a_silent_node_is_lost_once_and_is_told_when_it_is_back),
        MEETING(a_node_that_was_forgotten_comes_back_with_a_loss),
        MEETING(a_frame_that_a_new_connection_overtook_is_ignored),
        MEETING(a_goodbye_is_a_loss_that_no_silence_repeats),
        MEETING(a_backlog_closes_one_mailbox_until_the_next_frame),
        MEETING(the_number_of_nodes_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
