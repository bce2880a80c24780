// The state of a training run, shared by its parts: start.c, step.c, validation.c, saving.c and trainer.c.
// All calls here are collective, and all ranks get the same outcome.
#ifndef CS_TRAIN_RUN_H
#define CS_TRAIN_RUN_H

#include "core/base/numeric.h"
#include "io/model/checkpoint.h"
#include "src/train/data.h"
#include "src/train/journal.h"
#include "src/train/mlperf_log.h"
#include "src/train/runner.h"

typedef struct {
    int signal; // or 0
    bool out_of_time;
} cs_interruption;

typedef struct {
    const cs_job *job;
    const cs_world *world;
    const cs_placement *placement;
    cs_train_settings *settings;
    const char *checkpoint_folder;
    char *fingerprint;

    cs_train_data data;
    cs_journal journal;
    cs_mlperf_log mlperf; // open on rank 0 alone
    cs_runner trainer;
    cs_runner evaluator; // has a back end only where validation's grid is not training's

    cs_position position;
    int64_t total_steps;    // of the whole run, at this batch size
    cs_score score;         // this rank's, in this epoch, as far as taken from the back end
    cs_position reporting;  // the step whose REPORT line waits for its score; step 0 if none does
    cs_normalization range; // this rank's
    float *parameters;      // a copy of this rank's, as of the last cs_run_join
    cs_model model;         // as of the last cs_run_join

    cs_interruption interruption;
    bool checkpoint_due;
    cs_position saved;         // where the last checkpoint stands
    char *saved_path;          // on rank 0; NULL if there is none
    double saved_at, saving_s; // when it was written, and how long that took
    double clocked_at, step_s; // when `position` last got its seconds; how long the last step took
    double samples;            // that this rank has trained on since it started
} cs_run;

// start.c: opens the data, makes the back ends, fills them from a checkpoint or afresh, and opens the
// journal.
bool cs_run_start(cs_run *run, cs_monitor *monitor, cs_error *error);

// step.c
bool cs_run_step(cs_run *run, cs_error *error);
// Takes the back end's score into `run->score`, and gives that of all ranks. Fails if the loss is not finite.
bool cs_run_total_score(cs_run *run, cs_score *total, cs_error *error);
// Sums `*samples` over the groups, shares a rank's failure, and sets `interruption` and `checkpoint_due`.
bool cs_run_confer(cs_run *run, bool ok, int64_t *samples, cs_error *error);
// TensorBoard's part of a REPORT line. Not collective.
void cs_run_chart_step(cs_run *run, int64_t step, double loss);

// validation.c
typedef struct {
    cs_score own;      // this rank's part
    double sample_iou; // the mean over all ranks' samples; NaN unless the settings need it
} cs_validation;
// Scores `run->model`. An interruption ends it early.
bool cs_run_validate(cs_run *run, cs_validation *result, cs_error *error);

// saving.c
// Makes `run->model` of the weights or their average, with the ranks' statistics joined. The ranks keep their
// own, so the result does not depend on when checkpoints are made. Fails on weights that are not finite.
bool cs_run_join(cs_run *run, cs_error *error);
// Writes `run->model` under that name in the output.
bool cs_run_save_model(cs_run *run, const char *name, cs_error *error);
// Writes a checkpoint, unless the last one stands where the run does, and model.h5.
bool cs_run_save(cs_run *run, cs_error *error);
// Fills the back end and the run from a checkpoint that only rank 0 holds, and frees that.
void cs_run_restore(cs_run *run, cs_checkpoint *checkpoint);

// Not collective.
static inline bool cs_run_interrupted(const cs_run *run) {
    return run->interruption.signal || run->interruption.out_of_time;
}

// Steps in what is left of this epoch. Not collective.
static inline int64_t cs_run_steps_left(const cs_run *run) {
    int64_t left = cs_sampler_steps_left(&run->data.training.sampler), cap = run->settings->steps_per_epoch;
    return cap > 0 ? CS_MIN(left, CS_MAX(cap - run->position.epoch_steps, 0)) : left;
}

#endif
