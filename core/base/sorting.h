// Sorting plain numbers into rising order.
#ifndef CS_CORE_BASE_SORTING_H
#define CS_CORE_BASE_SORTING_H

#include <stddef.h>
#include <stdint.h>

// None may be NaN.
void cs_sort_reals(double *values, size_t count);

// The ends of the middle 95% of the values that are not NaN, or NaN if there are none. It reorders them.
void cs_central_interval(double *values, size_t count, double *low, double *high);

// Also drops repeats, and returns how many are left.
size_t cs_sort_distinct(int64_t *values, size_t count);

// The place of `value`, which must be there, in sorted `values`.
size_t cs_sorted_place(const int64_t *values, size_t count, int64_t value);

#endif
