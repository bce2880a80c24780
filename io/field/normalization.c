#include "io/field/normalization.h"

cs_normalization cs_normalization_empty(int channels) {
    cs_normalization range = {.channels = channels};
    for (int channel = 0; channel < channels; channel++) {
        range.min[channel] = INFINITY;
        range.max[channel] = -INFINITY;
    }
    return range;
}

CS_READER_LOOP static void widen_channel(const float *values, int64_t count, float *min, float *max) {
    float least = *min, most = *max;
#pragma omp simd reduction(min : least) reduction(max : most)
    for (int64_t i = 0; i < count; i++) {
        // Comparisons with NaN are false, which leaves it out.
        least = values[i] < least ? values[i] : least;
        most = values[i] > most ? values[i] : most;
    }
    *min = least;
    *max = most;
}

void cs_normalization_widen(cs_normalization *range, const float *fields, int64_t pixels) {
    for (int channel = 0; channel < range->channels; channel++)
        widen_channel(fields + channel * pixels, pixels, &range->min[channel], &range->max[channel]);
}

void cs_normalization_merge(cs_normalization *range, const cs_normalization *other) {
    for (int channel = 0; channel < range->channels; channel++) {
        range->min[channel] = fminf(range->min[channel], other->min[channel]);
        range->max[channel] = fmaxf(range->max[channel], other->max[channel]);
    }
}

void cs_normalization_join(cs_normalization *range, MPI_Comm comm) {
    cs_allreduce(range->min, (size_t)range->channels, MPI_FLOAT, MPI_MIN, comm);
    cs_allreduce(range->max, (size_t)range->channels, MPI_FLOAT, MPI_MAX, comm);
}

cs_scaling cs_scaling_of(const cs_normalization *range, int channel) {
    if (!range)
        return (cs_scaling){0, 1, NAN};
    double span = (double)range->max[channel] - range->min[channel];
    float factor = span > 0 ? (float)(1 / span) : 0;
    return factor > 0 && isfinite(factor) ? (cs_scaling){range->min[channel], factor, 0}
                                          : (cs_scaling){0, 0, 0};
}

void cs_normalize(const cs_normalization *range, const float *fields, int64_t pixels, float *result) {
    for (int channel = 0; channel < range->channels; channel++)
        cs_decode(fields + channel * pixels, (int)pixels, &CS_PLAIN_ENCODING, cs_scaling_of(range, channel),
                  fields == result ? 0 : range->channels * pixels, result + channel * pixels,
                  &CS_NOTHING_DECODED);
    cs_decode_finish();
}
