#include "city/change.h"

#include <glib.h>

void ff_snapshot_clear(ff_snapshot *snapshot) {
    g_free(snapshot->rides);
    g_free(snapshot->offers);
    g_free(snapshot->standings);
    g_free(snapshot->profiles);
    g_free(snapshot->trails);
    g_free(snapshot->surges);
    g_free(snapshot->demands);
    g_free(snapshot->residents);
    *snapshot = (ff_snapshot){0};
}
