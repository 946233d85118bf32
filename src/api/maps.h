/* The cities' maps, as the pages draw and search them. The gateways of a node share them, each
 * from its own thread. */
#ifndef FF_API_MAPS_H
#define FF_API_MAPS_H

#include "api/services.h"

ff_maps *ff_maps_create(void);
ff_maps *ff_maps_share(ff_maps *maps); /* With one more gateway. */

/* Refuses that gateway's open requests, so call it just before its server stops. The last gateway
 * frees the maps. */
void ff_maps_release(const ff_services *services);

ff_answerer ff_answer_map, ff_answer_streets, ff_answer_places, ff_answer_directions;

#endif
