/* What a gateway asks of a city. The gateway has checked the caller's role and the form of every
 * field; the city checks everything that depends on its state, such as whose ride it is. */
#ifndef FF_CITY_COMMAND_H
#define FF_CITY_COMMAND_H

#include "city/digest.h"
#include "city/fleet.h"
#include "city/tenure.h"

enum {
    FF_PINGS_MAX = 10000,
    FF_NEARBY_MAX = 1000,
    FF_PAGE_MAX = 100,
    FF_LIVE_RIDES_MAX = 10000, /* Listed when a fleet stream opens. */
};

/* Names whoever waits for the reply, in a way that only the gateway understands. Zero wants none.
 */
typedef uint64_t ff_ticket;

typedef struct {
    ff_id driver_id;
    ff_pose pose;
    int64_t ts_ms; /* By the device's clock; zero if it gave none. */
} ff_ping;

/* A driver's last accepted ping, on its way to whoever takes them over. */
typedef struct {
    ff_id driver_id;
    ff_pose pose;
    int64_t fix_ms, seen_ms, idle_since_ms;
    int64_t clock_offset_ms; /* As in their standing. */
    bool cut_off;
} ff_whereabouts;

/* Each with the field of the command that it uses, and the reply that it gets. Any may instead get
 * FF_MESSAGE_ERROR. Among many cities, one that is for a person of another gets ELSEWHERE.
 *
 * The numbers travel between nodes of different versions: add at the end. */
typedef enum {
    FF_COMMAND_PINGS,          /* pings -> VERDICTS */
    FF_COMMAND_NEARBY,         /* nearby -> CARS */
    FF_COMMAND_RIDER_LOCATION, /* location -> DONE */
    FF_COMMAND_STREAM_DROPPED, /* The subject's last driver stream has closed. -> DONE */
    FF_COMMAND_SET_DUTY,       /* offline -> STATE */
    FF_COMMAND_GET_STATE,      /* Of the subject. -> STATE */
    FF_COMMAND_BOOK,           /* booking -> RIDE */
    FF_COMMAND_GET_RIDE,       /* target -> RIDE */
    FF_COMMAND_STEP,           /* target, step -> RIDE */
    FF_COMMAND_RESPOND,        /* target, accept -> RIDE if accepted, else OFFER */
    FF_COMMAND_GET_PROFILE,    /* Of the subject. -> PROFILE */
    FF_COMMAND_PUT_PROFILE,    /* profile -> PROFILE */
    FF_COMMAND_LIST_RIDES,     /* search -> RIDES */
    FF_COMMAND_EXPORT_RIDES,   /* search -> DOCUMENT of CSV */
    FF_COMMAND_GET_TIMELINE,   /* target -> DOCUMENT of JSON */
    FF_COMMAND_GET_EARNINGS,   /* The search's two times, on when rides ended. -> EARNINGS */
    FF_COMMAND_LIST_LIVE,      /* -> a RIDE for each live ride, an OFFER for each open one, DONE */
    FF_COMMAND_GET_STATUS,     /* -> STATUS */
    FF_COMMAND_QUOTE,          /* booking -> QUOTE */
    FF_COMMAND_RATE,           /* target, stars -> RIDE */
    FF_COMMAND_GET_ROUTE,      /* target -> ROUTE */
    FF_COMMAND_GET_SURGE,      /* product -> SURGE */
    FF_COMMAND_LIST_PRODUCTS,  /* -> PRODUCTS */
    FF_COMMAND_VIEW,           /* viewport -> VIEWED_CARS, or VIEWED_CELLS if they are many */
    FF_COMMAND_LIST_DRIVERS,   /* driver_query -> DRIVERS */
    FF_COMMAND_GET_FIGURES,    /* -> FIGURES */
    FF_COMMAND_GET_VITALS,     /* -> VITALS */
    FF_COMMAND_RESTORE,        /* digest -> RIDE */
    FF_COMMAND_UNFOLLOW,       /* The target ride, or else the fleet. -> DONE */
    /* Sends the subject to another city, or fails if a ride or an offer holds them. */
    FF_COMMAND_RELEASE, /* release -> DONE, also if they are there already */
    /* These come from other cities and nodes, and get no reply. */
    FF_COMMAND_WELCOME,   /* whereabouts, of the subject, who has been moved here */
    FF_COMMAND_LEND,      /* loan */
    FF_COMMAND_POSITIONS, /* positions, from the city's last owner */
    FF_COMMAND_NOTICE,    /* notice, from another node that may own this city */
    FF_COMMAND_DISPATCH,  /* From the city itself, to fetch the rider of the scheduled target. */

    FF_COMMAND_ASSIGN,           /* target, assignment -> RIDE */
    FF_COMMAND_HAIL,             /* booking, by the subject, for the target as its rider -> RIDE */
    FF_COMMAND_SUSPEND,          /* suspension, of the subject -> STATE */
    FF_COMMAND_REROUTE,          /* target, itinerary -> RIDE */
    FF_COMMAND_PAY,              /* target, payment -> RIDE */
    FF_COMMAND_ADJUST,           /* target, adjustment -> RIDE */
    FF_COMMAND_LIST_UPCOMING,    /* The search's page. -> UPCOMING */
    FF_COMMAND_LIST_RANKS,       /* -> RANKS */
    FF_COMMAND_GET_ZONES,        /* -> DOCUMENT of GeoJSON */
    FF_COMMAND_RELOAD,           /* Reads the tariffs and the zones again. -> PRODUCTS */
    FF_COMMAND_GET_WEBHOOKS,     /* -> DOCUMENT of JSON */
    FF_COMMAND_GET_STATEMENT,    /* As GET_EARNINGS. -> DOCUMENT of JSON */
    FF_COMMAND_EXPORT_STATEMENT, /* Likewise. -> DOCUMENT of CSV */
    FF_COMMAND_EXPORT_RIDER,     /* The search's page, of the subject. -> DOCUMENT of JSON */
    FF_COMMAND_LIST_REVOCATIONS, /* The search's from_ms, in the system's time. -> PASSES */
    /* These are for the first city of the realm, which keeps everyone's passes. */
    FF_COMMAND_INVITE,      /* pass: its person, invitation, invited_ms and expires_ms -> PASS */
    FF_COMMAND_REDEEM,      /* pass: its person, invitation, redemption and joined_ms -> PASS */
    FF_COMMAND_REVOKE,      /* pass: its person and revoked_ms -> PASS */
    FF_COMMAND_LIST_PASSES, /* pass_query -> PASSES */
    FF_COMMAND_ERASE_RIDER, /* The subject. -> DONE */
    FF_COMMAND_COUNT
} ff_command_kind;

typedef enum {
    FF_STEP_ARRIVE,
    FF_STEP_PICK_UP,
    FF_STEP_COMPLETE,
    FF_STEP_NO_SHOW,
    FF_STEP_CANCEL, /* Ends the ride, unless the subject is its driver: then it searches again. */
    FF_STEP_REACH_STOP,
    FF_STEP_COUNT
} ff_step;

typedef struct {
    ff_point pickup, destination;
    char product[FF_NAME_MAX + 1];        /* Empty for the default. */
    char idempotency_key[FF_KEY_MAX + 1]; /* Empty for none. */
    ff_id quote_id;                       /* Empty for none. */
    ff_wishes wishes;
    ff_payment payment;
    char pin[FF_PIN_DIGITS + 1]; /* Drawn by the gateway, in case the city asks for one. */
    ff_source source;
    bool open_ended;
    struct {
        char name[sizeof((ff_profile){0}).name], phone[sizeof((ff_profile){0}).phone];
    } guest;
} ff_booking;

/* What is still ahead of a ride. */
typedef struct {
    bool has_destination, has_stops; /* Or they stay as they are. */
    ff_point destination;
    ff_stops stops;
    bool is_preview; /* The reply is the ride as it would be. */
} ff_itinerary;

/* The parts of a profile. */
enum {
    FF_PART_NAME = 1 << 0,
    FF_PART_PICTURE = 1 << 1,
    FF_PART_PLATE = 1 << 2,
    FF_PART_MAKE = 1 << 3,
    FF_PART_MODEL = 1 << 4,
    FF_PART_PRODUCT = 1 << 5,
    FF_PART_PHONE = 1 << 6,
    FF_PART_SEATS = 1 << 7,
    FF_PART_ATTRIBUTES = 1 << 8,
};

typedef struct {
    uint32_t limit;             /* 1 to FF_PAGE_MAX. */
    int64_t cursor;             /* From the page before; zero for the first. */
    int64_t from_ms, to_ms;     /* Booked from the one, and before the other; zero for no bound. */
    char city[FF_NAME_MAX + 1]; /* Empty for all. */
} ff_page_request;

/* What is zero or empty leaves no ride out. */
typedef struct {
    ff_page_request page; /* Its limit may be higher. */
    uint32_t statuses;    /* A bit for each. */
    char product[FF_NAME_MAX + 1];
    char words[128 + 1]; /* In an id, a name or a plate. */
} ff_ride_search;

/* A neighbour's wish for free cars near a pickup on its side of the border. */
typedef struct {
    char city[FF_NAME_MAX + 1];
    ff_point pickup;
    char product[FF_NAME_MAX + 1];
    double radius_m; /* It has as good a car of its own beyond this. */
    uint32_t count;  /* Zero makes it the answer to such a wish: there is no car to spare. */
    ff_features needs;
} ff_loan;

typedef struct {
    ff_command_kind kind;
    ff_ticket ticket;
    ff_person author; /* Who holds the token. */
    /* For whom: the author, or the person whom an operator named. An operator who named nobody
     * may reach any ride or offer. */
    ff_person subject;
    ff_id target;               /* A ride or an offer. */
    char city[FF_NAME_MAX + 1]; /* That the caller named, as the realm spells it; or empty. */
    bool follows; /* It fetches a stream's state, and the pushes after the reply are wanted too. */
    union {
        struct {
            const ff_ping *items; /* Borrowed for the call. */
            size_t count;
            bool is_backlog;  /* A phone's own batch, which it drops once it has the reply. */
            bool is_referred; /* By another city, so it goes no further. */
            bool is_gathered; /* From many callers, so its reply vouches for nothing. */
        } pings;
        struct {
            ff_point from;
            double radius_m;
            uint32_t limit;                /* 1 to FF_NEARBY_MAX. */
            char product[FF_NAME_MAX + 1]; /* Empty for all. */
            bool without_ids;              /* They may be left empty, which is quicker. */
        } nearby;
        ff_viewport viewport;
        ff_driver_query driver_query;
        ff_point location;
        bool offline;
        ff_booking booking;
        struct {
            ff_step step;
            char pin[FF_PIN_DIGITS + 1];
            bool overrides_pin; /* Only staff may. */
            int64_t stop;       /* Its place among the ride's. */
        };
        bool accept;
        struct {
            ff_profile profile;
            uint32_t kept_parts; /* Of a driver's, which stay as they are. */
            bool is_dry_run;
        };
        ff_ride_search search;
        int64_t stars;                 /* 1 to 5, by the subject, who is a rider or a driver. */
        char product[FF_NAME_MAX + 1]; /* Empty for all. */
        ff_digest digest;
        struct {
            char to[FF_NAME_MAX + 1];
            /* If it is for a digest: since when that trip has held the subject. What holds them
             * from before then, or by a mere offer, gives way. */
            int64_t lost_trip_ms;
        } release;
        ff_whereabouts whereabouts;
        ff_loan loan;
        struct {
            const ff_whereabouts *items; /* Borrowed for the call. */
            size_t count;                /* At most FF_PINGS_MAX. */
        } positions;
        ff_notice notice;
        struct {
            ff_id driver_id;
            bool only_offers;
        } assignment;
        struct {
            bool suspends;
            char reason[FF_NOTE_MAX + 1];
        } suspension;
        ff_itinerary itinerary;
        ff_payment payment;
        struct {
            int64_t fare_cents;
            char reason[FF_NOTE_MAX + 1];
        } adjustment;
        ff_pass pass;
        struct {
            ff_role role; /* FF_SYSTEM for all. */
            ff_page_request page;
        } pass_query;
    };
} ff_command;

#endif
