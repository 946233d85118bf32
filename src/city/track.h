/* Decides which of one driver's pings to believe. No single ping, however wrong, can make it refuse
 * the right ones that follow. One thread only. */
#ifndef FF_CITY_TRACK_H
#define FF_CITY_TRACK_H

#include "city/message.h"

enum {
    FF_PING_AHEAD_MAX_MS = 30 * 1000,
    FF_PING_BEHIND_MAX_MS = 120 * 1000,
    FF_PING_SLACK_M = 300, /* What GPS error may add to any move. */
};

/* Starts zeroed. */
typedef struct {
    ff_pose pose;
    int64_t fix_ms;         /* When the car was there. */
    int64_t seen_ms;        /* When we heard of it; zero if never. */
    struct ff_doubt *doubt; /* Kept aside, as few drivers ever have any. */
} ff_track;

void ff_track_clear(ff_track *track);

/* When the car was where the ping says, by our clock. */
int64_t ff_track_time_of(const ff_track *track, const ff_ping *ping, int64_t now_ms);

/* What is added to the device's stamps, which is zero unless its clock is wrong. */
int64_t ff_track_offset_ms(const ff_track *track);
void ff_track_restore_offset(ff_track *track, int64_t offset_ms);

/* Starts again from a position that someone else has believed. */
void ff_track_resume(ff_track *track, const ff_whereabouts *whereabouts, int64_t now_ms);

/* Moves the track if the verdict is FF_PING_ACCEPTED. A ping is `amid` a backlog if more follow. */
ff_ping_verdict ff_track_follow(ff_track *track, const ff_ping *ping, bool amid, int64_t now_ms,
                                int64_t max_speed_kmh);

#endif
