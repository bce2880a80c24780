#include "data-tools/commands.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/progress.h"
#include "data-tools/chain_copy.h"
#include "data-tools/sample_folder.h"
#include "io/archive/families.h"
#include "io/file/files.h"
#include "io/file/identity.h"
#include "io/file/overwrite.h"
#include "io/sample/split.h"
#include "io/sample/statistics_file.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const char *datadir, *output;
    cs_split_mode split_mode;
    int64_t max_files;
    bool all, overwrite;
} settings;

static const cs_option OPTIONS[] = {
    {"datadir", CS_FIELD(settings, datadir), .value_name = "DIR", .required = true, .positional = true,
     .help = "A folder of samples, or one file."},
    {"output", CS_FIELD(settings, output), .value_name = "DIR", .required = true,
     .help = "A folder on each node's own storage."},
    {"split-mode", CS_FIELD(settings, split_mode), .choices = cs_split_mode_names, .fallback = "random",
     .help = "As in training, so that the nodes get equal shares of each set."},
    {"trn-sz", CS_FIELD(settings, max_files), CS_RANGE(0, CS_MAX_SAMPLES),
     .help = "Stage only so many of the sorted files, as in training."},
    {"all", CS_FIELD(settings, all), .help = "Give every node every file, which also serves --fs global."},
    {"overwrite", CS_FIELD(settings, overwrite),
     .help = "Replace files in a folder that staging did not fill."},
    {0}};

#define UNFINISHED_NAME ".climseg-staging"

// Parcels 2 f and 2 f + 1 are file f and the labels beside it, and the last is stats.h5.
// Of int64_t alone, so that MPI can add them.
typedef struct {
    int64_t exists;
    cs_file_identity identity;
    int64_t lacking; // nodes that need it and do not have it
} parcel;

typedef struct {
    const settings *options;
    const cs_world *world;
    cs_claims *claims;
    cs_sample_folder folder;
    const cs_dataset *dataset;
    int *owners; // (samples): a node
    int64_t count;
    parcel *parcels;
    // Ranks with one node_rank form a lane across the nodes, and the lanes share out the parcels.
    int lanes;
    MPI_Comm lane; // ordered by node; MPI_COMM_NULL on a rank beyond the lanes

    int64_t copied_bytes, copied_files;
} stager;

// The caller frees it; NULL for labels that a file's name rules out.
static char *parcel_path(const stager *self, int64_t number, const char *folder) {
    if (number == self->count - 1)
        return cs_path_join(folder, CS_STATISTICS_NAME);
    char *path = cs_path_join(folder, self->dataset->files[number / 2].name);
    if (number % 2 == 0)
        return path;
    char *labels = cs_labels_companion(path);
    free(path);
    return labels;
}

// Each set is dealt in runs, so that the steps of one file mostly stay on one node.
static void deal_samples(stager *self) {
    self->owners = cs_alloc((size_t)self->dataset->count, sizeof *self->owners);
    for (cs_set set = CS_SET_TRAIN; set <= CS_SET_TEST; set++) {
        cs_subset subset = cs_dataset_subset(self->dataset, self->options->split_mode, set);
        for (int64_t i = 0; i < subset.count; i++)
            self->owners[subset.samples[i]] = (int)(i * self->world->nodes / subset.count);
        free(subset.samples);
    }
}

// Where this node stands among those that need a parcel.
typedef struct {
    bool needed, shared;
    int first, previous, next; // nodes, or MPI_PROC_NULL
} chain;

static chain chain_of(const stager *self, int64_t number) {
    int node = self->world->node, nodes = self->world->nodes;
    if (self->options->all || number == self->count - 1)
        return (chain){true, nodes > 1, 0, node > 0 ? node - 1 : MPI_PROC_NULL,
                       node + 1 < nodes ? node + 1 : MPI_PROC_NULL};
    const cs_data_file *file = &self->dataset->files[number / 2];
    int first = nodes, previous = -1, next = nodes;
    bool needed = false;
    for (int step = 0; step < file->steps; step++) {
        int owner = self->owners[file->first_sample + step];
        needed |= owner == node;
        first = CS_MIN(first, owner);
        previous = owner < node ? CS_MAX(previous, owner) : previous;
        next = owner > node ? CS_MIN(next, owner) : next;
    }
    return (chain){needed, previous >= 0 || next < nodes, first, previous >= 0 ? previous : MPI_PROC_NULL,
                   next < nodes ? next : MPI_PROC_NULL};
}

static bool is_mine(const stager *self, int64_t number) {
    return number / 2 % self->lanes == self->world->node_rank && self->parcels[number].exists &&
           chain_of(self, number).needed;
}

static bool weigh_parcels(stager *self, cs_error *error) {
    bool ok = true;
    self->count = 2 * self->dataset->file_count + 1;
    self->parcels = cs_alloc((size_t)self->count, sizeof *self->parcels);
    for (int64_t number = self->world->rank; ok && number < self->count; number += self->world->size) {
        char *path = parcel_path(self, number, self->dataset->folder);
        parcel *item = &self->parcels[number];
        item->exists = path && cs_is_file(path);
        ok = !item->exists || cs_file_identify(path, &item->identity, error);
        free(path);
    }
    cs_allreduce(self->parcels, self->count * (sizeof(parcel) / sizeof(int64_t)), MPI_INT64_T, MPI_SUM,
                 self->world->comm);
    return cs_world_agree(self->world, ok, error);
}

// A link to the source passes for a copy too.
static bool is_copy(const char *path, const parcel *item) {
    cs_file_identity found;
    return cs_file_identify(path, &found, &(cs_error){0}) && cs_same_identity(&found, &item->identity);
}

// Also removes labels and statistics that an earlier staging left and the source no longer has.
static bool find_lacking(stager *self, cs_error *error) {
    int64_t *lacking = cs_alloc((size_t)self->count, sizeof *lacking), bytes = 0;
    for (int64_t number = 0; number < self->count; number++) {
        const parcel *item = &self->parcels[number];
        char *path = number / 2 % self->lanes == self->world->node_rank
                         ? parcel_path(self, number, self->options->output)
                         : NULL;
        if (path && is_mine(self, number))
            lacking[number] = !is_copy(path, item);
        else if (path && !item->exists)
            unlink(path);
        bytes += lacking[number] * item->identity.size;
        free(path);
    }
    cs_allreduce(lacking, (size_t)self->count, MPI_INT64_T, MPI_SUM, self->world->comm);
    cs_allreduce(&bytes, 1, MPI_INT64_T, MPI_SUM, self->world->node_comm);
    for (int64_t number = 0; number < self->count; number++)
        self->parcels[number].lacking = lacking[number];
    free(lacking);
    return cs_world_agree(self->world, cs_check_free_space(self->options->output, (double)bytes, error),
                          error);
}

static bool deliver(stager *self, int64_t number, chain link, bool *may_pass, cs_error *error) {
    const parcel *item = &self->parcels[number];
    char *source = parcel_path(self, number, self->dataset->folder),
         *destination = parcel_path(self, number, self->options->output);
    cs_delivery delivery = {
        source,        destination, item->identity.size, item->identity.modified, self->lane,
        link.previous, link.next};
    bool ok = cs_deliver(&delivery, may_pass, error);
    if (ok && link.previous == MPI_PROC_NULL) {
        self->copied_files++;
        self->copied_bytes += item->identity.size;
    }
    free(source);
    free(destination);
    return ok;
}

static int64_t count_own(const stager *self) {
    int64_t count = 0;
    for (int64_t number = 0; number < self->count; number++)
        count += self->parcels[number].lacking && is_mine(self, number);
    return count;
}

// Shared parcels go first, those that start on an even node before the others: neighbours share the files at
// the ends of their runs, and would otherwise wait for each other all along the line.
static bool deliver_all(stager *self, int *lasting, cs_error *error) {
    cs_progress progress = cs_progress_start(self->world->rank == 0, "staging", 0, count_own(self));
    int64_t done = 0;
    bool ok = true;
    for (int round = 0; round < 3; round++) {
        for (int64_t number = 0; number < self->count; number++) {
            if (!self->parcels[number].lacking || !is_mine(self, number))
                continue;
            chain link = chain_of(self, number);
            if (round != (link.shared ? link.first % 2 : 2) || (*lasting && !link.shared))
                continue;
            bool may_pass;
            cs_error failure;
            if (!deliver(self, number, link, &may_pass, &failure) && !*lasting) {
                ok = false;
                *lasting = !may_pass;
                *error = failure;
            }
            cs_progress_update(&progress, ++done, NULL);
        }
    }
    cs_progress_clear(&progress);
    return ok;
}

static bool copy_with_retries(stager *self, cs_error *error) {
    for (int attempt = 1; find_lacking(self, error); attempt++) {
        int lasting = false;
        bool ok = deliver_all(self, &lasting, error);
        // A lasting failure is the cause of any others, so it is the one to report.
        if (!cs_world_agree(self->world, !lasting, error))
            return false;
        if (cs_world_agree(self->world, ok, error))
            return true;
        if (!cs_retry_pause(attempt))
            return false;
    }
    return false;
}

// Two nodes that saw one folder would overwrite each other's record, and train on the same samples.
static bool check_folder_is_own(const stager *self, cs_error *error) {
    const cs_world *world = self->world;
    const char *output = self->options->output;
    char *own = cs_format("%s/.node-%d", output, world->node);
    char *other = cs_format("%s/.node-%d", output, (world->node + 1) % world->nodes);
    bool leads = world->node_rank == 0;
    bool ok =
        cs_world_agree(world,
                       !leads || cs_claim_names(self->claims, output, (const char *[]){cs_path_name(own)}, 1,
                                                "output", error),
                       error);
    if (ok && leads)
        unlink(other);
    cs_barrier(world->comm);
    ok = ok && cs_world_agree(world, !leads || cs_replace_file(own, "", 0, error), error);
    if (ok && leads && world->nodes > 1 && cs_is_file(other))
        ok = cs_fail_usage(
            error, "--output: several nodes share %s; name a folder on each node's own storage", output);
    ok = cs_world_agree(world, ok, error);
    if (leads)
        unlink(own);
    free(own);
    free(other);
    return ok;
}

// A file that keeps its values in others may be of no use away from them.
static bool open_copies(const stager *self, cs_error *error) {
    bool ok = true;
    for (int64_t number = 0; ok && number < self->count - 1; number += 2) {
        if (!is_mine(self, number))
            continue;
        char *path = parcel_path(self, number, self->options->output);
        cs_source *copy = cs_source_open(path, NULL, NULL, CS_PLAIN, error);
        ok = copy != NULL;
        cs_source_close(copy);
        free(path);
    }
    return cs_world_agree(self->world, ok, error);
}

// For a folder that no staging has filled.
static bool check_nothing_is_lost(const stager *self, cs_error *error) {
    bool ok = true;
    for (int64_t number = 0; ok && number < self->count; number++) {
        char *path = parcel_path(self, number, self->options->output);
        if (path && cs_holds_content(path) && !is_copy(path, &self->parcels[number]))
            ok = cs_refuse_to_replace(path, "is no staged copy", error);
        free(path);
    }
    return ok;
}

// On each node's first rank. While the copies are incomplete, a mark stands in for the record.
static bool take_folder(stager *self, cs_error *error) {
    const char *output = self->options->output;
    cs_sample_folder_add(&self->folder, cs_copy_text(CS_STAGE_NAME));
    for (int64_t file = 0; file < self->dataset->file_count; file++)
        cs_sample_folder_add(&self->folder, cs_copy_text(self->dataset->files[file].name));
    char *record = cs_path_join(output, CS_STAGE_NAME), *unfinished = cs_path_join(output, UNFINISHED_NAME);
    const bool ok = cs_sample_folder_claim(&self->folder, self->claims, error) &&
                    (self->options->overwrite || cs_is_file(record) || cs_is_file(unfinished) ||
                     check_nothing_is_lost(self, error)) &&
                    cs_replace_file(unfinished, "", 0, error);
    if (ok)
        unlink(record);
    free(unfinished);
    free(record);
    return ok;
}

static bool write_record(const stager *self, cs_error *error) {
    const cs_dataset *dataset = self->dataset;
    cs_index index = {dataset->file_count, dataset->count, dataset->files, dataset->samples,
                      .staged = cs_alloc((size_t)dataset->count, 1)};
    for (int64_t sample = 0; sample < dataset->count; sample++)
        index.staged[sample] = self->owners[sample] == self->world->node;
    char *path = cs_path_join(self->options->output, CS_STAGE_NAME);
    hid_t file = cs_hdf5_create_in_memory(error);
    bool ok = file >= 0 &&
              cs_hdf5_save(
                  file,
                  cs_index_write(file, &index) ||
                      cs_fail(error, "cannot write %s: HDF5 could not build it; ask for more memory", path),
                  path, error);
    free(path);
    free(index.staged);
    char *unfinished = cs_path_join(self->options->output, UNFINISHED_NAME);
    if (ok)
        unlink(unfinished);
    free(unfinished);
    return ok;
}

static bool check_shares(const stager *self, cs_error *error) {
    int64_t own = 0;
    for (int64_t sample = 0; sample < self->dataset->count; sample++)
        own += self->owners[sample] == self->world->node;
    return cs_world_agree(
        self->world,
        own > 0 || self->options->all ||
            cs_fail(error,
                    "%s: its %lld samples leave some of the %d nodes without any; use fewer nodes, or --all",
                    self->dataset->folder, (long long)self->dataset->count, self->world->nodes),
        error);
}

static bool stage(stager *self, cs_error *error) {
    const cs_world *world = self->world;
    self->lanes = world->node_size;
    cs_allreduce(&self->lanes, 1, MPI_INT, MPI_MIN, world->comm);
    MPI_Comm_split(world->comm, world->node_rank < self->lanes ? world->node_rank : MPI_UNDEFINED,
                   world->node, &self->lane);
    deal_samples(self);
    bool ok = weigh_parcels(self, error) && check_shares(self, error) && check_folder_is_own(self, error) &&
              cs_world_agree(world, world->node_rank > 0 || take_folder(self, error), error) &&
              copy_with_retries(self, error) && open_copies(self, error) &&
              cs_world_agree(world, world->node_rank > 0 || write_record(self, error), error);
    if (self->lane != MPI_COMM_NULL)
        MPI_Comm_free(&self->lane);
    cs_allreduce(&self->copied_files, 1, MPI_INT64_T, MPI_SUM, world->comm);
    cs_allreduce(&self->copied_bytes, 1, MPI_INT64_T, MPI_SUM, world->comm);
    if (ok && world->rank == 0) {
        cs_sample_folder_warn_of_others(&self->folder);
        printf("Staged %lld samples to %s on %d nodes, reading %lld files (%lld bytes)\n",
               (long long)self->dataset->count, self->options->output, world->nodes,
               (long long)self->copied_files, (long long)self->copied_bytes);
    }
    cs_sample_folder_free(&self->folder);
    free(self->owners);
    free(self->parcels);
    return ok;
}

// A node's share of the files would not be a share of the samples.
static bool check_whole_samples(const cs_dataset *dataset, cs_error *error) {
    static const char REMEDY[] = "write whole samples with climseg-data import, and stage those";
    cs_channels channels;
    int families;
    if (!cs_offered_channels(&dataset->joined->archive, &channels, &families, error))
        return false;
    bool ok = families <= 1 ||
              cs_fail(error, "%s: its variables lie in separate files; %s", dataset->folder, REMEDY);
    for (int64_t file = dataset->rank; ok && file < dataset->file_count; file += dataset->ranks) {
        char *path = cs_dataset_path(dataset, file);
        ok = !cs_is_folder(path) || cs_fail(error, "%s: it is a Zarr store; %s", path, REMEDY);
        free(path);
    }
    return cs_world_agree(dataset->world, ok, error);
}

static bool run(void *parsed, const cs_job *job, cs_error *error) {
    const settings *options = parsed;
    cs_dataset *dataset =
        cs_dataset_open(CS_ONE_PATH(options->datadir), &(cs_dataset_options){.max_files = options->max_files},
                        job->world, error);
    stager self = {.options = options,
                   .world = job->world,
                   .claims = job->claims,
                   .folder.path = options->output,
                   .dataset = dataset};
    bool ok = dataset && check_whole_samples(dataset, error) &&
              cs_refuse_to_overwrite(dataset, options->output, error) && stage(&self, error);
    cs_dataset_close(dataset);
    return ok;
}

const cs_command cs_stage_command = {
    .name = "stage",
    .summary = "copy each node's share of the samples to its own storage, for --fs local",
    .description =
        "Each file is read once from the shared file system, and passed on over MPI where several nodes need "
        "it. Space is checked first, every copy is read back against a checksum, and errors that may pass "
        "are retried. Files that are already there are kept.\n\n"
        "Training with --fs local on the copies splits the samples exactly as it would split the source.",
    .examples = "srun climseg-data stage --datadir data --output /tmp/data",
    .groups = (const cs_option_group[]){{"Options", OPTIONS, 0}, {0}},
    .settings_size = sizeof(settings),
    .run = run,
};
