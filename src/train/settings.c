#include "src/train/settings.h"

#include "core/base/numeric.h"
#include "core/base/threads.h"

#include "core/base/memory.h"
#include "io/file/files.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *const cs_file_system_names[] = {"global", "local", NULL};
const char *const cs_normalize_names[] = {"fixed", "running", "standard", "model", NULL};
const char *const cs_iou_kind_names[] = {"pooled", "per-sample", NULL};
const char *const cs_resume_names[] = {"auto", "force", "never", NULL};

static bool resolve_frequencies(cs_train_settings *self, cs_error *error) {
    cs_text_list *list = &self->frequency_list;
    int classes = self->network.classes;
    if (list->count == 0)
        *list = classes == 3 ? (cs_text_list){3, {"0.982", "0.00071", "0.017"}} : (cs_text_list){1, {"auto"}};
    self->count_frequencies = list->count == 1 && cs_same_name(list->values[0], "auto");
    if (self->count_frequencies) {
        for (int c = 0; c < classes; c++)
            self->frequencies[c] = 1.0 / classes; // until there is data to count
        return true;
    }
    if (list->count != classes)
        return cs_fail_usage(error, "--frequencies has %d values, but there are %d classes; give %d, or auto",
                             list->count, classes, classes);
    double sum = 0;
    for (int c = 0; c < classes; c++) {
        char *end;
        double value = self->frequencies[c] = strtod(list->values[c], &end);
        if (end == list->values[c] || *end || !(value == 0 || (value >= 1e-30 && value <= 1e30)))
            return cs_fail_usage(error, "--frequencies: value %d is not a frequency; give numbers from 0 up",
                                 c + 1);
        sum += value;
    }
    return sum > 0 || cs_fail_usage(error, "--frequencies are all 0; give the classes' shares, or auto");
}

static bool resolve_optimizer(cs_train_settings *self, cs_error *error) {
    const char *name = self->optimizer_name;
    self->optimizer.larc = strncasecmp(name, "LARC-", 5) == 0 || strncasecmp(name, "LARC_", 5) == 0;
    int kind;
    if (!cs_parse_choice("optimizer", name + (self->optimizer.larc ? 5 : 0), cs_optimizer_names, &kind,
                         error))
        return false;
    self->optimizer.kind = (cs_optimizer_kind)kind;
    snprintf(self->optimizer_text, sizeof self->optimizer_text, "%s%s", self->optimizer.larc ? "LARC-" : "",
             cs_optimizer_names[kind]);
    self->optimizer_name = self->optimizer_text;
    return true;
}

// Another schedule on the command line overrides the milestones of a configuration file.
static bool resolve_schedule(cs_schedule *schedule, const cs_options *options, cs_error *error) {
    if (schedule->kind == CS_SCHEDULE_MULTISTEP)
        return schedule->milestones.count ||
               cs_fail_usage(
                   error,
                   "--lr-schedule multistep needs the steps at which the rate falls; give --lr-milestones");
    return !schedule->milestones.count ||
           cs_options_source(options, &schedule->milestones) < cs_options_source(options, &schedule->kind) ||
           cs_fail_usage(error, "--lr-milestones is for --lr-schedule multistep; give that too");
}

static bool resolve_augmentation(cs_train_settings *self, cs_error *error) {
    enum { NONE, ROLL, MIRROR };
    static const char *const names[] = {"none", "roll", "mirror", NULL};
    cs_text_list *list = &self->augment_list;
    for (int i = 0, kind; i < list->count; i++) {
        if (!cs_parse_choice("augment", list->values[i], names, &kind, error))
            return false;
        self->roll |= kind == ROLL;
        self->mirror |= kind == MIRROR;
    }
    list->count = 0;
    if (self->roll)
        list->values[list->count++] = names[ROLL];
    if (self->mirror)
        list->values[list->count++] = names[MIRROR];
    if (list->count == 0)
        list->values[list->count++] = names[NONE];
    return true;
}

static bool resolve_folders(cs_train_settings *self, const cs_options *options, cs_error *error) {
    // After a random split, every validation step would lie in a training sample's window.
    if (self->network.window && !cs_options_given(options, &self->split_mode))
        self->split_mode = CS_SPLIT_CHRONOLOGICAL;
    if (self->datadir.count && self->datadir_train.count) {
        cs_option_source whole = cs_options_source(options, &self->datadir);
        cs_option_source named = cs_options_source(options, &self->datadir_train);
        if (whole > named)
            self->datadir_train.count = 0;
        if (whole > cs_options_source(options, &self->datadir_validation))
            self->datadir_validation.count = 0;
        if (named > whole)
            self->datadir.count = 0;
    }
    if (self->datadir.count && (self->datadir_train.count || self->datadir_validation.count))
        return cs_fail_usage(error, "--datadir is split into sets, so it cannot go with --datadir-train or "
                                    "--datadir-validation; give either it or those");
    bool needs_data = !self->benchmark && !self->dry_run && !self->self_check;
    if (!self->datadir.count && !self->datadir_train.count && (needs_data || self->datadir_validation.count))
        return cs_fail_usage(error, "there is no training data; give --datadir, or --datadir-train and "
                                    "--datadir-validation, or see --help");
    if (self->datadir_train.count && !self->datadir_validation.count && self->mlperf_log)
        return cs_fail_usage(error, "--mlperf-log records the validation IoU; give --datadir-validation");
    if (self->datadir_train.count && !self->datadir_validation.count &&
        (self->patience || self->target_iou > 0))
        return cs_fail_usage(error, "--patience and --target-iou watch the validation IoU; give "
                                    "--datadir-validation");
    return true;
}

static bool check_combinations(const cs_train_settings *self, cs_error *error) {
    if (self->benchmark + self->self_check + self->disable_training > 1)
        return cs_fail_usage(error, "--benchmark, --self-check and --disable-training exclude each other; "
                                    "give one");
    if (self->json && !self->benchmark)
        return cs_fail_usage(error, "--json holds the results of --benchmark; give that too, or see "
                                    "metrics.csv for those of training");
    if (self->grid.count && !self->benchmark && !self->dry_run && !self->self_check)
        return cs_fail_usage(
            error, "--grid is for --benchmark, --dry-run and --self-check, since training takes the data's "
                   "grid; to train on parts of it, use --crop");
    if (self->mlperf_log && (self->benchmark || self->self_check || self->disable_training))
        return cs_fail_usage(error, "--mlperf-log records a training run; leave it out of --benchmark, "
                                    "--self-check and --disable-training");
    if (self->fit_memory > 0 && !self->dry_run)
        return cs_fail_usage(error, "--fit-memory is a question for --dry-run; give that too");
    if (self->stats && self->normalize == CS_NORMALIZE_STANDARD)
        return cs_fail_usage(error, "--stats gives minima and maxima, but this run normalises by mean and "
                                    "deviation; leave it out, or give --normalize fixed");
    if (self->checkpoint && self->resume == CS_RESUME_NEVER)
        return cs_fail_usage(error, "--chkpt resumes a run, which --resume never forbids; leave out one");
    return true;
}

bool cs_train_settings_resolve(cs_train_settings *settings, const cs_options *options, cs_error *error) {
    settings->last_step = cs_options_given(options, &settings->steps) ? settings->steps : INT64_MAX;
    settings->max_files = CS_MAX(settings->max_files, 0);
    return resolve_frequencies(settings, error) && resolve_optimizer(settings, error) &&
           resolve_schedule(&settings->schedule, options, error) && resolve_augmentation(settings, error) &&
           check_combinations(settings, error) && resolve_folders(settings, options, error);
}

cs_loss cs_train_loss(const cs_train_settings *settings) {
    cs_loss loss = {.kind = settings->loss};
    cs_loss_weigh_classes(&loss, settings->frequencies, settings->network.classes, settings->class_weighting);
    return loss;
}

cs_backend_settings cs_train_backend_settings(const cs_train_settings *settings, const cs_world *world) {
    return (cs_backend_settings){.kind = settings->backend,
                                 .dtype = settings->dtype,
                                 .batch = settings->batch,
                                 .training = true,
                                 .deterministic = settings->deterministic,
                                 .no_graphs = settings->no_graphs,
                                 .gradient_lag = settings->gradient_lag,
                                 .averages = settings->average_decay > 0,
                                 .loss = cs_train_loss(settings),
                                 .optimizer = settings->optimizer,
                                 .world = world,
                                 .band_comm = MPI_COMM_NULL};
}

int cs_train_read_threads(const cs_train_settings *settings, const cs_world *world,
                          const cs_backend *backend) {
    return settings->read_threads
               ? settings->read_threads
               : cs_worker_threads(world->cores, !backend || backend->settings.kind == CS_BACKEND_CUDA);
}

char *cs_train_checkpoint_folder(const cs_train_settings *settings) {
    return settings->checkpoint_folder ? cs_copy_text(settings->checkpoint_folder)
                                       : cs_path_join(settings->output, "checkpoint");
}
