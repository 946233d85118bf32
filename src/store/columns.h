/* Which column holds which field of our structs, for any SQL database. Any thread.
 *
 * To store a new field, add its line to columns.c and its column to a new migration. */
#ifndef FF_STORE_COLUMNS_H
#define FF_STORE_COLUMNS_H

#include <stddef.h>

typedef enum {
    FF_COLUMN_TEXT,   /* An array of char, or an ff_id. Empty is NULL. */
    FF_COLUMN_STRING, /* A pointer to text, which once read is borrowed from the database. */
    FF_COLUMN_NAME,   /* An enum, stored by its name. An empty name is NULL. */
    FF_COLUMN_TIME,   /* An int64_t. Zero is NULL. */
    FF_COLUMN_INT64,
    FF_COLUMN_UINT32,
    FF_COLUMN_BOOL,
    FF_COLUMN_DOUBLE,
    FF_COLUMN_FIXES, /* Those of an ff_chunk, as the bytes of packing.h. */
} ff_column_type;

typedef enum {
    FF_WRITE_ONCE,   /* Updates leave it alone, and so need not touch its indexes. */
    FF_WRITE_ALWAYS, /* Every update sets it. */
    FF_WRITE_SELDOM, /* It has an index, which an update that keeps its value may spare. */
} ff_column_writes;

typedef struct {
    const char *name;
    ff_column_writes writes;
    ff_column_type type;
    size_t offset, size;
    const char *const *names; /* Of an enum's values. */
} ff_column;

typedef struct {
    const char *name;
    size_t row_size; /* Of the struct. */
    const ff_column *columns;
    size_t column_count;
} ff_table;

extern const ff_table ff_rides_table;     /* ff_ride */
extern const ff_table ff_claims_table;    /* ff_offer */
extern const ff_table ff_standings_table; /* ff_standing */
extern const ff_table ff_profiles_table;  /* ff_profile_record */
extern const ff_table ff_quotes_table;    /* ff_quote */
extern const ff_table ff_surges_table;    /* ff_surge_record */
extern const ff_table ff_chunks_table;    /* ff_chunk */
extern const ff_table ff_demands_table;   /* ff_demand_record, read from rides and quotes */
extern const ff_table ff_events_table;    /* ff_event */
extern const ff_table ff_cities_table;    /* ff_lease */
extern const ff_table ff_people_table;    /* ff_residence */
extern const ff_table ff_passes_table;    /* ff_pass */

/* Fills in a statement about a table. The caller frees the result with g_free().
 *
 *     {columns}         a, b, c
 *     {values}          $a, $b, $c
 *     {updates}         b = $b, c = $c, for the columns that an update may change
 *     {usual_updates}   the same without those that it seldom does */
char *ff_table_expand(const ff_table *table, const char *sql);

#endif
