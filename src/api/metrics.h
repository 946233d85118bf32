/* /metrics, in Prometheus's text format. docs/monitoring.md lists them. The event loop's thread
 * only. */
#ifndef FF_API_METRICS_H
#define FF_API_METRICS_H

#include "city/vitals.h"
#include "net/server.h"

/* Answers a request with a VITALS reply and the server's own counts. */
void ff_respond_with_metrics(ff_server *server, ff_peer request, const ff_message *reply);

#endif
