/* What a gateway is told of the installation. All of it must outlive the event loop. */
#ifndef FF_API_SITE_H
#define FF_API_SITE_H

#include "roads/roads.h"

#include <glib.h>

typedef struct {
    const char *listen; /* HOST:PORT, where port 0 picks a free one. */
    GBytes *secret;
    const ff_roads *roads;
    bool credits_osm;                        /* The roads are OpenStreetMap's. */
    const char *tile_url, *tile_attribution; /* Empty for none. */
    bool is_demo;                            /* Anyone may have a token. */
} ff_site;

#endif
