// Sums and maps by channel. A run of pixels is taken a vector at a time, so its coefficients stay in
// registers.
#ifndef CS_CPU_TUNED_KERNELS_CHANNELS_H
#define CS_CPU_TUNED_KERNELS_CHANNELS_H

#include "cpu/tuned/kernels/vector.h"

enum { RUN = 32 }; // pixels that are summed in floats

typedef struct {
    vec centre, scale, shift, slope;
} lane_map;

CS_INLINE lane_map lanes_of(const cs_channel_map *map, size_t c) {
    return (lane_map){load(map->centre + c), load(map->scale + c), load(map->shift + c),
                      load(map->slope + c)};
}

CS_INLINE vec normalised(const lane_map *map, vec x) {
    return (x - map->centre) * map->scale + map->shift;
}

CS_INLINE vec mapped(const lane_map *map, vec x) {
    const vec z = normalised(map, x);
    return choose(z <= 0, z * map->slope, z);
}

CS_INLINE void add_to_doubles(double *sums, vec terms) {
    for (int lane = 0; lane < LANES; lane++)
        sums[lane] += terms[lane];
}

// The processor does not see the order of memory in a walk across a run, so the next run is fetched
// meanwhile.
CS_INLINE void fetch_next_run(const float *run, const cs_image *image, size_t c, int pixel) {
    __builtin_prefetch(run + (size_t)(RUN + pixel) * image->stride + c, 0, 2);
}

// Squares are taken about a run's first value, as the mean may be far larger than the spread.
static void sum_row(const cs_image *x, bool squares, double *sums) {
    const size_t padded = cs_padded_channels(x), step = x->stride;
    for (int first = 0; first < x->width; first += RUN) {
        const int count = CS_MIN(RUN, x->width - first);
        const float *run = x->data + first * step;
        for (size_t c = 0; c < padded; c += LANES) {
            const vec centre = squares ? load(run + c) : (vec){0};
            vec single = {0}, square = {0};
            for (int i = 0; i < count; i++) {
                fetch_next_run(run, x, c, i);
                const vec value = load(run + i * step + c) - centre;
                single += value;
                square += value * value;
            }
            add_to_doubles(sums + c, single);
            for (int lane = 0; squares && lane < LANES; lane++) {
                const double all = (double)centre[lane] * count;
                sums[c + lane] += all;
                sums[padded + c + lane] += square[lane] + centre[lane] * (2.0 * single[lane] + all);
            }
        }
    }
}

static void map_row(const cs_channel_map *given, const cs_image *x, const cs_image *y) {
    const cs_channel_map map = *given;
    const size_t padded = cs_padded_channels(x), width = x->width, in_step = x->stride, out_step = y->stride;
    const float *in = x->data;
    float *out = y->data;
    for (size_t i = 0; i < width; i++, in += in_step, out += out_step)
        for (size_t c = 0; c < padded; c += LANES) {
            const lane_map lanes = lanes_of(&map, c);
            store(out + c, mapped(&lanes, load(in + c)));
        }
}

static void correlate_row(const cs_channel_map *map, const cs_image *x, const cs_image *dy, double *sums) {
    const size_t padded = cs_padded_channels(x), x_step = x->stride, dy_step = dy->stride;
    for (int first = 0; first < x->width; first += RUN) {
        const int count = CS_MIN(RUN, x->width - first);
        const float *values = x->data + first * x_step, *gradients = dy->data + first * dy_step;
        for (size_t c = 0; c < padded; c += LANES) {
            const lane_map lanes = lanes_of(map, c);
            vec single = {0}, product = {0}, by_slope = {0};
            for (int i = 0; i < count; i++) {
                fetch_next_run(values, x, c, i);
                fetch_next_run(gradients, dy, c, i);
                const vec value = load(values + i * x_step + c), given = load(gradients + i * dy_step + c);
                const vec z = normalised(&lanes, value), dz = choose(z <= 0, given * lanes.slope, given);
                single += dz;
                product += dz * (value - lanes.centre);
                by_slope += given * only_where(z <= 0, z);
            }
            add_to_doubles(sums + c, single);
            add_to_doubles(sums + padded + c, product);
            add_to_doubles(sums + 2 * padded + c, by_slope);
        }
    }
}

static void map_gradient_row(const cs_channel_map *given, float share, const cs_image *x, const cs_image *dy,
                             const cs_image *dx) {
    const cs_channel_map map = *given;
    const size_t padded = cs_padded_channels(x), width = x->width;
    const size_t x_step = x->stride, dy_step = dy->stride, dx_step = dx->stride;
    const float *values = x->data, *gradients = dy->data;
    float *out = dx->data;
    for (size_t i = 0; i < width; i++, values += x_step, gradients += dy_step, out += dx_step)
        for (size_t c = 0; c < padded; c += LANES) {
            const lane_map lanes = lanes_of(&map, c);
            const vec value = load(values + c), gradient = load(gradients + c);
            const vec dz = choose(normalised(&lanes, value) <= 0, gradient * lanes.slope, gradient);
            const vec through_statistics = load(map.offset + c) + (value - lanes.centre) * load(map.tilt + c);
            store(out + c, lanes.scale * (dz - share * through_statistics));
        }
}

static void add_terms(const float *terms, const float *values, float gate, const float *earlier, size_t count,
                      float *result) {
    for (size_t i = 0; i < count; i += LANES) {
        vec term = load(terms + i);
        if (values)
            term = only_where(load(values + i) > 0, term * gate);
        store(result + i, earlier ? load(earlier + i) + term : term);
    }
}

#endif
