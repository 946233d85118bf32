/* The index's insides, shared by the code that changes it and the code that searches it. One thread
 * only.
 *
 * Each product has a trie. From the root down, a driver's path spells
 *   - the H3 cell: its base cell, then a digit for each resolution;
 *   - where a cell is crowded, the quarter of it, the quarter of that, and so on down to a spot;
 *   - where a spot is crowded, the driver's number.
 * Every node has a box around the drivers below it. A search trusts the boxes alone, so it need not
 * know the shape of a cell, nor that H3's children stick out of their parents. */
#ifndef FF_INDEX_TREE_H
#define FF_INDEX_TREE_H

#include "index/cell.h"
#include "index/index.h"

#include <glib.h>

enum { FF_DIGIT_BITS = 3, FF_FAN_OUT = 1 << FF_DIGIT_BITS, FF_LEAF_MAX = 64 };

/* Degrees. Never wraps: one with drivers on both sides of the antimeridian spans the globe. */
typedef struct {
    double south, north, west, east;
} ff_box;

typedef struct {
    ff_point point;
    uint32_t driver;
    uint16_t traits;
} ff_entry;

typedef struct ff_node ff_node;

/* One product's share of a cell. */
typedef struct {
    ff_cell cell;
    uint8_t product;
    ff_node *top; /* Owns this, and counts the drivers in it. */
} ff_district;

struct ff_node {
    ff_box box;            /* Grows as drivers move, and does not shrink when they leave. */
    ff_district *district; /* NULL above the cells. */
    uint32_t count;        /* Of the drivers below; not kept above the cells. */
    uint8_t depth, digit;
    uint8_t branches; /* A bit for each child. A leaf has none. */
    uint8_t capacity;
    ff_entry *entries; /* A leaf's, in no order. */
    ff_node *parent;
    ff_node *children[FF_FAN_OUT];
};

typedef struct {
    ff_node *leaf; /* NULL if the driver is absent. */
    uint32_t position;
} ff_slot;

struct ff_index {
    ff_node *roots[FF_PRODUCTS_MAX];
    GArray *slots; /* ff_slot, by driver. */
    size_t count;
    GArray *frontier, *candidates, *ranking; /* Room that searches reuse. */
};

/* In nearest.c, which alone knows what the room holds. */
void ff_index_create_search_room(ff_index *index);
void ff_index_destroy_search_room(ff_index *index);

#endif
