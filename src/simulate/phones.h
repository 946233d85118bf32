/* Connects simulated people to a dispatcher by function calls, as `drive` does by sockets, and
 * enters what they are told in a ledger. One thread only. Times are milliseconds since the run
 * began. */
#ifndef FF_SIMULATE_PHONES_H
#define FF_SIMULATE_PHONES_H

#include "sim/drivers.h"
#include "sim/riders.h"
#include "simulate/dispatcher.h"
#include "simulate/ledger.h"

typedef struct ff_phones ff_phones;

/* What it points to must outlive the phones. */
typedef struct {
    ff_dispatcher *dispatcher;
    ff_drivers *drivers;
    uint32_t driver_count;
    ff_riders *riders;
    ff_ledger *ledger;
    int64_t origin_ms; /* By the dispatcher's clock. */
    int64_t ping_interval_ms;
} ff_cast;

ff_phones *ff_phones_create(ff_cast cast);
void ff_phones_destroy(ff_phones *phones); /* Accepts NULL. */

/* Has the dispatcher do what is due, and then everyone, until nobody has more to do. */
void ff_phones_play(ff_phones *phones, int64_t now_ms);

/* Shows the drivers where prices surge, and returns the highest multiplier. */
double ff_phones_show_surge(ff_phones *phones);

#endif
