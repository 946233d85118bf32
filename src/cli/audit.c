/* flagfall audit: rechecks the promises from the stored events. */
#include "audit/audit.h"

#include "base/check.h"
#include "cli/cli.h"
#include "sys/say.h"

#include <inttypes.h>
#include <yyjson.h>

/* JSON is built in memory, so it lists no more than this. The text lists every violation. */
enum { LISTED_MAX = 1000 };

static void print_violation(G_GNUC_UNUSED void *context, const ff_violation *violation) {
    printf("event %" PRId64 ": %s: %s\n", violation->position,
           ff_audit_check_code(violation->check), violation->detail);
}

static void print_counts(const ff_audit_counts *counts) {
    printf("%-20s%" PRIu64 "\n", "events", counts->events);
    printf("%-20s%" PRIu64 "\n", "epochs", counts->epochs);
    printf("%-20s%" PRIu64 "\n", "rides", counts->rides);
    for (size_t status = FF_RIDE_INVALID + 1; status < FF_RIDE_STATUS_COUNT; status++) {
        printf("  %-18s%" PRIu64 "\n", ff_ride_status_names[status],
               counts->rides_by_status[status]);
    }
    printf("%-20s%" PRIu64 "\n", "offers", counts->offers);
    printf("%-20s%" PRIu64 "\n", "violations", counts->violations);
}

typedef struct {
    yyjson_mut_doc *doc;
    yyjson_mut_val *findings;
} json_report;

static void list_violation(void *context, const ff_violation *violation) {
    const json_report *report = context;
    if (yyjson_mut_arr_size(report->findings) < LISTED_MAX) {
        yyjson_mut_val *item = yyjson_mut_arr_add_obj(report->doc, report->findings);
        yyjson_mut_obj_add_int(report->doc, item, "position", violation->position);
        yyjson_mut_obj_add_str(report->doc, item, "check", ff_audit_check_code(violation->check));
        yyjson_mut_obj_add_strcpy(report->doc, item, "detail", violation->detail);
    }
}

static void print_json(const json_report *report, const ff_audit_counts *counts) {
    yyjson_mut_doc *doc = report->doc;
    yyjson_mut_val *root = yyjson_mut_obj(doc);
    yyjson_mut_obj_add_uint(doc, root, "events", counts->events);
    yyjson_mut_obj_add_uint(doc, root, "epochs", counts->epochs);
    yyjson_mut_obj_add_uint(doc, root, "rides", counts->rides);
    yyjson_mut_val *by_status = yyjson_mut_obj_add_obj(doc, root, "rides_by_status");
    for (size_t status = FF_RIDE_INVALID + 1; status < FF_RIDE_STATUS_COUNT; status++) {
        yyjson_mut_obj_add_uint(doc, by_status, ff_ride_status_names[status],
                                counts->rides_by_status[status]);
    }
    yyjson_mut_obj_add_uint(doc, root, "offers", counts->offers);
    yyjson_mut_obj_add_uint(doc, root, "violations", counts->violations);
    yyjson_mut_obj_add_val(doc, root, "findings", report->findings);
    char *text = yyjson_mut_val_write(root, YYJSON_WRITE_NOFLAG, NULL);
    FF_CHECK(text != NULL);
    puts(text);
    free(text);
}

ff_status ff_cli_audit(char **arguments, ff_error *error) {
    gboolean json = false;
    const GOptionEntry own[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the result as JSON", NULL},
        G_OPTION_ENTRY_NULL,
    };
    ff_settings settings;
    FF_TRY(ff_cli_parse(arguments,
                        "Replays the stored events, and checks that every promise was kept.",
                        FF_CLI_SETTINGS | FF_CLI_DATA, own, &settings, error));
    ff_store *store;
    FF_TRY(ff_store_open(settings.store_url, settings.data_dir, FF_STORE_READ, &store, error));

    json_report report = {.doc = yyjson_mut_doc_new(NULL)};
    report.findings = yyjson_mut_arr(report.doc);
    ff_progress_sayer sayer = ff_say_progress();
    ff_audit_options options = {
        .ttl_ms = settings.city.driver.ttl_ms,
        .report = json ? list_violation : print_violation,
        .context = &report,
        .progress = &sayer.progress,
    };
    ff_audit_counts counts;
    ff_status status = ff_audit_run(store, &options, &counts, error);
    if (status == FF_OK && json) {
        print_json(&report, &counts);
    } else if (status == FF_OK) {
        print_counts(&counts);
    }
    yyjson_mut_doc_free(report.doc);
    ff_store_close(store);
    if (status == FF_OK && counts.violations > 0) {
        return FF_FAIL(error, FF_CONFLICT,
                       "the stored events break a promise (violations: %" PRIu64 ")",
                       counts.violations);
    }
    return status;
}
