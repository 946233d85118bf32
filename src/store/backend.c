#include "store/backend.h"

ff_profile_record ff_profile_row(const ff_change *change) {
    if (change->kind == FF_CHANGE_RATING) {
        return (ff_profile_record){change->rating.person,
                                   {.reputation = {.count = 1, .stars = change->rating.stars}}};
    }
    ff_profile_record record = change->profile;
    record.profile.reputation = (ff_reputation){0};
    return record;
}

int64_t ff_quotes_to_purge(const ff_group *group) {
    int64_t limit = 16;
    for (size_t i = 0; i < group->change_count; i++) {
        limit += group->changes[i].kind == FF_CHANGE_QUOTE;
    }
    return limit;
}

void ff_chunks_append(GArray *chunks, const ff_chunk *chunk) {
    ff_chunk *last = chunks->len > 0 ? &g_array_index(chunks, ff_chunk, chunks->len - 1) : NULL;
    if (last != NULL && ff_id_equal(&last->ride_id, &chunk->ride_id) &&
        last->count + chunk->count <= FF_CHUNK_MAX) {
        memcpy(last->fixes + last->count, chunk->fixes, chunk->count * sizeof(ff_fix));
        last->count += chunk->count;
    } else {
        g_array_append_vals(chunks, chunk, 1);
    }
}

void ff_page_fill(void *filler, int64_t cursor, const void *ride) {
    ff_ride_page *page = ((ff_page_filler *)filler)->page;
    if (page->count == ((ff_page_filler *)filler)->limit) {
        page->next_cursor = page->cursors[page->count - 1];
        return;
    }
    page->cursors[page->count] = cursor;
    page->rides[page->count++] = *(const ff_ride *)ride;
}

bool ff_realm_lists(const ff_realm *realm, const char *city) {
    int place = ff_realm_find(realm, city);
    return place != FF_NO_CITY && strcmp(realm->cities[place].name, city) == 0;
}

void ff_append_row(void *rows, G_GNUC_UNUSED int64_t key, const void *row) {
    g_array_append_vals(rows, row, 1);
}
