#include "roads/profile.h"

#include <string.h>

/* Each list of keys runs from the most specific to the most general. The first one present wins. */
static const char *const taxi_access_keys[] = {"taxi", "psv", "motorcar", "motor_vehicle", NULL};
static const char *const general_access_keys[] = {"vehicle", "access", NULL};
static const char *const oneway_keys[] = {"oneway:taxi",          "oneway:psv", "oneway:motorcar",
                                          "oneway:motor_vehicle", "oneway",     NULL};
static const char *const restriction_keys[] = {"restriction:taxi",     "restriction:psv",
                                               "restriction:motorcar", "restriction:motor_vehicle",
                                               "restriction",          NULL};
static const char *const maxspeed_keys[][3] = {
    [FF_FORWARD] = {"maxspeed:forward", "maxspeed", NULL},
    [FF_BACKWARD] = {"maxspeed:backward", "maxspeed", NULL},
};
static const char *const signal_direction_keys[] = {"traffic_signals:direction", "direction", NULL};
static const char *const name_keys[] = {"name", "ref", NULL};

static const char *const open_values[] = {"yes",  "designated", "permissive", "official",
                                          "taxi", "psv",        NULL};
static const char *const local_values[] = {"destination", "customers", NULL};
static const char *const closed_values[] = {"no",        "private",  "agricultural", "forestry",
                                            "emergency", "delivery", "military",     "permit",
                                            "bus",       NULL};

/* Any other barrier is closed unless its own tags open it. */
static const char *const gates[] = {"gate", "lift_gate", "swing_gate", "sliding_gate", NULL};
static const char *const open_barriers[] = {"no",          "entrance",
                                            "toll_booth",  "border_control",
                                            "cattle_grid", "height_restrictor",
                                            "sally_port",  "arch",
                                            "kerb",        NULL};
static const char *const closed_services[] = {"emergency_access", "drive-through", NULL};
static const char *const roundabouts[] = {"roundabout", "circular", NULL};
static const char *const not_tunnels[] = {"", "no", "building_passage", NULL};

/* A saloon's. */
static const struct {
    const char *key;
    double least_m;
} clearances[] = {{"maxwidth", 1.8}, {"width", 1.8}, {"maxheight", 1.6}};

typedef struct {
    const char *value;
    ff_road_class road_class;
    float speed_kmh;       /* Where no limit is tagged. */
    bool needs_permission; /* Closed unless one of taxi_access_keys opens it. */
} highway;

static const highway highways[] = {
    {"motorway", FF_ROAD_MOTORWAY, 100, false},  {"motorway_link", FF_ROAD_MOTORWAY, 50, false},
    {"trunk", FF_ROAD_TRUNK, 80, false},         {"trunk_link", FF_ROAD_TRUNK, 40, false},
    {"primary", FF_ROAD_PRIMARY, 55, false},     {"primary_link", FF_ROAD_PRIMARY, 30, false},
    {"secondary", FF_ROAD_SECONDARY, 50, false}, {"secondary_link", FF_ROAD_SECONDARY, 30, false},
    {"tertiary", FF_ROAD_TERTIARY, 40, false},   {"tertiary_link", FF_ROAD_TERTIARY, 25, false},
    {"unclassified", FF_ROAD_STREET, 30, false}, {"residential", FF_ROAD_STREET, 25, false},
    {"road", FF_ROAD_STREET, 25, false},         {"living_street", FF_ROAD_STREET, 10, false},
    {"service", FF_ROAD_SERVICE, 15, false},     {"busway", FF_ROAD_STREET, 30, true},
    {"track", FF_ROAD_SERVICE, 15, true},        {"pedestrian", FF_ROAD_SERVICE, 10, true},
};

static const struct {
    const char *value;
    uint8_t directions;
} oneways[] = {
    {"yes", FF_FORWARD_ONLY}, {"true", FF_FORWARD_ONLY},     {"1", FF_FORWARD_ONLY},
    {"-1", FF_BACKWARD_ONLY}, {"reverse", FF_BACKWARD_ONLY}, {"no", FF_BOTH_WAYS},
    {"false", FF_BOTH_WAYS},  {"0", FF_BOTH_WAYS},           {"alternating", FF_BOTH_WAYS},
    {"reversible", 0}, /* It runs one way for hours on end, and we cannot know which. */
};

typedef struct {
    const char *word;
    double kmh;
} speed_word;

static const speed_word speed_units[] = {
    {"", 1}, {"km/h", 1}, {"kmh", 1}, {"kph", 1}, {"mph", 1.609344}, {"knots", 1.852},
};

/* These may follow a country, as in "FR:urban". */
static const speed_word named_limits[] = {
    {"none", 130},        {"motorway", 120}, {"nsl_dual", 112},     {"trunk", 100},
    {"nsl_single", 96},   {"rural", 80},     {"urban", 50},         {"nsl_restricted", 48},
    {"bicycle_road", 30}, {"walk", 6},       {"living_street", 10},
};

static const struct {
    double up_to_deg;
    uint32_t delay_ms;
} turn_delays[] = {{30, 0}, {60, 2000}, {120, 5000}, {180, 10000}};

/* "" if the key is absent. */
static const char *value_of(ff_tags tags, const char *key) {
    for (size_t i = 0; i < tags.count; i++) {
        if (strcmp(tags.items[i].key, key) == 0) {
            return tags.items[i].value;
        }
    }
    return "";
}

static const char *first_value_of(ff_tags tags, const char *const *keys) {
    const char *value = "";
    for (; *keys != NULL && *value == '\0'; keys++) {
        value = value_of(tags, *keys);
    }
    return value;
}

static bool has_tag(ff_tags tags, const char *key, const char *value) {
    return strcmp(value_of(tags, key), value) == 0;
}

/* Whether a list such as "bus; taxi" holds one of the words. */
static bool lists_any(const char *list, const char *const *words) {
    while (*list != '\0') {
        size_t length = strcspn(list, ";, ");
        for (const char *const *word = words; *word != NULL; word++) {
            if (strlen(*word) == length && strncmp(list, *word, length) == 0) {
                return true;
            }
        }
        list += length + strspn(list + length, ";, ");
    }
    return false;
}

typedef enum { CLOSED, LOCAL, OPEN } admission;

static admission admission_by(ff_tags tags, const char *const *keys, admission unless_tagged) {
    for (; *keys != NULL; keys++) {
        const char *value = value_of(tags, *keys);
        if (lists_any(value, open_values)) {
            return OPEN;
        }
        if (lists_any(value, local_values)) {
            return LOCAL;
        }
        if (lists_any(value, closed_values)) {
            return CLOSED;
        }
    }
    return unless_tagged;
}

static const highway *highway_of(ff_tags tags) {
    const char *value = value_of(tags, "highway");
    for (size_t i = 0; i < G_N_ELEMENTS(highways); i++) {
        if (strcmp(value, highways[i].value) == 0) {
            return &highways[i];
        }
    }
    return NULL;
}

static uint8_t directions_of(ff_tags tags, ff_road_class road_class) {
    const char *value = first_value_of(tags, oneway_keys);
    for (size_t i = 0; i < G_N_ELEMENTS(oneways); i++) {
        if (strcmp(value, oneways[i].value) == 0) {
            return oneways[i].directions;
        }
    }
    bool is_implied =
        road_class == FF_ROAD_MOTORWAY || g_strv_contains(roundabouts, value_of(tags, "junction"));
    return is_implied ? FF_FORWARD_ONLY : FF_BOTH_WAYS;
}

/* 0 if the word is unknown. */
static double look_up_kmh(const speed_word *table, size_t count, const char *word) {
    for (size_t i = 0; i < count; i++) {
        if (g_ascii_strcasecmp(word, table[i].word) == 0) {
            return table[i].kmh;
        }
    }
    return 0;
}

/* Reads "50", "60 mph", "walk", "FR:urban" or "DE:zone30", and the first of "50;30". Gives 0 for
 * anything else. */
static double parse_limit_kmh(const char *value) {
    char first[32];
    g_strlcpy(first, value, MIN(sizeof first, strcspn(value, ";|") + 1));
    char *colon = strrchr(first, ':');
    char *text = colon != NULL ? colon + 1 : first;
    g_strstrip(text);
    if (g_str_has_prefix(text, "zone")) {
        text += strlen("zone");
    }
    if (!g_ascii_isdigit(*text)) {
        return look_up_kmh(named_limits, G_N_ELEMENTS(named_limits), text);
    }
    char *unit;
    double number = g_ascii_strtod(text, &unit);
    return number * look_up_kmh(speed_units, G_N_ELEMENTS(speed_units), g_strchug(unit));
}

/* Reads "1.7", "1,7 m", "6 ft" or 5'8". Gives 0 for anything else. */
static double parse_length_m(const char *value) {
    static const double FOOT_M = 0.3048;
    char text[32], *unit;
    g_strlcpy(text, value, sizeof text);
    double number = g_ascii_strtod(g_strdelimit(text, ",", '.'), &unit);
    g_strstrip(unit);
    if (*unit == '\'' || strcmp(unit, "ft") == 0) {
        return (number + g_ascii_strtod(unit + 1, NULL) / 12) * FOOT_M;
    }
    return *unit == '\0' || strcmp(unit, "m") == 0 ? number : 0;
}

static bool is_too_tight(ff_tags tags) {
    for (size_t i = 0; i < G_N_ELEMENTS(clearances); i++) {
        const char *value = value_of(tags, clearances[i].key);
        double room_m = *value != '\0' ? parse_length_m(value) : 0;
        if (room_m > 0 && room_m < clearances[i].least_m) {
            return true;
        }
    }
    return false;
}

/* A main road that is too tight for a car is a slip of the keyboard. */
static bool is_passable(ff_tags tags, ff_road_class road_class) {
    return !has_tag(tags, "area", "yes") && !has_tag(tags, "smoothness", "impassable") &&
           (road_class < FF_ROAD_STREET || !is_too_tight(tags));
}

ff_way_profile ff_profile_way(ff_tags tags) {
    const highway *kind = highway_of(tags);
    if (kind == NULL || !is_passable(tags, kind->road_class)) {
        return (ff_way_profile){0};
    }
    bool is_reserved =
        kind->needs_permission || g_strv_contains(closed_services, value_of(tags, "service"));
    admission of_all = is_reserved ? CLOSED : admission_by(tags, general_access_keys, OPEN);
    admission of_taxis = admission_by(tags, taxi_access_keys, of_all);
    if (of_taxis == CLOSED) {
        return (ff_way_profile){0};
    }
    ff_way_profile way = {
        .road_class = kind->road_class,
        .directions = directions_of(tags, kind->road_class),
        .can_stop = kind->road_class != FF_ROAD_MOTORWAY && !has_tag(tags, "motorroad", "yes") &&
                    g_strv_contains(not_tunnels, value_of(tags, "tunnel")),
        .is_local = of_taxis == LOCAL,
    };
    for (unsigned direction = FF_FORWARD; direction <= FF_BACKWARD; direction++) {
        double limit_kmh = parse_limit_kmh(first_value_of(tags, maxspeed_keys[direction]));
        bool is_believable = limit_kmh >= 3 && limit_kmh <= 200;
        way.speed_kmh[direction] = is_believable ? (float)limit_kmh : kind->speed_kmh;
    }
    return way;
}

ff_node_profile ff_profile_node(ff_tags tags) {
    ff_node_profile node = {0};
    const char *barrier = value_of(tags, "barrier");
    if (*barrier != '\0') {
        node.is_gate = g_strv_contains(gates, barrier);
        bool opens = node.is_gate ? !has_tag(tags, "locked", "yes")
                                  : g_strv_contains(open_barriers, barrier);
        admission of_all = admission_by(tags, general_access_keys, opens ? OPEN : CLOSED);
        node.is_closed =
            admission_by(tags, taxi_access_keys, of_all) == CLOSED || is_too_tight(tags);
    }
    if (has_tag(tags, "highway", "traffic_signals")) {
        const char *faces = first_value_of(tags, signal_direction_keys);
        node.signals = strcmp(faces, "forward") == 0    ? FF_FORWARD_ONLY
                       : strcmp(faces, "backward") == 0 ? FF_BACKWARD_ONLY
                                                        : FF_BOTH_WAYS;
    }
    return node;
}

ff_restriction_kind ff_profile_relation(ff_tags tags) {
    const char *type = value_of(tags, "type");
    const char *value = first_value_of(tags, restriction_keys);
    if (!g_strv_contains(restriction_keys, type) || g_str_has_suffix(value, "_on_red") ||
        lists_any(value_of(tags, "except"), taxi_access_keys)) {
        return FF_UNRESTRICTED;
    }
    return g_str_has_prefix(value, "no_")     ? FF_TURN_BANNED
           : g_str_has_prefix(value, "only_") ? FF_TURN_REQUIRED
                                              : FF_UNRESTRICTED;
}

const char *ff_profile_name(ff_tags tags) {
    return first_value_of(tags, name_keys);
}

uint32_t ff_profile_turn_delay_ms(double angle_deg) {
    size_t row = 0;
    while (row + 1 < G_N_ELEMENTS(turn_delays) && fabs(angle_deg) > turn_delays[row].up_to_deg) {
        row++;
    }
    return turn_delays[row].delay_ms;
}
