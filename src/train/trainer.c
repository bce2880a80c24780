#include "src/train/trainer.h"

#include "core/base/memory.h"
#include "io/file/files.h"
#include "src/options/stop.h"
#include "src/scores/score.h"
#include "src/train/output_folder.h"
#include "src/train/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool at_last_step(const cs_run *run) {
    return run->position.step >= run->settings->last_step;
}

// Why no further epoch starts, or NULL. It follows from the position, so it holds again after a resume.
static const char *reason_to_end(const cs_run *run) {
    const cs_train_settings *settings = run->settings;
    const cs_position *position = &run->position;
    if (position->epochs >= settings->epochs)
        return "all epochs are done";
    if (settings->target_iou > 0 && position->best_iou >= settings->target_iou)
        return "the validation IoU has reached --target-iou";
    if (settings->patience > 0 && position->best_epoch > 0 &&
        position->epochs - position->best_epoch >= settings->patience)
        return "the validation IoU has not risen for --patience epochs";
    if (at_last_step(run) && cs_run_steps_left(run) > 0)
        return "--steps is reached";
    return NULL;
}

static bool steps_want_checkpoint(const cs_run *run) {
    int64_t every = run->settings->checkpoint_steps;
    return run->checkpoint_due || (every > 0 && run->position.step % every == 0);
}

static bool train_steps(cs_run *run, cs_error *error) {
    cs_train_data_start_epoch(&run->data, run->settings, run->position.epochs + 1, cs_run_steps_left(run),
                              &run->range);
    while (cs_run_steps_left(run) > 0 && !at_last_step(run) && !cs_run_interrupted(run)) {
        if (!cs_run_step(run, error))
            return false;
        // After an epoch's last step the checkpoint waits for the validation.
        if (cs_run_steps_left(run) > 0 && steps_want_checkpoint(run) && !cs_run_save(run, error))
            return false;
    }
    return true;
}

// From here on every rank has the joined statistics as its own.
static void adopt_joined_state(cs_run *run) {
    const cs_graph *graph = &run->trainer.graph;
    size_t first = graph->trainable_floats, count = graph->parameter_floats - first;
    run->range = run->model.info.data.range;
    memcpy(run->parameters + first, run->model.parameters + first, count * sizeof(float));
    if (count > 0)
        cs_runner_write(&run->trainer, CS_SLOT_PARAMETERS, run->parameters);
}

static bool check_epoch(const cs_run *run, const cs_epoch_result *result, cs_error *error) {
    if (result->training.samples == 0)
        return cs_fail(error, "%s: no sample of epoch %" PRId64 " could be read; see climseg-data check",
                       run->data.training.dataset->folder, result->epoch);
    return isfinite(result->validation.loss_sum) ||
           cs_fail(error,
                   "the validation loss is not finite after step %" PRId64 "; lower --lr or set "
                   "--clip-norm, and check the data with climseg-data check",
                   result->step);
}

static bool record_epoch(cs_run *run, const cs_score *own_validation, cs_error *error) {
    cs_position *position = &run->position;
    cs_epoch_result result = {
        .epoch = position->epochs + 1,
        .step = position->step,
        .classes = run->settings->network.classes,
        .learning_rate = cs_schedule_rate(&run->settings->schedule, position->step, run->total_steps),
        .seconds = position->epoch_seconds,
        .training = run->score,
        .validation = *own_validation};
    cs_region region = cs_region_begin(run->placement->observer, CS_REGION_IOU, 0, NULL);
    cs_score_reduce(&result.training, run->world->comm);
    cs_score_reduce(&result.validation, run->world->comm);
    double iou = cs_score_mean_iou(&result.validation);
    cs_region_end(&region);
    if (!check_epoch(run, &result, error))
        return false;
    cs_report_epoch(run, CS_TRAIN, &run->score, &result.training);
    if (result.validation.samples > 0)
        cs_report_epoch(run, CS_EVALUATE, own_validation, &result.validation);
    cs_journal_epoch(&run->journal, &result);

    position->epochs++;
    position->epoch_steps = position->epoch_samples = 0;
    position->epoch_seconds = 0;
    run->score = (cs_score){0};
    cs_sampler_seek(&run->data.training.sampler, 0);
    if (isnan(iou) || (position->best_epoch > 0 && iou <= position->best_iou))
        return true;
    position->best_iou = iou;
    position->best_epoch = position->epochs;
    return cs_run_save_model(run, "best.h5", error);
}

static bool close_epoch(cs_run *run, cs_error *error) {
    cs_score total, validation = {0};
    if (!cs_run_total_score(run, &total, error) || !cs_run_join(run, error))
        return false;
    adopt_joined_state(run);
    if (cs_train_data_validation_count(&run->data) > 0 && !cs_run_validate(run, &validation, error))
        return false;
    if (cs_run_interrupted(run))
        return true; // the resumed run validates
    if (!record_epoch(run, &validation, error))
        return false;
    cs_dataset_report_missing(run->data.training.dataset);
    int64_t every = run->settings->checkpoint_epochs;
    bool due = steps_want_checkpoint(run) || (every > 0 && run->position.epochs % every == 0);
    return !due || reason_to_end(run) || cs_run_save(run, error);
}

static bool train_epochs(cs_run *run, cs_error *error) {
    int64_t last = CS_MIN(run->settings->last_step, run->total_steps);
    run->journal.progress = cs_progress_start(run->journal.speaks, "Training", run->position.step, last);
    run->saved_at = run->clocked_at = cs_now();
    cs_region loop = cs_region_begin(run->placement->observer, CS_REGION_TRAINING_LOOP, 0, NULL);
    bool ok = true;
    while (ok && !reason_to_end(run) && !cs_run_interrupted(run)) {
        cs_region epoch =
            cs_region_begin(run->placement->observer, CS_REGION_EPOCH, run->position.epochs + 1, NULL);
        ok = train_steps(run, error) &&
             (cs_run_steps_left(run) > 0 || cs_run_interrupted(run) || close_epoch(run, error));
        cs_region_end(&epoch);
    }
    cs_prefetcher_stop(run->data.training.prefetcher);
    ok = ok && cs_run_save(run, error);
    cs_region_end(&loop);
    cs_progress_clear(&run->journal.progress);
    return ok;
}

static void say_outcome(cs_run *run) {
    const cs_position *position = &run->position;
    cs_journal *journal = &run->journal;
    cs_feed_say_skipped(&run->data.training, journal);
    cs_feed_say_skipped(&run->data.validation, journal);
    if (position->optimizer.skipped > 0)
        cs_journal_say(journal, "Steps skipped for float16 overflow: %" PRId64 "; the loss scale is now %g\n",
                       position->optimizer.skipped, position->optimizer.loss_scale);
    if (position->best_epoch > 0)
        cs_journal_say(journal, "Best validation IoU: %#.7g, in epoch %" PRId64 "\n", position->best_iou,
                       position->best_epoch);
    if (cs_run_interrupted(run))
        cs_journal_say(journal, "Stopped: by %s after step %" PRId64 "; the same command goes on from %s\n",
                       run->interruption.signal ? cs_stop_signal_name(run->interruption.signal)
                                                : "--max-time",
                       position->step, run->saved_path);
    else
        cs_journal_say(journal, "Finished: %s, after step %" PRId64 "; the model is %s/model.h5\n",
                       reason_to_end(run), position->step, run->settings->output);
}

static void add_last_checkpoint(const cs_run *run, cs_error *error) {
    size_t length = strlen(error->message);
    if (run->saved_path)
        snprintf(error->message + length, sizeof error->message - length, " (the last good checkpoint is %s)",
                 run->saved_path);
}

static bool train_and_report(const cs_session *session, cs_run *run, cs_error *error) {
    cs_monitor_set_clock(session->monitor, run->trainer.backend->clock);
    bool ok = train_epochs(run, error);
    cs_monitor_set_clock(session->monitor, NULL);
    if (!ok) {
        add_last_checkpoint(run, error);
        return false;
    }
    const cs_work_done work = {.samples = run->samples,
                               .flops = run->samples * cs_graph_flops(&run->trainer.graph, true),
                               .device_bytes = run->trainer.backend->device_bytes};
    if (!cs_session_summarise(session, &run->journal, &work, error))
        return false;
    say_outcome(run);
    if (!cs_run_interrupted(run))
        return true;
    *error = (cs_error){.status = CS_EXIT_STOPPED};
    return false;
}

static bool claim_folders(const cs_run *run, cs_error *error) {
    return cs_output_folder_claim(run->job, run->settings, error) &&
           cs_claim_names(run->job->claims, run->checkpoint_folder, (const char *[]){"checkpoint-*.h5"}, 1,
                          run->settings->checkpoint_folder ? "chkpt-dir" : "output", error);
}

static void free_run(cs_run *run) {
    cs_train_data_close(&run->data);
    cs_runner_free(&run->evaluator);
    cs_runner_free(&run->trainer);
    cs_journal_close(&run->journal);
    cs_model_free(&run->model);
    free(run->parameters);
    free(run->fingerprint);
    free(run->saved_path);
    free(run);
}

bool cs_train(const cs_session *session, cs_error *error) {
    cs_train_settings *settings = session->settings;
    const cs_world *world = session->job->world;
    char *checkpoint_folder = cs_train_checkpoint_folder(settings);
    cs_run *run = cs_alloc(1, sizeof *run);
    run->job = session->job;
    run->world = world;
    run->placement = &session->placement;
    run->settings = settings;
    run->checkpoint_folder = checkpoint_folder;
    run->journal.speaks = world->rank == 0;

    bool ok = cs_world_agree(world, world->rank != 0 || claim_folders(run, error), error) &&
              cs_run_start(run, session->monitor, error) && train_and_report(session, run, error);
    free_run(run);
    free(checkpoint_folder);
    return ok;
}
