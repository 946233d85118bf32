#include "api/audiences.h"

#include "base/check.h"

struct ff_audiences {
    const ff_services *services;
    GHashTable *by_topic[FF_STREAM_KIND_COUNT];
    GQueue deserted;
};

ff_audiences *ff_audiences_create(const ff_services *services) {
    ff_audiences *audiences = g_new0(ff_audiences, 1);
    audiences->services = services;
    for (int kind = FF_DRIVER_STREAM; kind < FF_STREAM_KIND_COUNT; kind++) {
        audiences->by_topic[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    return audiences;
}

void ff_audiences_destroy(ff_audiences *audiences) {
    for (int kind = FF_DRIVER_STREAM; kind < FF_STREAM_KIND_COUNT; kind++) {
        g_hash_table_destroy(audiences->by_topic[kind]);
    }
    g_free(audiences);
}

ff_audience *ff_audiences_find(const ff_audiences *audiences, ff_stream_kind kind,
                               const char *topic) {
    return g_hash_table_lookup(audiences->by_topic[kind], topic);
}

GList *ff_audiences_list(const ff_audiences *audiences, ff_stream_kind kind) {
    return g_hash_table_get_values(audiences->by_topic[kind]);
}

ff_audience *ff_audiences_hold(ff_audiences *audiences, ff_stream_kind kind, const ff_id *topic,
                               const ff_person *holder) {
    ff_audience *audience = ff_audiences_find(audiences, kind, topic->text);
    if (audience == NULL) {
        audience = g_new(ff_audience, 1);
        *audience = (ff_audience){.kind = kind, .topic = *topic, .in_deserted.data = audience};
        g_hash_table_add(audiences->by_topic[kind], audience);
    } else if (audience->holds == 0) {
        g_queue_unlink(&audiences->deserted, &audience->in_deserted);
    }
    audience->holds++;
    audience->last_holder = *holder;
    return audience;
}

bool ff_audiences_release(ff_audiences *audiences, ff_audience *audience) {
    FF_CHECK(audience->holds > 0);
    if (--audience->holds > 0) {
        return false;
    }
    g_queue_push_tail_link(&audiences->deserted, &audience->in_deserted);
    return true;
}

static ff_command command_about(const ff_audience *audience, ff_command_kind kind) {
    ff_command command = {.kind = kind};
    if (audience->kind == FF_RIDE_STREAM) {
        command.target = audience->topic;
    } else if (audience->kind == FF_FLEET_STREAM) {
        g_strlcpy(command.city, audience->topic.text, sizeof command.city);
    }
    return command;
}

ff_command ff_audience_state_command(const ff_audience *audience, const ff_api_route *route) {
    ff_command command = command_about(audience, route->command);
    command.follows = true;
    return command;
}

void ff_audiences_sweep(ff_audiences *audiences) {
    while (!g_queue_is_empty(&audiences->deserted)) {
        const ff_audience *audience = g_queue_pop_head_link(&audiences->deserted)->data;
        if (audience->kind != FF_DRIVER_STREAM) {
            ff_command command = command_about(audience, FF_COMMAND_UNFOLLOW);
            ff_inform(audiences->services, &command, &audience->last_holder);
        }
        g_hash_table_remove(audiences->by_topic[audience->kind], audience->topic.text);
    }
}
