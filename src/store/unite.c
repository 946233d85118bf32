/* Several databases, read as one. A ride is in just one of them. */
#include "base/check.h"
#include "store/backend.h"

/* No number is common to the databases, so a cursor is the time at which the last ride shown was
 * requested, above a count of the rides of that millisecond that have been shown. */
enum { TIE_BITS = 21, TIES_MAX = (1 << TIE_BITS) - 1 };

typedef struct {
    ff_store *store;
    /* While a page is being merged. */
    ff_ride_page page;
    size_t next;
} member;

typedef struct {
    ff_store base;
    size_t count;
    member members[];
} united_store;

static united_store *own(ff_store *base) {
    return (united_store *)base;
}

/* History. */

static ff_status fetch(member *source, const ff_person *person, ff_page_request request,
                       int64_t cursor, ff_error *error) {
    request.cursor = cursor;
    source->next = 0;
    return ff_store_list_rides(source->store, person, request, &source->page, error);
}

static int64_t next_ms(const member *source) {
    return source->page.rides[source->next].requested_ms;
}

/* Of equals, the first. NULL once all have run out. */
static member *newest(united_store *store) {
    member *best = NULL;
    for (member *source = store->members; source < store->members + store->count; source++) {
        if (source->next < source->page.count &&
            (best == NULL || next_ms(source) > next_ms(best))) {
            best = source;
        }
    }
    return best;
}

static ff_status list_rides(ff_store *base, const ff_person *person, ff_page_request request,
                            ff_ride_page *out, ff_error *error) {
    united_store *store = own(base);
    int64_t last_ms = request.cursor >> TIE_BITS, shown = request.cursor & TIES_MAX;
    if (request.cursor != 0 && (request.to_ms == 0 || request.to_ms > last_ms)) {
        request.to_ms = last_ms + 1;
    }
    ff_page_filler filler = {out, request.limit};
    request.limit = (uint32_t)MIN(request.limit + 1 + shown, FF_PAGE_MAX);
    for (size_t i = 0; i < store->count; i++) {
        FF_TRY(fetch(&store->members[i], person, request, 0, error));
    }
    int64_t ties = 0;
    for (member *source = newest(store); source != NULL && out->next_cursor == 0;
         source = newest(store)) {
        if (next_ms(source) != last_ms) {
            last_ms = next_ms(source);
            ties = shown = 0;
        }
        if (++ties > shown) {
            ff_page_fill(&filler, (int64_t)((uint64_t)last_ms << TIE_BITS) | ties,
                         &source->page.rides[source->next]);
        }
        if (++source->next == source->page.count && source->page.next_cursor != 0) {
            FF_TRY(fetch(source, person, request, source->page.next_cursor, error));
        }
    }
    return FF_OK;
}

/* One ride. */

/* Leaves *keeper alone if none has it. A database that fails matters only then. */
static ff_status find_ride(united_store *store, const ff_lookup *lookup, ff_recollection *out,
                           ff_store **keeper, ff_error *error) {
    ff_status failure = FF_OK;
    for (size_t i = 0; i < store->count; i++) {
        ff_status status = ff_store_recall(store->members[i].store, lookup, out, error);
        if (status != FF_OK) {
            failure = status;
        } else if (ff_id_is_set(&out->ride.id)) {
            *keeper = store->members[i].store;
            return FF_OK;
        }
    }
    return failure;
}

static ff_status recall(ff_store *base, const ff_lookup *lookup, ff_recollection *out,
                        ff_error *error) {
    if (ff_id_is_set(&lookup->rider_id)) {
        return ff_store_recall(own(base)->members[0].store, lookup, out, error);
    }
    ff_store *keeper = NULL;
    return find_ride(own(base), &(ff_lookup){.ride_id = lookup->ride_id}, out, &keeper, error);
}

static ff_status find_keeper(ff_store *base, const ff_id *ride_id, ff_store **out,
                             ff_error *error) {
    ff_recollection found;
    *out = NULL;
    return find_ride(own(base), &(ff_lookup){.ride_id = *ride_id}, &found, out, error);
}

static ff_status read_fixes(ff_store *base, const ff_id *ride_id, ff_change_kind kind,
                            GArray *fixes, ff_error *error) {
    ff_store *keeper;
    FF_TRY(find_keeper(base, ride_id, &keeper, error));
    return keeper != NULL ? ff_store_read_fixes(keeper, ride_id, kind, fixes, error) : FF_OK;
}

static ff_status read_ride_events(ff_store *base, const ff_id *ride_id, ff_event_visitor *visit,
                                  void *context, ff_error *error) {
    ff_store *keeper;
    FF_TRY(find_keeper(base, ride_id, &keeper, error));
    return keeper != NULL ? ff_store_read_ride_events(keeper, ride_id, visit, context, error)
                          : FF_OK;
}

static ff_status read_revocations(ff_store *base, int64_t since_ms, GArray *passes,
                                  ff_error *error) {
    return ff_store_read_revocations(own(base)->members[0].store, since_ms, passes, error);
}

static void close_store(ff_store *base) {
    united_store *store = own(base);
    for (size_t i = 0; i < store->count; i++) {
        ff_store_close(store->members[i].store);
    }
    g_free(store);
}

static const ff_store_backend united_backend = {
    .close = close_store,
    .recall = recall,
    .list_rides = list_rides,
    .read_fixes = read_fixes,
    .read_ride_events = read_ride_events,
    .read_revocations = read_revocations,
};

ff_store *ff_store_unite(ff_store *const *stores, size_t count) {
    FF_CHECK(count > 0);
    if (count == 1) {
        return stores[0];
    }
    united_store *store = g_malloc0(sizeof *store + count * sizeof(member));
    store->base.backend = &united_backend;
    store->count = count;
    for (size_t i = 0; i < count; i++) {
        store->members[i].store = stores[i];
        store->base.is_shared |= stores[i]->is_shared;
    }
    return &store->base;
}
