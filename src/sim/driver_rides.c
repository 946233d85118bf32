/* How a driver answers offers, and sees a ride through. */
#include "sim/cabbie.h"

void ff_drivers_hear_offer(ff_drivers *drivers, uint32_t number, const ff_id *offer_id,
                           int64_t now_ms) {
    ff_cabbie *self = ff_drivers_at(drivers, number);
    if (ff_id_equal(offer_id, &self->offer_id)) {
        return;
    }
    self->offer_id = *offer_id;
    drivers->tally.offers++;
    int64_t thinking_ms = ff_span_draw_ms(drivers->habits.thinking, &self->random);
    bool ignores = ff_random_chance(&self->random, drivers->habits.ignore_chance);
    drivers->tally.ignored += ignores;
    ff_cabbie_appoint(drivers, self, FF_ANSWER, ignores ? FF_NEVER : now_ms + thinking_ms);
}

void ff_drivers_hear_offer_closed(ff_drivers *drivers, uint32_t number, const ff_id *offer_id) {
    ff_cabbie *self = ff_drivers_at(drivers, number);
    if (ff_id_equal(offer_id, &self->offer_id)) {
        ff_cabbie_appoint(drivers, self, FF_ANSWER, FF_NEVER);
    }
}

void ff_cabbie_answer(ff_drivers *drivers, ff_cabbie *self, ff_act *out) {
    bool refuses =
        drivers->winding_up || ff_random_chance(&self->random, drivers->habits.refuse_chance);
    drivers->tally.refused += refuses;
    out->kind = refuses ? FF_ACT_REJECT : FF_ACT_ACCEPT;
    out->target = self->offer_id;
}

void ff_cabbie_step(ff_drivers *drivers, const ff_cabbie *self, ff_act *out) {
    static const ff_act_kind next[FF_RIDE_STATUS_COUNT] = {
        [FF_RIDE_MATCHED] = FF_ACT_ARRIVE,
        [FF_RIDE_ARRIVED] = FF_ACT_PICK_UP,
        [FF_RIDE_IN_PROGRESS] = FF_ACT_COMPLETE,
    };
    drivers->tally.cancelled += self->cancelling && !drivers->winding_up;
    out->kind = self->cancelling ? FF_ACT_DRIVER_CANCEL : next[self->status];
    out->target = self->ride_id;
}

void ff_cabbie_rate(const ff_drivers *drivers, ff_cabbie *self, ff_act *out) {
    out->kind = FF_ACT_RATE_RIDER;
    out->target = self->driven_id;
    out->stars = ff_habits_draw_stars(&drivers->habits, &self->random);
}

static void hurry(ff_drivers *drivers, ff_cabbie *self, int64_t now_ms) {
    self->cancelling = self->status != FF_RIDE_IN_PROGRESS;
    self->outage_ends_ms = now_ms;
    ff_cabbie_appoint(drivers, self, FF_NETWORK, self->cut_off ? now_ms : FF_NEVER);
    ff_cabbie_appoint(drivers, self, FF_STEP,
                      ff_cabbie_is_idle(self) ? FF_NEVER : now_ms + self->cut_off);
    for (ff_appointment what = FF_ANSWER; what <= FF_RATING; what++) {
        if (self->cut_off && self->due_ms[what] != FF_NEVER) {
            ff_cabbie_appoint(drivers, self, what, now_ms + 1);
        }
    }
}

/* Sets about the stage that the ride has reached, and returns when it will be done. */
static int64_t begin_stage(ff_drivers *drivers, ff_cabbie *self, const ff_ride_news *ride,
                           int64_t now_ms) {
    if (ride->status == FF_RIDE_ARRIVED) {
        return now_ms + ff_span_draw_ms(drivers->habits.boarding, &self->random);
    }
    bool is_trip = ride->status == FF_RIDE_IN_PROGRESS;
    int64_t there_ms = ff_cabbie_set_out(drivers, self, is_trip ? FF_CARRYING : FF_FETCHING,
                                         is_trip ? ride->destination : ride->pickup, now_ms);
    ff_cabbie_risk_outage(drivers, self, now_ms, there_ms);
    self->cancelling =
        !is_trip && ff_random_chance(&self->random, drivers->habits.driver_cancel_chance);
    double share = self->cancelling ? ff_random_between(&self->random, 0, 1) : 1;
    return now_ms + (int64_t)((double)(there_ms - now_ms) * share);
}

void ff_drivers_hear_ride(ff_drivers *drivers, uint32_t number, const ff_ride_news *ride,
                          int64_t now_ms) {
    ff_cabbie *self = ff_drivers_at(drivers, number);
    bool holds = ride != NULL && ff_ride_has_driver(ride->status) && !ride->queued;
    ff_ride_status status = holds ? ride->status : FF_RIDE_INVALID;
    bool concerns_current = ride == NULL || ff_id_equal(&ride->id, &self->ride_id);
    if (concerns_current ? status == self->status : !holds) {
        return;
    }
    ff_cabbie_stop(drivers, self, now_ms);
    drivers->tally.busy += holds - !ff_cabbie_is_idle(self);
    /* A trip can end in only one way, so the driver need not have heard how. */
    if (self->status == FF_RIDE_IN_PROGRESS) {
        self->driven_id = self->ride_id;
        ff_cabbie_appoint(drivers, self, FF_RATING, now_ms);
    }
    self->status = status;
    self->cancelling = false;
    self->suggested = (ff_point){0};
    ff_cabbie_clock(drivers, self, now_ms);
    if (holds) {
        self->ride_id = ride->id;
    }
    if (drivers->winding_up) {
        hurry(drivers, self, now_ms);
    } else if (holds) {
        ff_cabbie_appoint(drivers, self, FF_STEP, begin_stage(drivers, self, ride, now_ms));
    } else {
        ff_cabbie_rest(drivers, self, now_ms);
    }
}

void ff_drivers_repeat_step(ff_drivers *drivers, uint32_t number, int64_t now_ms) {
    ff_cabbie *self = ff_drivers_at(drivers, number);
    if (!ff_cabbie_is_idle(self) && self->due_ms[FF_STEP] == FF_NEVER) {
        ff_cabbie_appoint(drivers, self, FF_STEP, now_ms);
    }
}

void ff_drivers_wind_up(ff_drivers *drivers, int64_t now_ms) {
    drivers->winding_up = true;
    for (ff_cabbie *self = drivers->all; self < drivers->all + drivers->count; self++) {
        /* Whoever has just taken a step hurries when its news comes. */
        if (self->due_ms[FF_STEP] != FF_NEVER) {
            hurry(drivers, self, now_ms);
        }
    }
}
