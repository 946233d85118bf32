#include "wire/spelling.h"

#include "base/check.h"

#include <yyjson.h>

#define ONE(n)                                                                                     \
    {'0' + (n) / 100, '0' + (n) / 10 % 10, '0' + (n) % 10, 1 + ((n) >= 10) + ((n) >= 100)}
#define FIVE(n) ONE(n), ONE((n) + 1), ONE((n) + 2), ONE((n) + 3), ONE((n) + 4)
#define TWENTY(n) FIVE(n), FIVE((n) + 5), FIVE((n) + 10), FIVE((n) + 15)
#define HUNDRED(n) TWENTY(n), TWENTY((n) + 20), TWENTY((n) + 40), TWENTY((n) + 60), TWENTY((n) + 80)

const char ff_triples[1000 + 1][4] = {HUNDRED(0),   HUNDRED(100), HUNDRED(200), HUNDRED(300),
                                      HUNDRED(400), HUNDRED(500), HUNDRED(600), HUNDRED(700),
                                      HUNDRED(800), HUNDRED(900)};

char *ff_spell_real(char *at, double value) {
    _Alignas(max_align_t) char room[256];
    yyjson_alc memory;
    yyjson_alc_pool_init(&memory, room, sizeof room);
    yyjson_mut_val number = {0};
    yyjson_mut_set_real(&number, value);
    size_t length;
    const char *text = yyjson_mut_val_write_opts(&number, YYJSON_WRITE_INF_AND_NAN_AS_NULL, &memory,
                                                 &length, NULL);
    FF_CHECK(text != NULL && length <= FF_NUMBER_ROOM);
    return ff_spell_bytes(at, text, length);
}

void ff_stem_set(ff_stem *stem, double degrees) {
    stem->steps_per_degree = copysign(10.0 * FF_STEPS_PER_STEM, degrees);
    int64_t tenths = lrint(degrees * stem->steps_per_degree) / FF_STEPS_PER_STEM;
    stem->end = (tenths + 1) * FF_STEPS_PER_STEM;
    char *at = signbit(degrees) ? FF_SPELL(stem->text, "-") : stem->text;
    at = FF_SPELL(ff_spell_small(at, (size_t)tenths / 10), ".");
    *at++ = (char)('0' + tenths % 10);
    stem->length = (size_t)(at - stem->text);
}
