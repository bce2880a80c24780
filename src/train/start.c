// All that comes before step 1.
#include "core/base/memory.h"
#include "io/file/files.h"
#include "io/model/checkpoint_folder.h"
#include "io/model/warm_start.h"
#include "src/options/stop.h"
#include "src/scores/score.h"
#include "src/train/banner.h"
#include "src/train/fingerprint.h"
#include "src/train/output_folder.h"
#include "src/train/run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// Where the run comes from. Only rank 0 has more than `resumed`.
typedef struct {
    bool resumed;
    cs_checkpoint checkpoint;
    char *metrics, *warm_start_report, *forced;
    int64_t global_batch; // the checkpoint's
    char range_origin[CS_ORIGIN_SIZE];
} origin;

static bool refuse_checkpoints(const cs_run *run, cs_error *error) {
    char *path;
    bool ok = cs_checkpoint_folder_newest(run->checkpoint_folder, &path, error) &&
              (!path || cs_fail(error,
                                "--resume never, but there is the checkpoint %s; choose another --output "
                                "or --chkpt-dir, or leave out --resume to go on from it",
                                path));
    free(path);
    return ok;
}

// On rank 0. Sets `saved_path` if there is one.
static bool find_checkpoint(cs_run *run, cs_checkpoint *checkpoint, cs_error *error) {
    const cs_train_settings *settings = run->settings;
    if (settings->resume == CS_RESUME_NEVER && !cs_requeued())
        return refuse_checkpoints(run, error);
    if ((!settings->checkpoint || cs_requeued()) &&
        !cs_checkpoint_folder_read(run->checkpoint_folder, checkpoint, &run->saved_path, error))
        return false;
    if (run->saved_path || !settings->checkpoint)
        return true;
    run->saved_path = cs_copy_text(settings->checkpoint);
    return cs_checkpoint_read(checkpoint, settings->checkpoint, error);
}

// On rank 0.
static bool check_settings(const cs_run *run, origin *from, cs_error *error) {
    char *differences = from->forced =
        cs_fingerprint_differences(from->checkpoint.settings, run->fingerprint);
    if (!cs_definition_same_parameters(&from->checkpoint.model.definition, &run->settings->definition))
        return cs_fail(error,
                       "%s is of another network: %s; give the options that made it, or choose another "
                       "--output and give it to --init-weights",
                       run->saved_path, differences ? differences : "its tensors differ");
    if (differences && run->settings->resume != CS_RESUME_FORCE)
        return cs_fail(
            error,
            "%s was made with other settings: %s; give those again, choose another --output, or go "
            "on in spite of that with --resume force",
            run->saved_path, differences);
    return true;
}

// A resumed run keeps the checkpoint's range, unless it was forced onto other channels or statistics.
static bool prepare_range(cs_run *run, origin *from, cs_error *error) {
    const cs_train_settings *settings = run->settings;
    bool found = !from->resumed || settings->stats;
    if (found && !cs_train_data_find_range(&run->data, settings, &run->range, from->range_origin, error))
        return false;
    run->fingerprint =
        cs_fingerprint(settings, run->job->options, cs_sampler_count(&run->data.training.sampler),
                       &run->data.datasets[0]->regridded, settings->stats ? &run->range : NULL);
    if (!from->resumed)
        return true;
    if (!cs_world_agree(run->world, run->world->rank != 0 || check_settings(run, from, error), error))
        return false;
    const char *before = from->checkpoint.settings;
    bool keep = before && !cs_fingerprint_differs(before, run->fingerprint, CS_FINGERPRINT_INPUT);
    cs_broadcast(&keep, sizeof keep, 0, run->world->comm);
    if (!keep)
        return found ||
               cs_train_data_find_range(&run->data, settings, &run->range, from->range_origin, error);
    run->range = from->checkpoint.model.info.data.range;
    cs_broadcast(&run->range, sizeof run->range, 0, run->world->comm);
    snprintf(from->range_origin, sizeof from->range_origin, "the checkpoint");
    return true;
}

static void keep_missing_rule(cs_run *run, const origin *from) {
    cs_train_settings *settings = run->settings;
    if (!from->resumed || cs_options_given(run->job->options, &settings->missing))
        return;
    if (run->world->rank == 0)
        settings->missing = cs_fingerprint_missing_rule(from->checkpoint.settings);
    cs_broadcast(&settings->missing, sizeof settings->missing, 0, run->world->comm);
}

static bool prepare_data(cs_run *run, origin *from, cs_error *error) {
    cs_region region = cs_region_begin(run->placement->observer, CS_REGION_READ_DATA, 0, NULL);
    keep_missing_rule(run, from);
    bool ok = cs_train_data_open(&run->data, run->settings, run->placement, error) &&
              cs_train_data_survey_labels(&run->data, run->settings, !from->resumed, error) &&
              prepare_range(run, from, error);
    cs_region_end(&region);
    return ok;
}

static bool create_backends(cs_run *run, cs_error *error) {
    const cs_train_settings *settings = run->settings;
    cs_train_data *data = &run->data;
    int height = data->augmentation.crop_height, width = data->augmentation.crop_width;
    cs_runner *trainer = &run->trainer, *evaluator = trainer;
    if (!cs_runner_create(trainer, run->placement, &settings->definition, height, width,
                          cs_train_backend_settings(settings, run->world), error))
        return false;
    bool validates = cs_train_data_validation_count(data) > 0;
    if (validates && (data->validation_height != height || data->validation_width != width)) {
        cs_backend_settings evaluating = trainer->backend->settings;
        evaluating.training = false;
        evaluating.batch = 1;
        evaluator = &run->evaluator;
        if (!cs_runner_create(evaluator, run->placement, &settings->definition, data->validation_height,
                              data->validation_width, evaluating, error))
            return false;
    }
    int pass = evaluator->backend->pass_samples;
    bool ok =
        cs_train_data_connect(data, settings, trainer->first_row, trainer->rows, trainer->backend, error) &&
        (!validates || cs_feed_connect(&data->validation, settings, evaluator->first_row, evaluator->rows,
                                       pass, evaluator->backend, error));
    return cs_world_agree(run->world, ok, error);
}

static void describe_model(cs_run *run) {
    const cs_graph *graph = &run->trainer.graph;
    run->parameters = cs_alloc(graph->parameter_floats, sizeof(float));
    run->model.parameters = cs_alloc(graph->parameter_floats, sizeof(float));
    run->model.definition = cs_definition_copy(&graph->definition);
    cs_model_info *info = &run->model.info;
    info->network = run->settings->network;
    info->height = run->data.height;
    info->width = run->data.width;
    info->label_id = run->settings->label_id;
    info->split = run->data.split;
    memcpy(info->origin, run->settings->parent.origin, sizeof info->origin);
    cs_dataset_profile(run->data.training.dataset, &run->range, &info->data);
}

static bool start_afresh(cs_run *run, origin *from, cs_error *error) {
    const cs_train_settings *settings = run->settings;
    const cs_graph *graph = &run->trainer.graph;
    bool ok = true;
    if (run->world->rank == 0) {
        cs_definition_initialise(&graph->definition, (uint64_t)settings->seed, run->parameters);
        ok = !settings->init_weights ||
             cs_warm_start(settings->init_weights, &graph->definition, &settings->channels, run->parameters,
                           &from->warm_start_report, error);
    }
    if (!cs_world_agree(run->world, ok, error))
        return false;
    cs_broadcast(run->parameters, graph->parameter_floats * sizeof(float), 0, run->world->comm);
    cs_runner_write(&run->trainer, CS_SLOT_PARAMETERS, run->parameters);
    run->saved.step = -1;
    return true;
}

static void plan_steps(cs_run *run) {
    const cs_train_settings *settings = run->settings;
    cs_sampler *sampler = &run->data.training.sampler;
    cs_position *position = &run->position;
    cs_sampler_seek(sampler, position->epoch_samples);
    int64_t each = cs_sampler_steps(sampler), later_epochs = settings->epochs - position->epochs - 1;
    if (settings->steps_per_epoch > 0)
        each = CS_MIN(each, settings->steps_per_epoch);
    run->total_steps = position->step + (later_epochs < 0 ? 0 : cs_run_steps_left(run) + later_epochs * each);
    position->global_batch = run->world->size / run->placement->band.size * sampler->batch;
}

static bool prepare_model(cs_run *run, origin *from, cs_error *error) {
    cs_region region = cs_region_begin(run->placement->observer, CS_REGION_INIT_MODEL, 0, NULL);
    bool ok = create_backends(run, error);
    if (ok)
        describe_model(run);
    if (ok && from->resumed) {
        from->metrics = from->checkpoint.metrics;
        from->checkpoint.metrics = NULL;
        from->global_batch = from->checkpoint.position.global_batch;
        cs_run_restore(run, &from->checkpoint);
    }
    ok = ok && (from->resumed || start_afresh(run, from, error));
    if (ok)
        plan_steps(run);
    cs_region_end(&region);
    return ok;
}

static bool open_records(cs_run *run, const origin *from, cs_error *error) {
    const cs_position *position = &run->position;
    // An epoch's events carry its last step. A run that stopped between the two drops and repeats both.
    bool awaits_validation = position->epoch_steps > 0 && cs_run_steps_left(run) == 0;
    const cs_journal_start start = {.step = position->step,
                                    .epochs = position->epochs,
                                    .board_step = position->step - awaits_validation,
                                    .metrics = from->metrics};
    bool ok =
        (run->world->rank != 0 ||
         cs_output_folder_adopt(run->job, run->settings, run->fingerprint, run->saved_path, error)) &&
        cs_journal_open(&run->journal, run->settings->output, run->settings->network.classes, &start, error);
    cs_score total;
    if (!cs_world_agree(run->world, ok, error) || !cs_run_total_score(run, &total, error))
        return false;
    if (awaits_validation && position->step % run->settings->log_every == 0)
        cs_run_chart_step(run, position->step, cs_score_loss(&total));
    return true;
}

// A run that goes on in another folder must get a best.h5 there too.
static void forget_absent_best(cs_run *run) {
    char *path = cs_path_join(run->settings->output, "best.h5");
    bool absent = run->position.best_epoch > 0 && run->world->rank == 0 && !cs_is_file(path);
    cs_broadcast(&absent, sizeof absent, 0, run->world->comm);
    if (absent) {
        cs_journal_say(&run->journal, "Best model: sought anew, since there is no %s\n", path);
        run->position.best_epoch = 0;
        run->position.best_iou = 0;
    }
    free(path);
}

// On rank 0.
static void announce(cs_run *run, const origin *from) {
    cs_journal *journal = &run->journal;
    const cs_position *position = &run->position;
    cs_banner_print(journal, run->settings, run->world->size, run->trainer.backend, &run->data);
    cs_journal_say(journal, "Normalization: from %s\n", from->range_origin);
    if (from->resumed)
        cs_journal_say(journal,
                       "Start: resuming from checkpoint %s, after step %" PRId64 " (%" PRId64
                       " epochs and %" PRId64 " samples)\n",
                       run->saved_path, position->step, position->epochs, position->epoch_samples);
    else if (from->warm_start_report)
        cs_journal_say(journal, "Start: initial weights from %s\n%s", run->settings->init_weights,
                       from->warm_start_report);
    else
        cs_journal_say(journal, "Start: fresh weights from seed %" PRId64 "\n", run->settings->seed);
    if (from->forced)
        cs_journal_say(journal, "Forced changes: %s\n", from->forced);
    if (from->resumed && from->global_batch != position->global_batch)
        cs_journal_say(journal, "Earlier global batch size: %" PRId64 "\n", from->global_batch);
}

bool cs_run_start(cs_run *run, cs_monitor *monitor, cs_error *error) {
    const cs_world *world = run->world;
    origin *from = cs_alloc(1, sizeof *from);
    bool ok =
        cs_world_agree(world, world->rank != 0 || find_checkpoint(run, &from->checkpoint, error), error);
    from->resumed = run->saved_path != NULL;
    cs_broadcast(&from->resumed, sizeof from->resumed, 0, world->comm);
    ok = ok && prepare_data(run, from, error) && prepare_model(run, from, error) &&
         open_records(run, from, error) &&
         cs_monitor_open(monitor, run->settings->output, from->resumed, error);
    if (ok && world->rank == 0)
        announce(run, from);
    if (ok)
        forget_absent_best(run);
    cs_checkpoint_free(&from->checkpoint);
    free(from->metrics);
    free(from->warm_start_report);
    free(from->forced);
    free(from);
    return ok;
}
