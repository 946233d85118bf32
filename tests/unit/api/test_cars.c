#include "api/blur.h"
#include "api/writers.h"
#include "base/random.h"
#include "wire/json.h"

#include "testing.h"

#include <stdlib.h>

static const char LONGEST_ID[] = "0123456789012345678901234567890123456789012345678901234567890123";
static const char LONGEST_PRODUCT[] = "01234567890123456789012345678901";

static int nearest_then_first(const void *a, const void *b) {
    const ff_car *left = *(ff_car *const *)a, *right = *(ff_car *const *)b;
    int order = (left->distance_m > right->distance_m) - (left->distance_m < right->distance_m);
    return order != 0 ? order : (left > right) - (left < right);
}

/* The plain way: one car at a time, into a document. It blurs the cars in place. */
static void add_cars(ff_draft *draft, const ff_question *question, ff_car *cars, size_t count) {
    bool is_exact = question->subject.role == FF_OPERATOR;
    ff_car *shown[FF_NEARBY_MAX];
    for (size_t i = 0; i < count; i++) {
        shown[i] = &cars[i];
        if (!is_exact) {
            ff_point exact = cars[i].pose.point;
            ff_blur(&exact, 1, &cars[i].pose.point);
            cars[i].distance_m = ff_distance_m(question->nearby.from, cars[i].pose.point);
        }
    }
    if (!is_exact) {
        qsort(shown, count, sizeof(ff_car *), nearest_then_first);
    }
    yyjson_mut_val *list = yyjson_mut_obj_add_arr(draft->doc, draft->root, "drivers");
    for (size_t i = 0; i < count; i++) {
        if (!is_exact && shown[i]->distance_m > question->nearby.radius_m) {
            continue;
        }
        yyjson_mut_val *item = yyjson_mut_arr_add_obj(draft->doc, list);
        if (is_exact) {
            yyjson_mut_obj_add_str(draft->doc, item, "driver_id", shown[i]->driver_id);
        }
        ff_json_add_pose(draft->doc, item, shown[i]->pose);
        yyjson_mut_obj_add_real(draft->doc, item, "distance_m",
                                rint(shown[i]->distance_m * 10) / 10);
        yyjson_mut_obj_add_str(draft->doc, item, "product", shown[i]->product);
    }
}

static ff_car car_near(ff_random *random, ff_point from, double spread_m) {
    ff_point point = ff_point_moved(from, ff_random_between(random, 0, 360),
                                    ff_random_between(random, 0, spread_m));
    if (ff_random_chance(random, 0.7)) {
        point = (ff_point){rint(point.lat * 1e6) / 1e6, rint(point.lng * 1e6) / 1e6};
    }
    return (ff_car){.driver_id = &LONGEST_ID[ff_random_below(random, FF_ID_MAX)],
                    .product = ff_random_chance(random, 0.7) ? LONGEST_PRODUCT : "xl",
                    .pose = {point, (ff_heading)((int)ff_random_below(random, 361) - 1)},
                    .distance_m = ff_distance_m(from, point)};
}

TEST(the_reply_is_to_the_letter_what_a_document_would_be) {
    static const size_t counts[] = {0, 1, 7, 8, 20, 64, 65, FF_NEARBY_MAX};
    static ff_car cars[FF_NEARBY_MAX];
    ff_random random = ff_random_seeded(1);
    yyjson_alc *memory = yyjson_alc_dyn_new();
    for (size_t round = 0; round < 400; round++) {
        ff_point from = {ff_random_between(&random, -90, 90),
                         ff_random_between(&random, -180, 180)};
        double spread_m = pow(10, ff_random_between(&random, 1, 7));
        size_t count = counts[round % G_N_ELEMENTS(counts)];
        for (size_t i = 0; i < count; i++) {
            cars[i] = car_near(&random, from, spread_m);
        }
        ff_question question = {.subject.role =
                                    ff_random_chance(&random, 0.5) ? FF_OPERATOR : FF_RIDER,
                                .nearby = {from, spread_m * ff_random_between(&random, 0, 3)}};
        ff_draft spelled = ff_draft_start(memory), built = ff_draft_start(memory);
        ff_write_cars(&spelled, &question, &(ff_message){.cars = {.items = cars, .count = count}});
        add_cars(&built, &question, cars, count);
        ff_text text = ff_draft_text(&spelled), expected = ff_draft_text(&built);
        assert_int_equal(text.length, expected.length);
        assert_memory_equal(text.text, expected.text, text.length);
        ff_draft_clear(&spelled);
        ff_draft_clear(&built);
    }
    yyjson_alc_dyn_free(memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reply_is_to_the_letter_what_a_document_would_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
