/* Which tag carries which field of our structs, for the codec and its tests. Any thread.
 *
 * To send a new field, give it the next tag of its struct in codec_shapes.c. A tag is never reused
 * and never changes its meaning, since nodes of different versions talk during an upgrade. */
#ifndef FF_BUS_CODEC_SHAPES_H
#define FF_BUS_CODEC_SHAPES_H

#include "city/message.h"

typedef enum {
    FF_FIELD_RETIRED,  /* A tag that is not in use. */
    FF_FIELD_UNSIGNED, /* Of any size; also a bool or an enum. */
    FF_FIELD_SIGNED,
    FF_FIELD_REAL,
    FF_FIELD_TEXT,            /* An array of char, or an ff_id. */
    FF_FIELD_STRING,          /* A pointer to text, which arrives empty if it was NULL. */
    FF_FIELD_OPTIONAL_STRING, /* One that stays NULL. */
    FF_FIELD_BYTES,           /* A pointer and a count. */
    FF_FIELD_STRUCT,
    FF_FIELD_FLAGGED, /* A struct that holds garbage unless a bool beside it is set. */
    FF_FIELD_POINTER, /* To a struct, or NULL. */
    FF_FIELD_LIST,    /* A pointer to structs, and a count. */
    FF_FIELD_COMMAND,
} ff_field_type;

typedef struct ff_shape ff_shape;
typedef struct ff_shortcut ff_shortcut;

typedef struct {
    ff_field_type type;
    size_t offset, size;
    size_t companion; /* The offset of its count, which is a size_t, or of its flag. */
    const ff_shape *shape;
    bool is_bounded;
    double least, most; /* Of a number or a count. */
} ff_field;

struct ff_shape {
    const char *name;
    size_t size;
    const ff_field *fields; /* By tag. NULL for a struct that goes as it lies in memory. */
    size_t tag_count;
    bool (*is_sound)(const void *value); /* What bounds cannot say. May be NULL. */
    const ff_shortcut *shortcut;         /* Or NULL. A new field must be added there too. */
};

/* A command or a message: what all kinds have, and then the part of the union that its kind uses.
 * The offsets in both count from the start of the whole. */
typedef struct {
    const ff_shape *head;
    const ff_shape *bodies; /* By kind. */
    size_t kind_count;
} ff_family;

extern const ff_family ff_command_family, ff_message_family;
extern const ff_shape ff_frame_shape;
extern const ff_shortcut ff_ping_shortcut, ff_car_shortcut;

#endif
