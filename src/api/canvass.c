#include "api/canvass.h"

struct ff_canvass {
    const ff_services *services;
    ff_peer request;
    ff_question question;
    ff_canvass_end *end;
    void *context;
    GArray *outcomes;
    size_t awaited; /* Replies, and the closing. */
};

ff_canvass *ff_canvass_begin(const ff_services *services, const ff_input *input,
                             ff_canvass_end *end, void *context) {
    ff_canvass *canvass = g_new(ff_canvass, 1);
    *canvass = (ff_canvass){services,
                            input->request->peer,
                            *input->question,
                            end,
                            context,
                            g_array_new(false, false, sizeof(ff_error)),
                            1};
    return canvass;
}

void ff_canvass_close(ff_canvass *canvass) {
    if (--canvass->awaited == 0) {
        canvass->end(canvass->services, canvass->request, canvass->context,
                     (const ff_error *)canvass->outcomes->data, canvass->outcomes->len);
        g_array_unref(canvass->outcomes);
        g_free(canvass);
    }
}

void ff_canvass_note(ff_canvass *canvass, const ff_error *outcome) {
    g_array_append_vals(canvass->outcomes, outcome, 1);
}

static void on_reply(const ff_waiter *waiter, const ff_message *reply) {
    ff_canvass *canvass = waiter->context;
    if (reply->kind == FF_MESSAGE_ERROR) {
        g_array_index(canvass->outcomes, ff_error, waiter->number) = reply->error;
    }
    ff_canvass_close(canvass);
}

void ff_canvass_ask(ff_canvass *canvass, ff_command *command, const ff_person *subject) {
    ff_waiter waiter = {on_reply, canvass, canvass->request, .question = canvass->question,
                        .number = canvass->outcomes->len};
    waiter.question.subject = *subject;
    ff_canvass_note(canvass, &(ff_error){.status = FF_OK});
    canvass->awaited++;
    ff_ask(canvass->services, command, &waiter);
}
