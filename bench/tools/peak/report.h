/* What came of a run. */
#ifndef FF_BENCH_PEAK_REPORT_H
#define FF_BENCH_PEAK_REPORT_H

#include "rides.h"

/* Prints a line of JSON. A wait that has not ended counts as lasting until now. */
void peak_report(const peak_rides *rides, const peak_plan *plan, uint64_t console_frames);

#endif
