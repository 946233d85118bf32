/* The gateway against a scripted city, for what a healthy real one never does. */
#include "api/gateway.h"

#include "auth/token.h"
#include "net/client.h"
#include "sys/clock.h"
#include "testing.h"

static struct {
    uv_loop_t loop;
    uv_timer_t patience;
    ff_bus *bus;
    ff_roads *roads;
    ff_gateway *gateway;
    ff_client *client;
    char *token;
    bool publishing;
    ff_command commands[16];
    size_t command_count, commands_taken;
    GQueue heard; /* Stream messages, replies as "STATUS BODY", and "closed STATUS". */
} rig;

static void on_command(void *context G_GNUC_UNUSED, const ff_command *command) {
    assert_false(rig.publishing);
    assert_true(rig.command_count < G_N_ELEMENTS(rig.commands));
    rig.commands[rig.command_count++] = *command;
}

static void on_reply(void *context G_GNUC_UNUSED, int status, ff_text body) {
    g_queue_push_tail(&rig.heard, g_strdup_printf("%d %.*s", status, (int)body.length, body.text));
}

static void on_open(void *context G_GNUC_UNUSED) {
    g_queue_push_tail(&rig.heard, g_strdup("open"));
}

static void on_message(void *context G_GNUC_UNUSED, ff_text message) {
    g_queue_push_tail(&rig.heard, g_strndup(message.text, message.length));
}

static void on_closed(void *context G_GNUC_UNUSED, int status) {
    g_queue_push_tail(&rig.heard, g_strdup_printf("closed %d", status));
}

static void on_patience_spent(uv_timer_t *timer G_GNUC_UNUSED) {
    g_error("what the test waited for never came");
}

static int set_up(void **state G_GNUC_UNUSED) {
    memset(&rig, 0, sizeof rig);
    uv_loop_init(&rig.loop);
    uv_timer_init(&rig.loop, &rig.patience);
    uv_timer_start(&rig.patience, on_patience_spent, 30000, 0);
    rig.bus = ff_bus_create_local();
    ff_bus_attach_city(rig.bus, on_command, NULL);

    g_autoptr(GBytes) secret = g_bytes_new_static("key", 3);
    rig.token =
        ff_token_mint(secret, &(ff_person){FF_DRIVER, ff_id_of("d")}, ff_wall_ms() + 600000);
    ff_error error;
    rig.roads = ff_roads_create_straight((ff_road_options){1, 100});
    static const ff_realm realm = {.cities = {{.name = "porto"}}, .count = 1};
    ff_site site = {"127.0.0.1:0",  secret,
                    &realm,         .maps = {{.roads = rig.roads}},
                    .tile_url = "", .tile_attribution = ""};
    return ff_gateway_start(&rig.loop, &site, rig.bus, &rig.gateway, &error) != FF_OK ||
           ff_client_create(&rig.loop, ff_gateway_url(rig.gateway), 1, &rig.client, &error) !=
               FF_OK;
}

static int tear_down(void **state G_GNUC_UNUSED) {
    ff_gateway_stop(rig.gateway);
    ff_bus_destroy(rig.bus);
    ff_client_destroy(rig.client);
    uv_close((uv_handle_t *)&rig.patience, NULL);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    g_queue_clear_full(&rig.heard, g_free);
    g_free(rig.token);
    ff_roads_destroy(rig.roads);
    return uv_loop_close(&rig.loop);
}

static ff_ticket await_command(ff_command_kind kind) {
    while (rig.commands_taken == rig.command_count) {
        uv_run(&rig.loop, UV_RUN_ONCE);
    }
    const ff_command *command = &rig.commands[rig.commands_taken++];
    assert_int_equal(command->kind, kind);
    return command->ticket;
}

static void await_text(const char *part) {
    while (g_queue_is_empty(&rig.heard)) {
        uv_run(&rig.loop, UV_RUN_ONCE);
    }
    g_autofree char *text = g_queue_pop_head(&rig.heard);
    assert_contains(text, part);
}

static void publish(const ff_message *message) {
    rig.publishing = true;
    ff_bus_publish(rig.bus, message);
    rig.publishing = false;
}

static void refuse(ff_ticket ticket, ff_status status) {
    publish(&(ff_message){FF_MESSAGE_ERROR, ticket, .error = {status, "scripted"}});
}

static void get(const char *target) {
    ff_client_call(rig.client, &(ff_call){"GET", target, .token = rig.token}, on_reply, NULL);
}

static ff_client_stream *open_stream(const char *target) {
    return ff_client_stream_open(rig.client, target, rig.token,
                                 (ff_client_stream_handlers){on_open, on_message, on_closed, NULL});
}

TEST(a_resync_fetches_the_state_again_and_retries_until_it_comes) {
    open_stream("/v1/driver/stream");
    await_text("open");
    publish(&(ff_message){FF_MESSAGE_STATE, .ticket = await_command(FF_COMMAND_GET_STATE)});
    await_text("{\"type\":\"state\",\"status\":\"offline\"");

    publish(&(ff_message){.kind = FF_MESSAGE_RESYNC});
    refuse(await_command(FF_COMMAND_GET_STATE), FF_UNAVAILABLE);
    publish(&(ff_message){FF_MESSAGE_STATE, await_command(FF_COMMAND_GET_STATE), .epoch = 2,
                          .state = {.online = true, .has_offer = true}});
    await_text("{\"type\":\"offer\"");
    await_text("{\"type\":\"state\",\"status\":\"online\"");
}

TEST(pings_flow_before_the_state_comes_and_pushes_wait_for_it) {
    ff_client_stream *stream = open_stream("/v1/driver/stream");
    await_text("open");
    ff_ticket state_ticket = await_command(FF_COMMAND_GET_STATE);
    const char *ping = "{\"type\":\"location\",\"lat\":1,\"lng\":2}";
    ff_client_stream_send(stream, (ff_text){ping, strlen(ping)});
    await_command(FF_COMMAND_PINGS);

    ff_message push = {FF_MESSAGE_OFFER, .to_driver = ff_id_of("d")};
    publish(&push);
    publish(&(ff_message){FF_MESSAGE_STATE, .ticket = state_ticket});
    push.offer.offer.state = FF_OFFER_EXPIRED;
    publish(&push);
    await_text("{\"type\":\"state\"");
    await_text("{\"type\":\"offer_closed\"");

    ff_client_stream_close(stream);
    await_command(FF_COMMAND_STREAM_DROPPED);
}

TEST(a_resync_ends_the_stream_of_a_ride_that_was_lost_meanwhile) {
    open_stream("/v1/rides/r/stream");
    publish(&(ff_message){FF_MESSAGE_RIDE, await_command(FF_COMMAND_GET_RIDE),
                          .ride.ride = {ff_id_of("r"), .status = FF_RIDE_MATCHED}});
    await_text("open");
    await_text("{\"type\":\"ride\"");
    await_text("{\"type\":\"state\"");

    publish(&(ff_message){.kind = FF_MESSAGE_RESYNC});
    refuse(await_command(FF_COMMAND_GET_RIDE), FF_NOT_FOUND);
    assert_string_equal(rig.commands[1].target.text, "r");
    await_text("closed");
}

TEST(a_failing_store_is_alive_but_not_ready) {
    get("/readyz");
    publish(&(ff_message){FF_MESSAGE_STATUS, await_command(FF_COMMAND_GET_STATUS),
                          .status.ready = false});
    await_text("503 {");
    get("/healthz");
    await_text("200 {");
}

TEST(stopping_answers_those_who_wait) {
    get("/v1/driver");
    await_command(FF_COMMAND_GET_STATE);
    ff_gateway_stop(g_steal_pointer(&rig.gateway));
    await_text("503 {");
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        RIGGED(a_resync_fetches_the_state_again_and_retries_until_it_comes),
        RIGGED(pings_flow_before_the_state_comes_and_pushes_wait_for_it),
        RIGGED(a_resync_ends_the_stream_of_a_ride_that_was_lost_meanwhile),
        RIGGED(a_failing_store_is_alive_but_not_ready),
        RIGGED(stopping_answers_those_who_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
