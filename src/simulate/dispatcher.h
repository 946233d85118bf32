/* A city core, run in virtual time. Whatever a server would hand to its store or its workers is
 * done at once, on this thread. One thread only. Times are the city's, in Unix milliseconds. */
#ifndef FF_SIMULATE_DISPATCHER_H
#define FF_SIMULATE_DISPATCHER_H

#include "city/city.h"
#include "settings/settings.h"
#include "speeds/model.h"

typedef struct ff_dispatcher ff_dispatcher;

/* Gets every push. It must not call back. */
typedef void ff_push_handler(void *context, const ff_message *push);

/* The dispatcher sets the roads' times. They and the model, which may be NULL, must outlive it. */
ff_dispatcher *ff_dispatcher_create(const ff_settings *settings, ff_roads *roads,
                                    const ff_speed_model *model, uint64_t seed, int64_t now_ms);
void ff_dispatcher_destroy(ff_dispatcher *dispatcher); /* Accepts NULL. */

void ff_dispatcher_listen(ff_dispatcher *dispatcher, ff_push_handler *handler, void *context);

/* Returns the reply, which holds until the next call. A booking may name the latest quote only. */
const ff_message *ff_dispatcher_ask(ff_dispatcher *dispatcher, ff_command *command, int64_t now_ms);

void ff_dispatcher_hold_still(ff_dispatcher *dispatcher, const ff_id *driver_id);

/* Does all that is due. */
void ff_dispatcher_advance(ff_dispatcher *dispatcher, int64_t now_ms);

/* In a lull nobody asks for a road time, so those may wait for the next call. */
int64_t ff_dispatcher_due_ms(const ff_dispatcher *dispatcher, bool in_lull);

#endif
