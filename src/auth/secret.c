/* Where the signing key comes from. */
#include "auth/token.h"

#include "base/check.h"
#include "sys/say.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { KEY_BYTES = 32 }; /* What RFC 7518 asks of an HS256 key. */

/* The key is text, so that a login service can be given it as it stands. */
static bool write_new_key(int file) {
    uint8_t entropy[KEY_BYTES];
    FF_CHECK(getentropy(entropy, sizeof entropy) == 0);
    g_autofree char *key = g_base64_encode(entropy, sizeof entropy);
    size_t length = strlen(key);
    errno = ENOSPC; /* The cause of a short write, which sets none. */
    return write(file, key, length) == (ssize_t)length && fsync(file) == 0;
}

/* The file appears whole or not at all. Unlike rename(), link() never replaces one, so processes
 * that start together all end up with the first one's key. */
static ff_status generate_key_file(const char *data_dir, const char *path, ff_error *error) {
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    int file = g_mkdir_with_parents(data_dir, 0700) == 0
                   ? g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600)
                   : -1;
    bool made = file >= 0 && write_new_key(file) && (link(draft, path) == 0 || errno == EEXIST);
    int cause = errno;
    if (file >= 0) {
        close(file);
        unlink(draft);
    }
    if (!made) {
        return FF_FAIL(error, FF_IO_FAILED,
                       "cannot create the key file %s: %s; choose a writable folder with --data, "
                       "or set FLAGFALL_SECRET",
                       path, g_strerror(cause));
    }
    return FF_OK;
}

static ff_status read_key_file(const char *data_dir, bool generate, GBytes **out, ff_error *error) {
    g_autofree char *path = g_build_filename(data_dir, "secret", NULL);
    if (access(path, F_OK) != 0 && errno == ENOENT) {
        if (!generate) {
            return FF_FAIL(error, FF_BAD_FILE,
                           "there is no key file %s; name the server's folder with --data, or set "
                           "FLAGFALL_SECRET",
                           path);
        }
        FF_TRY(generate_key_file(data_dir, path, error));
    }

    g_autofree char *key = NULL;
    size_t length;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &key, &length, &failure)) {
        return FF_FAIL(error, FF_IO_FAILED, "cannot read the key file: %s", failure->message);
    }
    /* Editors end a file with a newline, and $(cat secret) drops it. */
    while (length > 0 && (key[length - 1] == '\n' || key[length - 1] == '\r')) {
        length--;
    }
    if (length == 0) {
        return FF_FAIL(error, FF_BAD_FILE,
                       "the key file %s is empty; delete it to have a new key generated", path);
    }
    *out = g_bytes_new(key, length);
    return FF_OK;
}

ff_status ff_secret_load(const char *data_dir, bool generate, GBytes **out, ff_error *error) {
    const char *given = g_getenv("FLAGFALL_SECRET");
    if (given == NULL) {
        FF_TRY(read_key_file(data_dir, generate, out, error));
    } else if (given[0] == '\0') {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "FLAGFALL_SECRET is empty; give it a long random value, or unset it to use "
                       "the key in the data folder");
    } else {
        *out = g_bytes_new(given, strlen(given));
    }
    if (g_bytes_get_size(*out) < KEY_BYTES) {
        ff_say(FF_WARNING, "weak_key",
               "the signing key is short enough to guess; use %d bytes or more", KEY_BYTES);
    }
    return FF_OK;
}
