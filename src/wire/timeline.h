/* The story of one ride as JSON, told from its events. One thread at a time. */
#ifndef FF_WIRE_TIMELINE_H
#define FF_WIRE_TIMELINE_H

#include "wire/event.h"

typedef struct ff_timeline ff_timeline;

ff_timeline *ff_timeline_create(void);

/* Takes the events of the ride and of its offers, oldest first. */
void ff_timeline_add(ff_timeline *timeline, const ff_event *event);

/* Appends the JSON, unless there was no event, and destroys the timeline. */
void ff_timeline_finish(ff_timeline *timeline, GString *out);

#endif
