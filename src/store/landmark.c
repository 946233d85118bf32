#include "store/landmark.h"

ff_landmark ff_landmark_of(int64_t position, const ff_event *event) {
    ff_landmark mark = {.position = position, .epoch = event->epoch};
    g_strlcpy(mark.id, event->id, sizeof mark.id);
    return mark;
}

static void note(void *found, int64_t position, const ff_event *event) {
    *(ff_landmark *)found = ff_landmark_of(position, event);
}

ff_status ff_landmark_check(ff_store *store, const char *city, const ff_landmark *mark,
                            bool *stands, ff_error *error) {
    ff_landmark found = {0};
    FF_TRY(ff_store_read_city_events(store, city, mark->position - 1, 1, note, &found, error));
    *stands = found.position == mark->position && found.epoch == mark->epoch &&
              strcmp(found.id, mark->id) == 0;
    return FF_OK;
}
