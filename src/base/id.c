#include "base/id.h"

#include "base/check.h"

/* Without a branch, so that the compiler can check a block of characters at once. */
static bool is_id_character(uint8_t c) {
    return ((uint8_t)((c | 0x20) - 'a') <= 'z' - 'a') | ((uint8_t)(c - '0') <= ':' - '0') |
           (c == '_') | (c == '.') | (c == '@') | (c == '+') | (c == '-');
}

static inline bool are_id_characters(const char *text, size_t count) {
    uint8_t strays = 0;
    for (size_t i = 0; i < count; i++) {
        strays |= !is_id_character((uint8_t)text[i]);
    }
    return strays == 0;
}

static bool is_id(const char *text, size_t length) {
    enum { BLOCK = 16 };
    if (length < BLOCK) {
        char padded[BLOCK];
        memset(padded, '0', BLOCK);
        return length > 0 && are_id_characters(memcpy(padded, text, length), BLOCK);
    }
    bool valid = length <= FF_ID_MAX;
    for (size_t at = 0; valid && at < length; at += BLOCK) {
        valid = are_id_characters(text + MIN(at, length - BLOCK), BLOCK);
    }
    return valid;
}

bool ff_id_parse(const char *text, size_t length, ff_id *out) {
    if (!is_id(text, length)) {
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
