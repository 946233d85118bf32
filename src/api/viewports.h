/* The fleet streams that have named a viewport, each of which gets a frame of it every second. The
 * event loop's thread only. */
#ifndef FF_API_VIEWPORTS_H
#define FF_API_VIEWPORTS_H

#include "api/fields.h"
#include "api/services.h"

typedef struct ff_viewports ff_viewports;

ff_viewports *ff_viewports_create(const ff_services *services);
void ff_viewports_destroy(ff_viewports *viewports); /* It frees itself as the loop runs on. */

/* Takes a `viewport` message, which replaces the stream's last one. */
ff_status ff_viewports_take(ff_viewports *viewports, ff_peer stream, const ff_question *question,
                            const ff_fields *message);
void ff_viewports_forget(ff_viewports *viewports, ff_peer stream); /* Accepts any stream. */

#endif
