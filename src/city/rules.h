/* The settings that a city's core runs by. */
#ifndef FF_CITY_RULES_H
#define FF_CITY_RULES_H

#include "city/model.h"
#include "match/match.h"
#include "pricing/night.h"
#include "pricing/surge.h"
#include "reposition/rules.h"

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
    struct {
        int64_t ttl_ms;
        int64_t ping_interval_ms;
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
} ff_rules;

/* How often phones are told to ping. */
static inline int64_t ff_rules_ping_ms(const ff_rules *rules) {
    return MIN(rules->driver.ping_interval_ms, (rules->driver.ttl_ms + 1) / 2);
}

/* Returns the place of the product with that name in any letter case, or -1. */
int ff_rules_find_product(const ff_rules *rules, const char *name);

#endif
