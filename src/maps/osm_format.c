#include "maps/osm_format.h"

#include "base/check.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static const struct {
    const char *magic, *problem;
} other_formats[] = {
    {"\x1f\x8b", "is compressed with gzip; unpack it with gunzip"},
    {"BZh", "is compressed with bzip2; unpack it with bunzip2"},
    {"\xfd\x37zXZ", "is compressed with xz; unpack it with unxz"},
    {"\x28\xb5\x2f\xfd", "is compressed with zstd; unpack it with unzstd"},
    {"PK\x03\x04", "is a zip archive; unpack the .osm.pbf or .osm file from it with unzip"},
    {"\xff\xe0\x04o5m", "is in the o5m format; convert it with `osmium cat MAP -o new.osm.pbf`"},
    {"version https://git-lfs", "is a Git LFS pointer; fetch the map with `git lfs pull`"},
};

/* Field numbers from the format's fileformat.proto. */
enum { HEADER_DATA_SIZE = 3 };
static const char *const blob_compressions[] = {
    [4] = "LZMA", [5] = "bzip2", [6] = "LZ4", [7] = "zstd"};

typedef struct {
    const uint8_t *next, *end;
} span;

typedef struct {
    uint64_t number, value;
} field;

static bool read_varint(span *in, uint64_t *out) {
    *out = 0;
    for (unsigned shift = 0; shift < 64 && in->next < in->end; shift += 7) {
        *out |= (uint64_t)(*in->next & 0x7f) << shift;
        if (*in->next++ < 0x80) {
            return true;
        }
    }
    return false;
}

static bool split_off(span *in, uint64_t size, span *out) {
    if (size > (uint64_t)(in->end - in->next)) {
        return false;
    }
    *out = (span){in->next, in->next + size};
    in->next += size;
    return true;
}

/* Reads a Protocol Buffers number, or skips a string. A PBF's framing has nothing else. */
static bool read_field(span *in, field *out) {
    enum { WIRE_STRING = 2 };
    uint64_t key;
    span skipped;
    if (!read_varint(in, &key) || !read_varint(in, &out->value)) {
        return false;
    }
    out->number = key >> 3;
    return (key & 7) != WIRE_STRING || split_off(in, out->value, &skipped);
}

/* A block is the length of its header, the header, and a blob whose length the header gives. */
static bool read_block(span *file, span *blob) {
    span length, header;
    uint32_t header_size;
    if (!split_off(file, sizeof header_size, &length)) {
        return false;
    }
    memcpy(&header_size, length.next, sizeof header_size);
    if (!split_off(file, GUINT32_FROM_BE(header_size), &header)) {
        return false;
    }
    for (field read; read_field(&header, &read);) {
        if (read.number == HEADER_DATA_SIZE) {
            return split_off(file, read.value, blob);
        }
    }
    return false;
}

/* ReadOSM gives one and the same error for a cut file and for a compression that it lacks. */
static ff_status check_blocks(span file, ff_error *error) {
    while (file.next < file.end) {
        span blob;
        if (!read_block(&file, &blob)) {
            return FF_FAIL(error, FF_BAD_FILE,
                           "the file is cut short or damaged; download or copy it again");
        }
        for (field read; read_field(&blob, &read);) {
            if (read.number < G_N_ELEMENTS(blob_compressions) && blob_compressions[read.number]) {
                return FF_FAIL(error, FF_BAD_FILE,
                               "the file's blocks are compressed with %s, and only zlib is "
                               "supported; rewrite it with `osmium cat MAP -o new.osm.pbf`",
                               blob_compressions[read.number]);
            }
        }
    }
    return FF_OK;
}

static bool holds_early(const char *bytes, size_t size, size_t limit, const char *text,
                        size_t length) {
    return memmem(bytes, MIN(size, limit), text, length) != NULL;
}

ff_status ff_osm_format_of(const char *bytes, size_t size, ff_osm_format *out, ff_error *error) {
    if (size == 0) {
        return FF_FAIL(error, FF_BAD_FILE, "the file is empty; download or copy it again");
    }
    FF_CHECK(bytes != NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(other_formats); i++) {
        size_t length = strlen(other_formats[i].magic);
        if (holds_early(bytes, size, length, other_formats[i].magic, length)) {
            return FF_FAIL(error, FF_BAD_FILE, "the file %s", other_formats[i].problem);
        }
    }
    if (holds_early(bytes, size, 32, "OSMHeader", strlen("OSMHeader"))) {
        *out = FF_OSM_PBF;
        return check_blocks((span){(const uint8_t *)bytes, (const uint8_t *)bytes + size}, error);
    }
    static const char utf8[] = "<osm", utf16[] = "<\0o\0s\0m";
    if (holds_early(bytes, size, 65536, utf8, sizeof utf8 - 1) ||
        holds_early(bytes, size, 65536, utf16, sizeof utf16 - 1)) {
        *out = FF_OSM_XML;
        return FF_OK;
    }
    return FF_FAIL(error, FF_BAD_FILE,
                   "the file is not OpenStreetMap data; use an .osm.pbf or .osm extract");
}
