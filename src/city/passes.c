/* Who has been invited, and whose access has been revoked. One city keeps these for all, so that an
 * invitation is used only once. */
#include "city/state.h"

static int compare_people(const void *a, const void *b, G_GNUC_UNUSED void *context) {
    const ff_person *left = a, *right = b;
    return left->role != right->role ? (int)right->role - (int)left->role
                                     : strcmp(left->id.text, right->id.text);
}

void ff_passes_init(ff_city *city) {
    city->passes.by_person = g_tree_new_full(compare_people, NULL, NULL, g_free);
    city->passes.listed = g_array_new(false, false, sizeof(ff_pass));
}

void ff_passes_clear(ff_city *city) {
    g_array_unref(city->passes.listed);
    g_tree_destroy(city->passes.by_person);
}

static ff_pass *keep(ff_city *city, const ff_pass *pass) {
    ff_pass *kept = g_memdup2(pass, sizeof *pass);
    g_tree_replace(city->passes.by_person, &kept->person, kept);
    return kept;
}

void ff_passes_load(ff_city *city, const ff_snapshot *snapshot) {
    g_tree_remove_all(city->passes.by_person);
    for (size_t i = 0; i < snapshot->pass_count; i++) {
        keep(city, &snapshot->passes[i]);
    }
}

static ff_pass *find_or_add(ff_city *city, const ff_person *person) {
    ff_pass *pass = g_tree_lookup(city->passes.by_person, person);
    return pass != NULL ? pass : keep(city, &(ff_pass){.person = *person});
}

/* Of one of the staff, that in their other role, if they have one. */
static ff_pass *twin_of(const ff_city *city, const ff_person *person) {
    ff_person twin = {person->role == FF_OPERATOR ? FF_DISPATCHER : FF_OPERATOR, person->id};
    return ff_role_is_staff(person->role) ? g_tree_lookup(city->passes.by_person, &twin) : NULL;
}

/* The hashes stay here. */
static ff_pass shown(const ff_pass *pass) {
    return (ff_pass){.person = pass->person,
                     .invited_ms = pass->invited_ms,
                     .expires_ms = pass->invitation[0] != '\0' ? pass->expires_ms : 0,
                     .joined_ms = pass->joined_ms,
                     .revoked_ms = pass->revoked_ms};
}

static ff_status reply_with(const ff_pass *pass, ff_message *reply) {
    reply->kind = FF_MESSAGE_PASS;
    reply->pass = shown(pass);
    return FF_OK;
}

static void record(ff_city *city, const ff_pass *pass, const char *what) {
    ff_city_record(city, &(ff_change){.kind = FF_CHANGE_PASS, .pass = *pass});
    ff_city_record_act(city, what, &pass->person, "");
}

ff_status ff_handle_invite(ff_city *city, const ff_command *command,
                           G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                           G_GNUC_UNUSED ff_error *error) {
    ff_pass *pass = find_or_add(city, &command->pass.person);
    memcpy(pass->invitation, command->pass.invitation, sizeof pass->invitation);
    pass->redemption[0] = '\0';
    pass->invited_ms = command->pass.invited_ms;
    pass->expires_ms = command->pass.expires_ms;
    record(city, pass, "invited");
    return reply_with(pass, reply);
}

static bool is_proof(const char *stored, const char *given) {
    return stored[0] != '\0' && strcmp(stored, given) == 0;
}

ff_status ff_handle_redeem(ff_city *city, const ff_command *command,
                           G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                           ff_error *error) {
    const ff_pass *given = &command->pass;
    ff_pass *pass = g_tree_lookup(city->passes.by_person, &given->person);
    bool is_open = pass != NULL && is_proof(pass->invitation, given->invitation);
    if (pass == NULL || given->joined_ms >= pass->expires_ms ||
        (!is_open && !is_proof(pass->redemption, given->redemption))) {
        return FF_FAIL(error, FF_GONE,
                       "this invitation has been used, replaced or revoked, or has expired; ask "
                       "for a new one");
    }
    if (is_open) {
        pass->invitation[0] = '\0';
        memcpy(pass->redemption, given->redemption, sizeof pass->redemption);
        const ff_pass *twin = twin_of(city, &pass->person);
        int64_t revoked_ms = MAX(pass->revoked_ms, twin != NULL ? twin->revoked_ms : 0);
        pass->joined_ms = MAX(given->joined_ms, revoked_ms + 1);
        city->author = pass->person;
        record(city, pass, "joined");
    }
    return reply_with(pass, reply);
}

static void shut_out(ff_city *city, ff_pass *pass, int64_t wall_ms) {
    pass->invitation[0] = pass->redemption[0] = '\0';
    /* The clocks of two nodes may differ. */
    pass->revoked_ms = MAX(wall_ms, MAX(pass->revoked_ms, pass->joined_ms));
    record(city, pass, "revoked");
    ff_gate_post(&city->gate, &(ff_message){.kind = FF_MESSAGE_PASS, .pass = shown(pass)},
                 city->now_ms);
}

ff_status ff_handle_revoke(ff_city *city, const ff_command *command,
                           G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                           G_GNUC_UNUSED ff_error *error) {
    ff_pass *pass = find_or_add(city, &command->pass.person), *twin = twin_of(city, &pass->person);
    shut_out(city, pass, command->pass.revoked_ms);
    if (twin != NULL) {
        shut_out(city, twin, command->pass.revoked_ms);
    }
    return reply_with(pass, reply);
}

ff_status ff_handle_list_passes(ff_city *city, const ff_command *command,
                                G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                                G_GNUC_UNUSED ff_error *error) {
    const ff_page_request *page = &command->pass_query.page;
    ff_role role = command->pass_query.role;
    GArray *listed = g_array_set_size(city->passes.listed, 0);
    int64_t seen = 0;
    for (GTreeNode *node = g_tree_node_first(city->passes.by_person);
         node != NULL && listed->len <= page->limit; node = g_tree_node_next(node)) {
        const ff_pass *pass = g_tree_node_value(node);
        if ((role == FF_SYSTEM || pass->person.role == role) && seen++ >= page->cursor) {
            ff_pass item = shown(pass);
            g_array_append_val(listed, item);
        }
    }
    reply->kind = FF_MESSAGE_PASSES;
    reply->passes.items = (const ff_pass *)listed->data;
    reply->passes.count = MIN(listed->len, page->limit);
    reply->passes.next_cursor = listed->len > page->limit ? page->cursor + page->limit : 0;
    return FF_OK;
}

/* The runner has erased them from the store. A revoked pass stays, or their tokens would work
 * again.
 */
ff_status ff_handle_erase_rider(ff_city *city, const ff_command *command,
                                G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                                G_GNUC_UNUSED ff_error *error) {
    const ff_pass *pass = g_tree_lookup(city->passes.by_person, &command->subject);
    if (pass != NULL && pass->revoked_ms == 0) {
        g_tree_remove(city->passes.by_person, &command->subject);
    }
    ff_city_record_act(city, "erased", &(ff_person){.role = FF_RIDER}, "");
    reply->kind = FF_MESSAGE_DONE;
    return FF_OK;
}
