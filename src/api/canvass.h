/* Answers one request from the outcomes of several commands. The event loop's thread only. */
#ifndef FF_API_CANVASS_H
#define FF_API_CANVASS_H

#include "api/services.h"

typedef struct ff_canvass ff_canvass;

/* Called once, with an outcome for each item in its order: FF_OK, or the error. It must not send.
 */
typedef void ff_canvass_end(const ff_services *services, ff_peer request, void *context,
                            const ff_error *outcomes, size_t count);

ff_canvass *ff_canvass_begin(const ff_services *services, const ff_input *input,
                             ff_canvass_end *end, void *context);

/* Each adds an item. */
void ff_canvass_ask(ff_canvass *canvass, ff_command *command, const ff_person *subject);
void ff_canvass_note(ff_canvass *canvass, const ff_error *outcome);

void ff_canvass_close(ff_canvass *canvass); /* It frees itself, once every outcome is in. */

#endif
