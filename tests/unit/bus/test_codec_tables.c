/* The codec's tables against the structs. */
#include "bus/codec.h"
#include "bus/codec_format.h"
#include "city/vitals.h"
#include "testing.h"

static GPtrArray *borrowed;

#if __has_builtin(__builtin_clear_padding)

/* Ones wherever the type has a field. */
#define FIELDS_OF(type)                                                                            \
    __extension__({                                                                                \
        static __typeof__(type) mask;                                                              \
        memset(&mask, 0xff, sizeof mask);                                                          \
        __builtin_clear_padding(&mask);                                                            \
        (span){.mask = (const uint8_t *)&mask, .size = sizeof mask};                               \
    })

typedef struct {
    const uint8_t *mask;
    size_t offset, size;
} span;

static span at(size_t offset, span part) {
    part.offset = offset;
    return part;
}

#define ITEM(type) {#type, FIELDS_OF(type)}

static span fields_of_item(const char *name) {
    const struct {
        const char *name;
        span fields;
    } items[] = {
        ITEM(ff_ping),        ITEM(ff_whereabouts),   ITEM(ff_car),           ITEM(ff_ride),
        ITEM(ff_city_status), ITEM(ff_fix),           ITEM(ff_surge_cell),    ITEM(ff_product),
        ITEM(ff_viewed_car),  ITEM(ff_viewed_cell),   ITEM(ff_listed_driver), ITEM(ff_profile),
        ITEM(ff_figures),     ITEM(ff_frame_tally),   ITEM(ff_frame_backlog), ITEM(ff_frame_parcel),
        ITEM(ff_upcoming),    ITEM(ff_ranked_driver), ITEM(ff_pass),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(items); i++) {
        if (strcmp(items[i].name, name) == 0) {
            return items[i].fields;
        }
    }
    fail_msg("add %s to fields_of_item()", name);
    return (span){0};
}

static void assert_covers(const ff_shape *shape, span part);

static void cover(const ff_shape *shape, uint8_t *counts) {
    for (const ff_field *f = shape->fields; f < shape->fields + shape->tag_count; f++) {
        bool is_inline = f->type == FF_FIELD_STRUCT || f->type == FF_FIELD_FLAGGED;
        if (is_inline) {
            assert_int_equal(f->size, f->shape->size);
            cover(f->shape, counts + f->offset);
        } else if (f->shape != NULL && f->shape->fields != NULL) {
            assert_covers(f->shape, fields_of_item(f->shape->name));
        }
        for (size_t i = 0; !is_inline && i < f->size; i++) {
            counts[f->offset + i]++;
        }
        bool has_count = f->type == FF_FIELD_LIST || f->type == FF_FIELD_BYTES;
        for (size_t i = 0; i < (has_count ? sizeof(size_t) : f->type == FF_FIELD_FLAGGED); i++) {
            counts[f->companion + i]++;
        }
    }
}

static void assert_covers(const ff_shape *shape, span part) {
    g_autofree uint8_t *counts = g_malloc0(shape->size);
    cover(shape, counts);
    for (size_t i = 0; i < shape->size; i++) {
        bool is_field =
            i >= part.offset && i < part.offset + part.size && part.mask[i - part.offset] != 0;
        if (counts[i] != is_field) {
            fail_msg(
                "codec_shapes.c sends byte %zu of %s %d times, in the part of %zu bytes at %zu", i,
                shape->name, counts[i], part.size, part.offset);
        }
    }
}

#define USES(whole, member) at(offsetof(whole, member), FIELDS_OF(((whole *)NULL)->member))

/* The members of an unnamed struct, from its first to its last. */
static span joined(const span *members, size_t count) {
    const span *last = &members[count - 1];
    size_t size = last->offset + last->size - members->offset;
    uint8_t *mask = g_malloc0(size);
    g_ptr_array_add(borrowed, mask);
    for (const span *member = members; member <= last; member++) {
        memcpy(mask + (member->offset - members->offset), member->mask, member->size);
    }
    return (span){mask, members->offset, size};
}

#define COMMAND(kind, member) [FF_COMMAND_##kind] = USES(ff_command, member)
#define MESSAGE(kind, member) [FF_MESSAGE_##kind] = USES(ff_message, member)

static span part_of_command(ff_command_kind kind) {
    const span step[] = {USES(ff_command, step), USES(ff_command, pin),
                         USES(ff_command, overrides_pin), USES(ff_command, stop)};
    const span profile[] = {USES(ff_command, profile), USES(ff_command, kept_parts),
                            USES(ff_command, is_dry_run)};
    const span pass_query[] = {USES(ff_command, pass_query.role),
                               USES(ff_command, pass_query.page.limit),
                               USES(ff_command, pass_query.page.cursor)};
    const span parts[FF_COMMAND_COUNT] = {
        COMMAND(PINGS, pings),
        COMMAND(NEARBY, nearby),
        COMMAND(RIDER_LOCATION, location),
        COMMAND(SET_DUTY, offline),
        COMMAND(BOOK, booking),
        [FF_COMMAND_STEP] = joined(step, G_N_ELEMENTS(step)),
        COMMAND(RESPOND, accept),
        [FF_COMMAND_PUT_PROFILE] = joined(profile, G_N_ELEMENTS(profile)),
        COMMAND(LIST_RIDES, search),
        COMMAND(EXPORT_RIDES, search),
        COMMAND(GET_EARNINGS, search),
        COMMAND(QUOTE, booking),
        COMMAND(RATE, stars),
        COMMAND(GET_SURGE, product),
        COMMAND(VIEW, viewport),
        COMMAND(LIST_DRIVERS, driver_query),
        COMMAND(RESTORE, digest),
        COMMAND(RELEASE, release),
        COMMAND(WELCOME, whereabouts),
        COMMAND(LEND, loan),
        COMMAND(POSITIONS, positions),
        COMMAND(NOTICE, notice),
        COMMAND(ASSIGN, assignment),
        COMMAND(HAIL, booking),
        COMMAND(SUSPEND, suspension),
        COMMAND(REROUTE, itinerary),
        COMMAND(PAY, payment),
        COMMAND(ADJUST, adjustment),
        COMMAND(LIST_UPCOMING, search),
        COMMAND(GET_STATEMENT, search),
        COMMAND(EXPORT_STATEMENT, search),
        COMMAND(EXPORT_RIDER, search),
        COMMAND(LIST_REVOCATIONS, search),
        COMMAND(INVITE, pass),
        COMMAND(REDEEM, pass),
        COMMAND(REVOKE, pass),
        [FF_COMMAND_LIST_PASSES] = joined(pass_query, G_N_ELEMENTS(pass_query)),
    };
    return parts[kind];
}

static span part_of_message(ff_message_kind kind) {
    const span parts[] = {
        MESSAGE(DONE, omitted),
        MESSAGE(ERROR, error),
        MESSAGE(VERDICTS, verdicts),
        MESSAGE(CARS, cars),
        MESSAGE(STATE, state),
        MESSAGE(PROFILE, profile),
        MESSAGE(RIDES, rides),
        MESSAGE(DOCUMENT, document),
        MESSAGE(EARNINGS, earnings),
        MESSAGE(STATUS, status),
        MESSAGE(QUOTE, quote),
        MESSAGE(ROUTE, route),
        MESSAGE(SURGE, surge),
        MESSAGE(PRODUCTS, products),
        MESSAGE(VIEWED_CARS, viewed_cars),
        MESSAGE(VIEWED_CELLS, viewed_cells),
        MESSAGE(DRIVERS, drivers),
        MESSAGE(FIGURES, figures),
        MESSAGE(VITALS, vitals),
        MESSAGE(RIDE, ride),
        MESSAGE(OFFER, offer),
        MESSAGE(DRIVER_LOCATION, location),
        MESSAGE(RIDER_LOCATION, location),
        MESSAGE(SUGGESTION, suggestion),
        MESSAGE(RESYNC, resync),
        MESSAGE(ELSEWHERE, residence),
        MESSAGE(MOVED, residence),
        MESSAGE(NOTICE, notice),
        MESSAGE(REFERRAL, referral),
        MESSAGE(UPCOMING, upcoming),
        MESSAGE(RANKS, ranks),
        MESSAGE(PASSES, passes),
        MESSAGE(PASS, pass),
        MESSAGE(RANK_PLACE, rank_place),
    };
    assert_int_equal(G_N_ELEMENTS(parts), ff_message_family.kind_count);
    /* A command is sent by its own tables, so here it counts as one field. */
    span referral = parts[FF_MESSAGE_REFERRAL];
    memset((uint8_t *)referral.mask + offsetof(ff_message, referral.command) - referral.offset,
           0xff, sizeof(ff_command));
    return parts[kind];
}

static span between(size_t from, size_t to, span whole) {
    return (span){whole.mask + from, from, to - from};
}

TEST(the_tables_name_every_field_once) {
    assert_covers(
        ff_command_family.head,
        between(sizeof(ff_command_kind), offsetof(ff_command, pings), FIELDS_OF(ff_command)));
    for (ff_command_kind kind = 0; kind < FF_COMMAND_COUNT; kind++) {
        assert_non_null(ff_command_family.bodies[kind].fields);
        assert_covers(&ff_command_family.bodies[kind], part_of_command(kind));
    }
    assert_covers(
        ff_message_family.head,
        between(sizeof(ff_message_kind), offsetof(ff_message, error), FIELDS_OF(ff_message)));
    for (ff_message_kind kind = 0; kind < ff_message_family.kind_count; kind++) {
        assert_non_null(ff_message_family.bodies[kind].fields);
        assert_covers(&ff_message_family.bodies[kind], part_of_message(kind));
    }
    assert_covers(&ff_frame_shape, FIELDS_OF(ff_frame));
}

#else
TEST(the_tables_name_every_field_once) {
    skip(); /* Only GCC says where the padding is. */
}
#endif

int main(void) {
    borrowed = g_ptr_array_new_with_free_func(g_free);
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_tables_name_every_field_once)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    g_ptr_array_unref(borrowed);
    return failed;
}
