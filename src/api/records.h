/* Asking for past rides: searches, exports and earnings. The event loop's thread only. */
#ifndef FF_API_RECORDS_H
#define FF_API_RECORDS_H

#include "api/readers.h"
#include "api/writers.h"

ff_reader ff_read_search, ff_read_export, ff_read_period, ff_read_page;
ff_writer ff_write_earnings;

/* Answers a request with an FF_MESSAGE_DOCUMENT. */
void ff_respond_with_document(ff_server *server, ff_peer request, const char *content_type,
                              const ff_message *reply);

#endif
