#include "store/packing.h"

#include "base/check.h"

enum { VERSION = 1, MORE = 0x80, LAT_MAX_E7 = 900000000, LNG_MAX_E7 = 1800000000 };

/* Differences wrap around, so any two values have one. */
static void put_step(ff_packed *out, int64_t from, int64_t to) {
    uint64_t step = (uint64_t)to - (uint64_t)from;
    uint64_t zigzag = (step << 1) ^ -(step >> 63);
    for (; zigzag >= MORE; zigzag >>= 7) {
        out->bytes[out->size++] = (uint8_t)(zigzag | MORE);
    }
    out->bytes[out->size++] = (uint8_t)zigzag;
}

void ff_chunk_pack(const ff_chunk *chunk, ff_packed *out) {
    FF_CHECK(chunk->count <= FF_CHUNK_MAX);
    out->bytes[0] = VERSION;
    out->size = 1;
    ff_fix last = {0};
    for (size_t i = 0; i < chunk->count; i++) {
        ff_fix fix = chunk->fixes[i];
        put_step(out, last.at_ms, fix.at_ms);
        put_step(out, last.lat_e7, fix.lat_e7);
        put_step(out, last.lng_e7, fix.lng_e7);
        last = fix;
    }
}

static bool take_step(const uint8_t **next, const uint8_t *end, int64_t *value) {
    uint64_t zigzag = 0;
    for (int shift = 0; shift < 64 && *next < end; shift += 7) {
        uint8_t byte = *(*next)++;
        zigzag |= (uint64_t)(byte & ~MORE) << shift;
        if (byte < MORE) {
            *value = (int64_t)((uint64_t)*value + ((zigzag >> 1) ^ -(zigzag & 1)));
            return true;
        }
    }
    return false;
}

static bool is_within(int64_t value, int64_t limit) {
    return value >= -limit && value <= limit;
}

bool ff_chunk_unpack(const uint8_t *bytes, size_t size, ff_chunk *out) {
    if (size == 0 || bytes[0] != VERSION) {
        return false;
    }
    out->count = 0;
    int64_t at_ms = 0, lat_e7 = 0, lng_e7 = 0;
    for (const uint8_t *next = bytes + 1, *end = bytes + size; next < end;) {
        if (out->count == FF_CHUNK_MAX || !take_step(&next, end, &at_ms) ||
            !take_step(&next, end, &lat_e7) || !take_step(&next, end, &lng_e7) ||
            !is_within(lat_e7, LAT_MAX_E7) || !is_within(lng_e7, LNG_MAX_E7)) {
            return false;
        }
        out->fixes[out->count++] = (ff_fix){at_ms, (int32_t)lat_e7, (int32_t)lng_e7};
    }
    return true;
}
