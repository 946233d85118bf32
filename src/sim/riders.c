#include "sim/riders.h"

#include "base/quantile.h"
#include "base/timers.h"

typedef struct {
    uint32_t number;
    ff_random random;
    int64_t requested_ms;
    /* Drawn at the start, so that they are the same whatever becomes of the ride. */
    double thrift;              /* They book if the share of riders who would is above this. */
    int64_t patience_ms;        /* Zero if it is endless. */
    int64_t second_thoughts_ms; /* After being matched; zero for none. */
    bool was_matched, was_picked_up, was_billed_late;
    int64_t due_ms; /* To cancel or, after the trip, to rate. */
    ff_id ride_id;
    uint32_t version;
    ff_ride_status status; /* FF_RIDE_INVALID until the booking is answered. */
    ff_bill bill;
} rider;

struct ff_riders {
    ff_demand *demand;
    ff_habits habits;
    ff_random seeds;
    ff_wish next;     /* At FF_NEVER if there is none. */
    GHashTable *live; /* By a pointer to their number. */
    ff_timers timers;
    bool winding_up;
    ff_rider_tally tally;
    GArray *waits_s;
};

static void fetch_wish(ff_riders *riders) {
    if (!ff_demand_take(riders->demand, &riders->next)) {
        riders->next.at_ms = FF_NEVER;
    }
}

ff_riders *ff_riders_create(ff_demand *demand, const ff_habits *habits, uint64_t seed) {
    ff_riders *riders = g_new(ff_riders, 1);
    *riders = (ff_riders){.demand = demand,
                          .habits = *habits,
                          .seeds = ff_random_seeded(seed),
                          .live = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, g_free),
                          .waits_s = g_array_new(false, false, sizeof(double))};
    fetch_wish(riders);
    return riders;
}

void ff_riders_destroy(ff_riders *riders) {
    if (riders == NULL) {
        return;
    }
    g_array_unref(riders->waits_s);
    g_hash_table_unref(riders->live);
    ff_timers_clear(&riders->timers);
    g_free(riders);
}

static void book(ff_riders *riders, const ff_wish *wish, int64_t now_ms, ff_act *out) {
    rider *self = g_new(rider, 1);
    *self = (rider){.number = (uint32_t)riders->tally.requests++,
                    .random = ff_random_seeded(ff_random_bits(&riders->seeds)),
                    .requested_ms = now_ms,
                    .due_ms = FF_NEVER};
    const ff_habits *habits = &riders->habits;
    self->thrift = ff_random_between(&self->random, 0, 1);
    self->patience_ms = ff_span_draw_ms(habits->patience, &self->random);
    if (ff_random_chance(&self->random, habits->rider_cancel_chance)) {
        self->second_thoughts_ms = MAX(ff_span_draw_ms(habits->second_thoughts, &self->random), 1);
    }
    g_hash_table_insert(riders->live, &self->number, self);
    *out = (ff_act){.kind = FF_ACT_BOOK,
                    .person = self->number,
                    .pickup = wish->pickup,
                    .destination = wish->destination};
}

static void rate_and_leave(ff_riders *riders, rider *self, ff_act *out) {
    out->kind = FF_ACT_RATE_DRIVER;
    out->stars = ff_habits_draw_stars(&riders->habits, &self->random);
    riders->tally.fares_cents += self->bill.fare_cents;
    riders->tally.billed_m += self->bill.distance_m;
    riders->tally.surged += self->bill.surged;
    riders->tally.fares_provisional += self->bill.status != FF_BILL_FINAL;
    g_hash_table_remove(riders->live, &out->person);
}

bool ff_riders_act(ff_riders *riders, int64_t now_ms, ff_act *out) {
    ff_timer timer;
    while (ff_timers_take(&riders->timers, now_ms, &timer)) {
        rider *self = g_hash_table_lookup(riders->live, &timer.subject);
        if (self != NULL && self->due_ms == timer.due_ms) {
            self->due_ms = FF_NEVER;
            *out = (ff_act){
                .kind = FF_ACT_RIDER_CANCEL, .person = self->number, .target = self->ride_id};
            if (self->status == FF_RIDE_COMPLETED) {
                rate_and_leave(riders, self, out);
            }
            return true;
        }
    }
    if (riders->next.at_ms > now_ms) {
        return false;
    }
    book(riders, &riders->next, now_ms, out);
    fetch_wish(riders);
    return true;
}

bool ff_riders_summon(ff_riders *riders, ff_point near, int64_t now_ms, ff_act *out) {
    ff_wish wish;
    if (riders->next.at_ms == FF_NEVER || !ff_demand_wish_near(riders->demand, near, &wish)) {
        return false;
    }
    book(riders, &wish, now_ms, out);
    return true;
}

int64_t ff_riders_next_ms(const ff_riders *riders) {
    return MIN(riders->next.at_ms, ff_timers_next_ms(&riders->timers));
}

bool ff_riders_hear_quote(ff_riders *riders, uint32_t number, double surge) {
    const rider *self = g_hash_table_lookup(riders->live, &number);
    if (self->thrift < pow(surge, -riders->habits.elasticity)) {
        return true;
    }
    riders->tally.priced_out++;
    g_hash_table_remove(riders->live, &number);
    return false;
}

static int64_t choose_due_ms(const ff_riders *riders, const rider *self, int64_t now_ms) {
    if (self->status == FF_RIDE_INVALID || self->status == FF_RIDE_IN_PROGRESS) {
        return FF_NEVER;
    }
    if (riders->winding_up || self->bill.status == FF_BILL_FINAL) {
        return now_ms;
    }
    if (self->status == FF_RIDE_MATCHED && self->second_thoughts_ms > 0) {
        return now_ms + self->second_thoughts_ms;
    }
    if (self->status <= FF_RIDE_MATCHED && self->patience_ms > 0) {
        return MAX(now_ms, self->requested_ms + (self->was_matched ? 2 : 1) * self->patience_ms);
    }
    return FF_NEVER;
}

static void reconsider(ff_riders *riders, rider *self, int64_t now_ms) {
    self->due_ms = choose_due_ms(riders, self, now_ms);
    if (self->due_ms != FF_NEVER) {
        ff_timers_add(&riders->timers, self->due_ms, self->number);
    }
}

/* The ride is NULL if it was refused or lost. */
static void count_end(ff_riders *riders, const ff_ride_news *ride) {
    ff_ride_status status = ride != NULL ? ride->status : FF_RIDE_INVALID;
    riders->tally.served += status == FF_RIDE_COMPLETED;
    riders->tally.cancelled += status == FF_RIDE_CANCELLED;
    riders->tally.no_drivers_found += status == FF_RIDE_NO_DRIVERS_FOUND;
    riders->tally.failed += status == FF_RIDE_INVALID;
    riders->tally.wound_up += riders->winding_up;
    riders->tally.fees_cents += status == FF_RIDE_CANCELLED ? ride->bill.fare_cents : 0;
    riders->tally.fares_late += status == FF_RIDE_COMPLETED && ride->bill.status != FF_BILL_FINAL;
}

bool ff_riders_hear_ride(ff_riders *riders, uint32_t number, const ff_ride_news *ride,
                         int64_t now_ms) {
    rider *self = g_hash_table_lookup(riders->live, &number);
    if (self == NULL || (ride != NULL && ride->version <= self->version)) {
        return self != NULL;
    }
    bool over = ride == NULL || !ff_ride_is_live(ride->status);
    if (over && self->status != FF_RIDE_COMPLETED) {
        count_end(riders, ride);
        self->was_billed_late = ride != NULL && ride->bill.status != FF_BILL_FINAL;
    }
    if (over && (ride == NULL || ride->status != FF_RIDE_COMPLETED)) {
        g_hash_table_remove(riders->live, &number);
        return false;
    }
    self->ride_id = ride->id;
    self->version = ride->version;
    self->bill = ride->bill;
    if (ride->status == self->status && !over) {
        return true;
    }
    self->status = ride->status;
    self->was_matched |= self->status == FF_RIDE_MATCHED;
    if (self->status == FF_RIDE_IN_PROGRESS && !self->was_picked_up) {
        self->was_picked_up = true;
        double wait_s = (double)(now_ms - self->requested_ms) / 1000;
        g_array_append_val(riders->waits_s, wait_s);
    }
    reconsider(riders, self, now_ms);
    return true;
}

void ff_riders_rewind(ff_riders *riders, uint32_t number) {
    rider *self = g_hash_table_lookup(riders->live, &number);
    if (self == NULL) {
        return;
    }
    if (self->status == FF_RIDE_COMPLETED) {
        riders->tally.served--;
        riders->tally.fares_late -= self->was_billed_late;
    }
    self->version = 0;
    self->status = FF_RIDE_INVALID;
    self->due_ms = FF_NEVER;
}

void ff_riders_wind_up(ff_riders *riders, int64_t now_ms) {
    riders->winding_up = true;
    riders->next.at_ms = FF_NEVER;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, riders->live);
    for (void *self; g_hash_table_iter_next(&iterator, NULL, &self);) {
        reconsider(riders, self, now_ms);
    }
}

int64_t ff_riders_next_wish_ms(const ff_riders *riders) {
    return riders->next.at_ms;
}

bool ff_riders_are_done(const ff_riders *riders) {
    return riders->next.at_ms == FF_NEVER && g_hash_table_size(riders->live) == 0;
}

ff_rider_tally ff_riders_tally(const ff_riders *riders) {
    ff_rider_tally tally = riders->tally;
    tally.live = tally.requests - tally.served - tally.cancelled - tally.no_drivers_found -
                 tally.priced_out - tally.failed;
    return tally;
}

ff_waits ff_riders_waits(ff_riders *riders) {
    if (riders->waits_s->len == 0) {
        return (ff_waits){0};
    }
    ff_sort_values(riders->waits_s);
    return (ff_waits){ff_mean(riders->waits_s), ff_sorted_quantile(riders->waits_s, 0.95)};
}
