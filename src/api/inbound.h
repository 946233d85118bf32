/* The messages that clients send on streams. The event loop's thread only. */
#ifndef FF_API_INBOUND_H
#define FF_API_INBOUND_H

#include "api/routes.h"
#include "api/services.h"

/* Passes a message on to the city. The client hears back only if something is refused, or if
 * its pace is to differ from the one that it was last told. */
void ff_inbound_take(ff_services *services, ff_peer stream, ff_stream_kind kind, uint32_t pace_ms,
                     ff_question *question, ff_text message);

#endif
