/* The reply to a search for nearby cars. It is the most frequent one and 100 numbers long, so it is
 * spelled out by hand. */
#include "api/blur.h"
#include "api/writers.h"
#include "base/check.h"
#include "base/order.h"
#include "wire/spelling.h"

/* A UUID, in the pieces that strcspn() takes. It may well lie in two cache lines. */
enum { ID_BYTES_READ = 47 };
enum { KEYS_ROOM = 80, CAR_ROOM = KEYS_ROOM + 4 * FF_NUMBER_ROOM + 2 * FF_ID_MAX };

/* No valid name needs escaping, and one that does is cut short. */
static char *spell_name(char *at, const char *name, size_t length_max) {
    size_t length = strcspn(name, "\"\\");
    return ff_spell_bytes(at, name, MIN(length, length_max));
}

/* What a car's text is likely to share with the last one's. Starts zeroed. */
typedef struct {
    ff_stem lat, lng;
    const char *product;
    size_t ending_length;
    char ending[FF_NAME_MAX + 16];
} precedent;

static void set_product(precedent *last, const char *product) {
    char *end = spell_name(FF_SPELL(last->ending, ",\"product\":\""), product, FF_NAME_MAX);
    last->ending_length = (size_t)(FF_SPELL(end, "\"},") - last->ending);
    last->product = product;
}

/* From the latitude's value on, and with a comma behind it. */
G_ALWAYS_INLINE static inline char *spell_car(char *at, precedent *last, const ff_car *car,
                                              ff_point point, double distance_m) {
    at = ff_spell_degrees(at, &last->lat, point.lat);
    at = ff_spell_degrees(FF_SPELL(at, ",\"lng\":"), &last->lng, point.lng);
    at = FF_SPELL(at, ",\"heading\":");
    size_t heading = (size_t)car->pose.heading;
    at = heading < 360 ? ff_spell_small(at, heading) : FF_SPELL(at, "null");
    at = ff_spell_tenths(FF_SPELL(at, ",\"distance_m\":"), distance_m);
    if (car->product != last->product) {
        set_product(last, car->product);
    }
    memcpy(at, last->ending, sizeof last->ending);
    return at + last->ending_length;
}

static char *spell_exact(char *at, const ff_car *cars, size_t count) {
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(cars[i].driver_id);
        __builtin_prefetch(cars[i].driver_id + ID_BYTES_READ);
    }
    precedent last = {0};
    for (const ff_car *car = cars; car < cars + count; car++) {
        at = FF_SPELL(spell_name(FF_SPELL(at, "{\"driver_id\":\""), car->driver_id, FF_ID_MAX),
                      "\",\"lat\":");
        at = spell_car(at, &last, car, car->pose.point, car->distance_m);
    }
    return at;
}

/* Lists places by distance, and equals as they come. What the rough order leaves for the insertion
 * sort is little, as blurring moves no car far. */
static void order_by_distance(const double *distances_m, size_t count, uint16_t *order) {
    float keys[FF_ORDER_MAX];
    size_t rough = MIN(count, FF_ORDER_MAX);
    for (size_t i = 0; i < rough; i++) {
        keys[i] = (float)distances_m[i];
    }
    ff_order_roughly(keys, rough, order);
    for (size_t i = 0; i < count; i++) {
        uint16_t place = i < rough ? order[i] : (uint16_t)i;
        size_t at = i;
        for (; at > 0 && distances_m[order[at - 1]] > distances_m[place]; at--) {
            order[at] = order[at - 1];
        }
        order[at] = place;
    }
}

static char *spell_blurred(char *at, const ff_question *question, const ff_car *cars,
                           size_t count) {
    if (count == 0) {
        return at;
    }
    ff_point exact[FF_NEARBY_MAX], points[FF_NEARBY_MAX];
    double distances_m[FF_NEARBY_MAX];
    uint16_t order[FF_NEARBY_MAX];
    for (size_t i = 0; i < count; i++) {
        exact[i] = cars[i].pose.point;
    }
    ff_blur(exact, count, points);
    ff_distances_m(question->nearby.from, points, count, distances_m);
    order_by_distance(distances_m, count, order);
    precedent last = {0};
    for (size_t i = 0; i < count && distances_m[order[i]] <= question->nearby.radius_m; i++) {
        size_t place = order[i];
        at = spell_car(FF_SPELL(at, "{\"lat\":"), &last, &cars[place], points[place],
                       distances_m[place]);
    }
    return at;
}

void ff_write_cars(ff_draft *draft, const ff_question *question, const ff_message *message) {
    const ff_car *cars = message->cars.items;
    size_t count = message->cars.count;
    FF_CHECK(count <= FF_NEARBY_MAX);
    char *at = ff_draft_reserve(draft, (count + 1) * CAR_ROOM);
    at = FF_SPELL(at, "{\"drivers\":[");
    at = question->subject.role == FF_OPERATOR ? spell_exact(at, cars, count)
                                               : spell_blurred(at, question, cars, count);
    at -= at[-1] == ',';
    ff_draft_end_at(draft, FF_SPELL(at, "]}"));
}
