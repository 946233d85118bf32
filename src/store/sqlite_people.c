#include "store/sqlite_people.h"

#include "store/backend.h"
#include "store/sqlite_statements.h"

static ff_status ask_about(const ff_query *query, const ff_person *person, void *out,
                           ff_error *error) {
    ff_query_bind_text(query, "$role", ff_role_names[person->role]);
    ff_query_bind_text(query, "$id", person->id.text);
    return ff_query_one(query, out, error);
}

ff_status ff_sqlite_find_person(const ff_query *queries, const ff_person *person, ff_residence *out,
                                ff_error *error) {
    return ask_about(&queries[FF_SQL_RESIDENCE], person, out, error);
}

static ff_status write_row(const ff_query *query, const ff_residence *residence, ff_error *error) {
    ff_query_bind_row(query, residence);
    return ff_query_run(query, error);
}

static ff_status write_residence(const ff_query *queries, const ff_residence *residence,
                                 bool may_have_standing, ff_error *error) {
    FF_TRY(write_row(&queries[FF_SQL_PUT_RESIDENCE], residence, error));
    return may_have_standing ? write_row(&queries[FF_SQL_MOVE_STANDING], residence, error) : FF_OK;
}

ff_status ff_sqlite_move_person(const ff_query *queries, const char *city, const ff_residence *move,
                                ff_error *error) {
    const ff_person *person = &move->person;
    ff_residence held = {0}, before = {0};
    FF_TRY(ask_about(&queries[FF_SQL_HOLDING_CITY], person, &held, error));
    if (held.city[0] != '\0') {
        return FF_FAIL(error, FF_CONFLICT, "%s %s cannot move while a ride in %s has them",
                       ff_role_names[person->role], person->id.text, held.city);
    }
    if (move->version == FF_MOVE_ELSEWHERE) {
        return FF_OK;
    }
    FF_TRY(ff_sqlite_find_person(queries, person, &before, error));
    if (strcmp(before.city, city) != 0 || before.version != move->version - 1) {
        return FF_FAIL(error, FF_CONFLICT, "the move of %s %s does not follow from what is stored",
                       ff_role_names[person->role], person->id.text);
    }
    return write_residence(queries, move, true, error);
}

/* Gives the person their next residence: the first city of the realm that has something of theirs,
 * or else this one. */
static ff_status enter(const ff_query *queries, const ff_realm *realm, const char *city,
                       ff_residence *residence, bool *may_have_standing, ff_error *error) {
    ff_residence trace = {0};
    FF_TRY(ask_about(&queries[FF_SQL_HOLDING_CITY], &residence->person, &trace, error));
    if (!ff_realm_lists(realm, trace.city)) {
        FF_TRY(ask_about(&queries[FF_SQL_STANDING_CITY], &residence->person, &trace, error));
        *may_have_standing = trace.city[0] != '\0';
    }
    g_strlcpy(residence->city, ff_realm_lists(realm, trace.city) ? trace.city : city,
              sizeof residence->city);
    residence->version++;
    return write_residence(queries, residence, *may_have_standing, error);
}

ff_status ff_sqlite_enrol_person(const ff_query *queries, const ff_realm *realm, const char *city,
                                 ff_enrolment *enrolment, ff_error *error) {
    const ff_person person = enrolment->residence.person;
    bool may_have_standing = true;
    FF_TRY(ff_sqlite_find_person(queries, &person, &enrolment->residence, error));
    if (!ff_realm_lists(realm, enrolment->residence.city)) {
        FF_TRY(enter(queries, realm, city, &enrolment->residence, &may_have_standing, error));
    }
    if (person.role != FF_DRIVER || strcmp(enrolment->residence.city, city) != 0) {
        return FF_OK;
    }
    ff_profile_record record = {0};
    FF_TRY(ask_about(&queries[FF_SQL_PROFILE], &person, &record, error));
    if (may_have_standing) {
        FF_TRY(ask_about(&queries[FF_SQL_STANDING], &person, &enrolment->standing, error));
    }
    enrolment->profile = record.profile;
    enrolment->has_profile = ff_id_is_set(&record.person.id);
    enrolment->has_standing = ff_id_is_set(&enrolment->standing.id);
    return FF_OK;
}
