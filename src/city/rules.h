/* The settings that a city's core runs by. */
#ifndef FF_CITY_RULES_H
#define FF_CITY_RULES_H

#include "city/model.h"
#include "match/match.h"
#include "pricing/night.h"
#include "pricing/surge.h"
#include "reposition/rules.h"

enum { FF_ATTRIBUTES_MAX = 16 };

typedef struct {
    char name[FF_NAME_MAX + 1];
    int64_t seats;
    ff_tariff tariff;
    ff_night night;
} ff_product;

typedef struct {
    char name[FF_NAME_MAX + 1];
    GTimeZone *time_zone;                 /* Lasts as long as the process. */
    ff_product products[FF_PRODUCTS_MAX]; /* The first is the default. */
    size_t product_count;
    char attributes[FF_ATTRIBUTES_TEXT_MAX + 1]; /* That cars may have, with commas between. */
    struct {
        int64_t ttl_ms;
        int64_t ping_interval_ms;
        int64_t quiet_ping_interval_ms;
        int64_t en_route_silence_ms;
        int64_t max_speed_kmh;
        int64_t max_count;
    } driver;
    struct {
        int64_t timeout_ms;
        int64_t cooldown_ms;
    } offer;
    ff_match_rules match;
    struct {
        bool enabled;
        int64_t look_ahead_s; /* A driver is a candidate from this long before their trip ends. */
        int64_t overrun_s;    /* A queued ride that has slipped by this much looks for another. */
    } back_to_back;
    ff_reposition_rules reposition;
    int64_t give_up_s;
    int64_t quote_ttl_s;
    ff_surge_rules surge;
    struct {
        int64_t save_s;  /* Live pings are stored about this often. */
        int64_t gap_s;   /* A longer time without a fix makes a fare provisional, */
        int64_t grace_s; /* for this long after the ride at most. */
    } trail;
    struct {
        int64_t lead_s; /* The search begins this long before a car would have to set off. */
        int64_t late_s; /* One that cannot begin by this long after the pickup time never does. */
        int64_t max_days;
    } schedule;
    int64_t queue_grace_s;
    bool asks_pin;
} ff_rules;

/* How often phones are told to ping. */
static inline int64_t ff_rules_ping_ms(const ff_rules *rules) {
    return MIN(rules->driver.ping_interval_ms, (rules->driver.ttl_ms + 1) / 2);
}

/* The same for an idle driver in quiet hours. */
static inline int64_t ff_rules_quiet_ping_ms(const ff_rules *rules) {
    return MAX(ff_rules_ping_ms(rules),
               MIN(rules->driver.quiet_ping_interval_ms, rules->driver.ttl_ms / 2));
}

/* The most that is asked of anyone under strain. A phone that obeys, and is a little late, still
 * costs its driver neither their place in the index, nor their ride, nor a final fare. */
static inline int64_t ff_rules_longest_ping_ms(const ff_rules *rules) {
    int64_t silence_ms = MIN(rules->driver.ttl_ms, rules->driver.en_route_silence_ms);
    return MAX(ff_rules_ping_ms(rules), MIN(silence_ms, 1000 * rules->trail.gap_s) * 3 / 4);
}

/* Returns the place of the product with that name in any letter case, or -1. */
int ff_rules_find_product(const ff_rules *rules, const char *name);

/* The first with so many seats, or else the first. */
const ff_product *ff_rules_default_product(const ff_rules *rules, int64_t seats);

#endif
