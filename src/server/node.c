#include "server/node.h"

#include "api/gateway.h"
#include "base/check.h"
#include "server/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

struct ff_node {
    uv_loop_t loop;
    uv_async_t stop; /* Open for as long as the node, so that stopping is always safe. */
    int lock;
    ff_realm realm;
    ff_roads *roads;
    ff_store *store, *archive;
    ff_log *log;
    ff_bus *bus;
    ff_runner *runner;
    ff_gateway *gateway;
    char *url;
};

/* The kernel drops the lock however the process ends. */
static ff_status lock_folder(const char *folder, int *out, ff_error *error) {
    g_autofree char *path = g_build_filename(folder, "lock", NULL);
    bool made = g_mkdir_with_parents(folder, 0700) == 0;
    *out = made ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (*out < 0) {
        return FF_FAIL(error, FF_IO_FAILED, "cannot write in the data folder %s: %s", folder,
                       g_strerror(errno));
    }
    if (flock(*out, LOCK_EX | LOCK_NB) != 0) {
        return FF_FAIL(error, FF_IO_FAILED, "cannot lock the data folder %s: %s", folder,
                       errno == EWOULDBLOCK ? "another Flagfall server is using it"
                                            : g_strerror(errno));
    }
    return FF_OK;
}

static void stop_gateway(void *context) {
    ff_node *node = context;
    g_clear_pointer(&node->gateway, ff_gateway_stop);
}

/* The city stops first, so that its last replies still have sockets to go to. */
static void wind_down(uv_async_t *stop) {
    ff_node *node = stop->data;
    if (node->runner != NULL) {
        ff_runner_stop(g_steal_pointer(&node->runner), stop_gateway, node);
    }
}

static ff_status open_parts(ff_node *node, const ff_settings *settings, const ff_speed_model *model,
                            GBytes *secret, ff_error *error) {
    FF_TRY(lock_folder(settings->data_dir, &node->lock, error));
    FF_TRY(ff_store_open(settings->store_url, settings->data_dir, FF_STORE_WRITE, &node->store,
                         error));
    FF_TRY(ff_store_open(settings->store_url, settings->data_dir, FF_STORE_READ, &node->archive,
                         error));
    ff_log_options log = {.url = settings->log_url,
                          .data_dir = settings->data_dir,
                          .retention_days = settings->log_retention_days};
    FF_TRY(ff_log_open(&log, &node->log, error));
    node->bus = ff_bus_create_local();
    ff_runner_parts parts = {.loop = &node->loop,
                             .roads = node->roads,
                             .model = model,
                             .store = node->store,
                             .archive = node->archive,
                             .bus = node->bus,
                             .log = node->log};
    FF_TRY(ff_runner_start(settings, parts, &node->runner, error));
    node->realm.count = 1;
    g_strlcpy(node->realm.cities[0].name, settings->city.name, FF_NAME_MAX + 1);
    ff_site site = {.listen = settings->listen,
                    .secret = secret,
                    .realm = &node->realm,
                    .maps = {{node->roads, *settings->map != '\0' && !settings->is_made_up}},
                    .tile_url = settings->tile_url,
                    .tile_attribution = settings->tile_attribution,
                    .is_demo = settings->is_demo};
    FF_TRY(ff_gateway_start(&node->loop, &site, node->bus, &node->gateway, error));
    node->url = g_strdup(ff_gateway_url(node->gateway));
    return FF_OK;
}

ff_status ff_node_start(const ff_settings *settings, const ff_roads *roads,
                        const ff_speed_model *model, GBytes *secret, ff_node **out,
                        ff_error *error) {
    ff_node *node = g_new0(ff_node, 1);
    node->lock = -1;
    node->roads = ff_roads_create_twin(roads);
    FF_CHECK(uv_loop_init(&node->loop) == 0);
    FF_CHECK(uv_async_init(&node->loop, &node->stop, wind_down) == 0);
    node->stop.data = node;
    uv_unref((uv_handle_t *)&node->stop);

    ff_status status = open_parts(node, settings, model, secret, error);
    if (status != FF_OK) {
        ff_node_destroy(node);
        return status;
    }
    *out = node;
    return FF_OK;
}

const char *ff_node_url(const ff_node *node) {
    return node->url;
}

void ff_node_run(ff_node *node) {
    uv_run(&node->loop, UV_RUN_DEFAULT);
}

void ff_node_stop(ff_node *node) {
    uv_async_send(&node->stop);
}

void ff_node_destroy(ff_node *node) {
    if (node == NULL) {
        return;
    }
    wind_down(&node->stop);
    uv_close((uv_handle_t *)&node->stop, NULL);
    uv_run(&node->loop, UV_RUN_DEFAULT);
    FF_CHECK(uv_loop_close(&node->loop) == 0);
    ff_roads_destroy(node->roads);
    ff_bus_destroy(node->bus);
    ff_log_close(node->log);
    ff_store_close(node->archive);
    ff_store_close(node->store);
    if (node->lock >= 0) {
        close(node->lock);
    }
    g_free(node->url);
    g_free(node);
}
