/* The index against a full scan, and its updates against asking H3 for the cell at every ping. */
#include "measure.h"

#include "base/check.h"
#include "base/random.h"
#include "index/cell.h"
#include "index/index.h"

#include <malloc.h>
#include <stdio.h>

enum { NEAREST = 20, SEARCHES = 5000, SCANNED_PER_ROUND = 500000, PINGS = 100000, HOT_SPOTS = 12 };

static const ff_point CENTRE = {40.7549, -73.984};

typedef struct {
    const char *name;
    uint32_t drivers;
    double spread_m;
    double clustered; /* The share of drivers near a hot spot. */
    double radius_m;  /* Of a search. */
} scenario;

typedef struct {
    uint32_t driver;
    ff_point point;
} ping;

typedef struct {
    scenario scenario;
    ff_random random;
    ff_index *index;
    ff_pose *cars;
    ff_point origins[SEARCHES];
    ping pings[PINGS];
    uint64_t checksum; /* Keeps the compiler from dropping the work. */
} fleet;

static ff_point somewhere(fleet *f) {
    ff_random *random = &f->random;
    double bearing_deg = ff_random_between(random, 0, 360);
    if (ff_random_chance(random, f->scenario.clustered)) {
        double spot = ff_random_below(random, HOT_SPOTS);
        ff_point hot_spot = ff_point_moved(CENTRE, 137.5 * spot, 700 * spot);
        return ff_point_moved(hot_spot, bearing_deg, fabs(ff_random_normal(random, 1000)));
    }
    return ff_point_moved(CENTRE, bearing_deg,
                          f->scenario.spread_m * sqrt(ff_random_between(random, 0, 1)));
}

static size_t search_index(const fleet *f, ff_point from, ff_hit hits[NEAREST]) {
    ff_search search = {.from = from, .radius_m = f->scenario.radius_m, .products = 1};
    return ff_index_nearest(f->index, search, hits, NEAREST);
}

static size_t search_by_scan(const fleet *f, ff_point from, ff_hit hits[NEAREST]) {
    size_t count = 0;
    for (uint32_t driver = 0; driver < f->scenario.drivers; driver++) {
        double distance_m = ff_distance_m(from, f->cars[driver].point);
        if (distance_m > f->scenario.radius_m ||
            (count == NEAREST && distance_m >= hits[NEAREST - 1].distance_m)) {
            continue;
        }
        size_t at = count < NEAREST ? count++ : NEAREST - 1;
        for (; at > 0 && hits[at - 1].distance_m > distance_m; at--) {
            hits[at] = hits[at - 1];
        }
        hits[at] = (ff_hit){.driver = driver, .distance_m = distance_m};
    }
    return count;
}

static size_t run_searches(void *context) {
    fleet *f = context;
    ff_hit hits[NEAREST];
    for (size_t i = 0; i < SEARCHES; i++) {
        f->checksum += search_index(f, f->origins[i], hits);
    }
    return SEARCHES;
}

static size_t run_scans(void *context) {
    fleet *f = context;
    ff_hit hits[NEAREST];
    size_t scans = MIN(SEARCHES, SCANNED_PER_ROUND / f->scenario.drivers);
    for (size_t i = 0; i < scans; i++) {
        f->checksum += search_by_scan(f, f->origins[i], hits);
    }
    return scans;
}

static void check_agreement(const fleet *f) {
    for (size_t i = 0; i < 10; i++) {
        ff_hit ours[NEAREST], theirs[NEAREST];
        size_t count = search_index(f, f->origins[i], ours);
        FF_CHECK(count == search_by_scan(f, f->origins[i], theirs));
        for (size_t hit = 0; hit < count; hit++) {
            FF_CHECK(ours[hit].driver == theirs[hit].driver);
        }
    }
}

/* Drivers ping in random order, 30 to 40 m on, and now and then turn a corner. */
static void drive(void *context) {
    fleet *f = context;
    for (size_t i = 0; i < PINGS; i++) {
        uint32_t driver = ff_random_below(&f->random, f->scenario.drivers);
        ff_pose *car = &f->cars[driver];
        if (ff_random_chance(&f->random, 0.2)) {
            car->heading = (ff_heading)ff_random_below(&f->random, 360);
        }
        car->point =
            ff_point_moved(car->point, car->heading, ff_random_between(&f->random, 30, 40));
        f->pings[i] = (ping){.driver = driver, .point = car->point};
    }
}

static size_t run_puts(void *context) {
    fleet *f = context;
    for (size_t i = 0; i < PINGS; i++) {
        ff_index_put(f->index, f->pings[i].driver, f->pings[i].point, 0, 0);
    }
    return PINGS;
}

static size_t run_h3(void *context) {
    fleet *f = context;
    for (size_t i = 0; i < PINGS; i++) {
        f->checksum += ff_cell_id_at(f->pings[i].point);
    }
    return PINGS;
}

static size_t heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void run_scenario(scenario s) {
    g_autofree fleet *f = g_new0(fleet, 1);
    g_autofree ff_pose *cars = g_new(ff_pose, s.drivers);
    f->scenario = s;
    f->random = ff_random_seeded(1);
    f->cars = cars;
    size_t bytes_before = heap_bytes();
    f->index = ff_index_create();
    for (uint32_t driver = 0; driver < s.drivers; driver++) {
        cars[driver] = (ff_pose){somewhere(f), (ff_heading)ff_random_below(&f->random, 360)};
        ff_index_put(f->index, driver, cars[driver].point, 0, 0);
    }
    for (size_t i = 0; i < SEARCHES; i++) {
        f->origins[i] = somewhere(f);
    }
    printf("\n%s\n", s.name);
    /* Smaller fleets would drive out of shape. */
    if (s.drivers >= PINGS) {
        bench_compare((bench_work){"put a moving driver", run_puts, drive, f},
                      (bench_work){"latLngToCell alone", run_h3, NULL, f});
        printf("memory: %zu bytes per driver\n", (heap_bytes() - bytes_before) / s.drivers);
    }
    check_agreement(f);
    bench_compare((bench_work){"nearest 20", run_searches, NULL, f},
                  (bench_work){"full scan", run_scans, NULL, f});
    ff_index_destroy(f->index);
}

int main(void) {
    static const scenario scenarios[] = {
        {"100,000 drivers, even over 30 km", 100000, 15e3, 0, 3000},
        {"100,000 drivers, four in five at hot spots", 100000, 15e3, 0.8, 3000},
        {"5,000 drivers in one block", 5000, 60, 0, 3000},
        {"5,000 drivers on one point", 5000, 0, 0, 3000},
        {"5 drivers in a province, any distance", 5, 200e3, 0, INFINITY},
        {"5,000 drivers over a continent, any distance", 5000, 2000e3, 0, INFINITY},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        run_scenario(scenarios[i]);
    }
    return 0;
}
