#include "hooks/signature.h"

#include "base/check.h"

#include <inttypes.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#define PREFIX "whsec_"

ff_status ff_webhook_key(const char *secret, GBytes **out, ff_error *error) {
    if (!g_str_has_prefix(secret, PREFIX)) {
        *out = g_bytes_new(secret, strlen(secret));
        return FF_OK;
    }
    const char *encoded = secret + strlen(PREFIX);
    size_t digits = strspn(encoded, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/");
    if (digits < 2 || digits % 4 == 1 || encoded[digits + strspn(encoded + digits, "=")] != '\0') {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "what follows " PREFIX " in webhook.secret must be base64");
    }
    g_autofree char *padded =
        g_strdup_printf("%.*s%.*s", (int)digits, encoded, (int)(-digits % 4), "==");
    size_t length;
    unsigned char *bytes = g_base64_decode(padded, &length);
    *out = g_bytes_new_take(bytes, length);
    return FF_OK;
}

char *ff_webhook_sign(GBytes *key, const char *id, int64_t wall_s, const char *body) {
    g_autofree char *content = g_strdup_printf("%s.%" PRId64 ".%s", id, wall_s, body);
    size_t key_size;
    const void *key_bytes = g_bytes_get_data(key, &key_size);
    unsigned char code[SHA256_DIGEST_LENGTH];
    FF_CHECK(HMAC(EVP_sha256(), key_bytes, (int)key_size, (const unsigned char *)content,
                  strlen(content), code, NULL) != NULL);
    g_autofree char *encoded = g_base64_encode(code, sizeof code);
    return g_strconcat("v1,", encoded, NULL);
}
