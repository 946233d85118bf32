/* What OpenStreetMap's tags mean for a taxi. Any thread.
 *
 * Prepared maps hold the results, so a change of meaning needs a new FF_ROADS_FORMAT. */
#ifndef FF_ROADS_PROFILE_H
#define FF_ROADS_PROFILE_H

#include "roads/graph.h"
#include "roads/osm.h"

enum {
    FF_SIGNAL_DELAY_MS = 8000,
    FF_GATE_DELAY_MS = 60000,
    FF_U_TURN_DELAY_MS = 20000,
    FF_THREE_POINT_TURN_DELAY_MS = 60000,
};

typedef struct {
    const ff_osm_tag *items;
    size_t count;
} ff_tags;

typedef struct {
    ff_road_class road_class;
    uint8_t directions; /* None if a taxi may not use the way. */
    bool can_stop;
    bool is_local;      /* Closed to through traffic. */
    float speed_kmh[2]; /* By direction. */
} ff_way_profile;

typedef struct {
    bool is_closed;
    bool is_gate;    /* It has to be opened for each car. */
    uint8_t signals; /* The directions along its way that face a traffic light. */
} ff_node_profile;

typedef enum { FF_UNRESTRICTED, FF_TURN_BANNED, FF_TURN_REQUIRED } ff_restriction_kind;

ff_way_profile ff_profile_way(ff_tags tags);
ff_node_profile ff_profile_node(ff_tags tags);
ff_restriction_kind ff_profile_relation(ff_tags tags);

/* The street's name, or else its number, or else "". Points into the tags. */
const char *ff_profile_name(ff_tags tags);

/* The time lost in turning by this angle, to either side, where three or more roads meet. */
uint32_t ff_profile_turn_delay_ms(double angle_deg);

#endif
