/* The cities' maps, as the pages draw and search them. The event loop's thread only. */
#ifndef FF_API_MAPS_H
#define FF_API_MAPS_H

#include "api/services.h"

ff_maps *ff_maps_create(void);

/* Refuses the requests that are still open, so call it just before the server stops. */
void ff_maps_destroy(ff_maps *maps);

ff_answerer ff_answer_map, ff_answer_streets, ff_answer_places, ff_answer_directions;

#endif
