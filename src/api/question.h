/* What the gateway remembers of a request in order to word the answer. A plain value. */
#ifndef FF_API_QUESTION_H
#define FF_API_QUESTION_H

#include "auth/token.h"

typedef struct {
    ff_claims caller;
    ff_person subject; /* The caller, or the person whom an operator named. */
    struct {
        ff_point from;
        double radius_m;
    } nearby;
} ff_question;

#endif
