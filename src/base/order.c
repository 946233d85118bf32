#include "base/order.h"

#include "base/cpu.h"

#include <string.h>

enum { LANES = 32 };

/* A key's place is the number of lesser ones. */
FF_FOR_EACH_WIDTH
static void count_lesser(const int32_t *tags, size_t count, int32_t *places) {
    for (size_t first = 0; first < count; first += LANES) {
        int32_t lesser[LANES] = {0};
        for (size_t other = 0; other < count; other++) {
#pragma GCC unroll 2
            for (size_t lane = 0; lane < LANES; lane++) {
                lesser[lane] += tags[other] < tags[first + lane];
            }
        }
        memcpy(&places[first], lesser, sizeof lesser);
    }
}

void ff_order_roughly(const float *keys, size_t count, uint16_t *positions) {
    /* A key's bits order as an integer's do. With its position for the last few, none are equal. */
    int32_t tags[FF_ORDER_MAX] = {0}, places[FF_ORDER_MAX];
    for (size_t i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, &keys[i], sizeof bits);
        tags[i] = (bits & -FF_ORDER_MAX) | (int32_t)i;
    }
    count_lesser(tags, count, places);
    for (size_t i = 0; i < count; i++) {
        positions[places[i]] = (uint16_t)i;
    }
}
