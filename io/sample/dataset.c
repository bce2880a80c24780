#include "io/sample/dataset.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/file/files.h"
#include "io/sample/dataset_state.h"
#include "io/sample/input_identity.h"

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
    for (int slot = 0; slot < CS_OPEN_SOURCES; slot++)
        cs_source_close(state->open[slot].source);
    cs_chunk_cache_destroy(state->chunks);
    pthread_mutex_destroy(&state->mutex);
    cs_index_free(&state->origin);
    free(state->missing_report);
    free(state->stats_path);
    free(state->counted);
    free(state->class_pixels);
    free(state);
    for (int64_t file = 0; file < dataset->file_count; file++)
        free(dataset->files[file].name);
    cs_grid_free(&dataset->grid);
    cs_grid_free(&dataset->regridded);
    free(dataset->files);
    free(dataset->samples);
    free(dataset->matches);
    free(dataset->folder);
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
    return cs_path_join(dataset->folder, dataset->files[file].name);
}

char *cs_dataset_sample_name(const cs_dataset *dataset, int64_t sample) {
    const cs_data_file *file = cs_dataset_file_of(dataset, sample);
    return file->steps > 1 ? cs_format("%s[%d]", file->name, dataset->samples[sample].step)
                           : cs_copy_text(file->name);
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
        char *name = cs_dataset_sample_name(dataset, sample), *path = cs_path_join(dataset->folder, name);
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

cs_source *cs_dataset_open_source(const cs_dataset *dataset, const char *name, cs_error *error) {
    char *path = cs_path_join(dataset->folder, name);
    cs_source *source;
    int attempt = 0;
    do {
        errno = 0;
        source = cs_source_open(path, &dataset->channels, CS_PLAIN, error);
    } while (!source && cs_errno_may_pass(errno) && cs_retry_pause(++attempt));
    free(path);
    return source;
}

// The mutex is held.
static cs_source *use_open(struct cs_dataset_state *state, int64_t file) {
    for (struct cs_open_source *slot = state->open; slot < state->open + CS_OPEN_SOURCES; slot++) {
        if (slot->source && slot->file == file) {
            slot->users++;
            slot->last_use = ++state->uses;
            return slot->source;
        }
    }
    return NULL;
}

// Puts a source in the place of the one that has been idle longest, and returns what is to be closed.
static cs_source *keep_open(struct cs_dataset_state *state, int64_t file, cs_source *source) {
    struct cs_open_source *oldest = NULL;
    for (struct cs_open_source *slot = state->open; slot < state->open + CS_OPEN_SOURCES; slot++)
        if (slot->users == 0 && (!oldest || slot->last_use < oldest->last_use))
            oldest = slot;
    if (!oldest)
        return NULL;
    cs_source *evicted = oldest->source;
    *oldest = (struct cs_open_source){source, file, ++state->uses, 1};
    return evicted;
}

// A few files stay open, since the next read is often of another step, band or label set of the same.
static cs_source *acquire(cs_dataset *dataset, int64_t file, cs_error *error) {
    struct cs_dataset_state *state = dataset->state;
    pthread_mutex_lock(&state->mutex);
    cs_source *source = use_open(state, file);
    pthread_mutex_unlock(&state->mutex);
    const cs_data_file *listed = &dataset->files[file];
    if (source || !(source = cs_dataset_open_source(dataset, listed->name, error)))
        return source;
    if (!cs_input_is_unchanged(source->store.path, &listed->identity)) {
        cs_store_fail_changed(&source->store, error);
        cs_source_close(source);
        return NULL;
    }
    if (source->steps != listed->steps || source->grid.height != listed->height ||
        source->grid.width != listed->width) {
        cs_error_set(error, CS_EXIT_FAILED,
                     "%s: it now has %d steps of %d x %d, not %d of %d x %d as listed; start again, after "
                     "climseg-data stats if the folder has a stats.h5",
                     source->store.path, source->steps, source->grid.height, source->grid.width,
                     listed->steps, listed->height, listed->width);
        cs_source_close(source);
        return NULL;
    }
    cs_source_borrow_cache(source, state->chunks);
    pthread_mutex_lock(&state->mutex);
    // Another thread may have been faster, and two sources would each inflate the chunks.
    cs_source *twin = use_open(state, file), *spare = twin ? source : keep_open(state, file, source);
    pthread_mutex_unlock(&state->mutex);
    cs_source_close(spare);
    return twin ? twin : source;
}

// After a failure the file is opened anew, which cures a stale handle.
static void release(cs_dataset *dataset, cs_source *source, bool failed) {
    struct cs_dataset_state *state = dataset->state;
    pthread_mutex_lock(&state->mutex);
    for (struct cs_open_source *slot = state->open; source && slot < state->open + CS_OPEN_SOURCES; slot++) {
        if (slot->source == source) {
            slot->users--;
            if (failed) {
                slot->file = -1;
                slot->last_use = 0;
            }
            source = NULL;
        }
    }
    pthread_mutex_unlock(&state->mutex);
    cs_source_close(source);
}

bool cs_dataset_read(cs_dataset *dataset, int64_t sample, cs_request *request, cs_error *error) {
    const cs_sample *entry = &dataset->samples[sample];
    char *path = cs_dataset_path(dataset, entry->file);
    cs_region region = cs_region_begin(dataset->options.observer, CS_REGION_READ_SAMPLE, 0, path);
    cs_request own = *request;
    own.label_set += dataset->options.label_id;
    bool ok = false;
    for (int attempt = 1;; attempt++) {
        cs_source *source = acquire(dataset, entry->file, error);
        if (!source)
            break;
        errno = 0;
        ok = cs_source_read(source, entry->step, dataset->options.classes, &own, error);
        bool may_pass = cs_errno_may_pass(errno);
        release(dataset, source, !ok);
        if (ok || !may_pass || !cs_retry_pause(attempt))
            break;
    }
    region.number = own.bytes - request->bytes;
    cs_region_end(&region);
    if (dataset->rank == 0 && cs_chunk_cache_starts_to_thrash(dataset->state->chunks))
        cs_warn(
            "%s: its chunks span many time steps, and this order of reading inflates each of them over and "
            "over; write it as samples with climseg-data import, or rechunk it with nccopy -c time/1",
            path);
    free(path);
    request->missing = own.missing;
    request->bytes = own.bytes;
    return ok;
}

static bool fill_sample(cs_dataset *dataset, int64_t sample, float *fields, cs_error *error) {
    cs_source *source = acquire(dataset, dataset->samples[sample].file, error);
    if (!source)
        return false;
    const cs_grid *grid = &source->grid;
    int k = 0;
    while (k < source->channel_count && cs_fill_holes(fields + (int64_t)k * grid->height * grid->width,
                                                      grid->height, grid->width, grid->wraps))
        k++;
    bool ok = k == source->channel_count;
    if (!ok) {
        char *name = cs_dataset_sample_name(dataset, sample);
        cs_error_set(error, CS_EXIT_FAILED,
                     "%s/%s: %s is missing everywhere, so nothing can fill it; take the sample out, or give "
                     "--missing min",
                     dataset->folder, name, source->channels[k].name);
        free(name);
    }
    release(dataset, source, false);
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
    if (ok && missing) {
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
    cs_source *source = acquire(dataset, file, error);
    if (!source)
        return false;
    *grid = cs_grid_copy(&source->grid);
    release(dataset, source, false);
    return true;
}

bool cs_dataset_stated_range(cs_dataset *dataset, int64_t sample, cs_normalization *range, bool *stated,
                             cs_error *error) {
    cs_source *source = acquire(dataset, dataset->samples[sample].file, error);
    if (!source)
        return false;
    *stated = cs_source_stated_range(source, dataset->samples[sample].step, range);
    release(dataset, source, false);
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
