/* A command's way to the city: straight in, or after the store or the meter has done its part. */
#include "server/errand.h"
#include "server/residents.h"
#include "sys/say.h"

/* Renewals of the lease queue behind lookups, and must get through well within it. */
enum { LOOKUPS_MAX = 4096 };

void ff_runner_reply(const ff_runner *runner, const ff_command *command, ff_message *message) {
    message->ticket = command->ticket;
    message->now_ms = ff_runner_now_ms(runner);
    if (message->ticket != 0) {
        ff_bus_publish(runner->parts.bus, message);
    }
}

void ff_runner_refuse(const ff_runner *runner, const ff_command *command, const char *why) {
    ff_message message = {.kind = FF_MESSAGE_ERROR};
    ff_error_set(&message.error, FF_UNAVAILABLE, "%s; try again shortly", why);
    ff_runner_reply(runner, command, &message);
}

void ff_runner_reply_text(const ff_runner *runner, const ff_command *command, const char *text) {
    ff_runner_reply(
        runner, command,
        &(ff_message){.kind = FF_MESSAGE_DOCUMENT, .document = {text, strlen(text), 0}});
}

ff_errand *ff_errand_for(ff_runner *runner, const ff_command *command) {
    ff_errand *e = ff_errand_create(runner);
    e->command = *command;
    /* A backlog may have to wait for the directory, and its pings are only borrowed. */
    if (command->kind == FF_COMMAND_PINGS && command->pings.count > 0) {
        size_t bytes = command->pings.count * sizeof(ff_ping);
        e = g_realloc(e, sizeof *e + bytes);
        e->command.pings.items = memcpy(e + 1, command->pings.items, bytes);
    }
    return e;
}

bool ff_errand_was_read(const ff_errand *e) {
    if (e->status != FF_OK) {
        ff_say(FF_ERROR, "store_unreadable", "%s", e->error.detail);
        ff_runner_refuse(e->runner, &e->command, "the store cannot be read");
    }
    return e->status == FF_OK;
}

/* It was booked ahead, and has never held its rider. */
static bool has_not_begun(const ff_ride *ride) {
    return ride->booked_ms == ride->requested_ms && ride->matched_ms == 0 &&
           !ff_ride_is_live(ride->status);
}

/* Of the person's rides that began, the newest but the digest's own; zeroed if there is none. */
static const ff_ride *read_other_ride(ff_errand *e, ff_person person, ff_ride_page *page) {
    static const ff_ride none;
    if (e->status == FF_OK) {
        e->status = ff_store_list_rides(
            e->runner->parts.store, &person,
            (ff_page_request){.limit = person.role == FF_RIDER ? FF_PAGE_MAX : 2}, page, &e->error);
    }
    for (size_t i = 0; e->status == FF_OK && i < page->count; i++) {
        if (!ff_id_equal(&page->rides[i].id, &e->command.digest.id) &&
            !has_not_begun(&page->rides[i])) {
            return &page->rides[i];
        }
    }
    return &none;
}

static void recall_for_digest(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    const ff_digest *digest = &e->command.digest;
    ff_ride_page *page = g_new(ff_ride_page, 1);
    ff_errand_read_lookup(job);
    e->recalled.rider_booked_ms =
        read_other_ride(e, (ff_person){FF_RIDER, digest->rider_id}, page)->requested_ms;
    e->recalled.driver_matched_ms =
        read_other_ride(e, (ff_person){FF_DRIVER, digest->driver_id}, page)->matched_ms;
    g_free(page);
}

static void look_up(ff_errand *e, ff_errand_step *finish) {
    if (e->command.kind == FF_COMMAND_RESTORE) {
        ff_errand_send(e, e->runner->store_thread, recall_for_digest, finish);
    } else {
        ff_errand_recall(e, finish);
    }
}

static void handle_recalled(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    const ff_id *erasing = &e->runner->erasing;
    if (ff_id_is_set(erasing) && ff_id_equal(erasing, &e->recalled.ride.rider_id)) {
        ff_runner_refuse(e->runner, &e->command, "this ride's rider is being erased");
    } else if (ff_errand_was_read(e)) {
        ff_city_handle(e->runner->city, &e->command, &e->recalled, ff_runner_now_ms(e->runner));
    }
    ff_errand_end(e);
}

/* What was recalled before may be out of date by now. There is no third try. */
static void enrolled(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    e->recalled = (ff_recollection){0};
    if (e->status != FF_OK) {
        ff_runner_refuse(e->runner, &e->command, "the directory of people is not available");
        ff_errand_end(e);
    } else if (ff_city_needs(e->runner->city, &e->command, &e->lookup)) {
        look_up(e, handle_recalled);
    } else {
        handle_recalled(job);
    }
}

static void recalled(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_person people[FF_CONCERNED_MAX];
    size_t count = e->status == FF_OK
                       ? ff_city_must_enrol(e->runner->city, &e->command, &e->recalled, people)
                       : 0;
    if (count == 0 || !ff_residents_await(e, people, count, enrolled)) {
        handle_recalled(job);
    }
}

/* Another command may have completed the ride meanwhile, and it may have left the city's memory. */
static void metered(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_runner *runner = e->runner;
    if (ff_city_needs(runner->city, &e->command, &e->lookup)) {
        ff_metering_destroy(e->metering);
        look_up(e, recalled);
    } else {
        ff_city_handle_metered(runner->city, &e->command, e->metering, ff_runner_now_ms(runner));
        ff_errand_end(e);
    }
}

/* A route comes from the store once it is final, and until then from the meter. */

static void read_route(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_errand_read_lookup(job);
    e->fixes = ff_trail_create();
    if (e->status == FF_OK) {
        e->status = ff_store_read_fixes(e->runner->parts.store, &e->command.target, FF_CHANGE_ROUTE,
                                        e->fixes, &e->error);
    }
}

static void reply_route(const ff_errand *e, const GArray *route, int64_t distance_m,
                        ff_method method) {
    ff_message message = {.kind = FF_MESSAGE_ROUTE,
                          .route = {.ride_id = e->command.target,
                                    .items = (const ff_fix *)route->data,
                                    .count = route->len,
                                    .distance_m = distance_m,
                                    .method = method,
                                    .final = !ff_ride_is_open(&e->recalled.ride)}};
    ff_runner_reply(e->runner, &e->command, &message);
}

static void route_metered(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    const ff_reading *reading = &e->metering->reading;
    reply_route(e, reading->route, llround(reading->distance_m), reading->method);
    ff_metering_destroy(e->metering);
    ff_errand_end(e);
}

static void answer_route(ff_errand *e) {
    ff_runner *runner = e->runner;
    const ff_ride *ride = &e->recalled.ride;
    const GArray *trail = ff_city_trail(runner->city, &ride->id);
    if (!ff_id_is_set(&ride->id) || !ff_ride_admits(ride, &e->command.subject)) {
        ff_message message = {.kind = FF_MESSAGE_ERROR};
        ff_error_set(&message.error, FF_NOT_FOUND, "there is no ride %s of yours",
                     e->command.target.text);
        ff_runner_reply(runner, &e->command, &message);
    } else if (!ff_ride_is_open(ride) || ride->picked_up_ms == 0 ||
               !ff_city_made(runner->city, &ride->id)) {
        reply_route(e, e->fixes, ride->usage.distance_m, ride->method);
    } else if (trail == NULL) {
        /* The fare has just become final, and its route is on the way to the store. */
        ff_runner_take_command(runner, &e->command);
    } else {
        ff_errand *next = ff_errand_for(runner, &e->command);
        next->recalled.ride = *ride;
        next->metering = ff_metering_create(ride, trail, ff_runner_now_ms(runner));
        ff_errand_send(next, runner->meter_thread, ff_errand_meter, route_metered);
    }
}

static void route_read(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    if (!ff_city_is_loaded(e->runner->city)) {
        ff_runner_refuse(e->runner, &e->command, "the store is not available");
    } else if (ff_errand_was_read(e)) {
        answer_route(e);
    }
    g_array_unref(e->fixes);
    ff_errand_end(e);
}

/* If not, the command has been refused. While the store is down, lookups would each wait for it in
 * turn, ahead of the next bid. */
static bool may_look_up(const ff_runner *runner, const ff_command *command) {
    bool is_swamped = ff_store_is_shared(runner->parts.store) &&
                      ff_worker_backlog(runner->store_thread) >= LOOKUPS_MAX;
    if (is_swamped || !ff_city_is_loaded(runner->city)) {
        ff_runner_refuse(runner, command,
                         is_swamped ? "the store is overloaded" : "the store is not available");
        return false;
    }
    return true;
}

static void find_route(ff_runner *runner, const ff_command *command) {
    if (may_look_up(runner, command)) {
        ff_errand *e = ff_errand_for(runner, command);
        e->lookup.ride_id = command->target;
        ff_errand_send(e, runner->store_thread, read_route, route_read);
    }
}

static void hand_to_city(ff_runner *runner, const ff_command *command) {
    int64_t now_ms = ff_runner_now_ms(runner);
    if (command->kind == FF_COMMAND_NEARBY) {
        ff_city_advance(runner->city, now_ms); /* What expires is no part of the search. */
        runner->search_began_ns = uv_hrtime();
    }
    ff_lookup lookup;
    ff_metering *metering = ff_city_needs_meter(runner->city, command, now_ms);
    if (metering != NULL) {
        ff_errand *e = ff_errand_for(runner, command);
        e->metering = metering;
        ff_errand_send(e, runner->meter_thread, ff_errand_meter, metered);
    } else if (!ff_city_needs(runner->city, command, &lookup)) {
        ff_city_handle(runner->city, command, NULL, now_ms);
    } else if (may_look_up(runner, command)) {
        ff_errand *e = ff_errand_for(runner, command);
        e->lookup = lookup;
        look_up(e, recalled);
    }
    ff_runner_pump_soon(runner);
}

static void describe_webhooks(const ff_runner *runner, const ff_command *command) {
    g_autoptr(GString) json = g_string_new(NULL);
    ff_webhooks_describe(runner->parts.hooks, json);
    ff_runner_reply_text(runner, command, json->str);
}

void ff_runner_take_command(void *context, const ff_command *command) {
    ff_runner *runner = context;
    if (!ff_runner_admit(runner, command)) {
        return;
    }
    switch (command->kind) {
    case FF_COMMAND_GET_VITALS:
        ff_runner_report_vitals(runner, command);
        break;
    case FF_COMMAND_GET_ROUTE:
        find_route(runner, command);
        break;
    case FF_COMMAND_RELOAD:
        ff_prices_reload(runner, command);
        break;
    case FF_COMMAND_GET_ZONES:
        ff_prices_show_zones(runner, command);
        break;
    case FF_COMMAND_GET_WEBHOOKS:
        describe_webhooks(runner, command);
        break;
    default:
        if (!ff_records_take(runner, command)) {
            hand_to_city(runner, command);
        }
    }
}
