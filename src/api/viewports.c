#include "api/viewports.h"

#include "api/fleet.h"

enum {
    FRAME_LANE = 0,
    FRAME_GAP_MS = 750, /* Which a tick every half second rounds up to a steady second. */
    MOVE_GAP_MS = 100,  /* A viewport that moves sooner than this after a frame waits for a tick. */
};

typedef struct {
    ff_peer stream;
    ff_question question;
    ff_viewport viewport;
    uint64_t asked_ms;
    bool moved;   /* Since it was asked for. */
    bool awaited; /* So a city that is behind is asked for no more. */
} watcher;

struct ff_viewports {
    const ff_services *services;
    GHashTable *watchers; /* By stream. */
};

ff_viewports *ff_viewports_create(const ff_services *services) {
    ff_viewports *viewports = g_new(ff_viewports, 1);
    *viewports =
        (ff_viewports){services, g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free)};
    return viewports;
}

void ff_viewports_destroy(ff_viewports *viewports) {
    if (viewports != NULL) {
        g_hash_table_unref(viewports->watchers);
        g_free(viewports);
    }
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

static void ask_if_due(G_GNUC_UNUSED void *stream, void *value, void *context) {
    ff_viewports *viewports = context;
    watcher *w = value;
    uint64_t now_ms = uv_now(viewports->services->loop);
    if (w->awaited || now_ms < w->asked_ms + (w->moved ? MOVE_GAP_MS : FRAME_GAP_MS)) {
        return;
    }
    w->asked_ms = now_ms;
    w->moved = false;
    w->awaited = true;
    ff_ask(viewports->services, &(ff_command){FF_COMMAND_VIEW, .viewport = w->viewport},
           &(ff_waiter){on_frame, viewports, w->stream, .question = w->question});
}

void ff_viewports_tend(ff_viewports *viewports) {
    g_hash_table_foreach(viewports->watchers, ask_if_due, viewports);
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
    ask_if_due(NULL, w, viewports);
    return FF_OK;
}

void ff_viewports_forget(ff_viewports *viewports, ff_peer stream) {
    g_hash_table_remove(viewports->watchers, &stream);
}
