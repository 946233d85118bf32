/* The formats are those of array_send() and record_send(): numbers are big-endian, and each value
 * follows its length, which is -1 for NULL. */
#include "store/postgres_values.h"

#include "store/packing.h"

#include <math.h>

enum { ARRAY_COUNT_AT = 12 };

ff_pg_value ff_pg_int(int64_t number) {
    return (ff_pg_value){.type = FF_PG_INT8, .size = sizeof number, .number = GINT64_TO_BE(number)};
}

ff_pg_value ff_pg_text(const char *text) {
    return (ff_pg_value){
        .type = FF_PG_TEXT, .bytes = text[0] != '\0' ? text : NULL, .size = strlen(text)};
}

/* Writing. */

static void set_word(GString *out, size_t at, size_t value) {
    uint32_t word = GUINT32_TO_BE((uint32_t)value);
    memcpy(out->str + at, &word, sizeof word);
}

static void put_word(GString *out, size_t value) {
    uint32_t word = GUINT32_TO_BE((uint32_t)value);
    g_string_append_len(out, (const char *)&word, sizeof word);
}

static void put_bytes(GString *out, const void *bytes, size_t size) {
    put_word(out, bytes != NULL ? size : UINT32_MAX);
    if (bytes != NULL) {
        g_string_append_len(out, bytes, (gssize)size);
    }
}

static void put_int(GString *out, int64_t number) {
    put_bytes(out, &(int64_t){GINT64_TO_BE(number)}, sizeof number);
}

static void put_double(GString *out, double number) {
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    put_int(out, bits);
}

static void put_text(GString *out, const char *text) {
    put_bytes(out, text[0] != '\0' ? text : NULL, strlen(text));
}

static void put_fixes(GString *out, const ff_chunk *chunk) {
    ff_packed packed;
    ff_chunk_pack(chunk, &packed);
    put_bytes(out, packed.bytes, packed.size);
}

static void put_field(GString *out, const ff_column *column, const void *field) {
    switch (column->type) {
    case FF_COLUMN_TEXT:
        put_text(out, field);
        break;
    case FF_COLUMN_STRING:
        put_text(out, *(char *const *)field);
        break;
    case FF_COLUMN_NAME:
        put_text(out, column->names[*(const unsigned *)field]);
        break;
    case FF_COLUMN_TIME:
    case FF_COLUMN_INT64:
        if (column->type == FF_COLUMN_TIME && *(const int64_t *)field == 0) {
            put_bytes(out, NULL, 0);
        } else {
            put_int(out, *(const int64_t *)field);
        }
        break;
    case FF_COLUMN_UINT32:
        put_int(out, *(const uint32_t *)field);
        break;
    case FF_COLUMN_BOOL:
        put_int(out, *(const bool *)field);
        break;
    case FF_COLUMN_DOUBLE:
        put_double(out, *(const double *)field);
        break;
    case FF_COLUMN_FIXES:
        put_fixes(out, field);
        break;
    }
}

static const struct {
    Oid id;
    const char *name;
} sql_types[] = {
    [FF_COLUMN_TEXT] = {FF_PG_TEXT, "text"},    [FF_COLUMN_STRING] = {FF_PG_TEXT, "text"},
    [FF_COLUMN_NAME] = {FF_PG_TEXT, "text"},    [FF_COLUMN_TIME] = {FF_PG_INT8, "bigint"},
    [FF_COLUMN_INT64] = {FF_PG_INT8, "bigint"}, [FF_COLUMN_UINT32] = {FF_PG_INT8, "bigint"},
    [FF_COLUMN_BOOL] = {FF_PG_INT8, "bigint"},  [FF_COLUMN_DOUBLE] = {FF_PG_FLOAT8, "float8"},
    [FF_COLUMN_FIXES] = {FF_PG_BYTEA, "bytea"},
};

ff_pg_array ff_pg_array_of(Oid type) {
    /* Dimensions, flags, type, count and first index. The server checks only a built-in type. */
    const size_t header[] = {1, 0, type, 0, 1};
    ff_pg_array array = {.bytes = g_string_new("")};
    for (size_t i = 0; i < G_N_ELEMENTS(header); i++) {
        put_word(array.bytes, header[i]);
    }
    return array;
}

void ff_pg_array_clear(ff_pg_array *array) {
    g_string_free(g_steal_pointer(&array->bytes), true);
}

ff_pg_value ff_pg_array_value(ff_pg_array *array) {
    set_word(array->bytes, ARRAY_COUNT_AT, array->count);
    return (ff_pg_value){.bytes = array->bytes->str, .size = array->bytes->len};
}

void ff_pg_add_int(ff_pg_array *array, int64_t number) {
    put_int(array->bytes, number);
    array->count++;
}

void ff_pg_add_double(ff_pg_array *array, double number) {
    put_double(array->bytes, number);
    array->count++;
}

void ff_pg_add_bytes(ff_pg_array *array, const void *bytes, size_t size) {
    put_bytes(array->bytes, bytes, size);
    array->count++;
}

void ff_pg_add_text(ff_pg_array *array, const char *text) {
    put_text(array->bytes, text);
    array->count++;
}

void ff_pg_add_row(ff_pg_array *array, const ff_table *table, const void *row, int64_t extra_number,
                   const char *extra_text) {
    GString *out = array->bytes;
    size_t length_at = out->len;
    put_word(out, 0);
    put_word(out, table->column_count + 2);
    for (size_t i = 0; i < table->column_count; i++) {
        const ff_column *column = &table->columns[i];
        put_word(out, sql_types[column->type].id);
        put_field(out, column, (const char *)row + column->offset);
    }
    put_word(out, FF_PG_INT8);
    put_int(out, extra_number);
    put_word(out, FF_PG_TEXT);
    put_text(out, extra_text);
    set_word(out, length_at, out->len - length_at - sizeof(uint32_t));
    array->count++;
}

void ff_pg_describe_row(const ff_table *table, GString *sql) {
    for (size_t i = 0; i < table->column_count; i++) {
        const ff_column *column = &table->columns[i];
        g_string_append_printf(sql, "%s %s, ", column->name, sql_types[column->type].name);
    }
    g_string_append(sql, "extra_number bigint, extra_text text");
}

/* Reading. */

typedef struct {
    const char *bytes;
    size_t size;
} span;

/* Of any width. NULL has none, and is zero. */
static int64_t number_in(span value) {
    uint64_t bits = value.size > 0 && (value.bytes[0] & 0x80) != 0 ? UINT64_MAX : 0;
    for (size_t i = 0; i < value.size; i++) {
        bits = bits << 8 | (uint8_t)value.bytes[i];
    }
    return (int64_t)bits;
}

static span take(span *rest, size_t size) {
    span taken = {rest->bytes, MIN(size, rest->size)};
    rest->bytes += taken.size;
    rest->size -= taken.size;
    return taken;
}

static span take_field(span *rest) {
    take(rest, sizeof(Oid));
    int64_t size = number_in(take(rest, sizeof(int32_t)));
    return take(rest, MAX(size, 0));
}

static bool copy_text(span value, char *out, size_t capacity) {
    if (value.size >= capacity) {
        return false;
    }
    memcpy(out, value.bytes, value.size);
    out[value.size] = '\0';
    return true;
}

static bool read_name(span value, const char *const *names, int *out) {
    char name[64];
    *out = copy_text(value, name, sizeof name) ? ff_name_find(names, name) : -1;
    return *out >= 0;
}

/* Returns false if the field cannot hold what is stored, as after an edit by hand. */
static bool read_field(span value, const ff_column *column, GStringChunk *strings, void *field) {
    switch (column->type) {
    case FF_COLUMN_TEXT:
        return copy_text(value, field, column->size);
    case FF_COLUMN_STRING:
        *(char **)field = g_string_chunk_insert_len(strings, value.bytes, (gssize)value.size);
        return true;
    case FF_COLUMN_NAME:
        return read_name(value, column->names, field);
    case FF_COLUMN_TIME:
    case FF_COLUMN_INT64:
        *(int64_t *)field = number_in(value);
        return true;
    case FF_COLUMN_UINT32:
        *(uint32_t *)field = (uint32_t)number_in(value);
        return *(uint32_t *)field == number_in(value);
    case FF_COLUMN_BOOL:
        *(bool *)field = number_in(value) != 0;
        return true;
    case FF_COLUMN_DOUBLE:
        memcpy(field, &(int64_t){number_in(value)}, sizeof(double));
        return isfinite(*(double *)field);
    case FF_COLUMN_FIXES:
        return ff_chunk_unpack((const uint8_t *)value.bytes, value.size, field);
    }
    return false;
}

static span cell(const PGresult *result, int row, int column) {
    return (span){PQgetvalue(result, row, column), PQgetlength(result, row, column)};
}

int64_t ff_pg_get_int(const PGresult *result, int row, int column) {
    return number_in(cell(result, row, column));
}

ff_status ff_pg_get_row(const PGresult *result, int row, int column, const ff_table *table,
                        GStringChunk *strings, void *out, ff_error *error) {
    if (PQgetisnull(result, row, column)) {
        return FF_OK;
    }
    span rest = cell(result, row, column);
    take(&rest, sizeof(int32_t)); /* The count of its fields. */
    memset(out, 0, table->row_size);
    for (size_t i = 0; i < table->column_count; i++) {
        const ff_column *c = &table->columns[i];
        if (!read_field(take_field(&rest), c, strings, (char *)out + c->offset)) {
            return FF_FAIL(error, FF_BAD_FILE,
                           "the PostgreSQL store is corrupt (%s.%s holds an impossible value); "
                           "restore it from a backup",
                           table->name, c->name);
        }
    }
    return FF_OK;
}
