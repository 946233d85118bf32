/* The sketch in OpenStreetMap's terms: edges joined into tagged ways, and signals and banned turns
 * where main roads cross. An object's id is its index plus one. */
#include "maps/town.h"
#include "maps/town_sketch.h"

#include "base/check.h"

enum { MOST_ARMS = 8, SIGNALS_PER_BAN = 3 };

#define TAG(key, value) "<tag k=\"" key "\" v=\"" value "\"/>"
#define ROAD(class, speed) TAG("highway", class) TAG("maxspeed", speed)

static const char *const line_tags[FF_LINE_KIND_COUNT] = {
    [FF_LINE_RIVER] = TAG("waterway", "river"),
    [FF_LINE_PARK] = TAG("leisure", "park"),
    [FF_LINE_AIRFIELD] = TAG("aeroway", "aerodrome"),
    [FF_LINE_ROUNDABOUT] = ROAD("primary", "30") TAG("junction", "roundabout"),
    [FF_LINE_PRIMARY] = ROAD("primary", "60"),
    [FF_LINE_SECONDARY] = ROAD("secondary", "50"),
    [FF_LINE_RAMP] = ROAD("primary_link", "40"),
    [FF_LINE_TERTIARY] = ROAD("tertiary", "40"),
    [FF_LINE_RESIDENTIAL] = ROAD("residential", "30"),
    [FF_LINE_OLD_LANE] = ROAD("residential", "20") TAG("surface", "sett"),
};

typedef struct {
    uint32_t edges[MOST_ARMS], count;
    bool has_signals;
} junction;

typedef struct {
    const ff_sketch *sketch;
    GString *xml;
    junction *junctions; /* By node. */
    uint32_t *way_ids;   /* By edge; 0 until written. */
} writer;

static bool is_main_road(const writer *out, uint32_t edge) {
    ff_line_kind kind = ff_sketch_line_of(out->sketch, edge).kind;
    return kind == FF_LINE_PRIMARY || kind == FF_LINE_SECONDARY;
}

static void add_arm(junction *meeting, uint32_t edge) {
    FF_CHECK(meeting->count < MOST_ARMS);
    meeting->edges[meeting->count++] = edge;
}

static void find_junctions(writer *out) {
    for (uint32_t id = 0; id < out->sketch->edges->len; id++) {
        ff_sketch_edge edge = ff_sketch_edge_at(out->sketch, id);
        add_arm(&out->junctions[edge.from], id);
        add_arm(&out->junctions[edge.to], id);
    }
    for (uint32_t node = 0; node < out->sketch->nodes->len; node++) {
        junction *meeting = &out->junctions[node];
        size_t main_arms = 0;
        for (size_t i = 0; i < meeting->count; i++) {
            main_arms += is_main_road(out, meeting->edges[i]);
        }
        meeting->has_signals = main_arms >= 3;
    }
}

static void open_node(GString *xml, uint32_t id, ff_point point) {
    char lat[G_ASCII_DTOSTR_BUF_SIZE], lng[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(xml, "<node id=\"%u\" lat=\"%s\" lon=\"%s\"", id,
                           g_ascii_formatd(lat, sizeof lat, "%.7f", point.lat),
                           g_ascii_formatd(lng, sizeof lng, "%.7f", point.lng));
}

static void write_nodes(const writer *out) {
    uint32_t count = out->sketch->nodes->len;
    for (uint32_t node = 0; node < count; node++) {
        const junction *meeting = &out->junctions[node];
        ff_xy at = ff_sketch_node_at(out->sketch, node);
        if (meeting->count > 0) {
            open_node(out->xml, node + 1, (ff_point)FF_SKETCH_POINT(at.x, at.y));
            g_string_append(out->xml, meeting->has_signals
                                          ? ">" TAG("highway", "traffic_signals") "</node>\n"
                                          : "/>\n");
        }
    }
    for (uint32_t i = 0; i < FF_TOWN_LANDMARK_COUNT; i++) {
        open_node(out->xml, count + i + 1, ff_town_landmarks[i].point);
        g_string_append_printf(out->xml, ">" TAG("place", "locality") TAG("name", "%s") "</node>\n",
                               ff_town_landmarks[i].name);
    }
}

/* The unwritten edge that carries a way on, forwards or backwards. Ways end at signals, because a
 * banned turn has to lead from the end of one way to the end of another. */
static uint32_t neighbour(const writer *out, uint32_t id, bool forwards) {
    ff_sketch_edge edge = ff_sketch_edge_at(out->sketch, id);
    uint32_t node = forwards ? edge.to : edge.from;
    const junction *meeting = &out->junctions[node];
    for (size_t i = 0; i < meeting->count && !meeting->has_signals; i++) {
        ff_sketch_edge other = ff_sketch_edge_at(out->sketch, meeting->edges[i]);
        if (other.line == edge.line && other.is_raised == edge.is_raised &&
            (forwards ? other.from : other.to) == node && out->way_ids[meeting->edges[i]] == 0) {
            return meeting->edges[i];
        }
    }
    return FF_SKETCH_NONE;
}

static void write_way(writer *out, uint32_t member, uint32_t way_id) {
    uint32_t first = member, earlier;
    while ((earlier = neighbour(out, first, false)) != FF_SKETCH_NONE && earlier != member) {
        first = earlier;
    }
    ff_sketch_edge edge = ff_sketch_edge_at(out->sketch, first);
    g_string_append_printf(out->xml, "<way id=\"%u\"><nd ref=\"%u\"/>", way_id, edge.from + 1);
    for (uint32_t id = first; id != FF_SKETCH_NONE; id = neighbour(out, id, true)) {
        out->way_ids[id] = way_id;
        g_string_append_printf(out->xml, "<nd ref=\"%u\"/>",
                               ff_sketch_edge_at(out->sketch, id).to + 1);
    }

    ff_sketch_line line = ff_sketch_line_of(out->sketch, first);
    g_string_append(out->xml, line_tags[line.kind]);
    if (line.name != NULL) {
        g_string_append_printf(out->xml, TAG("name", "%s"), line.name);
    }
    if (line.is_one_way) {
        g_string_append(out->xml, TAG("oneway", "yes"));
    }
    if (edge.is_raised) {
        g_string_append(out->xml, TAG("bridge", "yes") TAG("layer", "1"));
    }
    g_string_append(out->xml, "</way>\n");
}

/* Anticlockwise from east. */
static double arm_angle_deg(const writer *out, uint32_t node, uint32_t id) {
    ff_sketch_edge edge = ff_sketch_edge_at(out->sketch, id);
    ff_xy near = ff_sketch_node_at(out->sketch, node);
    ff_xy far = ff_sketch_node_at(out->sketch, edge.from == node ? edge.to : edge.from);
    return ff_degrees(atan2(far.y - near.y, far.x - near.x));
}

static void ban_left_turn(const writer *out, uint32_t node, uint32_t relation_id) {
    const junction *meeting = &out->junctions[node];
    uint32_t from = meeting->edges[0];
    for (size_t i = 1; i < meeting->count; i++) {
        uint32_t to = meeting->edges[i];
        double turn_deg =
            ff_wrap_degrees(arm_angle_deg(out, node, to) - arm_angle_deg(out, node, from) - 180);
        if (fabs(turn_deg - 90) < 45 && is_main_road(out, from) && is_main_road(out, to)) {
            g_string_append_printf(out->xml,
                                   "<relation id=\"%u\">"
                                   "<member type=\"way\" ref=\"%u\" role=\"from\"/>"
                                   "<member type=\"node\" ref=\"%u\" role=\"via\"/>"
                                   "<member type=\"way\" ref=\"%u\" role=\"to\"/>%s</relation>\n",
                                   relation_id, out->way_ids[from], node + 1, out->way_ids[to],
                                   TAG("type", "restriction") TAG("restriction", "no_left_turn"));
            return;
        }
    }
}

GString *ff_town_to_xml(const ff_sketch *sketch) {
    g_autofree junction *junctions = g_new0(junction, sketch->nodes->len);
    g_autofree uint32_t *way_ids = g_new0(uint32_t, sketch->edges->len);
    writer out = {.sketch = sketch,
                  .xml = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                                      "<osm version=\"0.6\" generator=\"flagfall\">\n"),
                  .junctions = junctions,
                  .way_ids = way_ids};
    find_junctions(&out);
    write_nodes(&out);
    for (uint32_t edge = 0, ways = 0; edge < sketch->edges->len; edge++) {
        if (way_ids[edge] == 0) {
            write_way(&out, edge, ++ways);
        }
    }
    for (uint32_t node = 0, signals = 0; node < sketch->nodes->len; node++) {
        if (junctions[node].has_signals && ++signals % SIGNALS_PER_BAN == 0) {
            ban_left_turn(&out, node, signals);
        }
    }
    return g_string_append(out.xml, "</osm>\n");
}
