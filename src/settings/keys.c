#include "settings/keys.h"

#define AT(field) offsetof(ff_settings, field)
#define INTEGER(field, initial, least, most) ff_parse_integer, AT(field), #initial, least, most
#define REAL(field, initial, least, most) ff_parse_real, AT(field), #initial, least, most
#define OTHER(kind, field, initial) ff_parse_##kind, AT(field), initial, 0, 0

enum { DAY_S = 24 * 60 * 60, DAY_MS = DAY_S * 1000 };

const ff_key ff_keys[] = {
    {"server.listen", OTHER(text, listen, "127.0.0.1:8080"),
     "Where to listen, as `--listen`. Port 0 picks a free one"},
    {"server.data", OTHER(text, data_dir, "flagfall-data"),
     "The folder of the store, the key, the log and prepared maps, as `--data`"},

    {"city.name", OTHER(name, city.name, "city"),
     "Begins every ride's id, and names the city in the store"},
    {"city.map", OTHER(text, map, ""), "An .osm.pbf or .osm file, as `--map`"},
    {"city.products", OTHER(products, city, "standard,xl"),
     "The kinds of ride, each with its own drivers. The first is the default"},

    {"driver.ttl_ms", INTEGER(city.driver.ttl_ms, 20000, 1, DAY_MS),
     "A driver who is silent for this long leaves the index"},
    {"driver.ping_interval_ms", INTEGER(city.driver.ping_interval_ms, 4000, 1, DAY_MS),
     "What phones are told as `next_ping_ms`, but at most half of `driver.ttl_ms`"},
    {"driver.en_route_silence_ms", INTEGER(city.driver.en_route_silence_ms, 120000, 1, DAY_MS),
     "A driver who is silent for this long before the pickup is replaced"},
    {"driver.max_speed_kmh", INTEGER(city.driver.max_speed_kmh, 250, 1, 1000000),
     "A faster move is a jump, which is followed only once the next ping confirms it"},
    {"driver.max_count", INTEGER(city.driver.max_count, 2000000, 1, 100000000),
     "The most drivers that the city knows; a further one is refused"},

    {"match.policy", OTHER(policy, city.match.policy, "batch"),
     "`batch`, or the baseline `closest`: first come, nearest in a straight line"},
    {"match.window_ms", INTEGER(city.match.window_ms, 1000, 1, DAY_MS),
     "How long bookings gather into a batch. A rider with no rival nearby is matched at once"},
    {"match.radius_m", INTEGER(city.match.radius_m, 3000, 1, 1000000),
     "How far from the pickup a car may be, in a straight line"},
    {"match.max_eta_s", INTEGER(city.match.max_eta_s, 720, 1, DAY_S),
     "How far from the pickup a car may be, by road"},
    {"match.give_up_s", INTEGER(city.give_up_s, 300, 1, DAY_S),
     "A search that has found no driver by then ends as `no_drivers_found`"},
    {"match.refusal_cost_s", INTEGER(city.match.refusal_cost_s, 60, 0, 3600),
     "Added to the cost of a driver who accepts nothing, and in proportion for others"},
    {"match.idle_weight", REAL(city.match.idle_weight, 0.02, 0, 10),
     "Seconds taken off the cost for each second that a driver has been idle"},
    {"match.wait_weight", REAL(city.match.wait_weight, 1, 0, 10),
     "Seconds taken off the cost for each second that a rider has waited"},

    {"offer.timeout_ms", INTEGER(city.offer.timeout_ms, 15000, 1, DAY_MS),
     "How long a driver has to answer"},
    {"offer.cooldown_ms", INTEGER(city.offer.cooldown_ms, 30000, 0, DAY_MS),
     "A driver who missed an offer may get that ride again after this; one who refused never does"},

    {"roads.speed_factor", REAL(roads.speed_factor, 1, 0.01, 10), "A factor on all speeds"},
    {"roads.snap_m", REAL(roads.snap_m, 500, 1, 10000),
     "A point farther than this from a usable road is off the map"},

    {"store.url", OTHER(text, store_url, ""), "Empty for SQLite in the data folder"},
    {"log.url", OTHER(text, log_url, ""), "Empty for files in the data folder"},
    {"log.retention_days", INTEGER(log_retention_days, 30, 1, 36500),
     "Older log files are deleted"},

    {"clock.rate", REAL(clock_rate, 1, 0.01, 10000),
     "Runs the server's clock faster, for demos and replays"},
    {"sim.ideal", OTHER(switch, sim_ideal, "false"),
     "Played drivers always accept, stay online and move only when told; riders never cancel"},
    {0},
};
