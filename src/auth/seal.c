#include "auth/seal.h"

#include "base/check.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

static void authenticate(GBytes *secret, const char *purpose, const unsigned char *text,
                         size_t length, unsigned char out[SHA256_DIGEST_LENGTH]) {
    size_t secret_size;
    const void *secret_bytes = g_bytes_get_data(secret, &secret_size);
    unsigned char key[SHA256_DIGEST_LENGTH];
    FF_CHECK(HMAC(EVP_sha256(), secret_bytes, (int)secret_size, (const unsigned char *)purpose,
                  strlen(purpose), key, NULL) != NULL);
    FF_CHECK(HMAC(EVP_sha256(), key, sizeof key, text, length, out, NULL) != NULL);
}

char *ff_seal(GBytes *secret, const char *purpose, const char *text) {
    size_t length = strlen(text);
    unsigned char *bytes = g_malloc(SHA256_DIGEST_LENGTH + length + 1);
    memcpy(bytes + SHA256_DIGEST_LENGTH, text, length + 1);
    authenticate(secret, purpose, bytes + SHA256_DIGEST_LENGTH, length, bytes);
    char *sealed = g_base64_encode(bytes, SHA256_DIGEST_LENGTH + length);
    g_free(bytes);
    sealed[strcspn(sealed, "=")] = '\0';
    return g_strdelimit(g_strdelimit(sealed, "+", '-'), "/", '_');
}

char *ff_unseal(GBytes *secret, const char *purpose, const char *sealed) {
    static const char *const paddings[] = {"", "", "==", "="};
    g_autofree char *encoded = g_strconcat(sealed, paddings[strlen(sealed) % 4], NULL);
    size_t length;
    g_autofree unsigned char *bytes =
        g_base64_decode(g_strdelimit(g_strdelimit(encoded, "-", '+'), "_", '/'), &length);
    if (length <= SHA256_DIGEST_LENGTH) {
        return NULL;
    }
    const unsigned char *text = bytes + SHA256_DIGEST_LENGTH;
    length -= SHA256_DIGEST_LENGTH;
    unsigned char expected[SHA256_DIGEST_LENGTH];
    authenticate(secret, purpose, text, length, expected);
    return CRYPTO_memcmp(expected, bytes, sizeof expected) == 0
               ? g_strndup((const char *)text, length)
               : NULL;
}
