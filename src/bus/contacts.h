/* The other nodes as this one knows them: who is there, and whether anything to or from them has
 * been lost. No I/O and no clock. One thread at a time.
 *
 * Each frame says how many parcels came before it, so the receiver sees a gap. It also says how
 * many losses its sender has seen, so the other side learns of them, however late. */
#ifndef FF_BUS_CONTACTS_H
#define FF_BUS_CONTACTS_H

#include "bus/frame.h"
#include "bus/post.h"

enum { FF_HEARTBEAT_MS = 250, FF_SILENCE_MS = 1500, FF_FORGET_MS = 60 * 1000 };

typedef struct ff_contacts ff_contacts;

ff_contacts *ff_contacts_create(const ff_id *own_node);
void ff_contacts_destroy(ff_contacts *contacts);

bool ff_contacts_is_there(const ff_contacts *contacts, const ff_id *node);

/* Whether the node is there, and has not said that this mailbox is too full. */
bool ff_contacts_reach(const ff_contacts *contacts, const ff_id *node, const char *box,
                       ff_lane lane);

/* Fills in who sends a frame and its counts, and counts its parcels as sent. An empty node is all.
 * The tallies last until the next call. */
void ff_contacts_stamp(ff_contacts *contacts, const ff_id *to, ff_frame *frame);

typedef enum {
    FF_HEARD_AS_EXPECTED,
    FF_HEARD_NEWCOMER,   /* Or one that is back, with nothing missing. */
    FF_HEARD_AFTER_LOSS, /* Or a goodbye. */
    FF_HEARD_TOO_LATE,   /* Of an old connection, and overtaken by the new: ignore the frame. */
    FF_HEARD_TOO_MANY,   /* There is no room for another node: ignore the frame. */
} ff_hearing;

ff_hearing ff_contacts_hear(ff_contacts *contacts, const ff_frame *frame, int64_t now_ms);

/* For a parcel that came, and could not be kept. */
void ff_contacts_note_loss(ff_contacts *contacts, const ff_id *node);

/* These append to `lost`, an array of ff_id, the nodes that are now no longer there. */
void ff_contacts_expire(ff_contacts *contacts, int64_t now_ms, GArray *lost);
void ff_contacts_lose_all(ff_contacts *contacts, GArray *lost); /* With our connection. */

#endif
