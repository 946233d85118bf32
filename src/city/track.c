#include "city/track.h"

#include <stdlib.h>

enum {
    ON_TIME_MS = 2000, /* A stamp this near our own clock agrees with it. */
    STEADY_MS = 5000,  /* A wrong clock is adopted once it has kept pace with ours for this long. */
    /* A late ping still counts, but a clock this slow would shift a trail past its trip's end. */
    LATE_MS = 30000,
};

typedef struct ff_doubt {
    int64_t offset_ms; /* Added to the stamps of a device whose clock is wrong. */
    /* The first of the pings in a row that were late, or refused for their stamps. */
    int64_t odd_stamp_ms, odd_seen_ms;
    /* A jump that the next ping may confirm. */
    ff_point jump;
    int64_t jump_ms;
} ff_doubt;

void ff_track_clear(ff_track *track) {
    g_clear_pointer(&track->doubt, g_free);
}

static ff_doubt *doubt_of(ff_track *track) {
    if (track->doubt == NULL) {
        track->doubt = g_new0(ff_doubt, 1);
    }
    return track->doubt;
}

static ff_ping_verdict judge_time(const ff_track *track, int64_t fix_ms, int64_t now_ms) {
    if (fix_ms > now_ms + FF_PING_AHEAD_MAX_MS) {
        return FF_PING_FUTURE;
    }
    if (fix_ms < now_ms - FF_PING_BEHIND_MAX_MS) {
        return FF_PING_STALE;
    }
    /* A stamp that agrees with our clock outranks an earlier ping's that ran well ahead of it. */
    bool corrects = track->fix_ms > now_ms + STEADY_MS && fix_ms > track->seen_ms &&
                    fix_ms <= now_ms + ON_TIME_MS;
    return fix_ms > track->fix_ms || corrects ? FF_PING_ACCEPTED : FF_PING_STALE;
}

/* Tells a device with a wrong clock from a backlog or a replay: only its stamps keep our pace.
 * Returns true if the offset has been set so that this stamp means about now. */
static bool reset_clock(ff_doubt *doubt, int64_t stamp_ms, bool amid, int64_t now_ms) {
    /* Somewhere in a fast clock's backlog is a stamp that agrees with ours, and proves nothing. */
    if (!amid && llabs(doubt->offset_ms) > 2 * ON_TIME_MS &&
        llabs(stamp_ms - now_ms) <= ON_TIME_MS) {
        doubt->offset_ms = 0;
        return true;
    }
    int64_t ours_ms = now_ms - doubt->odd_seen_ms, theirs_ms = stamp_ms - doubt->odd_stamp_ms;
    if (doubt->odd_seen_ms == 0 || llabs(theirs_ms - ours_ms) > MAX(ON_TIME_MS, ours_ms / 4)) {
        doubt->odd_stamp_ms = stamp_ms;
        doubt->odd_seen_ms = now_ms;
        return false;
    }
    if (ours_ms < STEADY_MS) {
        return false;
    }
    doubt->offset_ms = now_ms - stamp_ms;
    return true;
}

static bool can_reach(ff_point from, int64_t from_ms, ff_point to, int64_t to_ms,
                      int64_t speed_kmh) {
    double drivable_m = (double)speed_kmh * (double)MAX(to_ms - from_ms, 0) / 3600;
    return ff_is_within(from, to, FF_PING_SLACK_M + drivable_m);
}

/* A fix far from the last one is believed only if the one just before it was there too. */
static bool confirm_jump(ff_doubt *doubt, ff_point point, int64_t fix_ms, bool stamped,
                         int64_t speed_kmh) {
    bool repeated = stamped && fix_ms == doubt->jump_ms;
    bool confirmed = doubt->jump_ms != 0 && !repeated &&
                     can_reach(doubt->jump, doubt->jump_ms, point, fix_ms, speed_kmh);
    doubt->jump = point;
    doubt->jump_ms = fix_ms;
    return confirmed;
}

static void drop_doubts(ff_track *track, bool is_late) {
    if (is_late) {
        track->doubt->jump_ms = 0;
        return;
    }
    *track->doubt = (ff_doubt){.offset_ms = track->doubt->offset_ms};
    if (track->doubt->offset_ms == 0) {
        ff_track_clear(track);
    }
}

int64_t ff_track_offset_ms(const ff_track *track) {
    return track->doubt != NULL ? track->doubt->offset_ms : 0;
}

void ff_track_restore_offset(ff_track *track, int64_t offset_ms) {
    /* A device that has been heard has told us better. */
    if (offset_ms != 0 && track->seen_ms == 0) {
        doubt_of(track)->offset_ms = offset_ms;
    }
}

void ff_track_resume(ff_track *track, const ff_whereabouts *whereabouts, int64_t now_ms) {
    ff_track_clear(track);
    if (whereabouts->clock_offset_ms != 0) {
        doubt_of(track)->offset_ms = whereabouts->clock_offset_ms;
    }
    track->pose = whereabouts->pose;
    track->fix_ms = whereabouts->fix_ms;
    track->seen_ms = MIN(whereabouts->seen_ms, now_ms); /* Their clock may be ahead of ours. */
}

int64_t ff_track_time_of(const ff_track *track, const ff_ping *ping, int64_t now_ms) {
    return ping->ts_ms != 0 ? ping->ts_ms + ff_track_offset_ms(track) : now_ms;
}

ff_ping_verdict ff_track_follow(ff_track *track, const ff_ping *ping, bool amid, int64_t now_ms,
                                int64_t max_speed_kmh) {
    bool stamped = ping->ts_ms != 0;
    int64_t fix_ms = ff_track_time_of(track, ping, now_ms);
    if (stamped) {
        ff_ping_verdict verdict = judge_time(track, fix_ms, now_ms);
        bool is_odd = verdict != FF_PING_ACCEPTED || fix_ms < now_ms - LATE_MS;
        if (is_odd && reset_clock(doubt_of(track), ping->ts_ms, amid, now_ms)) {
            fix_ms = ping->ts_ms + track->doubt->offset_ms;
        } else if (verdict != FF_PING_ACCEPTED) {
            return verdict;
        }
    }
    ff_point point = ping->pose.point;
    if (track->seen_ms != 0 &&
        !can_reach(track->pose.point, track->fix_ms, point, fix_ms, max_speed_kmh) &&
        !confirm_jump(doubt_of(track), point, fix_ms, stamped, max_speed_kmh)) {
        return FF_PING_JUMP;
    }
    if (track->doubt != NULL) {
        drop_doubts(track, fix_ms < now_ms - LATE_MS);
    }
    track->pose = ping->pose;
    track->fix_ms = fix_ms;
    track->seen_ms = now_ms;
    return FF_PING_ACCEPTED;
}
