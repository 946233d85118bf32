/* A runner's state, and the errands on which it sends its threads. The loop's thread only. */
#ifndef FF_SERVER_ERRAND_H
#define FF_SERVER_ERRAND_H

#include "city/city.h"
#include "net/strain.h"
#include "server/runner.h"
#include "server/tenancy.h"
#include "server/worker.h"
#include "speeds/live.h"
#include "store/search.h"
#include "sys/clock.h"

struct ff_runner {
    ff_runner_parts parts;
    const ff_settings *settings;
    ff_rules rules; /* With the tariffs that are in force. */
    ff_clock clock;
    ff_city *city;
    ff_matcher *matcher;
    ff_meter *meter;
    ff_live_speeds *speeds; /* Their thread's, unless that is idle. */
    ff_worker *store_thread, *archive_thread, *matcher_thread, *meter_thread, *speeds_thread;

    uv_idle_t soon; /* Started whenever the city may have something new. */
    uv_timer_t due, retry, tick;
    int open_handles;

    ff_tenancy tenancy;
    struct {
        ff_tenure told; /* In the last notice. */
        size_t groups_out;
        bool failing;      /* One of those has failed. */
        int64_t rested_ms; /* In real time. No group goes out before it. */
        bool bid_out;
        ff_id successor;
    } lease;
    struct ff_residents *residents;
    ff_id erasing; /* The rider whose rows are being rewritten, if any's are. */
    struct {
        int64_t due_ms; /* FF_NEVER while it is under way. */
        int64_t cursor;
    } purge;

    ff_strain strain;
    ff_runner_counts counts;
    uint64_t search_began_ns; /* Of the last search for cars nearby. */

    void (*on_stopped)(void *context); /* Set while stopping. */
    void *stop_context;
};

typedef struct {
    ff_job job;
    ff_runner *runner;
    uint64_t began_ns;
    ff_status status;
    ff_error error;
    ff_command command; /* That waits for the errand. */
    ff_metering *metering;
    union {
        ff_group group;
        struct {
            ff_bid bid;
            ff_snapshot snapshot;
        };
        ff_batch *batch;
        struct {
            ff_product products[FF_PRODUCTS_MAX];
            ff_zones *zones;
        } prices;
        struct {
            int64_t before_ms, cursor;
        } purge;
        GArray *passes;
        struct {
            ff_probes *probes;
            ff_speed_report report;
        };
        struct {
            GArray *rides;
            GString *text;
            int64_t next_cursor;
            ff_earnings earnings;
        } found;
        struct {
            ff_lookup lookup;
            ff_recollection recalled;
            GArray *fixes;
        };
    };
} ff_errand;

typedef void ff_errand_step(ff_job *job);

/* errand.c */
ff_errand *ff_errand_create(ff_runner *runner);
void ff_errand_send(ff_errand *e, ff_worker *thread, ff_errand_step *work, ff_errand_step *finish);
void ff_errand_recall(ff_errand *e, ff_errand_step *finish); /* Its lookup, into `recalled`. */
void ff_errand_commit(ff_errand *e, ff_errand_step *finish); /* Its group. */
void ff_errand_end(ff_errand *e);
ff_errand_step ff_errand_meter, ff_errand_read_lookup;
void ff_errand_time(const ff_errand *e, ff_histogram *histogram); /* Since it was created. */

/* runner.c */
void ff_runner_pump_soon(ff_runner *runner);

static inline int64_t ff_runner_now_ms(const ff_runner *runner) {
    return ff_clock_now_ms(&runner->clock);
}

/* lease.c */
ff_status ff_lease_start(ff_runner *runner, int64_t lease_ms, ff_error *error);
/* Sends a group if the city has one ready. Returns the real milliseconds after which to call it
 * again, if nothing else happens. */
uint64_t ff_lease_store(ff_runner *runner);
void ff_lease_leave(ff_runner *runner);
bool ff_lease_give_up(ff_runner *runner); /* Once all is stored. Call it until it returns true. */
/* False if the command has been dealt with: it was about the lease, or it has been refused. */
bool ff_runner_admit(ff_runner *runner, const ff_command *command);

/* commands.c */
void ff_runner_take_command(void *context, const ff_command *command);
void ff_runner_reply(const ff_runner *runner, const ff_command *command, ff_message *message);
void ff_runner_refuse(const ff_runner *runner, const ff_command *command,
                      const char *why); /* 503 */
void ff_runner_reply_text(const ff_runner *runner, const ff_command *command, const char *text);
ff_errand *ff_errand_for(ff_runner *runner, const ff_command *command);
bool ff_errand_was_read(const ff_errand *e); /* If not, the command has been refused. */

/* speeds.c */
int64_t ff_runner_tend_speeds(ff_runner *runner); /* Returns when to call it again. */

/* vitals.c */
void ff_runner_report_vitals(ff_runner *runner, const ff_command *command);

/* records.c */
bool ff_records_take(ff_runner *runner, const ff_command *command); /* If it is about those. */
bool ff_errand_is_overdue(ff_errand *e);                            /* If so, it has failed. */
void ff_errand_search(ff_errand *e, ff_ride_visitor *visit);        /* Its command's page. */
ff_errand_step ff_errand_list_rides;                                /* The same, into `found`. */

/* takings.c */
ff_earnings ff_takings_begin(const ff_runner *runner, ff_page_request period);
ff_errand_step ff_takings_sum, ff_takings_write_statement;

/* privacy.c */
ff_errand_step ff_privacy_export, ff_privacy_erase, ff_privacy_erased;
bool ff_privacy_may_erase(ff_runner *runner, const ff_command *command); /* Or it is refused. */
int64_t ff_runner_tend_purge(ff_runner *runner); /* Returns when to call it again. */

/* prices.c */
ff_status ff_prices_start(ff_runner *runner, ff_error *error);
void ff_prices_reload(ff_runner *runner, const ff_command *command);
void ff_prices_show_zones(const ff_runner *runner, const ff_command *command);

#endif
