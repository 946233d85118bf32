#include "bus/codec_shapes.h"

#include "bus/frame.h"
#include "city/vitals.h"

#include <float.h>
#include <h3api.h>

enum {
    MAPPED_MAX = 1 << 20, /* Cars or cells. */
    ROUTE_MAX = 1 << 21,
    DOCUMENT_MAX = 1 << 26,
    HEADING_MAX = 359,
    DECIMALS_MAX = 4,
    RESOLUTION_MAX = 15,
};

#define X(name, code, http) COUNTED_##name,
enum { FF_STATUSES(X) STATUS_COUNT };
#undef X

/* These describe a member of the struct that OF names. */
#define MEMBER(kind, member)                                                                       \
    .type = FF_FIELD_##kind, .offset = offsetof(OF, member), .size = sizeof(TYPE_OF(member))
#define TYPE_OF(member) __typeof__(((OF *)NULL)->member)
#define WITHIN(low, high) .is_bounded = true, .least = (low), .most = (high)
#define FIELD(kind, member) {MEMBER(kind, member)}
#define BOUNDED(kind, member, low, high) {MEMBER(kind, member), WITHIN(low, high)}
#define INT(member) FIELD(SIGNED, member)
#define UINT(member) FIELD(UNSIGNED, member)
#define TEXT(member) FIELD(TEXT, member)
#define FINITE(member) BOUNDED(REAL, member, -DBL_MAX, DBL_MAX)
#define ENUM(member, count) BOUNDED(UNSIGNED, member, 0, (count) - 1)
#define BOOL(member) ENUM(member, 2)
#define STRUCT(member, inner) {MEMBER(STRUCT, member), .shape = &(inner)}
#define POINTER(member, inner) {MEMBER(POINTER, member), .shape = &(inner)}
#define FLAGGED(member, flag, inner)                                                               \
    {MEMBER(FLAGGED, member), .companion = offsetof(OF, flag), .shape = &(inner)}
#define LIST(member, count, inner, high)                                                           \
    {MEMBER(LIST, member), .companion = offsetof(OF, count), .shape = &(inner), WITHIN(0, high)}
#define BYTES(member, count, high)                                                                 \
    {MEMBER(BYTES, member), .companion = offsetof(OF, count), WITHIN(0, high)}

#define FIELDS(...)                                                                                \
    G_STRINGIFY(OF), sizeof(OF), (const ff_field[]){__VA_ARGS__},                                  \
        sizeof((const ff_field[]){__VA_ARGS__}) / sizeof(ff_field)
#define CHECKED_SHAPE(check, ...) {FIELDS(__VA_ARGS__), .is_sound = (check)}
#define QUICK_SHAPE(way, ...) {FIELDS(__VA_ARGS__), .shortcut = &(way)}
#define SHAPE(...) CHECKED_SHAPE(NULL, __VA_ARGS__)
#define NOTHING SHAPE({.type = FF_FIELD_RETIRED})

/* The values. */

#define OF ff_point
static const ff_shape point =
    SHAPE([1] = BOUNDED(REAL, lat, -90, 90), [2] = BOUNDED(REAL, lng, -180, 180));
#undef OF

#define OF ff_pose
static const ff_shape pose =
    SHAPE([1] = STRUCT(point, point), [2] = BOUNDED(SIGNED, heading, FF_NO_HEADING, HEADING_MAX));
#undef OF

#define OF ff_person
static const ff_shape person = SHAPE([1] = ENUM(role, FF_ROLE_COUNT), [2] = TEXT(id));
#undef OF

#define OF ff_features
static const ff_shape features =
    SHAPE([1] = BOUNDED(SIGNED, seats, 0, FF_SEATS_MAX), [2] = TEXT(attributes));
#undef OF

#define OF ff_stops
G_STATIC_ASSERT(FF_STOPS_MAX == 4);
static const ff_shape stops = SHAPE([1] = BOUNDED(SIGNED, count, 0, FF_STOPS_MAX),
                                    [2] = STRUCT(points[0], point), [3] = STRUCT(points[1], point),
                                    [4] = STRUCT(points[2], point), [5] = STRUCT(points[3], point));
#undef OF

#define OF ff_wishes
static const ff_shape wishes =
    SHAPE([1] = INT(pickup_at_ms), [2] = STRUCT(stops, stops), [3] = STRUCT(needs, features));
#undef OF

#define OF ff_pass
static const ff_shape pass = SHAPE(
    [1] = STRUCT(person, person), [2] = TEXT(invitation), [3] = TEXT(redemption),
    [4] = INT(invited_ms), [5] = INT(expires_ms), [6] = INT(joined_ms), [7] = INT(revoked_ms));
#undef OF

#define OF ff_profile
static const ff_shape profile =
    SHAPE([1] = TEXT(name), [2] = TEXT(picture_url), [3] = TEXT(plate), [4] = TEXT(make),
          [5] = TEXT(model), [6] = TEXT(product), [7] = INT(reputation.count),
          [8] = INT(reputation.stars), [9] = TEXT(phone), [10] = STRUCT(features, features));
#undef OF

#define OF ff_tariff
static const ff_shape tariff =
    SHAPE([1] = TEXT(currency), [2] = BOUNDED(SIGNED, decimals, 0, DECIMALS_MAX), [3] = INT(base),
          [4] = INT(per_km), [5] = INT(per_min), [6] = INT(minimum), [7] = INT(free_wait_s),
          [8] = INT(wait_per_min), [9] = INT(free_cancel_s), [10] = INT(cancel_fee),
          [11] = INT(no_show_fee), [12] = INT(night_ppm), [13] = INT(tax_ppm), [14] = BOOL(upfront),
          [15] = INT(margin_ppm), [16] = INT(margin_s));
#undef OF

#define OF ff_terms
static const ff_shape terms =
    SHAPE([1] = STRUCT(tariff, tariff), [2] = INT(surge), [3] = BOOL(night), [4] = INT(distance_m),
          [5] = INT(duration_s), [6] = INT(fare_cents), [7] = BOOL(fixed),
          [8] = INT(surcharge_cents), [9] = INT(flat_cents));
#undef OF

#define OF ff_fare
static const ff_shape fare =
    SHAPE([1] = ENUM(basis, FF_BASIS_COUNT), [2] = INT(lines[FF_LINE_BASE]),
          [3] = INT(lines[FF_LINE_DISTANCE]), [4] = INT(lines[FF_LINE_TIME]),
          [5] = INT(lines[FF_LINE_MINIMUM]), [6] = INT(lines[FF_LINE_NIGHT]),
          [7] = INT(lines[FF_LINE_SURGE]), [8] = INT(lines[FF_LINE_WAITING]),
          [9] = INT(lines[FF_LINE_CANCELLATION]), [10] = INT(lines[FF_LINE_NO_SHOW]),
          [11] = INT(lines[FF_LINE_TAX]), [12] = INT(lines[FF_LINE_SURCHARGE]),
          [13] = INT(lines[FF_LINE_FLAT]), [14] = INT(lines[FF_LINE_ADJUSTMENT]));
#undef OF

#define OF ff_usage
static const ff_shape usage =
    SHAPE([1] = INT(distance_m), [2] = INT(duration_s), [3] = INT(waiting_s));
#undef OF

#define OF ff_quote
static const ff_shape quote =
    SHAPE([1] = TEXT(id), [2] = TEXT(rider_id), [3] = TEXT(product), [4] = STRUCT(pickup, point),
          [5] = STRUCT(destination, point), [6] = STRUCT(terms, terms), [7] = INT(made_ms),
          [8] = INT(expires_ms), [9] = STRUCT(wishes, wishes), [10] = TEXT(pickup_zone));
#undef OF

#define OF ff_ride
static const ff_shape ride =
    SHAPE([1] = TEXT(id), [2] = UINT(version), [3] = ENUM(status, FF_RIDE_STATUS_COUNT),
          [4] = ENUM(reason, FF_RIDE_REASON_COUNT), [5] = TEXT(rider_id), [6] = TEXT(driver_id),
          [7] = BOOL(queued), [8] = STRUCT(rider, profile), [9] = STRUCT(driver, profile),
          [10] = TEXT(product), [11] = TEXT(idempotency_key), [12] = STRUCT(pickup, point),
          [13] = STRUCT(destination, point), [14] = INT(requested_ms), [15] = INT(matched_ms),
          [16] = INT(arrived_ms), [17] = INT(picked_up_ms), [18] = INT(ended_ms),
          [19] = INT(give_up_ms), [20] = INT(promoted_ms), [21] = TEXT(quote_id),
          [22] = STRUCT(terms, terms), [23] = STRUCT(fare, fare), [24] = STRUCT(usage, usage),
          [25] = ENUM(method, FF_METHOD_COUNT), [26] = INT(final_by_ms), [27] = INT(stars_by_rider),
          [28] = INT(stars_by_driver), [29] = STRUCT(wishes, wishes), [30] = INT(booked_ms),
          [31] = BOUNDED(SIGNED, stops_made, 0, FF_STOPS_MAX), [32] = BOOL(rerouted),
          [33] = TEXT(pickup_zone), [34] = ENUM(source, FF_SOURCE_COUNT), [35] = BOOL(open_ended),
          [36] = TEXT(pin), [37] = INT(pin_failures), [38] = ENUM(payment, FF_PAYMENT_COUNT),
          [39] = TEXT(adjustment_reason));
#undef OF

#define OF ff_offer
static const ff_shape offer =
    SHAPE([1] = TEXT(id), [2] = TEXT(ride_id), [3] = TEXT(driver_id),
          [4] = ENUM(state, FF_OFFER_STATE_COUNT), [5] = BOOL(queued), [6] = UINT(eta_ms),
          [7] = INT(made_ms), [8] = INT(expires_ms), [9] = INT(closed_ms));
#undef OF

#define OF ff_notice
static const ff_shape notice = SHAPE(
    [1] = TEXT(city), [2] = TEXT(node), [3] = ENUM(tenure, FF_TENURE_GONE + 1), [4] = INT(epoch),
    [5] = TEXT(successor), [6] = INT(now_ms), [7] = FINITE(clock_rate), [8] = UINT(load));
#undef OF

#define OF ff_ping
static const ff_shape ping = QUICK_SHAPE(
    ff_ping_shortcut, [1] = TEXT(driver_id), [2] = STRUCT(pose, pose), [3] = INT(ts_ms));
#undef OF

#define OF ff_whereabouts
static const ff_shape whereabouts =
    SHAPE([1] = TEXT(driver_id), [2] = STRUCT(pose, pose), [3] = INT(fix_ms), [4] = INT(seen_ms),
          [5] = INT(idle_since_ms), [6] = BOOL(cut_off), [7] = INT(clock_offset_ms));
#undef OF

#define OF ff_booking
static const ff_shape booking = SHAPE(
    [1] = STRUCT(pickup, point), [2] = STRUCT(destination, point), [3] = TEXT(product),
    [4] = TEXT(idempotency_key), [5] = TEXT(quote_id), [6] = STRUCT(wishes, wishes),
    [7] = ENUM(payment, FF_PAYMENT_COUNT), [8] = TEXT(pin), [9] = ENUM(source, FF_SOURCE_COUNT),
    [10] = BOOL(open_ended), [11] = TEXT(guest.name), [12] = TEXT(guest.phone));
#undef OF

#define OF ff_ride_search
static const ff_shape ride_search = SHAPE(
    [1] = UINT(page.limit), [2] = INT(page.cursor), [3] = INT(page.from_ms), [4] = INT(page.to_ms),
    [5] = TEXT(page.city), [6] = UINT(statuses), [7] = TEXT(product), [8] = TEXT(words));
#undef OF

#define OF ff_digest
static const ff_shape digest =
    SHAPE([1] = TEXT(id), [2] = UINT(version), [3] = ENUM(status, FF_RIDE_STATUS_COUNT),
          [4] = TEXT(rider_id), [5] = TEXT(driver_id), [6] = TEXT(quote_id), [7] = TEXT(product),
          [8] = TEXT(idempotency_key), [9] = STRUCT(pickup, point),
          [10] = STRUCT(destination, point), [11] = INT(requested_ms), [12] = INT(matched_ms),
          [13] = INT(arrived_ms), [14] = INT(picked_up_ms), [15] = STRUCT(terms, terms),
          [16] = INT(promoted_ms), [17] = STRUCT(wishes, wishes), [18] = INT(booked_ms),
          [19] = BOUNDED(SIGNED, stops_made, 0, FF_STOPS_MAX), [20] = ENUM(source, FF_SOURCE_COUNT),
          [21] = ENUM(payment, FF_PAYMENT_COUNT), [22] = BOOL(open_ended));
#undef OF

#define OF ff_car
static const ff_shape car =
    QUICK_SHAPE(ff_car_shortcut, [1] = FIELD(STRING, driver_id), [2] = FIELD(STRING, product),
                [3] = STRUCT(pose, pose), [4] = FINITE(distance_m));
#undef OF

#define OF ff_tracking
static const ff_shape tracking =
    SHAPE([1] = BOOL(known), [2] = BOOL(of_other_trip), [3] = STRUCT(pose, pose),
          [4] = INT(seen_ms), [5] = INT(eta_s));
#undef OF

#define OF ff_ride_view
static const ff_shape ride_view = SHAPE([1] = STRUCT(ride, ride), [2] = STRUCT(tracking, tracking));
#undef OF

#define OF ff_offer_view
static const ff_shape offer_view =
    SHAPE([1] = STRUCT(offer, offer), [2] = STRUCT(pickup, point), [3] = STRUCT(destination, point),
          [4] = TEXT(product), [5] = STRUCT(terms, terms), [6] = STRUCT(wishes, wishes),
          [7] = ENUM(payment, FF_PAYMENT_COUNT));
#undef OF

#define OF ff_upcoming
static const ff_shape upcoming =
    SHAPE([1] = STRUCT(view, ride_view), [2] = ENUM(risk, FF_RISK_COUNT));
#undef OF

#define OF ff_rank_place
static const ff_shape rank_place = SHAPE([1] = TEXT(zone), [2] = UINT(place), [3] = INT(since_ms));
#undef OF

#define OF ff_ranked_driver
static const ff_shape ranked_driver = SHAPE(
    [1] = FIELD(STRING, driver_id), [2] = FIELD(STRING, name),
    [3] = ENUM(state, FF_DRIVER_STATE_COUNT), [4] = BOOL(is_away), [5] = STRUCT(place, rank_place));
#undef OF

#define OF ff_suggestion
static const ff_shape suggestion =
    SHAPE([1] = INT(expires_ms), [2] = STRUCT(point, point), [3] = UINT(cell), [4] = INT(eta_s));
#undef OF

#define OF ff_earnings
static const ff_shape earnings =
    SHAPE([1] = INT(from_ms), [2] = INT(to_ms), [3] = STRUCT(tariff, tariff), [4] = INT(trips),
          [5] = INT(provisional), [6] = INT(fare_cents), [7] = INT(tax_cents),
          [8] = INT(distance_m), [9] = INT(duration_s));
#undef OF

#define OF ff_city_status
static const ff_shape city_status = SHAPE([1] = TEXT(name), [2] = BOOL(owned), [3] = BOOL(served),
                                          [4] = TEXT(owner), [5] = INT(epoch));
#undef OF

#define OF ff_fix
static const ff_shape fix = SHAPE([1] = INT(at_ms), [2] = INT(lat_e7), [3] = INT(lng_e7));
#undef OF

#define OF ff_product
static const ff_shape product =
    SHAPE([1] = TEXT(name), [2] = INT(seats), [3] = STRUCT(tariff, tariff),
          [4] = INT(night.from_min), [5] = INT(night.until_min));
#undef OF

#define OF ff_surge_cell
static const ff_shape surge_cell =
    SHAPE([1] = UINT(cell), [2] = UINT(product), [3] = INT(multiplier), [4] = UINT(demand),
          [5] = UINT(supply));
#undef OF

#define OF ff_viewed_car
static const ff_shape viewed_car =
    SHAPE([1] = FIELD(STRING, driver_id), [2] = STRUCT(pose, pose), [3] = INT(fix_ms),
          [4] = ENUM(state, FF_DRIVER_STATE_COUNT));
#undef OF

#define OF ff_viewed_cell
static const ff_shape viewed_cell = SHAPE([1] = UINT(cell), [2] = UINT(cars), [3] = UINT(free));
#undef OF

#define OF ff_listed_driver
static const ff_shape listed_driver =
    SHAPE([1] = FIELD(STRING, id), [2] = FIELD(STRING, product),
          [3] = FIELD(OPTIONAL_STRING, ride_id), [4] = POINTER(profile, profile),
          [5] = ENUM(state, FF_DRIVER_STATE_COUNT), [6] = FINITE(acceptance),
          [7] = STRUCT(point, point), [8] = INT(seen_ms), [9] = BOOL(suspended));
#undef OF

#define OF ff_figures
static const ff_shape figures = SHAPE(
    [1] = INT(at_ms), [2] = UINT(drivers[FF_STATE_FREE]), [3] = UINT(drivers[FF_STATE_OFFERED]),
    [4] = UINT(drivers[FF_STATE_TO_PICKUP]), [5] = UINT(drivers[FF_STATE_WAITING]),
    [6] = UINT(drivers[FF_STATE_ON_TRIP]), [7] = UINT(searching), [8] = UINT(booked),
    [9] = UINT(completed), [10] = FIELD(REAL, wait_mean_s), [11] = FIELD(REAL, wait_p95_s),
    [12] = FIELD(REAL, match_rate), [13] = FIELD(REAL, accept_rate), [14] = INT(surge_max),
    [15] = UINT(surged_cells));
#undef OF

static const ff_shape vitals = {.name = "ff_vitals", .size = sizeof(ff_vitals)};
static const ff_shape bus_counts = {.name = "ff_bus_counts", .size = sizeof(ff_bus_counts)};

/* Commands. */

static bool is_by_rider_or_driver(const void *value) {
    const ff_command *command = value;
    return command->subject.role == FF_RIDER || command->subject.role == FF_DRIVER;
}

static bool asks_for_rides(const void *value) {
    const ff_command *command = value;
    uint32_t limit = command->search.page.limit;
    return limit >= 1 && (command->kind == FF_COMMAND_EXPORT_RIDES || limit <= FF_PAGE_MAX);
}

#define OF ff_command
static const ff_shape command_head =
    SHAPE([1] = UINT(ticket), [2] = STRUCT(author, person), [3] = STRUCT(subject, person),
          [4] = TEXT(target), [5] = TEXT(city), [6] = BOOL(follows));

static const ff_shape command_bodies[FF_COMMAND_COUNT] = {
    [FF_COMMAND_PINGS] = SHAPE([1] = LIST(pings.items, pings.count, ping, FF_PINGS_MAX),
                               [2] = BOOL(pings.is_backlog), [3] = BOOL(pings.is_referred),
                               [4] = BOOL(pings.is_gathered)),
    [FF_COMMAND_NEARBY] =
        SHAPE([1] = STRUCT(nearby.from, point), [2] = BOUNDED(REAL, nearby.radius_m, 0, INFINITY),
              [3] = BOUNDED(UNSIGNED, nearby.limit, 1, FF_NEARBY_MAX), [4] = TEXT(nearby.product),
              [5] = BOOL(nearby.without_ids)),
    [FF_COMMAND_RIDER_LOCATION] = SHAPE([1] = STRUCT(location, point)),
    [FF_COMMAND_STREAM_DROPPED] = NOTHING,
    [FF_COMMAND_SET_DUTY] = SHAPE([1] = BOOL(offline)),
    [FF_COMMAND_GET_STATE] = NOTHING,
    [FF_COMMAND_BOOK] = SHAPE([1] = STRUCT(booking, booking)),
    [FF_COMMAND_GET_RIDE] = NOTHING,
    [FF_COMMAND_STEP] =
        SHAPE([1] = ENUM(step, FF_STEP_COUNT), [2] = TEXT(pin), [3] = BOOL(overrides_pin),
              [4] = BOUNDED(SIGNED, stop, 0, FF_STOPS_MAX)),
    [FF_COMMAND_RESPOND] = SHAPE([1] = BOOL(accept)),
    [FF_COMMAND_GET_PROFILE] = NOTHING,
    [FF_COMMAND_PUT_PROFILE] =
        SHAPE([1] = STRUCT(profile, profile), [2] = UINT(kept_parts), [3] = BOOL(is_dry_run)),
    [FF_COMMAND_LIST_RIDES] = CHECKED_SHAPE(asks_for_rides, [1] = STRUCT(search, ride_search)),
    [FF_COMMAND_EXPORT_RIDES] = CHECKED_SHAPE(asks_for_rides, [1] = STRUCT(search, ride_search)),
    [FF_COMMAND_GET_TIMELINE] = NOTHING,
    [FF_COMMAND_GET_EARNINGS] = SHAPE([1] = STRUCT(search, ride_search)),
    [FF_COMMAND_LIST_LIVE] = NOTHING,
    [FF_COMMAND_GET_STATUS] = NOTHING,
    [FF_COMMAND_QUOTE] = SHAPE([1] = STRUCT(booking, booking)),
    [FF_COMMAND_RATE] = CHECKED_SHAPE(is_by_rider_or_driver, [1] = BOUNDED(SIGNED, stars, 1, 5)),
    [FF_COMMAND_GET_ROUTE] = NOTHING,
    [FF_COMMAND_GET_SURGE] = SHAPE([1] = TEXT(product)),
    [FF_COMMAND_LIST_PRODUCTS] = NOTHING,
    [FF_COMMAND_VIEW] = SHAPE(
        [1] = BOUNDED(REAL, viewport.south, -90, 90), [2] = BOUNDED(REAL, viewport.north, -90, 90),
        [3] = BOUNDED(REAL, viewport.west, -180, 180), [4] = BOUNDED(REAL, viewport.width, 0, 360)),
    [FF_COMMAND_LIST_DRIVERS] =
        SHAPE([1] = TEXT(driver_query.words), [2] = TEXT(driver_query.product),
              [3] = UINT(driver_query.states),
              [4] = BOUNDED(UNSIGNED, driver_query.limit, 1, FF_PAGE_MAX),
              [5] = BOUNDED(SIGNED, driver_query.cursor, 0, INFINITY)),
    [FF_COMMAND_GET_FIGURES] = NOTHING,
    [FF_COMMAND_GET_VITALS] = NOTHING,
    [FF_COMMAND_RESTORE] = SHAPE([1] = STRUCT(digest, digest)),
    [FF_COMMAND_UNFOLLOW] = NOTHING,
    [FF_COMMAND_RELEASE] = SHAPE([1] = TEXT(release.to), [2] = INT(release.lost_trip_ms)),
    [FF_COMMAND_WELCOME] = SHAPE([1] = STRUCT(whereabouts, whereabouts)),
    [FF_COMMAND_LEND] =
        SHAPE([1] = TEXT(loan.city), [2] = STRUCT(loan.pickup, point), [3] = TEXT(loan.product),
              [4] = BOUNDED(REAL, loan.radius_m, 0, INFINITY), [5] = UINT(loan.count),
              [6] = STRUCT(loan.needs, features)),
    [FF_COMMAND_POSITIONS] =
        SHAPE([1] = LIST(positions.items, positions.count, whereabouts, FF_PINGS_MAX)),
    [FF_COMMAND_NOTICE] = SHAPE([1] = STRUCT(notice, notice)),
    [FF_COMMAND_DISPATCH] = NOTHING,
    [FF_COMMAND_ASSIGN] =
        SHAPE([1] = TEXT(assignment.driver_id), [2] = BOOL(assignment.only_offers)),
    [FF_COMMAND_HAIL] = SHAPE([1] = STRUCT(booking, booking)),
    [FF_COMMAND_SUSPEND] = SHAPE([1] = BOOL(suspension.suspends), [2] = TEXT(suspension.reason)),
    [FF_COMMAND_REROUTE] =
        SHAPE([1] = BOOL(itinerary.has_destination), [2] = STRUCT(itinerary.destination, point),
              [3] = BOOL(itinerary.has_stops), [4] = STRUCT(itinerary.stops, stops),
              [5] = BOOL(itinerary.is_preview)),
    [FF_COMMAND_PAY] = SHAPE([1] = ENUM(payment, FF_PAYMENT_COUNT)),
    [FF_COMMAND_ADJUST] =
        SHAPE([1] = TEXT(adjustment.reason), [2] = BOUNDED(SIGNED, adjustment.fare_cents, 0,
                                                           FF_AMOUNT_MAX)),
    [FF_COMMAND_LIST_UPCOMING] = CHECKED_SHAPE(asks_for_rides, [1] = STRUCT(search, ride_search)),
    [FF_COMMAND_LIST_RANKS] = NOTHING,
    [FF_COMMAND_GET_ZONES] = NOTHING,
    [FF_COMMAND_RELOAD] = NOTHING,
    [FF_COMMAND_GET_WEBHOOKS] = NOTHING,
    [FF_COMMAND_GET_STATEMENT] = SHAPE([1] = STRUCT(search, ride_search)),
    [FF_COMMAND_EXPORT_STATEMENT] = SHAPE([1] = STRUCT(search, ride_search)),
    [FF_COMMAND_EXPORT_RIDER] = CHECKED_SHAPE(asks_for_rides, [1] = STRUCT(search, ride_search)),
    [FF_COMMAND_LIST_REVOCATIONS] = SHAPE([1] = STRUCT(search, ride_search)),
    [FF_COMMAND_INVITE] = SHAPE([1] = STRUCT(pass, pass)),
    [FF_COMMAND_REDEEM] = SHAPE([1] = STRUCT(pass, pass)),
    [FF_COMMAND_REVOKE] = SHAPE([1] = STRUCT(pass, pass)),
    [FF_COMMAND_LIST_PASSES] = SHAPE([1] = ENUM(pass_query.role, FF_ROLE_COUNT),
                                     [2] = BOUNDED(UNSIGNED, pass_query.page.limit, 1, FF_PAGE_MAX),
                                     [3] = INT(pass_query.page.cursor)),
    [FF_COMMAND_ERASE_RIDER] = NOTHING,
};
#undef OF

const ff_family ff_command_family = {&command_head, command_bodies, G_N_ELEMENTS(command_bodies)};

/* Messages. */

static bool has_known_verdicts(const void *value) {
    const ff_message *message = value;
    for (size_t i = 0; i < message->verdicts.count; i++) {
        if (message->verdicts.items[i] >= FF_PING_VERDICT_COUNT) {
            return false;
        }
    }
    return true;
}

static bool has_real_surge_cells(const void *value) {
    const ff_message *message = value;
    for (size_t i = 0; i < message->surge.count; i++) {
        const ff_surge_cell *cell = &message->surge.items[i];
        if (!isValidCell(cell->cell) || cell->product >= message->surge.product_count) {
            return false;
        }
    }
    return true;
}

static bool has_real_viewed_cells(const void *value) {
    const ff_message *message = value;
    for (size_t i = 0; i < message->viewed_cells.count; i++) {
        if (!isValidCell(message->viewed_cells.items[i].cell)) {
            return false;
        }
    }
    return true;
}

#define OF ff_message
static const ff_shape message_head =
    SHAPE([1] = UINT(ticket), [2] = TEXT(to_rider), [3] = TEXT(to_driver), [4] = INT(now_ms),
          [5] = INT(epoch));

static const ff_shape message_bodies[] = {
    [FF_MESSAGE_DONE] = SHAPE([1] = UINT(omitted)),
    [FF_MESSAGE_ERROR] = SHAPE([1] = ENUM(error.status, STATUS_COUNT), [2] = TEXT(error.detail)),
    [FF_MESSAGE_VERDICTS] = CHECKED_SHAPE(
        has_known_verdicts, [1] = BYTES(verdicts.items, verdicts.count, FF_PINGS_MAX),
        [2] = BOUNDED(SIGNED, verdicts.pace.usual_ms, 0, INT32_MAX), [3] = UINT(verdicts.in_trail),
        [4] = BOOL(verdicts.vouches), [5] = BOUNDED(SIGNED, verdicts.pace.quiet_ms, 0, INT32_MAX),
        [6] = BOUNDED(SIGNED, verdicts.pace.longest_ms, 0, INT32_MAX),
        [7] = UINT(verdicts.pace.strain),
        [8] = BYTES(verdicts.idle, verdicts.idle_count, FF_PINGS_MAX)),
    [FF_MESSAGE_CARS] = SHAPE([1] = LIST(cars.items, cars.count, car, FF_NEARBY_MAX)),
    [FF_MESSAGE_STATE] =
        SHAPE([1] = BOOL(state.online), [2] = FLAGGED(state.offer, state.has_offer, offer_view),
              [3] = FLAGGED(state.ride, state.has_ride, ride_view),
              [4] = FLAGGED(state.next_ride, state.has_next_ride, ride_view),
              [5] = STRUCT(state.suggestion, suggestion), [6] = BOOL(state.suspended),
              [7] = STRUCT(state.rank_place, rank_place)),
    [FF_MESSAGE_PROFILE] = SHAPE([1] = STRUCT(profile, profile)),
    [FF_MESSAGE_RIDES] =
        SHAPE([1] = LIST(rides.items, rides.count, ride, FF_PAGE_MAX), [2] =
                                                                           INT(rides.next_cursor)),
    [FF_MESSAGE_DOCUMENT] =
        SHAPE([1] = BYTES(document.text, document.length, DOCUMENT_MAX), [2] = INT(
                                                                             document.next_cursor)),
    [FF_MESSAGE_EARNINGS] = SHAPE([1] = STRUCT(earnings, earnings)),
    [FF_MESSAGE_STATUS] = SHAPE([1] = LIST(status.items, status.count, city_status, FF_CITIES_MAX),
                                [2] = BOOL(status.ready), [3] = FINITE(status.clock_rate)),
    [FF_MESSAGE_QUOTE] = SHAPE([1] = STRUCT(quote.quote, quote), [2] = INT(quote.eta_s)),
    [FF_MESSAGE_ROUTE] =
        SHAPE([1] = TEXT(route.ride_id), [2] = LIST(route.items, route.count, fix, ROUTE_MAX),
              [3] = INT(route.distance_m), [4] = ENUM(route.method, FF_METHOD_COUNT),
              [5] = BOOL(route.final)),
    [FF_MESSAGE_SURGE] = CHECKED_SHAPE(
        has_real_surge_cells, [1] = LIST(surge.items, surge.count, surge_cell, MAPPED_MAX),
        [2] = LIST(surge.products, surge.product_count, product, FF_PRODUCTS_MAX),
        [3] = INT(surge.updated_ms), [4] = BOOL(surge.held)),
    [FF_MESSAGE_PRODUCTS] =
        SHAPE([1] = LIST(products.items, products.count, product, FF_PRODUCTS_MAX),
              [2] = FIELD(STRING, products.time_zone), [3] = FIELD(STRING, products.attributes)),
    [FF_MESSAGE_VIEWED_CARS] =
        SHAPE([1] = LIST(viewed_cars.items, viewed_cars.count, viewed_car, MAPPED_MAX)),
    [FF_MESSAGE_VIEWED_CELLS] =
        CHECKED_SHAPE(has_real_viewed_cells,
                      [1] = LIST(viewed_cells.items, viewed_cells.count, viewed_cell, MAPPED_MAX),
                      [2] = BOUNDED(SIGNED, viewed_cells.resolution, 0, RESOLUTION_MAX)),
    [FF_MESSAGE_DRIVERS] =
        SHAPE([1] = LIST(drivers.items, drivers.count, listed_driver, FF_PAGE_MAX),
              [2] = INT(drivers.next_cursor)),
    [FF_MESSAGE_FIGURES] =
        SHAPE([1] = STRUCT(figures.now, figures), [2] = LIST(figures.history, figures.history_count,
                                                             figures, FF_FIGURES_HISTORY)),
    [FF_MESSAGE_VITALS] =
        SHAPE([1] = LIST(vitals.items, vitals.count, vitals, FF_CITIES_MAX), [2] = POINTER(
                                                                                 vitals.bus,
                                                                                 bus_counts)),
    [FF_MESSAGE_RIDE] = SHAPE([1] = STRUCT(ride, ride_view)),
    [FF_MESSAGE_OFFER] = SHAPE([1] = STRUCT(offer, offer_view)),
    [FF_MESSAGE_DRIVER_LOCATION] =
        SHAPE([1] = TEXT(location.ride_id), [2] = STRUCT(location.tracking, tracking)),
    [FF_MESSAGE_RIDER_LOCATION] =
        SHAPE([1] = TEXT(location.ride_id), [2] = STRUCT(location.tracking, tracking)),
    [FF_MESSAGE_SUGGESTION] = SHAPE([1] = STRUCT(suggestion, suggestion)),
    [FF_MESSAGE_RESYNC] =
        SHAPE([1] = TEXT(resync.driver_id), [2] = TEXT(resync.ride_id), [3] = BOOL(resync.fleet)),
    [FF_MESSAGE_ELSEWHERE] = SHAPE([1] = STRUCT(residence.person, person),
                                   [2] = TEXT(residence.city), [3] = INT(residence.version)),
    [FF_MESSAGE_MOVED] = SHAPE([1] = STRUCT(residence.person, person), [2] = TEXT(residence.city),
                               [3] = INT(residence.version)),
    [FF_MESSAGE_REFERRAL] = SHAPE([1] = TEXT(referral.city), [2] = TEXT(referral.node),
                                  [3] = FIELD(COMMAND, referral.command)),
    [FF_MESSAGE_NOTICE] = SHAPE([1] = STRUCT(notice, notice)),
    [FF_MESSAGE_UPCOMING] = SHAPE([1] = LIST(upcoming.items, upcoming.count, upcoming, FF_PAGE_MAX),
                                  [2] = INT(upcoming.next_cursor)),
    [FF_MESSAGE_RANKS] = SHAPE([1] = LIST(ranks.items, ranks.count, ranked_driver, MAPPED_MAX)),
    [FF_MESSAGE_PASSES] =
        SHAPE([1] = LIST(passes.items, passes.count, pass, MAPPED_MAX), [2] = INT(
                                                                            passes.next_cursor)),
    [FF_MESSAGE_PASS] = SHAPE([1] = STRUCT(pass, pass)),
    [FF_MESSAGE_RANK_PLACE] = SHAPE([1] = STRUCT(rank_place, rank_place)),
};
#undef OF

const ff_family ff_message_family = {&message_head, message_bodies, G_N_ELEMENTS(message_bodies)};

/* Frames. */

#define OF ff_frame_tally
static const ff_shape tally = SHAPE([1] = TEXT(node), [2] = UINT(sent), [3] = UINT(losses));
#undef OF

#define OF ff_frame_backlog
static const ff_shape backlog = SHAPE([1] = TEXT(box), [2] = BOOL(is_full));
#undef OF

#define OF ff_frame_parcel
static const ff_shape parcel =
    SHAPE([1] = TEXT(from), [2] = TEXT(to), [3] = BYTES(bytes, length, FF_PARCEL_MAX),
          [4] = BOOL(is_express));
#undef OF

static bool has_sender(const void *value) {
    return ff_id_is_set(&((const ff_frame *)value)->node);
}

#define OF ff_frame
const ff_shape ff_frame_shape = CHECKED_SHAPE(
    has_sender, [1] = TEXT(node), [2] = UINT(fingerprint), [3] = BOOL(is_for_all),
    [4] = BOOL(is_goodbye), [5] = UINT(sent_to_all),
    [6] = LIST(tallies, tally_count, tally, FF_CONTACTS_MAX),
    [7] = LIST(backlogs, backlog_count, backlog, FF_CITIES_MAX),
    [8] = LIST(parcels, parcel_count, parcel, FF_FRAME_PARCELS_MAX), [9] = UINT(outages));
#undef OF
