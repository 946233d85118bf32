/* What one node publishes to another, or to all: some parcels, and the counts by which a gap
 * shows. Plain values, whose lists are borrowed. */
#ifndef FF_BUS_FRAME_H
#define FF_BUS_FRAME_H

#include "city/realm.h"

enum {
    FF_CONTACTS_MAX = 1024,
    FF_FRAME_PARCELS_MAX = 4096,
    FF_PARCEL_MAX = 8 << 20, /* A quarter of what Valkey holds for a subscriber by default. */
};

/* What has passed between the sender and one other node. */
typedef struct {
    ff_id node;
    uint64_t sent;   /* Parcels for it alone, before this frame. */
    uint64_t losses; /* How often the sender has missed something of it. */
} ff_frame_tally;

/* A mailbox that is behind, so that others had better refuse what is for it. */
typedef struct {
    char box[FF_NAME_MAX + 1];
    bool is_full; /* Or else too full for pings only. */
} ff_frame_backlog;

typedef struct {
    char from[FF_NAME_MAX + 1], to[FF_NAME_MAX + 1];
    const uint8_t *bytes;
    size_t length;
    bool is_express;
} ff_frame_parcel;

/* One for all, without parcels, is a heartbeat. */
typedef struct {
    ff_id node;
    uint64_t fingerprint; /* Of the sender's secret. */
    uint64_t outages;     /* How often it has lost its connection. */
    bool is_for_all, is_goodbye;
    uint64_t sent_to_all;          /* Parcels, before this frame. */
    const ff_frame_tally *tallies; /* For each receiver. One that is missing is zero. */
    size_t tally_count;
    const ff_frame_backlog *backlogs;
    size_t backlog_count;
    const ff_frame_parcel *parcels;
    size_t parcel_count;
} ff_frame;

#endif
