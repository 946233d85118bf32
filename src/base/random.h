/* Seeded chance (xoshiro256**): one seed, one sequence, on every machine. A thread per generator.
 * Not for secrets. */
#ifndef FF_BASE_RANDOM_H
#define FF_BASE_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t state[4];
} ff_random;

ff_random ff_random_seeded(uint64_t seed);

uint64_t ff_random_bits(ff_random *random);
uint32_t ff_random_below(ff_random *random, uint32_t bound);
double ff_random_between(ff_random *random, double low, double high); /* Excludes high. */
double ff_random_normal(ff_random *random, double deviation);         /* Around zero. */
bool ff_random_chance(ff_random *random, double probability);

#endif
