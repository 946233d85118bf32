/* The sparse solver against Gauss-Jordan elimination of the normal equations. */
#include "base/random.h"
#include "learn/ridge.h"
#include "testing.h"

#include <glib.h>

enum { UNKNOWNS = 12, ROWS = 30, ENTRIES_PER_ROW = 5 };

/* The last column is the right-hand side, and becomes the solution. */
static void eliminate(double matrix[UNKNOWNS][UNKNOWNS + 1]) {
    for (int pivot = 0; pivot < UNKNOWNS; pivot++) {
        for (int j = UNKNOWNS; j >= pivot; j--) {
            matrix[pivot][j] /= matrix[pivot][pivot];
        }
        for (int i = 0; i < UNKNOWNS; i++) {
            for (int j = UNKNOWNS; i != pivot && j >= pivot; j--) {
                matrix[i][j] -= matrix[i][pivot] * matrix[pivot][j];
            }
        }
    }
}

static void add_random_row(ff_ridge *ridge, ff_random *random, const double *unknowns,
                           double matrix[UNKNOWNS][UNKNOWNS + 1]) {
    double row[UNKNOWNS + 1] = {[UNKNOWNS] = ff_random_normal(random, 1)};
    double weight = ff_random_between(random, 0.1, 10), value = 0;
    for (int i = 0; i < ENTRIES_PER_ROW; i++) {
        uint32_t unknown = ff_random_below(random, UNKNOWNS); /* Often the same one twice. */
        double slope = ff_random_normal(random, 1);
        ff_ridge_add(ridge, unknown, slope);
        row[unknown] += slope;
        value += slope * unknowns[unknown];
    }
    ff_ridge_end_row(ridge, row[UNKNOWNS] - value, weight);
    for (int i = 0; i < UNKNOWNS; i++) {
        for (int j = 0; j <= UNKNOWNS; j++) {
            matrix[i][j] += weight * row[i] * row[j];
        }
    }
}

TEST(one_problem_after_another_is_solved_from_wherever_the_last_ended) {
    ff_random random = ff_random_seeded(1);
    double deviations[UNKNOWNS], unknowns[UNKNOWNS] = {0};
    for (int i = 0; i < UNKNOWNS; i++) {
        deviations[i] = ff_random_between(&random, 0.05, 3);
    }
    ff_ridge *ridge = ff_ridge_create(deviations, UNKNOWNS);
    for (int problem = 0; problem < 50; problem++) {
        double matrix[UNKNOWNS][UNKNOWNS + 1] = {0};
        for (int i = 0; i < UNKNOWNS; i++) {
            matrix[i][i] = 1 / (deviations[i] * deviations[i]);
        }
        for (int i = 0; i < ROWS; i++) {
            add_random_row(ridge, &random, unknowns, matrix);
        }
        ff_ridge_solve(ridge, unknowns);
        eliminate(matrix);
        for (int i = 0; i < UNKNOWNS; i++) {
            assert_near(unknowns[i], matrix[i][UNKNOWNS], 0.002);
        }
    }
    ff_ridge_destroy(ridge);
}

TEST(an_unknown_in_no_row_stays) {
    double deviations[] = {1, 1}, unknowns[] = {0, 7};
    ff_ridge *ridge = ff_ridge_create(deviations, 2);
    ff_ridge_solve(ridge, unknowns);
    ff_ridge_add(ridge, 0, 1);
    ff_ridge_end_row(ridge, 4, 3);
    ff_ridge_solve(ridge, unknowns);
    assert_near(unknowns[0], 3, 1e-6);
    assert_near(unknowns[1], 7, 0);
    ff_ridge_destroy(ridge);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_problem_after_another_is_solved_from_wherever_the_last_ended),
        cmocka_unit_test(an_unknown_in_no_row_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
