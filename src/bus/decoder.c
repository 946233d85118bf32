/* Reads values by their shapes, always into zeroed memory, and refuses what is out of bounds. */
#include "bus/codec.h"

#include "bus/codec_format.h"

enum { SPARE_BYTES = 32 * 1024 };

struct ff_decoder {
    GPtrArray *blocks; /* Those that did not fit in the spare bytes. */
    size_t used;
    _Alignas(max_align_t) uint8_t spare[SPARE_BYTES];
};

ff_decoder *ff_decoder_create(void) {
    ff_decoder *decoder = g_new0(ff_decoder, 1);
    decoder->blocks = g_ptr_array_new_with_free_func(g_free);
    return decoder;
}

void ff_decoder_destroy(ff_decoder *decoder) {
    if (decoder != NULL) {
        g_ptr_array_unref(decoder->blocks);
        g_free(decoder);
    }
}

/* Zeroed memory that lasts until the next decode. */
static uint8_t *lend(ff_decoder *decoder, size_t size) {
    size_t padded = (size + _Alignof(max_align_t) - 1) & ~(_Alignof(max_align_t) - 1);
    if (padded > SPARE_BYTES - decoder->used) {
        uint8_t *block = g_malloc0(size);
        g_ptr_array_add(decoder->blocks, block);
        return block;
    }
    decoder->used += padded;
    return decoder->spare + decoder->used - padded;
}

static void take_back(ff_decoder *decoder) {
    memset(decoder->spare, 0, decoder->used);
    decoder->used = 0;
    if (decoder->blocks->len > 0) {
        g_ptr_array_set_size(decoder->blocks, 0);
    }
}

static bool allows(const ff_field *field, double number) {
    return !field->is_bounded || (number >= field->least && number <= field->most);
}

static void store_number(uint8_t *at, size_t size, uint64_t number) {
    if (size == 8) {
        STORE(uint64_t, at, number);
    } else if (size == 4) {
        STORE(uint32_t, at, number);
    } else if (size == 2) {
        STORE(uint16_t, at, number);
    } else {
        *at = (uint8_t)number;
    }
}

static bool set_number(const ff_field *field, uint64_t sent, uint8_t *at) {
    uint64_t number = field->type == FF_FIELD_SIGNED ? unzigzag(sent) : sent;
    store_number(at, field->size, number);
    return sent <= UINT64_MAX >> (64 - 8 * field->size) &&
           allows(field, field->type == FF_FIELD_SIGNED ? (double)(int64_t)number
                         : field->type == FF_FIELD_REAL ? LOAD(double, at)
                                                        : (double)number);
}

/* UTF-8 without a NUL. Nearly all of ours is ASCII. */
static bool is_text(reader in) {
    return is_ascii(in) || g_utf8_validate_len((const char *)in.at, left(in), NULL);
}

static void set_copy(ff_decoder *decoder, reader in, uint8_t *at) {
    STORE(void *, at, memcpy(lend(decoder, left(in) + 1), in.at, left(in)));
}

static bool set_struct(ff_decoder *decoder, const ff_shape *shape, reader in, uint8_t *value);
static bool set_command(ff_decoder *decoder, reader in, ff_command *out);

static bool set_list(ff_decoder *decoder, const ff_field *field, reader in, uint8_t *value) {
    uint64_t count;
    if (!get_varint(&in, &count) || count > left(in) || !allows(field, (double)count)) {
        return false;
    }
    uint8_t *items = lend(decoder, count * field->shape->size);
    STORE(void *, value + field->offset, items);
    STORE(size_t, value + field->companion, count);
    const ff_shortcut *shortcut = field->shape->shortcut;
    char *texts =
        shortcut != NULL && shortcut->has_strings ? (char *)lend(decoder, left(in)) : NULL;
    for (size_t i = 0; i < count; i++) {
        uint8_t *item = items + i * field->shape->size;
        reader fields;
        if (!get_sized(&in, &fields)) {
            return false;
        }
        bool is_read = shortcut != NULL && shortcut->read(fields, item, &texts);
        if (!is_read && !set_struct(decoder, field->shape, fields, item)) {
            return false;
        }
    }
    return left(in) == 0;
}

static inline bool set_sized(ff_decoder *decoder, const ff_field *field, reader in,
                             uint8_t *value) {
    uint8_t *at = value + field->offset;
    switch (field->type) {
    case FF_FIELD_TEXT:
        memcpy(at, in.at, MIN(left(in), field->size - 1));
        return left(in) < field->size && is_text(in);
    case FF_FIELD_STRING:
    case FF_FIELD_OPTIONAL_STRING:
        set_copy(decoder, in, at);
        return is_text(in);
    case FF_FIELD_BYTES:
        set_copy(decoder, in, at);
        STORE(size_t, value + field->companion, left(in));
        return allows(field, (double)left(in));
    case FF_FIELD_FLAGGED:
        value[field->companion] = true;
        return set_struct(decoder, field->shape, in, at);
    case FF_FIELD_POINTER: {
        uint8_t *pointed = lend(decoder, field->shape->size);
        STORE(void *, at, pointed);
        return set_struct(decoder, field->shape, in, pointed);
    }
    case FF_FIELD_LIST:
        return set_list(decoder, field, in, value);
    case FF_FIELD_COMMAND:
        return set_command(decoder, in, (void *)at);
    default:
        return set_struct(decoder, field->shape, in, at);
    }
}

/* A field that was not sent is zero, which not every field may be. */
static inline bool set_missing(ff_decoder *decoder, const ff_field *field, uint8_t *value) {
    if (field->type == FF_FIELD_STRING || field->type == FF_FIELD_BYTES ||
        field->type == FF_FIELD_LIST) {
        STORE(void *, value + field->offset, lend(decoder, 1));
    }
    return field->type != FF_FIELD_COMMAND && allows(field, 0);
}

/* Takes what follows a key. The field is NULL if we do not know the tag. */
static inline bool get_field(ff_decoder *decoder, const ff_field *field, int wire, reader *in,
                             uint8_t *value) {
    if (field != NULL && wire != wire_type(field)) {
        return false;
    }
    if (wire == WIRE_SIZED) {
        reader part;
        return get_sized(in, &part) && (field == NULL || set_sized(decoder, field, part, value));
    }
    uint64_t number;
    bool is_whole = wire == WIRE_VARINT ? get_varint(in, &number)
                                        : wire == WIRE_EIGHT_BYTES && get_eight_bytes(in, &number);
    return is_whole && (field == NULL || set_number(field, number, value + field->offset));
}

static bool set_struct(ff_decoder *decoder, const ff_shape *shape, reader in, uint8_t *value) {
    if (shape->fields == NULL) {
        memcpy(value, in.at, MIN(left(in), shape->size));
        return left(in) == shape->size;
    }
    for (uint64_t next = 1;;) {
        uint64_t key = UINT64_MAX; /* At the end, all the tags that are left are missing. */
        bool has_ended = left(in) == 0;
        if (!has_ended && (!get_varint(&in, &key) || key >> WIRE_BITS < next)) {
            return false;
        }
        uint64_t tag = key >> WIRE_BITS;
        for (; next < MIN(tag, shape->tag_count); next++) {
            if (!set_missing(decoder, &shape->fields[next], value)) {
                return false;
            }
        }
        if (has_ended) {
            return shape->is_sound == NULL || shape->is_sound(value);
        }
        next = tag + 1;
        bool is_ours = tag < shape->tag_count && shape->fields[tag].type != FF_FIELD_RETIRED;
        int wire = (int)(key & ((1 << WIRE_BITS) - 1));
        if (!get_field(decoder, is_ours ? &shape->fields[tag] : NULL, wire, &in, value)) {
            return false;
        }
    }
}

static bool set_whole(ff_decoder *decoder, const ff_family *family, reader in, void *value) {
    _Static_assert(offsetof(ff_command, kind) == 0 && sizeof(ff_command_kind) == sizeof(int), "");
    _Static_assert(offsetof(ff_message, kind) == 0 && sizeof(ff_message_kind) == sizeof(int), "");
    uint64_t kind;
    reader head, body;
    if (!get_varint(&in, &kind) || !is_known(family, kind) || !get_sized(&in, &head) ||
        !get_sized(&in, &body) || left(in) > 0) {
        return false;
    }
    STORE(int, value, kind);
    return set_struct(decoder, family->head, head, value) &&
           set_struct(decoder, &family->bodies[kind], body, value);
}

static bool set_command(ff_decoder *decoder, reader in, ff_command *out) {
    return set_whole(decoder, &ff_command_family, in, out);
}

bool ff_decode_command(ff_decoder *decoder, const uint8_t *bytes, size_t length, ff_command *out) {
    take_back(decoder);
    memset(out, 0, sizeof *out);
    return length > 0 && set_command(decoder, (reader){bytes, bytes + length}, out);
}

bool ff_decode_message(ff_decoder *decoder, const uint8_t *bytes, size_t length, ff_message *out) {
    take_back(decoder);
    memset(out, 0, sizeof *out);
    return length > 0 &&
           set_whole(decoder, &ff_message_family, (reader){bytes, bytes + length}, out);
}

bool ff_decode_struct(ff_decoder *decoder, const ff_shape *shape, const uint8_t *bytes,
                      size_t length, void *out) {
    take_back(decoder);
    memset(out, 0, shape->size);
    reader in = {bytes, bytes + length}, fields;
    return get_sized(&in, &fields) && left(in) == 0 && set_struct(decoder, shape, fields, out);
}

bool ff_decode_frame(ff_decoder *decoder, const uint8_t *bytes, size_t length, ff_frame *out) {
    return length > 0 && bytes[0] == FRAME_FORMAT &&
           ff_decode_struct(decoder, &ff_frame_shape, bytes + 1, length - 1, out);
}
