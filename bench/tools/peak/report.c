#include "report.h"

#include "result.h"

static double wait_ms(const peak_ride *ride, double ended_ms) {
    return (isnan(ended_ms) ? peak_rides_now_ms(ride->all) : ended_ms) - ride->due_ms;
}

static void add_waits(bench_result result, const peak_rides *rides, bool of_burst) {
    g_autoptr(GArray) replies = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) offers = g_array_new(false, false, sizeof(double));
    for (const peak_ride *ride = rides->items; ride < rides->items + rides->count; ride++) {
        if (ride->is_of_burst == of_burst) {
            g_array_append_vals(replies, &(double){wait_ms(ride, ride->booked_ms)}, 1);
            g_array_append_vals(offers, &(double){wait_ms(ride, ride->offered_ms)}, 1);
        }
    }
    bench_result_add_spread(result, of_burst ? "burst_reply_ms" : "reply_ms", replies);
    bench_result_add_spread(result, of_burst ? "burst_offer_ms" : "offer_ms", offers);
}

/* Of the bookings that were due in each second, the longest wait for an offer. */
static void add_course(bench_result result, const peak_rides *rides, int seconds) {
    int64_t *longest_ms = g_new0(int64_t, seconds);
    for (const peak_ride *ride = rides->items; ride < rides->items + rides->count; ride++) {
        int64_t *longest = &longest_ms[(size_t)(ride->due_ms / 1000)];
        *longest = MAX(*longest, llround(wait_ms(ride, ride->offered_ms)));
    }
    yyjson_mut_obj_add_val(result.doc, result.root, "longest_offer_ms",
                           yyjson_mut_arr_with_sint64(result.doc, longest_ms, (size_t)seconds));
    g_free(longest_ms);
}

static size_t count_late(const peak_rides *rides, int promise_ms) {
    size_t count = 0;
    for (const peak_ride *ride = rides->items; ride < rides->items + rides->count; ride++) {
        count += !ride->is_of_burst && wait_ms(ride, ride->offered_ms) > promise_ms;
    }
    return count;
}

void peak_report(const peak_rides *rides, const peak_plan *plan, uint64_t console_frames) {
    bench_result result = bench_result_start();
    bench_result_add(result, "bookings", (double)rides->count);
    bench_result_add(result, "booked", (double)rides->taken[PEAK_BOOK]);
    bench_result_add(result, "offers", (double)rides->offers);
    bench_result_add(result, "completed", (double)rides->taken[PEAK_COMPLETE]);
    bench_result_add(result, "late", (double)count_late(rides, plan->promise_ms));
    bench_result_add(result, "failed", (double)rides->failed);
    bench_result_add(result, "repeats", (double)rides->repeats);
    bench_result_add(result, "pings", (double)rides->fleet->sent);
    bench_result_add(result, "pings_accepted", (double)rides->fleet->accepted);
    bench_result_add(result, "driven_m", round(rides->driven_m));
    bench_result_add(result, "metered_m", rides->metered_m);
    bench_result_add(result, "console_frames", (double)console_frames);
    add_waits(result, rides, false);
    add_waits(result, rides, true);
    add_course(result, rides, plan->seconds);
    bench_result_print(result);
}
