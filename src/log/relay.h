/* Sends a city's ride events from the store to Kafka, at least once and in order, on a thread of
 * its own. However long Kafka is down, they wait in the store and not in memory. Any thread. */
#ifndef FF_LOG_RELAY_H
#define FF_LOG_RELAY_H

#include "log/log.h"
#include "store/store.h"

typedef struct ff_relay ff_relay;

/* It takes the store over, also if it fails, and starts idle. */
ff_status ff_relay_start(const ff_log_options *options, const char *city, ff_store *store,
                         ff_relay **out, ff_error *error);

/* An active one first gets a moment to catch up. Accepts NULL. */
void ff_relay_stop(ff_relay *relay);

/* Only the city's owner relays. Two at once would only repeat events. These accept NULL too. */
void ff_relay_set_active(ff_relay *relay, bool active);
void ff_relay_nudge(ff_relay *relay); /* There may be new events. */

uint64_t ff_relay_count(const ff_relay *relay); /* Of events that Kafka has acknowledged. */

#endif
