/* Signs a text for one purpose, so that a client can hold it and bring it back. Any thread. */
#ifndef FF_AUTH_SEAL_H
#define FF_AUTH_SEAL_H

#include <glib.h>

/* Returns an HMAC-SHA256 and the text, in base64 for URLs, for g_free(). The purpose has no dot: as
 * every text that a token's signature covers has one, no token reveals the key derived from it. */
char *ff_seal(GBytes *secret, const char *purpose, const char *text);

/* Returns the text for g_free(), or NULL unless its signature is right. */
char *ff_unseal(GBytes *secret, const char *purpose, const char *sealed);

#endif
