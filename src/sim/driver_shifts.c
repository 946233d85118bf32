/* Who is on duty, and for how long each has worked. */
#include "base/check.h"
#include "sim/cabbie.h"

static bool is_working(const ff_drivers *drivers, const ff_cabbie *self) {
    return !ff_cabbie_is_idle(self) || (self->on_duty && !drivers->dozing);
}

static int64_t worked_ms(const ff_cabbie *self, int64_t now_ms) {
    return self->worked_ms + now_ms - MIN(self->working_since_ms, now_ms);
}

void ff_cabbie_clock(const ff_drivers *drivers, ff_cabbie *self, int64_t now_ms) {
    self->worked_ms = worked_ms(self, now_ms);
    self->working_since_ms = is_working(drivers, self) ? now_ms : FF_NEVER;
}

int64_t ff_drivers_worked_ms(const ff_drivers *drivers, uint32_t number, int64_t now_ms) {
    FF_CHECK(number < drivers->count);
    return worked_ms(&drivers->all[number], now_ms);
}

static void reconsider(ff_drivers *drivers, ff_cabbie *self, int64_t now_ms) {
    ff_cabbie_clock(drivers, self, now_ms);
    if (ff_cabbie_is_idle(self)) {
        ff_cabbie_stop(drivers, self, now_ms);
        ff_cabbie_rest(drivers, self, now_ms);
    }
}

static void set_duty(ff_drivers *drivers, uint32_t place, bool on_duty, int64_t now_ms) {
    ff_cabbie *self = &drivers->all[place % drivers->count];
    self->on_duty = on_duty;
    ff_cabbie_appoint(drivers, self, FF_DUTY, now_ms);
    reconsider(drivers, self, now_ms);
}

void ff_drivers_staff(ff_drivers *drivers, uint32_t on_duty, int64_t now_ms) {
    FF_CHECK(on_duty <= drivers->count);
    for (; drivers->on_duty < on_duty; drivers->on_duty++) {
        set_duty(drivers, drivers->first_on_duty + drivers->on_duty, true, now_ms);
    }
    for (; drivers->on_duty > on_duty; drivers->on_duty--) {
        set_duty(drivers, drivers->first_on_duty, false, now_ms);
        drivers->first_on_duty = (drivers->first_on_duty + 1) % drivers->count;
    }
}

void ff_drivers_doze(ff_drivers *drivers, bool dozing, int64_t now_ms) {
    drivers->dozing = dozing;
    for (ff_cabbie *self = drivers->all; self < drivers->all + drivers->count; self++) {
        reconsider(drivers, self, now_ms);
    }
}

ff_driver_census ff_drivers_census(const ff_drivers *drivers) {
    ff_driver_census census = {0};
    for (const ff_cabbie *self = drivers->all; self < drivers->all + drivers->count; self++) {
        census.online += self->on_duty || !ff_cabbie_is_idle(self);
        census.to_pickup += self->status == FF_RIDE_MATCHED || self->status == FF_RIDE_ARRIVED;
        census.on_trip += self->status == FF_RIDE_IN_PROGRESS;
    }
    return census;
}

double ff_shifts_share(const ff_shifts *shifts, double minute_of_day) {
    enum { DAY_MIN = 24 * 60 };
    if (shifts->count == 0) {
        return 1;
    }
    size_t passed = 0;
    while (passed < shifts->count && (double)shifts->points[passed].at_min <= minute_of_day) {
        passed++;
    }
    size_t last = (passed + shifts->count - 1) % shifts->count, next = passed % shifts->count;
    double last_min = (double)shifts->points[last].at_min - (passed == 0 ? DAY_MIN : 0);
    double next_min = (double)shifts->points[next].at_min + (passed == shifts->count ? DAY_MIN : 0);
    double along = (minute_of_day - last_min) / (next_min - last_min);
    return (1 - along) * shifts->points[last].share + along * shifts->points[next].share;
}
