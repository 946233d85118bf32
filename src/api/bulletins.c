#include "api/bulletins.h"

enum { DRIVER_LANE, RIDER_LANE };

static ff_draft start_message(const ff_services *services, const char *type) {
    ff_draft draft = ff_draft_start(services->memory);
    yyjson_mut_obj_add_str(draft.doc, draft.root, "type", type);
    return draft;
}

static bool is_location(const ff_message *news) {
    return news->kind == FF_MESSAGE_DRIVER_LOCATION || news->kind == FF_MESSAGE_RIDER_LOCATION;
}

static const char *type_of(const ff_message *news, ff_role viewer) {
    switch (news->kind) {
    case FF_MESSAGE_OFFER:
        return news->offer.offer.state == FF_OFFER_OPEN ? "offer" : "offer_closed";
    case FF_MESSAGE_SUGGESTION:
        return news->suggestion.expires_ms != 0 ? "suggestion" : "suggestion_closed";
    case FF_MESSAGE_DRIVER_LOCATION:
        return ff_tracking_shows_pose(&news->location.tracking, viewer) ? "driver_location" : "eta";
    case FF_MESSAGE_RANK_PLACE:
        return news->rank_place.zone[0] != '\0' ? "queue" : "queue_left";
    case FF_MESSAGE_STATE:
        return "state";
    case FF_MESSAGE_RIDER_LOCATION:
        return "rider_location";
    default:
        return "ride";
    }
}

void ff_bulletin_clear(ff_bulletin *bulletin) {
    for (ff_role role = FF_RIDER; role < FF_ROLE_COUNT; role++) {
        ff_draft_clear(&bulletin->drafts[role]);
    }
}

void ff_bulletin_tell(ff_bulletin *bulletin, const ff_services *services, ff_peer stream,
                      const ff_question *listener) {
    const ff_message *news = bulletin->news;
    ff_draft *draft = &bulletin->drafts[listener->subject.role];
    if (draft->doc == NULL) {
        ff_server_expect_send(services->server, stream);
        *draft = start_message(services, type_of(news, listener->subject.role));
        ff_write_news(draft, listener, news);
        if (!is_location(news)) {
            yyjson_mut_obj_add_int(draft->doc, draft->root, "epoch", news->epoch);
        }
    }
    if (is_location(news)) {
        unsigned lane = news->kind == FF_MESSAGE_DRIVER_LOCATION ? DRIVER_LANE : RIDER_LANE;
        ff_server_send_latest(services->server, stream, lane, ff_draft_text(draft));
    } else {
        ff_server_send(services->server, stream, ff_draft_text(draft));
    }
}

static void tell_one(const ff_services *services, ff_peer stream, const ff_question *listener,
                     const ff_message *news) {
    ff_bulletin bulletin = {.news = news};
    ff_bulletin_tell(&bulletin, services, stream, listener);
    ff_bulletin_clear(&bulletin);
}

static void tell_driver_news(const ff_services *services, ff_peer stream,
                             const ff_question *listener, const ff_message *state) {
    ff_message news = {.now_ms = state->now_ms, .epoch = state->epoch};
    if (state->state.has_ride) {
        news.kind = FF_MESSAGE_RIDE;
        news.ride = state->state.ride;
        tell_one(services, stream, listener, &news);
    }
    if (state->state.has_next_ride) {
        news.kind = FF_MESSAGE_RIDE;
        news.ride = state->state.next_ride;
        tell_one(services, stream, listener, &news);
    }
    if (state->state.suggestion.expires_ms != 0) {
        news.kind = FF_MESSAGE_SUGGESTION;
        news.suggestion = state->state.suggestion;
        tell_one(services, stream, listener, &news);
    }
    if (state->state.has_offer) {
        news.kind = FF_MESSAGE_OFFER;
        news.offer = state->state.offer;
        tell_one(services, stream, listener, &news);
    }
}

void ff_tell_state(const ff_services *services, ff_peer stream, ff_stream_kind kind,
                   const ff_question *listener, const ff_message *reply) {
    if (kind == FF_FLEET_STREAM && reply->kind != FF_MESSAGE_DONE) {
        tell_one(services, stream, listener, reply);
        return;
    }
    ff_draft draft = start_message(services, "state");
    if (kind == FF_DRIVER_STREAM) {
        tell_driver_news(services, stream, listener, reply);
        ff_write_state(&draft, listener, reply);
    } else if (kind == FF_RIDE_STREAM) {
        tell_one(services, stream, listener, reply);
        ff_add_ride(&draft, yyjson_mut_obj_add_obj(draft.doc, draft.root, "ride"), listener,
                    &reply->ride);
    } else {
        yyjson_mut_obj_add_uint(draft.doc, draft.root, "omitted", reply->omitted);
    }
    ff_server_send(services->server, stream, ff_draft_text(&draft));
    ff_draft_clear(&draft);
}
