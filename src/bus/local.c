/* The bus for a gateway and a city that share a thread. */
#include "bus/bus.h"

static void send_command(ff_bus *bus, const ff_command *command) {
    if (bus->on_command != NULL) {
        bus->on_command(bus->city, command);
    }
}

static void publish_message(ff_bus *bus, const ff_message *message) {
    if (bus->on_message != NULL) {
        bus->on_message(bus->gateway, message);
    }
}

static void destroy(ff_bus *bus) {
    g_free(bus);
}

ff_bus *ff_bus_create_local(void) {
    ff_bus *bus = g_new(ff_bus, 1);
    *bus = (ff_bus){.send = send_command, .publish = publish_message, .destroy = destroy};
    return bus;
}
