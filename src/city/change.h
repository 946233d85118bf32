/* What passes between a city and its store. */
#ifndef FF_CITY_CHANGE_H
#define FF_CITY_CHANGE_H

#include "city/command.h"

typedef enum {
    FF_CHANGE_RIDE,     /* Version 1 is new; any other replaces the version before it. */
    FF_CHANGE_OFFER,    /* An open one is new; any other replaces the state that leads to it. */
    FF_CHANGE_DUTY,     /* The standing of a driver who went online or offline. */
    FF_CHANGE_STANDING, /* The standing after an offer. Alone of these, it is no event. */
    FF_CHANGE_PROFILE,
} ff_change_kind;

typedef struct {
    ff_person person;
    ff_profile profile;
} ff_profile_record;

/* The whole new value of one thing. Within a step the offer changes before its ride does, except
 * that a ride is booked before it is offered. */
typedef struct {
    ff_change_kind kind;
    int64_t at_ms;
    ff_person author;
    union {
        ff_ride ride;
        ff_offer offer;
        ff_standing standing;
        ff_profile_record profile;
    };
} ff_change;

/* Changes that are stored together, in order, or not at all. */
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
    int64_t now_ms; /* Of the last group ever stored; zero if there was none. */
    ff_ride *rides; /* The live ones, oldest first. */
    size_t ride_count;
    ff_offer *offers; /* Every offer of those rides, closed ones too, oldest first. */
    size_t offer_count;
    ff_standing *standings;
    size_t standing_count;
    ff_profile_record *profiles; /* Of drivers. */
    size_t profile_count;
} ff_snapshot;

void ff_snapshot_clear(ff_snapshot *snapshot);

/* A city keeps only live rides in memory. This is what it must be reminded of before it can answer
 * a command. Empty ids ask for nothing. */
typedef struct {
    ff_id ride_id;
    ff_id offer_id;
    ff_id rider_id; /* This rider's profile, and the ride that they booked with the key, if any. */
    char idempotency_key[FF_KEY_MAX + 1];
} ff_lookup;

/* Zeroed where nothing was found. */
typedef struct {
    ff_ride ride;
    ff_offer offer;
    ff_profile profile;
} ff_recollection;

#endif
