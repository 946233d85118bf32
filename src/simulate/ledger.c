#include "simulate/ledger.h"

#include "base/check.h"

#define NO_FATE FF_FATE_COUNT

struct ff_ledger {
    GArray *riders, *samples;
    ff_outcome outcome;
    uint32_t waiting;
};

ff_ledger *ff_ledger_create(uint32_t driver_count, int64_t step_ms) {
    ff_ledger *ledger = g_new(ff_ledger, 1);
    *ledger = (ff_ledger){.riders = g_array_new(false, false, sizeof(ff_rider_outcome)),
                          .samples = g_array_new(false, false, sizeof(ff_sample)),
                          .outcome = {.driver_count = driver_count,
                                      .drivers = g_new0(ff_driver_outcome, driver_count),
                                      .step_ms = step_ms}};
    return ledger;
}

static ff_rider_outcome *rider_at(ff_ledger *ledger, uint32_t number) {
    FF_CHECK(number < ledger->riders->len);
    return &g_array_index(ledger->riders, ff_rider_outcome, number);
}

static double seconds(int64_t from_ms, int64_t to_ms) {
    return (double)(to_ms - from_ms) / 1000;
}

void ff_ledger_request(ff_ledger *ledger, ff_wish wish) {
    ff_rider_outcome rider = {.at_ms = wish.at_ms,
                              .pickup = wish.pickup,
                              .destination = wish.destination,
                              .fate = NO_FATE,
                              .surge = 1,
                              .matched_ms = -1,
                              .eta_s = -1,
                              .took_s = -1,
                              .quoted_trip_s = -1,
                              .trip_s = -1};
    g_array_append_val(ledger->riders, rider);
    ledger->waiting++;
}

void ff_ledger_quote(ff_ledger *ledger, uint32_t number, double surge, double trip_s) {
    rider_at(ledger, number)->surge = surge;
    rider_at(ledger, number)->quoted_trip_s = trip_s;
}

/* A rider who is picked up has stopped waiting too. */
void ff_ledger_leave(ff_ledger *ledger, uint32_t number, ff_fate fate, int64_t now_ms) {
    ff_rider_outcome *rider = rider_at(ledger, number);
    FF_CHECK(rider->fate == NO_FATE);
    rider->fate = fate;
    rider->wait_s = seconds(rider->at_ms, now_ms);
    ledger->waiting--;
}

void ff_ledger_match(ff_ledger *ledger, uint32_t number, ff_match match, int64_t now_ms) {
    ff_rider_outcome *rider = rider_at(ledger, number);
    rider->matched_ms = now_ms;
    rider->driver = match.driver;
    rider->car = match.car;
    rider->eta_s = match.eta_ms / 1000.0;
    rider->took_s = -1;
    ledger->outcome.queued += match.queued;
}

void ff_ledger_ride(ff_ledger *ledger, uint32_t number, const ff_ride_news *ride, int64_t now_ms) {
    static const ff_fate fates[FF_RIDE_STATUS_COUNT] = {
        [FF_RIDE_IN_PROGRESS] = FF_FATE_SERVED,
        [FF_RIDE_CANCELLED] = FF_FATE_ABANDONED,
        [FF_RIDE_NO_DRIVERS_FOUND] = FF_FATE_NO_DRIVER,
    };
    ff_rider_outcome *rider = rider_at(ledger, number);
    if (ride->status == FF_RIDE_ARRIVED) {
        rider->took_s = seconds(rider->matched_ms, now_ms);
    } else if (ride->status == FF_RIDE_COMPLETED) {
        if (rider->trip_s < 0) {
            rider->trip_s = seconds(rider->at_ms, now_ms) - rider->wait_s;
        }
        if (ride->bill.status == FF_BILL_FINAL) {
            ledger->outcome.drivers[rider->driver].trips++;
            ledger->outcome.drivers[rider->driver].fares_cents += ride->bill.fare_cents;
        }
    } else if (ride->status >= FF_RIDE_IN_PROGRESS) {
        ff_ledger_leave(ledger, number, fates[ride->status], now_ms);
    }
}

void ff_ledger_violation(ff_ledger *ledger, const char *literal) {
    if (ledger->outcome.violations++ == 0) {
        ledger->outcome.first_violation = literal;
    }
}

int64_t ff_ledger_sample_due_ms(const ff_ledger *ledger) {
    return (ledger->samples->len + 1) * ledger->outcome.step_ms;
}

uint32_t ff_ledger_waiting(const ff_ledger *ledger) {
    return ledger->waiting;
}

void ff_ledger_sample(ff_ledger *ledger, const ff_drivers *drivers, double surge_max) {
    ff_driver_census census = ff_drivers_census(drivers);
    ff_sample sample = {.waiting = ledger->waiting,
                        .online = census.online,
                        .to_pickup = census.to_pickup,
                        .on_trip = census.on_trip,
                        .surge_max = surge_max};
    g_array_append_val(ledger->samples, sample);
}

static void enter_drivers(ff_outcome *outcome, const ff_drivers *drivers, int64_t now_ms) {
    ff_driver_tally tally = ff_drivers_tally(drivers);
    outcome->offers = tally.offers;
    outcome->offers_refused = tally.refused;
    outcome->offers_ignored = tally.ignored;
    outcome->outages = tally.outages;
    outcome->suggestions = tally.suggestions;
    outcome->suggestions_followed = tally.suggestions_followed;
    outcome->loaded_km = tally.driven_m[FF_CARRYING] / 1000;
    outcome->empty_km = ff_driven_empty_m(&tally) / 1000;
    outcome->pickup_km = tally.driven_m[FF_FETCHING] / 1000;
    outcome->reposition_km = tally.driven_m[FF_REPOSITIONING] / 1000;
    outcome->cruise_km = tally.driven_m[FF_CRUISING] / 1000;
    for (uint32_t i = 0; i < outcome->driver_count; i++) {
        outcome->drivers[i].online_s = seconds(0, ff_drivers_worked_ms(drivers, i, now_ms));
    }
}

ff_outcome ff_ledger_close(ff_ledger *ledger, const ff_drivers *drivers, int64_t now_ms) {
    for (uint32_t i = 0; i < ledger->riders->len; i++) {
        const ff_rider_outcome *rider = rider_at(ledger, i);
        if (rider->fate == NO_FATE || (rider->fate == FF_FATE_SERVED && rider->trip_s < 0)) {
            ff_ledger_violation(ledger, "a ride never ended");
        }
        if (rider->fate == NO_FATE) {
            ff_ledger_leave(ledger, i, FF_FATE_FAILED, now_ms);
        }
    }
    ff_ledger_sample(ledger, drivers, 1);
    ff_outcome outcome = ledger->outcome;
    outcome.duration_ms = now_ms;
    outcome.requests = ledger->riders->len;
    outcome.riders = (ff_rider_outcome *)g_array_free(ledger->riders, false);
    outcome.sample_count = ledger->samples->len;
    outcome.samples = (ff_sample *)g_array_free(ledger->samples, false);
    g_free(ledger);
    enter_drivers(&outcome, drivers, now_ms);
    ff_outcome_sum_up(&outcome);
    return outcome;
}
