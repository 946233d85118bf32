/* SO_REUSEPORT would let the kernel deal the connections, but by a hash and not by load, and a
 * second server could then take half of them without an error. */
#include "net/port.h"

#include "base/check.h"

#include <stdatomic.h>
#include <unistd.h>

/* Counted by references: two for each seat, of which one is its bell's. */
typedef struct {
    ff_listener *listener;
    char *url;
    GMutex lock; /* Of `seats`, and of what each has been dealt. */
    GPtrArray *seats;
    guint turn; /* Where the search for a seat starts, so that equals take turns. */
    _Atomic size_t admitted;
} port;

struct ff_seat {
    port *port;
    bool is_first;
    ff_accept_handler *handler;
    void *context;
    uv_async_t bell;
    GArray *dealt; /* Descriptors. NULL once it is closed. */
    _Atomic size_t connections, streams;
    _Atomic uint64_t replies[FF_STATUS_CLASSES];
};

static GArray *no_descriptors(void) {
    return g_array_new(FALSE, FALSE, sizeof(int));
}

static GArray *exchange_dealt(ff_seat *seat, GArray *replacement) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&seat->port->lock);
    GArray *dealt = seat->dealt;
    seat->dealt = replacement;
    return dealt;
}

static void take_dealt(uv_async_t *bell) {
    ff_seat *seat = bell->data;
    g_autoptr(GArray) dealt = exchange_dealt(seat, no_descriptors());
    for (guint i = 0; i < dealt->len; i++) {
        seat->handler(seat->context, g_array_index(dealt, int, i));
    }
}

/* The first seat is open, or nothing would be accepted. */
static ff_seat *emptiest_seat(port *p) {
    ff_seat *best = NULL;
    p->turn++;
    for (guint i = 0; i < p->seats->len; i++) {
        ff_seat *seat = p->seats->pdata[(p->turn + i) % p->seats->len];
        if (seat->dealt != NULL && (best == NULL || seat->connections < best->connections)) {
            best = seat;
        }
    }
    FF_CHECK(best != NULL);
    return best;
}

static void deal(void *context, int descriptor) {
    port *p = context;
    g_mutex_lock(&p->lock);
    ff_seat *seat = emptiest_seat(p);
    seat->connections++;
    if (!seat->is_first) {
        g_array_append_val(seat->dealt, descriptor);
        uv_async_send(&seat->bell);
    }
    g_mutex_unlock(&p->lock);
    if (seat->is_first) {
        seat->handler(seat->context, descriptor);
    }
}

static ff_seat *add_seat(port *p, uv_loop_t *loop, ff_accept_handler *handler, void *context) {
    ff_seat *seat = g_new(ff_seat, 1);
    *seat = (ff_seat){.port = g_atomic_rc_box_acquire(p),
                      .is_first = p->seats->len == 0,
                      .handler = handler,
                      .context = context,
                      .dealt = no_descriptors()};
    FF_CHECK(uv_async_init(loop, &seat->bell, take_dealt) == 0);
    seat->bell.data = seat;
    g_mutex_lock(&p->lock);
    g_ptr_array_add(p->seats, seat);
    g_mutex_unlock(&p->lock);
    return seat;
}

ff_status ff_port_open(uv_loop_t *loop, const char *host_and_port, ff_accept_handler *handler,
                       void *context, ff_seat **out, ff_error *error) {
    port *p = g_atomic_rc_box_new0(port);
    if (ff_listener_start(loop, host_and_port, deal, p, &p->listener, error) != FF_OK) {
        g_atomic_rc_box_release(p);
        return error->status;
    }
    p->url = g_strdup(ff_listener_url(p->listener));
    g_mutex_init(&p->lock);
    p->seats = g_ptr_array_new_with_free_func(g_free);
    *out = add_seat(p, loop, handler, context);
    return FF_OK;
}

ff_seat *ff_port_join(const ff_seat *first, uv_loop_t *loop, ff_accept_handler *handler,
                      void *context) {
    return add_seat(g_atomic_rc_box_acquire(first->port), loop, handler, context);
}

const char *ff_port_url(const ff_seat *seat) {
    return seat->port->url;
}

size_t ff_port_seat_count(const ff_seat *seat) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&seat->port->lock);
    return seat->port->seats->len;
}

/* Counting. */

ff_server_counts ff_port_count(const ff_seat *seat) {
    port *p = seat->port;
    ff_server_counts sum = {0};
    g_mutex_lock(&p->lock);
    for (guint i = 0; i < p->seats->len; i++) {
        const ff_seat *other = p->seats->pdata[i];
        size_t streams = other->streams, connections = other->connections;
        sum.streams += streams;
        sum.connections += MAX(connections, streams); /* One may have left in between. */
        for (int hundreds = 0; hundreds < FF_STATUS_CLASSES; hundreds++) {
            sum.replies[hundreds] += other->replies[hundreds];
        }
    }
    g_mutex_unlock(&p->lock);
    return sum;
}

bool ff_port_admit(ff_seat *seat, size_t limit) {
    size_t admitted = seat->port->admitted;
    while (admitted < limit) {
        if (atomic_compare_exchange_weak(&seat->port->admitted, &admitted, admitted + 1)) {
            return true;
        }
    }
    return false;
}

void ff_seat_count_departure(ff_seat *seat, bool was_admitted, bool was_stream) {
    seat->port->admitted -= was_admitted;
    seat->streams -= was_stream;
    seat->connections--;
}

void ff_seat_count_stream(ff_seat *seat) {
    seat->streams++;
}

/* No other thread writes it, so it needs no locked instruction. */
void ff_seat_count_reply(ff_seat *seat, int status) {
    FF_CHECK(status / 100 < FF_STATUS_CLASSES);
    _Atomic uint64_t *count = &seat->replies[status / 100];
    atomic_store_explicit(count, *count + 1, memory_order_relaxed);
}

/* Closing. */

static void clear_port(void *data) {
    port *p = data;
    g_ptr_array_unref(p->seats);
    g_mutex_clear(&p->lock);
    g_free(p->url);
}

void ff_seat_destroy(ff_seat *seat) {
    g_atomic_rc_box_release_full(seat->port, clear_port);
}

static void on_bell_closed(uv_handle_t *bell) {
    ff_seat_destroy(bell->data);
}

void ff_seat_close(ff_seat *seat) {
    if (seat->is_first) {
        ff_listener_stop(seat->port->listener);
    }
    g_autoptr(GArray) dealt = exchange_dealt(seat, NULL);
    for (guint i = 0; i < dealt->len; i++) {
        close(g_array_index(dealt, int, i));
        ff_seat_count_departure(seat, false, false);
    }
    uv_close((uv_handle_t *)&seat->bell, on_bell_closed);
}
