#include "maps/osm_reader.h"

#include "maps/osm_format.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <readosm.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OBJECTS_PER_REPORT = 1 << 16 };

static const char *const suffixes[] = {[FF_OSM_XML] = ".osm", [FF_OSM_PBF] = ".pbf"};

typedef struct {
    ff_osm *osm;
    ff_progress *progress;
    GHashTable *deleted[3]; /* Sets of ids, by type of object. */
    uint64_t counts[3];
    GArray *tags, *refs, *members; /* Of the object in hand. */
} reader;

/* Notes the object whose start tag runs from `tag` to `end`. */
static void note_deleted(reader *in, const char *tag, const char *end) {
    static const char *const openings[] = {
        [FF_OSM_NODE] = "<node", [FF_OSM_WAY] = "<way", [FF_OSM_RELATION] = "<relation"};
    g_autofree char *text = g_strdelimit(g_strndup(tag, end - tag), "\t\r\n\"'", ' ');
    const char *attribute = strstr(text, " id=");
    for (size_t type = 0; attribute != NULL && type < G_N_ELEMENTS(openings); type++) {
        if (g_str_has_prefix(text, openings[type])) {
            int64_t id = g_ascii_strtoll(attribute + strlen(" id="), NULL, 10);
            g_hash_table_add(in->deleted[type], g_memdup2(&id, sizeof id));
        }
    }
}

/* Editors keep what was deleted in the file, under a mark that ReadOSM does not pass on. */
static void find_deleted(reader *in, const char *xml, size_t size) {
    static const char *const marks[] = {"action='delete'", "action=\"delete\"", "visible='false'",
                                        "visible=\"false\""};
    const char *end = xml + size;
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        const char *mark;
        for (const char *rest = xml;
             (mark = memmem(rest, end - rest, marks[i], strlen(marks[i])));) {
            const char *tag = memrchr(rest, '<', mark - rest);
            rest = memchr(mark, '<', end - mark);
            if (rest == NULL) {
                break;
            }
            if (tag != NULL) {
                note_deleted(in, tag, rest);
            }
        }
    }
}

/* Counts an object and copies its tags. Returns false if it was deleted. */
static bool admit(reader *in, int type, int64_t id, const readosm_tag *tags, int tag_count) {
    in->counts[type]++;
    uint64_t total = in->counts[FF_OSM_NODE] + in->counts[FF_OSM_WAY] + in->counts[FF_OSM_RELATION];
    if (total % OBJECTS_PER_REPORT == 1) {
        ff_progress_report(in->progress, "reading the map", total - 1, 0);
    }
    g_array_set_size(in->tags, 0);
    for (int i = 0; i < tag_count; i++) {
        if (tags[i].key != NULL && tags[i].value != NULL) {
            g_array_append_vals(in->tags, &(ff_osm_tag){tags[i].key, tags[i].value}, 1);
        }
    }
    return !g_hash_table_contains(in->deleted[type], &id);
}

static int on_node(const void *context, const readosm_node *node) {
    reader *in = (reader *)context;
    if (admit(in, FF_OSM_NODE, node->id, node->tags, node->tag_count)) {
        ff_osm_add_node(in->osm, node->id, (ff_point){node->latitude, node->longitude},
                        (const void *)in->tags->data, in->tags->len);
    }
    return READOSM_OK;
}

static int on_way(const void *context, const readosm_way *way) {
    reader *in = (reader *)context;
    if (admit(in, FF_OSM_WAY, way->id, way->tags, way->tag_count)) {
        g_array_set_size(in->refs, way->node_ref_count);
        for (int i = 0; i < way->node_ref_count; i++) {
            g_array_index(in->refs, int64_t, i) = way->node_refs[i];
        }
        ff_osm_add_way(in->osm, way->id, (const void *)in->refs->data, in->refs->len,
                       (const void *)in->tags->data, in->tags->len);
    }
    return READOSM_OK;
}

static int on_relation(const void *context, const readosm_relation *relation) {
    reader *in = (reader *)context;
    if (admit(in, FF_OSM_RELATION, relation->id, relation->tags, relation->tag_count)) {
        g_array_set_size(in->members, relation->member_count);
        for (int i = 0; i < relation->member_count; i++) {
            const readosm_member *member = &relation->members[i];
            g_array_index(in->members, ff_osm_member, i) = (ff_osm_member){
                .type = member->member_type == READOSM_MEMBER_NODE  ? FF_OSM_NODE
                        : member->member_type == READOSM_MEMBER_WAY ? FF_OSM_WAY
                                                                    : FF_OSM_RELATION,
                .id = member->id,
                .role = member->role,
            };
        }
        ff_osm_add_relation(in->osm, (const void *)in->members->data, in->members->len,
                            (const void *)in->tags->data, in->tags->len);
    }
    return READOSM_OK;
}

static ff_status parse(reader *in, const char *path, ff_osm_format format, ff_error *error) {
    const void *file = NULL;
    int result = readosm_open(path, &file);
    if (result == READOSM_OK) {
        result = readosm_parse(file, in, on_node, on_way, on_relation);
    }
    readosm_close(file);
    if (result == READOSM_XML_ERROR) {
        return FF_FAIL(error, FF_BAD_FILE,
                       "the file is cut short or is not well-formed XML; download or save it "
                       "again, or find the fault with `xmllint --noout`");
    }
    if (result != READOSM_OK) {
        return FF_FAIL(error, FF_BAD_FILE,
                       "the file is damaged (ReadOSM error %d); download or copy it again", result);
    }
    if (format == FF_OSM_PBF && in->counts[FF_OSM_NODE] == 0) {
        return FF_FAIL(error, FF_BAD_FILE,
                       "the file has no nodes in the dense form, the only one supported; rewrite "
                       "it with `osmium cat MAP -o new.osm.pbf`");
    }
    return FF_OK;
}

/* ReadOSM goes by a file's suffix, so it is shown a link that has the right one. */
static ff_status parse_by_link(reader *in, const char *path, ff_osm_format format,
                               ff_error *error) {
    g_autofree char *folder = g_dir_make_tmp("flagfall-XXXXXX", NULL);
    g_autofree char *target = realpath(path, NULL);
    g_autofree char *link = folder ? g_strconcat(folder, "/map", suffixes[format], NULL) : NULL;
    ff_status status;
    if (link != NULL && target != NULL && symlink(target, link) == 0) {
        status = parse(in, link, format, error);
        g_unlink(link);
    } else {
        status =
            FF_FAIL(error, FF_IO_FAILED,
                    "cannot make a temporary link to the file (%s); give it a name that ends in %s",
                    g_strerror(errno), suffixes[format]);
    }
    if (folder != NULL) {
        g_rmdir(folder);
    }
    return status;
}

ff_status ff_osm_read(const char *path, GMappedFile *content, ff_osm *osm, ff_progress *progress,
                      ff_error *error) {
    const char *bytes = g_mapped_file_get_contents(content);
    size_t size = g_mapped_file_get_length(content);
    ff_osm_format format;
    FF_TRY(ff_osm_format_of(bytes, size, &format, error));

    g_autoptr(GArray) tags = g_array_new(false, false, sizeof(ff_osm_tag));
    g_autoptr(GArray) refs = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(ff_osm_member));
    reader in = {.osm = osm, .progress = progress, .tags = tags, .refs = refs, .members = members};
    for (size_t type = 0; type < G_N_ELEMENTS(in.deleted); type++) {
        in.deleted[type] = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    }
    if (format == FF_OSM_XML) {
        find_deleted(&in, bytes, size);
    }
    ff_status status = g_str_has_suffix(path, suffixes[format])
                           ? parse(&in, path, format, error)
                           : parse_by_link(&in, path, format, error);
    for (size_t type = 0; type < G_N_ELEMENTS(in.deleted); type++) {
        g_hash_table_unref(in.deleted[type]);
    }
    return status;
}
