/* An operator's two lists, of live rides and of drivers, which run through all the cities unless
 * one is named. A city that is down is left out. */
#include "bus/board.h"

/* Live rides. */

typedef struct {
    ff_board *board;
    ff_ticket ticket;
    bool follows, is_of_one;
    unsigned awaited;
    ff_city_set listed;
    bool has_failed;
    ff_error error;
    size_t omitted;
    int64_t now_ms;
    GList link;
    ff_subscribing subscribing[];
} live_list;

static void leave_list(live_list *list) {
    if (--list->awaited > 0) {
        return;
    }
    ff_message reply = {.kind = FF_MESSAGE_DONE, .now_ms = list->now_ms, .omitted = list->omitted};
    if (list->has_failed || list->listed == 0) {
        reply.kind = FF_MESSAGE_ERROR;
        reply.error = list->error;
    }
    g_queue_unlink(&list->board->subscriptions.lists, &list->link);
    ff_board_reply(list->board, list->ticket, &reply);
    g_free(list);
}

static void on_live(void *context, int city, ff_message *reply) {
    live_list *list = context;
    if (!ff_reply_is_last(FF_COMMAND_LIST_LIVE, reply)) {
        ff_board_reply(list->board, list->ticket, reply);
        return;
    }
    ff_follow_outcome outcome = FF_FOLLOW_BEGUN;
    if (reply->kind == FF_MESSAGE_DONE) {
        list->listed |= ff_only(city);
        list->omitted += reply->omitted;
        list->now_ms = reply->now_ms;
    } else {
        /* No news will come of a city that is being served, so the gateway must try again. */
        bool is_vital = list->is_of_one || ff_owners_is_serving(list->board, city);
        outcome = is_vital ? FF_FOLLOW_FAILED : FF_FOLLOW_PUT_OFF;
        list->has_failed |= is_vital;
        list->error = reply->error;
    }
    ff_subscriptions_settle(list->board, &list->subscribing[city], city, outcome);
    leave_list(list);
}

void ff_list_live(ff_board *board, const ff_command *command) {
    live_list *list = g_malloc(sizeof *list + board->realm->count * sizeof *list->subscribing);
    *list = (live_list){.board = board,
                        .ticket = command->ticket,
                        .follows = command->follows,
                        .awaited = 1,
                        .link.data = list};
    g_queue_push_tail_link(&board->subscriptions.lists, &list->link);
    int named = ff_city_named(board, command);
    list->is_of_one = named != FF_NO_CITY;
    for (int city = 0; city < ff_board_city_count(board); city++) {
        if (named == FF_NO_CITY || named == city) {
            list->subscribing[city] = ff_subscriptions_ask(board, command, city);
            list->awaited++;
            ff_call(board, city, command, (ff_call_options){on_live, .context = list});
        }
    }
    leave_list(list);
}

/* A new stream ignores pushes until its list ends, so what happens in one city while another is
 * still being listed becomes part of the list. */
void ff_list_live_amend(ff_board *board, int city, ff_message *push) {
    if (ff_reply_is_last(FF_COMMAND_LIST_LIVE, push)) {
        return;
    }
    for (const GList *link = board->subscriptions.lists.head; link != NULL; link = link->next) {
        const live_list *list = link->data;
        if (list->follows && (list->listed & ff_only(city)) != 0) {
            ff_board_reply(board, list->ticket, push);
        }
    }
}

/* Drivers. A cursor over all cities is a city's own, times FF_CITIES_MAX, plus that city's place.
 */

typedef struct {
    ff_board *board;
    ff_command command;
    uint32_t limit;
    bool spans_cities, is_answered;
    ff_error error;
    int64_t now_ms;
    GStringChunk *names;
    size_t count;
    ff_listed_driver drivers[FF_PAGE_MAX];
    ff_profile profiles[FF_PAGE_MAX];
} page;

static void end_page(page *p, int64_t next_cursor) {
    ff_message reply = {FF_MESSAGE_DRIVERS, .now_ms = p->now_ms,
                        .drivers = {p->drivers, p->count, next_cursor}};
    if (!p->is_answered && p->error.status != FF_OK) {
        reply.kind = FF_MESSAGE_ERROR;
        reply.error = p->error;
    }
    ff_board_reply(p->board, p->command.ticket, &reply);
    g_string_chunk_free(p->names);
    g_free(p);
}

static const char *kept_name(page *p, const char *name) {
    return name != NULL ? g_string_chunk_insert(p->names, name) : NULL;
}

static void add_driver(page *p, ff_listed_driver driver) {
    driver.id = kept_name(p, driver.id);
    driver.product = kept_name(p, driver.product);
    driver.ride_id = kept_name(p, driver.ride_id);
    if (driver.profile != NULL) {
        p->profiles[p->count] = *driver.profile;
        driver.profile = &p->profiles[p->count];
    }
    p->drivers[p->count++] = driver;
}

static ff_answerer on_drivers;

/* A full page still asks for one, to learn whether it is the last. */
static void read_from(page *p, int city, int64_t cursor) {
    if (city >= ff_board_city_count(p->board)) {
        end_page(p, 0);
        return;
    }
    p->command.driver_query.cursor = cursor;
    p->command.driver_query.limit = MAX(p->limit - (uint32_t)p->count, 1);
    ff_call(p->board, city, &p->command, (ff_call_options){on_drivers, .context = p});
}

static void on_drivers(void *context, int city, ff_message *reply) {
    page *p = context;
    int64_t cursor = 0;
    if (reply->kind == FF_MESSAGE_DRIVERS) {
        if (p->count == p->limit && reply->drivers.count > 0) {
            end_page(p, city);
            return;
        }
        p->is_answered = true;
        p->now_ms = reply->now_ms;
        for (size_t i = 0; i < reply->drivers.count && p->count < p->limit; i++) {
            add_driver(p, reply->drivers.items[i]);
        }
        cursor = reply->drivers.next_cursor;
    } else if (p->error.status == FF_OK) {
        p->error = reply->error;
    }
    if (!p->spans_cities) {
        end_page(p, cursor);
    } else if (cursor != 0) {
        end_page(p, cursor * FF_CITIES_MAX + city);
    } else {
        read_from(p, city + 1, 0);
    }
}

void ff_list_drivers(ff_board *board, const ff_command *command) {
    int named = ff_board_city_count(board) == 1 ? 0 : ff_city_named(board, command);
    int64_t cursor = command->driver_query.cursor;
    page *p = g_new0(page, 1);
    p->board = board;
    p->command = *command;
    p->limit = MIN(command->driver_query.limit, FF_PAGE_MAX);
    p->spans_cities = named == FF_NO_CITY;
    p->names = g_string_chunk_new(1024);
    if (p->spans_cities) {
        read_from(p, (int)(cursor % FF_CITIES_MAX), cursor / FF_CITIES_MAX);
    } else {
        read_from(p, named, cursor);
    }
}
