/* What switchboards and desks send each other. Any thread.
 *
 * A parcel is a byte for its kind, a byte for the length of its header, a number of 8 bytes with
 * the lowest first, and then the body. A later version may add kinds, which are ignored, and
 * lengthen the header, whose rest is skipped. */
#ifndef FF_BUS_ENVELOPE_H
#define FF_BUS_ENVELOPE_H

#include "bus/codec.h"
#include "bus/post.h"

/* The numbers travel between nodes of different versions: add at the end. */
typedef enum {
    FF_PARCEL_COMMAND,  /* To a desk. The number is the sender's ticket. */
    FF_PARCEL_MESSAGE,  /* From a desk. The number is the receiver's ticket, or zero. */
    FF_PARCEL_BOUNCE,   /* The command with that ticket was not run. */
    FF_PARCEL_HELLO,    /* Asks a desk for its notice. */
    FF_PARCEL_GOODBYE,  /* The sender is closing. */
    FF_PARCEL_UNFOLLOW, /* To a desk. The body is a topic. */
    FF_PARCEL_LOST,     /* The desk may have lost replies, and has forgotten what was followed. */
    FF_PARCEL_LOAD,     /* To a desk of the same node: how many cities that serves. */
} ff_parcel_kind;

typedef struct {
    ff_parcel_kind kind;
    uint64_t number;
    const uint8_t *body;
    size_t length;
} ff_envelope;

/* Empties the parcel and writes its header, for the body to be appended. */
void ff_envelope_start(GByteArray *parcel, ff_parcel_kind kind, uint64_t number);
void ff_envelope_renumber(uint8_t *parcel, uint64_t number);

/* False for bytes that are cut short. The body is borrowed from them. */
bool ff_envelope_open(const uint8_t *bytes, size_t length, ff_envelope *out);

/* Sends a parcel that has no body. */
bool ff_envelope_signal(ff_mailbox *mailbox, const ff_post_address *to, ff_parcel_kind kind,
                        uint64_t number);

/* A NULL node stands for all of them, and an empty city for all of its switchboards. */
ff_post_address ff_address_of(const ff_id *node, const char *city);
ff_post_address ff_address_of_gateway(const ff_id *node, unsigned number);

/* A reply of FF_UNAVAILABLE. */
void ff_word_refusal(ff_message *out, const char *city, const char *cause);

#endif
