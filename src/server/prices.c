/* Tariffs and zones from their files: at the start, and again while the city runs. */
#include "server/errand.h"
#include "sys/say.h"

static ff_status check_on_map(const ff_runner *runner, const ff_zone *zone, ff_error *error) {
    const ff_settings *settings = runner->settings;
    g_autoptr(ff_territory) map = ff_territory_of_bounds(ff_roads_bounds(runner->parts.roads));
    bool touches_map = settings->map[0] == '\0';
    for (guint i = 0; !touches_map && i < zone->polygons->len; i++) {
        touches_map =
            ff_territory_borders(g_ptr_array_index(zone->polygons, i), map, settings->roads.snap_m);
    }
    if (!touches_map) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "the zone '%s' is off the map of %s; GeoJSON has [lng, lat]", zone->name,
                       settings->city.name);
    }
    ff_place place;
    if (zone->moves_pickups &&
        !ff_roads_snap(runner->parts.roads, (ff_pose){zone->pickup, FF_NO_HEADING}, FF_SNAP_STOP,
                       &place)) {
        return FF_FAIL(error, FF_BAD_USAGE, "the pickup point of the zone '%s' is near no road",
                       zone->name);
    }
    return FF_OK;
}

static ff_status read_zones(const ff_runner *runner, const ff_settings *settings, ff_zones **out,
                            ff_error *error) {
    g_autoptr(ff_zones) zones = NULL;
    FF_TRY(ff_settings_read_zones(settings, &zones, error));
    for (size_t i = 0; i < ff_zones_count(zones); i++) {
        FF_TRY(check_on_map(runner, ff_zones_at(zones, i), error));
    }
    *out = g_steal_pointer(&zones);
    return FF_OK;
}

ff_status ff_prices_start(ff_runner *runner, ff_error *error) {
    ff_zones *zones;
    FF_TRY(read_zones(runner, runner->settings, &zones, error));
    ff_city_set_prices(runner->city, runner->rules.products, zones);
    return FF_OK;
}

static void read_files(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    g_autofree ff_settings *fresh = g_new(ff_settings, 1);
    e->status = ff_settings_reread(e->runner->settings, fresh, &e->error);
    if (e->status == FF_OK) {
        memcpy(e->prices.products, fresh->city.products, sizeof e->prices.products);
        e->status = read_zones(e->runner, fresh, &e->prices.zones, &e->error);
    }
}

/* Or a takeover would bring the old prices back. What has no author goes no further. */
static void tell_rivals(const ff_runner *runner) {
    for (size_t i = 0; i < FF_RIVALS_MAX; i++) {
        ff_message message = {.kind = FF_MESSAGE_REFERRAL,
                              .referral = {.node = runner->tenancy.rivals[i].notice.node,
                                           .command.kind = FF_COMMAND_RELOAD}};
        memcpy(message.referral.city, runner->rules.name, sizeof message.referral.city);
        if (ff_id_is_set(&message.referral.node)) {
            ff_bus_publish(runner->parts.bus, &message);
        }
    }
}

static void refuse(const ff_errand *e) {
    ff_message reply = {.kind = FF_MESSAGE_ERROR};
    ff_error_set(&reply.error, FF_BAD_SETTINGS, "%s keeps its old tariffs and zones: %s",
                 e->runner->rules.name, e->error.detail);
    ff_say(FF_WARNING, "reload_failed", "%s", reply.error.detail);
    ff_runner_reply(e->runner, &e->command, &reply);
}

static void put_in_force(const ff_errand *e) {
    ff_runner *runner = e->runner;
    ff_say(FF_INFO, "reloaded", "%s has its tariffs and %zu zones anew", runner->rules.name,
           ff_zones_count(e->prices.zones));
    memcpy(runner->rules.products, e->prices.products, sizeof runner->rules.products);
    ff_city_set_prices(runner->city, e->prices.products, e->prices.zones);
    if (e->command.author.role != FF_SYSTEM) {
        tell_rivals(runner);
    }
    ff_city_handle(runner->city, &e->command, NULL, ff_runner_now_ms(runner));
}

static void files_read(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    if (e->status == FF_OK) {
        put_in_force(e);
    } else {
        refuse(e);
    }
    ff_errand_end(e);
}

/* On the meter's thread, which the last commit of a stopping city waits for. */
void ff_prices_reload(ff_runner *runner, const ff_command *command) {
    ff_errand_send(ff_errand_for(runner, command), runner->meter_thread, read_files, files_read);
}

void ff_runner_reload(ff_runner *runner) {
    ff_runner_take_command(runner, &(ff_command){.kind = FF_COMMAND_RELOAD});
}

void ff_prices_show_zones(const ff_runner *runner, const ff_command *command) {
    const ff_zones *zones = ff_city_zones(runner->city);
    ff_runner_reply_text(runner, command,
                         zones != NULL ? zones->geojson
                                       : "{\"type\":\"FeatureCollection\",\"features\":[]}");
}
