#include "settings/keys.h"

#include "city/change.h"

#define PROCESS(field) FF_OF_PROCESS, offsetof(ff_settings, field)
#define CITY(field) FF_OF_CITY, offsetof(ff_rules, field)
#define WHOLE_CITY FF_OF_CITY, 0
#define ALL_PRODUCTS(field) FF_OF_ALL_PRODUCTS, offsetof(ff_product, field)
#define PRODUCT(field) FF_OF_PRODUCT, offsetof(ff_product, field)

#define INTEGER(place, initial, least, most) ff_parse_integer, place, #initial, least, most
#define REAL(place, initial, least, most) ff_parse_real, place, #initial, least, most
#define HUNDREDTHS(place, initial, least, most) ff_parse_hundredths, place, #initial, least, most
#define PERCENT(place, initial, most_ppm) ff_parse_percent, place, #initial, 0, most_ppm
#define AMOUNT(place, initial) ff_parse_amount, place, #initial, 0, FF_AMOUNT_MAX
#define OTHER(kind, place, initial) ff_parse_##kind, place, initial, 0, 0

enum { DAY_S = 24 * 60 * 60, DAY_MS = DAY_S * 1000 };

const ff_key ff_keys[] = {
    {"server.listen", OTHER(text, PROCESS(listen), "127.0.0.1:8080"),
     "Where to listen, as `--listen`. Port 0 picks a free one"},
    {"server.data", OTHER(text, PROCESS(data_dir), "flagfall-data"),
     "The folder of the store, the key, the log and prepared maps, as `--data`"},
    {"server.url", OTHER(url, PROCESS(public_url), ""),
     "Where people reach the server, for the links that `flagfall token` prints"},
    {"pages.tile_url", OTHER(url, PROCESS(tile_url), ""),
     "Map tiles to show in place of our own streets, with `{z}`, `{x}` and `{y}`"},
    {"pages.tile_attribution", OTHER(text, PROCESS(tile_attribution), ""),
     "The credit that those tiles ask for, as plain text"},

    {"city.name", OTHER(name, CITY(name), "city"),
     "Begins every ride's id, and names the city in the store"},
    {"city.map", OTHER(text, PROCESS(map), ""), "An .osm.pbf or .osm file, as `--map`"},
    {"city.products", OTHER(products, WHOLE_CITY, "standard,xl"),
     "The kinds of ride, each with its own drivers. The first is the default"},
    {"city.time_zone", OTHER(time_zone, CITY(time_zone), "UTC"),
     "An IANA name, such as `Europe/Lisbon`. The night rate follows its clock"},

    {"driver.ttl_ms", INTEGER(CITY(driver.ttl_ms), 20000, 1, DAY_MS),
     "A driver who is silent for this long leaves the index"},
    {"driver.ping_interval_ms", INTEGER(CITY(driver.ping_interval_ms), 4000, 1, DAY_MS),
     "What phones are told as `next_ping_ms`, but at most half of `driver.ttl_ms`"},
    {"driver.en_route_silence_ms", INTEGER(CITY(driver.en_route_silence_ms), 120000, 1, DAY_MS),
     "A driver who is silent for this long before the pickup is replaced"},
    {"driver.max_speed_kmh", INTEGER(CITY(driver.max_speed_kmh), 250, 1, 1000000),
     "A faster move is a jump, which is followed only once the next ping confirms it"},
    {"driver.max_count", INTEGER(CITY(driver.max_count), 2000000, 1, 100000000),
     "The most drivers that the city knows; a further one is refused"},

    {"match.policy", OTHER(policy, CITY(match.policy), "batch"),
     "`batch`, or the baseline `closest`: first come, nearest in a straight line"},
    {"match.window_ms", INTEGER(CITY(match.window_ms), 1000, 1, DAY_MS),
     "How long bookings gather into a batch. A rider with no rival nearby is matched at once"},
    {"match.radius_m", INTEGER(CITY(match.radius_m), 3000, 1, 1000000),
     "How far from the pickup a car may be, in a straight line"},
    {"match.max_eta_s", INTEGER(CITY(match.max_eta_s), 720, 1, DAY_S),
     "How far from the pickup a car may be, by road"},
    {"match.give_up_s", INTEGER(CITY(give_up_s), 300, 1, DAY_S),
     "A search that has found no driver by then ends as `no_drivers_found`"},
    {"match.refusal_cost_s", INTEGER(CITY(match.refusal_cost_s), 60, 0, 3600),
     "Added to the cost of a driver who accepts nothing, and in proportion for others"},
    {"match.idle_weight", REAL(CITY(match.idle_weight), 0.02, 0, 10),
     "Seconds taken off the cost for each second that a driver has been idle"},
    {"match.wait_weight", REAL(CITY(match.wait_weight), 1, 0, 10),
     "Seconds taken off the cost for each second that a rider has waited"},
    {"match.back_to_back", OTHER(switch, CITY(back_to_back.enabled), "false"),
     "A driver who is about to finish a trip may be given the next one"},
    {"match.look_ahead_s", INTEGER(CITY(back_to_back.look_ahead_s), 180, 1, 3600),
     "How long before the end of their trip"},
    {"match.overrun_s", INTEGER(CITY(back_to_back.overrun_s), 120, 1, DAY_S),
     "A queued ride looks for another driver once the trip before it is this much later than expected"},

    {"reposition.enabled", OTHER(switch, CITY(reposition.enabled), "false"),
     "Suggests to idle drivers where to wait"},
    {"reposition.interval_ms", INTEGER(CITY(reposition.interval_ms), 15000, 1, DAY_MS),
     "The time between rounds of suggestions"},
    {"reposition.memory_s", INTEGER(CITY(reposition.memory_s), 600, 1, DAY_S),
     "A past request counts for 37% after this long"},
    {"reposition.horizon_s", INTEGER(CITY(reposition.horizon_s), 300, 1, DAY_S),
     "How far ahead riders and cars are counted"},
    {"reposition.min_gain", REAL(CITY(reposition.min_gain), 0.2, 0.01, 100),
     "What a move must be expected to gain. Raise it for fewer empty kilometres"},
    {"reposition.max_eta_s", INTEGER(CITY(reposition.max_eta_s), 600, 1, 3600),
     "The longest drive that is suggested"},
    {"reposition.rest_s", INTEGER(CITY(reposition.rest_s), 120, 0, DAY_S),
     "A driver who followed a suggestion, or let it expire, gets no other for this long"},

    {"offer.timeout_ms", INTEGER(CITY(offer.timeout_ms), 15000, 1, DAY_MS),
     "How long a driver has to answer"},
    {"offer.cooldown_ms", INTEGER(CITY(offer.cooldown_ms), 30000, 0, DAY_MS),
     "A driver who missed an offer may get that ride again after this; one who refused never does"},

    {"fare.currency", OTHER(currency, ALL_PRODUCTS(tariff.currency), "USD"),
     "An ISO 4217 code. Amounts are whole numbers of its minor unit: 250 is 2.50"},
    {"fare.decimals", ff_parse_integer, ALL_PRODUCTS(tariff.decimals), NULL, 0, 4,
     "The digits of the minor unit. Unless set, the currency's: 2 for EUR, 0 for JPY, 3 for KWD"},
    {"fare.base", AMOUNT(PRODUCT(tariff.base), 250), "The amount that every trip starts from"},
    {"fare.per_km", AMOUNT(PRODUCT(tariff.per_km), 120), "Charged by the metre"},
    {"fare.per_min", AMOUNT(PRODUCT(tariff.per_min), 30),
     "Charged by the second, from pickup to completion"},
    {"fare.minimum", AMOUNT(PRODUCT(tariff.minimum), 500),
     "The least that base, distance and time come to"},
    {"fare.free_wait_s", INTEGER(PRODUCT(tariff.free_wait_s), 180, 0, DAY_S),
     "How long a driver waits at the pickup for nothing"},
    {"fare.wait_per_min", AMOUNT(PRODUCT(tariff.wait_per_min), 0),
     "Charged by the second, for waiting after that"},
    {"fare.no_show_fee", AMOUNT(PRODUCT(tariff.no_show_fee), 0),
     "For a rider who did not come, if the driver waited `fare.free_wait_s`"},
    {"fare.free_cancel_s", INTEGER(PRODUCT(tariff.free_cancel_s), 120, 0, DAY_S),
     "How long after a driver accepts the rider may cancel for nothing"},
    {"fare.cancel_fee", AMOUNT(PRODUCT(tariff.cancel_fee), 0), "For a rider who cancels later"},
    {"fare.night_percent", PERCENT(PRODUCT(tariff.night_ppm), 0, FF_NIGHT_MAX_PPM),
     "Added to a trip that is quoted at night"},
    {"fare.night_from", OTHER(time_of_day, PRODUCT(night.from_min), "22:00"),
     "When night begins, in `city.time_zone`"},
    {"fare.night_until", OTHER(time_of_day, PRODUCT(night.until_min), "06:00"), "When it ends"},
    {"fare.tax_percent", PERCENT(PRODUCT(tariff.tax_ppm), 0, FF_TAX_MAX_PPM),
     "Added to every fare and fee"},
    {"fare.upfront", OTHER(switch, PRODUCT(tariff.upfront), "false"),
     "The quote is the fare, within the margins below. Otherwise trips are metered"},
    {"fare.margin_percent", PERCENT(PRODUCT(tariff.margin_ppm), 20, FF_MARGIN_MAX_PPM),
     "An upfront trip is metered if its distance is off, or its time over, by more than this"},
    {"fare.margin_s", INTEGER(PRODUCT(tariff.margin_s), 300, 0, DAY_S),
     "Time that is over by no more than this never makes an upfront trip metered"},
    {"product.NAME.seats", ff_parse_integer, PRODUCT(seats), NULL, 1, 100,
     "Shown to riders. Unless set, 4, or 6 for a product named `xl`"},

    {"quote.ttl_s", INTEGER(CITY(quote_ttl_s), 180, 1, DAY_S), "How long a quote can be booked"},

    {"surge.interval_ms", INTEGER(CITY(surge.interval_ms), 60000, 1, DAY_MS),
     "How often the multipliers move"},
    {"surge.step", HUNDREDTHS(CITY(surge.step), 0.25, 1, FF_SURGE_MAX),
     "The most that one moves at a time, up or down"},
    {"surge.cap", HUNDREDTHS(CITY(surge.cap), 2.0, FF_NO_SURGE, FF_SURGE_MAX),
     "The highest multiplier. 1 turns surge off"},
    {"surge.bands", OTHER(bands, CITY(surge), "1.5:1.25, 2:1.5, 2.5:1.75, 3:cap"),
     "Each `RATIO:MULTIPLIER` is aimed at from that ratio of riders to free cars"},
    {"surge.min_riders", INTEGER(CITY(surge.min_riders), 3, 1, 1000000),
     "Fewer riders in a cell cause no surge"},
    {"surge.window_s", INTEGER(CITY(surge.window_s), 300, 1, FF_DEMAND_WINDOW_MAX_S),
     "How long a rider counts as demand after a quote or a booking"},
    {"surge.hold_s", INTEGER(CITY(surge.hold_s), 600, 0, DAY_S),
     "How long the multipliers stand still while no car at all is heard"},

    {"trail.save_s", INTEGER(CITY(trail.save_s), 15, 0, DAY_S),
     "About how often the live pings of a ride are stored"},
    {"trail.gap_s", ff_parse_integer, CITY(trail.gap_s), NULL, 1, 2 * DAY_S,
     "A longer time without a fix makes a fare provisional. Unless set, 30, or two pings' time"},
    {"trail.grace_s", INTEGER(CITY(trail.grace_s), 300, 0, DAY_S),
     "How long after a trip a provisional fare waits for the missing pings"},

    {"roads.speed_factor", REAL(PROCESS(roads.speed_factor), 1, 0.01, 10),
     "A factor on all speeds"},
    {"roads.snap_m", REAL(PROCESS(roads.snap_m), 500, 1, 10000),
     "A point farther than this from a usable road is off the map"},
    {"roads.model", OTHER(text, PROCESS(model), ""), "The file that `flagfall learn` wrote"},
#include "settings/speed_keys.inc"

    {"store.url", OTHER(text, PROCESS(store_url), ""), "Empty for SQLite in the data folder"},
    {"log.url", OTHER(text, PROCESS(log_url), ""), "Empty for files in the data folder"},
    {"log.retention_days", INTEGER(PROCESS(log_retention_days), 30, 1, 36500),
     "Older log files are deleted"},

    {"clock.rate", REAL(PROCESS(clock_rate), 1, 0.01, 10000),
     "Runs the server's clock faster, for demos and replays"},
#include "settings/sim_keys.inc"
    {0},
};
