/* A command or a message is its kind, a head and a body; a frame is its format and a struct. Heads
 * and bodies are structs too: a length, and then the fields that are not zero, in the order of
 * their tags. Keys, varints, zigzag and lengths are as in Protocol Buffers. */
#include "bus/codec.h"

#include "base/check.h"
#include "bus/codec_shapes.h"

enum { WIRE_VARINT, WIRE_EIGHT_BYTES, WIRE_SIZED, WIRE_BITS = 3, VARINT_MAX = 10 };
enum { FRAME_FORMAT = 1 }; /* Changes only if old and new nodes must not talk. */

static int wire_type(const ff_field *field) {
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

/* The table knows a field's size and not its type, so all access is by memcpy. */

#define LOAD(type, at) (*(type *)memcpy(&(type){0}, at, sizeof(type)))
#define STORE(type, at, value) memcpy(at, &(type){(type)(value)}, sizeof(type))

static uint64_t load_number(const uint8_t *at, size_t size) {
    return size == 8   ? LOAD(uint64_t, at)
           : size == 4 ? LOAD(uint32_t, at)
           : size == 2 ? LOAD(uint16_t, at)
                       : *at;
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

/* Small numbers of either sign become small ones without, that fit in as many bytes. */
static uint64_t zigzag(uint64_t number, size_t size) {
    uint64_t sign = number >> (8 * size - 1);
    return (number << 1 ^ (0 - sign)) & UINT64_MAX >> (64 - 8 * size);
}

static uint64_t unzigzag(uint64_t number) {
    return number >> 1 ^ (0 - (number & 1));
}

/* Encoding. */

typedef struct {
    GByteArray *out; /* Longer than what is written, so that most writes need not call GLib. */
    size_t length;
} writer;

static uint8_t *room(writer *w, size_t count) {
    if (G_UNLIKELY(w->length + count > w->out->len)) {
        g_byte_array_set_size(w->out, (guint)(w->length + count + 256));
    }
    return w->out->data + w->length;
}

static size_t write_varint(uint8_t *to, uint64_t number) {
    size_t count = 0;
    for (; number >= 0x80; number >>= 7) {
        to[count++] = (uint8_t)(number | 0x80);
    }
    to[count++] = (uint8_t)number;
    return count;
}

static inline void put_varint(writer *w, uint64_t number) {
    w->length += write_varint(room(w, VARINT_MAX), number);
}

static inline void put_key(writer *w, size_t tag, int wire) {
    put_varint(w, tag << WIRE_BITS | wire);
}

static inline void put_bytes(writer *w, const void *bytes, size_t count) {
    memcpy(room(w, count), bytes, count);
    w->length += count;
}

static void put_sized(writer *w, size_t tag, const void *bytes, size_t count) {
    put_key(w, tag, WIRE_SIZED);
    put_varint(w, count);
    put_bytes(w, bytes, count);
}

/* Leaves one byte for a length, which is nearly always enough, and returns where what follows
 * begins. */
static size_t open_sized(writer *w) {
    room(w, 1);
    return ++w->length;
}

static void close_sized(writer *w, size_t start) {
    size_t count = w->length - start;
    if (count >= 0x80) {
        size_t more = (g_bit_storage(count) - 1) / 7;
        room(w, more);
        memmove(w->out->data + start + more, w->out->data + start, count);
        w->length += more;
    }
    write_varint(w->out->data + start - 1, count);
}

static void put_struct(writer *w, const ff_shape *shape, const uint8_t *value);
static void put_whole(writer *w, const ff_family *family, size_t kind, const void *value);

static void put_list(writer *w, const ff_shape *shape, const uint8_t *items, size_t count) {
    size_t start = open_sized(w);
    put_varint(w, count);
    for (size_t i = 0; i < count; i++) {
        put_struct(w, shape, items + i * shape->size);
    }
    close_sized(w, start);
}

static inline void put_field(writer *w, size_t tag, const ff_field *field, const uint8_t *value) {
    const uint8_t *at = value + field->offset;
    switch (field->type) {
    case FF_FIELD_RETIRED:
        break;
    case FF_FIELD_UNSIGNED:
    case FF_FIELD_SIGNED: {
        uint64_t number = load_number(at, field->size);
        if (number != 0) {
            put_key(w, tag, WIRE_VARINT);
            put_varint(w, field->type == FF_FIELD_SIGNED ? zigzag(number, field->size) : number);
        }
        break;
    }
    case FF_FIELD_REAL: {
        uint64_t bits = GUINT64_TO_LE(LOAD(uint64_t, at));
        if (bits != 0) {
            put_key(w, tag, WIRE_EIGHT_BYTES);
            put_bytes(w, &bits, sizeof bits);
        }
        break;
    }
    case FF_FIELD_TEXT:
        if (*at != '\0') {
            put_sized(w, tag, at, strnlen((const char *)at, field->size));
        }
        break;
    case FF_FIELD_STRING:
    case FF_FIELD_OPTIONAL_STRING: {
        const char *text = LOAD(const char *, at);
        if (text != NULL) {
            put_sized(w, tag, text, strlen(text));
        }
        break;
    }
    case FF_FIELD_BYTES:
    case FF_FIELD_LIST: {
        size_t count = LOAD(size_t, value + field->companion);
        if (count > 0 && field->type == FF_FIELD_BYTES) {
            put_sized(w, tag, LOAD(const void *, at), count);
        } else if (count > 0) {
            put_key(w, tag, WIRE_SIZED);
            put_list(w, field->shape, LOAD(const uint8_t *, at), count);
        }
        break;
    }
    case FF_FIELD_STRUCT: {
        size_t before = w->length;
        put_key(w, tag, WIRE_SIZED);
        size_t when_empty = w->length + 1;
        put_struct(w, field->shape, at);
        w->length = w->length == when_empty ? before : w->length;
        break;
    }
    case FF_FIELD_FLAGGED:
        if (value[field->companion]) {
            put_key(w, tag, WIRE_SIZED);
            put_struct(w, field->shape, at);
        }
        break;
    case FF_FIELD_POINTER: {
        const uint8_t *pointed = LOAD(const uint8_t *, at);
        if (pointed != NULL) {
            put_key(w, tag, WIRE_SIZED);
            put_struct(w, field->shape, pointed);
        }
        break;
    }
    case FF_FIELD_COMMAND: {
        const ff_command *command = (const void *)at;
        put_key(w, tag, WIRE_SIZED);
        size_t start = open_sized(w);
        put_whole(w, &ff_command_family, command->kind, command);
        close_sized(w, start);
        break;
    }
    }
}

static void put_struct(writer *w, const ff_shape *shape, const uint8_t *value) {
    size_t start = open_sized(w);
    if (shape->fields == NULL) {
        put_bytes(w, value, shape->size);
    } else {
        for (size_t tag = 1; tag < shape->tag_count; tag++) {
            put_field(w, tag, &shape->fields[tag], value);
        }
    }
    close_sized(w, start);
}

static bool is_known(const ff_family *family, uint64_t kind) {
    return kind < family->kind_count && family->bodies[kind].fields != NULL;
}

static void put_whole(writer *w, const ff_family *family, size_t kind, const void *value) {
    FF_CHECK(is_known(family, kind));
    put_varint(w, kind);
    put_struct(w, family->head, value);
    put_struct(w, &family->bodies[kind], value);
}

static void encode(GByteArray *out, const ff_family *family, size_t kind, const void *value) {
    writer w = {out, out->len};
    put_whole(&w, family, kind, value);
    g_byte_array_set_size(out, (guint)w.length);
}

void ff_encode_command(GByteArray *out, const ff_command *command) {
    encode(out, &ff_command_family, command->kind, command);
}

void ff_encode_message(GByteArray *out, const ff_message *message) {
    encode(out, &ff_message_family, message->kind, message);
}

void ff_encode_frame(GByteArray *out, const ff_frame *frame) {
    writer w = {out, out->len};
    put_varint(&w, FRAME_FORMAT);
    put_struct(&w, &ff_frame_shape, (const uint8_t *)frame);
    g_byte_array_set_size(out, (guint)w.length);
}

/* Decoding, always into zeroed memory. */

enum { SPARE_BYTES = 32 * 1024 };

struct ff_decoder {
    GPtrArray *blocks; /* Those that did not fit in the spare bytes. */
    size_t used;
    _Alignas(max_align_t) uint8_t spare[SPARE_BYTES];
};

typedef struct {
    const uint8_t *at, *end;
} reader;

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

static size_t left(reader in) {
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

static bool allows(const ff_field *field, double number) {
    return !field->is_bounded || (number >= field->least && number <= field->most);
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
    while (in.at < in.end && *in.at > 0 && *in.at < 0x80) {
        in.at++;
    }
    return in.at == in.end || g_utf8_validate_len((const char *)in.at, left(in), NULL);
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
    for (size_t i = 0; i < count; i++) {
        reader item;
        if (!get_sized(&in, &item) ||
            !set_struct(decoder, field->shape, item, items + i * field->shape->size)) {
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

bool ff_decode_frame(ff_decoder *decoder, const uint8_t *bytes, size_t length, ff_frame *out) {
    take_back(decoder);
    memset(out, 0, sizeof *out);
    if (length == 0 || bytes[0] != FRAME_FORMAT) {
        return false;
    }
    reader in = {bytes + 1, bytes + length}, body;
    return get_sized(&in, &body) && left(in) == 0 &&
           set_struct(decoder, &ff_frame_shape, body, (uint8_t *)out);
}
