/* A bounded queue of parcels, which is emptied all at once. It counts their bytes by city, so that
 * a rush in one leaves room for the others. One thread at a time. */
#ifndef FF_BUS_TRAY_H
#define FF_BUS_TRAY_H

#include "bus/post.h"

enum {
    /* A city's parcels are taken while it has fewer bytes than these in the tray. */
    FF_TRAY_PINGS_BYTES = 4 << 20,
    FF_TRAY_MAIN_BYTES = 16 << 20,
    FF_TRAY_ARRIVED_BYTES = 24 << 20, /* From other nodes, where it is too late to refuse them. */
};

typedef struct {
    ff_id node; /* The other end. Empty on the way out to every node. */
    char from[FF_NAME_MAX + 1], to[FF_NAME_MAX + 1];
    bool is_express;
    bool is_loss;    /* No parcel, but word that some between us and that node were lost. */
    int64_t came_ms; /* From Valkey, by the monotonic clock; zero if it did not. */
    const uint8_t *bytes;
    size_t length;
} ff_parcel;

typedef struct ff_tray ff_tray;

ff_tray *ff_tray_create(void);
void ff_tray_destroy(ff_tray *tray);

static inline size_t ff_tray_limit(ff_lane lane) {
    return lane == FF_LANE_PINGS ? FF_TRAY_PINGS_BYTES : FF_TRAY_MAIN_BYTES;
}

/* Copies the parcel, unless its city has reached the limit, or all together twice the limit. */
bool ff_tray_put(ff_tray *tray, const ff_parcel *parcel, size_t limit);

/* There is always room. Returns false if the last word of that node in the tray says it already. */
bool ff_tray_put_loss(ff_tray *tray, const ff_id *node);

size_t ff_tray_bytes(const ff_tray *tray);
size_t ff_tray_bytes_of(const ff_tray *tray, const char *city);

/* Walks the parcels in order, from a *cursor of zero to NULL. They last until the tray changes. */
const ff_parcel *ff_tray_next(ff_tray *tray, size_t *cursor);

void ff_tray_clear(ff_tray *tray);

/* How a reader takes all that waits, and holds a lock for no longer than that. */
static inline void ff_tray_swap(ff_tray **a, ff_tray **b) {
    ff_tray *was_a = *a;
    *a = *b;
    *b = was_a;
}

#endif
