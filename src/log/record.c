#include "log/record.h"

#include "base/check.h"
#include "wire/event.h"
#include "wire/json.h"

static const int32_t units_per_degree = 10000000; /* About a centimetre. */

/* The city's name and the driver's id follow it, each with its NUL. */
typedef struct {
    int64_t received_ms, ts_ms;
    int32_t lat, lng;
    ff_heading heading;
    uint8_t verdict;
    uint8_t city_size, driver_size;
} ping_record;
_Static_assert(sizeof(ping_record) + FF_NAME_MAX + 1 + sizeof(ff_id) <= FF_PING_RECORD_MAX,
               "a ping's record must fit its stated bound");

typedef struct {
    ff_change_place place;
    ff_change change;
} event_record;
const size_t ff_event_record_size = sizeof(event_record);

size_t ff_ping_record_pack(char *out, const char *city, int64_t now_ms, const ff_ping *ping,
                           uint8_t verdict) {
    size_t city_size = strlen(city) + 1;
    FF_CHECK(city_size <= FF_NAME_MAX + 1);
    ping_record record = {
        .received_ms = now_ms,
        .ts_ms = ping->ts_ms,
        .lat = (int32_t)lrint(ping->pose.point.lat * units_per_degree),
        .lng = (int32_t)lrint(ping->pose.point.lng * units_per_degree),
        .heading = ping->pose.heading,
        .verdict = verdict,
        .city_size = (uint8_t)city_size,
        .driver_size = (uint8_t)(strlen(ping->driver_id.text) + 1),
    };
    memcpy(out, &record, sizeof record);
    memcpy(out + sizeof record, city, city_size);
    /* The whole array is quicker to copy than its text, and the next record overwrites the rest. */
    memcpy(out + sizeof record + city_size, &ping->driver_id, sizeof ping->driver_id);
    return sizeof record + city_size + record.driver_size;
}

size_t ff_event_record_pack(char *out, const char *city, const ff_group *group, size_t index) {
    event_record record = {ff_change_place_of(city, group, index), group->changes[index]};
    memcpy(out, &record, sizeof record);
    return sizeof record;
}

/* A ping's line is put together by hand because there may be a million a second. None of its
 * strings needs escaping. Each of these returns the new end of the text. */

#define PUT(end, literal) ((char *)mempcpy(end, literal, sizeof(literal) - 1))

static char *put_digits(char *end, uint64_t value, size_t count) {
    char *digit = end + count;
    for (; digit - end >= 2; value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        *--digit = (char)('0' + pair % 10);
        *--digit = (char)('0' + pair / 10);
    }
    if (digit > end) {
        *end = (char)('0' + value);
    }
    return end + count;
}

static char *put_integer(char *end, int64_t value) {
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    size_t count = 1;
    for (uint64_t limit = 10; magnitude >= limit; limit *= 10) {
        count++;
    }
    return put_digits(value < 0 ? PUT(end, "-") : end, magnitude, count);
}

static char *put_degrees(char *end, int32_t units) {
    end = put_integer(units < 0 ? PUT(end, "-") : end, abs(units) / units_per_degree);
    return put_digits(PUT(end, "."), abs(units) % units_per_degree, 7);
}

static size_t deliver_ping(const char *packed, ff_log_sink *sink) {
    ping_record ping;
    memcpy(&ping, packed, sizeof ping);
    const char *city = packed + sizeof ping;
    const char *driver = city + ping.city_size;

    char text[512];
    char *end = stpcpy(PUT(text, "{\"driver_id\":\""), driver);
    end = put_degrees(PUT(end, "\",\"lat\":"), ping.lat);
    end = put_degrees(PUT(end, ",\"lng\":"), ping.lng);
    end = PUT(end, ",\"heading\":");
    end = ping.heading == FF_NO_HEADING ? PUT(end, "null") : put_integer(end, ping.heading);
    end = PUT(end, ",\"ts_ms\":");
    end = ping.ts_ms == 0 ? PUT(end, "null") : put_integer(end, ping.ts_ms);
    end = put_integer(PUT(end, ",\"received_ms\":"), ping.received_ms);
    end = stpcpy(PUT(end, ",\"verdict\":\""), ff_ping_verdict_names[ping.verdict]);
    end = stpcpy(PUT(end, "\",\"city\":\""), city);
    end = PUT(end, "\"}");

    sink->add(sink, FF_LOG_PINGS, (ff_log_line){driver, text, (size_t)(end - text)});
    return sizeof ping + ping.city_size + ping.driver_size;
}

static size_t deliver_event(const char *packed, ff_log_sink *sink) {
    event_record record;
    memcpy(&record, packed, sizeof record);
    ff_event event = ff_event_of_change(&record.change, &record.place);
    size_t length;
    char *text = ff_event_to_json(&event, &length);
    sink->add(sink, FF_LOG_EVENTS, (ff_log_line){record.change.ride.id.text, text, length});
    free(text);
    ff_event_clear(&event);
    return sizeof record;
}

size_t ff_record_deliver(const char *record, ff_log_series series, ff_log_sink *sink) {
    return series == FF_LOG_PINGS ? deliver_ping(record, sink) : deliver_event(record, sink);
}
