#include "io/sample/dataset.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/net/objective.h"
#include "io/archive/description.h"
#include "io/file/files.h"
#include "io/layout/mesh_reading.h"
#include "io/sample/dataset_state.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { BAND_VALUES = 16 << 20 };

void cs_dataset_close(cs_dataset *dataset) {
    if (!dataset)
        return;
    struct cs_dataset_state *state = dataset->state;
    if (state->missing_report)
        cs_warn("%s", state->missing_report);
    cs_joined_data *joined = dataset->joined;
    cs_open_files_destroy(joined->files);
    cs_joined_forget_description(joined);
    cs_join_free(&joined->join);
    free(joined->recipe.mismatches);
    cs_data_archive_close(&joined->archive);
    free(joined);
    cs_chunk_cache_destroy(state->chunks);
    pthread_mutex_destroy(&state->mutex);
    cs_index_free(&state->origin);
    free(state->missing_report);
    free(state->stats_path);
    free(state->links);
    free(state->counted);
    free((void *)state->paths);
    free(state);
    cs_grid_free(&dataset->grid);
    cs_grid_free(&dataset->regridded);
    free(dataset->matches);
    free(dataset);
}

bool cs_dataset_check_size(const cs_dataset *dataset, int height, int width, cs_error *error) {
    int size[] = {height, width};
    if (dataset->world)
        cs_broadcast(size, sizeof size, 0, dataset->world->comm);
    const cs_data_file *file = dataset->files, *end = file + dataset->file_count;
    while (file < end && file->height == size[0] && file->width == size[1])
        file++;
    bool ok =
        file == end ||
        cs_fail(error,
                "%s/%s: its grid is %d x %d, but other samples are %d x %d; remove it, or put them on one "
                "grid with climseg-data import --grid",
                dataset->folder, file->name, file->height, file->width, size[0], size[1]);
    return cs_dataset_agree(dataset, ok, error);
}

const cs_data_file *cs_dataset_file_of(const cs_dataset *dataset, int64_t sample) {
    return &dataset->files[dataset->samples[sample].file];
}

char *cs_dataset_path(const cs_dataset *dataset, int64_t file) {
    return cs_data_archive_locate(&dataset->joined->archive, dataset->files[file].name);
}

static cs_piece lead_of_file(const cs_dataset *dataset, int64_t file) {
    return dataset->joined->join.leads[dataset->files[file].first_sample];
}

char *cs_dataset_sample_name(const cs_dataset *dataset, int64_t sample) {
    const cs_piece lead = dataset->joined->join.leads[sample];
    const cs_data_file *file = &dataset->joined->archive.index.files[lead.file];
    return file->steps > 1 ? cs_format("%s[%d]", file->name, lead.step) : cs_copy_text(file->name);
}

void cs_dataset_regrid_to(cs_dataset *dataset, const cs_grid *grid) {
    dataset->joined->grid = grid;
    for (int64_t file = 0; file < dataset->file_count; file++) {
        dataset->files[file].height = grid->height;
        dataset->files[file].width = grid->width;
    }
}

bool cs_dataset_has(const cs_dataset *dataset, int64_t sample, int channel) {
    const cs_joined_data *joined = dataset->joined;
    return channel == CS_LABELS ? cs_joined_piece(joined, sample, joined->recipe.fields.count).file >= 0
                                : cs_joined_has(joined, sample, channel);
}

uint64_t cs_dataset_file_key(const cs_dataset *dataset, int64_t file) {
    const cs_joined_data *joined = dataset->joined;
    const cs_data_file *own = &dataset->files[file], *stored = joined->archive.index.files;
    const int lead = lead_of_file(dataset, file).file;
    uint64_t key = cs_identity_key(&own->identity.data);
    if (joined->archive.selection.reading.mesh && own->traits.remapped)
        key = cs_random_key(key, (uint64_t)joined->archive.index.reading);
    for (int64_t sample = own->first_sample; sample < own->first_sample + own->steps; sample++) {
        if (own->steps != stored[lead].steps)
            key = cs_random_key(key, (uint64_t)joined->join.leads[sample].step);
        for (int k = 0; joined->join.pieces && k < joined->recipe.fields.count; k++) {
            const cs_piece piece = cs_joined_piece(joined, sample, k);
            if (piece.file >= 0 && piece.file != lead)
                key = cs_random_key(key ^ cs_identity_key(&stored[piece.file].identity.data),
                                    (uint64_t)piece.step);
        }
    }
    return key;
}

char *cs_dataset_cut_dates(const cs_dataset *dataset, int64_t file) {
    const cs_data_archive *archive = &dataset->joined->archive;
    const cs_data_file *own = &dataset->files[file];
    if ((!archive->selection.start && !archive->selection.end) ||
        own->steps == archive->index.files[lead_of_file(dataset, file).file].steps)
        return NULL;
    char first[CS_TIME_TEXT], last[CS_TIME_TEXT];
    return cs_format("%s to %s", cs_time_text(dataset->samples[own->first_sample].time, first),
                     cs_time_text(dataset->samples[own->first_sample + own->steps - 1].time, last));
}

void cs_dataset_warn_of_repeats(const cs_dataset *dataset) {
    if (dataset->repeats == 0 || dataset->rank > 0 || dataset->state->repeats_reported)
        return;
    dataset->state->repeats_reported = true;
    int64_t first = 0;
    while (!dataset->samples[first].repeated)
        first++;
    char *name = cs_dataset_sample_name(dataset, first), time[CS_TIME_TEXT];
    cs_warn("%s: steps that an earlier file has too are left out: %lld, the first being %s (%s); "
            "climseg-data check lists them",
            dataset->folder, (long long)dataset->repeats, name,
            cs_time_text(dataset->samples[first].time, time));
    free(name);
}

void cs_dataset_note_missing(cs_dataset *dataset, int64_t sample, int64_t count) {
    struct cs_dataset_state *state = dataset->state;
    pthread_mutex_lock(&state->mutex);
    if (count > 0 && !state->missing_reported && !state->missing_report) {
        char *name = cs_dataset_sample_name(dataset, sample),
             *path = cs_data_archive_locate(&dataset->joined->archive, name);
        char *report = cs_format(
            "%s has %lld missing or non-finite values, which %s; climseg-data check lists all such samples",
            path, (long long)count,
            dataset->options.missing == CS_MISSING_MIN ? "become 0 after normalisation"
                                                       : "are filled from the values around them");
        state->missing_reported = !dataset->world || dataset->world->rank == 0;
        if (state->missing_reported) {
            cs_warn("%s", report);
            free(report);
        } else {
            state->missing_report = report;
        }
        free(path);
        free(name);
    }
    pthread_mutex_unlock(&state->mutex);
}

void cs_dataset_report_missing(cs_dataset *dataset) {
    struct cs_dataset_state *state = dataset->state;
    if (!dataset->world)
        return;
    pthread_mutex_lock(&state->mutex);
    int first =
        state->missing_reported || state->missing_report ? dataset->world->rank : dataset->world->size;
    pthread_mutex_unlock(&state->mutex);
    cs_allreduce(&first, 1, MPI_INT, MPI_MIN, dataset->world->comm);
    if (first == dataset->world->size)
        return;
    pthread_mutex_lock(&state->mutex);
    if (first == dataset->world->rank && state->missing_report)
        cs_warn("%s", state->missing_report);
    free(state->missing_report);
    state->missing_report = NULL;
    state->missing_reported = true;
    pthread_mutex_unlock(&state->mutex);
}

// The file that leads one of the dataset's.
static const cs_source *acquire(cs_dataset *dataset, int64_t file, cs_error *error) {
    return cs_open_files_acquire(dataset->joined->files, lead_of_file(dataset, file).file, error);
}

static void release(cs_dataset *dataset, const cs_source *source) {
    cs_open_files_release(dataset->joined->files, source, false);
}

bool cs_dataset_read(cs_dataset *dataset, int64_t sample, cs_request *request, cs_error *error) {
    const cs_sample *entry = &dataset->samples[sample];
    char *path = cs_dataset_path(dataset, entry->file);
    cs_region region = cs_region_begin(dataset->options.observer, CS_REGION_READ_SAMPLE, 0, path);
    cs_request own = *request;
    own.label_set += dataset->options.label_id;
    bool ok;
    int attempt = 0;
    do {
        own.missing = request->missing;
        own.uncovered = request->uncovered;
        errno = 0;
        ok = cs_joined_read(dataset->joined, sample, dataset->options.classes, &own, error);
    } while (!ok && cs_errno_may_pass(errno) && cs_retry_pause(++attempt));
    region.number = own.bytes - request->bytes;
    cs_region_end(&region);
    if (dataset->rank == 0 && cs_chunk_cache_starts_to_thrash(dataset->state->chunks))
        cs_warn(
            "%s: its chunks span many time steps, and this order of reading inflates each of them over and "
            "over; write it as samples with climseg-data import, or rechunk it with nccopy -c time/1",
            path);
    free(path);
    request->missing = own.missing;
    request->uncovered = own.uncovered;
    request->bytes = own.bytes;
    return ok;
}

bool cs_dataset_fail_to_fill(const cs_dataset *dataset, int64_t sample, int channel, cs_error *error) {
    char *name = cs_dataset_sample_name(dataset, sample),
         *path = cs_data_archive_locate(&dataset->joined->archive, name);
    cs_error_set(
        error, CS_EXIT_FAILED,
        "%s: %s is missing everywhere, so nothing can fill it; take the sample out, or give --missing min",
        path, dataset->channels.names[channel]);
    free(path);
    free(name);
    return false;
}

static bool fill_sample(cs_dataset *dataset, int64_t sample, float *fields, cs_error *error) {
    const cs_source *source = acquire(dataset, dataset->samples[sample].file, error);
    if (!source)
        return false;
    const cs_grid *grid = dataset->joined->grid ? dataset->joined->grid : &source->grid;
    int k = 0;
    while (k < dataset->channels.count && cs_fill_holes(fields + (int64_t)k * grid->height * grid->width,
                                                        grid->height, grid->width, grid->wraps))
        k++;
    bool ok = k == dataset->channels.count;
    if (!ok)
        cs_dataset_fail_to_fill(dataset, sample, k, error);
    release(dataset, source);
    return ok;
}

static bool fill_band(cs_dataset *dataset, int64_t sample, cs_request *band, cs_error *error) {
    const cs_data_file *file = cs_dataset_file_of(dataset, sample);
    const size_t channels = (size_t)dataset->channels.count, pixels = (size_t)file->height * file->width;
    if (!cs_memory_fits((double)(channels * pixels * sizeof(float)),
                        dataset->world ? dataset->world->node_size : 1, "filling the holes of a whole sample",
                        "give --missing min", error))
        return false;
    cs_request whole = {.fields = cs_resize(NULL, channels * pixels, sizeof(float))};
    bool ok =
        cs_dataset_read(dataset, sample, &whole, error) && fill_sample(dataset, sample, whole.fields, error);
    const size_t band_pixels = (size_t)band->rows * file->width;
    for (size_t k = 0; ok && k < channels; k++)
        memcpy(band->fields + k * band_pixels,
               whole.fields + k * pixels + (size_t)band->first_row * file->width,
               band_pixels * sizeof(float));
    band->bytes += whole.bytes;
    free(whole.fields);
    return ok;
}

bool cs_dataset_read_filled(cs_dataset *dataset, int64_t sample, cs_request *request, cs_error *error) {
    if (dataset->options.missing == CS_MISSING_MIN || !request->fields)
        return cs_dataset_read(dataset, sample, request, error);
    // Normalising while reading is faster, but hides the holes: it is tried until a sample has some.
    const cs_normalization *range = request->normalization;
    const bool fused = range && !dataset->state->has_holes;
    cs_request own = {request->first_row, request->rows,      request->fields,
                      request->labels,    request->label_set, .normalization = fused ? range : NULL};
    const cs_data_file *file = cs_dataset_file_of(dataset, sample);
    const int rows = own.rows ? own.rows : file->height;
    bool ok = cs_dataset_read(dataset, sample, &own, error);
    const int64_t missing = own.missing;
    if (ok && (missing || own.uncovered)) {
        dataset->state->has_holes = true;
        own.normalization = NULL;
        ok = rows < file->height ? fill_band(dataset, sample, &own, error)
                                 : (!fused || cs_dataset_read(dataset, sample, &own, error)) &&
                                       fill_sample(dataset, sample, own.fields, error);
    }
    if (ok && range && !own.normalization)
        cs_normalize(range, own.fields, (int64_t)rows * file->width, own.fields);
    request->missing += missing;
    request->bytes += own.bytes;
    return ok;
}

bool cs_dataset_read_grid(cs_dataset *dataset, int64_t file, cs_grid *grid, cs_error *error) {
    const cs_source *source = acquire(dataset, file, error);
    if (!source)
        return false;
    *grid = cs_grid_copy(dataset->joined->grid ? dataset->joined->grid : &source->grid);
    release(dataset, source);
    return true;
}

bool cs_dataset_clear_uncovered(cs_dataset *dataset, int64_t sample, uint8_t *mask, float *planes, int count,
                                cs_error *error) {
    const cs_data_file *file = cs_dataset_file_of(dataset, sample);
    if (!file->traits.remapped)
        return true;
    const cs_source *source = acquire(dataset, dataset->samples[sample].file, error);
    cs_mesh *mesh =
        source ? cs_source_mesh_at(source, dataset->joined->join.leads[sample].step, error) : NULL;
    const cs_triangle *triangles = mesh ? cs_mesh_triangles(mesh) : NULL;
    const int64_t pixels = (int64_t)file->height * file->width;
    for (int64_t i = 0; triangles && i < pixels; i++) {
        mask[i] = triangles[i].corners[0] < 0 ? CS_UNLABELLED : mask[i];
        for (int k = 0; triangles[i].corners[0] < 0 && k < count; k++)
            planes[k * pixels + i] = NAN;
    }
    cs_mesh_release(mesh);
    release(dataset, source);
    return triangles != NULL;
}

bool cs_dataset_stated_range(cs_dataset *dataset, int64_t sample, cs_normalization *range, bool *stated,
                             cs_error *error) {
    const cs_source *source = acquire(dataset, dataset->samples[sample].file, error);
    if (!source)
        return false;
    *stated = cs_joined_is_plain(dataset->joined) &&
              cs_source_stated_range(source, dataset->joined->join.leads[sample].step, range);
    release(dataset, source);
    return true;
}

int cs_dataset_band_rows(const cs_dataset *dataset, int64_t sample) {
    const cs_data_file *file = cs_dataset_file_of(dataset, sample);
    int rows = BAND_VALUES / (CS_MAX(dataset->channels.count, 1) * file->width);
    return CS_MAX(1, CS_MIN(rows, file->height));
}

bool cs_dataset_widen_range(cs_dataset *dataset, int64_t sample, cs_normalization *range, cs_error *error) {
    cs_normalization own;
    bool stated;
    if (!cs_dataset_stated_range(dataset, sample, &own, &stated, error))
        return false;
    if (stated) {
        cs_normalization_merge(range, &own);
        return true;
    }
    const cs_data_file *file = cs_dataset_file_of(dataset, sample);
    int rows = cs_dataset_band_rows(dataset, sample);
    cs_request request = {
        .fields = cs_resize(NULL, (size_t)rows * file->width * dataset->channels.count + 1, sizeof(float))};
    bool ok = true;
    for (; ok && request.first_row < file->height; request.first_row += rows) {
        request.rows = CS_MIN(rows, file->height - request.first_row);
        ok = cs_dataset_read(dataset, sample, &request, error);
        if (ok)
            cs_normalization_widen(range, request.fields, (int64_t)request.rows * file->width);
    }
    free(request.fields);
    return ok;
}
