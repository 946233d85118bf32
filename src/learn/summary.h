/* What `flagfall learn` prints. The main thread only. */
#ifndef FF_LEARN_SUMMARY_H
#define FF_LEARN_SUMMARY_H

#include "learn/exam.h"

typedef struct {
    const char *path;      /* Of the model. */
    const char *test_path; /* NULL if the exam was by folds. */
    const ff_history *history;
    const ff_course *course;
    const ff_speed_model *model;
    double factor; /* The best single one. */
    ff_exam exam;
} ff_summary;

void ff_summary_print(const ff_summary *summary);
void ff_summary_print_json(const ff_summary *summary);

#endif
