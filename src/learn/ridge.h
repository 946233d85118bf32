/* Sparse weighted least squares in which each unknown has a normal prior around zero. One thread
 * only. */
#ifndef FF_LEARN_RIDGE_H
#define FF_LEARN_RIDGE_H

#include <stdint.h>

typedef struct ff_ridge ff_ridge;

/* Borrows the priors' standard deviations, one for each unknown. */
ff_ridge *ff_ridge_create(const double *deviations, uint32_t count);
void ff_ridge_destroy(ff_ridge *ridge);

/* Says how much the current row's value rises with an unknown. Repeats add up. */
void ff_ridge_add(ff_ridge *ridge, uint32_t unknown, double slope);

/* The residual is what the row's value lacks now, and the weight is the inverse of its variance. */
void ff_ridge_end_row(ff_ridge *ridge, double residual, double weight);

/* Moves the unknowns to the optimum, and forgets the rows. One that is in no row stays as it is. */
void ff_ridge_solve(ff_ridge *ridge, double *unknowns);

#endif
