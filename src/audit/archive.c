#include "audit/archive.h"

/* The table is a set of ids, each of which ends a record. */
typedef struct {
    ff_ride_digests digests;
    uint32_t version;
    uint8_t status, stars_by_rider, stars_by_driver;
    char id[];
} record;

static record *record_of(void *id) {
    return (record *)((char *)id - offsetof(record, id));
}

static void free_record(void *id) {
    g_free(record_of(id));
}

GHashTable *ff_archive_create(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, free_record, NULL);
}

void ff_archive_put(GHashTable *archive, const ff_ride_fact *ride) {
    size_t id_size = strlen(ride->id.text) + 1;
    record *kept = g_malloc(sizeof *kept + id_size);
    *kept = (record){ride->digests, (uint32_t)ride->version, (uint8_t)ride->status,
                     ride->stars_by_rider, ride->stars_by_driver};
    g_hash_table_add(archive, memcpy(kept->id, ride->id.text, id_size));
}

bool ff_archive_take(GHashTable *archive, const ff_id *id, ff_ride_fact *out) {
    void *found = g_hash_table_lookup(archive, id->text);
    if (found == NULL) {
        return false;
    }
    const record *kept = record_of(found);
    *out = (ff_ride_fact){.id = *id,
                          .version = kept->version,
                          .status = kept->status,
                          .digests = kept->digests,
                          .stars_by_rider = kept->stars_by_rider,
                          .stars_by_driver = kept->stars_by_driver};
    return g_hash_table_remove(archive, id->text);
}
