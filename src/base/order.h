/* Puts a few numbers in order without a branch on their values, which a processor would guess wrong
 * every other time. Any thread. */
#ifndef FF_BASE_ORDER_H
#define FF_BASE_ORDER_H

#include <stddef.h>
#include <stdint.h>

enum { FF_ORDER_MAX = 64 };

/* Lists the positions of up to FF_ORDER_MAX keys, none negative: least key first, and equal ones as
 * they come. Keys within 0.001% of each other may count as equal. */
void ff_order_roughly(const float *keys, size_t count, uint16_t *positions);

#endif
