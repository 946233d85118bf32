/* The pieces of the format, for the codec's own files. Any thread.
 *
 * A command or a message is its kind, a head and a body; a frame is its format and a struct. Heads
 * and bodies are structs too: a length, and then the fields that are not zero, in the order of
 * their tags. Keys, varints, zigzag and lengths are as in Protocol Buffers. */
#ifndef FF_BUS_CODEC_FORMAT_H
#define FF_BUS_CODEC_FORMAT_H

#include "bus/codec_shapes.h"

enum { WIRE_VARINT, WIRE_EIGHT_BYTES, WIRE_SIZED, WIRE_BITS = 3, VARINT_MAX = 10 };
enum { FRAME_FORMAT = 1 }; /* Changes only if old and new nodes must not talk. */

/* The table knows a field's size and not its type, so all access is by memcpy. */

#define LOAD(type, at) (*(type *)memcpy(&(type){0}, at, sizeof(type)))
#define STORE(type, at, value) memcpy(at, &(type){(type)(value)}, sizeof(type))

/* Small numbers of either sign become small ones without, that fit in as many bytes. */
static inline uint64_t zigzag(uint64_t number, size_t size) {
    uint64_t sign = number >> (8 * size - 1);
    return (number << 1 ^ (0 - sign)) & UINT64_MAX >> (64 - 8 * size);
}

static inline uint64_t unzigzag(uint64_t number) {
    return number >> 1 ^ (0 - (number & 1));
}

static inline size_t write_varint(uint8_t *to, uint64_t number) {
    size_t count = 0;
    for (; number >= 0x80; number >>= 7) {
        to[count++] = (uint8_t)(number | 0x80);
    }
    to[count++] = (uint8_t)number;
    return count;
}

typedef struct {
    const uint8_t *at, *end;
} reader;

static inline size_t left(reader in) {
    return (size_t)(in.end - in.at);
}

static inline bool get_varint(reader *in, uint64_t *out) {
    *out = 0;
    for (int shift = 0; shift < 64 && in->at < in->end; shift += 7) {
        uint8_t byte = *in->at++;
        *out |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return shift < 63 || byte <= 1;
        }
    }
    return false;
}

static inline bool get_sized(reader *in, reader *out) {
    uint64_t count;
    if (!get_varint(in, &count) || count > left(*in)) {
        return false;
    }
    *out = (reader){in->at, in->at + count};
    in->at += count;
    return true;
}

static inline bool get_eight_bytes(reader *in, uint64_t *out) {
    if (left(*in) < sizeof *out) {
        return false;
    }
    *out = GUINT64_FROM_LE(LOAD(uint64_t, in->at));
    in->at += sizeof *out;
    return true;
}

/* And without a NUL. Eight bytes are tried at a time, the last eight overlapping. */
static inline bool is_ascii(reader in) {
    const uint64_t ones = UINT64_MAX / 0xff;
    uint64_t seen = 0;
    for (size_t at = 0; left(in) < sizeof seen && at < left(in); at++) {
        seen |= in.at[at] | (in.at[at] - UINT64_C(1));
    }
    for (size_t at = 0; left(in) >= sizeof seen && at < left(in); at += sizeof seen) {
        uint64_t word = LOAD(uint64_t, in.at + MIN(at, left(in) - sizeof word));
        seen |= word | (word - ones);
    }
    return (seen & 0x80 * ones) == 0;
}

static inline int wire_type(const ff_field *field) {
    switch (field->type) {
    case FF_FIELD_UNSIGNED:
    case FF_FIELD_SIGNED:
        return WIRE_VARINT;
    case FF_FIELD_REAL:
        return WIRE_EIGHT_BYTES;
    default:
        return WIRE_SIZED;
    }
}

static inline bool is_known(const ff_family *family, uint64_t kind) {
    return kind < family->kind_count && family->bodies[kind].fields != NULL;
}

/* A way round the table for the items of a list that is long and frequent. It must agree with the
 * table byte for byte, but may decline any item that is unusual. */
struct ff_shortcut {
    /* Writes the item's fields, in under SHORTCUT_BYTES, and returns their end; or else NULL. */
    uint8_t *(*write)(uint8_t *to, const void *item);
    /* Strings are copied to *texts, which is zeroed, has room for all of `in`, and moves on. If it
     * returns false, the item is still zero. */
    bool (*read)(reader in, void *item, char **texts);
    bool has_strings;
};

enum { SHORTCUT_BYTES = 256 };

#endif
