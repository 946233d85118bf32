/* Hides where exactly a car is, from those who may know it only roughly. Any thread. */
#ifndef FF_CITY_BLUR_H
#define FF_CITY_BLUR_H

#include "geo/geo.h"

/* No point moves farther than this. */
#define FF_BLUR_MAX_M 80.0

/* The centre of the point's cell in a fixed grid of about 100 m. Noise would not do: it averages
 * out over repeated queries. */
ff_point ff_blur(ff_point point);

#endif
