/* Each question ends with a Sync of its own, so that its failure is no other's. */
#include "store/postgres_link.h"

#include "base/check.h"
#include "store/postgres_hosts.h"

#include <inttypes.h>
#include <poll.h>

enum {
    CONNECTING_MS = 5000,
    /* While a backlog drains, a failure to connect stands for this long. */
    REFUSAL_STANDS_MS = 100,
    /* TLS may hold bytes back, of which poll() knows nothing. */
    TLS_POLL_MS = 10,
};

/* Every statement is written for an index, and a plan that is cached while a table is small must
 * still serve when it is large. Nothing of the server's own settings may cut a commit's wait for
 * the standby short, or hide that it was. */
static const char session_settings[] =
    "SELECT set_config(name, value, false) FROM (VALUES "
    "('enable_seqscan', 'off'), ('enable_hashjoin', 'off'), ('enable_mergejoin', 'off'), "
    "('enable_bitmapscan', 'off'), ('enable_memoize', 'off'), "
    "('plan_cache_mode', 'force_generic_plan'), ('jit', 'off'), "
    "('max_parallel_workers_per_gather', '0'), "
    "('default_transaction_isolation', 'read committed'), ('default_transaction_read_only', $1), "
    "('synchronous_commit', regexp_replace(current_setting('synchronous_commit'), "
    "'^(off|local)$', 'on')), "
    "('client_min_messages', 'warning'), ('statement_timeout', $2), ('lock_timeout', '500ms'), "
    /* A group that we have given up on must not go on holding its city's row. */
    "('client_connection_check_interval', '500ms'), "
    "('idle_in_transaction_session_timeout', '60s')) AS settings (name, value)";

typedef struct {
    char *preparing; /* Its SQL, until the server has said whether it is prepared. */
    int64_t patience_ms;
    bool is_answered;
    PGresult *result;
    ff_error error;
} request;

struct ff_pg_link {
    ff_pg_hosts *hosts;
    ff_store_mode mode;
    PGconn *connection;
    GHashTable *names; /* Of the prepared statements, by their SQL. */
    unsigned name_count;
    GQueue backlog;      /* Of requests, oldest first. */
    GQueue unanswered;   /* The tail of the backlog. */
    int64_t deadline_ms; /* Of the first of those. */
    bool is_flushed;
    bool is_in_transaction;
    int64_t ending_ms;  /* The patience for its COMMIT, which is that of its BEGIN. */
    bool is_doubted;    /* To be replaced once it is idle. */
    bool was_cut;       /* The last connection ended by the other side's doing. */
    bool is_unassured;  /* A commit on it stopped waiting for the standby. */
    ff_error refusal;   /* Why the last try to connect failed, */
    int64_t refusal_ms; /* and when. */
};

/* Failing. */

/* Fails every request that has no answer yet. */
static void hang_up(ff_pg_link *link, const char *cause) {
    while (!g_queue_is_empty(&link->unanswered)) {
        request *r = g_queue_pop_head(&link->unanswered);
        r->is_answered = true;
        if (r->error.status == FF_OK) {
            ff_error_set(&r->error, FF_IO_FAILED, "cannot use PostgreSQL: %s", cause);
        }
    }
    if (link->is_doubted) {
        ff_pg_hosts_doubt(link->hosts);
    }
    g_clear_pointer(&link->connection, PQfinish);
    g_hash_table_remove_all(link->names);
    link->is_doubted = link->is_unassured = link->was_cut = false;
}

static void lose_connection(ff_pg_link *link) {
    char *complaint = ff_pg_complaint(link->connection);
    hang_up(link, complaint);
    g_free(complaint);
    link->was_cut = true;
}

/* The detail is left out, as it quotes whole rows. */
static void note_failure(ff_pg_link *link, const PGresult *result, ff_error *error) {
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    cause = cause != NULL ? cause : PQresultErrorMessage(result);
    if (g_strcmp0(state, FF_PG_CONFLICT) == 0) {
        ff_error_set(error, FF_CONFLICT, "%s", cause);
    } else if (state != NULL && g_str_has_prefix(state, "23")) {
        ff_error_set(error, FF_CONFLICT, "the store refused a change: %s", cause);
    } else {
        ff_error_set(error, FF_IO_FAILED, "cannot use PostgreSQL: %s", cause);
        link->is_doubted = true;
    }
}

/* A cancelled wait for the standby is only a warning, in the server's language, and the commit then
 * reports success. libpq may pass it on while still at an earlier answer, so it taints them all. */
static void note_warning(void *context, const PGresult *notice) {
    const char *source = PQresultErrorField(notice, PG_DIAG_SOURCE_FUNCTION);
    if (source != NULL && g_str_has_prefix(source, "SyncRep")) {
        ((ff_pg_link *)context)->is_unassured = true;
    }
}

/* Receiving. */

static void start_the_clock(ff_pg_link *link) {
    const request *next = g_queue_peek_head(&link->unanswered);
    link->deadline_ms = ff_pg_now_ms() + (next != NULL ? next->patience_ms : 0);
}

/* A request gets a result for its preparation if it has one, its own, and that of its Sync. */
static void take_result(ff_pg_link *link, PGresult *result) {
    request *r = g_queue_peek_head(&link->unanswered);
    ExecStatusType status = PQresultStatus(result);
    bool is_good = status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK;
    if (status == PGRES_PIPELINE_SYNC) {
        r->is_answered = true;
        g_queue_pop_head(&link->unanswered);
        start_the_clock(link);
    } else if (!is_good && r->error.status == FF_OK) {
        note_failure(link, result, &r->error);
    } else if (r->preparing == NULL && r->result == NULL) {
        r->result = g_steal_pointer(&result);
    }
    if (r->preparing != NULL && !is_good) {
        g_hash_table_remove(link->names, r->preparing);
    }
    g_clear_pointer(&r->preparing, g_free);
    PQclear(result);
}

/* Writes and reads what it can without waiting. */
static void exchange(ff_pg_link *link) {
    int unsent = PQflush(link->connection);
    link->is_flushed = unsent == 0;
    if (unsent < 0 || !PQconsumeInput(link->connection)) {
        lose_connection(link);
        return;
    }
    while (!g_queue_is_empty(&link->unanswered) && !PQisBusy(link->connection)) {
        PGresult *result = PQgetResult(link->connection);
        if (link->is_unassured) {
            PQclear(result);
            link->is_doubted = true;
            hang_up(link, "a commit stopped waiting for the synchronous standby, and may be lost");
        } else if (PQstatus(link->connection) == CONNECTION_BAD) {
            PQclear(result);
            lose_connection(link);
        } else if (result != NULL) {
            take_result(link, result);
        }
    }
}

/* Returns false if the descriptor, which may be -1, is readable first. */
static bool wait_for(ff_pg_link *link, const request *r, int descriptor) {
    while (!r->is_answered) {
        /* The time is read first, so that a process that was paused still sees its answer. */
        int64_t now_ms = ff_pg_now_ms();
        exchange(link);
        if (r->is_answered) {
            break;
        }
        if (now_ms >= link->deadline_ms) {
            const request *late = g_queue_peek_head(&link->unanswered);
            char cause[120];
            g_snprintf(cause, sizeof cause,
                       "no answer in %" PRId64 " ms (it, or its synchronous standby, may be down)",
                       late->patience_ms);
            link->is_doubted = true;
            hang_up(link, cause);
            break;
        }
        struct pollfd watched[] = {
            {.fd = PQsocket(link->connection),
             .events = link->is_flushed ? POLLIN : POLLIN | POLLOUT},
            {.fd = descriptor, .events = POLLIN},
        };
        int64_t wait_ms = link->deadline_ms - now_ms;
        wait_ms = PQsslInUse(link->connection) ? MIN(wait_ms, TLS_POLL_MS) : wait_ms;
        if (poll(watched, G_N_ELEMENTS(watched), (int)wait_ms) > 0 && watched[1].revents != 0) {
            return false;
        }
    }
    return true;
}

/* Frees the request. */
static ff_status conclude(request *r, PGresult **out, ff_error *error) {
    ff_status status = r->error.status;
    if (status != FF_OK) {
        *error = r->error;
    } else if (out != NULL) {
        *out = g_steal_pointer(&r->result);
    }
    PQclear(r->result);
    g_free(r->preparing);
    g_free(r);
    return status;
}

/* Sending. */

static bool put_question(ff_pg_link *link, ff_pg_question question, request *r) {
    int count = (int)question.values.count;
    Oid *types = g_newa(Oid, count + 1);
    const char **bytes = g_newa(const char *, count + 1);
    int *sizes = g_newa(int, count + 1), *formats = g_newa(int, count + 1);
    for (int i = 0; i < count; i++) {
        const ff_pg_value *value = &question.values.values[i];
        types[i] = value->type;
        bytes[i] = value->type == FF_PG_INT8 ? (const char *)&value->number : value->bytes;
        sizes[i] = (int)value->size;
        formats[i] = 1; /* Binary. */
    }
    char *name = g_hash_table_lookup(link->names, question.sql);
    if (name == NULL) {
        name = g_strdup_printf("s%u", link->name_count++);
        g_hash_table_insert(link->names, g_strdup(question.sql), name);
        r->preparing = g_strdup(question.sql);
        if (!PQsendPrepare(link->connection, name, question.sql, count, types)) {
            return false;
        }
    }
    return PQsendQueryPrepared(link->connection, name, count, bytes, sizes, formats, 1) &&
           PQpipelineSync(link->connection);
}

static request *dispatch(ff_pg_link *link, ff_pg_question question) {
    request *r = g_new0(request, 1);
    r->patience_ms = question.patience_ms;
    g_queue_push_tail(&link->unanswered, r);
    if (link->unanswered.length == 1) {
        start_the_clock(link);
    }
    if (!put_question(link, question, r)) {
        lose_connection(link);
    }
    return r;
}

static ff_status connect_anew(ff_pg_link *link, int64_t patience_ms, ff_error *error) {
    FF_TRY(ff_pg_hosts_connect(link->hosts, patience_ms, &link->connection, error));
    PQsetNoticeReceiver(link->connection, note_warning, link);
    FF_CHECK(PQsetnonblocking(link->connection, 1) == 0 && PQenterPipelineMode(link->connection));
    bool reads = link->mode == FF_STORE_READ;
    ff_pg_values values =
        FF_PG_VALUES(ff_pg_text(reads ? "on" : "off"), ff_pg_text(reads ? "10s" : "0"));
    request *r = dispatch(link, (ff_pg_question){session_settings, values, patience_ms});
    wait_for(link, r, -1);
    ff_status status = conclude(r, NULL, error);
    if (status != FF_OK) {
        hang_up(link, "");
    }
    return status;
}

/* A server has nothing to say on an idle connection but goodbye. */
static bool is_spent(const ff_pg_link *link) {
    struct pollfd socket = {.fd = PQsocket(link->connection), .events = POLLIN};
    return link->is_doubted || poll(&socket, 1, 0) > 0;
}

static ff_status ensure_connection(ff_pg_link *link, int64_t patience_ms, ff_error *error) {
    if (link->is_in_transaction) {
        return link->connection != NULL
                   ? FF_OK
                   : FF_FAIL(error, FF_IO_FAILED, "cannot use PostgreSQL: the connection was lost");
    }
    if (link->connection != NULL && g_queue_is_empty(&link->unanswered) && is_spent(link)) {
        hang_up(link, "");
    }
    if (link->connection != NULL) {
        return FF_OK;
    }
    if (ff_pg_backlog(link) == 0 || ff_pg_now_ms() >= link->refusal_ms + REFUSAL_STANDS_MS) {
        if (connect_anew(link, MIN(patience_ms, CONNECTING_MS), &link->refusal) == FF_OK) {
            link->refusal_ms = 0;
            return FF_OK;
        }
        link->refusal_ms = ff_pg_now_ms();
        link->was_cut = false;
    }
    *error = link->refusal;
    return FF_IO_FAILED;
}

void ff_pg_send(ff_pg_link *link, ff_pg_question question) {
    ff_error error;
    request *r;
    if (ensure_connection(link, question.patience_ms, &error) == FF_OK) {
        r = dispatch(link, question);
    } else {
        r = g_new(request, 1);
        *r = (request){.is_answered = true, .error = error};
    }
    g_queue_push_tail(&link->backlog, r);
}

size_t ff_pg_backlog(const ff_pg_link *link) {
    return link->backlog.length;
}

bool ff_pg_await(ff_pg_link *link, int descriptor) {
    return ff_pg_backlog(link) == 0 ||
           wait_for(link, g_queue_peek_head(&link->backlog), descriptor);
}

ff_status ff_pg_receive(ff_pg_link *link, PGresult **out, ff_error *error) {
    FF_CHECK(ff_pg_backlog(link) > 0);
    ff_pg_await(link, -1);
    return conclude(g_queue_pop_head(&link->backlog), out, error);
}

ff_status ff_pg_receive_or_repeat(ff_pg_link *link, ff_pg_question question, PGresult **out,
                                  ff_error *error) {
    ff_status status = ff_pg_receive(link, out, error);
    if (status == FF_IO_FAILED && link->was_cut && link->connection == NULL &&
        ff_pg_backlog(link) == 0 && !link->is_in_transaction) {
        ff_pg_send(link, question);
        status = ff_pg_receive(link, out, error);
    }
    return status;
}

ff_status ff_pg_ask(ff_pg_link *link, ff_pg_question question, PGresult **out, ff_error *error) {
    FF_CHECK(ff_pg_backlog(link) == 0);
    ff_pg_send(link, question);
    return ff_pg_receive_or_repeat(link, question, out, error);
}

void ff_pg_abandon(ff_pg_link *link) {
    hang_up(link, "");
    ff_error ignored;
    while (ff_pg_backlog(link) > 0) {
        ff_pg_receive(link, NULL, &ignored);
    }
}

/* Transactions. */

ff_status ff_pg_begin(ff_pg_link *link, ff_pg_question begin, ff_error *error) {
    ff_status status = ff_pg_ask(link, begin, NULL, error);
    link->is_in_transaction = true;
    link->ending_ms = begin.patience_ms;
    return status;
}

ff_status ff_pg_end(ff_pg_link *link, ff_status status, ff_error *error) {
    if (status == FF_OK) {
        status = ff_pg_ask(link, (ff_pg_question){.sql = "COMMIT", .patience_ms = link->ending_ms},
                           NULL, error);
    }
    if (status != FF_OK) {
        ff_pg_abandon(link);
    }
    link->is_in_transaction = false;
    return status;
}

ff_status ff_pg_link_create(const char *url, ff_store_mode mode, ff_pg_link **out,
                            ff_error *error) {
    ff_pg_hosts *hosts;
    FF_TRY(ff_pg_hosts_parse(url, &hosts, error));
    *out = g_new(ff_pg_link, 1);
    **out = (ff_pg_link){.hosts = hosts,
                         .mode = mode,
                         .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return FF_OK;
}

void ff_pg_link_destroy(ff_pg_link *link) {
    if (link != NULL) {
        ff_pg_abandon(link);
        g_hash_table_unref(link->names);
        ff_pg_hosts_destroy(link->hosts);
        g_free(link);
    }
}
