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
}

static void destroy_stage(ff_gate_stage *stage) {
    g_array_unref(stage->changes);
    g_array_unref(stage->messages);
    g_ptr_array_unref(stage->verdicts);
}

static bool is_busy(const ff_gate_stage *stage) {
    return stage->changes->len > 0;
}

void ff_gate_init(ff_gate *gate, ff_outlet outlet) {
    *gate = (ff_gate){.outlet = outlet, .filling = create_stage(), .storing = create_stage()};
}

void ff_gate_clear(ff_gate *gate) {
    destroy_stage(&gate->filling);
    destroy_stage(&gate->storing);
}

void ff_gate_start(ff_gate *gate, int64_t epoch) {
    FF_CHECK(!gate->working);
    gate->working = true;
    gate->epoch = epoch;
    gate->stored_number = 0;
}

int64_t ff_gate_record(ff_gate *gate, const ff_change *change) {
    FF_CHECK(gate->working);
    g_array_append_vals(gate->filling.changes, change, 1);
    return gate->stored_number + (is_busy(&gate->storing) ? 2 : 1);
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
    if (is_busy(&gate->filling)) {
        hold(&gate->filling, message);
    } else if (is_busy(&gate->storing)) {
        hold(&gate->storing, message);
    } else {
        ff_gate_bypass(gate, message, now_ms);
    }
}

bool ff_gate_seal(ff_gate *gate, int64_t now_ms, ff_group *out) {
    if (!is_busy(&gate->filling) || is_busy(&gate->storing)) {
        return false;
    }
    ff_gate_stage empty = gate->storing;
    gate->storing = gate->filling;
    gate->filling = empty;
    *out = (ff_group){.epoch = gate->epoch,
                      .number = gate->stored_number + 1,
                      .now_ms = now_ms,
                      .changes = &g_array_index(gate->storing.changes, ff_change, 0),
                      .change_count = gate->storing.changes->len};
    return true;
}

void ff_gate_release(ff_gate *gate, int64_t now_ms) {
    FF_CHECK(is_busy(&gate->storing));
    gate->stored_number++;
    GArray *messages = gate->storing.messages;
    for (guint i = 0; i < messages->len; i++) {
        ff_gate_bypass(gate, &g_array_index(messages, ff_message, i), now_ms);
    }
    empty_stage(&gate->storing);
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
    refuse_stage(gate, &gate->storing, now_ms);
    refuse_stage(gate, &gate->filling, now_ms);
}
