#include "api/viewports.h"

#include "api/fleet.h"

enum {
    FRAME_LANE = 0,
    FRAME_GAP_MS = 1000,
    MOVE_GAP_MS = 100, /* However fast a map is dragged. */
    TURN_GAP_MS = 5, /* Between any two timed frames, so that many consoles never hold the loop. */
};

typedef struct {
    ff_peer stream;
    ff_question question;
    ff_viewport viewport;
    uint64_t asked_ms;
    bool moved;   /* Since it was asked for. */
    bool awaited; /* A city that is behind is asked for no more frames. */
} watcher;

struct ff_viewports {
    const ff_services *services;
    GHashTable *watchers; /* By stream. */
    uv_timer_t timer;
};

ff_viewports *ff_viewports_create(const ff_services *services) {
    ff_viewports *viewports = g_new(ff_viewports, 1);
    viewports->services = services;
    viewports->watchers = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    uv_timer_init(services->loop, &viewports->timer);
    viewports->timer.data = viewports;
    return viewports;
}

static void on_timer_closed(uv_handle_t *timer) {
    ff_viewports *viewports = timer->data;
    g_hash_table_unref(viewports->watchers);
    g_free(viewports);
}

void ff_viewports_destroy(ff_viewports *viewports) {
    uv_close((uv_handle_t *)&viewports->timer, on_timer_closed);
}

/* A frame that fails is not worth an error, as the next is a second away. */
static void on_frame(const ff_waiter *waiter, const ff_message *reply) {
    const ff_viewports *viewports = waiter->context;
    watcher *w = g_hash_table_lookup(viewports->watchers, &waiter->peer);
    if (w == NULL) {
        return;
    }
    w->awaited = false;
    if (reply->kind != FF_MESSAGE_ERROR) {
        ff_draft draft = ff_draft_start(viewports->services->memory);
        ff_write_view(&draft, &waiter->question, reply);
        ff_server_send_latest(viewports->services->server, w->stream, FRAME_LANE,
                              ff_draft_text(&draft));
        ff_draft_clear(&draft);
    }
}

static uint64_t due_ms(const watcher *w) {
    return w->asked_ms + (w->moved ? MOVE_GAP_MS : FRAME_GAP_MS);
}

static void ask_if_due(ff_viewports *viewports, watcher *w) {
    uint64_t now_ms = uv_now(viewports->services->loop);
    if (now_ms < due_ms(w)) {
        return;
    }
    w->asked_ms = now_ms;
    if (!w->awaited) {
        w->moved = false;
        w->awaited = true;
        ff_command command = {FF_COMMAND_VIEW, .viewport = w->viewport};
        g_strlcpy(command.city, w->question.city, sizeof command.city);
        ff_ask(viewports->services, &command,
               &(ff_waiter){on_frame, viewports, w->stream, .question = w->question});
    }
}

static watcher *first_due(const ff_viewports *viewports) {
    watcher *first = NULL;
    GHashTableIter watchers;
    g_hash_table_iter_init(&watchers, viewports->watchers);
    for (void *w; g_hash_table_iter_next(&watchers, NULL, &w);) {
        first = first == NULL || due_ms(w) < due_ms(first) ? w : first;
    }
    return first;
}

static void on_timer(uv_timer_t *timer);

static void set_timer(ff_viewports *viewports) {
    const watcher *first = first_due(viewports);
    if (first == NULL) {
        return;
    }
    uv_timer_t *timer = &viewports->timer;
    uv_update_time(timer->loop); /* The last frame took some. */
    uint64_t now_ms = uv_now(timer->loop);
    uint64_t gap_ms = TURN_GAP_MS * viewports->services->site.gateway_count;
    uint64_t wait_ms = MAX(due_ms(first), now_ms + gap_ms) - now_ms;
    if (!uv_is_active((uv_handle_t *)timer) || wait_ms < uv_timer_get_due_in(timer)) {
        uv_timer_start(timer, on_timer, wait_ms, 0);
    }
}

static void on_timer(uv_timer_t *timer) {
    watcher *first = first_due(timer->data);
    if (first != NULL) {
        ask_if_due(timer->data, first);
        set_timer(timer->data);
    }
}

ff_status ff_viewports_take(ff_viewports *viewports, ff_peer stream, const ff_question *question,
                            const ff_fields *message) {
    bool given;
    ff_viewport viewport;
    FF_TRY(ff_read_viewport(message, &given, &viewport));
    if (!given) {
        ff_viewports_forget(viewports, stream);
        return FF_OK;
    }
    watcher *w = g_hash_table_lookup(viewports->watchers, &stream);
    if (w == NULL) {
        w = g_new(watcher, 1);
        *w = (watcher){.stream = stream, .question = *question};
        g_hash_table_insert(viewports->watchers, &w->stream, w);
    }
    w->viewport = viewport;
    w->moved = true;
    ask_if_due(viewports, w);
    set_timer(viewports);
    return FF_OK;
}

void ff_viewports_forget(ff_viewports *viewports, ff_peer stream) {
    g_hash_table_remove(viewports->watchers, &stream);
}
