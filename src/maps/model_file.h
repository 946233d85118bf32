/* The file of learned travel times, which docs/learning.md describes. Any thread. */
#ifndef FF_MAPS_MODEL_FILE_H
#define FF_MAPS_MODEL_FILE_H

#include "base/status.h"
#include "speeds/model.h"

enum { FF_MODEL_FORMAT = 1 };

/* Replaces the file in one step, or fails with FF_IO_FAILED and leaves it as it was. */
ff_status ff_model_file_write(const char *path, const ff_speed_model *model, const ff_roads *roads,
                              ff_error *error);

/* Lays the file over the roads, which have a map. *found_share is how much of the learned roads'
 * length that map has. The caller owns *out. Fails with FF_BAD_FILE, also for another place's
 * model. */
ff_status ff_model_file_read(const char *path, const ff_roads *roads, ff_speed_model **out,
                             double *found_share, ff_error *error);

/* The model as its file would give it back: rounded, and laid over the roads by its shapes. The
 * caller owns the result. */
ff_speed_model *ff_model_file_round_trip(const ff_speed_model *model, const ff_roads *roads);

/* Whether the file begins as a model of any version does. */
bool ff_model_file_is_one(const char *path);

#endif
