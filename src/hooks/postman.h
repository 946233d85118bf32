/* Posts letters to one URL, several at once, with libcurl. One thread only, but for the waking. */
#ifndef FF_HOOKS_POSTMAN_H
#define FF_HOOKS_POSTMAN_H

#include "hooks/outbox.h"

typedef struct ff_postman ff_postman;

/* The cause is that of a failure. */
typedef void ff_postman_report(void *context, const ff_letter *letter, ff_letter_fate fate,
                               const char *cause);

ff_postman *ff_postman_create(const char *url, GBytes *key, ff_postman_report *report,
                              void *context);
void ff_postman_destroy(ff_postman *postman);

/* For at most FF_LETTERS_OUT_MAX at once. The letter must last until its report. */
void ff_postman_send(ff_postman *postman, const ff_letter *letter);
void ff_postman_recall(ff_postman *postman); /* Drops all that are out, without reports. */

/* Gets on with them for at most that long, and returns sooner on any news. */
void ff_postman_work(ff_postman *postman, int wait_ms);
void ff_postman_wake(ff_postman *postman);

#endif
