#include "server/front.h"

#include "api/gateway.h"
#include "base/check.h"

/* A gateway with its end of the bus. */
typedef struct {
    ff_bus *bus;
    ff_gateway *gateway;
    uv_async_t stop;
    uv_timer_t last_turn;
    uv_loop_t own_loop; /* The first has neither of these. */
    GThread *thread;
} booth;

struct ff_front {
    char *url;
    size_t count;
    booth booths[];
};

static void close_booth(uv_timer_t *last_turn) {
    booth *b = last_turn->data;
    g_clear_pointer(&b->gateway, ff_gateway_stop);
    g_clear_pointer(&b->bus, ff_bus_destroy);
    uv_close((uv_handle_t *)last_turn, NULL);
}

static void on_stop(uv_async_t *stop) {
    booth *b = stop->data;
    uv_close((uv_handle_t *)stop, NULL);
    /* After another turn of the loop, in which the mailbox is emptied. */
    uv_timer_init(stop->loop, &b->last_turn);
    b->last_turn.data = b;
    uv_timer_start(&b->last_turn, close_booth, 1, 0);
}

static void listen_for_stop(booth *b, uv_loop_t *loop) {
    FF_CHECK(uv_async_init(loop, &b->stop, on_stop) == 0);
    b->stop.data = b;
}

ff_status ff_front_start(uv_loop_t *loop, const ff_site *site, ff_post *post, ff_front **out,
                         ff_error *error) {
    FF_CHECK(post != NULL || site->gateway_count == 1);
    ff_bus *bus = post != NULL ? ff_bus_create_switchboard(loop, post, site->realm, 0)
                               : ff_bus_create_local();
    ff_gateway *first;
    if (ff_gateway_start(loop, site, bus, &first, error) != FF_OK) {
        ff_bus_destroy(bus);
        return error->status;
    }
    ff_front *front = g_malloc0(sizeof *front + site->gateway_count * sizeof(booth));
    front->url = g_strdup(ff_gateway_url(first));
    front->count = site->gateway_count;
    front->booths[0] = (booth){.bus = bus, .gateway = first};
    listen_for_stop(&front->booths[0], loop);
    for (unsigned number = 1; number < front->count; number++) {
        booth *b = &front->booths[number];
        FF_CHECK(uv_loop_init(&b->own_loop) == 0);
        b->bus = ff_bus_create_switchboard(&b->own_loop, post, site->realm, number);
        b->gateway = ff_gateway_join(first, &b->own_loop, b->bus);
        listen_for_stop(b, &b->own_loop);
    }
    *out = front;
    return FF_OK;
}

static void *run(void *context) {
    booth *b = context;
    uv_run(&b->own_loop, UV_RUN_DEFAULT);
    FF_CHECK(uv_loop_close(&b->own_loop) == 0);
    return NULL;
}

void ff_front_run(ff_front *front) {
    for (size_t number = 1; number < front->count; number++) {
        booth *b = &front->booths[number];
        if (b->thread == NULL) {
            g_autofree char *name = g_strdup_printf("gateway-%zu", number);
            b->thread = g_thread_new(name, run, b);
        }
    }
}

const char *ff_front_url(const ff_front *front) {
    return front->url;
}

ff_bus *ff_front_bus(const ff_front *front) {
    return front->booths[0].bus;
}

void ff_front_drain(ff_front *front) {
    for (size_t number = 0; number < front->count; number++) {
        ff_gateway_drain(front->booths[number].gateway);
    }
}

void ff_front_stop(ff_front *front) {
    if (front != NULL) {
        ff_front_run(front);
        for (size_t number = 0; number < front->count; number++) {
            uv_async_send(&front->booths[number].stop);
        }
    }
}

void ff_front_destroy(ff_front *front) {
    if (front == NULL) {
        return;
    }
    for (size_t number = 1; number < front->count; number++) {
        g_thread_join(front->booths[number].thread);
    }
    g_free(front->url);
    g_free(front);
}
