/* Giving a rider their data, erasing it, and deleting everyone's trails once they are old. */
#include "base/timers.h"
#include "server/errand.h"
#include "store/erasure.h"
#include "sys/say.h"
#include "wire/dossier.h"

enum {
    PURGE_EVERY_MS = 60 * 60 * 1000,
    PURGE_PAUSE_MS = 100, /* Between its steps, each of which holds up the commits. */
};

void ff_privacy_export(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_store *archive = e->runner->parts.archive;
    const ff_id *rider_id = &e->command.subject.id;
    ff_errand_list_rides(job);
    g_autoptr(GArray) rides = e->found.rides;
    g_autoptr(GPtrArray) routes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < rides->len && e->status == FF_OK; i++) {
        GArray *route = ff_trail_create();
        g_ptr_array_add(routes, route);
        e->status = ff_store_read_fixes(archive, &g_array_index(rides, ff_ride, i).id,
                                        FF_CHANGE_ROUTE, route, &e->error);
    }
    ff_recollection recalled;
    if (e->status == FF_OK) {
        e->status =
            ff_store_recall(archive, &(ff_lookup){.rider_id = *rider_id}, &recalled, &e->error);
    }
    e->found.text = g_string_new("");
    if (e->status == FF_OK) {
        ff_dossier_write(e->found.text, rider_id, &recalled.profile, rides, routes,
                         e->found.next_cursor);
    }
}

/* The home database goes last, so that a profile is left to show that the job is unfinished. */
static ff_status erase_everywhere(const ff_runner *runner, const ff_id *rider_id, ff_error *error) {
    FF_TRY(ff_store_check_erasable(runner->parts.archive, rider_id, error));
    g_auto(GStrv) urls = ff_settings_databases(runner->settings);
    for (guint i = g_strv_length(urls); i-- > 0;) {
        ff_store *store;
        FF_TRY(ff_store_open(urls[i], runner->settings->data_dir, FF_STORE_WRITE, &store, error));
        ff_status status = ff_store_erase_rider(store, rider_id, error);
        ff_store_close(store);
        FF_TRY(status);
    }
    return FF_OK;
}

/* The store refuses a whole group that amends a ride as it was before its erasure. So this city
 * does the one or the other. In another city, such a clash costs a reload. */
bool ff_privacy_may_erase(ff_runner *runner, const ff_command *command) {
    if (ff_id_is_set(&runner->erasing) || ff_city_is_amending(runner->city, &command->subject.id)) {
        ff_runner_refuse(runner, command,
                         "another erasure, or a change to one of their rides, is under way");
        return false;
    }
    runner->erasing = command->subject.id;
    return true;
}

void ff_privacy_erase(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    if (!ff_errand_is_overdue(e)) {
        e->status = erase_everywhere(e->runner, &e->command.subject.id, &e->error);
    }
}

static void conclude(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    e->runner->erasing = (ff_id){0};
    if (e->status == FF_CONFLICT) {
        ff_runner_reply(e->runner, &e->command,
                        &(ff_message){.kind = FF_MESSAGE_ERROR, .error = e->error});
    } else if (ff_errand_was_read(e) && ff_runner_admit(e->runner, &e->command)) {
        ff_city_handle(e->runner->city, &e->command, NULL, ff_runner_now_ms(e->runner));
    }
    ff_errand_end(e);
}

static void pass_through(G_GNUC_UNUSED ff_job *job) {
}

/* Behind every lookup that may have seen the old rows. */
void ff_privacy_erased(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_errand_send(e, e->runner->store_thread, pass_through, conclude);
}

static void purge(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    e->status = ff_store_purge_trails(e->runner->parts.store, e->purge.before_ms, &e->purge.cursor,
                                      &e->error);
}

static void purged(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_runner *runner = e->runner;
    if (e->status != FF_OK) {
        ff_say(FF_WARNING, "purge_failed", "old trails are kept for another hour: %s",
               e->error.detail);
    }
    runner->purge.cursor = e->status == FF_OK ? e->purge.cursor : 0;
    runner->purge.due_ms =
        ff_runner_now_ms(runner) + (runner->purge.cursor != 0 ? PURGE_PAUSE_MS : PURGE_EVERY_MS);
    ff_errand_end(e);
}

int64_t ff_runner_tend_purge(ff_runner *runner) {
    int64_t days = runner->settings->trail_days, now_ms = ff_runner_now_ms(runner);
    if (days == 0 || !ff_city_is_loaded(runner->city)) {
        return FF_NEVER;
    }
    if (runner->purge.due_ms <= now_ms) {
        runner->purge.due_ms = FF_NEVER;
        ff_errand *e = ff_errand_create(runner);
        e->purge.before_ms = now_ms - days * (G_TIME_SPAN_DAY / G_TIME_SPAN_MILLISECOND);
        e->purge.cursor = runner->purge.cursor;
        ff_errand_send(e, runner->store_thread, purge, purged);
    }
    return runner->purge.due_ms;
}
