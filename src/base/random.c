#include "base/random.h"

#include <math.h>

static uint64_t rotate_left(uint64_t bits, int by) {
    return bits << by | bits >> (64 - by);
}

/* SplitMix64 spreads the seed, so that neighbouring seeds give unrelated sequences. */
ff_random ff_random_seeded(uint64_t seed) {
    ff_random random;
    for (int i = 0; i < 4; i++) {
        seed += 0x9e3779b97f4a7c15;
        uint64_t mixed = (seed ^ seed >> 30) * 0xbf58476d1ce4e5b9;
        mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
        random.state[i] = mixed ^ mixed >> 31;
    }
    return random;
}

uint64_t ff_random_bits(ff_random *random) {
    uint64_t *state = random->state;
    uint64_t bits = rotate_left(state[1] * 5, 7) * 9;
    uint64_t carried = state[1] << 17;
    state[2] ^= state[0];
    state[3] ^= state[1];
    state[1] ^= state[2];
    state[0] ^= state[3];
    state[2] ^= carried;
    state[3] = rotate_left(state[3], 45);
    return bits;
}

uint32_t ff_random_below(ff_random *random, uint32_t bound) {
    return (uint32_t)((ff_random_bits(random) >> 32) * bound >> 32);
}

double ff_random_between(ff_random *random, double low, double high) {
    return low + (high - low) * ((double)(ff_random_bits(random) >> 11) * 0x1p-53);
}

/* Box-Muller. */
double ff_random_normal(ff_random *random, double deviation) {
    double radius = sqrt(-2 * log(1 - ff_random_between(random, 0, 1)));
    return deviation * radius * cos(ff_random_between(random, 0, 2 * M_PI));
}

bool ff_random_chance(ff_random *random, double probability) {
    return ff_random_between(random, 0, 1) < probability;
}
