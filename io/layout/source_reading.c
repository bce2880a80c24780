// Reading the samples of an open source.
#include "io/layout/source.h"

#include "core/net/objective.h"
#include "io/layout/mesh_reading.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

static const float *table_pair(const cs_source *source, const cs_channel_table *table, int step,
                               int position) {
    return table->values + 2 * ((int64_t)(table->per_step ? step : 0) * source->stored_channels + position);
}

static float grid_value(const cs_source_channel *channel, double lat) {
    return channel->absent ? NAN : (float)(strcasecmp(channel->name, "latitude") == 0 ? lat : fabs(lat));
}

static void fill_from_grid(const cs_source_channel *channel, const cs_plane_band *band, cs_scaling scaling,
                           float *values) {
    for (int row = band->first_row; row < band->first_row + band->rows; row++) {
        float value = (grid_value(channel, band->grid->lat[row]) - scaling.shift) * scaling.factor;
        for (int column = 0; column < band->grid->width; column++)
            *values++ = value;
    }
}

static cs_plane plane_of(const cs_source *source, int step, const cs_wanted_field *wanted) {
    const cs_source_channel *channel = &source->channels[wanted->channel];
    cs_plane plane = cs_plane_at_step(source, channel->plane, step);
    if (channel->levels)
        plane.at[channel->levels->axis] = wanted->level;
    if (source->packing.values) {
        const float *packing = table_pair(source, &source->packing, step, channel->position);
        plane.encoding.scale = packing[0];
        plane.encoding.offset = packing[1];
    }
    if (channel->as_rate) {
        const double rate = channel->summed_seconds[step] > 0 ? 1 / channel->summed_seconds[step] : 0;
        plane.encoding.scale *= rate;
        plane.encoding.offset *= rate;
    }
    return plane;
}

// A field that is missing from the whole band is sought in its next version, if it has any.
static bool read_targets(cs_plane_target *targets, int count, cs_plane_band *band, cs_error *error) {
    while (count > 0) {
        if (!cs_planes_read(targets, count, band, error))
            return false;
        int again = 0;
        for (int k = 0; k < count; k++) {
            cs_plane_target target = targets[k];
            int axis = target.plane.version_axis;
            if (axis >= 0 && target.met->missing == (int64_t)band->rows * band->grid->width &&
                ++target.plane.at[axis] < target.plane.array->shape[axis]) {
                target.met->missing = 0;
                targets[again++] = target;
            }
        }
        count = again;
    }
    return true;
}

// The targets are aimed at the band of the regular grid. Their whole planes are read first, in the mesh's
// order.
static bool read_remapped(const cs_source *source, int step, const cs_plane_target *targets, int count,
                          cs_plane_band *band, int64_t *uncovered, cs_error *error) {
    cs_mesh *mesh = cs_source_mesh_at(source, step, error);
    if (!mesh)
        return false;
    const size_t points = (size_t)mesh->stored.height * mesh->stored.width;
    float *stored = cs_alloc_buffer((size_t)count * points * sizeof *stored);
    cs_plane_target *own = cs_alloc((size_t)count, sizeof *own);
    for (int k = 0; k < count; k++) {
        own[k] = targets[k];
        own[k].scaling = cs_scaling_of(NULL, 0);
        own[k].fields = targets[k].fields ? stored + k * points : NULL;
        own[k].labels = targets[k].labels ? (uint8_t *)(stored + k * points) : NULL;
    }
    cs_plane_band whole = {&mesh->stored, .rows = mesh->stored.height, .cache = band->cache,
                           .kept_share = band->kept_share};
    const bool ok = read_targets(own, count, &whole, error);
    band->bytes += whole.bytes;
    const int pixels = band->rows * band->grid->width;
    const cs_triangle *triangles =
        ok ? cs_mesh_triangles(mesh) + (int64_t)band->first_row * band->grid->width : NULL;
    for (int k = 0; ok && k < count; k++) {
        const cs_plane_target *target = &targets[k];
        if (target->labels) {
            cs_remap_nearest(triangles, pixels, (uint8_t *)(stored + k * points), CS_UNLABELLED,
                             target->labels);
            continue;
        }
        const int64_t outside = cs_remap_values(triangles, pixels, stored + k * points, target->fields);
        cs_decoded met = CS_NOTHING_DECODED;
        cs_decode(target->fields, pixels, &CS_PLAIN_ENCODING, target->scaling, 0, target->fields, &met);
        target->met->missing = met.missing - outside;
        *uncovered += outside;
    }
    free(own);
    free(stored);
    cs_mesh_release(mesh);
    return ok;
}

char *cs_source_sample_path(const cs_source *source, int step) {
    const char *path = source->store.path;
    return source->steps > 1 ? cs_format("%s[%d]", path, step) : cs_copy_text(path);
}

static bool judge_values(const cs_source *source, int step, const cs_source_channel *channel, cs_decoded met,
                         cs_error *error) {
    static atomic_flag warned = ATOMIC_FLAG_INIT; // one a process, however many files it reads
    cs_plausible bounds = channel->plausible;
    float absurd = cs_value_outside(met.min, met.max, -bounds.absurd, bounds.absurd);
    float unlikely = cs_value_outside(met.min, met.max, bounds.least, bounds.most);
    // A field that is outside altogether, where nothing states its units, has simply been given other ones.
    if (channel->units_assumed && (met.max < bounds.least || met.min > bounds.most))
        unlikely = NAN;
    if (isnan(absurd) &&
        (isnan(unlikely) || atomic_flag_test_and_set((atomic_flag *)cs_private_copy(&warned, sizeof warned))))
        return true;
    char *sample = cs_source_sample_path(source, step);
    if (isnan(absurd))
        cs_warn("%s: %s has the value %g %s, which no weather has; declare it as _FillValue, or correct the "
                "units. "
                "climseg-data check lists all such samples",
                sample, channel->levels ? channel->origin : channel->name, (double)unlikely, channel->units);
    else
        cs_error_set(error, CS_EXIT_FAILED,
                     "%s: %s has the absurd value %g; declare it as _FillValue, or correct the units", sample,
                     channel->levels ? channel->origin : channel->name, (double)absurd);
    free(sample);
    return isnan(absurd);
}

bool cs_source_read_some(const cs_source *source, int step, const cs_wanted_field *wanted, int wanted_count,
                         int classes, cs_request *request, cs_error *error) {
    const char *path = source->store.path;
    cs_plane_band band = {.grid = &source->grid,
                          .cache = source->cache,
                          .kept_share = source->kept_share,
                          .first_row = request->rows ? request->first_row : 0,
                          .rows = request->rows ? request->rows : source->grid.height};
    if (band.first_row < 0 || band.rows < 0 || band.rows > source->grid.height - band.first_row)
        return cs_fail(error, "%s: it has %d rows, and not the %d from row %d on; use files of one size",
                       path, source->grid.height, band.rows, band.first_row);
    if (request->labels && (request->label_set < 0 || request->label_set >= source->label_sets))
        return cs_fail(error, "%s: it has %d label sets, so none numbered %d; %s", path, source->label_sets,
                       request->label_set,
                       source->label_sets ? "choose one of those, counting from 0"
                                          : "make labels with climseg-data label");

    band.values = (int64_t)(wanted_count > 0 ? CS_MAX(wanted_count, wanted->planes) : 0) * band.rows *
                  source->grid.width;
    cs_plane_target *targets = cs_alloc((size_t)wanted_count + 1, sizeof *targets);
    cs_decoded met[CS_MAX_CHANNELS];
    int count = 0;
    for (int k = 0; k < wanted_count; k++) {
        const cs_source_channel *channel = &source->channels[wanted[k].channel];
        met[k] = CS_NOTHING_DECODED;
        if (channel->plane.array)
            targets[count++] = (cs_plane_target){plane_of(source, step, &wanted[k]), wanted[k].values,
                                                 wanted[k].scaling, .met = &met[k]};
        else
            fill_from_grid(channel, &band, wanted[k].scaling, wanted[k].values);
    }
    if (request->labels)
        targets[count++] =
            (cs_plane_target){.plane = cs_plane_at_step(source, source->labels[request->label_set], step),
                              .labels = request->labels,
                              .classes = classes};
    bool ok = source->mesh && count
                  ? read_remapped(source, step, targets, count, &band, &request->uncovered, error)
                  : read_targets(targets, count, &band, error);
    free(targets);
    // Also after a failure, which a change would explain.
    ok = cs_store_check_unchanged(&source->store, error) &&
         cs_store_check_unchanged(&source->label_store, error) && ok;
    for (int k = 0; ok && k < wanted_count; k++)
        ok = request->allow_absurd ||
             judge_values(source, step, &source->channels[wanted[k].channel], met[k], error);
    for (int k = 0; ok && k < wanted_count; k++)
        request->missing += met[k].missing;
    request->bytes += band.bytes;
    return ok;
}

double cs_source_summed_seconds(const cs_source *source, int channel, int step) {
    const cs_source_channel *own = &source->channels[channel];
    return own->summed_seconds && !own->as_rate ? own->summed_seconds[step] : 0;
}

bool cs_source_read(const cs_source *source, int step, int classes, cs_request *request, cs_error *error) {
    const int64_t pixels =
        (int64_t)(request->rows ? request->rows : source->grid.height) * source->grid.width;
    const int count = request->fields ? source->channel_count : 0;
    cs_wanted_field wanted[CS_MAX_CHANNELS];
    for (int k = 0; k < count; k++) {
        wanted[k] = (cs_wanted_field){k, 0, request->fields + k * pixels,
                                      cs_scaling_of(request->normalization, k), 0};
        if (request->summed_seconds)
            request->summed_seconds[k] = cs_source_summed_seconds(source, k, step);
    }
    return cs_source_read_some(source, step, wanted, count, classes, request, error);
}

void cs_source_range_of_grid(const cs_source *source, cs_normalization *range) {
    for (int k = 0; k < source->channel_count; k++) {
        const cs_source_channel *channel = &source->channels[k];
        for (int row = 0; cs_channel_from_grid(channel->name) && row < source->grid.height; row++) {
            range->min[k] = fminf(range->min[k], grid_value(channel, source->grid.lat[row]));
            range->max[k] = fmaxf(range->max[k], grid_value(channel, source->grid.lat[row]));
        }
    }
}

static bool is_missing_mark(const cs_encoding *encoding, float value) {
    return isnan(cs_decode_value(encoding, value));
}

bool cs_source_stated_range(const cs_source *source, int step, cs_normalization *range) {
    if (!source->ranges.values)
        return false;
    *range = cs_normalization_empty(source->channel_count);
    cs_source_range_of_grid(source, range);
    for (int k = 0; k < source->channel_count; k++) {
        if (!source->channels[k].plane.array)
            continue;
        const float *stated = table_pair(source, &source->ranges, step, source->channels[k].position);
        // Statistics that took a fill value for a real one are of no use.
        cs_plausible bounds = source->channels[k].plausible;
        if (!(stated[0] <= stated[1] && stated[0] >= -bounds.absurd && stated[1] <= bounds.absurd) ||
            is_missing_mark(&source->channels[k].plane.encoding, stated[0]) ||
            is_missing_mark(&source->channels[k].plane.encoding, stated[1]))
            return false;
        range->min[k] = stated[0];
        range->max[k] = stated[1];
    }
    return true;
}
