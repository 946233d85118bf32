/* Past trips laid on a map, ready to be fitted or judged. One thread only. */
#ifndef FF_LEARN_LESSONS_H
#define FF_LEARN_LESSONS_H

#include "learn/history.h"
#include "roads/roads.h"

/* A trip is judged if it is longer than both, the second in a straight line, and has no jump. */
enum { FF_JUDGED_OVER_MS = 120000, FF_JUDGED_OVER_M = 500 };

/* All or part of a link, with any turn at its end, and its time at the speed limits. */
typedef struct {
    uint32_t link;
    float plain_ms;
} ff_leg;

/* Some legs of a trail, and how long the car took over them. */
typedef struct {
    uint32_t first_leg, leg_count;
    int64_t at_ms;
    double taken_ms;
} ff_stretch;

typedef struct {
    ff_place from, to;
    int64_t depart_ms;
    double taken_ms, plain_ms;
    uint32_t first_stretch, stretch_count;
    bool is_whole; /* Its ends and its duration tell of a drive from one place to another. */
    bool is_judged;
} ff_lesson;

typedef struct {
    GArray *items, *stretches, *legs;
} ff_lessons;

/* The roads have a map, and the times of its speed limits. Trips that are of no use are counted
 * among the history's skipped ones. The caller clears the result. */
ff_lessons ff_lessons_of(ff_history *history, const ff_roads *roads, ff_progress *progress);
void ff_lessons_clear(ff_lessons *lessons);

/* Pointers to all of them. The caller unrefs the list. */
GPtrArray *ff_lessons_list(const ff_lessons *lessons);

static inline const ff_lesson *ff_lesson_at(const ff_lessons *lessons, size_t index) {
    return &g_array_index(lessons->items, ff_lesson, index);
}

#endif
