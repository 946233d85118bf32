/* The outcome of a run, for people and for programs. Any thread. */
#ifndef FF_DRIVE_REPORT_H
#define FF_DRIVE_REPORT_H

#include "drive/drive.h"

#include <stdio.h>

/* The trips are zeroed if the demand was made up. JSON takes one line. */
void ff_drive_report_print(const ff_drive_report *report, const ff_trips *trips, bool json,
                           FILE *out);

#endif
