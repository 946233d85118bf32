/* Conjugate gradients on the normal equations, with Jacobi's preconditioner. */
#include "learn/ridge.h"

#include <glib.h>
#include <stdbool.h>

enum { ITERATIONS_MAX = 100 };

/* Of the squared gradient at the start. */
static const double TOLERANCE = 1e-8;

typedef struct {
    uint32_t column;
    float slope;
} entry;

typedef struct {
    uint32_t end; /* Of its entries. */
    float residual, weight;
} row;

/* An unknown that is in some row. A map has far more that are not. */
typedef struct {
    uint32_t unknown;
    uint32_t last_entry;
    double precision, diagonal;
    double step, gradient, direction, product;
} column;

struct ff_ridge {
    const double *deviations;
    uint32_t *column_of; /* By unknown, counting from 1. */
    GArray *entries, *rows, *columns;
    uint32_t row_start;
};

ff_ridge *ff_ridge_create(const double *deviations, uint32_t count) {
    ff_ridge *ridge = g_new(ff_ridge, 1);
    *ridge = (ff_ridge){.deviations = deviations,
                        .column_of = g_new0(uint32_t, count),
                        .entries = g_array_new(false, false, sizeof(entry)),
                        .rows = g_array_new(false, false, sizeof(row)),
                        .columns = g_array_new(false, false, sizeof(column))};
    return ridge;
}

void ff_ridge_destroy(ff_ridge *ridge) {
    g_free(ridge->column_of);
    g_array_unref(ridge->entries);
    g_array_unref(ridge->rows);
    g_array_unref(ridge->columns);
    g_free(ridge);
}

void ff_ridge_add(ff_ridge *ridge, uint32_t unknown, double slope) {
    bool is_new = ridge->column_of[unknown] == 0;
    if (is_new) {
        double deviation = ridge->deviations[unknown];
        column fresh = {.unknown = unknown, .precision = 1 / (deviation * deviation)};
        ridge->column_of[unknown] = g_array_append_val(ridge->columns, fresh)->len;
    }
    uint32_t index = ridge->column_of[unknown] - 1;
    column *own = &g_array_index(ridge->columns, column, index);
    if (is_new || own->last_entry < ridge->row_start) {
        own->last_entry = ridge->entries->len;
        g_array_append_vals(ridge->entries, &(entry){.column = index}, 1);
    }
    g_array_index(ridge->entries, entry, own->last_entry).slope += (float)slope;
}

void ff_ridge_end_row(ff_ridge *ridge, double residual, double weight) {
    ridge->row_start = ridge->entries->len;
    g_array_append_vals(ridge->rows, &(row){ridge->row_start, (float)residual, (float)weight}, 1);
}

/* Returns the preconditioned square of the gradient. */
static double begin(const ff_ridge *ridge, const double *unknowns, column *columns) {
    const entry *entries = (const void *)ridge->entries->data;
    for (uint32_t i = 0, at = 0; i < ridge->rows->len; i++) {
        row each = g_array_index(ridge->rows, row, i);
        for (; at < each.end; at++) {
            double weighted = (double)each.weight * entries[at].slope;
            columns[entries[at].column].gradient += weighted * each.residual;
            columns[entries[at].column].diagonal += weighted * entries[at].slope;
        }
    }
    double square = 0;
    for (column *each = columns; each < columns + ridge->columns->len; each++) {
        each->gradient -= each->precision * unknowns[each->unknown];
        each->diagonal += each->precision;
        each->direction = each->gradient / each->diagonal;
        square += each->gradient * each->direction;
    }
    return square;
}

/* Multiplies the direction by the normal matrix, and returns the curvature along it. */
static double multiply(const ff_ridge *ridge, column *columns) {
    const entry *entries = (const void *)ridge->entries->data;
    double curvature = 0;
    for (column *each = columns; each < columns + ridge->columns->len; each++) {
        each->product = each->precision * each->direction;
        curvature += each->product * each->direction;
    }
    for (uint32_t i = 0, start = 0; i < ridge->rows->len; i++) {
        row each = g_array_index(ridge->rows, row, i);
        double rise = 0;
        for (uint32_t at = start; at < each.end; at++) {
            rise += entries[at].slope * columns[entries[at].column].direction;
        }
        for (; start < each.end; start++) {
            columns[entries[start].column].product += each.weight * rise * entries[start].slope;
        }
        curvature += each.weight * rise * rise;
    }
    return curvature;
}

void ff_ridge_solve(ff_ridge *ridge, double *unknowns) {
    column *columns = (void *)ridge->columns->data;
    uint32_t count = ridge->columns->len;
    if (count > 0) {
        double square = begin(ridge, unknowns, columns), enough = TOLERANCE * square;
        for (int i = 0; i < ITERATIONS_MAX && square > enough; i++) {
            double length = square / multiply(ridge, columns), next_square = 0;
            for (column *each = columns; each < columns + count; each++) {
                each->step += length * each->direction;
                each->gradient -= length * each->product;
                next_square += each->gradient * each->gradient / each->diagonal;
            }
            for (column *each = columns; each < columns + count; each++) {
                each->direction =
                    each->gradient / each->diagonal + next_square / square * each->direction;
            }
            square = next_square;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        unknowns[columns[i].unknown] += columns[i].step;
        ridge->column_of[columns[i].unknown] = 0;
    }
    g_array_set_size(ridge->entries, 0);
    g_array_set_size(ridge->rows, 0);
    g_array_set_size(ridge->columns, 0);
    ridge->row_start = 0;
}
