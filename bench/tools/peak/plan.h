/* What a city's peak consists of. Times count from the first booking. */
#ifndef FF_BENCH_PEAK_PLAN_H
#define FF_BENCH_PEAK_PLAN_H

typedef struct {
    int drivers;
    int seconds;        /* For so long riders book. */
    int bookings_per_s; /* Outside the burst. */
    int burst_at_s, burst_s, burst_per_s;
    int trip_s;     /* From pickup to destination, give or take a quarter. */
    int patience_s; /* After the last booking, for the rides to end. */
    int promise_ms; /* Outside the burst, a first offer that takes longer is late. */
    int consoles;
} peak_plan;

#endif
