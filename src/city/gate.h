/* Store before telling: holds each message until the changes made before it have been stored. One
 * thread only. */
#ifndef FF_CITY_GATE_H
#define FF_CITY_GATE_H

#include "city/city.h"

typedef struct {
    GArray *changes;
    GArray *messages;    /* That wait for those changes. */
    GPtrArray *verdicts; /* Copies of what those messages borrowed. */
} ff_gate_stage;

typedef struct {
    ff_outlet outlet;
    ff_gate_stage filling, storing;
    int64_t epoch;
    int64_t stored_number; /* Of the last group stored in this epoch. */
    bool working;          /* From a load until a failure. */
} ff_gate;

void ff_gate_init(ff_gate *gate, ff_outlet outlet);
void ff_gate_clear(ff_gate *gate);
void ff_gate_start(ff_gate *gate, int64_t epoch);

/* Returns the number of the group that will carry the change. */
int64_t ff_gate_record(ff_gate *gate, const ff_change *change);

/* Sends the message once all that was recorded so far is stored. It must borrow nothing but
 * verdicts. */
void ff_gate_post(ff_gate *gate, ff_message *message, int64_t now_ms);

/* Sends it now. For what depends on no change. */
void ff_gate_bypass(const ff_gate *gate, ff_message *message, int64_t now_ms);

bool ff_gate_seal(ff_gate *gate, int64_t now_ms, ff_group *out);
void ff_gate_release(ff_gate *gate, int64_t now_ms);

/* Drops every change and push, and refuses every request that waits. */
void ff_gate_fail(ff_gate *gate, int64_t now_ms);

#endif
