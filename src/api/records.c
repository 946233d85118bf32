#include "api/records.h"

#include "api/access.h"
#include "wire/json.h"

#include <inttypes.h>

enum { EXPORTED_MAX = 5000 };

ff_status ff_read_period(const ff_input *input, ff_command *command) {
    ff_page_request *page = &command->search.page;
    FF_TRY(ff_fields_time(&input->query, "from", &page->from_ms));
    FF_TRY(ff_fields_time(&input->query, "to", &page->to_ms));
    if (page->to_ms != 0 && page->to_ms < page->from_ms) {
        return ff_fields_refuse(&input->query, "to", "must not be before from");
    }
    return FF_OK;
}

static ff_status read_statuses(const ff_fields *query, uint32_t *out) {
    const char *choices[FF_RIDE_STATUS_COUNT + 1];
    memcpy((void *)choices, (const void *)ff_ride_status_names, sizeof choices);
    choices[FF_RIDE_INVALID] = "live";
    int chosen;
    FF_TRY(ff_fields_choice(query, "status", choices, &chosen));
    for (int status = 0; status < FF_RIDE_STATUS_COUNT; status++) {
        if (chosen == FF_RIDE_INVALID ? ff_ride_is_live((ff_ride_status)status)
                                      : status == chosen) {
            *out |= 1U << status;
        }
    }
    return FF_OK;
}

static ff_status read_search(const ff_input *input, int64_t limit, int64_t most,
                             ff_command *command) {
    const ff_fields *query = &input->query;
    ff_ride_search *search = &command->search;
    FF_TRY(ff_read_paging(query, limit, most, &search->page));
    memcpy(search->page.city, command->city, sizeof search->page.city);
    FF_TRY(ff_fields_words(query, "q", search->words, sizeof search->words));
    FF_TRY(ff_fields_text(query, "ride_type", search->product, sizeof search->product));
    if (ff_fields_has(query, "status")) {
        FF_TRY(read_statuses(query, &search->statuses));
    }
    return ff_read_period(input, command);
}

ff_status ff_read_search(const ff_input *input, ff_command *command) {
    return read_search(input, FF_PAGE_USUAL, FF_PAGE_MAX, command);
}

ff_status ff_read_page(const ff_input *input, ff_command *command) {
    return ff_read_paging(&input->query, FF_PAGE_MAX, FF_PAGE_MAX, &command->search.page);
}

ff_status ff_read_export(const ff_input *input, ff_command *command) {
    FF_TRY(ff_access_narrow(input));
    return read_search(input, EXPORTED_MAX, EXPORTED_MAX, command);
}

void ff_write_earnings(ff_draft *draft, G_GNUC_UNUSED const ff_question *question,
                       const ff_message *message) {
    ff_json_add_earnings(draft->doc, draft->root, &message->earnings);
}

void ff_respond_with_document(ff_server *server, ff_peer request, const char *content_type,
                              const ff_message *reply) {
    char next[64];
    g_snprintf(next, sizeof next, "Flagfall-Next-Cursor: %" PRId64 "\r\n",
               reply->document.next_cursor);
    ff_response response = {.status = 200,
                            .content_type = content_type,
                            .headers = reply->document.next_cursor != 0 ? next : NULL,
                            .body = {reply->document.text, reply->document.length}};
    ff_server_respond(server, request, &response);
}
