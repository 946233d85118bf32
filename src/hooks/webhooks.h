/* Sends a city's ride events from the store to the operator's URL, at least once and in order for
 * each ride, on a thread of its own. However long the receiver is down, most of them wait in the
 * store. Any thread. Every function takes NULL for a city without webhooks. */
#ifndef FF_HOOKS_WEBHOOKS_H
#define FF_HOOKS_WEBHOOKS_H

#include "store/store.h"

typedef struct ff_webhooks ff_webhooks;

/* It takes the store over, also if it fails, and starts idle. The first time, it passes over the
 * events that are stored already. */
ff_status ff_webhooks_start(const char *url, const char *secret, const char *city, ff_store *store,
                            ff_webhooks **out, ff_error *error);
void ff_webhooks_stop(ff_webhooks *hooks); /* An active one first gets a moment to catch up. */

void ff_webhooks_set_active(ff_webhooks *hooks, bool active); /* Only the city's owner sends. */
void ff_webhooks_nudge(ff_webhooks *hooks);                   /* There may be new events. */

/* Since the start. The times of attempts are the system's. */
typedef struct {
    uint64_t delivered, failures;
    uint64_t waiting;
    bool more_wait; /* In the store. */
    bool is_failing;
    int64_t oldest_ms, delivered_ms, failed_ms;
    char cause[128]; /* Of the last failure. */
} ff_webhook_health;

ff_webhook_health ff_webhooks_health(ff_webhooks *hooks);
void ff_webhooks_describe(ff_webhooks *hooks, GString *json);

#endif
