/* Pieces of SQL that the PostgreSQL store's statements share.
 *
 * A plan may be made while a table is nearly empty, when any index looks as good as any other, and
 * be used once it is large. So a statement leaves the planner no choice: a row is found by its key
 * alone, behind a LIMIT, and only then tested. */
#ifndef FF_STORE_POSTGRES_SQL_H
#define FF_STORE_POSTGRES_SQL_H

#define FF_PG_IS_LIVE "is_live"
#define FF_PG_IS_HOLDING "holds"
#define FF_PG_IS_RIDE_EVENT "type LIKE 'ride.%'"
#define FF_PG_IS_RIDER_EVENT "type LIKE 'rider.%'"
#define FF_PG_ID_IN_EVENT "data::json ->> 'id'"

/* For a FROM list: the row with a key, as `stored`. */
#define FF_PG_STORED(table, key)                                                                   \
    "LATERAL (SELECT ctid AS place, * FROM " table " WHERE " key " LIMIT 1) AS stored"

/* The city whose live ride or claim holds a person, or NULL. */
#define FF_PG_HOLDER_OF(role, id)                                                                  \
    "CASE " role " WHEN 'rider' THEN "                                                             \
    "(SELECT city FROM rides WHERE rider_id = " id " AND " FF_PG_IS_LIVE ") "                      \
    "ELSE (SELECT (SELECT city FROM rides WHERE number = ride_number) FROM claims "                \
    "WHERE driver_id = " id " AND " FF_PG_IS_HOLDING " LIMIT 1) END"

/* A city's live rides, and those that are scheduled or provisional, by their partial indexes. */
#define FF_PG_LIVE_RIDES(columns, city)                                                            \
    "SELECT " columns " FROM rides WHERE " FF_PG_IS_LIVE " AND city IS NOT DISTINCT FROM " city
#define FF_PG_OPEN_RIDES(columns, city)                                                            \
    FF_PG_LIVE_RIDES(columns, city)                                                                \
    " UNION ALL SELECT " columns                                                                   \
    " FROM rides WHERE is_scheduled AND city IS NOT DISTINCT FROM " city                           \
    " UNION ALL SELECT " columns " FROM rides WHERE final_by_ms IS NOT NULL "                      \
    "AND (" FF_PG_IS_LIVE ") IS NOT TRUE AND city IS NOT DISTINCT FROM " city

#define FF_PG_LEASE_END(ms) "clock_timestamp() + " ms " * interval '1 millisecond'"

#endif
