#include "drive/told.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

/* Bounds the memory of an endless run, at the price of a repeated line now and then. */
enum { LINES_REMEMBERED = 500000 };

struct ff_told {
    char *path;
    FILE *file;
    GHashTable *written;
    int failure; /* The first errno. */
};

ff_status ff_told_open(const char *path, ff_told **out, ff_error *error) {
    FILE *file = fopen(path, "we");
    if (file == NULL) {
        return FF_FAIL(error, FF_IO_FAILED, "cannot write %s: %s", path, g_strerror(errno));
    }
    setvbuf(file, NULL, _IOLBF, 0); /* It is whole however the run ends. */
    *out = g_new(ff_told, 1);
    **out = (ff_told){.path = g_strdup(path),
                      .file = file,
                      .written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return FF_OK;
}

ff_status ff_told_close(ff_told *told, ff_error *error) {
    if (told == NULL) {
        return FF_OK;
    }
    if (fclose(told->file) != 0 && told->failure == 0) {
        told->failure = errno;
    }
    ff_status status = told->failure == 0 ? FF_OK
                                          : FF_FAIL(error, FF_IO_FAILED, "cannot write %s: %s",
                                                    told->path, g_strerror(told->failure));
    g_hash_table_unref(told->written);
    g_free(told->path);
    g_free(told);
    return status;
}

/* Takes the line over. Ids need no escaping. */
static void write_once(ff_told *told, char *line) {
    if (g_hash_table_size(told->written) == LINES_REMEMBERED) {
        g_hash_table_remove_all(told->written);
    }
    if (g_hash_table_add(told->written, line) && fputs(line, told->file) == EOF &&
        told->failure == 0) {
        told->failure = errno;
    }
}

void ff_told_ride(ff_told *told, const ff_ride_news *ride, const ff_id *rider_id) {
    if (told == NULL) {
        return;
    }
    GString *line = g_string_new(NULL);
    g_string_printf(line,
                    "{\"type\":\"ride\",\"request_id\":\"%s\",\"version\":%" PRIu32
                    ",\"status\":\"%s\",\"rider_id\":\"%s\"",
                    ride->id.text, ride->version, ff_ride_status_names[ride->status],
                    rider_id->text);
    if (ff_id_is_set(&ride->driver_id)) {
        g_string_append_printf(line, ",\"driver_id\":\"%s\"", ride->driver_id.text);
    }
    if (ride->bill.status != FF_UNBILLED) {
        g_string_append_printf(line, ",\"fare_cents\":%" PRId64 ",\"fare_status\":\"%s\"",
                               ride->bill.fare_cents,
                               ride->bill.status == FF_BILL_FINAL ? "final" : "provisional");
    }
    write_once(told, g_string_free(g_string_append(line, "}\n"), false));
}

void ff_told_offer(ff_told *told, const ff_id *offer_id, const ff_id *ride_id,
                   const ff_id *driver_id) {
    if (told != NULL) {
        write_once(told, g_strdup_printf("{\"type\":\"offer\",\"offer_id\":\"%s\","
                                         "\"trip_request_id\":\"%s\",\"driver_id\":\"%s\"}\n",
                                         offer_id->text, ride_id->text, driver_id->text));
    }
}
