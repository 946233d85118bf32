#include "bus/bus.h"

void ff_bus_destroy(ff_bus *bus) {
    if (bus != NULL) {
        bus->destroy(bus);
    }
}

void ff_bus_attach_city(ff_bus *bus, ff_command_receiver *receiver, void *city) {
    bus->on_command = receiver;
    bus->city = city;
}

void ff_bus_attach_gateway(ff_bus *bus, ff_message_receiver *receiver, void *gateway) {
    bus->on_message = receiver;
    bus->gateway = gateway;
}

void ff_bus_send(ff_bus *bus, const ff_command *command) {
    bus->send(bus, command);
}

void ff_bus_publish(ff_bus *bus, const ff_message *message) {
    bus->publish(bus, message);
}
