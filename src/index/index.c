/* Keeps the trie of tree.h up to date as drivers come, move and go. */
#include "index/tree.h"

#include "base/check.h"

enum {
    BASE_CELL_DIGITS = 3,
    CELL_DEPTH = BASE_CELL_DIGITS + FF_CELL_RESOLUTION,
    SPOT_DEPTH = CELL_DEPTH + FF_SPOT_BITS,
    DRIVER_DEPTH = SPOT_DEPTH + (32 + FF_DIGIT_BITS - 1) / FF_DIGIT_BITS,
    /* Far enough from FF_LEAF_MAX that passing traffic does not split and merge a node in turns. */
    MERGE_AT = FF_LEAF_MAX * 5 / 8,
    CAPACITY_STEP = 8,
};

static ff_slot *slot_of(const ff_index *index, uint32_t driver) {
    return &g_array_index(index->slots, ff_slot, driver);
}

/* The base cell and the digits below it, as the H3 index lays them out. */
static uint64_t path_of(H3Index cell) {
    enum { FINEST_RESOLUTION = 15, BASE_CELL_BITS = 7 };
    uint64_t path = cell >> (FF_DIGIT_BITS * (FINEST_RESOLUTION - FF_CELL_RESOLUTION));
    return path & ((UINT64_C(1) << (BASE_CELL_BITS + FF_DIGIT_BITS * FF_CELL_RESOLUTION)) - 1);
}

static unsigned digit_of(uint64_t number, int digits_after) {
    return (number >> (FF_DIGIT_BITS * digits_after)) % FF_FAN_OUT;
}

/* Which child of a node in a district the driver belongs under. */
static unsigned branch_for(const ff_node *node, ff_spot spot, uint32_t driver) {
    if (node->depth >= SPOT_DEPTH) {
        return digit_of(driver, DRIVER_DEPTH - 1 - node->depth);
    }
    int shift = SPOT_DEPTH - 1 - node->depth;
    return (spot.row >> shift & 1U) << 1 | (spot.column >> shift & 1U);
}

static bool box_holds(const ff_box *box, ff_point point) {
    return (point.lat >= box->south) & (point.lat <= box->north) & (point.lng >= box->west) &
           (point.lng <= box->east);
}

static void grow_boxes(ff_node *node, ff_point point) {
    for (; node != NULL && !box_holds(&node->box, point); node = node->parent) {
        node->box = (ff_box){.south = MIN(node->box.south, point.lat),
                             .north = MAX(node->box.north, point.lat),
                             .west = MIN(node->box.west, point.lng),
                             .east = MAX(node->box.east, point.lng)};
    }
}

static ff_node *create_node(void) {
    ff_node *node = g_new0(ff_node, 1);
    node->box =
        (ff_box){.south = INFINITY, .north = -INFINITY, .west = INFINITY, .east = -INFINITY};
    return node;
}

static void destroy_node(ff_node *node) {
    if (node == NULL) {
        return;
    }
    for (int digit = 0; digit < FF_FAN_OUT; digit++) {
        destroy_node(node->children[digit]);
    }
    if (node->depth == CELL_DEPTH) {
        g_free(node->district);
    }
    g_free(node->entries);
    g_free(node);
}

static ff_node *ensure_child(ff_node *node, unsigned digit) {
    if (node->children[digit] == NULL) {
        ff_node *child = create_node();
        child->parent = node;
        child->district = node->district;
        child->depth = (uint8_t)(node->depth + 1);
        child->digit = (uint8_t)digit;
        node->children[digit] = child;
        node->branches |= (uint8_t)(1U << digit);
    }
    return node->children[digit];
}

static ff_district *ensure_district(ff_index *index, H3Index cell, uint8_t product) {
    if (index->roots[product] == NULL) {
        index->roots[product] = create_node();
    }
    ff_node *node = index->roots[product];
    for (int digits_after = CELL_DEPTH - 1; digits_after >= 0; digits_after--) {
        node = ensure_child(node, digit_of(path_of(cell), digits_after));
    }
    if (node->district == NULL) {
        node->district = g_new(ff_district, 1);
        *node->district =
            (ff_district){.cell = ff_cell_outline(cell), .product = product, .top = node};
    }
    return node->district;
}

static void resize_leaf(ff_node *leaf, int capacity) {
    leaf->capacity = (uint8_t)capacity;
    leaf->entries = g_renew(ff_entry, leaf->entries, capacity);
}

static void append(ff_index *index, ff_node *leaf, ff_entry entry) {
    if (leaf->count == leaf->capacity) {
        resize_leaf(leaf, leaf->capacity + CAPACITY_STEP);
    }
    *slot_of(index, entry.driver) = (ff_slot){.leaf = leaf, .position = leaf->count};
    leaf->entries[leaf->count++] = entry;
    grow_boxes(leaf, entry.point);
}

static void split(ff_index *index, ff_node *leaf) {
    for (uint32_t i = 0; i < leaf->count; i++) {
        ff_entry entry = leaf->entries[i];
        ff_spot spot = ff_cell_spot(&leaf->district->cell, entry.point);
        append(index, ensure_child(leaf, branch_for(leaf, spot, entry.driver)), entry);
    }
    resize_leaf(leaf, 0);
}

static void append_all_below(ff_index *index, ff_node *leaf, const ff_node *node) {
    for (uint32_t i = 0; node->branches == 0 && i < node->count; i++) {
        append(index, leaf, node->entries[i]);
    }
    for (int digit = 0; digit < FF_FAN_OUT; digit++) {
        if (node->children[digit] != NULL) {
            append_all_below(index, leaf, node->children[digit]);
        }
    }
}

static void merge(ff_index *index, ff_node *node) {
    node->count = 0;
    node->branches = 0;
    for (int digit = 0; digit < FF_FAN_OUT; digit++) {
        ff_node *child = g_steal_pointer(&node->children[digit]);
        if (child != NULL) {
            append_all_below(index, node, child);
            destroy_node(child);
        }
    }
}

/* Destroys an empty leaf, and the ancestors that it leaves childless. */
static void prune(ff_index *index, ff_node *node) {
    uint8_t product = node->district->product;
    while (node->parent != NULL && node->branches == 0) {
        ff_node *parent = node->parent;
        parent->children[node->digit] = NULL;
        parent->branches &= (uint8_t)~(1U << node->digit);
        destroy_node(node);
        node = parent;
    }
    if (node->branches == 0) {
        destroy_node(g_steal_pointer(&index->roots[product]));
    }
}

static void insert(ff_index *index, ff_district *district, ff_entry entry) {
    ff_spot spot = ff_cell_spot(&district->cell, entry.point);
    ff_node *node = district->top;
    while (node->branches != 0 || node->count == FF_LEAF_MAX) {
        if (node->branches == 0) {
            split(index, node);
        }
        node->count++;
        node = ensure_child(node, branch_for(node, spot, entry.driver));
    }
    append(index, node, entry);
    index->count++;
}

void ff_index_remove(ff_index *index, uint32_t driver) {
    if (driver >= index->slots->len || slot_of(index, driver)->leaf == NULL) {
        return;
    }
    ff_slot *slot = slot_of(index, driver);
    ff_node *leaf = slot->leaf;
    ff_entry last = leaf->entries[--leaf->count];
    leaf->entries[slot->position] = last;
    slot_of(index, last.driver)->position = slot->position;
    slot->leaf = NULL;
    index->count--;

    ff_node *thinned = NULL;
    for (ff_node *node = leaf; node->depth > CELL_DEPTH; node = node->parent) {
        if (--node->parent->count <= MERGE_AT) {
            thinned = node->parent;
        }
    }
    if (thinned != NULL) {
        merge(index, thinned);
    } else if (leaf->count == 0) {
        prune(index, leaf);
    } else if (leaf->count + 3 * CAPACITY_STEP <= leaf->capacity) {
        resize_leaf(leaf, leaf->capacity - CAPACITY_STEP);
    }
}

uint64_t ff_index_put(ff_index *index, uint32_t driver, ff_point point, uint8_t product,
                      uint16_t traits) {
    FF_CHECK(ff_point_is_valid(point) && product < FF_PRODUCTS_MAX && driver < UINT32_MAX);
    if (driver >= index->slots->len) {
        g_array_set_size(index->slots, driver + 1);
    }
    ff_entry entry = {.point = point, .driver = driver, .traits = traits};
    ff_slot slot = *slot_of(index, driver);
    ff_district *district = slot.leaf != NULL ? slot.leaf->district : NULL;

    if (district == NULL || district->product != product ||
        !ff_cell_surely_holds(&district->cell, point)) {
        ff_index_remove(index, driver);
        district = ensure_district(index, ff_cell_id_at(point), product);
        insert(index, district, entry);
    } else if (slot.leaf == district->top || box_holds(&slot.leaf->box, point)) {
        slot.leaf->entries[slot.position] = entry;
        grow_boxes(slot.leaf, point);
    } else {
        /* A district that has split holds other drivers, so it outlives the removal. */
        ff_index_remove(index, driver);
        insert(index, district, entry);
    }
    return district->cell.id;
}

void ff_index_expect(const ff_index *index, const uint32_t *drivers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (drivers[i] < index->slots->len) {
            __builtin_prefetch(slot_of(index, drivers[i])->leaf);
        }
    }
    for (size_t i = 0; i < count; i++) {
        ff_slot slot = drivers[i] < index->slots->len ? *slot_of(index, drivers[i]) : (ff_slot){0};
        if (slot.leaf != NULL) {
            __builtin_prefetch(slot.leaf->district);
            __builtin_prefetch(&slot.leaf->district->top);
            __builtin_prefetch(&slot.leaf->entries[slot.position], 1);
        }
    }
}

size_t ff_index_count(const ff_index *index) {
    return index->count;
}

uint32_t ff_index_count_in(const ff_index *index, uint64_t cell, uint8_t product) {
    FF_CHECK(product < FF_PRODUCTS_MAX);
    const ff_node *node = index->roots[product];
    for (int digits_after = CELL_DEPTH - 1; digits_after >= 0 && node != NULL; digits_after--) {
        node = node->children[digit_of(path_of(cell), digits_after)];
    }
    return node != NULL ? node->count : 0;
}

ff_index *ff_index_create(void) {
    ff_index *index = g_new0(ff_index, 1);
    index->slots = g_array_new(false, true, sizeof(ff_slot));
    ff_index_create_search_room(index);
    return index;
}

void ff_index_destroy(ff_index *index) {
    if (index == NULL) {
        return;
    }
    for (int product = 0; product < FF_PRODUCTS_MAX; product++) {
        destroy_node(index->roots[product]);
    }
    g_array_unref(index->slots);
    ff_index_destroy_search_room(index);
    g_free(index);
}
