// Opening a dataset: its files are listed, a recipe says how the channels follow from them, and a join makes
// the samples.
#include "io/sample/dataset.h"

#include "io/archive/description.h"
#include "io/archive/families.h"
#include "io/archive/repeats.h"
#include "io/file/files.h"
#include "io/layout/cf_labels.h"
#include "io/sample/dataset_state.h"
#include "io/sample/window.h"

#include <stdlib.h>
#include <string.h>

static bool read_origin(cs_dataset *dataset, cs_error *error) {
    if (!dataset->options.local)
        return true;
    char *path = cs_path_join(dataset->joined->archive.selection.paths[0], CS_STAGE_NAME);
    bool ok = true;
    if (cs_is_file(path)) {
        cs_index *origin = &dataset->state->origin;
        *origin = cs_index_read(path);
        cs_mark_repeats(origin->files, origin->samples, origin->count);
        ok = origin->staged || cs_fail(error, "%s: it is damaged; run climseg-data stage again", path);
    }
    free(path);
    return ok;
}

static bool check_staged_files(const cs_dataset *dataset, cs_error *error) {
    const cs_index *origin = &dataset->state->origin;
    for (int64_t i = 0; i < origin->count && !dataset->options.skip_bad_files; i++) {
        const cs_data_file *wanted = &origin->files[origin->samples[i].file];
        const cs_data_file *found = cs_find_data_file(dataset->files, dataset->file_count, wanted->name);
        if (origin->staged[i] && (!found || found->steps != wanted->steps))
            return cs_fail(error,
                           "%s: the staged file %s is gone or has changed; run climseg-data stage again",
                           dataset->folder, wanted->name);
    }
    return true;
}

static bool has_dates(const cs_selection *selection) {
    return selection->start || selection->end;
}

// The nodes' shares were dealt from all the samples of one folder.
static bool check_staged_selection(const cs_dataset *dataset, cs_error *error) {
    const cs_selection *selection = &dataset->joined->archive.selection;
    return !dataset->state->origin.staged || (selection->count == 1 && !has_dates(selection)) ||
           cs_fail_usage(error,
                         "%s is a staged folder, which goes with neither --start, --end nor other folders; "
                         "choose the samples with climseg-data import, and stage those",
                         selection->paths[0]);
}

static bool refine(cs_dataset *dataset, cs_error *error) {
    cs_joined_data *data = dataset->joined;
    bool *wanted = cs_alloc((size_t)data->archive.kind_count, sizeof *wanted);
    for (int kind = 0; kind < data->archive.kind_count; kind++) {
        wanted[kind] = data->recipe.fields.count == 0;
        for (int part = 0; part <= data->recipe.fields.count; part++)
            wanted[kind] |= cs_file_holds(&data->archive, &data->recipe, data->archive.examples[kind], part);
    }
    const int64_t files = data->archive.index.file_count;
    bool ok = cs_data_archive_refine(&data->archive, &data->recipe.fields, wanted, error);
    free(wanted);
    // Skipping a file may have renumbered the kinds.
    bool skipped = data->archive.index.file_count != files;
    if (ok && dataset->world)
        cs_allreduce(&skipped, 1, MPI_C_BOOL, MPI_LOR, dataset->world->comm);
    if (ok && skipped) {
        free(data->recipe.mismatches);
        ok = cs_recipe_make(&data->recipe, &data->archive, &dataset->channels,
                            dataset->options.optional_channels, error);
    }
    return ok;
}

static bool find_recipe(cs_dataset *dataset, cs_error *error) {
    cs_joined_data *data = dataset->joined;
    const cs_dataset_options *options = &dataset->options;
    free(data->recipe.mismatches);
    data->recipe.mismatches = NULL;
    return (!options->all_channels ||
            cs_offered_channels(&data->archive, &dataset->channels, &dataset->families, error)) &&
           cs_recipe_make(&data->recipe, &data->archive, &dataset->channels, options->optional_channels,
                          error) &&
           refine(dataset, error);
}

// Whether the first files, which are all that the archive has looked at, are those that lead.
static bool suffices(const cs_dataset *dataset) {
    const cs_joined_data *data = dataset->joined;
    for (int64_t file = 0; file < data->archive.index.file_count; file++) {
        if (dataset->options.need_labels && !data->archive.index.files[file].label_sets)
            return false;
        for (int k = 0; k < data->recipe.fields.count; k++)
            if (data->recipe.derivations[k] == CS_STORED &&
                !cs_file_holds(&data->archive, &data->recipe, file, k))
                return false;
    }
    return !data->recipe.derives;
}

// With --trn-sz the other files are opened only if the samples may need them.
static bool open_archive(cs_dataset *dataset, int64_t most_files, cs_error *error) {
    cs_data_archive *archive = &dataset->joined->archive;
    if (!cs_data_archive_open(archive, &dataset->channels, has_dates(&archive->selection) ? 0 : most_files,
                              error))
        return false;
    const bool ok = find_recipe(dataset, error);
    bool again = archive->cut_short && !(ok && suffices(dataset));
    if (dataset->world)
        cs_allreduce(&again, 1, MPI_C_BOOL, MPI_LOR, dataset->world->comm);
    if (!again)
        return ok;
    cs_data_archive_close(archive);
    return open_archive(dataset, 0, error);
}

static void warn_of_gaps(const cs_dataset *dataset) {
    const cs_join *join = &dataset->joined->join;
    char time[CS_TIME_TEXT];
    if (dataset->rank == 0 && join->incomplete > 0)
        cs_warn("times left out for want of a channel: %lld; the first, '%s', lacks %s",
                (long long)join->incomplete, cs_time_text(join->first_incomplete, time),
                cs_part_name(&dataset->joined->recipe, join->first_wanting));
}

// A label outside the classes is left for a reading of the file to report.
static bool has_class_counts(const cs_dataset *dataset, const cs_data_file *file) {
    const cs_joined_data *data = dataset->joined;
    const cs_index *index = &data->archive.index;
    const int lead = data->join.leads[file->first_sample].file;
    if (!data->archive.counted[lead] || index->label_id != dataset->options.label_id ||
        !index->files[lead].label_sets)
        return false;
    const int64_t *pixels = index->class_pixels + index->files[lead].first_sample * index->classes;
    for (int64_t i = 0; i < (int64_t)index->files[lead].steps * index->classes; i++)
        if (pixels[i] && (pixels[i] < 0 || pixels[i] > CS_MAX_GRID_POINTS ||
                          i % index->classes >= dataset->options.classes))
            return false;
    return true;
}

static void take_samples(cs_dataset *dataset) {
    cs_joined_data *data = dataset->joined;
    const cs_index *index = &data->join.index;
    dataset->folder = data->archive.folder;
    dataset->files = index->files;
    dataset->file_count = index->file_count;
    dataset->samples = index->samples;
    dataset->count = index->count;
    dataset->repeats = data->join.repeats;
    dataset->skipped_files = data->archive.skipped_files + data->join.skipped_files;
    bool *counted = dataset->state->counted = cs_alloc((size_t)dataset->file_count, sizeof(bool));
    for (int64_t file = 0; dataset->rank == 0 && file < dataset->file_count; file++)
        counted[file] = has_class_counts(dataset, &dataset->files[file]);
    if (dataset->ranks > 1)
        cs_broadcast(counted, dataset->file_count * sizeof *counted, 0, dataset->comm);
    const bool is_whole = !data->join.pieces && !data->recipe.derives && !dataset->options.optional_channels;
    data->files =
        cs_open_files_create(&data->archive, &data->recipe.fields, is_whole ? CS_PLAIN : CS_OPTIONAL,
                             dataset->state->chunks, data->join.pieces ? data->archive.kind_count : 1);
}

// Each rank opens the first sample for itself, which is cheaper than thousands of ranks waiting on one.
static bool describe(cs_dataset *dataset, cs_error *error) {
    if (!cs_joined_describe(dataset->joined, error))
        return false;
    cs_open_files_doubt(dataset->joined->files);
    const cs_source *first = &dataset->joined->description;
    dataset->grid = cs_grid_copy(&first->grid);
    dataset->matches = cs_copy_text(first->matches);
    for (int k = 0; k < first->channel_count; k++)
        memcpy(dataset->units[k], first->channels[k].units, CS_CHANNEL_NAME_SIZE);
    return true;
}

static bool fill(cs_dataset *dataset, cs_error *error) {
    cs_joined_data *data = dataset->joined;
    const cs_dataset_options *options = &dataset->options;
    if (!cs_dataset_agree(dataset,
                          cs_check_labels_option(data->archive.selection.reading.labels, error) &&
                              read_origin(dataset, error) && check_staged_selection(dataset, error),
                          error))
        return false;
    // In a staged folder the limit applies to the folder of origin, when it is split.
    const cs_join_rules rules = {options->need_labels   ? CS_LABELS_NEEDED
                                 : options->want_labels ? CS_LABELS_WELCOME
                                                        : CS_LABELS_UNUSED,
                                 options->label_id,
                                 options->optional_channels,
                                 options->lenient,
                                 dataset->state->origin.staged ? 0 : CS_MAX(options->max_files, 0),
                                 options->alone};
    if (!open_archive(dataset, rules.most_files, error) ||
        !cs_dataset_agree(dataset, cs_join_archive(&data->join, &data->archive, &data->recipe, rules, error),
                          error))
        return false;
    take_samples(dataset);
    warn_of_gaps(dataset);
    return cs_dataset_agree(dataset,
                            check_staged_files(dataset, error) && describe(dataset, error) &&
                                (dataset->window == 1 || cs_dataset_link_steps(dataset, error)),
                            error);
}

cs_dataset *cs_dataset_open(const cs_selection *selection, const cs_dataset_options *options,
                            const cs_world *world, cs_error *error) {
    cs_dataset *dataset = cs_alloc(1, sizeof *dataset);
    dataset->state = cs_alloc(1, sizeof *dataset->state);
    pthread_mutex_init(&dataset->state->mutex, NULL);
    if (options->channels)
        dataset->channels = *options->channels;
    dataset->options = *options;
    dataset->options.channels = &dataset->channels;
    dataset->options.classes = options->classes ? options->classes : 3;
    dataset->options.stats_path = dataset->state->stats_path =
        options->stats_path ? cs_copy_text(options->stats_path) : NULL;
    dataset->window = CS_MAX(options->window, 1);
    dataset->world = world;
    dataset->comm = !world ? MPI_COMM_NULL : options->local ? world->node_comm : world->comm;
    dataset->rank = !world ? 0 : options->local ? world->node_rank : world->rank;
    dataset->ranks = !world ? 1 : options->local ? world->node_size : world->size;
    dataset->state->chunks = cs_chunk_cache_create(options->chunk_cache_bytes
                                                       ? options->chunk_cache_bytes
                                                       : cs_chunk_cache_share(world ? world->node_size : 1));

    dataset->options.all_channels = options->all_channels && dataset->channels.count == 0;
    dataset->joined = cs_alloc(1, sizeof *dataset->joined);
    cs_data_archive *archive = &dataset->joined->archive;
    *archive = (cs_data_archive){*selection,
                                 world,
                                 dataset->comm,
                                 dataset->rank,
                                 dataset->ranks,
                                 options->masks,
                                 options->skip_bad_files,
                                 dataset->options.stats_path,
                                 .observer = options->observer};
    const size_t bytes = (size_t)selection->count * sizeof(char *);
    archive->selection.paths = dataset->state->paths =
        memcpy(cs_alloc(bytes, 1), (const void *)selection->paths, bytes);
    if (fill(dataset, error))
        return dataset;
    cs_dataset_close(dataset);
    return NULL;
}
