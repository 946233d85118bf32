#include "city/rules.h"

#include <glib.h>

int ff_rules_find_product(const ff_rules *rules, const char *name) {
    for (size_t i = 0; i < rules->product_count; i++) {
        if (g_ascii_strcasecmp(rules->products[i].name, name) == 0) {
            return (int)i;
        }
    }
    return -1;
}

const ff_product *ff_rules_default_product(const ff_rules *rules, int64_t seats) {
    for (size_t i = 0; i < rules->product_count; i++) {
        if (rules->products[i].seats >= seats) {
            return &rules->products[i];
        }
    }
    return &rules->products[0];
}
