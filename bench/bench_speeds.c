/* How well and at what cost the live speeds follow a simulated fleet:
 * bench_speeds MAP CARS [LIVE_CARS] */
#include "../tests/unit/speeds/convoy.h"
#include "maps/map_file.h"

#include <stdio.h>
#include <time.h>

enum { SETTLING_MINUTES = 15, JAM_MINUTES = 10, SHOWN_MINUTES = 5 };

static const ff_road_options OPTIONS = {.speed_factor = 1, .snap_m = 500};
static const double JAM_M = 150, JAM_SLOWNESS = 8;

typedef struct {
    const ff_roads *roads;
    ff_speed_rules rules;
    uint32_t car_count;
} bench;

static double even(G_GNUC_UNUSED const ff_segment *segment) {
    return 1;
}

static double by_class(const ff_segment *segment) {
    return segment->road_class <= FF_ROAD_SECONDARY ? 2.2 : 1.4;
}

static void settle(const bench *run, const char *name, double (*slowness)(const ff_segment *),
                   convoy_plan plan) {
    convoy c = convoy_create(run->roads, run->rules, plan);
    for (uint32_t link = 0; link < 2 * run->roads->graph.segment_count; link++) {
        c.slowness[link] = slowness(ff_link_segment(&run->roads->graph, link));
    }
    errors before = convoy_errors(&c);
    double spent_ms = 0;
    unsigned changes = 0;
    ff_speed_report report = {0};
    for (int minute = 0; minute < SETTLING_MINUTES; minute++) {
        ff_probes *probes = convoy_drive_minute(&c);
        clock_t began = clock();
        report = ff_live_speeds_update(c.speeds, probes);
        spent_ms += 1000.0 * (double)(clock() - began) / CLOCKS_PER_SEC;
        changes += report.has_changed;
    }
    errors after = convoy_errors(&c);
    printf("%-32s median error %4.1f%% (from %4.1f%%), 95th percentile %4.1f%%, mean %+5.1f%%; "
           "%u slow links; %u changes; %.1f ms an update\n",
           name, after.median, before.median, after.p95, after.mean, report.slow_links, changes,
           spent_ms / SETTLING_MINUTES);
    convoy_clear(&c);
}

static void watch_jam(convoy *c, const uint32_t *uses, const char *name) {
    printf("    %s:", name);
    for (int minute = 0; minute < SHOWN_MINUTES; minute++) {
        convoy_run(c, 1);
        printf(" %.1f", convoy_believed_slowness(c, uses));
    }
    puts("");
}

static void jam(const bench *run, convoy_plan plan) {
    convoy c = convoy_create(run->roads, run->rules, plan);
    convoy_run(&c, SHOWN_MINUTES);
    ff_point centre;
    g_autofree uint32_t *uses = convoy_jam_busiest(&c, JAM_M, JAM_SLOWNESS, &centre);
    printf("Roads within %.0f m take %.0f times as long. Believed, minute by minute\n", JAM_M,
           JAM_SLOWNESS);
    watch_jam(&c, uses, "once it begins");
    convoy_run(&c, JAM_MINUTES - SHOWN_MINUTES);
    convoy_jam(&c, centre, JAM_M, 1);
    watch_jam(&c, uses, "once it clears");
    convoy_clear(&c);
}

int main(int count, char **arguments) {
    bench run = {.rules = {true, count == 4 ? g_ascii_strtoll(arguments[3], NULL, 10) : 250},
                 .car_count = count > 2 ? (uint32_t)g_ascii_strtoull(arguments[2], NULL, 10) : 0};
    if (count > 4 || run.car_count == 0 || run.rules.live_cars < 2) {
        fprintf(stderr, "usage: %s MAP CARS [LIVE_CARS]\n", arguments[0]);
        return 2;
    }
    ff_roads *roads;
    ff_error error;
    if (ff_map_file_load(arguments[1], NULL, OPTIONS, NULL, &roads, &error) != FF_OK) {
        fprintf(stderr, "%s\n", error.detail);
        return 1;
    }
    run.roads = roads;
    convoy_plan smooth = {run.car_count, 0, false}, rough = {run.car_count, 10, true};
    settle(&run, "usual times, smooth", even, smooth);
    settle(&run, "usual times, rough", even, rough);
    settle(&run, "1.4 to 2.2 times as long, rough", by_class, rough);
    jam(&run, rough);
    ff_roads_destroy(roads);
    return 0;
}
