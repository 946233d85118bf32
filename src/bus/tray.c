#include "bus/tray.h"

#include "city/realm.h"

enum {
    ASSURED_BYTES = 256 << 10, /* A city may have these however full the tray is. */
    KEPT_BYTES = 1 << 20,      /* The memory of a greater burst is given back. */
};

typedef struct {
    char city[FF_NAME_MAX + 1];
    size_t bytes;
} account;

struct ff_tray {
    GByteArray *records; /* Each an ff_parcel and then its bytes, padded. */
    GHashTable *lost;    /* The nodes whose last record is a loss. */
    account accounts[FF_CITIES_MAX + 1];
    size_t account_count;
};

ff_tray *ff_tray_create(void) {
    ff_tray *tray = g_new0(ff_tray, 1);
    tray->records = g_byte_array_new();
    tray->lost = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return tray;
}

void ff_tray_destroy(ff_tray *tray) {
    g_byte_array_unref(tray->records);
    g_hash_table_unref(tray->lost);
    g_free(tray);
}

static size_t record_size(size_t length) {
    return sizeof(ff_parcel) + ((length + _Alignof(ff_parcel) - 1) & ~(_Alignof(ff_parcel) - 1));
}

static void append(ff_tray *tray, const ff_parcel *parcel) {
    guint start = tray->records->len;
    g_byte_array_set_size(tray->records, start + (guint)record_size(parcel->length));
    memcpy(tray->records->data + start, parcel, sizeof *parcel);
    if (parcel->length > 0) {
        memcpy(tray->records->data + start + sizeof *parcel, parcel->bytes, parcel->length);
    }
}

/* The place of the city's account, or of the next new one. Names beyond a realm's share the last.
 */
static size_t place_of(const ff_tray *tray, const char *city) {
    size_t place = 0;
    while (place < MIN(tray->account_count, FF_CITIES_MAX) &&
           strcmp(tray->accounts[place].city, city) != 0) {
        place++;
    }
    return place;
}

bool ff_tray_put(ff_tray *tray, const ff_parcel *parcel, size_t limit) {
    const char *city = ff_box_is_city(parcel->to) ? parcel->to : parcel->from;
    size_t place = place_of(tray, city), size = record_size(parcel->length);
    account *owed = &tray->accounts[place];
    if (place == tray->account_count) {
        tray->account_count++;
        owed->bytes = 0;
        memcpy(owed->city, city, sizeof owed->city);
    }
    if (owed->bytes >= limit ||
        (tray->records->len >= 2 * limit && owed->bytes + size > ASSURED_BYTES)) {
        return false;
    }
    owed->bytes += size;
    append(tray, parcel);
    if (g_hash_table_size(tray->lost) > 0) {
        g_hash_table_remove(tray->lost, parcel->node.text);
    }
    return true;
}

bool ff_tray_put_loss(ff_tray *tray, const ff_id *node) {
    bool is_news = g_hash_table_add(tray->lost, g_strdup(node->text));
    if (is_news) {
        append(tray, &(ff_parcel){.node = *node, .is_loss = true});
    }
    return is_news;
}

size_t ff_tray_bytes(const ff_tray *tray) {
    return tray->records->len;
}

size_t ff_tray_bytes_of(const ff_tray *tray, const char *city) {
    size_t place = place_of(tray, city);
    return place < tray->account_count ? tray->accounts[place].bytes : 0;
}

const ff_parcel *ff_tray_next(ff_tray *tray, size_t *cursor) {
    if (*cursor == tray->records->len) {
        return NULL;
    }
    ff_parcel *parcel = (void *)(tray->records->data + *cursor);
    parcel->bytes = (const uint8_t *)(parcel + 1);
    *cursor += record_size(parcel->length);
    return parcel;
}

void ff_tray_clear(ff_tray *tray) {
    if (tray->records->len > KEPT_BYTES) {
        g_free(g_byte_array_steal(tray->records, NULL));
    }
    g_byte_array_set_size(tray->records, 0);
    g_hash_table_remove_all(tray->lost);
    tray->account_count = 0;
}
