#include "bus/followers.h"

typedef struct {
    ff_topic topic; /* First, as the key. */
    GSList *expected;
    GArray *nodes;
} audience;

struct ff_followers {
    GHashTable *audiences; /* None is empty. */
    GArray *listed;
};

static void free_audience(void *data) {
    audience *listeners = data;
    g_slist_free(listeners->expected);
    g_array_unref(listeners->nodes);
    g_free(listeners);
}

ff_followers *ff_followers_create(void) {
    ff_followers *followers = g_new(ff_followers, 1);
    followers->audiences = g_hash_table_new_full(g_str_hash, g_str_equal, free_audience, NULL);
    followers->listed = g_array_new(false, false, sizeof(ff_id));
    return followers;
}

void ff_followers_destroy(ff_followers *followers) {
    g_hash_table_unref(followers->audiences);
    g_array_unref(followers->listed);
    g_free(followers);
}

static guint place_of(const GArray *nodes, const ff_id *node) {
    guint place = 0;
    while (place < nodes->len && !ff_id_equal(&g_array_index(nodes, ff_id, place), node)) {
        place++;
    }
    return place;
}

static void include(GArray *nodes, const ff_id *node) {
    if (place_of(nodes, node) == nodes->len) {
        g_array_append_vals(nodes, node, 1);
    }
}

static bool exclude(GArray *nodes, const ff_id *node) {
    guint place = place_of(nodes, node);
    if (place == nodes->len) {
        return false;
    }
    g_array_remove_index_fast(nodes, place);
    return true;
}

static bool is_empty(const audience *listeners) {
    return listeners->expected == NULL && listeners->nodes->len == 0;
}

void ff_followers_expect(ff_followers *followers, const ff_topic *topic, const ff_id *node) {
    audience *listeners = g_hash_table_lookup(followers->audiences, topic);
    if (listeners == NULL) {
        listeners = g_new(audience, 1);
        *listeners = (audience){.topic = *topic, .nodes = g_array_new(false, false, sizeof(ff_id))};
        g_hash_table_add(followers->audiences, listeners);
    }
    listeners->expected = g_slist_prepend(listeners->expected, (void *)node);
}

void ff_followers_settle(ff_followers *followers, const ff_topic *topic, const ff_id *node,
                         bool follows) {
    audience *listeners = g_hash_table_lookup(followers->audiences, topic);
    listeners->expected = g_slist_remove(listeners->expected, node);
    if (follows) {
        include(listeners->nodes, node);
    } else if (is_empty(listeners)) {
        g_hash_table_remove(followers->audiences, topic);
    }
}

void ff_followers_remove(ff_followers *followers, const ff_topic *topic, const ff_id *node) {
    audience *listeners = g_hash_table_lookup(followers->audiences, topic);
    if (listeners != NULL && exclude(listeners->nodes, node) && is_empty(listeners)) {
        g_hash_table_remove(followers->audiences, topic);
    }
}

void ff_followers_remove_node(ff_followers *followers, const ff_id *node) {
    GHashTableIter audiences;
    g_hash_table_iter_init(&audiences, followers->audiences);
    for (void *key; g_hash_table_iter_next(&audiences, &key, NULL);) {
        audience *listeners = key;
        if (node != NULL) {
            exclude(listeners->nodes, node);
        } else {
            g_array_set_size(listeners->nodes, 0);
        }
        if (is_empty(listeners)) {
            g_hash_table_iter_remove(&audiences);
        }
    }
}

bool ff_followers_want(const ff_followers *followers, const ff_topic *topic, const ff_id *node) {
    const audience *listeners = g_hash_table_lookup(followers->audiences, topic);
    if (listeners == NULL) {
        return false;
    }
    const GSList *asker = listeners->expected;
    while (asker != NULL && ff_id_equal(asker->data, node)) {
        asker = asker->next;
    }
    return asker != NULL || listeners->nodes->len > 0;
}

static void list_audience(void *key, G_GNUC_UNUSED void *value, void *listed) {
    const audience *listeners = key;
    for (guint i = 0; listeners != NULL && i < listeners->nodes->len; i++) {
        include(listed, &g_array_index(listeners->nodes, ff_id, i));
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
