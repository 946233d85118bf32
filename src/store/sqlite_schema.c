#include "store/sqlite_schema.h"

#include <glib.h>

/* What a rider agreed to, in a quote and again in the ride. */
#define TERMS                                                                                      \
    "  currency TEXT NOT NULL, decimals INTEGER,\n"                                                \
    "  base INTEGER, per_km INTEGER, per_min INTEGER, minimum INTEGER,\n"                          \
    "  free_wait_s INTEGER, wait_per_min INTEGER,\n"                                               \
    "  free_cancel_s INTEGER, cancel_fee INTEGER, no_show_fee INTEGER,\n"                          \
    "  night_ppm INTEGER, tax_ppm INTEGER,\n"                                                      \
    "  upfront INTEGER, margin_ppm INTEGER, margin_s INTEGER,\n"                                   \
    "  surge INTEGER, night INTEGER,\n"                                                            \
    "  quoted_distance_m INTEGER, quoted_duration_s INTEGER, quoted_fare_cents INTEGER\n"

#define ADD(table, column) "ALTER TABLE " table " ADD COLUMN " column ";\n"
#define ADD_TO_BOTH(column) ADD("rides", column) ADD("quotes", column)

/* A released migration never changes: add another.
 *
 * People come in no order, so each index on their ids costs a page write per row. That is why there
 * are few. An index by time, by a number or by one of the city's ids, which begin with the time,
 * grows at its end, and costs a page per group.
 *
 * Conditions use OR, not IN, for which SQLite would build a temporary table on every write. */
const char *const ff_sqlite_migrations[] = {
    "CREATE TABLE cities (\n"
    "  name TEXT PRIMARY KEY,\n"
    "  epoch INTEGER NOT NULL,\n"
    "  group_number INTEGER NOT NULL,\n"
    "  now_ms INTEGER NOT NULL\n"
    ") STRICT, WITHOUT ROWID;\n"

    "CREATE TABLE rides (\n"
    "  number INTEGER PRIMARY KEY,\n"
    "  id TEXT NOT NULL UNIQUE,\n"
    "  city TEXT NOT NULL,\n"
    "  version INTEGER NOT NULL,\n"
    "  status TEXT NOT NULL,\n"
    "  reason TEXT,\n"
    "  rider_id TEXT NOT NULL, rider_name TEXT, rider_picture_url TEXT,\n"
    "  rider_ratings INTEGER, rider_stars INTEGER,\n"
    "  driver_id TEXT, driver_name TEXT, driver_picture_url TEXT,\n"
    "  driver_plate TEXT, driver_make TEXT, driver_model TEXT, driver_product TEXT,\n"
    "  driver_ratings INTEGER, driver_stars INTEGER,\n"
    "  product TEXT NOT NULL,\n"
    "  idempotency_key TEXT,\n"
    "  pickup_lat REAL NOT NULL, pickup_lng REAL NOT NULL,\n"
    "  destination_lat REAL NOT NULL, destination_lng REAL NOT NULL,\n"
    "  requested_ms INTEGER, matched_ms INTEGER, arrived_ms INTEGER,\n"
    "  picked_up_ms INTEGER, ended_ms INTEGER, give_up_ms INTEGER,\n"
    "  basis TEXT, base_cents INTEGER, distance_cents INTEGER, time_cents INTEGER,\n"
    "  minimum_cents INTEGER, night_cents INTEGER, surge_cents INTEGER, waiting_cents INTEGER,\n"
    "  cancellation_cents INTEGER, no_show_cents INTEGER, tax_cents INTEGER,\n"
    "  distance_m INTEGER, duration_s INTEGER, waiting_s INTEGER,\n"
    "  method TEXT, final_by_ms INTEGER,\n"
    "  stars_by_rider INTEGER, stars_by_driver INTEGER,\n"
    "  quote_id TEXT,\n" TERMS ") STRICT;\n"
    "CREATE UNIQUE INDEX one_live_ride_per_rider ON rides (rider_id)\n"
    "  WHERE status = 'searching' OR status = 'matched' OR status = 'arrived'\n"
    "    OR status = 'in_progress';\n"
    "CREATE UNIQUE INDEX one_ride_per_key ON rides (rider_id, idempotency_key)\n"
    "  WHERE idempotency_key IS NOT NULL;\n"
    "CREATE INDEX rides_by_rider ON rides (rider_id);\n"
    "CREATE INDEX rides_by_driver ON rides (driver_id) WHERE driver_id IS NOT NULL;\n"
    "CREATE INDEX rides_by_time ON rides (city, requested_ms);\n"
    "CREATE INDEX provisional_rides ON rides (city) WHERE final_by_ms IS NOT NULL;\n"

    "CREATE TABLE claims (\n"
    "  number INTEGER PRIMARY KEY,\n"
    "  id TEXT NOT NULL UNIQUE,\n"
    "  ride_number INTEGER NOT NULL,\n"
    "  ride_id TEXT NOT NULL,\n"
    "  driver_id TEXT NOT NULL,\n"
    "  slot INTEGER NOT NULL DEFAULT 0 CHECK (slot = 0 OR slot = 1),\n"
    "  state TEXT NOT NULL,\n"
    "  eta_ms INTEGER NOT NULL,\n"
    "  made_ms INTEGER, expires_ms INTEGER, closed_ms INTEGER\n"
    ") STRICT;\n"
    "CREATE UNIQUE INDEX one_hold_per_driver ON claims (driver_id, slot)\n"
    "  WHERE state = 'open' OR state = 'accepted';\n"
    "CREATE UNIQUE INDEX one_hold_per_ride ON claims (ride_number)\n"
    "  WHERE state = 'open' OR state = 'accepted';\n"
    "CREATE INDEX claims_by_ride ON claims (ride_number);\n"

    "CREATE TABLE standings (\n"
    "  driver_id TEXT PRIMARY KEY,\n"
    "  city TEXT NOT NULL,\n"
    "  offline INTEGER NOT NULL,\n"
    "  acceptance REAL NOT NULL,\n"
    "  clock_offset_ms INTEGER\n"
    ") STRICT, WITHOUT ROWID;\n"

    "CREATE TABLE profiles (\n"
    "  role TEXT NOT NULL,\n"
    "  id TEXT NOT NULL,\n"
    "  name TEXT, picture_url TEXT, plate TEXT, make TEXT, model TEXT, product TEXT,\n"
    "  ratings INTEGER NOT NULL, stars INTEGER NOT NULL,\n"
    "  PRIMARY KEY (role, id)\n"
    ") STRICT, WITHOUT ROWID;\n"

    "CREATE TABLE quotes (\n"
    "  number INTEGER PRIMARY KEY,\n"
    "  id TEXT NOT NULL UNIQUE,\n"
    "  city TEXT NOT NULL,\n"
    "  rider_id TEXT NOT NULL,\n"
    "  product TEXT NOT NULL,\n"
    "  pickup_lat REAL NOT NULL, pickup_lng REAL NOT NULL,\n"
    "  destination_lat REAL NOT NULL, destination_lng REAL NOT NULL,\n"
    "  made_ms INTEGER NOT NULL, expires_ms INTEGER NOT NULL,\n" TERMS ") STRICT;\n"
    "CREATE INDEX quotes_by_expiry ON quotes (city, expires_ms);\n"

    "CREATE TABLE surges (\n"
    "  city TEXT NOT NULL,\n"
    "  cell INTEGER NOT NULL,\n"
    "  product TEXT NOT NULL,\n"
    "  multiplier INTEGER NOT NULL, demand INTEGER NOT NULL, supply INTEGER NOT NULL,\n"
    "  PRIMARY KEY (city, cell, product)\n"
    ") STRICT, WITHOUT ROWID;\n"

    "CREATE TABLE chunks (\n"
    "  number INTEGER PRIMARY KEY,\n"
    "  ride_number INTEGER NOT NULL,\n"
    "  kind TEXT NOT NULL,\n"
    "  fixes BLOB NOT NULL\n"
    ") STRICT;\n"
    "CREATE INDEX chunks_by_ride ON chunks (ride_number);\n"

    "CREATE TABLE events (\n"
    "  position INTEGER PRIMARY KEY,\n"
    "  id TEXT NOT NULL,\n"
    "  type TEXT NOT NULL,\n"
    "  city TEXT NOT NULL,\n"
    "  epoch INTEGER NOT NULL,\n"
    "  at_ms INTEGER NOT NULL,\n"
    "  author_role TEXT NOT NULL, author_id TEXT,\n"
    "  ride_number INTEGER,\n"
    "  data TEXT NOT NULL\n"
    ") STRICT;\n"
    "CREATE INDEX events_by_ride ON events (ride_number) WHERE ride_number IS NOT NULL;\n",

    "ALTER TABLE rides ADD COLUMN\n"
    "  queued INTEGER NOT NULL DEFAULT 0 CHECK (NOT queued OR status = 'matched');\n"
    "ALTER TABLE rides ADD COLUMN promoted_ms INTEGER;\n",

    "CREATE TABLE IF NOT EXISTS people (\n"
    "  role TEXT NOT NULL,\n"
    "  id TEXT NOT NULL,\n"
    "  city TEXT NOT NULL,\n"
    "  version INTEGER NOT NULL,\n"
    "  PRIMARY KEY (role, id)\n"
    ") STRICT, WITHOUT ROWID;\n"

    "CREATE TABLE IF NOT EXISTS bookmarks (\n"
    "  city TEXT NOT NULL,\n"
    "  reader TEXT NOT NULL,\n"
    "  position INTEGER NOT NULL,\n"
    "  PRIMARY KEY (city, reader)\n"
    ") STRICT, WITHOUT ROWID;\n"

    "CREATE INDEX IF NOT EXISTS ride_events_by_city ON events (city) WHERE type GLOB 'ride.*';\n"

    /* With many cities and restored rides, numbers are no longer in the order of time. */
    "DROP INDEX rides_by_rider;\n"
    "CREATE INDEX rides_by_rider ON rides (rider_id, requested_ms);\n"
    "DROP INDEX rides_by_driver;\n"
    "CREATE INDEX rides_by_driver ON rides (driver_id, requested_ms)\n"
    "  WHERE driver_id IS NOT NULL;\n",

    "CREATE INDEX IF NOT EXISTS drivers_by_city ON people (city, id, version)\n"
    "  WHERE role = 'driver';\n",

    /* clang-format off */
    ADD_TO_BOTH("fixed INTEGER")
    ADD_TO_BOTH("quoted_surcharge_cents INTEGER")
    ADD_TO_BOTH("quoted_flat_cents INTEGER")
    ADD_TO_BOTH("pickup_at_ms INTEGER")
    ADD_TO_BOTH("pickup_zone TEXT")
    ADD_TO_BOTH("seats INTEGER")
    ADD_TO_BOTH("attributes TEXT")
    ADD_TO_BOTH("stop_count INTEGER CHECK (stop_count BETWEEN 0 AND 4)")
    ADD_TO_BOTH("stop0_lat REAL")
    ADD_TO_BOTH("stop0_lng REAL")
    ADD_TO_BOTH("stop1_lat REAL")
    ADD_TO_BOTH("stop1_lng REAL")
    ADD_TO_BOTH("stop2_lat REAL")
    ADD_TO_BOTH("stop2_lng REAL")
    ADD_TO_BOTH("stop3_lat REAL")
    ADD_TO_BOTH("stop3_lng REAL")
    ADD("rides", "booked_ms INTEGER")
    ADD("rides", "stops_made INTEGER CHECK (stops_made BETWEEN 0 AND 4)")
    ADD("rides", "rerouted INTEGER")
    ADD("rides", "source TEXT NOT NULL DEFAULT 'app'")
    ADD("rides", "open_ended INTEGER")
    ADD("rides", "pin TEXT")
    ADD("rides", "pin_failures INTEGER")
    ADD("rides", "payment TEXT")
    ADD("rides", "rider_phone TEXT")
    ADD("rides", "driver_phone TEXT")
    ADD("rides", "driver_seats INTEGER")
    ADD("rides", "driver_attributes TEXT")
    ADD("rides", "surcharge_cents INTEGER")
    ADD("rides", "flat_cents INTEGER")
    ADD("rides", "adjustment_cents INTEGER")
    ADD("rides", "adjustment_reason TEXT")
    ADD("standings", "suspended INTEGER")
    ADD("standings", "queue TEXT")
    ADD("standings", "queued_ms INTEGER")
    ADD("profiles", "phone TEXT")
    ADD("profiles", "seats INTEGER")
    ADD("profiles", "attributes TEXT")
    "CREATE INDEX scheduled_rides ON rides (city) WHERE status = 'scheduled';\n"
    "CREATE INDEX events_by_rider ON events (json_extract(data, '$.id'))\n"
    "  WHERE type GLOB 'rider.*';\n"
    "CREATE TABLE passes (\n"
    "  role TEXT NOT NULL,\n"
    "  id TEXT NOT NULL,\n"
    "  invitation TEXT, redemption TEXT,\n"
    "  invited_ms INTEGER, expires_ms INTEGER, joined_ms INTEGER, revoked_ms INTEGER,\n"
    "  PRIMARY KEY (role, id)\n"
    ") STRICT, WITHOUT ROWID;\n"
    "CREATE INDEX revoked_passes ON passes (revoked_ms) WHERE revoked_ms IS NOT NULL;\n",
    /* clang-format on */
};

const int ff_sqlite_version = G_N_ELEMENTS(ff_sqlite_migrations);
