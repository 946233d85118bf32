/* Words are matched here and not in SQL, so that every database folds case and accents alike. */
#include "store/search.h"

#include "base/text.h"

static bool mentions(const ff_ride *ride, const char *words) {
    const char *const codes[] = {ride->id.text, ride->rider_id.text, ride->driver_id.text,
                                 ride->driver.plate, ride->rider.phone};
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
        if (strcasestr(codes[i], words) != NULL) {
            return true;
        }
    }
    return ff_name_matches(ride->rider.name, words) || ff_name_matches(ride->driver.name, words);
}

/* A ride's id is its city, a dash and digits. */
static bool is_of(const ff_ride *ride, const char *city) {
    const char *id = ride->id.text;
    return city[0] == '\0' || (g_str_has_prefix(id, city) && strrchr(id, '-') == id + strlen(city));
}

static bool fits(const ff_ride *ride, const ff_ride_search *search) {
    const ff_page_request *page = &search->page;
    return (search->statuses == 0 || (search->statuses >> ride->status & 1) != 0) &&
           (search->product[0] == '\0' ||
            g_ascii_strcasecmp(search->product, ride->product) == 0) &&
           ride->requested_ms >= page->from_ms &&
           (page->to_ms == 0 || ride->requested_ms < page->to_ms) &&
           (search->words[0] == '\0' || mentions(ride, search->words));
}

ff_status ff_store_search(ff_store *store, const ff_person *person, const ff_ride_search *search,
                          ff_ride_visitor *visit, void *context, int64_t *next_cursor,
                          ff_error *error) {
    *next_cursor = 0;
    /* A whole id finds its ride at once, however old. */
    ff_lookup lookup = {0};
    if (ff_id_parse(search->words, strlen(search->words), &lookup.ride_id)) {
        ff_recollection known;
        FF_TRY(ff_store_recall(store, &lookup, &known, error));
        if (ff_id_is_set(&known.ride.id) && ff_ride_admits(&known.ride, person) &&
            is_of(&known.ride, search->page.city) && fits(&known.ride, search)) {
            visit(context, &known.ride);
            return FF_OK;
        }
    }

    g_autofree ff_ride_page *page = g_new(ff_ride_page, 1);
    ff_page_request request = search->page;
    request.limit = MIN(request.limit + 1, FF_PAGE_MAX);
    for (size_t searched = 0, found = 0; searched < FF_SEARCHED_MAX; searched += page->count) {
        FF_TRY(ff_store_list_rides(store, person, request, page, error));
        for (size_t i = 0; i < page->count; request.cursor = page->cursors[i++]) {
            if (!fits(&page->rides[i], search)) {
                continue;
            }
            if (found++ == search->page.limit) {
                *next_cursor = request.cursor;
                return FF_OK;
            }
            visit(context, &page->rides[i]);
        }
        if (page->next_cursor == 0) {
            return FF_OK;
        }
        request.limit = FF_PAGE_MAX;
    }
    *next_cursor = request.cursor;
    return FF_OK;
}
