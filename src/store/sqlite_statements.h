/* Every statement that the SQLite store prepares. Any thread. */
#ifndef FF_STORE_SQLITE_STATEMENTS_H
#define FF_STORE_SQLITE_STATEMENTS_H

#include "store/columns.h"

typedef enum {
    FF_SQL_TAKE_LEASE,
    FF_SQL_ADVANCE_LEASE,
    FF_SQL_GET_LEASE,
    FF_SQL_ALL_LEASES,

    FF_SQL_INSERT_RIDE,
    FF_SQL_UPDATE_RIDE,
    FF_SQL_INSERT_CLAIM,
    FF_SQL_UPDATE_CLAIM,
    FF_SQL_PROMOTE_CLAIM,
    FF_SQL_PUT_STANDING,
    FF_SQL_PUT_PROFILE,
    FF_SQL_ADD_RATING,
    FF_SQL_INSERT_QUOTE,
    FF_SQL_PURGE_QUOTES,
    FF_SQL_PUT_SURGE,
    FF_SQL_DELETE_SURGE,
    FF_SQL_INSERT_CHUNK,
    FF_SQL_INSERT_EVENT,

    FF_SQL_OPEN_RIDES,
    FF_SQL_LIVE_CLAIMS,
    FF_SQL_CITY_STANDINGS,
    FF_SQL_DRIVER_PROFILES,
    FF_SQL_OPEN_TRAILS,
    FF_SQL_CITY_SURGES,
    FF_SQL_RECENT_DEMAND,

    FF_SQL_RIDE_BY_ID,
    FF_SQL_RIDE_BY_KEY,
    FF_SQL_CLAIM_BY_ID,
    FF_SQL_QUOTE_BY_ID,
    FF_SQL_RIDER_PROFILE,
    FF_SQL_CHUNKS_OF_RIDE,
    FF_SQL_PAGE_OF_RIDER,
    FF_SQL_PAGE_OF_DRIVER,
    FF_SQL_PAGE_OF_ALL,
    FF_SQL_EVENTS_OF_RIDE,
    FF_SQL_EVENT_RANGE,
    FF_SQL_COUNT
} ff_sql_name;

typedef struct {
    const ff_table *table; /* Of the rows that it takes or gives, if any. */
    const char *sql;       /* As for ff_table_expand(). */
} ff_sql;

extern const ff_sql ff_sqlite_statements[FF_SQL_COUNT];

#endif
