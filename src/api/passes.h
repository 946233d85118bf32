/* Inviting people, letting them in, and shutting them out. The event loop's thread only. */
#ifndef FF_API_PASSES_H
#define FF_API_PASSES_H

#include "api/readers.h"
#include "api/writers.h"

ff_reader ff_read_invitation, ff_read_redemption, ff_read_revocation, ff_read_pass_query;
ff_writer ff_write_invitation, ff_write_session, ff_write_pass, ff_write_passes;

#endif
