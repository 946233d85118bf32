#include "audit/testimony.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <yyjson.h>

/* What is said of one version of a ride, or of an offer, which has only a driver. */
typedef struct {
    ff_ride_status status;
    const char *rider_id, *driver_id; /* Interned, so that they compare as pointers. */
    bool has_fare, is_final;
    int64_t fare_cents;
} account;

typedef struct {
    const char *offer_id; /* NULL for a version of the ride. */
    int64_t version;
    account told, stored;
    bool is_stored;
} statement;

typedef struct {
    GArray *statements;
    int64_t stored_version; /* The last. */
    bool is_restored;
} ride_record;

struct ff_testimony {
    GStringChunk *ids;
    GTree *rides; /* Id to ride_record. */
    uint64_t offer_count;
};

static const char *intern(ff_testimony *testimony, const ff_id *id) {
    return g_string_chunk_insert_const(testimony->ids, id->text);
}

/* A client need not have been told the fare. */
static bool bears_out(const account *stored, const account *told) {
    return stored->status == told->status && stored->rider_id == told->rider_id &&
           stored->driver_id == told->driver_id &&
           (!told->has_fare || (stored->has_fare && stored->fare_cents == told->fare_cents &&
                                stored->is_final == told->is_final));
}

/* Reading. Each of these returns the key that is missing or wrong, or NULL. */

static const char *read_id(ff_testimony *testimony, yyjson_val *line, const char *key,
                           const char **out) {
    ff_id id;
    if (!ff_fact_read_id(line, key, &id)) {
        return key;
    }
    *out = intern(testimony, &id);
    return NULL;
}

static bool is_given(yyjson_val *line, const char *key) {
    yyjson_val *value = yyjson_obj_get(line, key);
    return value != NULL && !yyjson_is_null(value);
}

static const char *read_fare(yyjson_val *line, account *told) {
    yyjson_val *cents = yyjson_obj_get(line, "fare_cents");
    yyjson_val *state = yyjson_obj_get(line, "fare_status");
    told->has_fare = is_given(line, "fare_cents") || is_given(line, "fare_status");
    told->fare_cents = yyjson_get_sint(cents);
    told->is_final = yyjson_equals_str(state, "final");
    if (told->has_fare && !yyjson_is_int(cents)) {
        return "fare_cents";
    }
    bool has_status = told->is_final || yyjson_equals_str(state, "provisional");
    return told->has_fare && !has_status ? "fare_status" : NULL;
}

static const char *read_version(ff_testimony *testimony, yyjson_val *line, statement *out) {
    out->version = yyjson_get_sint(yyjson_obj_get(line, "version"));
    if (out->version < 1) {
        return "version";
    }
    const char *name = yyjson_get_str(yyjson_obj_get(line, "status"));
    int status = name != NULL ? ff_name_find(ff_ride_status_names, name) : -1;
    if (status <= FF_RIDE_INVALID) {
        return "status";
    }
    out->told.status = (ff_ride_status)status;
    const char *wrong = read_id(testimony, line, "rider_id", &out->told.rider_id);
    return wrong != NULL ? wrong : read_fare(line, &out->told);
}

static void add_statement(ff_testimony *testimony, const char *ride_id, const statement *added) {
    ride_record *ride = g_tree_lookup(testimony->rides, ride_id);
    if (ride == NULL) {
        ride = g_new0(ride_record, 1);
        ride->statements = g_array_new(false, false, sizeof(statement));
        g_tree_insert(testimony->rides, (char *)ride_id, ride);
    }
    for (guint i = 0; i < ride->statements->len; i++) {
        const statement *known = &g_array_index(ride->statements, statement, i);
        if (known->offer_id == added->offer_id && known->version == added->version &&
            bears_out(&known->told, &added->told)) {
            return;
        }
    }
    testimony->offer_count += added->offer_id != NULL;
    g_array_append_vals(ride->statements, added, 1);
}

static const char *read_statement(ff_testimony *testimony, yyjson_val *line) {
    yyjson_val *type = yyjson_obj_get(line, "type");
    bool is_offer = yyjson_equals_str(type, "offer");
    if (!is_offer && !yyjson_equals_str(type, "ride")) {
        return "type";
    }
    statement said = {.told = {.driver_id = intern(testimony, &(ff_id){""})}};
    const char *ride_id = NULL;
    const char *wrong =
        read_id(testimony, line, is_offer ? "trip_request_id" : "request_id", &ride_id);
    if (wrong == NULL && (is_offer || is_given(line, "driver_id"))) {
        wrong = read_id(testimony, line, "driver_id", &said.told.driver_id);
    }
    if (wrong == NULL) {
        wrong = is_offer ? read_id(testimony, line, "offer_id", &said.offer_id)
                         : read_version(testimony, line, &said);
    }
    if (wrong == NULL) {
        add_statement(testimony, ride_id, &said);
    }
    return wrong;
}

static ff_status read_line(ff_testimony *testimony, char *text, const char *path, size_t number,
                           ff_error *error) {
    const char byte_order_mark[] = "\xef\xbb\xbf";
    if (g_str_has_prefix(text, byte_order_mark)) {
        text += strlen(byte_order_mark);
    }
    if (g_strstrip(text)[0] == '\0') {
        return FF_OK;
    }
    yyjson_doc *doc = yyjson_read(text, strlen(text), YYJSON_READ_NOFLAG);
    bool is_object = yyjson_is_obj(yyjson_doc_get_root(doc));
    const char *wrong = is_object ? read_statement(testimony, yyjson_doc_get_root(doc)) : NULL;
    yyjson_doc_free(doc);
    if (!is_object) {
        return FF_FAIL(error, FF_BAD_FILE,
                       "%s, line %zu: not a JSON object; --told takes the file that `flagfall "
                       "drive --told` writes",
                       path, number);
    }
    if (wrong != NULL) {
        return FF_FAIL(error, FF_BAD_FILE, "%s, line %zu: \"%s\" is missing or wrong", path, number,
                       wrong);
    }
    return FF_OK;
}

static void free_ride(void *ride) {
    g_array_unref(((ride_record *)ride)->statements);
    g_free(ride);
}

static int compare_ids(const void *a, const void *b, G_GNUC_UNUSED void *context) {
    return strcmp(a, b);
}

ff_status ff_testimony_read(const char *path, ff_testimony **out, ff_error *error) {
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return FF_FAIL(error, FF_IO_FAILED, "cannot read %s: %s", path, g_strerror(errno));
    }
    ff_testimony *testimony = g_new0(ff_testimony, 1);
    testimony->ids = g_string_chunk_new(1 << 16);
    testimony->rides = g_tree_new_full(compare_ids, NULL, NULL, free_ride);
    char *line = NULL;
    size_t capacity = 0;
    ff_status status = FF_OK;
    for (size_t number = 1; status == FF_OK && getline(&line, &capacity, file) >= 0; number++) {
        status = read_line(testimony, line, path, number, error);
    }
    if (status == FF_OK && ferror(file)) {
        status = FF_FAIL(error, FF_IO_FAILED, "cannot read %s: %s", path, g_strerror(errno));
    }
    free(line);
    fclose(file);
    if (status != FF_OK) {
        ff_testimony_destroy(testimony);
        return status;
    }
    *out = testimony;
    return FF_OK;
}

void ff_testimony_destroy(ff_testimony *testimony) {
    if (testimony != NULL) {
        g_tree_destroy(testimony->rides);
        g_string_chunk_free(testimony->ids);
        g_free(testimony);
    }
}

/* Comparing. */

static void note_stored(const ride_record *ride, const char *offer_id, int64_t version,
                        account stored) {
    for (guint i = 0; i < ride->statements->len; i++) {
        statement *said = &g_array_index(ride->statements, statement, i);
        if (said->offer_id == offer_id && said->version == version) {
            said->stored = stored;
            said->is_stored = true;
        }
    }
}

void ff_testimony_compare(ff_testimony *testimony, const ff_fact *fact) {
    if (fact->kind != FF_FACT_RIDE && fact->kind != FF_FACT_OFFER) {
        return;
    }
    const ff_id *ride_id = fact->kind == FF_FACT_RIDE ? &fact->ride.id : &fact->offer.ride_id;
    ride_record *ride = g_tree_lookup(testimony->rides, ride_id->text);
    if (ride == NULL) {
        return;
    }
    if (fact->kind == FF_FACT_OFFER) {
        note_stored(ride, intern(testimony, &fact->offer.id), 0,
                    (account){.driver_id = intern(testimony, &fact->offer.driver_id)});
        return;
    }
    const ff_ride_fact *stored = &fact->ride;
    ride->stored_version = stored->version;
    ride->is_restored |= stored->news == FF_NEWS_RESTORED;
    note_stored(ride, NULL, stored->version,
                (account){.status = stored->status,
                          .rider_id = intern(testimony, &stored->rider_id),
                          .driver_id = intern(testimony, &stored->driver_id),
                          .has_fare = ff_ride_has_ended(stored->status),
                          .is_final = stored->final_by_ms == 0,
                          .fare_cents = stored->fare_cents});
}

/* Judging. */

static void describe(GString *text, const account *said) {
    if (said->status == FF_RIDE_INVALID) {
        g_string_append_printf(text, "made to %s", said->driver_id);
        return;
    }
    g_string_append_printf(text, "%s for %s", ff_ride_status_names[said->status], said->rider_id);
    if (said->driver_id[0] != '\0') {
        g_string_append_printf(text, " with %s", said->driver_id);
    }
    if (said->has_fare) {
        g_string_append_printf(text, " at a %s fare of %" PRId64,
                               said->is_final ? "final" : "provisional", said->fare_cents);
    }
}

static char *describe_loss(const char *ride_id, const ride_record *ride, const statement *said) {
    GString *text = g_string_new("a client was told that ");
    if (said->offer_id != NULL) {
        g_string_append_printf(text, "offer %s", said->offer_id);
    } else {
        g_string_append_printf(text, "version %" PRId64, said->version);
    }
    g_string_append_printf(text, " of ride %s was ", ride_id);
    describe(text, &said->told);
    if (said->is_stored) {
        g_string_append(text, ", and in the store it is ");
        describe(text, &said->stored);
    } else {
        g_string_append_printf(text, ", and the store lacks %s",
                               ride->stored_version == 0 ? "the ride" : "it");
    }
    if (ride->is_restored) {
        g_string_append(text, "; the ride was restored");
    }
    return g_string_free(text, false);
}

ff_testimony_counts ff_testimony_judge(const ff_testimony *testimony,
                                       void (*report)(void *context, const ff_loss *loss),
                                       void *context) {
    ff_testimony_counts counts = {.rides = (uint64_t)g_tree_nnodes(testimony->rides),
                                  .offers = testimony->offer_count};
    for (GTreeNode *node = g_tree_node_first(testimony->rides); node != NULL;
         node = g_tree_node_next(node)) {
        const char *ride_id = g_tree_node_key(node);
        const ride_record *ride = g_tree_node_value(node);
        for (guint i = 0; i < ride->statements->len; i++) {
            const statement *said = &g_array_index(ride->statements, statement, i);
            if (said->is_stored && bears_out(&said->stored, &said->told)) {
                continue;
            }
            char *detail = describe_loss(ride_id, ride, said);
            report(context,
                   &(ff_loss){ride_id, said->offer_id, said->version, ride->is_restored, detail});
            g_free(detail);
            counts.losses++;
        }
    }
    return counts;
}
