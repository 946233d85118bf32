#include "server/rota.h"

#include "base/check.h"

#include <glib.h>

struct ff_rota_place {
    uv_async_t bell;
    void (*on_turn)(void *context);
    void *context;
    bool is_in_line;
};

static GMutex lock;
static GQueue line; /* The first FF_ROTA_TURNS have their turns. */

static void on_bell(uv_async_t *bell) {
    const ff_rota_place *place = bell->data;
    place->on_turn(place->context);
}

ff_rota_place *ff_rota_join(uv_loop_t *loop, void (*on_turn)(void *context), void *context) {
    ff_rota_place *place = g_new(ff_rota_place, 1);
    *place = (ff_rota_place){.bell.data = place, .on_turn = on_turn, .context = context};
    FF_CHECK(uv_async_init(loop, &place->bell, on_bell) == 0);
    return place;
}

static void on_closed(uv_handle_t *bell) {
    g_free(bell->data);
}

void ff_rota_leave(ff_rota_place *place) {
    ff_rota_pass(place);
    uv_close((uv_handle_t *)&place->bell, on_closed);
}

bool ff_rota_ask(ff_rota_place *place) {
    g_mutex_lock(&lock);
    if (!place->is_in_line) {
        place->is_in_line = true;
        g_queue_push_tail(&line, place);
    }
    bool has_turn = g_queue_index(&line, place) < FF_ROTA_TURNS;
    g_mutex_unlock(&lock);
    return has_turn;
}

void ff_rota_pass(ff_rota_place *place) {
    if (!place->is_in_line) {
        return;
    }
    place->is_in_line = false;
    g_mutex_lock(&lock);
    bool had_turn = g_queue_index(&line, place) < FF_ROTA_TURNS;
    g_queue_remove(&line, place);
    ff_rota_place *next = g_queue_peek_nth(&line, FF_ROTA_TURNS - 1);
    if (had_turn && next != NULL) {
        uv_async_send(&next->bell);
    }
    g_mutex_unlock(&lock);
}
