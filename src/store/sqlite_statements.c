#include "store/sqlite_statements.h"

#include "store/backend.h"

/* Each condition repeats its index's own. Left to itself, SQLite would read every ride. */
#define IS_LIVE                                                                                    \
    "(status = 'searching' OR status = 'matched' OR status = 'arrived' OR status = 'in_progress')"
#define HOLDS "(state = 'open' OR state = 'accepted')"
#define FROM_LIVE_RIDES " FROM rides INDEXED BY one_live_ride_per_rider WHERE " IS_LIVE
#define LIVE_RIDES "SELECT number" FROM_LIVE_RIDES " AND city = $city"
#define OPEN_RIDES                                                                                 \
    LIVE_RIDES " UNION ALL SELECT number FROM rides INDEXED BY provisional_rides "                 \
               "WHERE city = $city AND final_by_ms IS NOT NULL "                                   \
               "UNION ALL SELECT number FROM rides INDEXED BY scheduled_rides "                    \
               "WHERE city = $city AND status = 'scheduled'"

#define CHUNKS(condition)                                                                          \
    "SELECT rides.id, fixes FROM rides CROSS JOIN chunks ON ride_number = rides.number "           \
    "WHERE " condition " ORDER BY rides.number, chunks.number"
#define RIDE_NUMBER "(SELECT number FROM rides WHERE id = $ride_id)"
#define UPDATE_RIDE(updates)                                                                       \
    "UPDATE OR FAIL rides SET " updates                                                            \
    " WHERE id = $id AND version = $replaces AND version < $version AND city = $city "             \
    "AND +rider_id = $rider_id"
#define SAME_DRIVER " AND driver_id IS $driver_id"

/* The cursor is the number of the last ride that was shown, or zero. */
#define CURSOR_MS                                                                                  \
    "iif($before = 0, $to_ms, "                                                                    \
    "(SELECT requested_ms FROM rides WHERE number <= $before ORDER BY number DESC LIMIT 1))"
#define NEWEST_FIRST " ORDER BY requested_ms DESC, number DESC LIMIT $limit"
#define NEXT_RIDES(whose)                                                                          \
    "SELECT number FROM rides WHERE " whose " AND requested_ms >= $from_ms "                       \
    "AND requested_ms <= min($to_ms - 1, " CURSOR_MS ") "                                          \
    "AND (requested_ms < " CURSOR_MS " OR number < $before)" NEWEST_FIRST
#define PAGE(numbers)                                                                              \
    "SELECT {columns}, number FROM rides WHERE number IN (" numbers ")" NEWEST_FIRST
#define PAGE_OF(whom) PAGE(NEXT_RIDES(whom " = $id AND ($city IS NULL OR +city = $city)"))
/* Merging a page of each city spares every booking an index by time alone. */
#define PAGE_OF_ALL                                                                                \
    PAGE("SELECT found.number FROM cities CROSS JOIN rides AS found "                              \
         "WHERE ($city IS NULL OR name = $city) "                                                  \
         "AND found.number IN (" NEXT_RIDES("city = cities.name") ")")

#define FROM_RESIDENTS                                                                             \
    " FROM people INDEXED BY drivers_by_city WHERE role = 'driver' AND city = $city"
#define RESIDENTS "(SELECT id" FROM_RESIDENTS ")"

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
    [FF_SQL_UPDATE_RIDE] = {&ff_rides_table, UPDATE_RIDE("{updates}")},
    /* SQLite rewrites the index of each column that is set, even to the value that it had. */
    [FF_SQL_UPDATE_RIDE_BUT_DRIVER] = {&ff_rides_table, UPDATE_RIDE("{usual_updates}") SAME_DRIVER},
    [FF_SQL_REDATE_RIDE] = {&ff_rides_table,
                            "UPDATE OR FAIL rides SET requested_ms = $requested_ms WHERE id = $id "
                            "AND requested_ms != $requested_ms"},
    [FF_SQL_INSERT_CLAIM] = {&ff_claims_table,
                             "INSERT OR FAIL INTO claims (ride_number, {columns}) "
                             "SELECT number, {values} FROM rides "
                             "WHERE id = $ride_id AND status = 'searching' AND city = $city"},
    [FF_SQL_RESTORE_CLAIM] = {&ff_claims_table,
                              "INSERT OR FAIL INTO claims (ride_number, {columns}) "
                              "SELECT number, {values} FROM rides WHERE id = $ride_id "
                              "AND driver_id = $driver_id AND city = $city AND " IS_LIVE},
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
                              "AND pickup_at_ms IS NULL AND source != 'hail' "
                              "UNION ALL SELECT rider_id, product, pickup_lat, pickup_lng, made_ms "
                              "FROM quotes WHERE city = $city AND expires_ms >= $since_ms "
                              "AND made_ms >= $since_ms AND pickup_at_ms IS NULL"},

    [FF_SQL_RIDE_BY_ID] = {&ff_rides_table, "SELECT {columns} FROM rides WHERE id = $id"},
    [FF_SQL_RIDE_BY_KEY] = {&ff_rides_table, "SELECT {columns} FROM rides "
                                             "WHERE rider_id = $id AND idempotency_key = $key"},
    [FF_SQL_CLAIM_BY_ID] = {&ff_claims_table, "SELECT {columns} FROM claims WHERE id = $id"},
    [FF_SQL_QUOTE_BY_ID] = {&ff_quotes_table, "SELECT {columns} FROM quotes WHERE id = $id"},
    [FF_SQL_PROFILE] = {&ff_profiles_table,
                        "SELECT {columns} FROM profiles WHERE role = $role AND id = $id"},
    [FF_SQL_CHUNKS_OF_RIDE] = {&ff_chunks_table, CHUNKS("rides.id = $id AND kind = $kind")},
    [FF_SQL_PAGE_OF_RIDER] = {&ff_rides_table, PAGE_OF("rider_id")},
    [FF_SQL_PAGE_OF_DRIVER] = {&ff_rides_table, PAGE_OF("driver_id")},
    [FF_SQL_PAGE_OF_ALL] = {&ff_rides_table, PAGE_OF_ALL},
    [FF_SQL_EVENTS_OF_RIDE] = {&ff_events_table,
                               "SELECT {columns}, position FROM events "
                               "WHERE ride_number = " RIDE_NUMBER " ORDER BY position"},
    [FF_SQL_EVENT_RANGE] = {&ff_events_table,
                            "SELECT {columns}, position FROM events "
                            "WHERE position > $after AND position <= $until ORDER BY position"},
    [FF_SQL_CITY_EVENTS] = {&ff_events_table,
                            "SELECT {columns}, position FROM events INDEXED BY ride_events_by_city "
                            "WHERE type GLOB 'ride.*' AND city = $city AND position > $after "
                            "ORDER BY position LIMIT $limit"},
    [FF_SQL_GET_BOOKMARK] = {NULL, "SELECT max(position) FROM bookmarks "
                                   "WHERE city = $city AND reader = $reader"},
    [FF_SQL_SET_BOOKMARK] = {NULL, "INSERT INTO bookmarks (city, reader, position) "
                                   "VALUES ($city, $reader, $position) "
                                   "ON CONFLICT DO UPDATE SET position = max(position, $position)"},

    [FF_SQL_RESIDENCE] = {&ff_people_table,
                          "SELECT {columns} FROM people WHERE role = $role AND id = $id"},
    [FF_SQL_PUT_RESIDENCE] = {&ff_people_table,
                              "INSERT OR FAIL INTO people ({columns}) VALUES ({values}) "
                              "ON CONFLICT DO UPDATE SET {updates}"},
    [FF_SQL_HOLDING_CITY] =
        {&ff_people_table, "SELECT $role, $id, city, 0" FROM_LIVE_RIDES
                           " AND $role = 'rider' AND rider_id = $id UNION ALL "
                           "SELECT $role, $id, city, 0 FROM claims INDEXED BY one_hold_per_driver "
                           "CROSS JOIN rides ON rides.number = ride_number "
                           "WHERE $role = 'driver' AND claims.driver_id = $id AND " HOLDS},
    [FF_SQL_STANDING_CITY] = {&ff_people_table, "SELECT $role, $id, city, 0 FROM standings "
                                                "WHERE $role = 'driver' AND driver_id = $id"},
    [FF_SQL_STANDING] = {&ff_standings_table, "SELECT {columns} FROM standings "
                                              "WHERE $role = 'driver' AND driver_id = $id"},
    [FF_SQL_MOVE_STANDING] = {&ff_people_table, "UPDATE OR FAIL standings SET city = $city "
                                                "WHERE $role = 'driver' AND driver_id = $id"},
    /* A city that ran alone has kept no directory. */
    [FF_SQL_ADOPT_HELD] = {NULL,
                           "INSERT OR FAIL INTO people (role, id, city, version) "
                           "SELECT 'rider', rider_id, city, 1" FROM_LIVE_RIDES " AND city = $city "
                           "UNION ALL SELECT 'driver', driver_id, $city, 1 "
                           "FROM claims INDEXED BY claims_by_ride "
                           "WHERE ride_number IN (" LIVE_RIDES ") AND " HOLDS
                           " ON CONFLICT DO UPDATE SET city = $city, version = version + 1 "
                           "WHERE city != $city"},
    [FF_SQL_ADOPT_UNLISTED] = {NULL, "INSERT OR IGNORE INTO people (role, id, city, version) "
                                     "SELECT 'driver', driver_id, city, 1 FROM standings "
                                     "WHERE city = $city"},
    [FF_SQL_RESIDENTS] = {&ff_people_table, "SELECT {columns}" FROM_RESIDENTS " ORDER BY id"},
    [FF_SQL_RESIDENT_STANDINGS] = {&ff_standings_table,
                                   "SELECT {columns} FROM standings "
                                   "WHERE driver_id IN " RESIDENTS " ORDER BY driver_id"},
    [FF_SQL_RESIDENT_PROFILES] = {&ff_profiles_table,
                                  "SELECT {columns} FROM profiles "
                                  "WHERE role = 'driver' AND id IN " RESIDENTS " ORDER BY id"},

    [FF_SQL_PUT_PASS] = {&ff_passes_table, "INSERT OR FAIL INTO passes ({columns}) VALUES "
                                           "({values}) ON CONFLICT DO UPDATE SET {updates}"},
    [FF_SQL_ALL_PASSES] = {&ff_passes_table, "SELECT {columns} FROM passes"},
    [FF_SQL_REVOKED_PASSES] = {&ff_passes_table,
                               "SELECT {columns} FROM passes WHERE revoked_ms >= $since_ms"},

    /* Chunks are numbered as they come, so the old ones are at the front. */
    [FF_SQL_LAST_OLD_CHUNK] =
        {NULL, "SELECT max(next.number) FROM (SELECT number, ride_number FROM chunks WHERE number "
               "> $after ORDER BY number LIMIT $limit) AS next CROSS JOIN rides ON rides.number = "
               "ride_number WHERE requested_ms < $before_ms"},
    [FF_SQL_PURGE_CHUNKS] =
        {NULL, "DELETE FROM chunks WHERE number > $after AND number <= $until AND (SELECT ended_ms "
               "< $before_ms AND final_by_ms IS NULL FROM rides WHERE number = ride_number)"},
    [FF_SQL_ANONYMISE_RIDE] = {&ff_rides_table, "UPDATE OR FAIL rides SET " FF_ANONYMOUS_COLUMNS
                                                " WHERE id = $id AND version = $version"},
    [FF_SQL_REWRITE_EVENT] = {&ff_events_table, "UPDATE OR FAIL events SET author_id = $author_id, "
                                                "data = $data WHERE position = $position"},
    [FF_SQL_DELETE_CHUNKS] = {NULL, "DELETE FROM chunks WHERE ride_number = " RIDE_NUMBER},
    [FF_SQL_FORGET_QUOTES] = {NULL, "DELETE FROM quotes WHERE rider_id = $id"},
    [FF_SQL_FORGET_PROFILE] = {NULL, "DELETE FROM profiles WHERE role = 'rider' AND id = $id"},
    [FF_SQL_FORGET_RESIDENCE] = {NULL, "DELETE FROM people WHERE role = 'rider' AND id = $id"},
    [FF_SQL_FORGET_PASS] =
        {NULL, "DELETE FROM passes WHERE role = 'rider' AND id = $id AND revoked_ms IS NULL"},
    [FF_SQL_FORGET_EVENTS] =
        {NULL, "UPDATE events SET data = '{}', author_id = iif(author_role = 'rider', NULL, "
               "author_id) WHERE type GLOB 'rider.*' AND json_extract(data, '$.id') = $id"},
};
