#include "api/brakes.h"

#include "api/shedder.h"
#include "net/strain.h"

#include <glib.h>
#include <stdatomic.h>

struct ff_brakes {
    uv_check_t end_of_turn; /* Runs only while batches come. */
    ff_shedder shedder;
    ff_strain strain;
    _Atomic uint64_t *shed; /* In a box that the node's gateways share. */
};

static uint64_t now_ms(void) {
    return uv_hrtime() / 1000000; /* The loop's own time stands still during a turn. */
}

ff_brakes *ff_brakes_create(uv_loop_t *loop, const ff_brakes *first) {
    ff_brakes *brakes = g_new0(ff_brakes, 1);
    brakes->shedder.dice = ff_random_seeded(uv_hrtime());
    brakes->shed = first != NULL ? g_atomic_rc_box_acquire((void *)first->shed)
                                 : g_atomic_rc_box_alloc0(sizeof *brakes->shed);
    uv_check_init(loop, &brakes->end_of_turn);
    brakes->end_of_turn.data = brakes;
    return brakes;
}

static void on_closed(uv_handle_t *end_of_turn) {
    ff_brakes *brakes = end_of_turn->data;
    g_atomic_rc_box_release((void *)brakes->shed);
    g_free(brakes);
}

void ff_brakes_destroy(ff_brakes *brakes) {
    uv_close((uv_handle_t *)&brakes->end_of_turn, on_closed);
}

static void on_end_of_turn(uv_check_t *end_of_turn) {
    ff_brakes *brakes = end_of_turn->data;
    if (brakes->shedder.offered_bytes == 0) {
        uv_check_stop(end_of_turn);
    }
    ff_shedder_end_turn(&brakes->shedder, now_ms());
}

ff_status ff_brakes_admit(ff_brakes *brakes, size_t bytes, ff_error *error) {
    if (bytes < FF_SHED_BYTES_MIN) {
        return FF_OK;
    }
    uv_check_start(&brakes->end_of_turn, on_end_of_turn);
    ff_status status = ff_shedder_admit(&brakes->shedder, bytes, now_ms(), error);
    if (status != FF_OK) {
        atomic_fetch_add(brakes->shed, 1);
    }
    return status;
}

void ff_brakes_hear(ff_brakes *brakes, const ff_error *error) {
    if (error->status == FF_UNAVAILABLE) {
        ff_shedder_begin(&brakes->shedder, now_ms());
    }
}

uint8_t ff_brakes_strain(ff_brakes *brakes) {
    return ff_strain_gauge(&brakes->strain, brakes->end_of_turn.loop);
}

uint64_t ff_brakes_count_shed(const ff_brakes *brakes) {
    return *brakes->shed;
}
