#include "speeds/probes.h"

/* Fixes any closer say little more about a link, and each costs a search. */
enum { SPACING_MS = 7000, SPAN_MIN_MS = 14000 };

ff_probes *ff_probes_create(int64_t now_ms) {
    ff_probes *probes = g_new(ff_probes, 1);
    *probes = (ff_probes){now_ms, g_array_new(false, false, sizeof(ff_probe)), ff_trail_create()};
    return probes;
}

void ff_probes_destroy(ff_probes *probes) {
    if (probes != NULL) {
        g_array_unref(probes->cars);
        g_array_unref(probes->fixes);
        g_free(probes);
    }
}

void ff_probes_add(ff_probes *probes, uint32_t car, const GArray *trail) {
    (void)probes, (void)car, (void)trail;
}
