#include "auth/codes.h"

#include "auth/seal.h"
#include "base/check.h"

#include <inttypes.h>
#include <openssl/rand.h>

static const char invitation_purpose[] = "flagfall invitation 1",
                  share_purpose[] = "flagfall share 1";

void ff_draw_bytes(void *out, size_t size) {
    FF_CHECK(RAND_bytes(out, (int)size) == 1);
}

void ff_draw_pin(char out[FF_PIN_DIGITS + 1]) {
    uint64_t bits;
    ff_draw_bytes(&bits, sizeof bits);
    for (int i = 0; i < FF_PIN_DIGITS; i++, bits /= 10) {
        out[i] = (char)('0' + bits % 10);
    }
    out[FF_PIN_DIGITS] = '\0';
}

/* Returns NULL unless the code is ours. */
static char **open_words(GBytes *secret, const char *purpose, const char *code) {
    g_autofree char *text = ff_unseal(secret, purpose, code);
    return text != NULL ? g_strsplit(text, " ", -1) : NULL;
}

char *ff_invitation_code(GBytes *secret, const ff_person *person, ff_nonce nonce) {
    g_autofree char *text =
        g_strdup_printf("%s %s %016" PRIx64 "%016" PRIx64, ff_role_names[person->role],
                        person->id.text, nonce.halves[0], nonce.halves[1]);
    return ff_seal(secret, invitation_purpose, text);
}

void ff_invitation_hash(const char *code, const char *salt, char out[FF_PASS_HASH_LENGTH + 1]) {
    g_autofree char *salted = g_strconcat(code, " ", salt, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, salted, -1);
    g_strlcpy(out, hash, FF_PASS_HASH_LENGTH + 1);
}

ff_status ff_invitation_read(GBytes *secret, const char *code, ff_person *out, ff_error *error) {
    g_auto(GStrv) words = open_words(secret, invitation_purpose, code);
    if (words == NULL) {
        return FF_FAIL(
            error, FF_INVALID_FIELD,
            "code is no invitation of this server's; check that the whole link was copied");
    }
    *out = (ff_person){(ff_role)ff_name_find(ff_role_names, words[0]), ff_id_of(words[1])};
    return FF_OK;
}

char *ff_share_code(GBytes *secret, const ff_id *ride_id, int64_t expires_wall_ms) {
    g_autofree char *text = g_strdup_printf("%s %" PRId64, ride_id->text, expires_wall_ms / 1000);
    return ff_seal(secret, share_purpose, text);
}

ff_status ff_share_read(GBytes *secret, const char *code, int64_t wall_ms, ff_id *ride_id,
                        ff_error *error) {
    g_auto(GStrv) words = open_words(secret, share_purpose, code);
    if (words == NULL) {
        return FF_FAIL(error, FF_UNAUTHENTICATED,
                       "this is no share link of this server's; check that all of it was copied");
    }
    if (wall_ms / 1000 >= g_ascii_strtoll(words[1], NULL, 10)) {
        return FF_FAIL(error, FF_GONE, "this share link has expired");
    }
    *ride_id = ff_id_of(words[0]);
    return FF_OK;
}
