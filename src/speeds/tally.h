/* What the latest cars showed of some roads, and how much of it to believe. Each car has one vote,
 * and no single vote decides anything. One thread at a time. */
#ifndef FF_SPEEDS_TALLY_H
#define FF_SPEEDS_TALLY_H

#include <stdbool.h>
#include <stdint.h>

enum { FF_TALLY_MAX = 256 };

/* Evidence counts in full until the first age, and is gone at the second. */
enum { FF_FRESH_MS = 2 * 60 * 1000, FF_FORGOTTEN_MS = 12 * 60 * 1000 };

typedef struct ff_tally ff_tally;

typedef struct {
    int64_t at_ms;
    uint32_t car;
    float taken_s, usual_s;
} ff_vote;

ff_tally *ff_tally_create(uint32_t capacity); /* Up to FF_TALLY_MAX votes. */
void ff_tally_destroy(ff_tally *tally);       /* Accepts NULL. */

/* Adds to the car's earlier vote, or else takes the place of the oldest once there is no room.
 * Votes come in order of time. */
void ff_tally_add(ff_tally *tally, ff_vote vote);

void ff_tally_retract(ff_tally *tally, uint32_t car); /* Their vote, if they have one. */

/* Drops the votes that are forgotten, and returns whether any is left. */
bool ff_tally_age(ff_tally *tally, int64_t now_ms);

/* The time that the roads take over their usual time. It is exactly the fallback unless two or more
 * cars differ from that by more than chance would have them. */
double ff_tally_ratio(const ff_tally *tally, double fallback, int64_t now_ms);

#endif
