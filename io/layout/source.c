#include "io/layout/source.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/field/vocabulary.h"
#include "io/file/files.h"
#include "io/layout/cf_layout.h"
#include "io/layout/hdf5_filters.h"
#include "io/layout/hdf5_layouts.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

// A source knows nothing of the other sources and ranks, so it leaves them most of the room.
enum { OWN_CACHE_SHARERS = 8 };

enum { TAR_SIGNATURE_OFFSET = 257 };

typedef enum { UNREADABLE, FOREIGN, CLASSIC_NETCDF, HDF5 } file_kind;

static file_kind sniff(const cs_store *store) {
    char start[8] = {0};
    if (pread(store->descriptor, start, sizeof start, 0) < 0)
        return UNREADABLE;
    if (memcmp(start, "CDF", 3) == 0 && (start[3] == 1 || start[3] == 2 || start[3] == 5))
        return CLASSIC_NETCDF;
    // The first file in a tar archive would pass for HDF5 after a user block.
    if (pread(store->descriptor, start, sizeof start, TAR_SIGNATURE_OFFSET) == sizeof start &&
        memcmp(start, "ustar", 5) == 0)
        return FOREIGN;
    // HDF5 may start after a user block of 512 bytes times a power of 2.
    for (int64_t offset = 0; offset < store->size && offset <= 1 << 20; offset = offset ? 2 * offset : 512)
        if (pread(store->descriptor, start, sizeof start, offset) == sizeof start &&
            memcmp(start, "\211HDF\r\n\032\n", sizeof start) == 0)
            return HDF5;
    return FOREIGN;
}

bool cs_file_looks_like_data(const char *path) {
    cs_store store;
    file_kind kind = cs_store_open(&store, path, &(cs_error){0}) ? sniff(&store) : UNREADABLE;
    cs_store_close(&store);
    return kind == CLASSIC_NETCDF || kind == HDF5;
}

bool cs_name_looks_like_data(const char *name) {
    return cs_word_in_list(cs_path_extension(name), ".h5 .hdf5 .he5 .nc .nc4 .nc3 .cdf .netcdf");
}

// What the file is instead, with the remedy.
static const char *describe_foreign(const cs_store *store) {
    static const struct {
        int offset;
        const char *signature, *advice;
    } KINDS[] = {{0, "GRIB", "it is GRIB; convert it with cdo -f nc copy or grib_to_netcdf"},
                 {0, "PK\3\4", "it is a zip archive; unpack it with unzip"},
                 {0, "\37\213", "it is compressed with gzip; unpack it with gunzip"},
                 {0, "BZh", "it is compressed with bzip2; unpack it with bunzip2"},
                 {0, "\3757zXZ", "it is compressed with xz; unpack it with unxz"},
                 {0, "\50\265\57\375", "it is compressed with Zstandard as a whole; unpack it with unzstd"},
                 {TAR_SIGNATURE_OFFSET, "ustar", "it is a tar archive; unpack it with tar"},
                 {0, "\16\3\23\1", "it is HDF4; convert it with h4tonccf_nc4"},
                 {0, "version https://git-lfs", "it is a Git LFS pointer; fetch the file with git lfs pull"}};
    char start[512] = {0};
    if (pread(store->descriptor, start, sizeof start, 0) == 0)
        return "the file is empty; copy it again or remove it";
    for (int i = 0; i < CS_COUNT(KINDS); i++)
        if (memcmp(start + KINDS[i].offset, KINDS[i].signature, strlen(KINDS[i].signature)) == 0)
            return KINDS[i].advice;
    return "it is neither an HDF5 nor a NetCDF file; copy it again or remove it";
}

static bool open_layout(cs_source *source, cs_error *error) {
    cs_store *store = &source->store;
    switch (sniff(store)) {
    case UNREADABLE:
        return cs_fail(error, "%s: cannot read it: %s; check the file system", store->path, strerror(errno));
    case FOREIGN:
        return cs_fail(error, "%s: %s", store->path, describe_foreign(store));
    case HDF5:
        cs_hdf5_lend_codecs();
        store->hdf5 = cs_hdf5_open(store->path, error);
        if (store->hdf5 < 0)
            return false;
        if (cs_hdf5_exists(store->hdf5, "climate"))
            return cs_open_hdf5_layout(source, error);
        break;
    case CLASSIC_NETCDF:
        break;
    }
    return cs_open_cf_layout(source, error);
}

void cs_source_borrow_cache(cs_source *source, cs_chunk_cache *cache) {
    if (source->cache_bytes == 0)
        return;
    if (source->owns_cache)
        cs_chunk_cache_destroy(source->cache);
    source->owns_cache = false;
    source->cache = cache;
    source->kept_share = cs_chunk_cache_prepare(cache, source->cache_bytes);
}

static void make_own_cache(cs_source *source) {
    for (int k = 0; k < source->channel_count; k++)
        if (source->channels[k].plane.array)
            source->cache_bytes += cs_plane_cache_bytes(&source->channels[k].plane);
    for (int set = 0; set < source->label_sets; set++)
        source->cache_bytes += cs_plane_cache_bytes(&source->labels[set]);
    if (source->cache_bytes > 0) {
        cs_source_borrow_cache(source, cs_chunk_cache_create(cs_chunk_cache_share(OWN_CACHE_SHARERS)));
        source->owns_cache = true;
    }
}

cs_source *cs_source_open(const char *path, const cs_channels *channels, cs_source_detail detail,
                          cs_error *error) {
    cs_source *source = cs_alloc(1, sizeof *source);
    source->detail = detail;
    source->channel_count = channels ? channels->count : 0;
    source->channels = cs_alloc((size_t)source->channel_count + 1, sizeof *source->channels);
    for (int k = 0; k < source->channel_count; k++) {
        cs_source_channel *channel = &source->channels[k];
        memcpy(channel->name, channels->names[k], CS_CHANNEL_NAME_SIZE);
        memcpy(channel->origin, channels->names[k], CS_CHANNEL_NAME_SIZE);
        snprintf(channel->units, CS_CHANNEL_NAME_SIZE, "%s", cs_units_of(channel->name));
        channel->position = -1;
    }
    source->matches = cs_copy_text("");
    source->inventory = cs_copy_text("");
    source->not_offered = cs_copy_text("");
    source->offered = detail == CS_OFFER ? cs_alloc(1, sizeof *source->offered) : NULL;

    bool ok = cs_store_open(&source->store, path, error);
    if (ok) {
        cs_hdf5_lock();
        errno = 0;
        cs_hdf5_take_passing_errno();
        ok = open_layout(source, error);
        cs_hdf5_unlock();
        // Else an optional part that could not be read would count as absent.
        int trouble = cs_hdf5_take_passing_errno();
        if (trouble) {
            ok = cs_fail(error, "%s: cannot read it: %s; check the file system", path, strerror(trouble));
            errno = trouble;
        }
    }
    if (!ok) {
        int cause = errno;
        cs_source_close(source);
        errno = cause;
        return NULL;
    }
    if (source->steps == 1 && source->times[0].calendar == CS_NO_TIME)
        source->times[0] = cs_time_from_name(cs_path_name(path));
    for (int k = 0; k < source->channel_count; k++) {
        cs_source_channel *channel = &source->channels[k];
        channel->plausible = cs_plausible_values(channel->name, channel->units, !channel->units_assumed);
    }
    make_own_cache(source);
    return source;
}

void cs_source_close(cs_source *source) {
    if (!source)
        return;
    for (int i = 0; i < source->array_count; i++) {
        if (source->cache)
            cs_chunk_cache_forget(source->cache, source->arrays[i]);
        cs_array_close(source->arrays[i]);
        free(source->arrays[i]);
    }
    if (source->owns_cache)
        cs_chunk_cache_destroy(source->cache);
    cs_store_close(&source->label_store);
    cs_store_close(&source->store);
    cs_grid_free(&source->grid);
    free(source->arrays);
    free(source->times);
    free(source->forecast_steps);
    free(source->channels);
    free(source->labels);
    free(source->label_origin);
    free(source->matches);
    free(source->inventory);
    free(source->not_offered);
    free(source->offered);
    free(source->ranges.values);
    free(source->packing.values);
    free(source);
}

static const float *table_pair(const cs_source *source, const cs_channel_table *table, int step,
                               int position) {
    return table->values + 2 * ((int64_t)(table->per_step ? step : 0) * source->stored_channels + position);
}

static cs_plane plane_at_step(const cs_source *source, cs_plane plane, int step) {
    const int *places = source->forecast_steps;
    if (plane.step_axis >= 0)
        plane.at[plane.step_axis] = places ? places[step] / source->leads : step;
    if (plane.lead_axis >= 0)
        plane.at[plane.lead_axis] = places ? places[step] % source->leads : 0;
    return plane;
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

// Fills the channels that come from the grid, and returns the number of targets for the others.
static int aim_fields(const cs_source *source, int step, const cs_request *request, const cs_plane_band *band,
                      cs_plane_target *targets, cs_decoded *met) {
    int count = 0;
    for (int k = 0; k < source->channel_count; k++) {
        const cs_source_channel *channel = &source->channels[k];
        cs_plane_target target = {.plane = plane_at_step(source, channel->plane, step),
                                  .fields = request->fields + (int64_t)k * band->rows * source->grid.width,
                                  .scaling = cs_scaling_of(request->normalization, k),
                                  .met = &met[k]};
        if (!channel->plane.array) {
            fill_from_grid(channel, band, target.scaling, target.fields);
            continue;
        }
        if (source->packing.values) {
            const float *packing = table_pair(source, &source->packing, step, channel->position);
            target.plane.encoding.scale = packing[0];
            target.plane.encoding.offset = packing[1];
        }
        targets[count++] = target;
    }
    return count;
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
    if (isnan(absurd) && (isnan(unlikely) || atomic_flag_test_and_set(&warned)))
        return true;
    char *sample = cs_source_sample_path(source, step);
    if (isnan(absurd))
        cs_warn("%s: %s has the value %g %s, which no weather has; declare it as _FillValue, or correct the "
                "units. "
                "climseg-data check lists all such samples",
                sample, channel->name, (double)unlikely, channel->units);
    else
        cs_error_set(error, CS_EXIT_FAILED,
                     "%s: %s has the absurd value %g; declare it as _FillValue, or correct the units", sample,
                     channel->name, (double)absurd);
    free(sample);
    return isnan(absurd);
}

bool cs_source_read(const cs_source *source, int step, int classes, cs_request *request, cs_error *error) {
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

    band.values = (int64_t)source->channel_count * band.rows * source->grid.width;
    cs_plane_target *targets = cs_alloc((size_t)source->channel_count + 1, sizeof *targets);
    cs_decoded met[CS_MAX_CHANNELS];
    for (int k = 0; k < source->channel_count; k++)
        met[k] = CS_NOTHING_DECODED;
    int count = request->fields ? aim_fields(source, step, request, &band, targets, met) : 0;
    if (request->labels)
        targets[count++] =
            (cs_plane_target){.plane = plane_at_step(source, source->labels[request->label_set], step),
                              .labels = request->labels,
                              .classes = classes};
    bool ok = read_targets(targets, count, &band, error);
    free(targets);
    // Also after a failure, which a change would explain.
    ok = cs_store_check_unchanged(&source->store, error) &&
         cs_store_check_unchanged(&source->label_store, error) && ok;
    for (int k = 0; ok && k < source->channel_count; k++)
        ok = request->allow_absurd || judge_values(source, step, &source->channels[k], met[k], error);
    for (int k = 0; ok && k < source->channel_count; k++)
        request->missing += met[k].missing;
    request->bytes += band.bytes;
    return ok;
}

void cs_source_range_of_grid(const cs_source *source, cs_normalization *range) {
    for (int k = 0; k < source->channel_count; k++) {
        const cs_source_channel *channel = &source->channels[k];
        for (int row = 0; !channel->plane.array && row < source->grid.height; row++) {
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
