/* Sends commands to the city, and hands each reply to whoever waits for it. Every waiter gets an
 * answer: the city's, or FF_UNAVAILABLE. The event loop's thread only. */
#ifndef FF_API_TICKETS_H
#define FF_API_TICKETS_H

#include "api/question.h"
#include "bus/bus.h"
#include "net/server.h"

enum {
    FF_REPLY_TIMEOUT_MS = 15000,
    FF_WAITERS_MAX = 500000, /* A stream, unlike a connection, may ask again before its answer. */
};

typedef struct ff_tickets ff_tickets;
typedef struct ff_waiter ff_waiter;

/* Called once, except that each item of FF_COMMAND_LIST_LIVE comes first. It must not send. */
typedef void ff_reply_receiver(const ff_waiter *waiter, const ff_message *reply);

struct ff_waiter {
    ff_reply_receiver *on_reply;
    void *context;
    ff_peer peer;
    const struct ff_api_route *route;
    ff_question question;
    /* For the receiver's own use. */
    void *held;
    uint32_t number;
};

ff_tickets *ff_tickets_create(ff_bus *bus);

/* For a command whose outcome changes nothing here. */
ff_reply_receiver ff_ignore_reply;

/* Fails all waiters, and any that come later, and never touches the bus again. */
void ff_tickets_close(ff_tickets *tickets);
void ff_tickets_destroy(ff_tickets *tickets); /* Accepts NULL. */

/* Fills in the command's ticket, author and subject, and sends it. The waiter is copied if the
 * reply does not come at once. */
void ff_tickets_send(ff_tickets *tickets, ff_command *command, const ff_waiter *waiter,
                     uint64_t now_ms);

/* Takes a message that carries a ticket. One that comes too late is dropped. */
void ff_tickets_deliver(ff_tickets *tickets, const ff_message *reply);

/* Fails those who have waited for FF_REPLY_TIMEOUT_MS. */
void ff_tickets_expire(ff_tickets *tickets, uint64_t now_ms);

#endif
