/* Offers: leased claims on one driver and one ride. */
#include "city/state.h"

static ff_shortlist shortlist_of(const ff_city *city, const ff_proposal *proposal) {
    ff_shortlist list = {.count = proposal->choice_count};
    for (size_t i = 0; i < list.count; i++) {
        const ff_choice *choice = &proposal->choices[i];
        list.cars[i].driver_id = ff_id_of(ff_roster_at(&city->drivers, choice->driver)->id);
        list.cars[i].eta_ms = choice->eta_ms;
        list.cars[i].cost_ms = choice->cost_ms;
    }
    return list;
}

void ff_offer_show(ff_city *city, const ff_claim *claim) {
    ff_message message = {.kind = FF_MESSAGE_OFFER,
                          .to_driver = claim->offer.driver_id,
                          .offer = ff_view_offer(claim)};
    ff_gate_post(&city->gate, &message, city->now_ms);
}

static void publish(ff_city *city, const ff_claim *claim, bool push) {
    ff_change change = {.kind = FF_CHANGE_OFFER, .offer = claim->offer};
    if (claim->offer.state == FF_OFFER_OPEN) {
        change.shortlist = shortlist_of(city, &claim->ride->proposal);
    }
    ff_city_record(city, &change);
    if (push) {
        ff_offer_show(city, claim);
    }
}

/* Spares the acceptance a route. A queued offer's time includes the trip before it. */
static void remember_eta(ff_live_ride *ride, const ff_driver *driver, const ff_offer *offer) {
    ride->eta.from = driver->track.pose.point;
    ride->eta.crow_m = ff_distance_m(ride->eta.from, ride->pickup.point);
    ride->eta.at_ms = offer->queued ? 0 : offer->made_ms;
    ride->eta.duration_ms = offer->eta_ms;
}

static ff_claim *open_claim(ff_city *city, ff_live_ride *ride, ff_driver *driver, uint32_t eta_ms,
                            bool push) {
    FF_CHECK(!driver->stranger && (driver->claim == NULL || driver->finishing));
    ff_offer offer = {.id = ff_city_new_id(city),
                      .ride_id = ride->ride.id,
                      .driver_id = ff_id_of(driver->id),
                      .state = FF_OFFER_OPEN,
                      .queued = driver->claim != NULL,
                      .eta_ms = eta_ms,
                      .made_ms = city->now_ms,
                      .expires_ms = city->now_ms + city->rules.offer.timeout_ms};
    remember_eta(ride, driver, &offer);
    ff_claim *claim = ff_claim_add(city, ride, driver, &offer);
    publish(city, claim, push);
    ff_ride_set_timer(city, ride);
    return claim;
}

void ff_offer_make(ff_city *city, ff_live_ride *ride, ff_driver *driver, uint32_t eta_ms) {
    /* The choice is ours, even when someone's refusal led to it. */
    ff_person author = city->author;
    city->author = (ff_person){.role = FF_SYSTEM};
    open_claim(city, ride, driver, eta_ms, true);
    city->author = author;
}

static void accept(ff_city *city, ff_claim *claim, bool push) {
    claim->offer.state = FF_OFFER_ACCEPTED;
    publish(city, claim, push);
    ff_ride_match(city, claim->ride);
    ff_ranks_note_change(city, claim->driver);
}

void ff_offer_accept(ff_city *city, ff_claim *claim) {
    accept(city, claim, true);
}

void ff_offer_assign(ff_city *city, ff_live_ride *ride, ff_driver *driver, bool only_offers) {
    uint32_t eta_ms =
        ride->on_map ? ff_tracking_time_to(city, driver, &ride->pickup) : FF_UNREACHABLE;
    ride->proposal.choice_count = 0;
    ff_claim *claim =
        open_claim(city, ride, driver, eta_ms != FF_UNREACHABLE ? eta_ms : 0, only_offers);
    ride->eta.duration_ms = eta_ms;
    if (!only_offers) {
        accept(city, claim, false);
    }
}

void ff_offer_close(ff_city *city, ff_claim *claim, ff_offer_state state) {
    ff_driver *driver = claim->driver;
    FF_CHECK(*ff_claim_slot(city, claim) == claim && claim->ride->claim == claim &&
             !ff_offer_holds(state));
    bool was_open = claim->offer.state == FF_OFFER_OPEN;
    claim->offer.state = state;
    claim->offer.closed_ms = city->now_ms;
    *ff_claim_slot(city, claim) = claim->ride->claim = NULL;
    publish(city, claim, was_open);

    if (state != FF_OFFER_WITHDRAWN && state != FF_OFFER_FINISHED && state != FF_OFFER_RELEASED &&
        state != FF_OFFER_REASSIGNED) {
        ff_driver_rate(city, driver, false);
    }
    ff_ranks_note_release(city, claim);
    /* A rider's cancellation is not the driver's doing, and costs them no idle time. */
    if (!was_open && state != FF_OFFER_REASSIGNED &&
        (state != FF_OFFER_FINISHED || claim->ride->ride.picked_up_ms != 0)) {
        driver->idle_since_ms = city->now_ms;
    }
    /* With a next ride they are never free, not even within this step. */
    if (ff_driver_next(city, driver) == NULL) {
        ff_driver_changed(city, driver);
    }
}

bool ff_offer_bars_driver(const ff_city *city, const ff_offer *offer) {
    bool refused = offer->state == FF_OFFER_REJECTED || offer->state == FF_OFFER_ABANDONED;
    return refused || (offer->state != FF_OFFER_RELEASED &&
                       city->now_ms < offer->closed_ms + city->rules.offer.cooldown_ms);
}

bool ff_ride_bars(const ff_city *city, const ff_live_ride *ride, const ff_driver *driver) {
    for (guint i = 0; i < ride->claims->len; i++) {
        const ff_claim *claim = g_ptr_array_index(ride->claims, i);
        if (claim->driver == driver && ff_offer_bars_driver(city, &claim->offer)) {
            return true;
        }
    }
    return false;
}

ff_status ff_handle_respond(ff_city *city, const ff_command *command,
                            const ff_recollection *recalled, ff_message *reply, ff_error *error) {
    ff_claim *claim = g_hash_table_lookup(city->claims_by_id, command->target.text);
    const ff_offer *offer = claim != NULL ? &claim->offer : &recalled->offer;
    const ff_person *who = &command->subject;
    if (!ff_id_is_set(&offer->id) || ff_is_of_another_city(city, &offer->id) ||
        (who->role != FF_OPERATOR && !ff_id_equal(&who->id, &offer->driver_id))) {
        return FF_FAIL(error, FF_NOT_FOUND, "there is no offer %s of yours", command->target.text);
    }
    if (claim == NULL || offer->state != FF_OFFER_OPEN) {
        return FF_FAIL(error, FF_OFFER_CLOSED, "the offer is no longer open: it is %s",
                       ff_offer_state_names[offer->state]);
    }

    if (!command->accept) {
        ff_offer_close(city, claim, FF_OFFER_REJECTED);
        ff_search_go_on(city, claim->ride);
        reply->kind = FF_MESSAGE_OFFER;
        reply->offer = ff_view_offer(claim);
        return FF_OK;
    }
    ff_offer_accept(city, claim);
    ff_driver_rate(city, claim->driver, true);
    return ff_reply_ride(city, claim->ride, reply);
}
