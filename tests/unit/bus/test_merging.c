/* Answers that are made of several cities' own. */
#include "bus/exchange.h"
#include "city/vitals.h"

static bool lack_product(runner *r, const ff_command *command) {
    return refuse(r, command, FF_UNKNOWN_PRODUCT);
}

static node *add_scripted_owner(script *all) {
    node *a = add_owner("a");
    for (int city = 0; city < CITY_COUNT; city++) {
        a->runners[city].script = all;
    }
    return a;
}

static bool list_cars(runner *r, const ff_command *command) {
    static const ff_car cars[CITY_COUNT][2] = {
        {{"w", "car", .distance_m = 30}, {"both", "car", .distance_m = 40}},
        {{"e", "car", .distance_m = 10}, {"both", "car", .distance_m = 35}},
        {{"f", "car", .distance_m = 1}, {"g", "car", .distance_m = 2}},
    };
    answer(r, command, &(ff_message){FF_MESSAGE_CARS, .cars = {cars[r->city], 2}});
    return true;
}

static ff_ticket search(node *n, double radius_m, uint32_t limit) {
    return ask(
        n, (ff_command){FF_COMMAND_NEARBY, .nearby = {in_city[WEST], radius_m, limit, "", false}});
}

static void expect_cars(const node *n, ff_ticket ticket, const char *expected) {
    const ff_message *reply = expect_reply(n, ticket, FF_MESSAGE_CARS);
    g_autoptr(GString) ids = g_string_new(NULL);
    for (size_t i = 0; i < reply->cars.count; i++) {
        g_string_append_printf(ids, "%s%s", i > 0 ? " " : "", reply->cars.items[i].driver_id);
    }
    assert_string_equal(ids->str, expected);
}

STORY(nearby_has_the_cars_of_neighbours_within_the_radius) {
    node *a = add_scripted_owner(list_cars);
    expect_cars(a, search(a, 5000, 9), "w both");
    expect_cars(a, search(a, 1e7, 9), "e w both");
    expect_cars(a, search(a, 1e7, 2), "e w");
}

STORY(a_neighbour_that_cannot_answer_is_left_out_of_nearby) {
    node *a = add_scripted_owner(list_cars);
    runner *east = &a->runners[EAST];
    east->script = lack_product;
    expect_cars(a, search(a, 1e7, 9), "w both");
    east->holds_replies = true;
    ff_ticket slow = search(a, 1e7, 9);
    pass_ms(1000);
    expect_cars(a, slow, "w both");
    announce(east, FF_TENURE_LEAVING, 1);
    expect_cars(a, search(a, 1e7, 9), "w both");
}

STORY(nearby_fails_as_its_own_city_does) {
    node *a = add_scripted_owner(list_cars);
    a->runners[WEST].script = lack_product;
    assert_int_equal(failure_of(a, search(a, 1e7, 9)), FF_UNKNOWN_PRODUCT);
}

static size_t cars_in_view;

/* They all stand on one spot, and every city has the first of them. */
static bool show_cars(runner *r, const ff_command *command) {
    ff_viewed_car *cars = g_new(ff_viewed_car, cars_in_view);
    ff_id *ids = g_new(ff_id, cars_in_view);
    for (size_t i = 0; i < cars_in_view; i++) {
        g_snprintf(ids[i].text, sizeof ids[i].text, "%d-%zu", i > 0 ? r->city : 0, i);
        cars[i] = (ff_viewed_car){ids[i].text, .pose.point = in_city[WEST]};
    }
    answer(r, command, &(ff_message){FF_MESSAGE_VIEWED_CARS, .viewed_cars = {cars, cars_in_view}});
    g_free(ids);
    g_free(cars);
    return true;
}

static const ff_command whole_globe = {FF_COMMAND_VIEW, .viewport = {-90, 90, -180, 360}};

static size_t cars_seen(node *n, ff_command view) {
    return expect_reply(n, ask(n, view), FF_MESSAGE_VIEWED_CARS)->viewed_cars.count;
}

STORY(a_view_has_the_cities_that_it_touches_and_their_neighbours) {
    node *a = add_scripted_owner(show_cars);
    cars_in_view = 11;
    assert_int_equal(cars_seen(a, whole_globe), 31);
    assert_int_equal(cars_seen(a, in(EAST, whole_globe)), 11);
    assert_int_equal(cars_seen(a, (ff_command){FF_COMMAND_VIEW, .viewport = {41, 42, -8.75, 0.1}}),
                     21);
    assert_int_equal(cars_seen(a, (ff_command){FF_COMMAND_VIEW, .viewport = {38, 39, 170, 181}}),
                     31);
    assert_int_equal(cars_seen(a, (ff_command){FF_COMMAND_VIEW, .viewport = {38, 39, 170, 170}}),
                     21);
    announce(&a->runners[FAR], FF_TENURE_WAITING, 1);
    assert_int_equal(cars_seen(a, whole_globe), 21);
}

static ff_viewed_cell shown_cell;

static bool show_cell(runner *r, const ff_command *command) {
    answer(r, command, &(ff_message){FF_MESSAGE_VIEWED_CELLS, .viewed_cells = {&shown_cell, 1, 0}});
    return true;
}

STORY(too_many_cars_in_view_are_counted_by_cell) {
    node *a = add_scripted_owner(show_cars);
    cars_in_view = 3001;
    const ff_message *view = expect_reply(a, ask(a, whole_globe), FF_MESSAGE_VIEWED_CELLS);
    assert_int_equal(view->viewed_cells.count, 1);
    shown_cell = view->viewed_cells.items[0];
    assert_int_equal(shown_cell.cars, 9001);
    cars_in_view = 1;
    a->runners[FAR].script = show_cell;
    view = expect_reply(a, ask(a, whole_globe), FF_MESSAGE_VIEWED_CELLS);
    assert_int_equal(view->viewed_cells.count, 1);
    assert_int_equal(view->viewed_cells.items[0].free, 9002);
}

static bool list_drivers(runner *r, const ff_command *command) {
    static const char *const ids[CITY_COUNT][5] = {{"a", "b", "c", "d"}, {NULL}, {"x", "y"}};
    const char *const *all = ids[r->city];
    ff_listed_driver page[4];
    size_t count = 0;
    int64_t place = command->driver_query.cursor;
    while (all[place] != NULL && count < command->driver_query.limit) {
        page[count++] = (ff_listed_driver){all[place++], .product = "car"};
    }
    answer(r, command,
           &(ff_message){FF_MESSAGE_DRIVERS,
                         .drivers = {page, count, all[place] != NULL ? place : 0}});
    return true;
}

static void expect_pages(node *n, ff_command command, uint32_t limit, const char *expected) {
    g_autoptr(GString) pages = g_string_new(NULL);
    command.driver_query.limit = limit;
    do {
        const ff_message *page = expect_reply(n, ask(n, command), FF_MESSAGE_DRIVERS);
        for (size_t i = 0; i < page->drivers.count; i++) {
            g_string_append(pages, page->drivers.items[i].id);
        }
        g_string_append_c(pages, '.');
        command.driver_query.cursor = page->drivers.next_cursor;
    } while (command.driver_query.cursor != 0);
    assert_string_equal(pages->str, expected);
}

STORY(drivers_are_listed_in_full_pages_city_after_city) {
    node *a = add_scripted_owner(list_drivers);
    ff_command list = {.kind = FF_COMMAND_LIST_DRIVERS};
    expect_pages(a, list, 2, "ab.cd.xy.");
    expect_pages(a, list, 3, "abc.dxy.");
    expect_pages(a, list, 5, "abcdx.y.");
    expect_pages(a, in(WEST, list), 3, "abc.d.");
    a->runners[FAR].script = lack_product;
    expect_pages(a, list, 4, "abcd.");
    a->runners[WEST].script = a->runners[EAST].script = lack_product;
    list.driver_query.limit = 1;
    assert_int_equal(failure_of(a, ask(a, list)), FF_UNKNOWN_PRODUCT);
}

static bool report_vitals(runner *r, const ff_command *command) {
    ff_vitals vitals = {.tenure = r->notice.tenure};
    g_strlcpy(vitals.city, name_of(r->city), sizeof vitals.city);
    answer(r, command, &(ff_message){FF_MESSAGE_VITALS, .vitals = {.items = &vitals, .count = 1}});
    return true;
}

STORY(vitals_are_of_this_node_s_runners_whatever_their_tenure) {
    node *a = add_node("a"), *g = add_node("g");
    add_runner(a, WEST, FF_TENURE_SERVING, 1)->script = report_vitals;
    add_runner(a, EAST, FF_TENURE_WAITING, 0)->script = report_vitals;
    ff_command scrape = {.kind = FF_COMMAND_GET_VITALS};
    const ff_message *reply = expect_reply(a, ask(a, scrape), FF_MESSAGE_VITALS);
    assert_int_equal(reply->vitals.count, 2);
    assert_string_equal(reply->vitals.items[0].city, "east");
    ask(g, about(FF_COMMAND_STEP, "far-1"));
    reply = expect_reply(g, ask(g, scrape), FF_MESSAGE_VITALS);
    assert_int_equal(reply->vitals.count, 0);
    assert_int_equal(reply->vitals.bus->parked_commands, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TOLD(nearby_has_the_cars_of_neighbours_within_the_radius),
        TOLD(a_neighbour_that_cannot_answer_is_left_out_of_nearby),
        TOLD(nearby_fails_as_its_own_city_does),
        TOLD(a_view_has_the_cities_that_it_touches_and_their_neighbours),
        TOLD(too_many_cars_in_view_are_counted_by_cell),
        TOLD(drivers_are_listed_in_full_pages_city_after_city),
        TOLD(vitals_are_of_this_node_s_runners_whatever_their_tenure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
