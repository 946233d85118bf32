/* One city's dispatch, as a deterministic state machine. It takes commands and the time, and gives
 * back changes to store and messages to send; it does no I/O and reads no clock. One thread only.
 *
 * Whoever runs it must, after each call or each burst of calls:
 *   - store the group that ff_city_seal() yields, and report how that went;
 *   - solve the batch that ff_city_gather() yields, and hand it back;
 *   - run the meterings that ff_city_next_metering() yields, and hand them back;
 *   - among many cities, enrol whom ff_city_next_strangers() yields, and hand them back;
 *   - call ff_city_advance() by ff_city_due_ms().
 * A time earlier than one already given counts as that one. */
#ifndef FF_CITY_CITY_H
#define FF_CITY_CITY_H

#include "city/change.h"
#include "city/message.h"
#include "city/metering.h"
#include "city/realm.h"
#include "city/rules.h"
#include "city/vitals.h"

typedef struct ff_city ff_city;

/* These must not call back into the city. */
typedef struct {
    /* Called only once everything that the message depends on has been stored. */
    void (*deliver)(void *context, const ff_message *message);
    /* Optional: sees every ping, with its ff_ping_verdict. */
    void (*witness)(void *context, int64_t now_ms, const ff_ping *pings, const uint8_t *verdicts,
                    size_t count);
    void *context;
    bool omits_positions; /* Nobody follows a car, so a ping need not be snapped or given an ETA. */
} ff_outlet;

/* The roads must outlive the city. The seed makes its ids, so no two cities may share one. Until
 * it is loaded, a city takes only pings and nearby searches. */
ff_city *ff_city_create(const ff_rules *rules, const ff_roads *roads, uint64_t seed,
                        ff_outlet outlet);
void ff_city_destroy(ff_city *city); /* Accepts NULL. */

/* Makes it one of many, before it is loaded. The realm names it, and must outlive it. */
void ff_city_join(ff_city *city, const ff_realm *realm);

/* Takes the zones over, which may be NULL. The products are its own, in their order. Rides and
 * quotes keep the terms that they have. */
void ff_city_set_prices(ff_city *city, const ff_product *products, ff_zones *zones);
const ff_zones *ff_city_zones(const ff_city *city); /* Until they are set again. */

/* Replaces all durable state, and keeps the positions. */
void ff_city_load(ff_city *city, const ff_snapshot *snapshot, int64_t now_ms);
bool ff_city_is_loaded(const ff_city *city);

/* Whether the command needs something from the store first. The lookup must pass through the same
 * queue as the groups, and its answer come back in the same order as theirs: then whatever it
 * misses is still in the city's memory. */
bool ff_city_needs(const ff_city *city, const ff_command *command, ff_lookup *out);

/* Takes any command but those that its runner answers: for past rides, routes, the status and the
 * vitals. `recalled` is NULL if the command needed nothing. */
void ff_city_handle(ff_city *city, const ff_command *command, const ff_recollection *recalled,
                    int64_t now_ms);

/* Among many cities: the people who must be enrolled before the command can be handled. Once
 * ff_city_enrolled() has had them, begin again with ff_city_needs(). */
enum { FF_CONCERNED_MAX = 2 };
size_t ff_city_must_enrol(const ff_city *city, const ff_command *command,
                          const ff_recollection *recalled, ff_person out[FF_CONCERNED_MAX]);

/* Yields the drivers whom the city wants enrolled for its own reasons, and returns how many. Like a
 * lookup, the enrolment must share the queue of the groups. One that fails needs no report. */
size_t ff_city_next_strangers(ff_city *city, ff_person *out, size_t capacity);
size_t ff_city_count_strangers(const ff_city *city); /* That it has yet to yield. */
void ff_city_enrolled(ff_city *city, const ff_enrolment *people, size_t count, int64_t now_ms);

/* Yields a metering if the command would complete a ride. Once that has been run, hand both to
 * ff_city_handle_metered(), which destroys it. Without one, the fare starts out provisional. */
ff_metering *ff_city_needs_meter(ff_city *city, const ff_command *command, int64_t now_ms);
void ff_city_handle_metered(ff_city *city, const ff_command *command, ff_metering *metering,
                            int64_t now_ms);

/* Yields the metering of a provisional fare that is due to become final, or else NULL. */
ff_metering *ff_city_next_metering(ff_city *city);
void ff_city_metered(ff_city *city, ff_metering *metering, int64_t now_ms); /* Destroys it. */

/* False for an id that the store has from another city, or from this one under another name. */
bool ff_city_made(const ff_city *city, const ff_id *id);

/* Whether a change to an ended ride of theirs has yet to be stored. It looks through all its rides.
 */
bool ff_city_is_amending(const ff_city *city, const ff_id *rider_id);

/* The trail of an open ride, unstored fixes included, or NULL. Borrowed until the next call. */
const GArray *ff_city_trail(const ff_city *city, const ff_id *ride_id);

/* Has every trail stored now, as before a stop. */
void ff_city_save_trails(ff_city *city);

/* For simulations: until their next ping, a driver who has just been heard counts as repeating it.
 */
void ff_city_hold_still(ff_city *city, const ff_id *driver_id);

void ff_city_count(const ff_city *city, ff_city_counts *out); /* As of its last advance. */

/* Expires whatever is due. */
void ff_city_advance(ff_city *city, int64_t now_ms);
int64_t ff_city_due_ms(const ff_city *city); /* Or FF_NEVER. */

/* Yields the changes so far, unless there are none or they must wait for a group that is still
 * out. They stay valid, for any thread to read, until ff_city_stored() or ff_city_store_failed().
 * A contested city may have two groups out, and yields empty ones too. */
bool ff_city_seal(ff_city *city, ff_group *out);
void ff_city_stored(ff_city *city, int64_t now_ms); /* The oldest that is out. */
void ff_city_renew(ff_city *city);                  /* Has a group yielded, even an empty one. */

/* Tells everyone who waits that the outcome is unknown, and forgets every group that is out. The
 * city must then be loaded again. */
void ff_city_store_failed(ff_city *city, int64_t now_ms);

/* Publishes every live position, as referrals of FF_COMMAND_POSITIONS to that node. */
void ff_city_bequeath(ff_city *city, const ff_id *node);

/* Yields a batch if one is due and the last is back, or else NULL. */
ff_batch *ff_city_gather(ff_city *city, int64_t now_ms);

/* Makes the offers of a solved batch, and destroys it. */
void ff_city_apply(ff_city *city, ff_batch *batch, int64_t now_ms);

#endif
