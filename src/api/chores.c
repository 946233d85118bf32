#include "api/chores.h"

#include "base/check.h"

typedef struct {
    ff_chore_work *work;
    void *order;
    unsigned max_age_s;
    const ff_services *services;
    ff_peer request;
    char *known_tags; /* If-None-Match. */

    /* The worker's, while the job is under way. */
    char *body; /* From malloc(). NULL if the work failed. */
    size_t length;
    char *tag;
    ff_error error;
} job;

struct ff_chores {
    void *tools;
    GDestroyNotify free_tools;
    GQueue waiting;
    job *current;
    uv_work_t work;
    bool is_abandoned;
};

static void free_job(job *task) {
    g_free(task->order);
    g_free(task->known_tags);
    free(task->body);
    g_free(task->tag);
    g_free(task);
}

static void free_chores(ff_chores *chores) {
    chores->free_tools(chores->tools);
    g_free(chores);
}

static void refuse(const job *task, const ff_error *error) {
    ff_respond_with_problem(task->services->server, task->services->memory, task->request, error,
                            NULL);
}

static void respond(const job *task) {
    if (task->body == NULL) {
        refuse(task, &task->error);
        return;
    }
    ff_response response = {200, "application/json", .body = {task->body, task->length}};
    g_autofree char *headers = NULL;
    if (task->tag != NULL) {
        if (task->known_tags != NULL && strstr(task->known_tags, task->tag) != NULL) {
            response = (ff_response){.status = 304};
        }
        headers = g_strdup_printf("Cache-Control: private, max-age=%u\r\nETag: \"%s\"\r\n",
                                  task->max_age_s, task->tag);
        response.headers = headers;
    }
    ff_server_respond(task->services->server, task->request, &response);
}

static void on_work(uv_work_t *work) {
    const ff_chores *chores = work->data;
    job *task = chores->current;
    yyjson_mut_doc *doc = yyjson_mut_doc_new(NULL);
    yyjson_mut_val *reply = yyjson_mut_obj(doc);
    if (task->work(chores->tools, task->order, doc, reply, &task->error) == FF_OK) {
        task->body = yyjson_mut_val_write(reply, YYJSON_WRITE_ALLOW_INVALID_UNICODE, &task->length);
        FF_CHECK(task->body != NULL);
        if (task->max_age_s > 0) {
            task->tag =
                g_compute_checksum_for_string(G_CHECKSUM_MD5, task->body, (gssize)task->length);
        }
    }
    yyjson_mut_doc_free(doc);
}

static void on_done(uv_work_t *work, int status);

static void start_next(ff_chores *chores) {
    chores->current = g_queue_pop_head(&chores->waiting);
    if (chores->current != NULL) {
        chores->work.data = chores;
        uv_loop_t *loop = chores->current->services->loop;
        FF_CHECK(uv_queue_work(loop, &chores->work, on_work, on_done) == 0);
    }
}

static void on_done(uv_work_t *work, int status G_GNUC_UNUSED) {
    ff_chores *chores = work->data;
    job *task = chores->current;
    if (chores->is_abandoned) {
        free_chores(chores);
    } else {
        respond(task);
        start_next(chores);
    }
    free_job(task);
}

ff_chores *ff_chores_create(void *tools, GDestroyNotify free_tools) {
    ff_chores *chores = g_new(ff_chores, 1);
    *chores = (ff_chores){.tools = tools, .free_tools = free_tools, .waiting = G_QUEUE_INIT};
    return chores;
}

void ff_chores_destroy(ff_chores *chores) {
    if (chores->current == NULL) {
        free_chores(chores);
        return;
    }
    ff_error error;
    ff_error_set(&error, FF_UNAVAILABLE, "the server is stopping");
    refuse(chores->current, &error);
    while (!g_queue_is_empty(&chores->waiting)) {
        job *task = g_queue_pop_head(&chores->waiting);
        refuse(task, &error);
        free_job(task);
    }
    chores->is_abandoned = true;
}

ff_status ff_chores_add(ff_chores *chores, const ff_services *services, const ff_input *input,
                        ff_chore chore) {
    if (chores->waiting.length >= FF_CHORES_WAITING_MAX) {
        return FF_FAIL(input->error, FF_UNAVAILABLE,
                       "%d requests like this one are waiting already; try again in a moment",
                       FF_CHORES_WAITING_MAX);
    }
    ff_text known = ff_request_header(input->request, "if-none-match");
    job *task = g_new(job, 1);
    *task = (job){.work = chore.work,
                  .order = g_memdup2(chore.order, chore.order_size),
                  .max_age_s = chore.max_age_s,
                  .services = services,
                  .request = input->request->peer,
                  .known_tags = g_strndup(known.text, known.length)};
    g_queue_push_tail(&chores->waiting, task);
    if (chores->current == NULL) {
        start_next(chores);
    }
    return FF_OK;
}
