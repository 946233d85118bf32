#include "base/random.h"
#include "bus/codec.h"
#include "bus/codec_format.h"
#include "city/vitals.h"
#include "testing.h"

#include <h3api.h>

static ff_decoder *decoder;
static GByteArray *bytes;
static GPtrArray *borrowed;

static GByteArray *emptied(void) {
    return g_byte_array_set_size(bytes, 0);
}

/* Random values. */

static void *borrow(size_t size) {
    void *memory = g_malloc0(size + 1);
    g_ptr_array_add(borrowed, memory);
    return memory;
}

static void make_text(ff_random *random, char *text, size_t capacity) {
    size_t length =
        ff_random_chance(random, 0.2) ? capacity - 1 : ff_random_below(random, (uint32_t)capacity);
    for (size_t i = 0; i < length; i++) {
        text[i] = (char)('!' + ff_random_below(random, 90));
    }
    if (length >= 2 && ff_random_chance(random, 0.3)) {
        memcpy(text + length - 2, "é", 3);
    }
}

static void make_number(ff_random *random, const ff_field *f, uint8_t *to) {
    uint64_t bits = ff_random_bits(random) >> ff_random_below(random, 64);
    bits = ff_random_chance(random, 0.5) ? bits : ~bits;
    if (f->is_bounded) {
        double real = ff_random_between(random, MAX(f->least, -1e9), MIN(f->most, 1e9));
        bits = (uint64_t)llround(real);
        if (f->type == FF_FIELD_REAL) {
            memcpy(&bits, &real, sizeof bits);
        }
    }
    memcpy(to, (uint8_t *)&bits + (G_BYTE_ORDER == G_BIG_ENDIAN ? 8 - f->size : 0), f->size);
}

static void make_command(ff_random *random, ff_command_kind kind, ff_command *out);

static void make(ff_random *random, const ff_shape *shape, uint8_t *value) {
    if (shape->fields == NULL) {
        for (size_t i = 0; i < shape->size; i++) {
            value[i] = (uint8_t)ff_random_bits(random);
        }
        return;
    }
    for (size_t tag = 0; tag < shape->tag_count; tag++) {
        const ff_field *f = &shape->fields[tag];
        void *to = value + f->offset;
        bool is_left_out = ff_random_chance(random, 0.15);
        size_t count = is_left_out ? 0 : 1 + ff_random_below(random, 3);
        switch (f->type) {
        case FF_FIELD_RETIRED:
            break;
        case FF_FIELD_UNSIGNED:
        case FF_FIELD_SIGNED:
        case FF_FIELD_REAL:
            if (!is_left_out || f->least > 0) {
                make_number(random, f, to);
            }
            break;
        case FF_FIELD_TEXT:
            make_text(random, to, is_left_out ? 1 : f->size);
            break;
        case FF_FIELD_STRING:
        case FF_FIELD_OPTIONAL_STRING:
            if (!is_left_out || f->type == FF_FIELD_STRING) {
                make_text(random, *(char **)to = borrow(40), 40);
            }
            break;
        case FF_FIELD_BYTES:
            *(void **)to = memset(borrow(count), (int)count, count);
            *(size_t *)(value + f->companion) = count;
            break;
        case FF_FIELD_FLAGGED:
        case FF_FIELD_STRUCT:
            if (f->type == FF_FIELD_FLAGGED) {
                value[f->companion] = !is_left_out;
            }
            if (!is_left_out) {
                make(random, f->shape, to);
            }
            break;
        case FF_FIELD_POINTER:
            if (!is_left_out) {
                make(random, f->shape, *(uint8_t **)to = borrow(f->shape->size));
            }
            break;
        case FF_FIELD_LIST:
            *(void **)to = borrow(count * f->shape->size);
            *(size_t *)(value + f->companion) = count;
            for (size_t i = 0; i < count; i++) {
                make(random, f->shape, *(uint8_t **)to + i * f->shape->size);
            }
            break;
        case FF_FIELD_COMMAND:
            make_command(random, ff_random_below(random, FF_COMMAND_COUNT), to);
            break;
        }
    }
}

static void make_command(ff_random *random, ff_command_kind kind, ff_command *out) {
    memset(out, 0, sizeof *out);
    out->kind = kind;
    make(random, ff_command_family.head, (uint8_t *)out);
    make(random, &ff_command_family.bodies[kind], (uint8_t *)out);
    if (kind == FF_COMMAND_RATE) {
        out->subject.role = FF_RIDER;
    } else if (kind == FF_COMMAND_LIST_RIDES || kind == FF_COMMAND_EXPORT_RIDES ||
               kind == FF_COMMAND_LIST_UPCOMING || kind == FF_COMMAND_EXPORT_RIDER) {
        out->search.page.limit = 1 + ff_random_below(random, FF_PAGE_MAX);
    }
}

static uint64_t any_cell(ff_random *random) {
    H3Index cell = 0;
    latLngToCell(&(LatLng){ff_random_between(random, -1, 1), 1}, 8, &cell);
    return cell;
}

static void make_message(ff_random *random, ff_message_kind kind, ff_message *out) {
    memset(out, 0, sizeof *out);
    out->kind = kind;
    make(random, ff_message_family.head, (uint8_t *)out);
    make(random, &ff_message_family.bodies[kind], (uint8_t *)out);
    if (kind == FF_MESSAGE_SURGE) {
        out->surge.count = MIN(out->surge.count, out->surge.product_count);
        for (size_t i = 0; i < out->surge.count; i++) {
            ((ff_surge_cell *)out->surge.items)[i].cell = any_cell(random);
            ((ff_surge_cell *)out->surge.items)[i].product = (uint8_t)i;
        }
    }
    for (size_t i = 0; kind == FF_MESSAGE_VIEWED_CELLS && i < out->viewed_cells.count; i++) {
        ((ff_viewed_cell *)out->viewed_cells.items)[i].cell = any_cell(random);
    }
}

static void assert_same_whole(const ff_family *family, const void *a, const void *b);

static void assert_same(const ff_shape *shape, const uint8_t *a, const uint8_t *b) {
    if (shape->fields == NULL) {
        assert_memory_equal(a, b, shape->size);
        return;
    }
    for (size_t tag = 0; tag < shape->tag_count; tag++) {
        const ff_field *f = &shape->fields[tag];
        const void *x = a + f->offset, *y = b + f->offset;
        switch (f->type) {
        case FF_FIELD_STRING:
        case FF_FIELD_OPTIONAL_STRING:
            assert_int_equal(g_strcmp0(*(char *const *)x, *(char *const *)y), 0);
            break;
        case FF_FIELD_BYTES:
        case FF_FIELD_LIST:
        case FF_FIELD_POINTER: {
            const uint8_t *xs = *(uint8_t *const *)x, *ys = *(uint8_t *const *)y;
            bool is_one = f->type == FF_FIELD_POINTER;
            size_t count = is_one ? xs != NULL : *(const size_t *)(a + f->companion);
            assert_int_equal(count, is_one ? ys != NULL : *(const size_t *)(b + f->companion));
            const ff_shape *item = f->shape != NULL ? f->shape : &(ff_shape){.size = 1};
            for (size_t i = 0; i < count; i++) {
                assert_same(item, xs + i * item->size, ys + i * item->size);
            }
            break;
        }
        case FF_FIELD_FLAGGED:
        case FF_FIELD_STRUCT:
            assert_true(f->type == FF_FIELD_STRUCT || a[f->companion] == b[f->companion]);
            assert_same(f->shape, x, y);
            break;
        case FF_FIELD_COMMAND:
            assert_same_whole(&ff_command_family, x, y);
            break;
        default:
            assert_memory_equal(x, y, f->size);
        }
    }
}

static void assert_same_whole(const ff_family *family, const void *a, const void *b) {
    assert_int_equal(*(const unsigned *)a, *(const unsigned *)b);
    assert_same(family->head, a, b);
    assert_same(&family->bodies[*(const unsigned *)a], a, b);
}

TEST(every_kind_comes_back_as_it_went) {
    ff_random random = ff_random_seeded(1);
    for (int round = 0; round < 100; round++) {
        for (ff_command_kind kind = 0; kind < FF_COMMAND_COUNT; kind++) {
            ff_command sent, got;
            make_command(&random, kind, &sent);
            ff_encode_command(emptied(), &sent);
            assert_true(ff_decode_command(decoder, bytes->data, bytes->len, &got));
            assert_same_whole(&ff_command_family, &sent, &got);
        }
        for (ff_message_kind kind = 0; kind < ff_message_family.kind_count; kind++) {
            ff_message sent, got;
            make_message(&random, kind, &sent);
            ff_encode_message(emptied(), &sent);
            assert_true(ff_decode_message(decoder, bytes->data, bytes->len, &got));
            assert_same_whole(&ff_message_family, &sent, &got);
        }
        g_ptr_array_set_size(borrowed, 0);
    }
}

/* Exactly as long as it must be, so that a sanitizer sees a read past the end. */
static bool decodes(const uint8_t *from, size_t length, ff_message *out) {
    uint8_t *copy = g_memdup2(from, length);
    bool is_sound = ff_decode_message(decoder, copy, length, out);
    g_free(copy);
    return is_sound;
}

TEST(what_is_cut_short_or_too_long_is_refused) {
    ff_random random = ff_random_seeded(2);
    ff_message message;
    for (ff_message_kind kind = 0; kind < ff_message_family.kind_count; kind++) {
        make_message(&random, kind, &message);
        ff_encode_message(emptied(), &message);
        for (size_t length = 0; length < bytes->len; length++) {
            assert_false(decodes(bytes->data, length, &message));
        }
        g_byte_array_append(bytes, (const uint8_t *)"", 1);
        assert_false(decodes(bytes->data, bytes->len, &message));
    }
}

TEST(what_is_damaged_is_refused_or_can_be_passed_on) {
    ff_random random = ff_random_seeded(3);
    g_autoptr(GByteArray) again = g_byte_array_new();
    int refused = 0, rounds = 20000;
    for (int round = 0; round < rounds; round++) {
        ff_message message;
        ff_message_kind kind = ff_random_below(&random, (uint32_t)ff_message_family.kind_count);
        make_message(&random, round % 2 ? kind : FF_MESSAGE_REFERRAL, &message);
        ff_encode_message(emptied(), &message);
        for (int hits = 1 + round % 3; hits > 0; hits--) {
            bytes->data[ff_random_below(&random, bytes->len)] = (uint8_t)ff_random_bits(&random);
        }
        if (decodes(bytes->data, bytes->len, &message)) {
            ff_encode_message(g_byte_array_set_size(again, 0), &message);
            assert_true(decodes(again->data, again->len, &message));
        } else {
            refused++;
        }
        g_ptr_array_set_size(borrowed, 0);
    }
    assert_in_range(refused, rounds / 10, rounds * 9 / 10);
}

/* Returns whether it did not decline. */
static bool is_read_as_by_the_table(const ff_shape *shape, const GByteArray *item) {
    uint8_t *fields = memcpy(borrow(item->len), item->data, item->len);
    reader in = {fields, fields + item->len}, body;
    uint8_t *quick = borrow(shape->size), *slow = borrow(shape->size);
    char *texts = borrow(item->len);
    if (!get_sized(&in, &body) || left(in) > 0 || !shape->shortcut->read(body, quick, &texts)) {
        assert_memory_equal(quick, slow, shape->size);
        return false;
    }
    assert_true(ff_decode_struct(decoder, shape, fields, item->len, slow));
    assert_same(shape, quick, slow);
    return true;
}

TEST(shortcuts_agree_with_the_tables) {
    enum { ROUNDS = 20000 };
    ff_random random = ff_random_seeded(4);
    const ff_shape *shapes[] = {ff_command_family.bodies[FF_COMMAND_PINGS].fields[1].shape,
                                ff_message_family.bodies[FF_MESSAGE_CARS].fields[1].shape};
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        int written = 0, read = 0, read_damaged = 0;
        for (int round = 0; round < ROUNDS; round++) {
            uint8_t *item = borrow(shapes[i]->size), quick[SHORTCUT_BYTES];
            make(&random, shapes[i], item);
            ff_encode_struct(emptied(), shapes[i], item);
            reader in = {bytes->data, bytes->data + bytes->len}, slow = in;
            assert_true(get_sized(&in, &slow));
            const uint8_t *end = shapes[i]->shortcut->write(quick, item);
            if (end != NULL) {
                assert_int_equal(end - quick, left(slow));
                assert_memory_equal(quick, slow.at, left(slow));
                written++;
            }
            read += is_read_as_by_the_table(shapes[i], bytes);
            bytes->data[ff_random_below(&random, bytes->len)] = (uint8_t)ff_random_bits(&random);
            read_damaged += is_read_as_by_the_table(shapes[i], bytes);
            g_ptr_array_set_size(borrowed, 0);
        }
        assert_true(written > ROUNDS / 20 && read > ROUNDS / 20);
        assert_in_range(read_damaged, ROUNDS / 100, read - 1);
    }
}

/* Chosen values. */

static bool command_passes(ff_command command) {
    ff_encode_command(emptied(), &command);
    return ff_decode_command(decoder, bytes->data, bytes->len, &command);
}

static bool message_passes(ff_message message) {
    ff_encode_message(emptied(), &message);
    return decodes(bytes->data, bytes->len, &message);
}

TEST(values_that_would_break_an_invariant_are_refused) {
    const ff_ping *pings = borrow((FF_PINGS_MAX + 1) * sizeof *pings);
    assert_true(command_passes(
        (ff_command){FF_COMMAND_PINGS, .pings = {.items = pings, .count = FF_PINGS_MAX}}));
    assert_true(command_passes((ff_command){FF_COMMAND_NEARBY, .nearby.limit = FF_NEARBY_MAX}));
    const ff_command commands[] = {
        {FF_COMMAND_PINGS, .pings = {.items = pings, .count = FF_PINGS_MAX + 1}},
        {FF_COMMAND_NEARBY, .nearby.limit = FF_NEARBY_MAX + 1},
        {FF_COMMAND_NEARBY, .nearby.limit = 0},
        {FF_COMMAND_NEARBY, .nearby = {.limit = 1, .radius_m = NAN}},
        {FF_COMMAND_RIDER_LOCATION, .location = {90.5, 0}},
        {FF_COMMAND_RIDER_LOCATION, .location = {0, NAN}},
        {FF_COMMAND_STEP, .step = FF_STEP_COUNT},
        {FF_COMMAND_GET_STATE, .subject.role = FF_ROLE_COUNT},
        {FF_COMMAND_RATE, .subject.role = FF_OPERATOR, .stars = 5},
        {FF_COMMAND_RATE, .subject.role = FF_RIDER, .stars = 6},
        {FF_COMMAND_LIST_RIDES, .search.page.limit = FF_PAGE_MAX + 1},
        {FF_COMMAND_LIST_DRIVERS, .driver_query = {.limit = 1, .cursor = -1}},
        {FF_COMMAND_GET_RIDE, .target = {"caf\xe9"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        assert_false(command_passes(commands[i]));
    }
    ff_command endless = {.kind = FF_COMMAND_GET_RIDE};
    memset(endless.target.text, 'x', sizeof endless.target.text);
    assert_false(command_passes(endless));

    const ff_message messages[] = {
        {FF_MESSAGE_ERROR, .error.status = 999},
        {FF_MESSAGE_RIDE, .ride.ride.status = FF_RIDE_STATUS_COUNT},
        {FF_MESSAGE_VERDICTS,
         .verdicts = {.items = (uint8_t[]){FF_PING_VERDICT_COUNT}, .count = 1}},
        {FF_MESSAGE_VIEWED_CELLS,
         .viewed_cells = {.items = &(ff_viewed_cell){.cell = 7}, .count = 1}},
        {FF_MESSAGE_SURGE,
         .surge = {.items = &(ff_surge_cell){.cell = 0x8839220f09fffff}, .count = 1}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(messages); i++) {
        assert_false(message_passes(messages[i]));
    }
}

TEST(what_a_reply_leaves_unset_is_not_read) {
    ff_message reply;
    memset(&reply, 0xaa, sizeof reply);
    reply.kind = FF_MESSAGE_STATE;
    reply.ticket = 0;
    reply.now_ms = reply.epoch = 0;
    reply.to_rider.text[0] = reply.to_driver.text[0] = '\0';
    reply.state.online = reply.state.has_offer = false;
    reply.state.has_ride = reply.state.has_next_ride = false;
    reply.state.suggestion = (ff_suggestion){0};
    reply.state.suspended = false;
    reply.state.rank_place = (ff_rank_place){0};
    ff_encode_message(g_byte_array_append(emptied(), (const uint8_t *)"ab", 2), &reply);
    assert_int_equal(bytes->len, 5);
    assert_memory_equal(bytes->data, "ab\4\0\0", 5);
}

/* The format. Nodes of the last release send and expect these very bytes: never change them. */

static void assert_bytes(const char *hex) {
    g_autoptr(GString) got = g_string_new("");
    for (guint i = 0; i < bytes->len; i++) {
        g_string_append_printf(got, "%02x", bytes->data[i]);
    }
    g_autoptr(GString) wanted = g_string_new(hex);
    g_string_replace(wanted, " ", "", 0);
    assert_string_equal(got->str, wanted->str);
}

static GByteArray *from_hex(const char *hex) {
    emptied();
    for (; *hex != '\0'; hex += *hex == ' ' ? 1 : 2) {
        if (*hex != ' ') {
            uint8_t byte =
                (uint8_t)(g_ascii_xdigit_value(hex[0]) * 16 + g_ascii_xdigit_value(hex[1]));
            g_byte_array_append(bytes, &byte, 1);
        }
    }
    return bytes;
}

TEST(the_format_is_frozen) {
    ff_ping ping = {.driver_id = {"d1"}, .pose = {{1, -2}, FF_NO_HEADING}, .ts_ms = 300};
    ff_encode_command(emptied(),
                      &(ff_command){FF_COMMAND_PINGS, .ticket = 300, .author = {FF_DRIVER, {"d1"}},
                                    .pings = {.items = &ping, .count = 1, .is_backlog = true}});
    assert_bytes("00 0b 08ac02 1206 0802 12026431"
                 "25 0a21 01 1f 0a026431 1216 0a12 09000000000000f03f 1100000000000000c0 1001"
                 "18d804 1001");

    ff_encode_message(emptied(), &(ff_message){FF_MESSAGE_RIDE, .to_rider = {"r"}, .epoch = 2,
                                               .ride = {.ride = {.id = {"a"},
                                                                 .version = 3,
                                                                 .status = FF_RIDE_COMPLETED,
                                                                 .terms.tariff.currency = "EUR",
                                                                 .fare.lines[FF_LINE_TAX] = 5},
                                                        .tracking.eta_s = -1}});
    assert_bytes("13 05 120172 2804"
                 "1e 0a1c 0a16 0a0161 1003 1805 b20107 0a05 0a03455552 ba0102 580a 1202 2801");

    ff_encode_message(emptied(), &(ff_message){FF_MESSAGE_ERROR, .error = {FF_CONFLICT, "no"}});
    assert_bytes("01 00 06 081b 12026e6f");

    ff_command notice = {FF_COMMAND_NOTICE, .notice = {.city = "x", .tenure = FF_TENURE_GONE}};
    ff_encode_message(emptied(), &(ff_message){FF_MESSAGE_REFERRAL, .referral.command = notice});
    assert_bytes("1b 00 0c 1a0a 21 00 07 0a05 0a0178 1804");

    ff_frame_parcel parcel = {.to = "x", .bytes = (const uint8_t *)"hi", .length = 2};
    ff_encode_frame(emptied(), &(ff_frame){.node = {"a"},
                                           .fingerprint = 9,
                                           .sent_to_all = 1,
                                           .tallies = &(ff_frame_tally){{"b"}, 2, 3},
                                           .tally_count = 1,
                                           .parcels = &parcel,
                                           .parcel_count = 1});
    assert_bytes("01 1d 0a0161 1009 2801 3209 01 07 0a0162 1002 1803 4209 01 07 120178 1a026869");
}

TEST(fields_of_a_later_version_are_skipped_and_kinds_are_not) {
    ff_message message;
    /* Tags 100 to 102, one of each wire type. */
    from_hex("01 05 0807 a00601 18 081b 12026e6f a006ff01 a9060102030405060708 b20601ff");
    assert_true(decodes(bytes->data, bytes->len, &message));
    assert_int_equal(message.ticket, 7);
    assert_int_equal(message.error.status, FF_CONFLICT);
    assert_string_equal(message.error.detail, "no");

    static const char *const refused[] = {
        "7f 00 00",                        /* An unknown kind. */
        "01 00 04 0801 0802",              /* A tag twice. */
        "01 00 03 0a0161",                 /* Text for a number. */
        "01 00 03 120100",                 /* A NUL in text. */
        "01 00 06 088080808010",           /* Too much for 32 bits. */
        "00 00 0b 08ffffffffffffffffff02", /* Too much for 64. */
        "03 00 04 0a02 05 00",             /* Five cars promised, and one sent. */
        "1b 00 00",                        /* A referral of nothing. */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        from_hex(refused[i]);
        assert_false(decodes(bytes->data, bytes->len, &message));
    }
}

TEST(text_that_an_earlier_version_lacks_is_empty) {
    ff_message message;
    from_hex("03 00 04 0a02 01 00");
    assert_true(decodes(bytes->data, bytes->len, &message));
    assert_int_equal(message.cars.count, 1);
    assert_string_equal(message.cars.items[0].product, "");
}

int main(void) {
    decoder = ff_decoder_create();
    bytes = g_byte_array_new();
    borrowed = g_ptr_array_new_with_free_func(g_free);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_comes_back_as_it_went),
        cmocka_unit_test(what_is_cut_short_or_too_long_is_refused),
        cmocka_unit_test(what_is_damaged_is_refused_or_can_be_passed_on),
        cmocka_unit_test(shortcuts_agree_with_the_tables),
        cmocka_unit_test(values_that_would_break_an_invariant_are_refused),
        cmocka_unit_test(what_a_reply_leaves_unset_is_not_read),
        cmocka_unit_test(the_format_is_frozen),
        cmocka_unit_test(fields_of_a_later_version_are_skipped_and_kinds_are_not),
        cmocka_unit_test(text_that_an_earlier_version_lacks_is_empty),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    ff_decoder_destroy(decoder);
    g_byte_array_unref(bytes);
    g_ptr_array_unref(borrowed);
    return failed;
}
