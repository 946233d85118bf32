/* Which city a command goes to first, and what is remembered of people to that end. */
#include "bus/board.h"

typedef enum {
    BY_PERSON,  /* Their city, which any other names with ELSEWHERE. */
    BY_CALLER,  /* Their city, though any other would answer too. */
    BY_ID,      /* The city that made the ride or the offer. */
    BY_JOURNEY, /* The city that made the quote, or else that of the pickup. */
    BY_ANY,     /* They all read the same records. */
    BY_FIRST,   /* It keeps everyone's passes. */
} rule;

static const rule rules[FF_COMMAND_COUNT] = {
    [FF_COMMAND_GET_EARNINGS] = BY_CALLER,
    [FF_COMMAND_GET_SURGE] = BY_CALLER,
    [FF_COMMAND_LIST_PRODUCTS] = BY_CALLER,
    [FF_COMMAND_GET_FIGURES] = BY_CALLER,
    [FF_COMMAND_GET_RIDE] = BY_ID,
    [FF_COMMAND_STEP] = BY_ID,
    [FF_COMMAND_RESPOND] = BY_ID,
    [FF_COMMAND_RATE] = BY_ID,
    [FF_COMMAND_GET_ROUTE] = BY_ID,
    [FF_COMMAND_GET_TIMELINE] = BY_ID,
    [FF_COMMAND_RESTORE] = BY_ID,
    [FF_COMMAND_QUOTE] = BY_JOURNEY,
    [FF_COMMAND_BOOK] = BY_JOURNEY,
    [FF_COMMAND_LIST_RIDES] = BY_ANY,
    [FF_COMMAND_EXPORT_RIDES] = BY_ANY,
    [FF_COMMAND_DISPATCH] = BY_ID,
    [FF_COMMAND_ASSIGN] = BY_ID,
    [FF_COMMAND_REROUTE] = BY_ID,
    [FF_COMMAND_PAY] = BY_ID,
    [FF_COMMAND_ADJUST] = BY_ID,
    [FF_COMMAND_LIST_UPCOMING] = BY_CALLER,
    [FF_COMMAND_LIST_RANKS] = BY_CALLER,
    [FF_COMMAND_GET_ZONES] = BY_CALLER,
    [FF_COMMAND_RELOAD] = BY_CALLER,
    [FF_COMMAND_GET_WEBHOOKS] = BY_CALLER,
    [FF_COMMAND_GET_STATEMENT] = BY_CALLER,
    [FF_COMMAND_EXPORT_STATEMENT] = BY_CALLER,
    [FF_COMMAND_EXPORT_RIDER] = BY_ANY,
    [FF_COMMAND_LIST_REVOCATIONS] = BY_ANY,
    [FF_COMMAND_INVITE] = BY_FIRST,
    [FF_COMMAND_REDEEM] = BY_FIRST,
    [FF_COMMAND_REVOKE] = BY_FIRST,
    [FF_COMMAND_LIST_PASSES] = BY_FIRST,
    [FF_COMMAND_ERASE_RIDER] = BY_FIRST,
};

static bool has_residence(ff_role role) {
    return role == FF_DRIVER || role == FF_RIDER;
}

int ff_city_named(const ff_board *board, const ff_command *command) {
    return command->city[0] != '\0' ? ff_realm_find(board->realm, command->city) : FF_NO_CITY;
}

int ff_city_of_person(ff_board *board, ff_role role, const ff_id *id) {
    if (ff_board_city_count(board) == 1) {
        return 0;
    }
    return has_residence(role) ? ff_residences_find(board->residences, role, id).city : FF_NO_CITY;
}

void ff_cities_of_senders(ff_board *board, const ff_ping *pings, size_t count, int8_t *cities) {
    if (ff_board_city_count(board) == 1) {
        memset(cities, 0, count);
    } else {
        ff_residences_find_senders(board->residences, pings, count, cities);
    }
}

/* A point with its two numbers exchanged goes to the city that can say so. */
int ff_city_for_point(const ff_board *board, ff_point point) {
    if (ff_board_city_count(board) == 1) {
        return 0;
    }
    int city = ff_realm_city_at(board->realm, point);
    if (city == FF_NO_CITY && ff_point_is_valid(ff_point_swapped(point))) {
        city = ff_realm_city_at(board->realm, ff_point_swapped(point));
    }
    return city != FF_NO_CITY ? city : ff_realm_nearest_city(board->realm, point);
}

/* If none is up, the one that fell last is the likeliest to be back soon. */
static int first_that_is_up(const ff_board *board) {
    int best = 0;
    for (int city = 0; city < ff_board_city_count(board); city++) {
        const ff_owner *owner = &board->owners[city], *rival = &board->owners[best];
        if (ff_owners_is_serving(board, city)) {
            return city;
        }
        if (!rival->is_up && (owner->is_up || owner->fallen_ms > rival->fallen_ms)) {
            best = city;
        }
    }
    return best;
}

static int either(int city, int fallback) {
    return city != FF_NO_CITY ? city : fallback;
}

static int if_serving(const ff_board *board, int city) {
    return city != FF_NO_CITY && ff_owners_is_serving(board, city) ? city : FF_NO_CITY;
}

static int by_position(const ff_board *board, const ff_command *command) {
    if (command->kind == FF_COMMAND_PINGS && command->pings.count > 0) {
        return ff_city_for_point(board, command->pings.items[command->pings.count - 1].pose.point);
    }
    return command->kind == FF_COMMAND_RIDER_LOCATION ? ff_city_for_point(board, command->location)
                                                      : FF_NO_CITY;
}

static int by_rule(ff_board *board, const ff_command *command) {
    const ff_person *subject = &command->subject;
    int named = ff_city_named(board, command), city;
    switch (rules[command->kind]) {
    case BY_ID:
        return ff_realm_maker_of(board->realm, command->kind == FF_COMMAND_RESTORE
                                                   ? &command->digest.id
                                                   : &command->target);
    case BY_JOURNEY:
        city = either(ff_realm_maker_of(board->realm, &command->booking.quote_id), named);
        return city != FF_NO_CITY ? city : ff_city_for_point(board, command->booking.pickup);
    case BY_FIRST:
        return 0;
    case BY_ANY:
        city = ff_city_of_person(board, subject->role, &subject->id);
        return either(if_serving(board, named), if_serving(board, city));
    case BY_CALLER:
        /* An operator's figures must not turn into another city's while the first is down. */
        return either(named, has_residence(subject->role)
                                 ? ff_city_of_person(board, subject->role, &subject->id)
                                 : 0);
    default:
        city = either(named, ff_city_of_person(board, subject->role, &subject->id));
        return city != FF_NO_CITY ? city : by_position(board, command);
    }
}

int ff_city_for(ff_board *board, const ff_command *command) {
    int city = by_rule(board, command);
    return city != FF_NO_CITY ? city : first_that_is_up(board);
}

bool ff_needs_locating(ff_board *board, const ff_command *command) {
    return rules[command->kind] == BY_CALLER && by_rule(board, command) == FF_NO_CITY;
}

bool ff_moves_person(const ff_command *command) {
    ff_command_kind kind = command->kind;
    return kind == FF_COMMAND_BOOK || kind == FF_COMMAND_RESTORE || kind == FF_COMMAND_DISPATCH ||
           kind == FF_COMMAND_ASSIGN ||
           (command->city[0] != '\0' &&
            (kind == FF_COMMAND_PUT_PROFILE || kind == FF_COMMAND_SET_DUTY));
}

void ff_learn_city(ff_board *board, const ff_person *person, int city, int64_t version) {
    if (!has_residence(person->role) || ff_board_city_count(board) == 1) {
        return;
    }
    ff_known_residence known = ff_residences_find(board->residences, person->role, &person->id);
    ff_residences_note(board->residences, person->role, &person->id, city,
                       known.city == city ? MAX(version, known.version) : version);
    if (person->role == FF_DRIVER) {
        ff_subscriptions_move(board, &person->id, city);
    }
}

/* Any city answers for a rider who has none yet, whereas it enrols such a driver. */
void ff_learn_from_success(ff_board *board, const ff_command *command, int city) {
    ff_command_kind kind = command->kind;
    bool enrols = kind == FF_COMMAND_GET_STATE || kind == FF_COMMAND_SET_DUTY ||
                  (kind == FF_COMMAND_PUT_PROFILE && !command->is_dry_run);
    bool books_now = kind == FF_COMMAND_BOOK && command->booking.wishes.pickup_at_ms == 0;
    if (books_now || (enrols && command->subject.role == FF_DRIVER)) {
        ff_learn_city(board, &command->subject, city, 0);
    }
}

/* A hint with an older version is late, unless it comes from the very city that we had them in:
 * a failover can lose moves. */
void ff_learn_of_move(ff_board *board, int sender, const ff_message *moved) {
    const ff_person *person = &moved->residence.person;
    int city = ff_realm_find(board->realm, moved->residence.city);
    ff_known_residence known = ff_residences_find(board->residences, person->role, &person->id);
    if (city == FF_NO_CITY) {
        return;
    }
    if (moved->residence.version >= known.version || known.city == sender) {
        ff_learn_city(board, person, city, moved->residence.version);
    } else if (person->role == FF_DRIVER) {
        ff_subscriptions_move(board, &person->id, known.city);
    }
}
