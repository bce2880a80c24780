#include "io/field/moments.h"

#include "io/field/normalization.h"

CS_READER_LOOP static void sum_deviations(const float *values, int64_t count, double centre, double sums[3]) {
    double seen = 0, sum = 0, squares = 0;
#pragma omp simd reduction(+ : seen, sum, squares)
    for (int64_t i = 0; i < count; i++) {
        double deviation = values[i] - centre, kept = isnan(deviation) ? 0 : deviation;
        seen += isnan(deviation) ? 0 : 1;
        sum += kept;
        squares += kept * kept;
    }
    sums[0] = seen;
    sums[1] = sum;
    sums[2] = squares;
}

cs_moments cs_moments_of(const float *values, int64_t count) {
    cs_normalization range = cs_normalization_empty(1);
    cs_normalization_widen(&range, values, count);
    if (range.min[0] > range.max[0])
        return (cs_moments){0};
    // Sums about the middle of the range do not cancel, as those of pressures about 0 would.
    double centre = ((double)range.min[0] + range.max[0]) / 2, sums[3];
    sum_deviations(values, count, centre, sums);
    return (cs_moments){sums[0], range.min[0], range.max[0], centre + sums[1] / sums[0],
                        fmax(0, sums[2] - sums[1] * sums[1] / sums[0])};
}

void cs_moments_merge(cs_moments *total, const cs_moments *part) {
    if (part->count == 0)
        return;
    if (total->count == 0) {
        *total = *part;
        return;
    }
    double count = total->count + part->count, shift = part->mean - total->mean;
    *total =
        (cs_moments){count, fmin(total->min, part->min), fmax(total->max, part->max),
                     total->mean + shift * part->count / count,
                     total->squares + part->squares + shift * shift * total->count * part->count / count};
}

void cs_moments_row(const cs_moments *moments, double row[CS_STATISTICS_COLUMNS]) {
    bool any = moments->count > 0;
    row[0] = any ? moments->min : INFINITY;
    row[1] = any ? moments->max : -INFINITY;
    row[2] = any ? moments->mean : NAN;
    row[3] = any ? sqrt(moments->squares / moments->count) : NAN;
}
