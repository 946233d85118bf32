#include "store/sqlite_schema.h"

#include <glib.h>

/* A released migration never changes: add another.
 *
 * Ids are random, so each index on one costs a page write per row. That is why there are few, and
 * why claims find their ride by its number, which keeps recent rows together.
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
    "  driver_id TEXT, driver_name TEXT, driver_picture_url TEXT,\n"
    "  driver_plate TEXT, driver_make TEXT, driver_model TEXT, driver_product TEXT,\n"
    "  product TEXT NOT NULL,\n"
    "  idempotency_key TEXT,\n"
    "  pickup_lat REAL NOT NULL, pickup_lng REAL NOT NULL,\n"
    "  destination_lat REAL NOT NULL, destination_lng REAL NOT NULL,\n"
    "  requested_ms INTEGER, matched_ms INTEGER, arrived_ms INTEGER,\n"
    "  picked_up_ms INTEGER, ended_ms INTEGER, give_up_ms INTEGER\n"
    ") STRICT;\n"
    "CREATE UNIQUE INDEX one_live_ride_per_rider ON rides (rider_id)\n"
    "  WHERE status = 'searching' OR status = 'matched' OR status = 'arrived'\n"
    "    OR status = 'in_progress';\n"
    "CREATE UNIQUE INDEX one_ride_per_key ON rides (rider_id, idempotency_key)\n"
    "  WHERE idempotency_key IS NOT NULL;\n"
    "CREATE INDEX rides_by_rider ON rides (rider_id);\n"
    "CREATE INDEX rides_by_driver ON rides (driver_id) WHERE driver_id IS NOT NULL;\n"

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
    "  acceptance REAL NOT NULL\n"
    ") STRICT, WITHOUT ROWID;\n"

    "CREATE TABLE profiles (\n"
    "  role TEXT NOT NULL,\n"
    "  id TEXT NOT NULL,\n"
    "  name TEXT, picture_url TEXT, plate TEXT, make TEXT, model TEXT, product TEXT,\n"
    "  PRIMARY KEY (role, id)\n"
    ") STRICT, WITHOUT ROWID;\n"

    "CREATE TABLE events (\n"
    "  position INTEGER PRIMARY KEY,\n"
    "  id TEXT NOT NULL,\n"
    "  type TEXT NOT NULL,\n"
    "  city TEXT NOT NULL,\n"
    "  epoch INTEGER NOT NULL,\n"
    "  at_ms INTEGER NOT NULL,\n"
    "  author_role TEXT NOT NULL, author_id TEXT,\n"
    "  data TEXT NOT NULL\n"
    ") STRICT;\n",
};

const int ff_sqlite_version = G_N_ELEMENTS(ff_sqlite_migrations);
