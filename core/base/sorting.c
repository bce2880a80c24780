#include "core/base/sorting.h"

#include <math.h>
#include <stdlib.h>

static int compare_reals(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static int compare_integers(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

void cs_sort_reals(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_reals);
}

size_t cs_sort_distinct(int64_t *values, size_t count) {
    qsort(values, count, sizeof *values, compare_integers);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || values[i] != values[kept - 1])
            values[kept++] = values[i];
    return kept;
}

size_t cs_sorted_place(const int64_t *values, size_t count, int64_t value) {
    return (const int64_t *)bsearch(&value, values, count, sizeof value, compare_integers) - values;
}

void cs_central_interval(double *values, size_t count, double *low, double *high) {
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            values[known++] = values[i];
    cs_sort_reals(values, known);
    const size_t tail = known / 40;
    *low = known ? values[tail] : NAN;
    *high = known ? values[known - 1 - tail] : NAN;
}
