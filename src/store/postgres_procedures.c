#include "store/postgres_procedures.h"

#include "store/postgres.h"
#include "store/postgres_group.h"
#include "store/postgres_sql.h"

#define IS_TO_BE_HAD                                                                               \
    "(in_node IS NULL OR cities.owner IS NULL OR cities.owner = in_node "                          \
    "OR (in_defers = 0 AND cities.lease_ends <= clock_timestamp()))"
#define IN_EPOCH "name = in_city AND epoch = in_epoch AND group_number IS NOT NULL"

/* Takes (role, id, city, version) in the order of the key, so that two of these cannot deadlock,
 * and leaves alone whoever has moved since they were read. */
#define ENTER_PEOPLE(rows)                                                                         \
    "INSERT INTO people (role, id, city, version) " rows " ORDER BY 1, 2\n"                        \
    "ON CONFLICT (role, id) DO UPDATE SET city = excluded.city, version = excluded.version\n"      \
    "WHERE people.version = excluded.version - 1;\n"
#define LISTING                                                                                    \
    " LEFT JOIN " FF_PG_STORED("people", "role = person.role AND id = person.id") " ON true\n"
#define IF_IN_REALM(city) "(SELECT name FROM unnest(in_realm) AS name WHERE name = " city ")"

/* clang-format off */
static const struct {
    const char *head, *body;
} procedures[] = {
    /* A bid that is plainly lost takes no lock. The clock keeps epochs rising even on a standby
     * that missed the last of them. The event is that of ff_event_of_epoch(). */
    {"take(in_city text, in_node text, in_lease_ms bigint, in_defers bigint, "
     "OUT out_epoch bigint, OUT out_now_ms bigint)",
     "IF EXISTS (SELECT FROM cities WHERE name = in_city AND NOT " IS_TO_BE_HAD ") THEN\n"
     "  RETURN;\n"
     "END IF;\n"
     "INSERT INTO cities (name, epoch, group_number, now_ms, owner, lease_ms, lease_ends)\n"
     "VALUES (in_city, extract(epoch FROM clock_timestamp()) * 1000, 0, 0, in_node, in_lease_ms,\n"
     "  " FF_PG_LEASE_END("in_lease_ms") ")\n"
     "ON CONFLICT (name) DO UPDATE SET epoch = greatest(cities.epoch + 1, excluded.epoch),\n"
     "  group_number = 0, owner = in_node, lease_ms = in_lease_ms,\n"
     "  lease_ends = " FF_PG_LEASE_END("in_lease_ms") "\n"
     "WHERE " IS_TO_BE_HAD " RETURNING epoch, now_ms INTO out_epoch, out_now_ms;\n"
     "IF FOUND THEN\n"
     "  INSERT INTO events (id, type, city, epoch, at_ms, author_role, data)\n"
     "  VALUES (in_city || '_e' || out_epoch, 'city.taken', in_city, out_epoch, out_now_ms,\n"
     "    'system', '{\"epoch\":' || out_epoch || '}');\n"
     "  UPDATE cities SET last_position = lastval() WHERE name = in_city;\n"
     "END IF;\n"},

    {"renew(in_city text, in_epoch bigint)",
     "UPDATE cities SET lease_ends = " FF_PG_LEASE_END("lease_ms") " WHERE " IN_EPOCH ";\n"},

    /* A successor that never comes delays the others by half a lease. */
    {"yield(in_city text, in_epoch bigint, in_successor text)",
     "UPDATE cities SET group_number = NULL, owner = in_successor,\n"
     "  lease_ends = " FF_PG_LEASE_END("lease_ms / 2") " WHERE " IN_EPOCH ";\n"},

    /* Whom the city holds is its own. So is an unlisted driver who has a standing in it. */
    {"adopt(in_city text)",
     ENTER_PEOPLE(
         "SELECT person.role, person.id, in_city, coalesce(stored.version, 0) + 1 FROM (\n"
         "  SELECT role, id, bool_or(is_held) FROM (\n"
         "    " FF_PG_LIVE_RIDES("'rider', rider_id, true", "in_city") "\n"
         "    UNION ALL SELECT 'driver', driver_id, true FROM claims WHERE " FF_PG_IS_HOLDING "\n"
         "      AND (SELECT city FROM rides WHERE number = ride_number) = in_city\n"
         "    UNION ALL SELECT 'driver', driver_id, false FROM standings WHERE city = in_city\n"
         "  ) AS known (role, id, is_held) GROUP BY role, id\n"
         ") AS person (role, id, is_held)" LISTING
         "WHERE stored.city IS NULL OR (is_held AND stored.city <> in_city)")},

    {"enrol(in_city text, in_realm text[], in_roles text[], in_ids text[])",
     ENTER_PEOPLE(
         "SELECT person.role, person.id, coalesce(\n"
         "  " IF_IN_REALM(FF_PG_HOLDER_OF("person.role", "person.id")) ",\n"
         "  " IF_IN_REALM("(SELECT city FROM standings "
                          "WHERE driver_id = person.id AND person.role = 'driver')") ",\n"
         "  in_city), coalesce(stored.version, 0) + 1\n"
         "FROM (SELECT DISTINCT role COLLATE \"C\", id COLLATE \"C\"\n"
         "  FROM unnest(in_roles, in_ids) AS asked (role, id)) AS person" LISTING
         "WHERE stored.city IS NULL OR (stored.city <> ALL (in_realm) AND NOT EXISTS (\n"
         "  SELECT FROM cities WHERE name = stored.city AND lease_ends > clock_timestamp()))")},

    {"bookmark(in_city text, in_reader text, in_position bigint)",
     "SET LOCAL synchronous_commit = off;\n"
     "INSERT INTO bookmarks (city, reader, position) VALUES (in_city, in_reader, in_position)\n"
     "ON CONFLICT (city, reader) DO UPDATE\n"
     "SET position = greatest(bookmarks.position, in_position);\n"},
};
/* clang-format on */

static char *build_name, *text;

static void write_once(void) {
    static gsize is_written;
    if (!g_once_init_enter(&is_written)) {
        return;
    }
    GString *sql = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(procedures); i++) {
        g_string_append_printf(
            sql, "CREATE PROCEDURE {build}_%s LANGUAGE plpgsql AS $$ BEGIN\n%sCOMMIT;\nEND $$;\n",
            procedures[i].head, procedures[i].body);
    }
    ff_pg_describe_commit(sql);
    ff_pg_describe_privacy(sql);
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, sql->str, -1);
    build_name = g_strdup_printf("flagfall_%.10s", digest);
    g_free(digest);
    g_string_replace(sql, "{build}", build_name, 0);
    text = g_string_free(sql, false);
    g_once_init_leave(&is_written, 1);
}

const char *ff_pg_build_name(void) {
    write_once();
    return build_name;
}

const char *ff_pg_procedures(void) {
    write_once();
    return text;
}
