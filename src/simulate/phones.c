#include "simulate/phones.h"

#include "index/cell.h"
#include "sim/witness.h"

typedef struct {
    ff_id id;
    ff_point point;  /* Of its last ping. */
    GArray *backlog; /* Of ff_ping while the phone has no network, and otherwise NULL. */
    ff_holdings holdings;
    uint32_t offered_eta_ms;
} driver_phone;

struct ff_phones {
    ff_cast cast;
    driver_phone *drivers;
    ff_witness *witness;
    int64_t now_ms;
    GArray *pings;  /* That go to the city together, before any other command. */
    GArray *stills; /* Of ff_id: those among their senders who will stand still. */
};

/* An id is a letter and the person's number. */
static ff_person person_numbered(ff_role role, uint32_t number) {
    ff_person person = {.role = role};
    g_snprintf(person.id.text, sizeof person.id.text, "%c%u", ff_role_names[role][0], number);
    return person;
}

static uint32_t number_of(const ff_id *id) {
    return (uint32_t)g_ascii_strtoull(id->text + 1, NULL, 10);
}

static void note(ff_phones *phones, const char *broken) {
    if (broken != NULL) {
        ff_ledger_violation(phones->cast.ledger, broken);
    }
}

/* Pushes. */

static ff_ride_news news_of(const ff_ride *ride) {
    ff_ride_news news = {.id = ride->id,
                         .version = ride->version,
                         .status = ride->status,
                         .driver_id = ride->driver_id,
                         .queued = ride->queued,
                         .pickup = ride->pickup,
                         .destination = ride->destination};
    if (!ff_ride_is_live(ride->status)) {
        news.bill = (ff_bill){ff_ride_is_open(ride) ? FF_BILL_PROVISIONAL : FF_BILL_FINAL,
                              ff_fare_total(&ride->fare), ride->usage.distance_m,
                              ride->terms.surge > FF_NO_SURGE};
    }
    return news;
}

static void tell_driver_of_ride(ff_phones *phones, uint32_t number, const ff_ride_news *news) {
    note(phones, ff_holdings_see_ride(&phones->drivers[number].holdings, news));
    ff_drivers_hear_ride(phones->cast.drivers, number, news, phones->now_ms);
}

static void tell_driver_of_offer(ff_phones *phones, uint32_t number, const ff_offer *offer) {
    driver_phone *phone = &phones->drivers[number];
    if (offer->state == FF_OFFER_OPEN) {
        phone->offered_eta_ms = offer->eta_ms;
        note(phones, ff_holdings_see_offer(&phone->holdings, &offer->id, offer->queued));
        ff_drivers_hear_offer(phones->cast.drivers, number, &offer->id, phones->now_ms);
    } else {
        ff_holdings_see_offer_closed(&phone->holdings, &offer->id);
        ff_drivers_hear_offer_closed(phones->cast.drivers, number, &offer->id);
    }
}

static void tell_driver_of_suggestion(ff_phones *phones, uint32_t number,
                                      const ff_suggestion *suggestion) {
    if (suggestion->expires_ms != 0) {
        ff_drivers_hear_suggestion(phones->cast.drivers, number, suggestion->point, phones->now_ms);
    }
}

static void tell_rider(ff_phones *phones, const ff_ride *ride, const ff_ride_news *news) {
    uint32_t number = number_of(&ride->rider_id);
    note(phones, ff_witness_see_ride(phones->witness, news));
    ff_ledger_ride(phones->cast.ledger, number, news, phones->now_ms);
    ff_riders_hear_ride(phones->cast.riders, number, news, phones->now_ms);
}

static void on_push(void *context, const ff_message *push) {
    ff_phones *phones = context;
    uint32_t number = ff_id_is_set(&push->to_driver) ? number_of(&push->to_driver) : 0;
    bool reaches_driver = ff_id_is_set(&push->to_driver) && phones->drivers[number].backlog == NULL;
    if (push->kind == FF_MESSAGE_RIDE) {
        ff_ride_news news = news_of(&push->ride.ride);
        tell_rider(phones, &push->ride.ride, &news);
        if (reaches_driver) {
            tell_driver_of_ride(phones, number, &news);
        }
    } else if (push->kind == FF_MESSAGE_OFFER && reaches_driver) {
        tell_driver_of_offer(phones, number, &push->offer.offer);
    } else if (push->kind == FF_MESSAGE_SUGGESTION && reaches_driver) {
        tell_driver_of_suggestion(phones, number, &push->suggestion);
    }
}

ff_phones *ff_phones_create(ff_cast cast) {
    ff_phones *phones = g_new(ff_phones, 1);
    *phones = (ff_phones){.cast = cast,
                          .drivers = g_new0(driver_phone, cast.driver_count),
                          .witness = ff_witness_create(),
                          .pings = g_array_new(false, false, sizeof(ff_ping)),
                          .stills = g_array_new(false, false, sizeof(ff_id))};
    for (uint32_t i = 0; i < cast.driver_count; i++) {
        phones->drivers[i].id = person_numbered(FF_DRIVER, i).id;
        ff_drivers_hear_ping_interval(cast.drivers, i, cast.ping_interval_ms);
    }
    ff_dispatcher_listen(cast.dispatcher, on_push, phones);
    return phones;
}

void ff_phones_destroy(ff_phones *phones) {
    if (phones == NULL) {
        return;
    }
    ff_dispatcher_listen(phones->cast.dispatcher, NULL, NULL);
    for (uint32_t i = 0; i < phones->cast.driver_count; i++) {
        g_clear_pointer(&phones->drivers[i].backlog, g_array_unref);
    }
    g_array_unref(phones->stills);
    g_array_unref(phones->pings);
    ff_witness_destroy(phones->witness);
    g_free(phones->drivers);
    g_free(phones);
}

/* Commands. */

static void send_pings(ff_phones *phones, GArray *pings, bool is_backlog) {
    for (size_t first = 0; first < pings->len; first += FF_PINGS_MAX) {
        ff_command command = {.kind = FF_COMMAND_PINGS,
                              .subject.role = FF_OPERATOR,
                              .pings = {&g_array_index(pings, ff_ping, first),
                                        MIN(pings->len - first, FF_PINGS_MAX),
                                        .is_backlog = is_backlog}};
        ff_dispatcher_ask(phones->cast.dispatcher, &command,
                          phones->cast.origin_ms + phones->now_ms);
    }
    g_array_set_size(pings, 0);
}

static void flush_pings(ff_phones *phones) {
    send_pings(phones, phones->pings, false);
    for (size_t i = 0; i < phones->stills->len; i++) {
        ff_dispatcher_hold_still(phones->cast.dispatcher, &g_array_index(phones->stills, ff_id, i));
    }
    g_array_set_size(phones->stills, 0);
}

static const ff_message *ask(ff_phones *phones, ff_command command) {
    flush_pings(phones);
    return ff_dispatcher_ask(phones->cast.dispatcher, &command,
                             phones->cast.origin_ms + phones->now_ms);
}

static void ping(ff_phones *phones, driver_phone *phone, const ff_act *act) {
    ff_ping ping = {phone->id, act->pose, phones->cast.origin_ms + phones->now_ms};
    phone->point = act->pose.point;
    if (phone->backlog == NULL) {
        g_array_append_val(phones->pings, ping);
    } else if (act->metered) {
        g_array_append_val(phone->backlog, ping);
    }
    if (act->still) {
        g_array_append_val(phones->stills, phone->id);
    }
}

static void regain_network(ff_phones *phones, uint32_t number) {
    driver_phone *phone = &phones->drivers[number];
    const ff_message *reply =
        ask(phones, (ff_command){.kind = FF_COMMAND_GET_STATE, .subject = {FF_DRIVER, phone->id}});
    g_autoptr(GArray) backlog = g_steal_pointer(&phone->backlog);
    phone->holdings = (ff_holdings){0};
    if (reply->kind != FF_MESSAGE_STATE) {
        return;
    }
    if (reply->state.has_ride) {
        ff_ride_news news = news_of(&reply->state.ride.ride);
        tell_driver_of_ride(phones, number, &news);
    } else {
        ff_drivers_hear_ride(phones->cast.drivers, number, NULL, phones->now_ms);
    }
    if (reply->state.has_next_ride) {
        phone->holdings.next_id = reply->state.next_ride.ride.id;
    }
    if (reply->state.has_offer) {
        tell_driver_of_offer(phones, number, &reply->state.offer.offer);
    }
    tell_driver_of_suggestion(phones, number, &reply->state.suggestion);
    send_pings(phones, backlog, true);
}

/* As over a network, a refusal means that the driver was too late, and a push will say so. */
static void send_driver_act(ff_phones *phones, const ff_act *act) {
    static const ff_command commands[FF_ACT_COUNT] = {
        [FF_ACT_ACCEPT] = {FF_COMMAND_RESPOND, .accept = true},
        [FF_ACT_REJECT] = {FF_COMMAND_RESPOND, .accept = false},
        [FF_ACT_ARRIVE] = {FF_COMMAND_STEP, .step = FF_STEP_ARRIVE},
        [FF_ACT_PICK_UP] = {FF_COMMAND_STEP, .step = FF_STEP_PICK_UP},
        [FF_ACT_COMPLETE] = {FF_COMMAND_STEP, .step = FF_STEP_COMPLETE},
        [FF_ACT_DRIVER_CANCEL] = {FF_COMMAND_STEP, .step = FF_STEP_CANCEL},
        [FF_ACT_GO_ONLINE] = {FF_COMMAND_SET_DUTY, .offline = false},
        [FF_ACT_GO_OFFLINE] = {FF_COMMAND_SET_DUTY, .offline = true},
    };
    const driver_phone *phone = &phones->drivers[act->person];
    ff_command command = commands[act->kind];
    command.subject = (ff_person){FF_DRIVER, phone->id};
    command.target = act->target;
    const ff_message *reply = ask(phones, command);
    if (act->kind == FF_ACT_ACCEPT && reply->kind == FF_MESSAGE_RIDE) {
        const ff_ride *ride = &reply->ride.ride;
        ff_match match = {act->person, phone->point, phone->offered_eta_ms, ride->queued};
        ff_ledger_match(phones->cast.ledger, number_of(&ride->rider_id), match, phones->now_ms);
    }
}

static void play_driver(ff_phones *phones, const ff_act *act) {
    driver_phone *phone = &phones->drivers[act->person];
    if (act->kind == FF_ACT_PING) {
        ping(phones, phone, act);
    } else if (act->kind == FF_ACT_LOSE_NETWORK) {
        phone->backlog = g_array_new(false, false, sizeof(ff_ping));
    } else if (act->kind == FF_ACT_REGAIN_NETWORK) {
        regain_network(phones, act->person);
    } else if (act->kind != FF_ACT_RATE_RIDER) { /* Ratings have no say in dispatch. */
        send_driver_act(phones, act);
    }
}

static void book(ff_phones *phones, const ff_act *act) {
    const ff_cast *cast = &phones->cast;
    ff_ledger_request(cast->ledger, (ff_wish){phones->now_ms, act->pickup, act->destination});
    ff_command command = {.kind = FF_COMMAND_QUOTE,
                          .subject = person_numbered(FF_RIDER, act->person),
                          .booking = {.pickup = act->pickup, .destination = act->destination}};
    const ff_message *reply = ask(phones, command);
    if (reply->kind == FF_MESSAGE_QUOTE) {
        const ff_quote *quote = &reply->quote.quote;
        double surge = (double)quote->terms.surge / FF_NO_SURGE;
        ff_ledger_quote(cast->ledger, act->person, surge, (double)quote->terms.duration_s);
        if (!ff_riders_hear_quote(cast->riders, act->person, surge)) {
            ff_ledger_leave(cast->ledger, act->person, FF_FATE_PRICED_OUT, phones->now_ms);
            return;
        }
        command.kind = FF_COMMAND_BOOK;
        command.booking.quote_id = quote->id;
        reply = ask(phones, command);
    }
    if (reply->kind == FF_MESSAGE_ERROR) {
        ff_ledger_leave(cast->ledger, act->person, FF_FATE_FAILED, phones->now_ms);
        ff_riders_hear_ride(cast->riders, act->person, NULL, phones->now_ms);
    }
}

static void play_rider(ff_phones *phones, const ff_act *act) {
    if (act->kind == FF_ACT_BOOK) {
        book(phones, act);
    } else if (act->kind == FF_ACT_RIDER_CANCEL) {
        ask(phones, (ff_command){.kind = FF_COMMAND_STEP,
                                 .subject = person_numbered(FF_RIDER, act->person),
                                 .target = act->target,
                                 .step = FF_STEP_CANCEL});
    }
}

void ff_phones_play(ff_phones *phones, int64_t now_ms) {
    const ff_cast *cast = &phones->cast;
    phones->now_ms = now_ms;
    ff_dispatcher_advance(cast->dispatcher, cast->origin_ms + now_ms);
    for (ff_act act = {0};;) {
        if (ff_drivers_act(cast->drivers, now_ms, &act)) {
            play_driver(phones, &act);
        } else if (ff_riders_act(cast->riders, now_ms, &act)) {
            play_rider(phones, &act);
        } else if (phones->pings->len > 0) {
            flush_pings(phones);
        } else {
            return;
        }
    }
}

double ff_phones_show_surge(ff_phones *phones) {
    const ff_message *reply = ask(phones, (ff_command){.kind = FF_COMMAND_GET_SURGE});
    ff_surge_spot *spots = g_new(ff_surge_spot, reply->surge.count);
    size_t count = 0;
    double highest = 1;
    for (size_t i = 0; i < reply->surge.count; i++) {
        const ff_surge_cell *cell = &reply->surge.items[i];
        if (cell->multiplier > FF_NO_SURGE) {
            double multiplier = (double)cell->multiplier / FF_NO_SURGE;
            spots[count++] = (ff_surge_spot){ff_cell_centre(cell->cell), multiplier};
            highest = fmax(highest, multiplier);
        }
    }
    ff_drivers_hear_surges(phones->cast.drivers, spots, count);
    g_free(spots);
    return highest;
}
