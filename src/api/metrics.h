/* /metrics, in Prometheus's text format. docs/monitoring.md lists them. The event loop's thread
 * only. */
#ifndef FF_API_METRICS_H
#define FF_API_METRICS_H

#include "api/services.h"

/* Answers a request with a VITALS reply and the server's own counts. */
void ff_respond_with_metrics(const ff_services *services, ff_peer request, const ff_message *reply);

#endif
