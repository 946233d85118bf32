/* Gives the played drivers names, plates and cars, for the pages to show. The event loop's thread
 * only. */
#ifndef FF_DRIVE_PROFILES_H
#define FF_DRIVE_PROFILES_H

#include "drive/run.h"

/* Of a named fleet. With made-up demand, a few of its cars serve each of the city's other products,
 * so that a visitor can book any. */
void ff_profiles_put(ff_run *run);

#endif
