/* Words rides, offers, suggestions, locations and states for streams, and sends them. The event
 * loop's thread only. */
#ifndef FF_API_BULLETINS_H
#define FF_API_BULLETINS_H

#include "api/routes.h"

/* Is worded for a role when its first such listener is found, so what nobody hears costs next to
 * nothing. */
typedef struct {
    const ff_message *news;
    ff_draft drafts[FF_ROLE_COUNT];
} ff_bulletin;

void ff_bulletin_clear(ff_bulletin *bulletin);
void ff_bulletin_tell(ff_bulletin *bulletin, const ff_services *services, ff_peer stream,
                      const ff_question *listener);

/* Sends what a reply to a stream's state command holds. The last reply ends in `state`. */
void ff_tell_state(const ff_services *services, ff_peer stream, ff_stream_kind kind,
                   const ff_question *listener, const ff_message *reply);

#endif
