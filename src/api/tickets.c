#include "api/tickets.h"

#include "base/check.h"

typedef struct {
    ff_ticket ticket; /* First, as the key of `parked`. */
    ff_command_kind kind;
    uint64_t due_ms;
    GList link;
    ff_waiter waiter;
} parked_waiter;

struct ff_tickets {
    ff_bus *bus; /* NULL once closed. */
    ff_ticket latest;
    /* The waiter of the command being sent, until it has its reply. Searches and live pings are
     * answered before ff_bus_send() returns, and so are never parked. */
    const ff_waiter *sending;
    ff_command_kind sending_kind;
    GHashTable *parked;
    GQueue by_age;
};

ff_tickets *ff_tickets_create(ff_bus *bus) {
    ff_tickets *tickets = g_new0(ff_tickets, 1);
    tickets->bus = bus;
    tickets->parked = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return tickets;
}

void ff_tickets_destroy(ff_tickets *tickets) {
    if (tickets != NULL) {
        g_hash_table_destroy(tickets->parked);
        g_free(tickets);
    }
}

void ff_ignore_reply(const ff_waiter *waiter G_GNUC_UNUSED, const ff_message *reply G_GNUC_UNUSED) {
}

static void fail(const ff_waiter *waiter, const char *cause) {
    ff_message reply = {.kind = FF_MESSAGE_ERROR};
    ff_error_set(&reply.error, FF_UNAVAILABLE, "%s; it is safe to retry", cause);
    waiter->on_reply(waiter, &reply);
}

static void release(ff_tickets *tickets, parked_waiter *parked) {
    g_queue_unlink(&tickets->by_age, &parked->link);
    g_hash_table_remove(tickets->parked, parked);
}

static void fail_overdue(ff_tickets *tickets, uint64_t now_ms, const char *cause) {
    parked_waiter *oldest;
    while ((oldest = g_queue_peek_head(&tickets->by_age)) != NULL && oldest->due_ms <= now_ms) {
        fail(&oldest->waiter, cause);
        release(tickets, oldest);
    }
}

void ff_tickets_expire(ff_tickets *tickets, uint64_t now_ms) {
    fail_overdue(tickets, now_ms, "the city did not answer in time");
}

static const char stopping[] = "the server is stopping";

void ff_tickets_close(ff_tickets *tickets) {
    tickets->bus = NULL;
    fail_overdue(tickets, UINT64_MAX, stopping);
}

static void park(ff_tickets *tickets, const ff_command *command, const ff_waiter *waiter,
                 uint64_t now_ms) {
    parked_waiter *parked = g_new(parked_waiter, 1);
    *parked = (parked_waiter){.ticket = command->ticket,
                              .kind = command->kind,
                              .due_ms = now_ms + FF_REPLY_TIMEOUT_MS,
                              .link.data = parked,
                              .waiter = *waiter};
    g_hash_table_add(tickets->parked, parked);
    g_queue_push_tail_link(&tickets->by_age, &parked->link);
}

void ff_tickets_send(ff_tickets *tickets, ff_command *command, const ff_waiter *waiter,
                     uint64_t now_ms) {
    if (tickets->bus == NULL) {
        fail(waiter, stopping);
        return;
    }
    if (tickets->by_age.length >= FF_WAITERS_MAX) {
        fail(waiter, "too many requests are waiting for their city");
        return;
    }
    FF_CHECK(tickets->sending == NULL);
    command->ticket = ++tickets->latest;
    command->author = ff_claims_holder(&waiter->question.caller);
    command->subject = waiter->question.subject;
    tickets->sending = waiter;
    tickets->sending_kind = command->kind;
    ff_bus_send(tickets->bus, command);
    if (tickets->sending != NULL) {
        tickets->sending = NULL;
        park(tickets, command, waiter, now_ms);
    }
}

static bool is_last(ff_command_kind asked, const ff_message *reply) {
    return asked != FF_COMMAND_LIST_LIVE || reply->kind == FF_MESSAGE_DONE ||
           reply->kind == FF_MESSAGE_ERROR;
}

void ff_tickets_deliver(ff_tickets *tickets, const ff_message *reply) {
    if (tickets->sending != NULL && reply->ticket == tickets->latest) {
        tickets->sending->on_reply(tickets->sending, reply);
        if (is_last(tickets->sending_kind, reply)) {
            tickets->sending = NULL;
        }
        return;
    }
    parked_waiter *parked = g_hash_table_lookup(tickets->parked, &reply->ticket);
    if (parked != NULL) {
        parked->waiter.on_reply(&parked->waiter, reply);
        if (is_last(parked->kind, reply)) {
            release(tickets, parked);
        }
    }
}
