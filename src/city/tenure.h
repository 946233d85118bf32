/* What the nodes that may own a city tell each other, and every gateway, of it. Plain values. The
 * lease in the store decides who owns it: these only say where to send things, and when to bid. */
#ifndef FF_CITY_TENURE_H
#define FF_CITY_TENURE_H

#include "city/model.h"

enum { FF_NOTICE_INTERVAL_MS = 250, FF_NOTICE_LIFE_MS = 1500 };

typedef enum {
    FF_TENURE_WAITING,   /* Ready to take the city over, or unsure that it still has it. */
    FF_TENURE_SERVING,   /* Holds the lease. */
    FF_TENURE_FALTERING, /* Was the last to hold it, and takes pings while the store fails. */
    FF_TENURE_LEAVING,   /* Takes nothing new, and is finishing what it has. */
    FF_TENURE_GONE,      /* Has given the lease up, to the successor if there is one. */
} ff_tenure;

/* Sent on each change, and every FF_NOTICE_INTERVAL_MS. Believed for FF_NOTICE_LIFE_MS. */
typedef struct {
    char city[FF_NAME_MAX + 1];
    ff_id node; /* Differs with each run of a process. */
    ff_tenure tenure;
    int64_t epoch; /* The last that this node held, or zero. */
    ff_id successor;
    int64_t now_ms; /* By the city's clock on this node. */
    double clock_rate;
    uint32_t load; /* How many cities the node serves. */
} ff_notice;

static inline bool ff_tenure_takes_commands(ff_tenure tenure) {
    return tenure == FF_TENURE_SERVING || tenure == FF_TENURE_FALTERING;
}

#endif
