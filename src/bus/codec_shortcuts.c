/* Pings and nearby cars, field by field. They are nearly all that the bus carries, and a walk
 * through their tables costs several times as much. */
#include "bus/codec_format.h"

enum { POINT_BYTES = 2 * (1 + sizeof(double)), HEADING_MAX = 359 };

static inline uint8_t key_of(int tag, int wire) {
    return (uint8_t)(tag << WIRE_BITS | wire);
}

/* Writing. */

static inline uint8_t *write_text(uint8_t *to, int tag, const char *text, size_t length) {
    to[0] = key_of(tag, WIRE_SIZED);
    to[1] = (uint8_t)length;
    memcpy(to + 2, text, length);
    return to + 2 + length;
}

static inline uint8_t *write_real(uint8_t *to, int tag, double real) {
    uint64_t bits = GUINT64_TO_LE(LOAD(uint64_t, &real));
    if (bits == 0) {
        return to;
    }
    *to = key_of(tag, WIRE_EIGHT_BYTES);
    memcpy(to + 1, &bits, sizeof bits);
    return to + 1 + sizeof bits;
}

static inline uint8_t *write_signed(uint8_t *to, int tag, int64_t number) {
    if (number == 0) {
        return to;
    }
    *to = key_of(tag, WIRE_VARINT);
    return to + 1 + write_varint(to + 1, zigzag((uint64_t)number, sizeof number));
}

/* A zero would be left out. */
static inline bool has_whole_point(const ff_pose *pose) {
    return pose->point.lat != 0 && pose->point.lng != 0;
}

static inline uint8_t *write_pose(uint8_t *to, int tag, const ff_pose *pose) {
    to[0] = key_of(tag, WIRE_SIZED);
    to[2] = key_of(1, WIRE_SIZED);
    to[3] = POINT_BYTES;
    uint8_t *end = write_real(to + 4, 1, pose->point.lat);
    end = write_real(end, 2, pose->point.lng);
    end = write_signed(end, 2, pose->heading);
    to[1] = (uint8_t)(end - (to + 2));
    return end;
}

static uint8_t *write_ping(uint8_t *to, const void *item) {
    const ff_ping *ping = item;
    if (!ff_id_is_set(&ping->driver_id) || !has_whole_point(&ping->pose)) {
        return NULL;
    }
    to = write_text(to, 1, ping->driver_id.text, strnlen(ping->driver_id.text, FF_ID_MAX));
    return write_signed(write_pose(to, 2, &ping->pose), 3, ping->ts_ms);
}

static uint8_t *write_car(uint8_t *to, const void *item) {
    const ff_car *car = item;
    size_t id_length = car->driver_id != NULL ? strlen(car->driver_id) : SIZE_MAX;
    size_t product_length = car->product != NULL ? strlen(car->product) : SIZE_MAX;
    if (id_length > FF_ID_MAX || product_length > FF_NAME_MAX || !has_whole_point(&car->pose)) {
        return NULL;
    }
    to = write_text(to, 1, car->driver_id, id_length);
    to = write_text(to, 2, car->product, product_length);
    return write_real(write_pose(to, 3, &car->pose), 4, car->distance_m);
}

/* Reading. */

static inline bool take_key(reader *in, int tag, int wire) {
    bool is_next = in->at < in->end && *in->at == key_of(tag, wire);
    in->at += is_next;
    return is_next;
}

static inline bool read_sized(reader *in, int tag, reader *out) {
    return take_key(in, tag, WIRE_SIZED) && get_sized(in, out);
}

/* A number that is missing is zero, and what is there instead is left for the next to read. */
static inline bool read_real(reader *in, int tag, double *out) {
    uint64_t bits = 0;
    bool is_whole = !take_key(in, tag, WIRE_EIGHT_BYTES) || get_eight_bytes(in, &bits);
    *out = LOAD(double, &bits);
    return is_whole;
}

static inline bool read_signed(reader *in, int tag, int64_t *out) {
    uint64_t sent = 0;
    bool is_whole = !take_key(in, tag, WIRE_VARINT) || get_varint(in, &sent);
    *out = (int64_t)unzigzag(sent);
    return is_whole;
}

static inline bool read_pose(reader *in, int tag, ff_pose *out) {
    reader pose, point;
    int64_t heading;
    if (!read_sized(in, tag, &pose) || !read_sized(&pose, 1, &point) ||
        !read_real(&point, 1, &out->point.lat) || !read_real(&point, 2, &out->point.lng) ||
        !read_signed(&pose, 2, &heading)) {
        return false;
    }
    out->heading = (ff_heading)heading;
    return left(point) == 0 && left(pose) == 0 && fabs(out->point.lat) <= 90 &&
           fabs(out->point.lng) <= 180 && heading >= FF_NO_HEADING && heading <= HEADING_MAX;
}

static bool read_ping(reader in, void *item, G_GNUC_UNUSED char **texts) {
    reader id;
    ff_pose pose;
    int64_t ts_ms;
    if (!read_sized(&in, 1, &id) || left(id) > FF_ID_MAX || !is_ascii(id) ||
        !read_pose(&in, 2, &pose) || !read_signed(&in, 3, &ts_ms) || left(in) > 0) {
        return false;
    }
    ff_ping *ping = item;
    memcpy(ping->driver_id.text, id.at, left(id));
    ping->pose = pose;
    ping->ts_ms = ts_ms;
    return true;
}

static inline const char *keep_text(reader text, char **texts) {
    const char *kept = memcpy(*texts, text.at, left(text));
    *texts += left(text) + 1;
    return kept;
}

static bool read_car(reader in, void *item, char **texts) {
    reader id, product;
    ff_pose pose;
    double distance_m;
    if (!read_sized(&in, 1, &id) || !read_sized(&in, 2, &product) || !is_ascii(id) ||
        !is_ascii(product) || !read_pose(&in, 3, &pose) || !read_real(&in, 4, &distance_m) ||
        !isfinite(distance_m) || left(in) > 0) {
        return false;
    }
    ff_car *car = item;
    car->driver_id = keep_text(id, texts);
    car->product = keep_text(product, texts);
    car->pose = pose;
    car->distance_m = distance_m;
    return true;
}

const ff_shortcut ff_ping_shortcut = {write_ping, read_ping, .has_strings = false};
const ff_shortcut ff_car_shortcut = {write_car, read_car, .has_strings = true};
