/* What a city tells gateways: replies, which carry a ticket, and pushes, which are addressed to
 * people. Pointers are borrowed for the call that delivers the message. */
#ifndef FF_CITY_MESSAGE_H
#define FF_CITY_MESSAGE_H

#include "base/status.h"
#include "city/command.h"
#include "city/rules.h"

typedef enum {
    FF_PING_ACCEPTED,
    FF_PING_STALE,   /* No newer than the last one, or too old to be live. */
    FF_PING_FUTURE,  /* Stamped too far ahead. */
    FF_PING_JUMP,    /* Farther from the last one than a car can go. */
    FF_PING_OFFLINE, /* The driver has gone offline. */
    FF_PING_SWAPPED, /* Off the map, and on it with lat and lng exchanged. */
    FF_PING_FULL,    /* The city holds as many drivers as it may. */
    FF_PING_VERDICT_COUNT
} ff_ping_verdict;

/* How often phones are to ping. */
typedef struct {
    int64_t usual_ms, quiet_ms, longest_ms;
    uint8_t
        strain; /* Each level adds half of the usual. The city's and the gateway's loops set it. */
} ff_pace;

static inline int64_t ff_pace_ms(const ff_pace *pace, bool is_idle) {
    int64_t strained_ms = MIN(pace->usual_ms + pace->usual_ms * pace->strain / 2, pace->longest_ms);
    return MAX(is_idle ? pace->quiet_ms : pace->usual_ms, strained_ms);
}

typedef struct {
    const uint8_t *items; /* An ff_ping_verdict for each ping, in order. */
    size_t count;
    ff_pace pace;
    size_t in_trail; /* How many of the pings are now in a stored trail. */
    bool vouches;    /* Lets a phone drop a trip's pings, so it waits for the store. */
    /* For each ping, whether its driver is idle in quiet hours; or else for none. */
    const uint8_t *idle;
    size_t idle_count;
} ff_verdicts;

typedef struct {
    const char *driver_id;
    const char *product;
    ff_pose pose;
    double distance_m;
} ff_car;

/* Where a ride's driver is. Known only while the ride is live and has one. */
typedef struct {
    bool known;
    bool of_other_trip; /* The pose is from the trip before this ride. */
    ff_pose pose;       /* On the road, if there is one near. */
    int64_t seen_ms;
    int32_t eta_s; /* To the pickup, and after it to the destination; -1 if unknown. */
} ff_tracking;

/* No rider may follow another's trip. */
static inline bool ff_tracking_shows_pose(const ff_tracking *tracking, ff_role viewer) {
    return !tracking->of_other_trip || viewer != FF_RIDER;
}

typedef struct {
    ff_ride ride;
    ff_tracking tracking;
} ff_ride_view;

typedef struct {
    ff_offer offer;
    ff_point pickup, destination;
    char product[FF_NAME_MAX + 1];
    ff_terms terms;
    ff_wishes wishes;
    ff_payment payment;
} ff_offer_view;

typedef struct {
    ff_ride_view view;
    ff_risk risk;
} ff_upcoming;

/* Where an idle driver had best wait. */
typedef struct {
    int64_t expires_ms; /* Zero if there is none, or none any more. */
    ff_point point;     /* On a street where a car can stop. */
    uint64_t cell;      /* H3. */
    int32_t eta_s;
} ff_suggestion;

/* The sums over a driver's rides that ended in a period. */
typedef struct {
    int64_t from_ms, to_ms;
    ff_tariff tariff; /* For its currency. */
    int64_t trips, provisional;
    int64_t fare_cents, tax_cents;
    int64_t distance_m, duration_s;
} ff_earnings;

typedef struct {
    char name[FF_NAME_MAX + 1];
    bool owned;  /* By this node, with a store that works. */
    bool served; /* By any node, likewise. */
    ff_id owner; /* In a cluster: the node that takes its commands, if any does. */
    int64_t epoch;
} ff_city_status;

typedef struct ff_vitals ff_vitals;
typedef struct ff_bus_counts ff_bus_counts;

/* The numbers travel between nodes of different versions: add at the end. */
typedef enum {
    /* Replies. */
    FF_MESSAGE_DONE,
    FF_MESSAGE_ERROR,
    FF_MESSAGE_VERDICTS,
    FF_MESSAGE_CARS,
    FF_MESSAGE_STATE,
    FF_MESSAGE_PROFILE,
    FF_MESSAGE_RIDES,
    FF_MESSAGE_DOCUMENT, /* Already worded, as that is too much work for a gateway. */
    FF_MESSAGE_EARNINGS,
    FF_MESSAGE_STATUS,
    FF_MESSAGE_QUOTE,
    FF_MESSAGE_ROUTE,
    FF_MESSAGE_SURGE,
    FF_MESSAGE_PRODUCTS,
    FF_MESSAGE_VIEWED_CARS,
    FF_MESSAGE_VIEWED_CELLS,
    FF_MESSAGE_DRIVERS,
    FF_MESSAGE_FIGURES,
    FF_MESSAGE_VITALS,
    /* Replies or pushes. */
    FF_MESSAGE_RIDE,
    FF_MESSAGE_OFFER, /* Pushed when it opens, and once more when it ceases to be open. */
    /* Pushes. */
    FF_MESSAGE_DRIVER_LOCATION,
    FF_MESSAGE_RIDER_LOCATION,
    FF_MESSAGE_SUGGESTION, /* Replaces the driver's last one. */
    FF_MESSAGE_RESYNC, /* Pushes may have been lost: those streams should ask for their state. */
    /* For the bus: no gateway sees these. */
    FF_MESSAGE_ELSEWHERE, /* A reply: nothing was done, as the person is of that other city. */
    FF_MESSAGE_MOVED,     /* A hint for every node, which may be lost or late. */
    FF_MESSAGE_REFERRAL,  /* A command for another city, or for this one on another node. */
    FF_MESSAGE_NOTICE,
    /* More replies. */
    FF_MESSAGE_UPCOMING,
    FF_MESSAGE_RANKS,
    FF_MESSAGE_PASSES,
    FF_MESSAGE_PASS, /* Also pushed, to every gateway, once it is revoked. */
    /* Another push. */
    FF_MESSAGE_RANK_PLACE,
} ff_message_kind;

typedef struct {
    ff_message_kind kind;
    ff_ticket ticket; /* Zero for a push. */
    /* Whom a push is for; either may be empty. A driver who has just lost a ride is told of it. */
    ff_id to_rider, to_driver;
    int64_t now_ms;
    int64_t epoch; /* Of the city's lease. */
    union {
        ff_error error;
        ff_verdicts verdicts;
        struct {
            const ff_car *items;
            size_t count;
        } cars;
        struct {
            bool online; /* Of a driver. */
            bool has_offer, has_ride, has_next_ride;
            ff_offer_view offer;
            ff_ride_view ride, next_ride; /* The next is queued behind the other. */
            ff_suggestion suggestion;
            bool suspended;
            ff_rank_place rank_place;
        } state;
        ff_profile profile;
        struct {
            const ff_ride *items;
            size_t count;
            int64_t next_cursor; /* Zero on the last page. */
        } rides;
        struct {
            const char *text;
            size_t length;
            int64_t next_cursor;
        } document;
        ff_earnings earnings;
        struct {
            const ff_city_status *items;
            size_t count;
            bool ready; /* The node is worth sending requests to. */
            double clock_rate;
        } status;
        struct {
            ff_quote quote;
            int32_t eta_s; /* Of the nearest free car; -1 if none is in range. */
        } quote;
        struct {
            ff_id ride_id;
            const ff_fix *items; /* None before the pickup. */
            size_t count;
            int64_t distance_m;
            ff_method method;
            bool final;
        } route;
        struct {
            const ff_surge_cell *items;
            size_t count;
            const ff_product *products; /* That the cells name by their place. */
            size_t product_count;
            int64_t updated_ms; /* Zero if never. */
            bool held;          /* Their inputs are stale. */
        } surge;
        struct {
            const ff_product *items;
            size_t count;
            const char *time_zone; /* Of their nights. */
            const char *attributes;
        } products;
        struct {
            const ff_viewed_car *items;
            size_t count;
        } viewed_cars;
        struct {
            const ff_viewed_cell *items;
            size_t count;
            int resolution;
        } viewed_cells;
        struct {
            const ff_listed_driver *items;
            size_t count;
            int64_t next_cursor; /* Zero on the last page. */
        } drivers;
        struct {
            ff_figures now;
            const ff_figures *history; /* Oldest first. */
            size_t history_count;
        } figures;
        struct {
            const ff_vitals *items; /* Of the cities that this node may own. */
            size_t count;
            const ff_bus_counts *bus; /* NULL for a single city without a cluster. */
        } vitals;
        /* A city sends it zeroed, which stands for every stream. */
        struct {
            ff_id driver_id, ride_id;
            bool fleet;
        } resync;
        struct {
            ff_person person;
            char city[FF_NAME_MAX + 1];
            int64_t version; /* Of their row in the directory: the higher is the newer. */
        } residence;         /* ELSEWHERE and MOVED. */
        struct {
            char city[FF_NAME_MAX + 1];
            ff_id node;         /* Empty for the city's owner. */
            ff_command command; /* Has no ticket. It may be lost. */
        } referral;
        ff_notice notice;
        struct {
            const ff_upcoming *items;
            size_t count;
            int64_t next_cursor;
        } upcoming;
        struct {
            const ff_ranked_driver *items; /* Zone by zone, in their order. */
            size_t count;
        } ranks;
        struct {
            const ff_pass *items;
            size_t count;
            int64_t next_cursor;
        } passes;
        ff_pass pass;
        ff_rank_place rank_place;
        size_t omitted; /* DONE, after a list of live rides: how many were past the limit. */
        ff_ride_view ride;
        ff_offer_view offer;
        ff_suggestion suggestion;
        struct {
            ff_id ride_id;
            ff_tracking tracking; /* A rider's has no heading and no ETA. */
        } location;
    };
} ff_message;

/* Returns the verdicts with at least that strain, in the copy if they had less. */
static inline const ff_message *ff_strain_verdicts(const ff_message *reply, uint8_t strain,
                                                   ff_message *copy) {
    if (strain <= reply->verdicts.pace.strain) {
        return reply;
    }
    memcpy(copy, reply, offsetof(ff_message, verdicts) + sizeof reply->verdicts);
    copy->verdicts.pace.strain = strain;
    return copy;
}

/* Of verdicts. A batch has one pace for all its drivers, so it is never that of the idle. */
static inline int64_t ff_next_ping_ms(const ff_message *reply) {
    return ff_pace_ms(&reply->verdicts.pace,
                      reply->verdicts.idle_count == 1 && reply->verdicts.idle[0]);
}

#endif
