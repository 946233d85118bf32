/* Nodes with switchboards and desks on the fake post, scripted runners, and time that passes only
 * when a test says so. West and east are neighbours, and far lies on its own. */
#ifndef TESTS_BUS_EXCHANGE_H
#define TESTS_BUS_EXCHANGE_H

#include "bus/bus.h"
#include "bus/fake_post.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { WEST, EAST, FAR, CITY_COUNT, NODES_MAX = 6, EXCHANGE_TICK_MS = 100 };

static const ff_point in_city[CITY_COUNT] = {{41.1, -8.7}, {41.1, -8.5}, {38.7, -9.1}};

typedef struct runner runner;

/* Returns false to leave the command to the usual answer. */
typedef bool script(runner *r, const ff_command *command);

struct runner {
    ff_bus *desk;
    int city;
    ff_notice notice;
    bool holds_replies;
    script *script;
    GArray *commands; /* All but notices. */
    ff_notice peer;   /* The last of those. */
    size_t ping_count;
};

typedef struct {
    ff_post post;
    ff_bus *board;
    runner runners[CITY_COUNT];
    GArray *heard;
    GPtrArray *copies; /* What those borrow. */
} node;

static struct {
    uv_loop_t loop;
    ff_realm realm;
    node nodes[NODES_MAX];
    size_t node_count;
    ff_ticket latest;
    GHashTable *directory; /* From a person's id to a city's name. */
    int64_t moves;
} world;

static inline void settle(void) {
    bool delivered = true;
    while (delivered) {
        uv_run(&world.loop, UV_RUN_NOWAIT);
        for (delivered = false; fake_deliver_one();) {
            delivered = true;
        }
    }
}

static inline void stop_timer(uv_handle_t *handle, G_GNUC_UNUSED void *context) {
    if (handle->type == UV_TIMER) {
        uv_timer_stop((uv_timer_t *)handle);
    }
}

static inline void fire_timer(uv_handle_t *handle, G_GNUC_UNUSED void *context) {
    if (handle->type == UV_TIMER && !uv_is_closing(handle)) {
        ((uv_timer_t *)handle)->timer_cb((uv_timer_t *)handle);
    }
}

/* Runners. */

static inline const char *name_of(int city) {
    return world.realm.cities[city].name;
}

static inline void publish_notice(runner *r) {
    ff_bus_publish(r->desk, &(ff_message){FF_MESSAGE_NOTICE, .notice = r->notice});
}

static inline void announce(runner *r, ff_tenure tenure, int64_t epoch) {
    r->notice.tenure = tenure;
    r->notice.epoch = epoch;
    publish_notice(r);
    settle();
}

static inline void pass_ms(int ms) {
    for (; ms > 0; ms -= EXCHANGE_TICK_MS) {
        for (node *n = world.nodes; n < world.nodes + world.node_count; n++) {
            for (runner *r = n->runners; r < n->runners + CITY_COUNT; r++) {
                if (r->desk != NULL) {
                    publish_notice(r);
                }
            }
        }
        settle();
        uv_walk(&world.loop, fire_timer, NULL);
        settle();
    }
}

static inline void answer(runner *r, const ff_command *command, ff_message *reply) {
    reply->ticket = command->ticket;
    reply->epoch = r->notice.epoch;
    if (reply->ticket != 0) {
        ff_bus_publish(r->desk, reply);
    }
}

static inline bool refuse(runner *r, const ff_command *command, ff_status status) {
    answer(r, command, &(ff_message){FF_MESSAGE_ERROR, .error = {status, "refused"}});
    return true;
}

static inline void lodge(const char *id, int city) {
    g_hash_table_insert(world.directory, g_strdup(id), (void *)name_of(city));
    world.moves++;
}

static inline ff_message residence(ff_message_kind kind, ff_person person, int city,
                                   int64_t version) {
    ff_message message = {kind, .residence = {.person = person, .version = version}};
    g_strlcpy(message.residence.city, name_of(city), sizeof message.residence.city);
    return message;
}

static inline bool sends_elsewhere(runner *r, const ff_command *command, ff_person person) {
    const char *home = g_hash_table_lookup(world.directory, person.id.text);
    if (home == NULL || home == name_of(r->city)) {
        return false;
    }
    ff_message reply =
        residence(FF_MESSAGE_ELSEWHERE, person, ff_realm_find(&world.realm, home), world.moves);
    answer(r, command, &reply);
    return true;
}

static inline bool is_personal(const ff_command *command) {
    ff_command_kind kind = command->kind;
    return kind == FF_COMMAND_GET_STATE || kind == FF_COMMAND_SET_DUTY || kind == FF_COMMAND_BOOK ||
           kind == FF_COMMAND_RELEASE || kind == FF_COMMAND_RESTORE ||
           (kind == FF_COMMAND_PINGS && command->pings.is_backlog);
}

/* A ping's heading is the verdict that it gets, and all else is DONE, with the city's place. */
static inline void answer_as_usual(runner *r, const ff_command *command) {
    if (is_personal(command) && sends_elsewhere(r, command, command->subject)) {
        return;
    }
    if (command->kind == FF_COMMAND_PINGS) {
        uint8_t verdicts[FF_PINGS_MAX], idle[FF_PINGS_MAX];
        for (size_t i = 0; i < command->pings.count; i++) {
            verdicts[i] = (uint8_t)command->pings.items[i].pose.heading;
            idle[i] = ff_id_equal(&command->pings.items[i].driver_id, &(ff_id){"idler"});
        }
        answer(r, command,
               &(ff_message){FF_MESSAGE_VERDICTS,
                             .verdicts = {verdicts, command->pings.count,
                                          .pace = {4000 - r->city, 10000, 15000, 0}, .idle = idle,
                                          .idle_count = command->pings.count}});
        return;
    }
    if (command->kind == FF_COMMAND_RELEASE) {
        lodge(command->subject.id.text, ff_realm_find(&world.realm, command->release.to));
    }
    answer(r, command, &(ff_message){FF_MESSAGE_DONE, .omitted = (size_t)r->city});
}

static inline void on_command(void *context, const ff_command *command) {
    runner *r = context;
    if (command->kind == FF_COMMAND_NOTICE) {
        r->peer = command->notice;
        return;
    }
    g_array_append_vals(r->commands, command, 1);
    r->ping_count += command->kind == FF_COMMAND_PINGS ? command->pings.count : 0;
    if (!r->holds_replies && (r->script == NULL || !r->script(r, command))) {
        answer_as_usual(r, command);
    }
}

static inline const ff_command *last_command(const runner *r) {
    assert_true(r->commands->len > 0);
    return &g_array_index(r->commands, ff_command, r->commands->len - 1);
}

static inline size_t count_commands(const runner *r, ff_command_kind kind) {
    size_t count = 0;
    for (guint i = 0; i < r->commands->len; i++) {
        count += g_array_index(r->commands, ff_command, i).kind == kind;
    }
    return count;
}

static inline runner *add_runner(node *n, int city, ff_tenure tenure, int64_t epoch) {
    runner *r = &n->runners[city];
    *r = (runner){.desk = ff_bus_create_desk(&world.loop, &n->post, &world.realm, city),
                  .city = city,
                  .notice.clock_rate = 1,
                  .commands = g_array_new(false, false, sizeof(ff_command))};
    uv_walk(&world.loop, stop_timer, NULL);
    ff_bus_attach_city(r->desk, on_command, r);
    announce(r, tenure, epoch);
    return r;
}

/* Gateways. */

static inline void *keep(node *n, const void *bytes, size_t size) {
    void *copy = g_memdup2(bytes, size);
    g_ptr_array_add(n->copies, copy);
    return copy;
}

#define KEEP_ITEMS(n, list)                                                                        \
    ((list).items = keep(n, (list).items, (list).count * sizeof *(list).items))

static inline void keep_text(node *n, const char *const *field) {
    *(const char **)field = keep(n, *field, strlen(*field) + 1);
}

static inline void on_message(void *context, const ff_message *message) {
    node *n = context;
    ff_message m = *message;
    if (m.kind == FF_MESSAGE_VERDICTS) {
        KEEP_ITEMS(n, m.verdicts);
        m.verdicts.idle = keep(n, m.verdicts.idle, m.verdicts.idle_count);
    } else if (m.kind == FF_MESSAGE_STATUS) {
        KEEP_ITEMS(n, m.status);
    } else if (m.kind == FF_MESSAGE_VIEWED_CELLS) {
        KEEP_ITEMS(n, m.viewed_cells);
    } else if (m.kind == FF_MESSAGE_VITALS) {
        KEEP_ITEMS(n, m.vitals);
        m.vitals.bus = keep(n, m.vitals.bus, sizeof *m.vitals.bus);
    } else if (m.kind == FF_MESSAGE_CARS) {
        KEEP_ITEMS(n, m.cars);
        for (size_t i = 0; i < m.cars.count; i++) {
            keep_text(n, &m.cars.items[i].driver_id);
        }
    } else if (m.kind == FF_MESSAGE_DRIVERS) {
        KEEP_ITEMS(n, m.drivers);
        for (size_t i = 0; i < m.drivers.count; i++) {
            keep_text(n, &m.drivers.items[i].id);
        }
    }
    g_array_append_val(n->heard, m);
}

/* The node's own post is unused if it is a further gateway of another. */
static inline node *add_gateway(ff_post *post, unsigned number) {
    node *n = &world.nodes[world.node_count++];
    *n = (node){.post = *post,
                .heard = g_array_new(false, false, sizeof(ff_message)),
                .copies = g_ptr_array_new_with_free_func(g_free)};
    n->board =
        ff_bus_create_switchboard(&world.loop, number == 0 ? &n->post : post, &world.realm, number);
    uv_walk(&world.loop, stop_timer, NULL);
    ff_bus_attach_gateway(n->board, on_message, n);
    settle();
    return n;
}

static inline node *add_node(const char *name) {
    return add_gateway(&(ff_post){.node = ff_id_of(name), .is_clustered = true}, 0);
}

/* A node that serves every city, in epoch 1. */
static inline node *add_owner(const char *name) {
    node *n = add_node(name);
    for (int city = 0; city < CITY_COUNT; city++) {
        add_runner(n, city, FF_TENURE_SERVING, 1);
    }
    return n;
}

/* Within the same turn of the loop. */
static inline ff_ticket begin(node *n, ff_command command) {
    command.ticket = ++world.latest;
    ff_bus_send(n->board, &command);
    return command.ticket;
}

static inline ff_ticket ask(node *n, ff_command command) {
    ff_ticket ticket = begin(n, command);
    settle();
    return ticket;
}

static inline size_t count_heard(const node *n, ff_ticket ticket, ff_message_kind kind) {
    size_t count = 0;
    for (guint i = 0; i < n->heard->len; i++) {
        const ff_message *message = &g_array_index(n->heard, ff_message, i);
        count += message->ticket == ticket && message->kind == kind;
    }
    return count;
}

/* The last message with that ticket, or NULL. Valid until the node hears more. */
static inline const ff_message *reply_to(const node *n, ff_ticket ticket) {
    for (guint i = n->heard->len; i-- > 0;) {
        if (g_array_index(n->heard, ff_message, i).ticket == ticket) {
            return &g_array_index(n->heard, ff_message, i);
        }
    }
    return NULL;
}

static inline const ff_message *expect_reply(const node *n, ff_ticket ticket,
                                             ff_message_kind kind) {
    assert_int_equal(count_heard(n, ticket, kind), 1);
    assert_int_equal(reply_to(n, ticket)->kind, kind);
    return reply_to(n, ticket);
}

static inline ff_status failure_of(const node *n, ff_ticket ticket) {
    return expect_reply(n, ticket, FF_MESSAGE_ERROR)->error.status;
}

static inline int answerer_of(const node *n, ff_ticket ticket) {
    return (int)expect_reply(n, ticket, FF_MESSAGE_DONE)->omitted;
}

static inline int city_for(node *n, ff_command command) {
    return answerer_of(n, ask(n, command));
}

/* The topics that the node was told to ask for again since the last call, sorted. */
static inline void expect_resyncs(node *n, const char *expected) {
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < n->heard->len; i++) {
        ff_message *m = &g_array_index(n->heard, ff_message, i);
        if (m->kind == FF_MESSAGE_RESYNC && m->now_ms >= 0) {
            m->now_ms = -1;
            char *id = ff_id_is_set(&m->resync.ride_id) ? m->resync.ride_id.text
                                                        : m->resync.driver_id.text;
            guint place = 0;
            char *name = m->resync.fleet ? "fleet" : id;
            while (place < names->len && strcmp(names->pdata[place], name) < 0) {
                place++;
            }
            g_ptr_array_insert(names, (int)place, name);
        }
    }
    g_ptr_array_add(names, NULL);
    char *told = g_strjoinv(" ", (char **)names->pdata);
    assert_string_equal(told, expected);
    g_free(told);
    g_ptr_array_unref(names);
}

/* Commands and pushes. */

static inline ff_person driver(const char *id) {
    return (ff_person){FF_DRIVER, ff_id_of(id)};
}

static inline ff_person rider(const char *id) {
    return (ff_person){FF_RIDER, ff_id_of(id)};
}

static inline ff_command in(int city, ff_command command) {
    g_strlcpy(command.city, name_of(city), sizeof command.city);
    return command;
}

static inline ff_command about(ff_command_kind kind, const char *target) {
    return (ff_command){kind, .target = ff_id_of(target)};
}

static inline ff_command of(ff_command_kind kind, ff_person person) {
    return (ff_command){kind, .author = person, .subject = person};
}

static inline ff_command following(ff_command command) {
    command.follows = true;
    return command;
}

static inline ff_message ride_news(const char *ride_id, const char *driver_id) {
    return (ff_message){FF_MESSAGE_RIDE, .to_driver = ff_id_of(driver_id),
                        .ride.ride = {.id = ff_id_of(ride_id), .status = FF_RIDE_MATCHED}};
}

static inline void push(runner *r, ff_message message) {
    message.epoch = r->notice.epoch;
    ff_bus_publish(r->desk, &message);
    settle();
}

/* The world. */

static inline int open_world(G_GNUC_UNUSED void **state) {
    static const char *const names[CITY_COUNT] = {"west", "east", "far"};
    memset(&world, 0, sizeof world);
    uv_loop_init(&world.loop);
    world.directory = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    world.realm.count = CITY_COUNT;
    for (int city = 0; city < CITY_COUNT; city++) {
        ff_point p = in_city[city];
        g_strlcpy(world.realm.cities[city].name, names[city], FF_NAME_MAX);
        world.realm.cities[city].territory = ff_territory_of_bounds(
            (ff_bounds){{p.lat - 0.1, p.lng - 0.1}, {p.lat + 0.1, p.lng + 0.1}});
    }
    world.realm.cities[WEST].neighbours = 1U << EAST;
    world.realm.cities[EAST].neighbours = 1U << WEST;
    return 0;
}

static inline int close_world(G_GNUC_UNUSED void **state) {
    for (node *n = world.nodes; n < world.nodes + world.node_count; n++) {
        ff_bus_destroy(n->board);
        for (runner *r = n->runners; r < n->runners + CITY_COUNT; r++) {
            ff_bus_destroy(r->desk);
            g_clear_pointer(&r->commands, g_array_unref);
        }
        g_array_unref(n->heard);
        g_ptr_array_unref(n->copies);
    }
    uv_run(&world.loop, UV_RUN_DEFAULT);
    g_hash_table_unref(world.directory);
    ff_realm_clear(&world.realm);
    return uv_loop_close(&world.loop);
}

#define STORY(name) static void name(G_GNUC_UNUSED void **state)
#define TOLD(name) cmocka_unit_test_setup_teardown(name, open_world, close_world)

#endif
