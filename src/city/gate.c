#include "city/gate.h"

#include "base/check.h"

static ff_gate_stage create_stage(void) {
    return (ff_gate_stage){.changes = g_array_new(false, false, sizeof(ff_change)),
                           .messages = g_array_new(false, false, sizeof(ff_message)),
                           .verdicts = g_ptr_array_new_with_free_func(g_free)};
}

static void empty_stage(ff_gate_stage *stage) {
    g_array_set_size(stage->changes, 0);
    g_array_set_size(stage->messages, 0);
    g_ptr_array_set_size(stage->verdicts, 0);
    stage->is_wanted = false;
}

static void destroy_stage(ff_gate_stage *stage) {
    g_array_unref(stage->changes);
    g_array_unref(stage->messages);
    g_ptr_array_unref(stage->verdicts);
}

static ff_gate_stage *filling(ff_gate *gate) {
    return &gate->stages[gate->out_count];
}

void ff_gate_init(ff_gate *gate, ff_outlet outlet) {
    *gate = (ff_gate){.outlet = outlet};
    for (size_t i = 0; i < G_N_ELEMENTS(gate->stages); i++) {
        gate->stages[i] = create_stage();
    }
}

void ff_gate_clear(ff_gate *gate) {
    for (size_t i = 0; i < G_N_ELEMENTS(gate->stages); i++) {
        destroy_stage(&gate->stages[i]);
    }
}

void ff_gate_start(ff_gate *gate, int64_t epoch, bool is_contested) {
    FF_CHECK(!gate->working);
    gate->working = true;
    gate->epoch = epoch;
    gate->stored_number = 0;
    gate->is_contested = is_contested;
}

void ff_gate_want_group(ff_gate *gate) {
    FF_CHECK(gate->working);
    filling(gate)->is_wanted = true;
}

int64_t ff_gate_record(ff_gate *gate, const ff_change *change) {
    ff_gate_want_group(gate);
    g_array_append_vals(filling(gate)->changes, change, 1);
    return gate->stored_number + (int64_t)gate->out_count + 1;
}

void ff_gate_bypass(const ff_gate *gate, ff_message *message, int64_t now_ms) {
    message->now_ms = now_ms;
    message->epoch = gate->epoch;
    gate->outlet.deliver(gate->outlet.context, message);
}

static void hold(ff_gate_stage *stage, ff_message *message) {
    if (message->kind == FF_MESSAGE_VERDICTS) {
        uint8_t *copy = g_memdup2(message->verdicts.items, message->verdicts.count);
        g_ptr_array_add(stage->verdicts, copy);
        message->verdicts.items = copy;
    }
    g_array_append_vals(stage->messages, message, 1);
}

void ff_gate_post(ff_gate *gate, ff_message *message, int64_t now_ms) {
    FF_CHECK(gate->working);
    if (gate->is_contested && message->ticket != 0) {
        ff_gate_want_group(gate);
    }
    if (filling(gate)->is_wanted) {
        hold(filling(gate), message);
    } else if (gate->out_count > 0) {
        hold(&gate->stages[gate->out_count - 1], message);
    } else {
        ff_gate_bypass(gate, message, now_ms);
    }
}

bool ff_gate_seal(ff_gate *gate, int64_t now_ms, ff_group *out) {
    const ff_gate_stage *stage = filling(gate);
    bool goes_ahead = gate->is_contested && gate->out_count < FF_GROUPS_OUT_MAX &&
                      stage->changes->len >= FF_GROUP_AHEAD_MIN;
    if (!stage->is_wanted || (gate->out_count > 0 && !goes_ahead)) {
        return false;
    }
    gate->out_count++;
    *out = (ff_group){.epoch = gate->epoch,
                      .number = gate->stored_number + (int64_t)gate->out_count,
                      .now_ms = now_ms,
                      .changes = (const ff_change *)stage->changes->data,
                      .change_count = stage->changes->len};
    return true;
}

void ff_gate_release(ff_gate *gate, int64_t now_ms) {
    FF_CHECK(gate->out_count > 0);
    gate->stored_number++;
    ff_gate_stage oldest = gate->stages[0];
    for (guint i = 0; i < oldest.messages->len; i++) {
        ff_gate_bypass(gate, &g_array_index(oldest.messages, ff_message, i), now_ms);
    }
    empty_stage(&oldest);
    memmove(&gate->stages[0], &gate->stages[1], FF_GROUPS_OUT_MAX * sizeof oldest);
    gate->stages[FF_GROUPS_OUT_MAX] = oldest;
    gate->out_count--;
}

void ff_gate_count(const ff_gate *gate, ff_city_counts *counts) {
    counts->unstored_changes = counts->held_messages = 0;
    for (size_t i = 0; i <= gate->out_count; i++) {
        counts->unstored_changes += gate->stages[i].changes->len;
        counts->held_messages += gate->stages[i].messages->len;
    }
}

static void refuse_stage(ff_gate *gate, ff_gate_stage *stage, int64_t now_ms) {
    ff_message refusal = {.kind = FF_MESSAGE_ERROR};
    ff_error_set(&refusal.error, FF_UNAVAILABLE,
                 "the store failed, so this may or may not have happened; it is safe to try again");
    for (guint i = 0; i < stage->messages->len; i++) {
        ff_ticket ticket = g_array_index(stage->messages, ff_message, i).ticket;
        /* A reply in several messages is refused once. */
        if (ticket != 0 && ticket != refusal.ticket) {
            refusal.ticket = ticket;
            ff_gate_bypass(gate, &refusal, now_ms);
        }
    }
    empty_stage(stage);
}

void ff_gate_fail(ff_gate *gate, int64_t now_ms) {
    gate->working = false;
    for (size_t i = 0; i <= gate->out_count; i++) {
        refuse_stage(gate, &gate->stages[i], now_ms);
    }
    gate->out_count = 0;
}
