// The min, max, mean and standard deviation of values, leaving out NaN.
#ifndef CS_IO_FIELD_MOMENTS_H
#define CS_IO_FIELD_MOMENTS_H

#include <stdint.h>

// Of doubles alone, so that MPI can carry them. All zeros has seen nothing.
typedef struct {
    double count, min, max, mean;
    double squares; // the sum of squared differences from the mean
} cs_moments;

cs_moments cs_moments_of(const float *values, int64_t count);
void cs_moments_merge(cs_moments *total, const cs_moments *part);

// (min, max, mean, standard deviation), as files store them; (inf, -inf, NaN, NaN) of no values.
enum { CS_STATISTICS_COLUMNS = 4 };
void cs_moments_row(const cs_moments *moments, double row[CS_STATISTICS_COLUMNS]);

#endif
