#include "store/erasure.h"

#include "store/backend.h"
#include "wire/anonymity.h"

static ff_status check_closed(const ff_ride *ride, ff_error *error) {
    return !ff_ride_is_open(ride)
               ? FF_OK
               : FF_FAIL(error, FF_CONFLICT,
                         "the rider's ride %s is still open; cancel it, or let it end",
                         ride->id.text);
}

typedef ff_status ride_step(ff_store *store, ff_ride *ride, ff_error *error);

static ff_status for_each_ride(ff_store *store, const ff_id *rider_id, ride_step *step,
                               ff_error *error) {
    g_autofree ff_ride_page *page = g_new(ff_ride_page, 1);
    ff_page_request request = {.limit = FF_PAGE_MAX};
    do {
        FF_TRY(ff_store_list_rides(store, &(ff_person){FF_RIDER, *rider_id}, request, page, error));
        for (size_t i = 0; i < page->count; i++) {
            FF_TRY(check_closed(&page->rides[i], error));
            FF_TRY(step != NULL ? step(store, &page->rides[i], error) : FF_OK);
        }
        request.cursor = page->next_cursor;
    } while (request.cursor != 0);
    return FF_OK;
}

ff_status ff_store_check_erasable(ff_store *store, const ff_id *rider_id, ff_error *error) {
    return for_each_ride(store, rider_id, NULL, error);
}

typedef struct {
    const ff_ride *anonymous;
    GArray *events;
} rewriting;

static void rewrite(void *context, int64_t position, const ff_event *event) {
    const rewriting *job = context;
    ff_stored_event rewritten = {position, ff_event_anonymised(event, job->anonymous)};
    g_array_append_val(job->events, rewritten);
}

static void clear_event(void *stored) {
    ff_event_clear(&((ff_stored_event *)stored)->event);
}

static ff_status anonymise(ff_store *store, ff_ride *ride, ff_error *error) {
    ff_ride_anonymise(ride);
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(ff_stored_event));
    g_array_set_clear_func(events, clear_event);
    FF_TRY(ff_store_read_ride_events(store, &ride->id, rewrite, &(rewriting){ride, events}, error));
    return store->backend->anonymise_ride(store, ride, (const ff_stored_event *)events->data,
                                          events->len, error);
}

ff_status ff_store_erase_rider(ff_store *store, const ff_id *rider_id, ff_error *error) {
    FF_TRY(for_each_ride(store, rider_id, anonymise, error));
    return store->backend->forget_rider(store, rider_id, error);
}
