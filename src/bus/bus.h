/* The seam between gateways and cities. The event loop's thread only.
 *
 * A reply may be delivered before ff_bus_send() returns, or long after. A receiver of messages must
 * not send from inside its callback. */
#ifndef FF_BUS_BUS_H
#define FF_BUS_BUS_H

#include "bus/post.h"
#include "city/realm.h"

typedef struct ff_bus ff_bus;

typedef void ff_command_receiver(void *context, const ff_command *command);
typedef void ff_message_receiver(void *context, const ff_message *message);

/* An implementation embeds this, and hands what arrives to the two receivers. */
struct ff_bus {
    void (*send)(ff_bus *bus, const ff_command *command);
    void (*publish)(ff_bus *bus, const ff_message *message);
    void (*destroy)(ff_bus *bus);

    ff_command_receiver *on_command;
    void *city;
    ff_message_receiver *on_message;
    void *gateway;
};

/* The bus of a single process: a function call each way. */
ff_bus *ff_bus_create_local(void);

/* The two ends of a bus between threads and nodes. A switchboard takes a gateway's commands to the
 * right city's owner; a desk hands them to one city's runner, and takes its messages to whoever
 * waits for them. The post and the realm must outlive the loop, on which each frees itself.
 *
 * A node's switchboards are numbered from 0. Its cities reach other cities through the first. */
ff_bus *ff_bus_create_switchboard(uv_loop_t *loop, ff_post *post, const ff_realm *realm,
                                  unsigned number);
ff_bus *ff_bus_create_desk(uv_loop_t *loop, ff_post *post, const ff_realm *realm, int city);

void ff_bus_destroy(ff_bus *bus); /* Accepts NULL. */

/* A NULL receiver detaches. What arrives for a side that is not attached is dropped. */
void ff_bus_attach_city(ff_bus *bus, ff_command_receiver *receiver, void *city);
void ff_bus_attach_gateway(ff_bus *bus, ff_message_receiver *receiver, void *gateway);

void ff_bus_send(ff_bus *bus, const ff_command *command);
void ff_bus_publish(ff_bus *bus, const ff_message *message);

#endif
