#include "server/residents.h"

struct ff_residents {
    ff_runner *runner;
};

ff_residents *ff_residents_create(ff_runner *runner) {
    ff_residents *residents = g_new0(ff_residents, 1);
    residents->runner = runner;
    return residents;
}

void ff_residents_destroy(ff_residents *residents) {
    g_free(residents);
}

void ff_residents_tend(G_GNUC_UNUSED ff_runner *runner) {
}
