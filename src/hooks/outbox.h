/* The events that a receiver has yet to take, and which to send next. A ride's go one after the
 * other, and one that keeps failing holds up no other ride's. It does no I/O and reads no clock.
 * One thread only. */
#ifndef FF_HOOKS_OUTBOX_H
#define FF_HOOKS_OUTBOX_H

#include "wire/event.h"

enum {
    FF_LETTERS_OUT_MAX =
        8, /* After as many in a row have not reached it, only one is out at a time. */
    FF_FIRST_RETRY_MS = 1000,
    FF_LAST_RETRY_MS = 60 * 1000, /* Of one letter. */
    FF_LAST_PROBE_MS = 10 * 1000, /* Of a receiver that takes none. */
};

typedef struct ff_outbox ff_outbox;

typedef struct {
    int64_t position, at_ms;
    ff_id ride_id;
    char id[sizeof((ff_event *)NULL)->id];
    char *body; /* From malloc(). */
} ff_letter;

/* A refusal may be that one letter's fault, and shows that the receiver is there. */
typedef enum { FF_LETTER_TAKEN, FF_LETTER_REFUSED, FF_LETTER_UNDELIVERABLE } ff_letter_fate;

ff_outbox *ff_outbox_create(void);
void ff_outbox_destroy(ff_outbox *outbox);

void ff_outbox_add(ff_outbox *outbox, ff_letter letter); /* By rising position. Takes the body. */

size_t ff_outbox_count(const ff_outbox *outbox);
const ff_letter *ff_outbox_oldest(const ff_outbox *outbox); /* Or NULL. */
bool ff_outbox_is_failing(const ff_outbox *outbox);         /* It holds a letter that has failed. */

int64_t ff_outbox_due_ms(const ff_outbox *outbox); /* Or INT64_MAX. */

/* Yields a letter that is due, or NULL. It is out, and stays valid, until it is settled. */
const ff_letter *ff_outbox_next(ff_outbox *outbox, int64_t now_ms);
void ff_outbox_settle(ff_outbox *outbox, const ff_letter *letter, ff_letter_fate fate,
                      int64_t now_ms);

#endif
