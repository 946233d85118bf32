/* Values and whole structs in PostgreSQL's binary format, which needs no escaping and keeps every
 * bit of a double. Any thread. */
#ifndef FF_STORE_POSTGRES_VALUES_H
#define FF_STORE_POSTGRES_VALUES_H

#include "base/status.h"
#include "store/columns.h"

#include <libpq-fe.h>
#include <stdbool.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

/* The ids of built-in types, which never change. The server infers what is FF_PG_INFERRED. */
enum { FF_PG_INFERRED = 0, FF_PG_BYTEA = 17, FF_PG_INT8 = 20, FF_PG_TEXT = 25, FF_PG_FLOAT8 = 701 };

/* A statement's parameter, which borrows its bytes. */
typedef struct {
    Oid type;
    const char *bytes; /* NULL for SQL's NULL, and for a number. */
    size_t size;
    int64_t number;
} ff_pg_value;

typedef struct {
    const ff_pg_value *values;
    size_t count;
} ff_pg_values;

#define FF_PG_VALUES(...)                                                                          \
    ((ff_pg_values){(ff_pg_value[]){__VA_ARGS__},                                                  \
                    sizeof((ff_pg_value[]){__VA_ARGS__}) / sizeof(ff_pg_value)})
#define FF_PG_NO_VALUES ((ff_pg_values){0})

ff_pg_value ff_pg_int(int64_t number);
ff_pg_value ff_pg_text(const char *text); /* Empty is NULL. */

/* An array, to which the functions below append. Its elements are of a built-in type, or are rows
 * (FF_PG_INFERRED). */
typedef struct {
    GString *bytes;
    uint32_t count;
} ff_pg_array;

ff_pg_array ff_pg_array_of(Oid type);
void ff_pg_array_clear(ff_pg_array *array);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ff_pg_array, ff_pg_array_clear)
ff_pg_value ff_pg_array_value(ff_pg_array *array);

void ff_pg_add_int(ff_pg_array *array, int64_t number);
void ff_pg_add_double(ff_pg_array *array, double number);
void ff_pg_add_bytes(ff_pg_array *array, const void *bytes, size_t size); /* NULL is NULL. */
void ff_pg_add_text(ff_pg_array *array, const char *text);                /* Empty is NULL. */

/* A row is a table's columns, and then two fields for whatever else its statement must know. */
void ff_pg_add_row(ff_pg_array *array, const ff_table *table, const void *row, int64_t extra_number,
                   const char *extra_text);

/* Appends "a text, b bigint, ..., extra_number bigint, extra_text text". */
void ff_pg_describe_row(const ff_table *table, GString *sql);

/* A cell of a result, which is zero if it is NULL. */
int64_t ff_pg_get_int(const PGresult *result, int row, int column);

/* Reads a cell that is ROW({columns}), and leaves *out alone if it is NULL. A string in it lives
 * in `strings`, which may be NULL for a table that has none. */
ff_status ff_pg_get_row(const PGresult *result, int row, int column, const ff_table *table,
                        GStringChunk *strings, void *out, ff_error *error);

#endif
