/* Signatures as Standard Webhooks specifies them. Any thread. */
#ifndef FF_HOOKS_SIGNATURE_H
#define FF_HOOKS_SIGNATURE_H

#include "base/status.h"

#include <stdint.h>

/* The key is what follows `whsec_`, in base64, or else the secret's own bytes. The caller owns
 * *out. Fails with FF_BAD_USAGE. */
ff_status ff_webhook_key(const char *secret, GBytes **out, ff_error *error);

/* The value of `webhook-signature`, for g_free(). */
char *ff_webhook_sign(GBytes *key, const char *id, int64_t wall_s, const char *body);

#endif
