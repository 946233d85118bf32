/* The settings that a city's core runs by. */
#ifndef FF_CITY_RULES_H
#define FF_CITY_RULES_H

#include "city/model.h"
#include "match/match.h"

typedef struct {
    char name[FF_NAME_MAX + 1];
} ff_product;

typedef struct {
    char name[FF_NAME_MAX + 1];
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
    int64_t give_up_s;
} ff_rules;

/* Returns the place of the product with that name in any letter case, or -1. */
int ff_rules_find_product(const ff_rules *rules, const char *name);

#endif
