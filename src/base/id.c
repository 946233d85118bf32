#include "base/id.h"

#include "base/check.h"

static const bool is_id_character[UINT8_MAX + 1] = {
    ['A' ... 'Z'] = true, ['a' ... 'z'] = true, ['0' ... '9'] = true, ['_'] = true, ['.'] = true,
    [':'] = true,         ['@'] = true,         ['+'] = true,         ['-'] = true};

bool ff_id_parse(const char *text, size_t length, ff_id *out) {
    if (length == 0 || length > FF_ID_MAX) {
        return false;
    }
    /* Without a branch, which a UUID's mix of letters and digits would mislead. */
    bool valid = true;
#pragma GCC unroll 4
    for (size_t i = 0; i < length; i++) {
        valid &= is_id_character[(uint8_t)text[i]];
    }
    if (!valid) {
        return false;
    }
    memcpy(out->text, text, length);
    out->text[length] = '\0';
    return true;
}

ff_id ff_id_of(const char *text) {
    ff_id id = {0};
    FF_CHECK(g_strlcpy(id.text, text, sizeof id.text) <= FF_ID_MAX);
    return id;
}

/* The product's high half, which every bit of both has reached, is folded into its low half. */
static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

/* Eight characters at a time: g_str_hash() would take a twentieth of a ping's time. */
uint32_t ff_id_hash(const char *text) {
    size_t length = strlen(text);
    uint64_t hash = length, word = 0;
    for (size_t i = 0; length < sizeof word && i < length; i++) {
        word = word << 8 | (uint8_t)text[i];
    }
    for (size_t at = 0; length >= sizeof word && at < length; at += sizeof word) {
        hash = mix(hash, word);
        memcpy(&word, text + MIN(at, length - sizeof word), sizeof word);
    }
    return (uint32_t)mix(mix(hash, word), 0);
}
