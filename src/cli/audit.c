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
    printf("event %" PRId64 " in %s: %s: %s\n", violation->position, violation->city,
           ff_audit_check_code(violation->check), violation->detail);
}

static void print_loss(G_GNUC_UNUSED void *context, const ff_loss *loss) {
    printf("told: %s: %s\n", FF_LOSS_CODE, loss->detail);
}

/* Returns the number of losses. */
static uint64_t print_text(const ff_audit_counts *counts, const ff_testimony *testimony) {
    ff_testimony_counts told = {0};
    if (testimony != NULL) {
        told = ff_testimony_judge(testimony, print_loss, NULL);
    }
    printf("%-20s%" PRIu64 "\n", "events", counts->events);
    printf("%-20s%" PRIu64 "\n", "epochs", counts->epochs);
    printf("%-20s%" PRIu64 "\n", "rides", counts->rides);
    for (size_t status = FF_RIDE_INVALID + 1; status < FF_RIDE_STATUS_COUNT; status++) {
        printf("  %-18s%" PRIu64 "\n", ff_ride_status_names[status],
               counts->rides_by_status[status]);
    }
    printf("%-20s%" PRIu64 "\n", "offers", counts->offers);
    printf("%-20s%" PRIu64 "\n", "restored", counts->restored);
    printf("%-20s%" PRIu64 "\n", "violations", counts->violations);
    if (testimony != NULL) {
        printf("%-20s%" PRIu64 "\n", "rides told of", told.rides);
        printf("%-20s%" PRIu64 "\n", "offers told of", told.offers);
        printf("%-20s%" PRIu64 "\n", "changes lost", told.losses);
    }
    return told.losses;
}

typedef struct {
    yyjson_mut_doc *doc;
    yyjson_mut_val *findings, *losses, *lost_rides;
} json_report;

static void list_violation(void *context, const ff_violation *violation) {
    const json_report *report = context;
    if (yyjson_mut_arr_size(report->findings) < LISTED_MAX) {
        yyjson_mut_val *item = yyjson_mut_arr_add_obj(report->doc, report->findings);
        yyjson_mut_obj_add_strcpy(report->doc, item, "city", violation->city);
        yyjson_mut_obj_add_int(report->doc, item, "position", violation->position);
        yyjson_mut_obj_add_str(report->doc, item, "check", ff_audit_check_code(violation->check));
        yyjson_mut_obj_add_strcpy(report->doc, item, "detail", violation->detail);
    }
}

static void list_loss(void *context, const ff_loss *loss) {
    const json_report *report = context;
    yyjson_mut_doc *doc = report->doc;
    if (!loss->is_restored &&
        !yyjson_mut_equals_str(yyjson_mut_arr_get_last(report->lost_rides), loss->ride_id)) {
        yyjson_mut_arr_add_strcpy(doc, report->lost_rides, loss->ride_id);
    }
    if (yyjson_mut_arr_size(report->losses) == LISTED_MAX) {
        return;
    }
    yyjson_mut_val *item = yyjson_mut_arr_add_obj(doc, report->losses);
    yyjson_mut_obj_add_str(doc, item, "check", FF_LOSS_CODE);
    yyjson_mut_obj_add_strcpy(doc, item, "request_id", loss->ride_id);
    if (loss->offer_id != NULL) {
        yyjson_mut_obj_add_strcpy(doc, item, "offer_id", loss->offer_id);
    } else {
        yyjson_mut_obj_add_int(doc, item, "version", loss->version);
    }
    yyjson_mut_obj_add_bool(doc, item, "restored", loss->is_restored);
    yyjson_mut_obj_add_strcpy(doc, item, "detail", loss->detail);
}

static uint64_t add_told(json_report *report, yyjson_mut_val *root, const ff_testimony *testimony) {
    yyjson_mut_doc *doc = report->doc;
    report->losses = yyjson_mut_arr(doc);
    report->lost_rides = yyjson_mut_arr(doc);
    ff_testimony_counts counts = ff_testimony_judge(testimony, list_loss, report);
    yyjson_mut_val *told = yyjson_mut_obj_add_obj(doc, root, "told");
    yyjson_mut_obj_add_uint(doc, told, "rides", counts.rides);
    yyjson_mut_obj_add_uint(doc, told, "offers", counts.offers);
    yyjson_mut_obj_add_uint(doc, told, "lost", counts.losses);
    yyjson_mut_obj_add_val(doc, told, "lost_rides", report->lost_rides);
    yyjson_mut_obj_add_val(doc, told, "findings", report->losses);
    return counts.losses;
}

/* Returns the number of losses. */
static uint64_t print_json(json_report *report, const ff_audit_counts *counts,
                           const ff_testimony *testimony) {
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
    yyjson_mut_obj_add_uint(doc, root, "restored", counts->restored);
    yyjson_mut_obj_add_uint(doc, root, "violations", counts->violations);
    yyjson_mut_obj_add_val(doc, root, "findings", report->findings);
    uint64_t losses = testimony != NULL ? add_told(report, root, testimony) : 0;
    char *text = yyjson_mut_val_write(root, YYJSON_WRITE_NOFLAG, NULL);
    FF_CHECK(text != NULL);
    puts(text);
    free(text);
    return losses;
}

/* Each city may have its own, and the longest accuses none of them wrongly. */
static int64_t longest_ttl_ms(const ff_settings *settings) {
    int64_t ttl_ms = 0;
    for (size_t i = 0; i < settings->city_count; i++) {
        ff_settings city;
        ff_settings_of_city(settings, i, &city);
        ttl_ms = MAX(ttl_ms, city.city.driver.ttl_ms);
    }
    return ttl_ms;
}

static ff_status audit_databases(const ff_settings *settings, const ff_audit_options *options,
                                 ff_audit_counts *counts, ff_error *error) {
    char **urls = ff_settings_databases(settings);
    ff_store *stores[FF_CITIES_MAX + 1] = {0};
    size_t count = 0;
    ff_status status = FF_OK;
    for (; urls[count] != NULL && status == FF_OK; count++) {
        status =
            ff_store_open(urls[count], settings->data_dir, FF_STORE_READ, &stores[count], error);
    }
    if (status == FF_OK) {
        status = ff_audit_run(stores, count, options, counts, error);
    }
    for (size_t i = 0; i < count; i++) {
        ff_store_close(stores[i]);
    }
    g_strfreev(urls);
    return status;
}

static ff_status audit(const ff_settings *settings, ff_testimony *testimony, bool json,
                       ff_error *error) {
    json_report report = {.doc = yyjson_mut_doc_new(NULL)};
    report.findings = yyjson_mut_arr(report.doc);
    ff_progress_sayer sayer = ff_say_progress();
    ff_audit_options options = {
        .ttl_ms = longest_ttl_ms(settings),
        .report = json ? list_violation : print_violation,
        .context = &report,
        .progress = &sayer.progress,
        .testimony = testimony,
    };
    ff_audit_counts counts = {0};
    uint64_t losses = 0;
    ff_status status = audit_databases(settings, &options, &counts, error);
    if (status == FF_OK) {
        losses = json ? print_json(&report, &counts, testimony) : print_text(&counts, testimony);
    }
    yyjson_mut_doc_free(report.doc);
    if (status == FF_OK && counts.violations > 0) {
        return FF_FAIL(error, FF_CONFLICT,
                       "the stored events break a promise (violations: %" PRIu64 ")",
                       counts.violations);
    }
    if (losses > 0) {
        return FF_FAIL(error, FF_CONFLICT,
                       "the store lacks what clients were told (changes lost: %" PRIu64 ")",
                       losses);
    }
    return status;
}

ff_status ff_cli_audit(char **arguments, ff_error *error) {
    gboolean json = false;
    g_autofree char *told_path = NULL;
    const GOptionEntry own[] = {
        {"told", 0, 0, G_OPTION_ARG_FILENAME, &told_path,
         "Check too that the store has all that `drive --told` wrote there", "FILE"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the result as JSON", NULL},
        G_OPTION_ENTRY_NULL,
    };
    ff_settings settings = {0};
    ff_status status = ff_cli_parse(
        arguments, "Replays the stored events, and checks that every promise was kept.",
        FF_CLI_SETTINGS | FF_CLI_DATA | FF_CLI_OPEN, own, &settings, error);
    /* The file comes first, so that all in it was stored before the events are read. */
    ff_testimony *testimony = NULL;
    if (status == FF_OK && told_path != NULL) {
        status = ff_testimony_read(told_path, &testimony, error);
    }
    if (status == FF_OK) {
        status = audit(&settings, testimony, json, error);
    }
    ff_testimony_destroy(testimony);
    ff_settings_clear(&settings);
    return status;
}
