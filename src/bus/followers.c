#include "bus/followers.h"

typedef struct {
    ff_topic topic; /* First, as the key. */
    GSList *expected;
    GArray *gateways;
} audience;

struct ff_followers {
    GHashTable *audiences; /* None is empty. */
    GArray *listed;
};

static void free_audience(void *data) {
    audience *listeners = data;
    g_slist_free(listeners->expected);
    g_array_unref(listeners->gateways);
    g_free(listeners);
}

ff_followers *ff_followers_create(void) {
    ff_followers *followers = g_new(ff_followers, 1);
    followers->audiences = g_hash_table_new_full(g_str_hash, g_str_equal, free_audience, NULL);
    followers->listed = g_array_new(false, false, sizeof(ff_post_address));
    return followers;
}

void ff_followers_destroy(ff_followers *followers) {
    g_hash_table_unref(followers->audiences);
    g_array_unref(followers->listed);
    g_free(followers);
}

static bool is_same(const ff_post_address *a, const ff_post_address *b) {
    return ff_id_equal(&a->node, &b->node) && strcmp(a->box, b->box) == 0;
}

static guint place_of(const GArray *gateways, const ff_post_address *gateway) {
    guint place = 0;
    while (place < gateways->len &&
           !is_same(&g_array_index(gateways, ff_post_address, place), gateway)) {
        place++;
    }
    return place;
}

static void include(GArray *gateways, const ff_post_address *gateway) {
    if (place_of(gateways, gateway) == gateways->len) {
        g_array_append_vals(gateways, gateway, 1);
    }
}

static void exclude(GArray *gateways, const ff_post_address *which) {
    for (guint place = gateways->len; place-- > 0;) {
        if (ff_address_covers(which, &g_array_index(gateways, ff_post_address, place))) {
            g_array_remove_index_fast(gateways, place);
        }
    }
}

static bool is_empty(const audience *listeners) {
    return listeners->expected == NULL && listeners->gateways->len == 0;
}

void ff_followers_expect(ff_followers *followers, const ff_topic *topic,
                         const ff_post_address *gateway) {
    audience *listeners = g_hash_table_lookup(followers->audiences, topic);
    if (listeners == NULL) {
        listeners = g_new(audience, 1);
        *listeners = (audience){.topic = *topic,
                                .gateways = g_array_new(false, false, sizeof(ff_post_address))};
        g_hash_table_add(followers->audiences, listeners);
    }
    listeners->expected = g_slist_prepend(listeners->expected, (void *)gateway);
}

void ff_followers_settle(ff_followers *followers, const ff_topic *topic,
                         const ff_post_address *gateway, bool follows) {
    audience *listeners = g_hash_table_lookup(followers->audiences, topic);
    listeners->expected = g_slist_remove(listeners->expected, gateway);
    if (follows) {
        include(listeners->gateways, gateway);
    } else if (is_empty(listeners)) {
        g_hash_table_remove(followers->audiences, topic);
    }
}

void ff_followers_remove(ff_followers *followers, const ff_topic *topic,
                         const ff_post_address *gateway) {
    audience *listeners = g_hash_table_lookup(followers->audiences, topic);
    if (listeners != NULL) {
        exclude(listeners->gateways, gateway);
        if (is_empty(listeners)) {
            g_hash_table_remove(followers->audiences, topic);
        }
    }
}

void ff_followers_remove_all(ff_followers *followers, const ff_post_address *which) {
    GHashTableIter audiences;
    g_hash_table_iter_init(&audiences, followers->audiences);
    for (void *key; g_hash_table_iter_next(&audiences, &key, NULL);) {
        audience *listeners = key;
        exclude(listeners->gateways, which);
        if (is_empty(listeners)) {
            g_hash_table_iter_remove(&audiences);
        }
    }
}

bool ff_followers_want(const ff_followers *followers, const ff_topic *topic,
                       const ff_post_address *gateway) {
    const audience *listeners = g_hash_table_lookup(followers->audiences, topic);
    if (listeners == NULL) {
        return false;
    }
    const GSList *asker = listeners->expected;
    while (asker != NULL && is_same(asker->data, gateway)) {
        asker = asker->next;
    }
    return asker != NULL || listeners->gateways->len > 0;
}

static void list_audience(void *key, G_GNUC_UNUSED void *value, void *listed) {
    const audience *listeners = key;
    for (guint i = 0; listeners != NULL && i < listeners->gateways->len; i++) {
        include(listed, &g_array_index(listeners->gateways, ff_post_address, i));
    }
}

const GArray *ff_followers_list(ff_followers *followers, const ff_topic *topics, size_t count) {
    g_array_set_size(followers->listed, 0);
    for (size_t i = 0; i < count; i++) {
        list_audience(g_hash_table_lookup(followers->audiences, &topics[i]), NULL,
                      followers->listed);
    }
    return followers->listed;
}

const GArray *ff_followers_list_all(ff_followers *followers) {
    g_array_set_size(followers->listed, 0);
    g_hash_table_foreach(followers->audiences, list_audience, followers->listed);
    return followers->listed;
}
