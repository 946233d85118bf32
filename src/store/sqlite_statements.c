#include "store/sqlite_statements.h"

/* Each condition repeats its index's own. Left to itself, SQLite would read every ride. */
#define LIVE_RIDES                                                                                 \
    "SELECT number FROM rides INDEXED BY one_live_ride_per_rider WHERE city = $city AND "          \
    "(status = 'searching' OR status = 'matched' OR status = 'arrived' OR status = 'in_progress')"
#define OPEN_RIDES                                                                                 \
    LIVE_RIDES " UNION ALL SELECT number FROM rides INDEXED BY provisional_rides "                 \
               "WHERE city = $city AND final_by_ms IS NOT NULL"

#define CHUNKS(condition)                                                                          \
    "SELECT rides.id, fixes FROM rides CROSS JOIN chunks ON ride_number = rides.number "           \
    "WHERE " condition " ORDER BY rides.number, chunks.number"
#define RIDE_NUMBER "(SELECT number FROM rides WHERE id = $ride_id)"

/* Each city books in the order of time, so a period is a stretch of numbers. */
#define EDGE(extreme, condition, order)                                                            \
    "(SELECT " extreme "((SELECT number FROM rides WHERE city = cities.name AND " condition        \
    " ORDER BY requested_ms " order ", number " order " LIMIT 1)) FROM cities)"
#define FIRST_IN_PERIOD EDGE("min", "requested_ms >= $from_ms", "ASC")
#define LAST_IN_PERIOD EDGE("max", "requested_ms < $to_ms", "DESC")
#define PAGE(whose)                                                                                \
    "SELECT {columns}, number FROM rides WHERE " whose " number >= " FIRST_IN_PERIOD               \
    " AND number <= min($before - 1, " LAST_IN_PERIOD ") "                                         \
    "AND requested_ms >= $from_ms AND requested_ms < $to_ms ORDER BY number DESC LIMIT $limit"

/* OR FAIL spares SQLite a journal for undoing one statement: any failure undoes the whole group. */
const ff_sql ff_sqlite_statements[FF_SQL_COUNT] = {
    [FF_SQL_TAKE_LEASE] = {NULL, "INSERT INTO cities (name, epoch, group_number, now_ms) "
                                 "VALUES ($city, 1, 0, 0) "
                                 "ON CONFLICT DO UPDATE SET epoch = epoch + 1, group_number = 0"},
    [FF_SQL_ADVANCE_LEASE] = {NULL, "UPDATE OR FAIL cities "
                                    "SET group_number = $number, now_ms = max(now_ms, $now_ms) "
                                    "WHERE name = $city AND epoch = $epoch "
                                    "AND group_number = $number - 1"},
    [FF_SQL_GET_LEASE] = {&ff_cities_table, "SELECT {columns} FROM cities WHERE name = $city"},
    [FF_SQL_ALL_LEASES] = {&ff_cities_table, "SELECT {columns} FROM cities"},

    [FF_SQL_INSERT_RIDE] = {&ff_rides_table,
                            "INSERT OR FAIL INTO rides (city, {columns}) VALUES ($city, {values})"},
    [FF_SQL_UPDATE_RIDE] = {&ff_rides_table,
                            "UPDATE OR FAIL rides SET {updates} "
                            "WHERE id = $id AND version = $version - 1 AND city = $city"},
    [FF_SQL_INSERT_CLAIM] = {&ff_claims_table,
                             "INSERT OR FAIL INTO claims (ride_number, {columns}) "
                             "SELECT number, {values} FROM rides "
                             "WHERE id = $ride_id AND status = 'searching' AND city = $city"},
    [FF_SQL_UPDATE_CLAIM] = {&ff_claims_table, "UPDATE OR FAIL claims SET {updates} WHERE id = $id "
                                               "AND state = $before AND ride_id = $ride_id "
                                               "AND driver_id = $driver_id AND slot = $slot"},
    [FF_SQL_PROMOTE_CLAIM] = {&ff_claims_table, "UPDATE OR FAIL claims SET slot = 0 WHERE id = $id "
                                                "AND state = $state AND closed_ms IS NULL "
                                                "AND driver_id = $driver_id AND slot = 1"},
    [FF_SQL_PUT_STANDING] = {&ff_standings_table,
                             "INSERT OR FAIL INTO standings (city, {columns}) "
                             "VALUES ($city, {values}) "
                             "ON CONFLICT DO UPDATE SET {updates}, city = $city"},
    [FF_SQL_PUT_PROFILE] = {&ff_profiles_table,
                            "INSERT OR FAIL INTO profiles ({columns}) VALUES ({values}) "
                            "ON CONFLICT DO UPDATE SET {updates}"},
    [FF_SQL_ADD_RATING] = {&ff_profiles_table,
                           "INSERT OR FAIL INTO profiles ({columns}) VALUES ({values}) "
                           "ON CONFLICT DO UPDATE "
                           "SET ratings = ratings + $ratings, stars = stars + $stars"},
    [FF_SQL_INSERT_QUOTE] = {&ff_quotes_table, "INSERT OR FAIL INTO quotes (city, {columns}) "
                                               "VALUES ($city, {values})"},
    [FF_SQL_PURGE_QUOTES] = {NULL, "DELETE FROM quotes WHERE number IN (SELECT number FROM quotes "
                                   "WHERE city = $city AND expires_ms < $before_ms "
                                   "ORDER BY expires_ms LIMIT $limit)"},
    [FF_SQL_PUT_SURGE] = {&ff_surges_table,
                          "INSERT OR FAIL INTO surges (city, {columns}) VALUES ($city, {values}) "
                          "ON CONFLICT DO UPDATE SET {updates}"},
    [FF_SQL_DELETE_SURGE] = {&ff_surges_table, "DELETE FROM surges WHERE city = $city "
                                               "AND cell = $cell AND product = $product"},
    [FF_SQL_INSERT_CHUNK] = {&ff_chunks_table,
                             "INSERT OR FAIL INTO chunks (ride_number, kind, fixes) "
                             "SELECT number, $kind, $fixes FROM rides "
                             "WHERE id = $ride_id AND city = $city "
                             "AND (status = 'in_progress' OR final_by_ms IS NOT NULL)"},
    [FF_SQL_INSERT_EVENT] = {&ff_events_table,
                             "INSERT OR FAIL INTO events (ride_number, {columns}) "
                             "VALUES (" RIDE_NUMBER ", {values})"},

    [FF_SQL_OPEN_RIDES] = {&ff_rides_table, "SELECT {columns} FROM rides "
                                            "WHERE number IN (" OPEN_RIDES ") ORDER BY number"},
    [FF_SQL_LIVE_CLAIMS] = {&ff_claims_table,
                            "SELECT {columns} FROM claims INDEXED BY claims_by_ride "
                            "WHERE ride_number IN (" LIVE_RIDES ") ORDER BY number"},
    [FF_SQL_CITY_STANDINGS] = {&ff_standings_table, "SELECT {columns} FROM standings "
                                                    "WHERE city = $city ORDER BY driver_id"},
    [FF_SQL_DRIVER_PROFILES] = {&ff_profiles_table,
                                "SELECT {columns} FROM profiles WHERE role = 'driver' ORDER BY id"},
    [FF_SQL_OPEN_TRAILS] = {&ff_chunks_table,
                            CHUNKS("rides.number IN (" OPEN_RIDES ") AND kind = 'trail'")},
    [FF_SQL_CITY_SURGES] = {&ff_surges_table, "SELECT {columns} FROM surges WHERE city = $city"},
    /* A quote expires after it is made, so the index that purges them finds the recent ones too. */
    [FF_SQL_RECENT_DEMAND] = {&ff_demands_table,
                              "SELECT rider_id, product, pickup_lat, pickup_lng, requested_ms "
                              "FROM rides WHERE city = $city AND requested_ms >= $since_ms "
                              "UNION ALL SELECT rider_id, product, pickup_lat, pickup_lng, made_ms "
                              "FROM quotes WHERE city = $city AND expires_ms >= $since_ms "
                              "AND made_ms >= $since_ms"},

    [FF_SQL_RIDE_BY_ID] = {&ff_rides_table, "SELECT {columns} FROM rides WHERE id = $id"},
    [FF_SQL_RIDE_BY_KEY] = {&ff_rides_table, "SELECT {columns} FROM rides "
                                             "WHERE rider_id = $id AND idempotency_key = $key"},
    [FF_SQL_CLAIM_BY_ID] = {&ff_claims_table, "SELECT {columns} FROM claims WHERE id = $id"},
    [FF_SQL_QUOTE_BY_ID] = {&ff_quotes_table, "SELECT {columns} FROM quotes WHERE id = $id"},
    [FF_SQL_RIDER_PROFILE] = {&ff_profiles_table,
                              "SELECT {columns} FROM profiles WHERE role = 'rider' AND id = $id"},
    [FF_SQL_CHUNKS_OF_RIDE] = {&ff_chunks_table, CHUNKS("rides.id = $id AND kind = $kind")},
    [FF_SQL_PAGE_OF_RIDER] = {&ff_rides_table, PAGE("rider_id = $id AND")},
    [FF_SQL_PAGE_OF_DRIVER] = {&ff_rides_table, PAGE("driver_id = $id AND")},
    [FF_SQL_PAGE_OF_ALL] = {&ff_rides_table, PAGE("")},
    [FF_SQL_EVENTS_OF_RIDE] = {&ff_events_table,
                               "SELECT {columns}, position FROM events "
                               "WHERE ride_number = " RIDE_NUMBER " ORDER BY position"},
    [FF_SQL_EVENT_RANGE] = {&ff_events_table,
                            "SELECT {columns}, position FROM events "
                            "WHERE position > $after AND position <= $until ORDER BY position"},
};
