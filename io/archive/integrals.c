#include "io/archive/integrals.h"

#include <stdlib.h>

// Levels that share a chunk are read together, up to so many bytes.
static const int64_t MOST_BATCH_BYTES = 128 << 20;
static const double USUAL_SURFACE_PRESSURE = 1e5;

static const cs_levels *levels_of(const cs_column *column) {
    return column->source->channels[column->channel].levels;
}

static double usual_pressure(struct cs_level level) {
    return level.pascals + level.share * USUAL_SURFACE_PRESSURE;
}

// Its index among the column's, or -1.
static int find_level(const cs_column *column, struct cs_level wanted) {
    const cs_levels *own = levels_of(column);
    for (int i = 0; i < own->count; i++)
        if (fabs(own->levels[i].pascals - wanted.pascals) +
                fabs(own->levels[i].share - wanted.share) * USUAL_SURFACE_PRESSURE <=
            1e-5 * usual_pressure(wanted))
            return i;
    return -1;
}

bool cs_check_columns(const cs_column columns[3], bool has_surface_pressure, cs_error *error) {
    const cs_levels *humid = levels_of(columns);
    const char *path = columns->source->store.path,
               *name = columns->source->channels[columns->channel].origin;
    if (humid->follows_ground && !has_surface_pressure)
        return cs_fail(
            error,
            "%s: %s is on hybrid or sigma levels, whose pressures need that at the surface; add the "
            "files with PS, or name it as in --channels PS=VARIABLE",
            path, name);
    for (const cs_column *wind = columns + 1; wind < columns + 3; wind++) {
        int common = 0;
        for (int i = 0; wind->source && i < humid->count; i++)
            common += find_level(wind, humid->levels[i]) >= 0;
        if (wind->source && common < 2)
            return cs_fail(
                error,
                "%s in %s and %s in %s have fewer than two levels in common; download the same for both",
                name, path, wind->source->channels[wind->channel].origin, wind->source->store.path);
    }
    return true;
}

// The levels first..first+count-1 of a column.
typedef struct {
    const cs_column *column;
    int size, first, count;
    float *values;
} batch;

static batch batch_for(const cs_column *column, int64_t pixels) {
    const cs_plane *plane = &column->source->channels[column->channel].plane;
    const int axis = levels_of(column)->axis;
    const int64_t together = plane->array->chunk[0]                            ? plane->array->chunk[axis]
                             : axis > CS_MIN(plane->lat_axis, plane->lon_axis) ? plane->array->shape[axis]
                                                                               : 1;
    const int64_t whole = CS_MAX(pixels, (int64_t)column->source->grid.height * column->source->grid.width);
    const int64_t fitting = MOST_BATCH_BYTES / whole / (int64_t)sizeof(float);
    const int size =
        (int)CS_MAX(1, CS_MIN(CS_MIN(together, fitting), CS_MIN(levels_of(column)->count, CS_MAX_CHANNELS)));
    return (batch){column, size, .values = cs_alloc_buffer((size_t)(size * pixels) * sizeof(float))};
}

// NULL on failure.
static const float *read_level(cs_sample_band *band, batch *self, int level, cs_error *error) {
    const cs_column *column = self->column;
    if (level < self->first || level >= self->first + self->count) {
        self->first = level - level % self->size;
        self->count = CS_MIN(self->size, levels_of(column)->count - self->first);
        cs_wanted_field wanted[CS_MAX_CHANNELS];
        for (int i = 0; i < self->count; i++)
            wanted[i] = (cs_wanted_field){column->channel, self->first + i,
                                          self->values + i * cs_band_pixels(band), cs_scaling_of(NULL, 0), 0};
        if (!cs_band_read_fields(band, column->source, column->step, wanted, self->count, NULL, error))
            return NULL;
    }
    return self->values + (level - self->first) * cs_band_pixels(band);
}

// For each pixel, the integral so far and its last valid level. They start as NaN.
typedef struct {
    float *sum, *pressure, *value;
} integral;

CS_READER_LOOP static void add_level(integral so_far, int64_t pixels, struct cs_level level,
                                     const float *surface, const float *humidity, const float *wind) {
    const float fixed = (float)level.pascals, share = (float)level.share, factor = (float)(0.5 / CS_GRAVITY);
#pragma omp simd
    for (int64_t i = 0; i < pixels; i++) {
        const float pressure = fixed + share * surface[i], value = humidity[i] * wind[i];
        const float sum = so_far.sum[i], last_pressure = so_far.pressure[i], last_value = so_far.value[i];
        const int valid = (pressure <= surface[i]) & !isnan(value);
        const float added = sum + factor * (value + last_value) * (pressure - last_pressure);
        so_far.sum[i] = !valid ? sum : isnan(sum) ? 0 : added;
        so_far.pressure[i] = valid ? pressure : last_pressure;
        so_far.value[i] = valid ? value : last_value;
    }
}

static float *filled(float *values, int64_t count, float value) {
    for (int64_t i = 0; i < count; i++)
        values[i] = value;
    return values;
}

static float *new_plane(int64_t pixels, float value) {
    return filled(cs_alloc_buffer((size_t)pixels * sizeof(float)), pixels, value);
}

static int compare_levels(const void *a, const void *b, void *context) {
    const cs_levels *levels = context;
    const double first = usual_pressure(levels->levels[*(const int *)a]),
                 second = usual_pressure(levels->levels[*(const int *)b]);
    return (first > second) - (first < second);
}

bool cs_integrate_columns(cs_sample_band *band, const cs_column columns[3], const float *surface_pressure,
                          float *const results[3], cs_error *error) {
    if (!cs_check_columns(columns, surface_pressure != NULL, error))
        return false;
    const int64_t pixels = cs_band_pixels(band);
    const cs_levels *levels = levels_of(columns);
    int order[CS_MAX_COLUMN_LEVELS];
    for (int i = 0; i < levels->count; i++)
        order[i] = i;
    qsort_r(order, (size_t)levels->count, sizeof *order, compare_levels, (void *)levels);
    float *no_ground = surface_pressure ? NULL : new_plane(pixels, 1e9F),
          *ones = results[0] ? new_plane(pixels, 1) : NULL;
    batch batches[3] = {0};
    integral integrals[3] = {0};
    for (int k = 0; k < 3; k++) {
        if (k == 0 || results[k])
            batches[k] = batch_for(&columns[k], pixels);
        if (results[k])
            integrals[k] =
                (integral){filled(results[k], pixels, NAN), new_plane(pixels, NAN), new_plane(pixels, NAN)};
    }
    bool ok = true;
    for (int i = 0; ok && i < levels->count; i++) {
        const struct cs_level level = levels->levels[order[i]];
        const float *humidity = read_level(band, &batches[0], order[i], error);
        ok = humidity != NULL;
        for (int k = 0; ok && k < 3; k++) {
            const int own = !results[k] ? -1 : k ? find_level(&columns[k], level) : 0;
            const float *wind = own < 0 ? NULL : k ? read_level(band, &batches[k], own, error) : ones;
            ok = own < 0 || wind;
            if (wind)
                add_level(integrals[k], pixels, level, surface_pressure ? surface_pressure : no_ground,
                          humidity, wind);
        }
    }
    for (int k = 0; k < 3; k++) {
        free(batches[k].values);
        free(integrals[k].pressure);
        free(integrals[k].value);
    }
    free(no_ground);
    free(ones);
    return ok;
}
