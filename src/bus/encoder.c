/* Writes values by their shapes. */
#include "bus/codec.h"

#include "base/check.h"
#include "bus/codec_format.h"

static uint64_t load_number(const uint8_t *at, size_t size) {
    return size == 8   ? LOAD(uint64_t, at)
           : size == 4 ? LOAD(uint32_t, at)
           : size == 2 ? LOAD(uint16_t, at)
                       : *at;
}

typedef struct {
    GByteArray *out; /* Longer than what is written, so that most writes need not call GLib. */
    size_t length;
} writer;

static uint8_t *room(writer *w, size_t count) {
    if (G_UNLIKELY(w->length + count > w->out->len)) {
        g_byte_array_set_size(w->out, (guint)(w->length + count + 1024));
    }
    return w->out->data + w->length;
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

static bool put_by_shortcut(writer *w, const ff_shortcut *shortcut, const uint8_t *item) {
    uint8_t *fields = room(w, 1 + SHORTCUT_BYTES) + 1;
    const uint8_t *end = shortcut->write(fields, item);
    if (end != NULL) {
        size_t start = open_sized(w);
        w->length += (size_t)(end - fields);
        close_sized(w, start);
    }
    return end != NULL;
}

static void put_list(writer *w, const ff_shape *shape, const uint8_t *items, size_t count) {
    size_t start = open_sized(w);
    put_varint(w, count);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *item = items + i * shape->size;
        if (shape->shortcut == NULL || !put_by_shortcut(w, shape->shortcut, item)) {
            put_struct(w, shape, item);
        }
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

void ff_encode_struct(GByteArray *out, const ff_shape *shape, const void *value) {
    writer w = {out, out->len};
    put_struct(&w, shape, value);
    g_byte_array_set_size(out, (guint)w.length);
}

void ff_encode_frame(GByteArray *out, const ff_frame *frame) {
    g_byte_array_append(out, &(uint8_t){FRAME_FORMAT}, 1);
    ff_encode_struct(out, &ff_frame_shape, frame);
}
