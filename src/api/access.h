/* Who is calling, whether they may, and for whom. The event loop's thread only. */
#ifndef FF_API_ACCESS_H
#define FF_API_ACCESS_H

#include "api/routes.h"

/* Checks the token and its role, and sets the question's caller. */
ff_status ff_access_admit(ff_verifier *verifier, const ff_api_route *route, const ff_input *input);

/* Sets the question's subject from the path, the body or the query, and *target if the path names a
 * ride or an offer. */
ff_status ff_access_name(const ff_route_match *match, const ff_input *input, ff_id *target);

/* The same for an operators' route, whose query may name a rider or a driver. */
ff_status ff_access_narrow(const ff_input *input);

#endif
