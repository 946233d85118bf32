/* The seam between gateways and cities. The event loop's thread only.
 *
 * A reply may be delivered before ff_bus_send() returns, or long after. A receiver of messages must
 * not send from inside its callback. */
#ifndef FF_BUS_BUS_H
#define FF_BUS_BUS_H

#include "city/message.h"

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
void ff_bus_destroy(ff_bus *bus); /* Accepts NULL. */

/* A NULL receiver detaches. What arrives for a side that is not attached is dropped. */
void ff_bus_attach_city(ff_bus *bus, ff_command_receiver *receiver, void *city);
void ff_bus_attach_gateway(ff_bus *bus, ff_message_receiver *receiver, void *gateway);

void ff_bus_send(ff_bus *bus, const ff_command *command);
void ff_bus_publish(ff_bus *bus, const ff_message *message);

#endif
