/* What passes between a city and its store. */
#ifndef FF_CITY_CHANGE_H
#define FF_CITY_CHANGE_H

#include "city/command.h"
#include "match/match.h"
#include "pricing/surge.h"

enum { FF_CHUNK_MAX = 100, FF_DEMAND_WINDOW_MAX_S = 15 * 60 };

typedef enum {
    FF_CHANGE_RIDE,    /* Version 1 is new; any other replaces the version before it. */
    FF_CHANGE_OFFER,   /* An open one is new; any other replaces the state that leads to it. */
    FF_CHANGE_DUTY,    /* The standing of a driver who went online or offline. */
    FF_CHANGE_PROFILE, /* Leaves the person's reputation as it is. */
    FF_CHANGE_ACT,     /* Is only an event. */
    /* These are no events. */
    FF_CHANGE_STANDING, /* After an offer, or a change of clock. */
    FF_CHANGE_RATING,   /* Adds to a reputation, even of someone who has no profile. */
    FF_CHANGE_QUOTE,
    FF_CHANGE_SURGE, /* A cell that is back at FF_NO_SURGE is deleted. */
    FF_CHANGE_TRAIL, /* A chunk of fixes that are new to the trail, in any order. */
    FF_CHANGE_ROUTE, /* The next chunk of the route, which is stored once, with the final fare. */
    FF_CHANGE_MOVE,  /* A person's next residence. The one before must be in this city. */
    FF_CHANGE_PASS,
} ff_change_kind;

static inline bool ff_change_is_event(ff_change_kind kind) {
    return kind < FF_CHANGE_STANDING;
}

/* What a change to a ride or an offer is about. */
typedef enum {
    FF_NEWS_STATUS,
    FF_NEWS_PROMOTED, /* It is no longer queued, and its status or state is as it was. */
    FF_NEWS_FARE_FINAL,
    FF_NEWS_RATED,
    /* Rebuilt from a phone's digest. A ride is new if `replaces` is zero, and otherwise follows
     * that version. An offer is new, and already accepted; it comes after its ride. */
    FF_NEWS_RESTORED,
    FF_NEWS_REROUTED,
    FF_NEWS_STOP_REACHED,
    FF_NEWS_PIN_FAILED,
    FF_NEWS_PAYMENT,
    FF_NEWS_ADJUSTED,
    FF_NEWS_COUNT
} ff_news;

/* What follows "ride." in the type of its event. A change of status has that instead. */
extern const char *const ff_news_names[FF_NEWS_COUNT + 1];

/* Something that was done to a person, or else to the city, and must be on record. */
typedef struct {
    const char *what; /* A literal, such as "suspended". */
    ff_person person;
    char reason[FF_NOTE_MAX + 1];
} ff_act_record;

typedef struct {
    ff_id ride_id;
    size_t count;
    ff_fix fixes[FF_CHUNK_MAX];
} ff_chunk;

typedef struct {
    uint64_t cell;
    char product[FF_NAME_MAX + 1];
    int64_t multiplier;
    int64_t demand, supply;
} ff_surge_record;

/* A rider who booked, or asked for a quote. */
typedef struct {
    ff_id rider_id;
    char product[FF_NAME_MAX + 1];
    ff_point pickup;
    int64_t at_ms;
} ff_demand_record;

typedef struct {
    ff_person person;
    ff_profile profile;
} ff_profile_record;

/* Among many cities, each person belongs to one, which alone may book for them or make them an
 * offer. The directory in the home database says which, and only that city may change it. */
typedef struct {
    ff_person person;
    char city[FF_NAME_MAX + 1]; /* Empty if the directory lacks them. */
    int64_t version;            /* 1 at first, and one more with each move. */
} ff_residence;

/* What a city learns of a stranger. */
typedef struct {
    ff_residence residence;
    /* The rest is only for a driver who is of the city that asked. */
    bool has_profile, has_standing;
    ff_profile profile;
    ff_standing standing;
} ff_enrolment;

/* Why this driver: the cars that the matcher named for a ride, in its order. */
typedef struct {
    size_t count;
    struct {
        ff_id driver_id;
        uint32_t eta_ms;
        int32_t cost_ms;
    } cars[FF_CHOICES_MAX];
} ff_shortlist;

/* The whole new value of one thing. Within a step the offer changes before its ride does, except
 * that a ride is booked before it is offered. */
typedef struct {
    ff_change_kind kind;
    int64_t at_ms;
    ff_person author;
    ff_news news;
    uint32_t replaces; /* See FF_NEWS_RESTORED. */
    union {
        ff_ride ride;
        struct {
            ff_offer offer;
            ff_shortlist shortlist; /* Of an open one. */
        };
        ff_standing standing;
        ff_profile_record profile;
        struct {
            ff_person person;
            int64_t stars;
        } rating;
        ff_quote quote;
        ff_surge_record surge;
        ff_chunk chunk;
        ff_residence move;
        ff_act_record act;
        ff_pass pass;
    };
} ff_change;

/* Changes that are stored together, in order, or not at all. An empty group renews the lease, and
 * proves that it was still held. */
typedef struct {
    int64_t epoch;
    int64_t number; /* 1 for the first of its epoch, and one more each time. */
    int64_t now_ms;
    const ff_change *changes;
    size_t change_count;
} ff_group;

/* All that a city needs to carry on. The arrays are freed with ff_snapshot_clear(). */
typedef struct {
    int64_t epoch;
    bool is_contested; /* Another node may take the city at any time, so memory proves nothing. */
    int64_t now_ms;    /* Of the last group ever stored; zero if there was none. */
    ff_ride *rides;    /* The open ones, oldest first. */
    size_t ride_count;
    ff_offer *offers; /* Every offer of the live rides, closed ones too, oldest first. */
    size_t offer_count;
    ff_standing *standings;
    size_t standing_count;
    ff_profile_record *profiles; /* Of the drivers who have one, or a reputation. */
    size_t profile_count;
    ff_chunk *trails; /* Of the open rides. */
    size_t trail_count;
    ff_surge_record *surges;
    size_t surge_count;
    ff_demand_record *demands; /* Of the FF_DEMAND_WINDOW_MAX_S before now_ms. */
    size_t demand_count;
    /* Among many cities: this one's drivers. The standings and the profiles are theirs alone. */
    ff_residence *residents;
    size_t resident_count;
    ff_pass *passes; /* Everyone's, for a city that is alone or the first of its realm. */
    size_t pass_count;
} ff_snapshot;

void ff_snapshot_clear(ff_snapshot *snapshot);

/* A city keeps only open rides in memory. This is what it must be reminded of before it can answer
 * a command. Empty ids ask for nothing. */
typedef struct {
    ff_id ride_id;
    ff_id offer_id;
    ff_id quote_id; /* Found for at least a day after it has expired. */
    ff_id rider_id; /* This rider's profile, and the ride that they booked with the key, if any. */
    char idempotency_key[FF_KEY_MAX + 1];
    ff_person person; /* Whose residence. */
} ff_lookup;

/* Zeroed where nothing was found. */
typedef struct {
    ff_ride ride;
    ff_offer offer;
    ff_quote quote;
    ff_profile profile;
    ff_residence residence;
    /* For a digest: when its rider last booked another ride, and its driver was matched to one. The
     * runner reads these. */
    int64_t rider_booked_ms, driver_matched_ms;
} ff_recollection;

#endif
