/* A city in virtual time on straight roads (30 km/h), with a store in memory and a list of all that
 * it has said. Places are metres east of a fixed point. */
#ifndef FF_TEST_RIG_H
#define FF_TEST_RIG_H

#include "city/city.h"
#include "testing.h"

typedef struct {
    ff_rules rules;
    bool omits_positions;          /* From the next restart. */
    ff_zones *(*make_zones)(void); /* Likewise; may be NULL. */
    ff_roads *roads;
    ff_matcher *matcher;
    ff_meter *meter;
    ff_city *city;
    int64_t now_ms, epoch;
    ff_ticket ticket;
    GArray *stored; /* Every ff_change. */
    GArray *said;   /* Every ff_message. */
    ff_ping_verdict verdict;
    int64_t next_ping_ms;
} rig;

/* Every test gets a new one, as `r`. */
#define RIG_TEST(name)                                                                             \
    static void name##_with(rig *r);                                                               \
    TEST(name) {                                                                                   \
        rig *r = rig_create();                                                                     \
        name##_with(r);                                                                            \
        rig_destroy(r);                                                                            \
    }                                                                                              \
    static void name##_with(rig *r)

ff_rules rig_rules(void); /* The caller owns the time zone. */
rig *rig_create(void);
void rig_destroy(rig *r);
ff_point east(double metres);

/* One step at a time. */
ff_ticket rig_send(rig *r, ff_command command);
const ff_message *rig_reply(const rig *r, ff_ticket ticket); /* NULL until it has come. */
bool rig_store(rig *r);                                      /* One group, if there is one. */
void rig_load(rig *r);
void rig_restart(rig *r); /* A new city with the rig's rules. */

/* These also match, meter and store whatever is due. */
void settle(rig *r);
void wait_ms(rig *r, int64_t ms);
void wait_pinging(rig *r, int64_t ms, const char *driver, double metres);
ff_message ask(rig *r, ff_command command);
ff_ping_verdict ping(rig *r, const char *driver, double metres);
size_t count_nearby(rig *r);
ff_id book(rig *r, const char *rider, double metres);
ff_status respond(rig *r, const char *driver, ff_id offer, bool accept);
ff_status step(rig *r, ff_role role, const char *who, ff_id ride, ff_step step);
ff_ride ride_of(rig *r, ff_id ride);
ff_offer offer_of(rig *r, const char *driver); /* Zeroed if they have none. */
ff_id take_ride(rig *r, const char *driver);   /* Accepts their offer. */

ff_command command_of(ff_command_kind kind, ff_role role, const char *who);
ff_command booking_of(const char *rider, double metres, const char *key);
ff_status status_of(const ff_message *reply);
size_t count_pushes(const rig *r, ff_message_kind kind);

#define assert_offered(r, driver, ride)                                                            \
    assert_string_equal(offer_of(r, driver).ride_id.text, (ride).text)
#define assert_not_offered(r, driver) assert_string_equal(offer_of(r, driver).id.text, "")

#endif
