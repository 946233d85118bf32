/* Hides where exactly a free car is from those who are not operators. Any thread. */
#ifndef FF_API_BLUR_H
#define FF_API_BLUR_H

#include "geo/geo.h"

/* No point moves farther than this. */
#define FF_BLUR_MAX_M 80.0

/* Writes the centre of each point's cell in a fixed grid of about 100 m. Noise would not do: it
 * averages out over repeated queries. */
void ff_blur(const ff_point *points, size_t count, ff_point *out);

#endif
