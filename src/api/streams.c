#include "api/streams.h"

#include "api/inbound.h"
#include "api/viewports.h"
#include "base/check.h"
#include "wire/json.h"

enum { CLOSE_NORMAL = 1000, CLOSE_GOING_AWAY = 1001, CLOSE_POLICY = 1008 };
enum { DRIVER_LANE, RIDER_LANE };

static const ff_stream_limits phone_limits = {.message_bytes = 4096, .queue_bytes = 256 * 1024};

/* The queue holds a whole list of live rides, each with the longest of profiles. */
static const ff_stream_limits fleet_limits = {.message_bytes = FF_BULK_BYTES_MAX,
                                              .queue_bytes = 64 * 1024 * 1024};

/* The streams of one kind that follow the same thing. */
typedef struct {
    ff_id topic; /* A driver, a ride, or empty for the fleet. */
    GQueue members;
} audience;

struct ff_stream {
    ff_peer peer;
    const ff_api_route *route;
    ff_question question;
    audience *audience;
    GList in_audience, in_all;
    bool stale; /* Should ask for its state. */
    /* Has had its first state. Replies and pushes keep their order, so that state covers whatever
     * was pushed before it. */
    bool live;
};

struct ff_streams {
    ff_services *services;
    GQueue all;
    GHashTable *by_peer;
    GHashTable *audiences[FF_STREAM_KIND_COUNT]; /* By topic. */
};

ff_streams *ff_streams_create(ff_services *services) {
    ff_streams *streams = g_new0(ff_streams, 1);
    streams->services = services;
    services->viewports = ff_viewports_create(services);
    streams->by_peer = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (int kind = FF_DRIVER_STREAM; kind < FF_STREAM_KIND_COUNT; kind++) {
        streams->audiences[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    }
    return streams;
}

void ff_streams_destroy(ff_streams *streams) {
    if (streams == NULL) {
        return;
    }
    FF_CHECK(g_queue_is_empty(&streams->all));
    ff_viewports_destroy(streams->services->viewports);
    g_hash_table_destroy(streams->by_peer);
    for (int kind = FF_DRIVER_STREAM; kind < FF_STREAM_KIND_COUNT; kind++) {
        g_hash_table_destroy(streams->audiences[kind]);
    }
    g_free(streams);
}

static void close_stream(ff_streams *streams, ff_stream *stream, uint16_t code,
                         const char *reason) {
    stream->live = stream->stale = false;
    ff_server_close_stream(streams->services->server, stream->peer, code, reason);
}

/* News: rides, offers, suggestions and locations. */

static ff_draft start_message(const ff_streams *streams, const char *type) {
    ff_draft draft = ff_draft_start(streams->services->memory);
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
    case FF_MESSAGE_RIDER_LOCATION:
        return "rider_location";
    default:
        return "ride";
    }
}

/* Is worded for a role when its first such listener is found, so what nobody hears costs next to
 * nothing. */
typedef struct {
    const ff_message *news;
    ff_draft drafts[FF_ROLE_COUNT];
} bulletin;

static void clear_bulletin(bulletin *item) {
    for (ff_role role = FF_RIDER; role < FF_ROLE_COUNT; role++) {
        ff_draft_clear(&item->drafts[role]);
    }
}

static void tell(ff_streams *streams, const ff_stream *stream, bulletin *item) {
    const ff_message *news = item->news;
    ff_draft *draft = &item->drafts[stream->question.subject.role];
    if (draft->doc == NULL) {
        *draft = start_message(streams, type_of(news, stream->question.subject.role));
        ff_write_news(draft, &stream->question, news);
        if (!is_location(news)) {
            yyjson_mut_obj_add_int(draft->doc, draft->root, "epoch", news->epoch);
        }
    }
    ff_server *server = streams->services->server;
    if (is_location(news)) {
        unsigned lane = news->kind == FF_MESSAGE_DRIVER_LOCATION ? DRIVER_LANE : RIDER_LANE;
        ff_server_send_latest(server, stream->peer, lane, ff_draft_text(draft));
    } else {
        ff_server_send(server, stream->peer, ff_draft_text(draft));
    }
}

static void tell_one(ff_streams *streams, const ff_stream *stream, const ff_message *news) {
    bulletin item = {.news = news};
    tell(streams, stream, &item);
    clear_bulletin(&item);
}

static bool may_hear(const ff_person *person, const ff_message *push) {
    if (person->role == FF_OPERATOR) {
        return push->kind != FF_MESSAGE_RIDER_LOCATION;
    }
    return ff_id_equal(&person->id, person->role == FF_RIDER ? &push->to_rider : &push->to_driver);
}

static bool has_lost_ride(const ff_stream *stream, const ff_message *push) {
    const ff_person *person = &stream->question.subject;
    return stream->route->stream == FF_RIDE_STREAM && push->kind == FF_MESSAGE_RIDE &&
           person->role == FF_DRIVER && !ff_id_equal(&person->id, &push->ride.ride.driver_id);
}

static const char lost_ride[] = "the ride is no longer yours";

static void tell_audience(ff_streams *streams, ff_stream_kind kind, const char *topic,
                          bulletin *item) {
    const audience *listeners = g_hash_table_lookup(streams->audiences[kind], topic);
    for (GList *link = listeners != NULL ? listeners->members.head : NULL; link != NULL;
         link = link->next) {
        ff_stream *stream = link->data;
        if (stream->live && may_hear(&stream->question.subject, item->news)) {
            tell(streams, stream, item);
            if (has_lost_ride(stream, item->news)) {
                close_stream(streams, stream, CLOSE_NORMAL, lost_ride);
            }
        }
    }
}

void ff_streams_push(ff_streams *streams, const ff_message *push) {
    bulletin item = {.news = push};
    switch (push->kind) {
    case FF_MESSAGE_RIDE:
        tell_audience(streams, FF_RIDE_STREAM, push->ride.ride.id.text, &item);
        G_GNUC_FALLTHROUGH;
    case FF_MESSAGE_OFFER:
        tell_audience(streams, FF_DRIVER_STREAM, push->to_driver.text, &item);
        tell_audience(streams, FF_FLEET_STREAM, "", &item);
        break;
    case FF_MESSAGE_RIDER_LOCATION:
        tell_audience(streams, FF_DRIVER_STREAM, push->to_driver.text, &item);
        G_GNUC_FALLTHROUGH;
    case FF_MESSAGE_DRIVER_LOCATION:
        tell_audience(streams, FF_RIDE_STREAM, push->location.ride_id.text, &item);
        break;
    case FF_MESSAGE_SUGGESTION:
        tell_audience(streams, FF_DRIVER_STREAM, push->to_driver.text, &item);
        break;
    case FF_MESSAGE_RESYNC:
        for (GList *link = streams->all.head; link != NULL; link = link->next) {
            ((ff_stream *)link->data)->stale = true;
        }
        break;
    default:
        break;
    }
    clear_bulletin(&item);
}

/* State: what a stream opens with, and gets again after a resync. */

static void tell_driver_news(ff_streams *streams, const ff_stream *stream,
                             const ff_message *state) {
    ff_message news = {.now_ms = state->now_ms, .epoch = state->epoch};
    if (state->state.has_ride) {
        news.kind = FF_MESSAGE_RIDE;
        news.ride = state->state.ride;
        tell_one(streams, stream, &news);
    }
    if (state->state.has_next_ride) {
        news.kind = FF_MESSAGE_RIDE;
        news.ride = state->state.next_ride;
        tell_one(streams, stream, &news);
    }
    if (state->state.suggestion.expires_ms != 0) {
        news.kind = FF_MESSAGE_SUGGESTION;
        news.suggestion = state->state.suggestion;
        tell_one(streams, stream, &news);
    }
    if (state->state.has_offer) {
        news.kind = FF_MESSAGE_OFFER;
        news.offer = state->state.offer;
        tell_one(streams, stream, &news);
    }
}

static void tell_state(ff_streams *streams, ff_stream *stream, const ff_message *reply) {
    ff_draft draft = start_message(streams, "state");
    if (stream->route->stream == FF_DRIVER_STREAM) {
        tell_driver_news(streams, stream, reply);
        ff_write_state(&draft, &stream->question, reply);
    } else if (stream->route->stream == FF_RIDE_STREAM) {
        tell_one(streams, stream, reply);
        ff_json_add_ride_for(draft.doc, yyjson_mut_obj_add_obj(draft.doc, draft.root, "ride"),
                             &reply->ride.ride, &reply->ride.tracking,
                             stream->question.subject.role);
    } else {
        yyjson_mut_obj_add_uint(draft.doc, draft.root, "omitted", reply->omitted);
    }
    ff_server_send(streams->services->server, stream->peer, ff_draft_text(&draft));
    ff_draft_clear(&draft);
    stream->live = true;
}

static void on_state(const ff_waiter *waiter, const ff_message *reply) {
    ff_streams *streams = waiter->context;
    ff_stream *stream = g_hash_table_lookup(streams->by_peer, &waiter->peer);
    if (stream == NULL) {
        return;
    }
    if (reply->kind == FF_MESSAGE_ERROR && reply->error.status == FF_NOT_FOUND) {
        close_stream(streams, stream, CLOSE_NORMAL, lost_ride);
    } else if (reply->kind == FF_MESSAGE_ERROR) {
        stream->stale = true;
    } else if (stream->route->stream == FF_FLEET_STREAM && reply->kind != FF_MESSAGE_DONE) {
        tell_one(streams, stream, reply);
    } else {
        tell_state(streams, stream, reply);
    }
}

static void ask_for_state(ff_streams *streams, ff_stream *stream) {
    stream->stale = false;
    ff_command command = {.kind = stream->route->command};
    if (stream->route->stream == FF_RIDE_STREAM) {
        command.target = stream->audience->topic;
    }
    ff_ask(streams->services, &command,
           &(ff_waiter){on_state, streams, stream->peer, stream->route, stream->question});
}

void ff_streams_tend(ff_streams *streams, int64_t wall_ms) {
    for (GList *link = streams->all.head; link != NULL; link = link->next) {
        ff_stream *stream = link->data;
        if (wall_ms >= stream->question.caller.expires_wall_ms) {
            close_stream(streams, stream, CLOSE_POLICY, "the token has expired");
        } else if (stream->stale) {
            ask_for_state(streams, stream);
        }
    }
}

/* Opening and closing. */

/* Returns NULL if the client has gone. */
static ff_stream *accept_stream(ff_streams *streams, const ff_waiter *handshake,
                                const ff_id *topic) {
    ff_stream_kind kind = handshake->route->stream;
    ff_stream *stream = g_new(ff_stream, 1);
    if (!ff_server_open_stream(streams->services->server, handshake->peer,
                               kind == FF_FLEET_STREAM ? fleet_limits : phone_limits, stream)) {
        g_free(stream);
        return NULL;
    }
    audience *listeners = g_hash_table_lookup(streams->audiences[kind], topic->text);
    if (listeners == NULL) {
        listeners = g_new(audience, 1);
        *listeners = (audience){.topic = *topic};
        g_hash_table_insert(streams->audiences[kind], listeners->topic.text, listeners);
    }
    *stream = (ff_stream){.peer = handshake->peer,
                          .route = handshake->route,
                          .question = handshake->question,
                          .audience = listeners,
                          .in_audience.data = stream,
                          .in_all.data = stream};
    g_queue_push_tail_link(&listeners->members, &stream->in_audience);
    g_queue_push_tail_link(&streams->all, &stream->in_all);
    g_hash_table_insert(streams->by_peer, &stream->peer, stream);
    return stream;
}

static void on_ride_to_follow(const ff_waiter *handshake, const ff_message *reply) {
    ff_streams *streams = handshake->context;
    if (reply->kind == FF_MESSAGE_ERROR) {
        ff_respond_with_problem(streams->services->server, streams->services->memory,
                                handshake->peer, &reply->error, NULL);
        return;
    }
    ff_stream *stream = accept_stream(streams, handshake, &reply->ride.ride.id);
    if (stream != NULL) {
        tell_state(streams, stream, reply);
    }
}

void ff_streams_open(ff_streams *streams, ff_peer request, const ff_api_route *route,
                     const ff_question *question, const ff_id *ride_id) {
    ff_waiter handshake = {on_ride_to_follow, streams, request, route, *question};
    if (route->stream == FF_RIDE_STREAM) {
        /* Only the city knows whose ride it is. */
        ff_ask(streams->services, &(ff_command){route->command, .target = *ride_id}, &handshake);
        return;
    }
    /* These open at once, so that pings flow even while the store is failing. */
    ff_id topic = route->stream == FF_DRIVER_STREAM ? question->subject.id : (ff_id){0};
    ff_stream *stream = accept_stream(streams, &handshake, &topic);
    if (stream != NULL) {
        ask_for_state(streams, stream);
    }
}

void ff_streams_receive(ff_streams *streams, ff_stream *stream, ff_text message) {
    ff_inbound_take(streams->services, stream->peer, stream->route->stream, &stream->question,
                    message);
}

static void ignore_reply(const ff_waiter *waiter G_GNUC_UNUSED,
                         const ff_message *reply G_GNUC_UNUSED) {
}

void ff_streams_forget(ff_streams *streams, ff_stream *stream) {
    ff_stream_kind kind = stream->route->stream;
    audience *listeners = stream->audience;
    ff_viewports_forget(streams->services->viewports, stream->peer);
    g_hash_table_remove(streams->by_peer, &stream->peer);
    g_queue_unlink(&streams->all, &stream->in_all);
    g_queue_unlink(&listeners->members, &stream->in_audience);
    if (g_queue_is_empty(&listeners->members)) {
        g_hash_table_remove(streams->audiences[kind], listeners->topic.text);
        if (kind == FF_DRIVER_STREAM) {
            ff_ask(streams->services, &(ff_command){.kind = FF_COMMAND_STREAM_DROPPED},
                   &(ff_waiter){.on_reply = ignore_reply, .question = stream->question});
        }
    }
    g_free(stream);
}

void ff_streams_close_all(ff_streams *streams) {
    for (GList *link = streams->all.head; link != NULL; link = link->next) {
        close_stream(streams, link->data, CLOSE_GOING_AWAY, "the server is stopping");
    }
}
