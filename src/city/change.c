#include "city/change.h"

#include <glib.h>

const char *const ff_news_names[FF_NEWS_COUNT + 1] = {
    [FF_NEWS_STATUS] = "",
    [FF_NEWS_PROMOTED] = "promoted",
    [FF_NEWS_FARE_FINAL] = "fare_final",
    [FF_NEWS_RATED] = "rated",
    [FF_NEWS_RESTORED] = "restored",
    [FF_NEWS_REROUTED] = "rerouted",
    [FF_NEWS_STOP_REACHED] = "stop_reached",
    [FF_NEWS_PIN_FAILED] = "pin_failed",
    [FF_NEWS_PAYMENT] = "payment_changed",
    [FF_NEWS_ADJUSTED] = "fare_adjusted",
};

void ff_snapshot_clear(ff_snapshot *snapshot) {
    g_free(snapshot->rides);
    g_free(snapshot->offers);
    g_free(snapshot->standings);
    g_free(snapshot->profiles);
    g_free(snapshot->trails);
    g_free(snapshot->surges);
    g_free(snapshot->demands);
    g_free(snapshot->residents);
    g_free(snapshot->passes);
    *snapshot = (ff_snapshot){0};
}
