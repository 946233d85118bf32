/* The ratio is all the time taken over all the usual time, as in Edie's definition of a road's mean
 * speed. So a car counts while it is still on the road, and even if it stands. */
#include "speeds/tally.h"

#include "base/check.h"

#include <glib.h>
#include <math.h>

/* Of a vote's weight, against newer ones. */
static const double HALF_LIFE_MS = 45 * 1000;

static const double RATIO_MIN = 0.2, RATIO_MAX = 30;

/* A car may take this many times the median car's time, and then wait at a light. Any more is taken
 * for an errand of its own. */
static const double SPREAD = 2.5, LIGHT_S = 40;

/* The variance, in square seconds, of one car's time: from the noise of its fixes, and for each
 * second of driving. */
static const double FIX_VARIANCE = 4, VARIANCE_PER_S = 3;
static const double SIGNIFICANT_DEVIATIONS = 2;

struct ff_tally {
    uint32_t count, capacity;
    ff_vote votes[]; /* Oldest first. */
};

typedef struct {
    double weight, taken_s, usual_s;
    double ratio;
} ballot;

ff_tally *ff_tally_create(uint32_t capacity) {
    FF_CHECK(capacity > 0 && capacity <= FF_TALLY_MAX);
    ff_tally *tally = g_malloc(sizeof *tally + capacity * sizeof(ff_vote));
    *tally = (ff_tally){.capacity = capacity};
    return tally;
}

void ff_tally_destroy(ff_tally *tally) {
    g_free(tally);
}

static double weight_at(int64_t age_ms) {
    return age_ms > 0 ? exp2(-(double)age_ms / HALF_LIFE_MS) : 1;
}

static void drop_vote(ff_tally *tally, uint32_t i) {
    memmove(&tally->votes[i], &tally->votes[i + 1], (--tally->count - i) * sizeof(ff_vote));
}

void ff_tally_add(ff_tally *tally, ff_vote vote) {
    for (uint32_t i = tally->count; i-- > 0;) {
        const ff_vote *earlier = &tally->votes[i];
        if (earlier->car == vote.car) {
            float weight = (float)weight_at(vote.at_ms - earlier->at_ms);
            vote.taken_s += weight * earlier->taken_s;
            vote.usual_s += weight * earlier->usual_s;
            drop_vote(tally, i);
            break;
        }
    }
    if (tally->count == tally->capacity) {
        drop_vote(tally, 0);
    }
    tally->votes[tally->count++] = vote;
}

void ff_tally_retract(ff_tally *tally, uint32_t car) {
    for (uint32_t i = 0; i < tally->count; i++) {
        if (tally->votes[i].car == car) {
            drop_vote(tally, i);
            return;
        }
    }
}

bool ff_tally_age(ff_tally *tally, int64_t now_ms) {
    while (tally->count > 0 && now_ms - tally->votes[0].at_ms >= FF_FORGOTTEN_MS) {
        drop_vote(tally, 0);
    }
    return tally->count > 0;
}

static double ratio_of(double taken_s, double usual_s) {
    return taken_s >= RATIO_MAX * usual_s ? RATIO_MAX : fmax(taken_s / usual_s, RATIO_MIN);
}

/* Writes the ballots in ascending order of ratio, and returns their weight. */
static double cast_ballots(const ff_tally *tally, int64_t as_of_ms, ballot *out) {
    double weight = 0;
    for (uint32_t i = 0; i < tally->count; i++) {
        ff_vote vote = tally->votes[i];
        ballot cast = {weight_at(as_of_ms - vote.at_ms), vote.taken_s, vote.usual_s,
                       ratio_of(vote.taken_s, vote.usual_s)};
        uint32_t place = i;
        for (; place > 0 && out[place - 1].ratio > cast.ratio; place--) {
            out[place] = out[place - 1];
        }
        out[place] = cast;
        weight += cast.weight;
    }
    return weight;
}

/* Winsorizes the times around the weighted median. */
static void rein_in(ballot *ballots, uint32_t count, double weight) {
    const ballot *median = ballots;
    double below = median->weight;
    while (below < weight / 2) {
        median++;
        below += median->weight;
    }
    for (ballot *b = ballots; b < ballots + count; b++) {
        double like_median_s = median->ratio * b->usual_s;
        if (b > median && median->ratio < RATIO_MAX) {
            b->taken_s = fmin(b->taken_s, SPREAD * like_median_s + LIGHT_S);
        }
    }
}

static double excess_s(const ballot *b, double fallback) {
    return b->weight * (b->taken_s - fallback * b->usual_s);
}

/* The one that does most to make the roads seem slower, or faster. */
static const ballot *find_loudest(const ballot *ballots, uint32_t count, double fallback,
                                  double sign) {
    const ballot *loudest = ballots;
    for (const ballot *b = ballots; b < ballots + count; b++) {
        loudest = sign * excess_s(b, fallback) > sign * excess_s(loudest, fallback) ? b : loudest;
    }
    return loudest;
}

/* The logarithm of how much slower (sign 1) or faster (sign -1) than the fallback the roads are,
 * even without the loudest vote for that. Breiman's non-negative garrote shrinks it, to zero where
 * chance explains it. */
static double departure(const ballot *ballots, uint32_t count, double fallback, double sign) {
    const ballot *loudest = find_loudest(ballots, count, fallback, sign);
    double taken_s = 0, usual_s = 0, variance = 0;
    for (const ballot *b = ballots; b < ballots + count; b++) {
        if (b != loudest) {
            taken_s += b->weight * b->taken_s;
            usual_s += b->weight * b->usual_s;
            variance +=
                b->weight * b->weight * (FIX_VARIANCE + VARIANCE_PER_S * fallback * b->usual_s);
        }
    }
    double beyond_s = sign * (taken_s - fallback * usual_s);
    double chance_s = SIGNIFICANT_DEVIATIONS * sqrt(variance);
    if (beyond_s <= chance_s) {
        return 0;
    }
    return (1 - pow(chance_s / beyond_s, 2)) * log(ratio_of(taken_s, usual_s) / fallback);
}

double ff_tally_ratio(const ff_tally *tally, double fallback, int64_t now_ms) {
    if (tally->count < 2) {
        return fallback;
    }
    /* The newest vote alone makes nothing fresh. */
    int64_t as_of_ms = tally->votes[tally->count - 2].at_ms;
    double freshness =
        (double)(as_of_ms + FF_FORGOTTEN_MS - now_ms) / (FF_FORGOTTEN_MS - FF_FRESH_MS);
    ballot ballots[FF_TALLY_MAX];
    rein_in(ballots, tally->count, cast_ballots(tally, as_of_ms, ballots));
    double shift = departure(ballots, tally->count, fallback, 1) +
                   departure(ballots, tally->count, fallback, -1);
    return fallback * exp(CLAMP(freshness, 0, 1) * shift);
}
