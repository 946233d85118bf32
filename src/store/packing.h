/* A chunk of fixes as bytes, which are the same on any machine and in any database. Any thread.
 *
 * The first byte is the version, 1. Each fix follows as three numbers: its time in milliseconds,
 * then its latitude and its longitude in ten-millionths of a degree, each less that of the fix
 * before, or of zero. A number is a zigzag varint, as in Protocol Buffers' sint64. */
#ifndef FF_STORE_PACKING_H
#define FF_STORE_PACKING_H

#include "city/change.h"

enum { FF_PACKED_MAX = 1 + FF_CHUNK_MAX * (10 + 5 + 5) };

typedef struct {
    size_t size;
    uint8_t bytes[FF_PACKED_MAX];
} ff_packed;

void ff_chunk_pack(const ff_chunk *chunk, ff_packed *out);

/* Fills in all but the ride's id. Returns false unless the bytes are a whole chunk. */
bool ff_chunk_unpack(const uint8_t *bytes, size_t size, ff_chunk *out);

#endif
