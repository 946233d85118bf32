/* Lets the cities of a process take turns at work that can wait, so that a database's queue stays
 * short for the work that cannot. A place is for its loop's thread only. */
#ifndef FF_SERVER_ROTA_H
#define FF_SERVER_ROTA_H

#include <stdbool.h>
#include <uv.h>

enum { FF_ROTA_TURNS = 2 }; /* At once: one is being served, and the next is ready. */

typedef struct ff_rota_place ff_rota_place;

/* It frees itself as the loop runs on. */
ff_rota_place *ff_rota_join(uv_loop_t *loop, void (*on_turn)(void *context), void *context);
void ff_rota_leave(ff_rota_place *place);

/* Whether it is this one's turn. If not, it stands in line, and on_turn() will say when. */
bool ff_rota_ask(ff_rota_place *place);

/* Gives up its turn or its place in the line, if it has either. */
void ff_rota_pass(ff_rota_place *place);

#endif
