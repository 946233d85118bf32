/* The codes in links: an invitation, and a share of a trip. Any thread. */
#ifndef FF_AUTH_CODES_H
#define FF_AUTH_CODES_H

#include "base/status.h"
#include "city/model.h"

/* Unguessable. */
void ff_draw_bytes(void *out, size_t size);
void ff_draw_pin(char out[FF_PIN_DIGITS + 1]);

typedef struct {
    uint64_t halves[2];
} ff_nonce;

/* For g_free(). The store gets only its hash, so a copy of the store lets nobody in. */
char *ff_invitation_code(GBytes *secret, const ff_person *person, ff_nonce nonce);
void ff_invitation_hash(const char *code, const char *salt, char out[FF_PASS_HASH_LENGTH + 1]);

/* Fails with FF_INVALID_FIELD. */
ff_status ff_invitation_read(GBytes *secret, const char *code, ff_person *out, ff_error *error);

/* For g_free(). Unlike a token it holds no dot. */
char *ff_share_code(GBytes *secret, const ff_id *ride_id, int64_t expires_wall_ms);

/* Fails with FF_UNAUTHENTICATED, or with FF_GONE once it has expired. */
ff_status ff_share_read(GBytes *secret, const char *code, int64_t wall_ms, ff_id *ride_id,
                        ff_error *error);

#endif
