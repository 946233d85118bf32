#include "city/state.h"

enum {
    STRAY_MS = 60 * 1000, /* Who is outside for longer is passed over, until they are back. */
    TEND_MS = 5000,
    LISTED_MAX = 10000,
};

typedef struct {
    const ff_zone *zone;
    GQueue waiters; /* By when they joined. */
} line;

typedef struct {
    GList link;
    ff_driver *driver;
    line *line;
    int64_t joined_ms;
    int64_t outside_ms; /* Since when; zero if their last ping was inside. */
    uint32_t told;      /* The place that they know of. */
} waiter;

void ff_ranks_init(ff_city *city) {
    city->ranks = (ff_ranks){.lines = g_ptr_array_new_with_free_func(g_free),
                             .waiters = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                             .due_ms = FF_NEVER,
                             .listed = g_array_new(false, false, sizeof(ff_ranked_driver))};
}

void ff_ranks_clear(ff_city *city) {
    g_array_unref(city->ranks.listed);
    g_hash_table_unref(city->ranks.waiters);
    g_ptr_array_unref(city->ranks.lines);
}

static line *line_at(const ff_city *city, guint place) {
    return g_ptr_array_index(city->ranks.lines, place);
}

static line *line_named(const ff_city *city, const char *name) {
    for (guint i = 0; i < city->ranks.lines->len; i++) {
        if (g_ascii_strcasecmp(line_at(city, i)->zone->name, name) == 0) {
            return line_at(city, i);
        }
    }
    return NULL;
}

static waiter *waiter_of(const ff_city *city, const ff_driver *driver) {
    return driver->ranked ? g_hash_table_lookup(city->ranks.waiters, driver) : NULL;
}

/* Joining and leaving. */

static void enter(ff_city *city, ff_driver *driver, line *queue, int64_t joined_ms) {
    waiter *w = g_new(waiter, 1);
    *w = (waiter){.link.data = w, .driver = driver, .line = queue, .joined_ms = joined_ms};
    GList *ahead = queue->waiters.tail;
    while (ahead != NULL && ((waiter *)ahead->data)->joined_ms > joined_ms) {
        ahead = ahead->prev;
    }
    g_queue_insert_after_link(&queue->waiters, ahead, &w->link);
    g_hash_table_insert(city->ranks.waiters, driver, w);
    driver->ranked = true;
    city->ranks.last_joined_ms = MAX(city->ranks.last_joined_ms, joined_ms);
    city->ranks.due_ms = city->now_ms;
}

static void drop(ff_city *city, waiter *w) {
    g_queue_unlink(&w->line->waiters, &w->link);
    w->driver->ranked = false;
    g_hash_table_remove(city->ranks.waiters, w->driver);
    city->ranks.due_ms = city->now_ms;
}

/* No two have the same time, as that is all that the store knows of their order. */
static void join_back(ff_city *city, ff_driver *driver, line *queue) {
    if (driver->ranked) {
        drop(city, waiter_of(city, driver));
    }
    enter(city, driver, queue, MAX(city->now_ms, city->ranks.last_joined_ms + 1));
    ff_driver_record(city, driver, FF_CHANGE_STANDING);
}

static void tell(ff_city *city, const ff_driver *driver, ff_rank_place place) {
    ff_message message = {
        .kind = FF_MESSAGE_RANK_PLACE, .to_driver = ff_id_of(driver->id), .rank_place = place};
    ff_gate_post(&city->gate, &message, city->now_ms);
}

void ff_ranks_leave(ff_city *city, ff_driver *driver) {
    if (!driver->ranked) {
        return;
    }
    drop(city, waiter_of(city, driver));
    if (ff_city_is_loaded(city)) {
        ff_driver_record(city, driver, FF_CHANGE_STANDING);
        tell(city, driver, (ff_rank_place){0});
    }
}

void ff_ranks_forget(ff_city *city) {
    for (guint i = 0; i < city->ranks.lines->len; i++) {
        for (waiter *w; (w = g_queue_peek_head(&line_at(city, i)->waiters)) != NULL;) {
            drop(city, w);
        }
    }
}

void ff_ranks_follow_zones(ff_city *city) {
    for (guint i = city->ranks.lines->len; i-- > 0;) {
        line *queue = line_at(city, i);
        const ff_zone *zone = ff_zones_find(city->zones, queue->zone->name);
        if (zone != NULL && zone->queue_for != NULL) {
            queue->zone = zone;
            continue;
        }
        for (waiter *w; (w = g_queue_peek_head(&queue->waiters)) != NULL;) {
            ff_ranks_leave(city, w->driver);
        }
        g_ptr_array_remove_index(city->ranks.lines, i);
    }
    for (size_t i = 0; i < ff_zones_count(city->zones); i++) {
        const ff_zone *zone = ff_zones_at(city->zones, i);
        if (zone->queue_for != NULL && line_named(city, zone->name) == NULL) {
            g_ptr_array_add(city->ranks.lines, g_memdup2(&(line){.zone = zone}, sizeof(line)));
        }
    }
}

void ff_ranks_describe(const ff_city *city, const ff_driver *driver, ff_standing *standing) {
    const waiter *w = waiter_of(city, driver);
    if (w != NULL) {
        memcpy(standing->queue, w->line->zone->name, sizeof standing->queue);
        standing->queued_ms = w->joined_ms;
    }
}

void ff_ranks_restore(ff_city *city, ff_driver *driver, const ff_standing *standing) {
    line *queue = standing->offline ? NULL : line_named(city, standing->queue);
    if (queue != NULL && !driver->ranked) {
        enter(city, driver, queue, standing->queued_ms);
    }
}

static bool is_away(const ff_city *city, const waiter *w) {
    return w->outside_ms != 0 && city->now_ms >= w->outside_ms + STRAY_MS;
}

/* A mere offer is no reason to be elsewhere. */
static bool has_ride(const ff_driver *driver) {
    return driver->claim != NULL && driver->claim->offer.state != FF_OFFER_OPEN;
}

void ff_ranks_follow(ff_city *city, ff_driver *driver) {
    ff_point point = driver->track.pose.point;
    waiter *w = waiter_of(city, driver);
    if (w != NULL) {
        bool stays = has_ride(driver) || ff_zone_contains(w->line->zone, point);
        w->outside_ms = stays ? 0 : w->outside_ms != 0 ? w->outside_ms : city->now_ms;
    }
    if (driver->state != FF_STATE_FREE || driver->stranger || !ff_city_is_loaded(city) ||
        (w != NULL && !is_away(city, w))) {
        return;
    }
    for (guint i = 0; i < city->ranks.lines->len; i++) {
        if (ff_zone_contains(line_at(city, i)->zone, point)) {
            join_back(city, driver, line_at(city, i));
            return;
        }
    }
}

void ff_ranks_note_change(ff_city *city, const ff_driver *driver) {
    if (driver->ranked) {
        city->ranks.due_ms = city->now_ms;
    }
}

/* Only turning down the queue's own work costs a place. */
void ff_ranks_note_release(ff_city *city, const ff_claim *closed) {
    const waiter *w = waiter_of(city, closed->driver);
    ff_offer_state state = closed->offer.state;
    bool is_their_doing = state == FF_OFFER_REJECTED || state == FF_OFFER_EXPIRED ||
                          state == FF_OFFER_ABANDONED || state == FF_OFFER_LOST;
    if (w != NULL && is_their_doing &&
        ff_zone_contains(w->line->zone->queue_for, closed->ride->ride.pickup)) {
        join_back(city, closed->driver, w->line);
    }
    ff_ranks_note_change(city, closed->driver);
}

/* Places. */

static bool counts(const waiter *w) {
    return !has_ride(w->driver);
}

static ff_rank_place place_of(const waiter *w, uint32_t ahead) {
    ff_rank_place place = {.place = ahead + 1, .since_ms = w->joined_ms};
    memcpy(place.zone, w->line->zone->name, sizeof place.zone);
    return place;
}

ff_rank_place ff_ranks_place_of(const ff_city *city, const ff_driver *driver) {
    const waiter *w = waiter_of(city, driver);
    if (w == NULL) {
        return (ff_rank_place){0};
    }
    uint32_t ahead = 0;
    for (const GList *link = w->link.prev; link != NULL; link = link->prev) {
        ahead += counts(link->data);
    }
    return place_of(w, ahead);
}

/* Silence counts from when it took them out of the index, or from a restart. */
static bool has_left(const ff_city *city, const waiter *w) {
    const ff_driver *driver = w->driver;
    int64_t gone_ms = w->outside_ms != 0 ? w->outside_ms : city->now_ms;
    if (!driver->heard) {
        gone_ms =
            MIN(gone_ms, MAX(driver->track.seen_ms + city->rules.driver.ttl_ms, city->grace_ms));
    }
    return driver->stranger ||
           (driver->claim == NULL && city->now_ms > gone_ms + 1000 * city->rules.queue_grace_s);
}

void ff_ranks_tend(ff_city *city) {
    if (city->now_ms < city->ranks.due_ms) {
        return;
    }
    for (guint i = 0; i < city->ranks.lines->len; i++) {
        uint32_t ahead = 0;
        for (GList *link = line_at(city, i)->waiters.head; link != NULL;) {
            waiter *w = link->data;
            link = link->next;
            if (has_left(city, w)) {
                ff_ranks_leave(city, w->driver);
                continue;
            }
            if (w->told != ahead + 1) {
                w->told = ahead + 1;
                tell(city, w->driver, place_of(w, ahead));
            }
            ahead += counts(w);
        }
    }
    bool is_empty = g_hash_table_size(city->ranks.waiters) == 0;
    city->ranks.due_ms = is_empty ? FF_NEVER : city->now_ms + TEND_MS;
}

ff_status ff_handle_list_ranks(ff_city *city, G_GNUC_UNUSED const ff_command *command,
                               G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                               ff_error *error) {
    FF_TRY(ff_city_check_loaded(city, error));
    GArray *listed = g_array_set_size(city->ranks.listed, 0);
    for (guint i = 0; i < city->ranks.lines->len; i++) {
        uint32_t ahead = 0;
        for (const GList *link = line_at(city, i)->waiters.head;
             link != NULL && listed->len < LISTED_MAX; link = link->next) {
            const waiter *w = link->data;
            const ff_packed_profile *profile = ff_roster_annex(&city->drivers, w->driver).profile;
            ff_ranked_driver item = {w->driver->id, ff_packed_name(profile), w->driver->state,
                                     is_away(city, w), place_of(w, ahead)};
            g_array_append_val(listed, item);
            ahead += counts(w);
        }
    }
    reply->kind = FF_MESSAGE_RANKS;
    reply->ranks.items = (const ff_ranked_driver *)listed->data;
    reply->ranks.count = listed->len;
    return FF_OK;
}

/* Offers. */

bool ff_ranks_serve(const ff_city *city, ff_point pickup) {
    for (guint i = 0; i < city->ranks.lines->len; i++) {
        if (ff_zone_contains(line_at(city, i)->zone->queue_for, pickup)) {
            return true;
        }
    }
    return false;
}

/* The first who can take the ride, or NULL. */
static ff_driver *first_in(ff_city *city, const line *queue, const ff_live_ride *ride,
                           uint32_t *eta_ms) {
    for (const GList *link = queue->waiters.head; link != NULL; link = link->next) {
        const waiter *w = link->data;
        ff_driver *driver = w->driver;
        if (driver->state != FF_STATE_FREE || driver->cut_off || driver->stranger ||
            is_away(city, w) || driver->product != ride->product ||
            !ff_driver_suits(city, driver, ride->needs) || ff_ride_bars(city, ride, driver)) {
            continue;
        }
        *eta_ms = ff_tracking_time_to(city, driver, &ride->pickup);
        if (*eta_ms <= 1000 * city->rules.match.max_eta_s) {
            return driver;
        }
    }
    return NULL;
}

ff_driver *ff_ranks_next_for(ff_city *city, const ff_live_ride *ride, uint32_t *eta_ms) {
    ff_driver *driver = NULL;
    bool can_be_served = ride->on_map && ride->product != FF_NO_PRODUCT;
    for (guint i = 0; i < city->ranks.lines->len && can_be_served && driver == NULL; i++) {
        const line *queue = line_at(city, i);
        if (ff_zone_contains(queue->zone->queue_for, ride->ride.pickup)) {
            driver = first_in(city, queue, ride, eta_ms);
        }
    }
    return driver;
}

bool ff_ranks_offer(ff_city *city, ff_live_ride *ride) {
    uint32_t eta_ms;
    ff_driver *driver = ff_ranks_next_for(city, ride, &eta_ms);
    if (driver != NULL) {
        ride->proposal.choice_count = 0;
        ff_offer_make(city, ride, driver, eta_ms);
    }
    return driver != NULL;
}
