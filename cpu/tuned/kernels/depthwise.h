// A run of pixels under a depthwise filter of 3 x 3, whose weights stay in registers.
#ifndef CS_CPU_TUNED_KERNELS_DEPTHWISE_H
#define CS_CPU_TUNED_KERNELS_DEPTHWISE_H

#include "cpu/tuned/kernels/channels.h"

typedef enum { DEPTHWISE_PLAIN, DEPTHWISE_MAPPED, DEPTHWISE_BACKWARD } depthwise_kind;

// `kind` is a constant.
CS_INLINE void depthwise_lanes(depthwise_kind kind, const cs_depthwise_run *run, size_t c) {
    const size_t padded = run->padded, source_step = run->source_step, step = run->step;
    const float *sources[CS_DEPTHWISE_TAPS], *values = run->values;
    vec weights[CS_DEPTHWISE_TAPS], gradients[CS_DEPTHWISE_TAPS];
    UNROLL
    for (int tap = 0; tap < CS_DEPTHWISE_TAPS; tap++) {
        sources[tap] = run->sources[tap];
        weights[tap] = load(run->filter + tap * padded + c);
        gradients[tap] = (vec){0};
    }
    const lane_map map = kind == DEPTHWISE_MAPPED ? lanes_of(run->map, c) : (lane_map){0};
    const vec bias = load(run->filter + CS_DEPTHWISE_TAPS * padded + c);
    float *results = run->results;
    const size_t end = c + run->count * step, next_run = run->count * step,
                 next_sources = run->count * source_step;
    for (size_t from = c, to = c; to < end; from += source_step, to += step) {
        // Of the three rows, one is new to the cache.
        __builtin_prefetch(
            sources[kind == DEPTHWISE_BACKWARD ? 0 : CS_DEPTHWISE_TAPS - 1] + from + next_sources, 0, 2);
        __builtin_prefetch((kind == DEPTHWISE_BACKWARD ? values : results) + to + next_run, 0, 2);
        const vec value = kind == DEPTHWISE_BACKWARD ? load(values + to) : (vec){0};
        vec sum = kind == DEPTHWISE_BACKWARD ? (vec){0} : bias;
        UNROLL
        for (int tap = 0; tap < CS_DEPTHWISE_TAPS; tap++) {
            const vec source = load(sources[tap] + from);
            sum += weights[tap] * source;
            gradients[tap] += value * source;
        }
        store(results + to, kind == DEPTHWISE_MAPPED ? mapped(&map, sum) : sum);
    }
    if (kind != DEPTHWISE_BACKWARD)
        return;
    UNROLL
    for (int tap = 0; tap < CS_DEPTHWISE_TAPS; tap++) {
        float *sum = run->filter_gradient + tap * padded + c;
        store(sum, load(sum) + gradients[tap]);
    }
}

static void convolve_depthwise(const cs_depthwise_run *run) {
    for (size_t c = 0; c < run->padded; c += LANES)
        if (run->filter_gradient)
            depthwise_lanes(DEPTHWISE_BACKWARD, run, c);
        else if (run->map)
            depthwise_lanes(DEPTHWISE_MAPPED, run, c);
        else
            depthwise_lanes(DEPTHWISE_PLAIN, run, c);
}

#endif
