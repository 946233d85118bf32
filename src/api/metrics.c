#include "api/metrics.h"

#include "index/cell.h"
#include "net/strain.h"
#include "wire/json.h"

/* Anyone may read the metrics, and a quieter cell could give away where one car is. */
enum { HOT_CELL_MIN_COUNT = 2 * FF_FIGURES_INTERVAL_S };

typedef struct metric metric;

typedef struct {
    GString *text;
    const ff_vitals *vitals; /* Of the city at hand. */
    ff_bus_counts bus;
    uint64_t ingested_pings, refused_records, shed_batches;
    uint8_t strain;
    ff_server_counts server;
} page;

typedef void sampler(page *p, const metric *m);

struct metric {
    const char *name, *type, *help;
    sampler *sample;
    size_t offset; /* Of its value in the vitals or the page, or of the first of an array. */
    /* An array has a sample for each index in a range, labelled with that index's name. */
    const char *label;
    const char *const *names;
    size_t first, end;
};

static const void *value_of(const page *p, const metric *m) {
    return (const char *)p->vitals + m->offset;
}

/* No label's value needs escaping: each is a word of ours, a cell, or the city's name. */
static void add_line(page *p, const metric *m, const char *suffix, const char *labels,
                     double value) {
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(
        p->text, *labels != '\0' ? "flagfall_%s%s{%s} %s\n" : "flagfall_%s%s%s %s\n", m->name,
        suffix, labels, g_ascii_formatd(number, sizeof number, "%.15g", value));
}

/* The second label may be NULL. */
static void add_of_city(page *p, const metric *m, const char *suffix, const char *label,
                        const char *name, double value) {
    g_autoptr(GString) labels = g_string_new(NULL);
    g_string_printf(labels, "city=\"%s\"", p->vitals->city);
    if (label != NULL) {
        g_string_append_printf(labels, ",%s=\"%s\"", label, name);
    }
    add_line(p, m, suffix, labels->str, value);
}

static void sample_number(page *p, const metric *m) {
    add_of_city(p, m, "", NULL, NULL, (double)*(const uint64_t *)value_of(p, m));
}

static void sample_array(page *p, const metric *m) {
    const uint64_t *values = value_of(p, m);
    for (size_t i = m->first; i < m->end; i++) {
        add_of_city(p, m, "", m->label, m->names[i], (double)values[i]);
    }
}

static void sample_histogram(page *p, const metric *m) {
    const ff_histogram *histogram = value_of(p, m);
    uint64_t count = 0;
    for (int i = 0; i <= FF_HISTOGRAM_BOUNDS; i++) {
        char bound[G_ASCII_DTOSTR_BUF_SIZE] = "+Inf";
        if (i < FF_HISTOGRAM_BOUNDS) {
            g_ascii_formatd(bound, sizeof bound, "%g",
                            (double)ff_histogram_bounds_ns[histogram->scale][i] / 1e9);
        }
        count += histogram->counts[i];
        add_of_city(p, m, "_bucket", "le", bound, (double)count);
    }
    add_of_city(p, m, "_sum", NULL, NULL, histogram->sum_ns / 1e9);
    add_of_city(p, m, "_count", NULL, NULL, (double)count);
}

static double per_real_second(const page *p, uint64_t count) {
    return (double)count * p->vitals->clock_rate / FF_FIGURES_INTERVAL_S;
}

static void sample_traffic(page *p, const metric *m) {
    add_of_city(p, m, "", NULL, NULL, per_real_second(p, p->vitals->core.traffic.total));
}

static void sample_hot_cells(page *p, const metric *m) {
    const ff_traffic_counts *traffic = &p->vitals->core.traffic;
    for (size_t i = 0; i < traffic->hottest_count; i++) {
        uint32_t count = traffic->hottest[i].count;
        if (count >= HOT_CELL_MIN_COUNT) {
            add_of_city(p, m, "", "cell", ff_cell_name_of(traffic->hottest[i].cell).text,
                        per_real_second(p, count));
        }
    }
}

static void sample_store(page *p, const metric *m) {
    add_of_city(p, m, "", NULL, NULL, p->vitals->store_works);
}

static void sample_quiet(page *p, const metric *m) {
    add_of_city(p, m, "", NULL, NULL, p->vitals->core.is_quiet);
}

static void sample_city_stretch(page *p, const metric *m) {
    add_of_city(p, m, "", NULL, NULL, ff_strain_stretch(p->vitals->strain));
}

static void sample_gateway_stretch(page *p, const metric *m) {
    add_line(p, m, "", "", ff_strain_stretch(p->strain));
}

static void sample_owned(page *p, const metric *m) {
    add_of_city(p, m, "", NULL, NULL, p->vitals->tenure == FF_TENURE_SERVING);
}

static void sample_tenure(page *p, const metric *m) {
    static const char *const names[] = {[FF_TENURE_WAITING] = "waiting",
                                        [FF_TENURE_SERVING] = "serving",
                                        [FF_TENURE_FALTERING] = "faltering",
                                        [FF_TENURE_LEAVING] = "leaving",
                                        [FF_TENURE_GONE] = "gone"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        add_of_city(p, m, "", "state", names[i], p->vitals->tenure == i);
    }
}

static void sample_node_number(page *p, const metric *m) {
    const void *value = (const char *)p + m->offset;
    add_line(p, m, "", "", (double)*(const uint64_t *)value);
}

static void sample_bus_up(page *p, const metric *m) {
    add_line(p, m, "", "", !p->bus.is_clustered || p->bus.is_connected);
}

static void sample_time_ratio(page *p, const metric *m) {
    add_of_city(p, m, "", NULL, NULL, p->vitals->runner.speeds.time_ratio);
}

static void sample_connections(page *p, const metric *m) {
    add_line(p, m, "", "kind=\"http\"", (double)(p->server.connections - p->server.streams));
    add_line(p, m, "", "kind=\"stream\"", (double)p->server.streams);
}

static void sample_replies(page *p, const metric *m) {
    for (int hundreds = 1; hundreds < FF_STATUS_CLASSES; hundreds++) {
        g_autofree char *labels = g_strdup_printf("class=\"%dxx\"", hundreds);
        add_line(p, m, "", labels, (double)p->server.replies[hundreds]);
    }
}

static void sample_build(page *p, const metric *m) {
    add_line(p, m, "", "version=\"" FF_VERSION "\"", 1);
}

static const char *const queue_names[FF_QUEUE_COUNT] = {
    [FF_QUEUE_CHANGES] = "changes",  [FF_QUEUE_GATE] = "gate",
    [FF_QUEUE_STORE] = "store",      [FF_QUEUE_ARCHIVE] = "archive",
    [FF_QUEUE_MATCHER] = "matcher",  [FF_QUEUE_METER] = "meter",
    [FF_QUEUE_LOG] = "log",          [FF_QUEUE_DIRECTORY] = "directory",
    [FF_QUEUE_WEBHOOKS] = "webhooks"};
static const char *const logged_names[FF_LOGGED_COUNT] = {
    [FF_LOGGED_PINGS] = "ping", [FF_LOGGED_EVENTS] = "event"};

#define NUMBER(field) sample_number, .offset = offsetof(ff_vitals, field)
#define HISTOGRAM(field) sample_histogram, .offset = offsetof(ff_vitals, field)
#define ARRAY(field, ...) sample_array, offsetof(ff_vitals, field), __VA_ARGS__
#define NODE(field) sample_node_number, .offset = offsetof(page, field)

static const metric city_metrics[] = {
    {"match_latency_seconds", "histogram",
     "From a booking to its first offer, or to its end if it got none.",
     HISTOGRAM(core.match_latency)},
    {"match_batch_seconds", "histogram", "From gathering a batch to having its proposals.",
     HISTOGRAM(runner.batch)},
    {"bookings_total", "counter", "Rides booked.", NUMBER(core.rides[FF_RIDE_SEARCHING])},
    {"rides_searching", "gauge", "Rides that have no driver yet.", NUMBER(core.searching)},
    {"rides_total", "counter", "Rides that have ended.",
     ARRAY(core.rides, "outcome", ff_ride_status_names, FF_RIDE_COMPLETED, FF_RIDE_SCHEDULED)},
    {"driver_claims_total", "counter", "Attempts to hold a driver for an offer.",
     NUMBER(core.claims)},
    {"driver_claim_conflicts_total", "counter",
     "Claims that failed, as the assigned driver's availability had changed meanwhile.",
     NUMBER(core.claim_conflicts)},
    {"offers_total", "counter", "Offers that are no longer open.",
     ARRAY(core.offers, "outcome", ff_offer_state_names, FF_OFFER_ACCEPTED, FF_OFFER_FINISHED)},
    {"queued_offers_total", "counter", "Offers made to a driver who was finishing a trip.",
     NUMBER(core.queued_offers)},
    {"queued_rides_released_total", "counter",
     "Queued rides taken from their driver, as the trip before them overran.",
     NUMBER(core.offers[FF_OFFER_RELEASED])},

    {"drivers", "gauge", "Drivers whom the city knows.",
     ARRAY(core.drivers, "state", ff_driver_state_names, 0, FF_DRIVER_STATE_COUNT)},
    {"pings_total", "counter", "Well-formed pings.",
     ARRAY(core.pings, "outcome", ff_ping_verdict_names, 0, FF_PING_VERDICT_COUNT)},
    {"ping_stretch", "gauge", "By how much the city's thread is lengthening next_ping_ms.",
     .sample = sample_city_stretch},
    {"demand_quiet", "gauge", "1 while idle drivers are asked to ping less.",
     .sample = sample_quiet},
    {"location_ingestion_lag_seconds", "histogram", "From a live ping's stamp to its arrival.",
     HISTOGRAM(core.ingestion_lag)},
    {"geo_index_query_seconds", "histogram", "A search for cars nearby, without HTTP and JSON.",
     HISTOGRAM(runner.index_query)},
    {"traffic_qps", "gauge", "Accepted pings, searches, quotes and bookings per second.",
     .sample = sample_traffic},
    {"hot_cell_qps", "gauge", "The same traffic, in each of the busiest H3 cells.",
     .sample = sample_hot_cells},

    {"speed_update_seconds", "histogram",
     "From taking the cars' latest fixes to having new speeds.", HISTOGRAM(runner.speeds.update)},
    {"speed_changes_total", "counter", "Updates that gave the roads new times.",
     NUMBER(runner.speeds.changes)},
    {"speed_cars_total", "counter", "Minutes of a car's trail that were matched to the roads.",
     NUMBER(runner.speeds.cars)},
    {"speed_links", "gauge", "Links with recent evidence of their speed.",
     NUMBER(runner.speeds.links)},
    {"speed_slow_links", "gauge", "Links that take at least twice as long as their class would.",
     NUMBER(runner.speeds.slow_links)},
    {"speed_time_ratio", "gauge",
     "What the fleet's driving takes, over what is usual at this hour.",
     .sample = sample_time_ratio},

    {"store_up", "gauge", "1 unless the store is failing.", .sample = sample_store},
    {"commit_latency_seconds", "histogram",
     "From handing the store a group of changes to having its answer.", HISTOGRAM(runner.commit)},
    {"commit_failures_total", "counter", "Groups that failed to commit.",
     NUMBER(runner.commit_failures)},
    {"queue_depth", "gauge", "Items that wait or are being worked on.",
     ARRAY(queues, "queue", queue_names, 0, FF_QUEUE_COUNT)},
    {"log_written_total", "counter", "Records written to the log of pings and events.",
     ARRAY(log_written, "kind", logged_names, 0, FF_LOGGED_COUNT)},
    {"log_dropped_total", "counter", "Records that the log could not keep.",
     ARRAY(log_dropped, "kind", logged_names, 0, FF_LOGGED_COUNT)},
    {"webhooks_delivered_total", "counter", "Ride events that the receiver has taken.",
     NUMBER(webhooks.delivered)},
    {"webhook_failures_total", "counter", "Attempts that it refused or did not answer.",
     NUMBER(webhooks.failures)},

    {"city_owned", "gauge", "1 while this node serves the city.", .sample = sample_owned},
    {"city_tenure", "gauge", "1 for how this node stands to the city.", .sample = sample_tenure},
    {"city_takeovers_total", "counter", "Times that this node has taken or reloaded the city.",
     NUMBER(runner.takeovers)},
    {"drivers_handed_over_total", "counter", "Free drivers who drove into another city.",
     NUMBER(core.handed_over)},
    {"drivers_lent_total", "counter", "Free drivers given to a neighbour that asked for them.",
     NUMBER(core.lent)},
    {"drivers_welcomed_total", "counter", "Drivers who came from another city.",
     NUMBER(core.welcomed)},
    {"rides_restored_total", "counter", "Rides rebuilt from a phone's digest.",
     NUMBER(core.restored)},
};

static const metric node_metrics[] = {
    {"bus_up", "gauge", "1 unless this node is cut off from Valkey.", .sample = sample_bus_up},
    {"bus_sent_total", "counter", "Parcels sent to other threads and nodes.", NODE(bus.sent)},
    {"bus_dropped_total", "counter", "Parcels that could not be sent.", NODE(bus.dropped)},
    {"bus_losses_total", "counter", "Gaps in what was received.", NODE(bus.losses)},
    {"bus_queued_bytes", "gauge", "Bytes that wait to be sent or read.", NODE(bus.queued_bytes)},
    {"bus_parked_commands", "gauge", "Commands that wait for their city to have an owner.",
     NODE(bus.parked_commands)},
    {"ingest_pings_total", "counter", "Pings taken from ingest.topic.", NODE(ingested_pings)},
    {"ingest_refused_total", "counter", "Records of that topic that could not be read.",
     NODE(refused_records)},

    {"gateway_ping_stretch", "gauge", "By how much this gateway is lengthening next_ping_ms.",
     .sample = sample_gateway_stretch},
    {"shed_batches_total", "counter", "Batches of pings that gateways refused unread.",
     NODE(shed_batches)},
    {"connections", "gauge", "Open connections.", .sample = sample_connections},
    {"http_responses_total", "counter", "HTTP replies, by class of status.",
     .sample = sample_replies},
    {"build_info", "gauge", "Always 1.", .sample = sample_build},
};

static void add_heading(page *p, const metric *m) {
    g_string_append_printf(p->text, "# HELP flagfall_%s %s\n# TYPE flagfall_%s %s\n", m->name,
                           m->help, m->name, m->type);
}

void ff_respond_with_metrics(const ff_services *services, ff_peer request,
                             const ff_message *reply) {
    ff_server *server = services->server;
    g_autoptr(GString) text = g_string_new(NULL);
    page p = {.text = text,
              .server = ff_server_count(server),
              .shed_batches = ff_brakes_count_shed(services->brakes),
              .strain = ff_brakes_strain(services->brakes)};
    if (services->site.ingested != NULL) {
        p.ingested_pings = services->site.ingested->pings;
        p.refused_records = services->site.ingested->bad_records;
    }
    if (reply->vitals.bus != NULL) {
        p.bus = *reply->vitals.bus;
    }
    for (const metric *m = city_metrics; m < city_metrics + G_N_ELEMENTS(city_metrics); m++) {
        add_heading(&p, m);
        for (size_t i = 0; i < reply->vitals.count; i++) {
            p.vitals = &reply->vitals.items[i];
            m->sample(&p, m);
        }
    }
    for (const metric *m = node_metrics; m < node_metrics + G_N_ELEMENTS(node_metrics); m++) {
        add_heading(&p, m);
        m->sample(&p, m);
    }
    ff_server_respond(server, request,
                      &(ff_response){.status = 200,
                                     .content_type = "text/plain; version=0.0.4; charset=utf-8",
                                     .body = {text->str, text->len}});
}
