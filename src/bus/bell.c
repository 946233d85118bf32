#include "bus/bell.h"

#include "base/check.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct ff_bell {
    uv_poll_t poll;
    int descriptor;
    atomic_bool is_ringing;
    void (*on_ring)(void *context);
    void *context;
};

static void answer(uv_poll_t *poll, G_GNUC_UNUSED int status, G_GNUC_UNUSED int events) {
    ff_bell *bell = poll->data;
    eventfd_read(bell->descriptor, &(eventfd_t){0});
    if (atomic_exchange(&bell->is_ringing, false)) {
        bell->on_ring(bell->context);
    }
}

ff_bell *ff_bell_open(uv_loop_t *loop, void (*on_ring)(void *context), void *context) {
    ff_bell *bell = g_new(ff_bell, 1);
    *bell = (ff_bell){.poll.data = bell,
                      .descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                      .on_ring = on_ring,
                      .context = context};
    FF_CHECK(bell->descriptor >= 0 && uv_poll_init(loop, &bell->poll, bell->descriptor) == 0 &&
             uv_poll_start(&bell->poll, UV_READABLE, answer) == 0);
    return bell;
}

static void on_closed(uv_handle_t *poll) {
    ff_bell *bell = poll->data;
    close(bell->descriptor);
    g_free(bell);
}

void ff_bell_close(ff_bell *bell) {
    uv_close((uv_handle_t *)&bell->poll, on_closed);
}

void ff_bell_ring(ff_bell *bell) {
    if (!atomic_exchange(&bell->is_ringing, true)) {
        eventfd_write(bell->descriptor, 1);
    }
}
