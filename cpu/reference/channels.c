#include "cpu/reference/channels.h"

static void sum(const cs_image *x, bool squares, double *sums) {
    const size_t padded = cs_padded_channels(x);
    for (int column = 0; column < x->width; column++)
        for (int c = 0; c < x->channels; c++) {
            const double value = cs_pixel(x, 0, column)[c];
            sums[c] += value;
            if (squares)
                sums[padded + c] += value * value;
        }
}

static float normalised(const cs_channel_map *map, int c, float x) {
    return (x - map->centre[c]) * map->scale[c] + map->shift[c];
}

static float slope_at(const cs_channel_map *map, int c, float z) {
    return z <= 0 ? map->slope[c] : 1;
}

static void apply(const cs_channel_map *map, const cs_image *x, const cs_image *y) {
    for (int column = 0; column < x->width; column++)
        for (int c = 0; c < (int)cs_padded_channels(x); c++) {
            const float z = normalised(map, c, cs_pixel(x, 0, column)[c]);
            cs_pixel(y, 0, column)[c] = z * slope_at(map, c, z);
        }
}

static void correlate(const cs_channel_map *map, const cs_image *x, const cs_image *dy, double *sums) {
    const size_t padded = cs_padded_channels(x);
    for (int column = 0; column < x->width; column++)
        for (int c = 0; c < x->channels; c++) {
            const float value = cs_pixel(x, 0, column)[c], z = normalised(map, c, value);
            const double given = cs_pixel(dy, 0, column)[c], dz = given * slope_at(map, c, z);
            sums[c] += dz;
            sums[padded + c] += dz * (value - map->centre[c]);
            sums[2 * padded + c] += z <= 0 ? given * z : 0;
        }
}

static void map_gradient(const cs_channel_map *map, float share, const cs_image *x, const cs_image *dy,
                         const cs_image *dx) {
    for (int column = 0; column < x->width; column++)
        for (int c = 0; c < (int)cs_padded_channels(x); c++) {
            const float value = cs_pixel(x, 0, column)[c];
            const float dz = cs_pixel(dy, 0, column)[c] * slope_at(map, c, normalised(map, c, value));
            cs_pixel(dx, 0, column)[c] =
                map->scale[c] * (dz - share * (map->offset[c] + (value - map->centre[c]) * map->tilt[c]));
        }
}

static void add_terms(const float *terms, const float *values, float gate, const float *earlier, size_t count,
                      float *result) {
    for (size_t i = 0; i < count; i++)
        result[i] = (!values ? terms[i] : values[i] > 0 ? terms[i] * gate : 0) + (earlier ? earlier[i] : 0);
}

const cs_row_kernels cs_reference_rows = {sum, apply, correlate, map_gradient, add_terms};
