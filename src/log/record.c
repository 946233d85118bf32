#include "log/record.h"

#include "base/check.h"
#include "wire/event.h"
#include "wire/json.h"
#include "wire/spelling.h"

enum { UNITS_PER_DEGREE = 10000000 }; /* About a centimetre. */

/* A record of pings is this, the city's name, and then each ping. */
typedef struct {
    int64_t received_ms;
    uint32_t count, city_length;
} run_head;

/* The driver's id follows it, with its NUL. */
typedef struct {
    int64_t ts_ms;
    int32_t lat, lng;
    ff_heading heading;
    uint8_t verdict, id_length;
} __attribute__((packed)) packed_ping;

typedef struct {
    ff_change_place place;
    ff_change change;
} event_record;
const size_t ff_event_record_size = sizeof(event_record);

static char *pack_ping(char *out, const ff_ping *ping, uint8_t verdict) {
    packed_ping *packed = (packed_ping *)out;
    *packed = (packed_ping){.ts_ms = ping->ts_ms,
                            .lat = (int32_t)lrint(ping->pose.point.lat * UNITS_PER_DEGREE),
                            .lng = (int32_t)lrint(ping->pose.point.lng * UNITS_PER_DEGREE),
                            .heading = ping->pose.heading,
                            .verdict = verdict,
                            .id_length = (uint8_t)strlen(ping->driver_id.text)};
    /* The whole array is quicker to copy than its text, and the next ping overwrites the rest. */
    return (char *)memcpy(packed + 1, &ping->driver_id, sizeof(ff_id)) + packed->id_length + 1;
}

size_t ff_ping_record_pack(char *out, size_t room, ff_ping_run *run) {
    run_head head = {.received_ms = run->received_ms, .city_length = (uint32_t)strlen(run->city)};
    FF_CHECK(head.city_length <= FF_NAME_MAX);
    size_t size = sizeof head + head.city_length;
    for (; head.count < run->count && size + sizeof(packed_ping) + sizeof(ff_id) <= room;
         head.count++) {
        size = pack_ping(out + size, &run->pings[head.count], run->verdicts[head.count]) - out;
    }
    run->count = head.count;
    if (head.count == 0) {
        return 0;
    }
    /* For the next lone ping, or releasing the queue's lock would wait for this memory. */
    __builtin_prefetch(out + MIN(size + 64, room), 1);
    __builtin_prefetch(out + MIN(size + 128, room), 1);
    memcpy(mempcpy(out, &head, sizeof head), run->city, head.city_length);
    return size;
}

size_t ff_event_record_pack(char *out, const char *city, const ff_group *group, size_t index) {
    event_record record = {ff_change_place_of(city, group, index), group->changes[index]};
    memcpy(out, &record, sizeof record);
    return sizeof record;
}

/* A ping's line is put together by hand because there may be a million a second. None of its
 * strings needs escaping. Each of these returns the new end of the text. */

static char *put_triple(char *end, uint64_t value) {
    return (char *)memcpy(end, ff_triples[value % 1000], sizeof ff_triples[0]) + 3;
}

static char *put_magnitude(char *end, uint64_t value) {
    uint16_t triples[7];
    size_t count = 0;
    for (; value >= 1000; value /= 1000) {
        triples[count++] = (uint16_t)(value % 1000);
    }
    for (end = ff_spell_small(end, (uint32_t)value); count > 0; count--) {
        end = put_triple(end, triples[count - 1]);
    }
    return end;
}

static char *put_integer(char *end, int64_t value) {
    *end = '-';
    return put_magnitude(end + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static char *put_degrees(char *end, int32_t units) {
    uint32_t whole = abs(units) / UNITS_PER_DEGREE, fraction = abs(units) % UNITS_PER_DEGREE;
    *end = '-';
    end = FF_SPELL(ff_spell_small(end + (units < 0), whole), ".");
    *end++ = (char)('0' + fraction / 1000000);
    return put_triple(put_triple(end, fraction / 1000), fraction);
}

static char *put_fix(char *end, const packed_ping *ping) {
    end = put_degrees(FF_SPELL(end, "\",\"lat\":"), ping->lat);
    end = put_degrees(FF_SPELL(end, ",\"lng\":"), ping->lng);
    end = FF_SPELL(end, ",\"heading\":");
    end = ping->heading == FF_NO_HEADING ? FF_SPELL(end, "null")
                                         : ff_spell_small(end, (uint32_t)ping->heading % 1000);
    end = FF_SPELL(end, ",\"ts_ms\":");
    return ping->ts_ms == 0 ? FF_SPELL(end, "null") : put_integer(end, ping->ts_ms);
}

static char *put_tail(char *end, run_head head, const char *city, uint8_t verdict) {
    end = put_integer(FF_SPELL(end, ",\"received_ms\":"), head.received_ms);
    end = stpcpy(FF_SPELL(end, ",\"verdict\":\""), ff_ping_verdict_names[verdict]);
    return FF_SPELL(mempcpy(FF_SPELL(end, "\",\"city\":\""), city, head.city_length), "\"}");
}

static size_t deliver_pings(const char *record, ff_log_sink *sink) {
    run_head head;
    memcpy(&head, record, sizeof head);
    const char *city = record + sizeof head, *next = city + head.city_length;

    char text[512], tail[128]; /* The tail changes only with the verdict. */
    char *after_key = FF_SPELL(text, "{\"driver_id\":\"");
    size_t tail_length = 0;
    for (int verdict = -1; head.count > 0; head.count--) {
        const packed_ping *ping = (const packed_ping *)next;
        const char *id = (const char *)(ping + 1);
        if (ping->verdict != verdict) {
            verdict = ping->verdict;
            tail_length = put_tail(tail, head, city, ping->verdict) - tail;
        }
        /* As in packing, whole arrays are copied. */
        memcpy(after_key, id, FF_ID_MAX);
        char *end = (char *)memcpy(put_fix(after_key + ping->id_length, ping), tail, sizeof tail) +
                    tail_length;
        sink->add(sink, FF_LOG_PINGS, (ff_log_line){id, text, (size_t)(end - text)});
        next = id + ping->id_length + 1;
    }
    return (size_t)(next - record);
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
    return series == FF_LOG_PINGS ? deliver_pings(record, sink) : deliver_event(record, sink);
}
