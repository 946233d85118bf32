#include "roads/restrictions.h"

/* Real restrictions span a handful of links. The limit bounds the work on a broken one. */
enum { PATH_LINKS_MAX = 64, MEMBERS_MAX = 64 };

typedef struct {
    uint32_t link;
    uint32_t
        suffix;     /* The state for the longest shorter history, which also applies; or FF_NONE. */
    bool has_steps; /* Spares most states a look into the table. */
    bool is_directed; /* Only its required steps may be taken. */
} state;

typedef struct {
    int64_t key;   /* The state and the link that it turns into. */
    uint32_t next; /* FF_NONE unless a restriction goes on from there. */
    bool is_banned, is_required;
} step;

struct ff_restrictions {
    GArray *states;
    GHashTable *steps;
};

typedef struct {
    uint32_t links[PATH_LINKS_MAX];
    uint32_t count;
} path;

/* One relation, and the map that it is read against. */
typedef struct {
    const ff_osm *osm;
    const ff_graph *graph;
    const ff_groups *exits;
    const ff_import_member *members;
    uint32_t member_count;
} relation;

static state *state_at(const ff_restrictions *restrictions, uint32_t number) {
    return &g_array_index(restrictions->states, state, number);
}

static uint32_t add_state(ff_restrictions *restrictions, uint32_t link) {
    state added = {.link = link, .suffix = FF_NONE};
    g_array_append_val(restrictions->states, added);
    return restrictions->states->len - 1;
}

static int64_t step_key(uint32_t from, uint32_t link) {
    return (int64_t)((uint64_t)from << 32 | link);
}

static step *find_step(const ff_restrictions *restrictions, uint32_t from, uint32_t link) {
    int64_t key = step_key(from, link);
    return state_at(restrictions, from)->has_steps ? g_hash_table_lookup(restrictions->steps, &key)
                                                   : NULL;
}

static void add_path(ff_restrictions *restrictions, const path *driven, ff_restriction_kind kind) {
    uint32_t at = driven->links[0];
    for (uint32_t i = 1; i < driven->count; i++) {
        step *taken = find_step(restrictions, at, driven->links[i]);
        if (taken == NULL) {
            taken = g_new(step, 1);
            *taken = (step){.key = step_key(at, driven->links[i]), .next = FF_NONE};
            g_hash_table_add(restrictions->steps, taken);
            state_at(restrictions, at)->has_steps = true;
        }
        if (kind == FF_TURN_REQUIRED) {
            state_at(restrictions, at)->is_directed = taken->is_required = true;
        }
        if (i + 1 == driven->count) {
            taken->is_banned |= kind == FF_TURN_BANNED;
        } else if (taken->next == FF_NONE) {
            taken->next = add_state(restrictions, driven->links[i]);
        }
        at = taken->next;
    }
}

static bool is_on_way(const ff_import_way *way, uint32_t link) {
    return way != NULL && link / 2 - way->first_segment < way->segment_count;
}

static ff_members exits_after(const relation *rule, const path *driven) {
    return ff_groups_at(rule->exits, ff_link_end(rule->graph, driven->links[driven->count - 1]));
}

/* Extends the path by a link of the way that it has not yet driven, in either direction. */
static bool extend_along(const relation *rule, const ff_import_way *way, path *driven) {
    ff_members exits = exits_after(rule, driven);
    for (const uint32_t *link = exits.begin; link < exits.end; link++) {
        bool fits = is_on_way(way, *link) && ff_link_is_open(rule->graph, *link);
        for (uint32_t i = 0; fits && i < driven->count; i++) {
            fits = driven->links[i] / 2 != *link / 2;
        }
        if (fits && driven->count + 1 < PATH_LINKS_MAX) {
            driven->links[driven->count++] = *link;
            return true;
        }
    }
    return false;
}

/* Drives on through every via member. Editors list via ways in any order. */
static bool pass_vias(const relation *rule, path *driven) {
    bool is_passed[MEMBERS_MAX] = {false};
    uint32_t passed = 0, via_count = 0;
    for (uint32_t before = FF_NONE; passed != before;) {
        before = passed;
        via_count = 0;
        for (uint32_t i = 0; i < rule->member_count; i++) {
            ff_import_member member = rule->members[i];
            via_count += member.role == FF_VIA_NODE || member.role == FF_VIA_WAY;
            if (is_passed[i]) {
                continue;
            }
            if (member.role == FF_VIA_NODE) {
                const ff_import_node *node = ff_osm_find_node(rule->osm, member.id);
                uint32_t end = ff_link_end(rule->graph, driven->links[driven->count - 1]);
                is_passed[i] = node != NULL && node->junction == end;
            } else if (member.role == FF_VIA_WAY) {
                while (extend_along(rule, ff_osm_find_way(rule->osm, member.id), driven)) {
                    is_passed[i] = true;
                }
            }
            passed += is_passed[i];
        }
    }
    return via_count > 0 && passed == via_count;
}

/* Returns whether exactly one path leads from one way, through the vias, to the other. */
static bool trace(const relation *rule, int64_t from_id, int64_t to_id, path *out) {
    const ff_import_way *from = ff_osm_find_way(rule->osm, from_id);
    const ff_import_way *to = ff_osm_find_way(rule->osm, to_id);
    uint32_t found = 0;
    for (uint32_t i = 0; from != NULL && i < 2 * from->segment_count; i++) {
        path driven = {.links = {ff_link(from->first_segment, FF_FORWARD) + i}, .count = 1};
        if (!ff_link_is_open(rule->graph, driven.links[0]) || !pass_vias(rule, &driven)) {
            continue;
        }
        ff_members exits = exits_after(rule, &driven);
        for (const uint32_t *link = exits.begin; link < exits.end; link++) {
            if (is_on_way(to, *link) && ff_link_is_open(rule->graph, *link)) {
                *out = driven;
                out->links[out->count++] = *link;
                found++;
            }
        }
    }
    return found == 1;
}

/* no_entry has several ways to come from, and no_exit several to go to. */
static void add_relation(ff_restrictions *restrictions, const relation *rule,
                         ff_restriction_kind kind) {
    const ff_import_member *end = rule->members + rule->member_count;
    for (const ff_import_member *from = rule->members; from < end; from++) {
        for (const ff_import_member *to = rule->members; to < end; to++) {
            path driven;
            if (from->role == FF_FROM_WAY && to->role == FF_TO_WAY &&
                trace(rule, from->id, to->id, &driven)) {
                add_path(restrictions, &driven, kind);
            }
        }
    }
}

ff_restrictions *ff_restrictions_create(const ff_osm *osm, const ff_graph *graph,
                                        const ff_groups *exits) {
    ff_restrictions *restrictions = g_new(ff_restrictions, 1);
    restrictions->states = g_array_new(false, false, sizeof(state));
    restrictions->steps = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (uint32_t link = 0; link < 2 * graph->segment_count; link++) {
        add_state(restrictions, link);
    }
    for (guint i = 0; i < osm->restrictions->len; i++) {
        ff_import_restriction read = g_array_index(osm->restrictions, ff_import_restriction, i);
        if (read.member_count > 0 && read.member_count <= MEMBERS_MAX) {
            relation rule = {osm, graph, exits,
                             &g_array_index(osm->members, ff_import_member, read.first_member),
                             read.member_count};
            add_relation(restrictions, &rule, read.kind);
        }
    }
    return restrictions;
}

void ff_restrictions_destroy(ff_restrictions *restrictions) {
    g_array_unref(restrictions->states);
    g_hash_table_unref(restrictions->steps);
    g_free(restrictions);
}

uint32_t ff_restrictions_state_count(const ff_restrictions *restrictions) {
    return restrictions->states->len;
}

uint32_t ff_restrictions_link(const ff_restrictions *restrictions, uint32_t number) {
    return state_at(restrictions, number)->link;
}

uint32_t ff_restrictions_follow(ff_restrictions *restrictions, uint32_t number, uint32_t link) {
    bool is_banned = false;
    /* The steps that the state and its suffixes take form the next state's chain of suffixes. */
    uint32_t next = FF_NONE;
    uint32_t *chain_end = &next;
    for (uint32_t at = number; at != FF_NONE; at = state_at(restrictions, at)->suffix) {
        const step *taken = find_step(restrictions, at, link);
        is_banned |= taken != NULL && taken->is_banned;
        is_banned |= state_at(restrictions, at)->is_directed && !(taken && taken->is_required);
        if (taken != NULL && taken->next != FF_NONE) {
            *chain_end = taken->next;
            chain_end = &state_at(restrictions, taken->next)->suffix;
        }
    }
    *chain_end = link;
    return is_banned ? FF_NONE : next;
}
