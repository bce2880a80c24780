#include "data-tools/commands.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/progress.h"
#include "io/field/moments.h"
#include "io/file/files.h"
#include "io/sample/statistics_file.h"
#include "io/sample/survey.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

// Samples are summed in blocks that do not depend on the ranks, and the blocks in order: so any number of
// ranks and threads gives the same bits.
enum { MAX_BLOCKS = 4096 };

typedef struct {
    const char *output;
    cs_text_list datadir, channels;
    cs_archive_settings archive;
    int classes, label_id;
} settings;

static const cs_option OPTIONS[] = {
    CS_DATADIR_OPTION(settings),
    {"output", CS_FIELD(settings, output), .value_name = "FILE",
     .help = "Where to write; by default stats.h5 beside the data."},
    {"channels", CS_FIELD(settings, channels), .value_name = "NAME...",
     .help = "The channels; by default all that the first file has, and those that are joined with it."},
    {"classes", CS_FIELD(settings, classes), .fallback = "3", CS_RANGE(2, CS_MAX_CLASSES),
     .help = "Labels run from 0 to one below this."},
    {"label-id", CS_FIELD(settings, label_id), .fallback = "0", CS_RANGE(0, CS_MAX_LABEL_SETS - 1),
     .help = "The label set to count."},
    {0}};

typedef struct {
    cs_dataset *dataset;
    int channels, classes;
    int64_t blocks;
    cs_moments *moments;   // (blocks, channels); in the end the first block has the totals
    int64_t *class_pixels; // (samples, classes)
    int64_t largest;       // pixels of a sample
    bool all_labelled, any_labelled;
} tally;

static bool add_sample(tally *self, int64_t sample, cs_moments *block, float *fields, uint8_t *labels,
                       cs_error *error) {
    const cs_data_file *file = cs_dataset_file_of(self->dataset, sample);
    int64_t pixels = (int64_t)file->height * file->width;
    cs_request request = {.fields = fields,
                          .labels = cs_dataset_has(self->dataset, sample, CS_LABELS) ? labels : NULL};
    if (!cs_dataset_read(self->dataset, sample, &request, error))
        return false;
    for (int k = 0; k < self->channels && !self->dataset->samples[sample].repeated; k++) {
        cs_moments own = cs_moments_of(fields + k * pixels, pixels);
        cs_moments_merge(&block[k], &own);
    }
    if (request.labels)
        cs_count_classes(labels, pixels, self->classes, self->class_pixels + sample * self->classes);
    return true;
}

static bool add_own_blocks(tally *self, cs_error *error) {
    const cs_dataset *dataset = self->dataset;
    cs_progress progress = cs_progress_start(dataset->rank == 0, "reading", 0, dataset->count);
    // Neighbours stay on one rank, as they may share files and chunks.
    const int64_t first_block = self->blocks * dataset->rank / dataset->ranks;
    const int64_t end_block = self->blocks * (dataset->rank + 1) / dataset->ranks;
    _Atomic bool ok = true;
#pragma omp parallel
    {
        float *fields = cs_resize(NULL, (size_t)self->largest * self->channels, sizeof *fields);
        uint8_t *labels = cs_resize(NULL, (size_t)self->largest, 1);
#pragma omp for schedule(dynamic)
        for (int64_t block = first_block; block < end_block; block++) {
            int64_t end = dataset->count * (block + 1) / self->blocks;
            for (int64_t sample = dataset->count * block / self->blocks; ok && sample < end; sample++) {
                cs_error failure;
                if (!add_sample(self, sample, self->moments + block * self->channels, fields, labels,
                                &failure)) {
                    ok = false;
#pragma omp critical
                    *error = failure;
                }
                if (omp_get_thread_num() == 0)
                    cs_progress_update(&progress, sample * dataset->ranks, NULL);
            }
        }
        free(fields);
        free(labels);
    }
    cs_progress_clear(&progress);
    return ok;
}

static bool measure(tally *self, cs_error *error) {
    const cs_dataset *dataset = self->dataset;
    const cs_world *world = dataset->world;
    self->blocks = CS_MIN(dataset->count, MAX_BLOCKS);
    self->moments = cs_alloc((size_t)self->blocks * self->channels, sizeof *self->moments);
    self->class_pixels = cs_alloc((size_t)dataset->count * self->classes, sizeof(int64_t));
    self->all_labelled = true;
    for (const cs_data_file *file = dataset->files; file < dataset->files + dataset->file_count; file++) {
        self->largest = CS_MAX(self->largest, (int64_t)file->height * file->width);
        self->all_labelled &= file->label_sets > 0;
        self->any_labelled |= file->label_sets > 0;
    }
    bool ok = cs_memory_fits((4.0 * self->channels + 1) * (double)self->largest * world->threads,
                             world->node_size, "a sample for each thread",
                             "name fewer --channels, or lower OMP_NUM_THREADS", error) &&
              add_own_blocks(self, error);
    if (!cs_world_agree(world, ok, error))
        return false;
    // Each entry is zero on all ranks but one, so these sums are exact.
    cs_allreduce(self->moments, self->blocks * self->channels * (sizeof(cs_moments) / sizeof(double)),
                 MPI_DOUBLE, MPI_SUM, world->comm);
    cs_allreduce(self->class_pixels, (size_t)dataset->count * self->classes, MPI_INT64_T, MPI_SUM,
                 world->comm);
    for (int64_t block = 1; block < self->blocks; block++)
        for (int k = 0; k < self->channels; k++)
            cs_moments_merge(&self->moments[k], &self->moments[block * self->channels + k]);
    return true;
}

typedef struct {
    double rows[CS_MAX_CHANNELS][CS_STATISTICS_COLUMNS], min[CS_MAX_CHANNELS], max[CS_MAX_CHANNELS];
    char origins[CS_MAX_CHANNELS][CS_CHANNEL_NAME_SIZE];
    double frequencies[CS_MAX_CLASSES];
} summary;

static void summarise(const tally *self, summary *result) {
    const cs_source *source = &self->dataset->joined->description;
    for (int k = 0; k < self->channels; k++) {
        cs_moments_row(&self->moments[k], result->rows[k]);
        result->min[k] = result->rows[k][0];
        result->max[k] = result->rows[k][1];
        memcpy(result->origins[k], source->channels[k].origin, CS_CHANNEL_NAME_SIZE);
    }
    double total = 0;
    for (int64_t i = 0; i < self->dataset->count * self->classes; i++) {
        if (self->dataset->samples[i / self->classes].repeated)
            continue;
        result->frequencies[i % self->classes] += (double)self->class_pixels[i];
        total += (double)self->class_pixels[i];
    }
    for (int label = 0; total > 0 && label < self->classes; label++)
        result->frequencies[label] /= total;
}

static bool save(const tally *self, const summary *result, const char *path, cs_error *error) {
    const cs_dataset *dataset = self->dataset;
    // Of all the files, whichever of their steps were read.
    cs_index index = dataset->joined->archive.index;
    index.classes = self->classes;
    index.label_id = dataset->options.label_id;
    index.class_pixels = self->all_labelled && dataset->count == index.count ? self->class_pixels : NULL;
    int64_t channels = self->channels;
    hid_t file = cs_hdf5_create_in_memory(error);
    if (file < 0)
        return false;
    bool ok =
        cs_hdf5_write(file, "/climate/stats", H5T_NATIVE_DOUBLE, 2,
                      (int64_t[]){channels, CS_STATISTICS_COLUMNS}, result->rows) &&
        cs_hdf5_write_text_attribute(file, "/climate/stats", "columns", "min max mean std") &&
        cs_hdf5_write(file, "/climate/minval", H5T_NATIVE_DOUBLE, 1, &channels, result->min) &&
        cs_hdf5_write(file, "/climate/maxval", H5T_NATIVE_DOUBLE, 1, &channels, result->max) &&
        cs_hdf5_write_texts(file, "/climate/channel_names", channels, CS_CHANNEL_NAME_SIZE,
                            *dataset->channels.names) &&
        cs_hdf5_write_texts(file, "/climate/channel_units", channels, CS_CHANNEL_NAME_SIZE,
                            *dataset->units) &&
        cs_hdf5_write_texts(file, "/climate/variables", channels, CS_CHANNEL_NAME_SIZE, *result->origins) &&
        (!self->any_labelled || cs_hdf5_write(file, "/climate/class_frequencies", H5T_NATIVE_DOUBLE, 1,
                                              &(int64_t){self->classes}, result->frequencies)) &&
        cs_index_write(file, &index);
    return cs_hdf5_save(
        file, ok || cs_fail(error, "cannot write %s: HDF5 could not build it; ask for more memory", path),
        path, error);
}

static void print_summary(const tally *self, const summary *result, const char *path) {
    const cs_dataset *dataset = self->dataset;
    cs_dataset_warn_of_repeats(dataset);
    cs_print_indented(dataset->matches);
    printf("%-12s %13s %13s %13s %13s  units\n", "channel", "min", "max", "mean", "std");
    for (int k = 0; k < self->channels; k++) {
        const double *row = result->rows[k];
        printf("%-12s %13.7g %13.7g %13.7g %13.7g  %s\n", dataset->channels.names[k], row[0], row[1], row[2],
               row[3], dataset->units[k]);
    }
    for (int label = 0; self->any_labelled && label < self->classes; label++)
        printf("%s %.6g%s", label ? "" : "Class frequencies:", result->frequencies[label],
               label + 1 < self->classes ? "" : "\n");
    printf("Wrote the statistics and index of %lld samples to %s\n", (long long)dataset->count, path);
}

static bool write_statistics(cs_dataset *dataset, const char *path, cs_error *error) {
    if (!cs_refuse_to_overwrite(dataset, path, error))
        return false;
    char *folder = cs_path_folder(path);
    bool ok = dataset->rank > 0 || cs_make_writable_folder(folder, error);
    free(folder);
    tally self = {
        .dataset = dataset, .channels = dataset->channels.count, .classes = dataset->options.classes};
    ok = cs_world_agree(dataset->world, ok, error) && measure(&self, error);
    if (ok && dataset->rank == 0) {
        summary result = {0};
        summarise(&self, &result);
        ok = save(&self, &result, path, error);
        if (ok)
            print_summary(&self, &result, path);
    }
    free(self.moments);
    free(self.class_pixels);
    return ok;
}

static bool run(void *parsed, const cs_job *job, cs_error *error) {
    const settings *options = parsed;
    cs_channels channels;
    if (!cs_channels_from_option(&options->channels, &channels, error))
        return false;
    const cs_selection selection = cs_selection_of(&options->archive, &options->datadir, &options->channels);
    const cs_dataset_options reading = {.channels = &channels,
                                        .all_channels = true,
                                        .want_labels = true,
                                        .classes = options->classes,
                                        .label_id = options->label_id,
                                        .stats_path = ""};
    cs_dataset *dataset = cs_dataset_open(&selection, &reading, job->world, error);
    if (!dataset)
        return false;
    char *path = options->output ? cs_copy_text(options->output) : cs_statistics_beside(&selection);
    bool ok = cs_check_has_fields(dataset, error) && write_statistics(dataset, path, error);
    free(path);
    cs_dataset_close(dataset);
    return ok;
}

const cs_command cs_stats_command = {
    .name = "stats",
    .summary = "write a stats.h5 with the channels' statistics and an index of the samples",
    .description =
        "Finds each channel's minimum, maximum, mean and standard deviation, and the class frequencies. "
        "Training normalises with them, and the index lets every program start without opening every "
        "file. The result is the same for any number of ranks.",
    .examples = "mpiexec -n 8 climseg-data stats data",
    .groups = (const cs_option_group[]){{"Options", OPTIONS, 0},
                                        CS_ARCHIVE_GROUP(settings, archive, cs_labelled_archive_options),
                                        {0}},
    .settings_size = sizeof(settings),
    .run = run,
};
