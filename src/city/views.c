/* The city's state as its clients see it. */
#include "city/state.h"

ff_ride_view ff_view_ride(ff_city *city, ff_live_ride *ride) {
    return (ff_ride_view){ride->ride, ff_tracking_of(city, ride)};
}

ff_offer_view ff_view_offer(const ff_claim *claim) {
    const ff_ride *ride = &claim->ride->ride;
    ff_offer_view view = {.offer = claim->offer,
                          .pickup = ride->pickup,
                          .destination = ride->destination,
                          .terms = ride->terms,
                          .wishes = ride->wishes,
                          .payment = ride->payment};
    memcpy(view.product, ride->product, sizeof view.product);
    return view;
}

ff_status ff_reply_ride(ff_city *city, ff_live_ride *ride, ff_message *reply) {
    reply->kind = FF_MESSAGE_RIDE;
    reply->ride = ff_view_ride(city, ride);
    return FF_OK;
}

ff_status ff_reply_known_ride(ff_city *city, const ff_ride *ride, ff_message *reply) {
    ff_live_ride *live = g_hash_table_lookup(city->rides_by_id, ride->id.text);
    return live != NULL ? ff_reply_ride(city, live, reply) : ff_reply_ended_ride(ride, reply);
}

ff_status ff_reply_ended_ride(const ff_ride *ride, ff_message *reply) {
    reply->kind = FF_MESSAGE_RIDE;
    reply->ride = (ff_ride_view){.ride = *ride, .tracking.eta_s = -1};
    return FF_OK;
}

static void set_state(ff_city *city, ff_live_ride *ride, ff_message *reply) {
    reply->kind = FF_MESSAGE_STATE;
    reply->state.online = reply->state.has_offer = reply->state.has_next_ride = false;
    reply->state.suggestion = (ff_suggestion){0};
    reply->state.suspended = false;
    reply->state.rank_place = (ff_rank_place){0};
    reply->state.has_ride = ride != NULL;
    if (ride != NULL) {
        reply->state.ride = ff_view_ride(city, ride);
    }
}

/* The driver may be NULL. */
ff_status ff_reply_driver_state(ff_city *city, const ff_driver *driver, ff_message *reply) {
    if (!ff_driver_is_known(driver)) {
        set_state(city, NULL, reply);
        return FF_OK;
    }
    const ff_claim *offer = ff_driver_offer(city, driver), *next = ff_driver_next(city, driver);
    set_state(city, driver->claim != NULL && driver->claim != offer ? driver->claim->ride : NULL,
              reply);
    reply->state.online = !driver->offline;
    reply->state.suspended = driver->suspended;
    reply->state.rank_place = ff_ranks_place_of(city, driver);
    reply->state.suggestion = ff_suggestion_of(city, driver);
    if (offer != NULL) {
        reply->state.has_offer = true;
        reply->state.offer = ff_view_offer(offer);
    } else if (next != NULL) {
        reply->state.has_next_ride = true;
        reply->state.next_ride = ff_view_ride(city, next->ride);
    }
    return FF_OK;
}

ff_status ff_handle_get_state(ff_city *city, const ff_command *command,
                              G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                              G_GNUC_UNUSED ff_error *error) {
    const ff_person *who = &command->subject;
    if (who->role == FF_DRIVER) {
        return ff_reply_driver_state(city, ff_roster_find(&city->drivers, who->id.text), reply);
    }
    set_state(city, ff_ride_of_rider(city, &who->id), reply);
    return FF_OK;
}

ff_status ff_handle_list_live(ff_city *city, const ff_command *command,
                              G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                              G_GNUC_UNUSED ff_error *error) {
    ff_message item = {.ticket = command->ticket};
    size_t count = 0;
    for (guint slot = 0; slot < city->rides->len; slot++) {
        ff_live_ride *ride = g_ptr_array_index(city->rides, slot);
        if (ride == NULL || !ff_ride_is_live(ride->ride.status) || ++count > FF_LIVE_RIDES_MAX) {
            continue;
        }
        ff_reply_ride(city, ride, &item);
        ff_gate_post(&city->gate, &item, city->now_ms);
        if (ride->claim != NULL && ride->claim->offer.state == FF_OFFER_OPEN) {
            item.kind = FF_MESSAGE_OFFER;
            item.offer = ff_view_offer(ride->claim);
            ff_gate_post(&city->gate, &item, city->now_ms);
        }
    }
    reply->kind = FF_MESSAGE_DONE;
    reply->omitted = count - MIN(count, FF_LIVE_RIDES_MAX);
    return FF_OK;
}
