// Between a run's state and its model and checkpoint files.
#include "core/base/memory.h"
#include "io/file/files.h"
#include "io/model/checkpoint_folder.h"
#include "io/model/parameters.h"
#include "src/scores/score.h"
#include "src/train/fingerprint.h"
#include "src/train/run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// Batch normalisation's running statistics lie after the trainable parameters.
static size_t statistics_count(const cs_run *run) {
    return run->trainer.graph.parameter_floats - run->trainer.graph.trainable_floats;
}

// Each rank counts by its samples in this epoch. Between epochs all ranks have the same values.
static void join_statistics(const cs_run *run, float *statistics) {
    size_t count = statistics_count(run);
    if (count == 0)
        return;
    double *sums = cs_alloc(count + 1, sizeof *sums), weight = (double)run->score.samples;
    for (size_t i = 0; i < count; i++)
        sums[i] = weight * statistics[i];
    sums[count] = weight;
    cs_allreduce(sums, count + 1, MPI_DOUBLE, MPI_SUM, run->world->comm);
    for (size_t i = 0; sums[count] > 0 && i < count; i++)
        statistics[i] = (float)(sums[i] / sums[count]);
    free(sums);
}

static bool not_finite(const cs_run *run, const char *what, cs_error *error) {
    return cs_fail(error,
                   "%s not finite after step %" PRId64 "; lower --lr or set --clip-norm, and check the data "
                   "with climseg-data check",
                   what, run->position.step);
}

bool cs_run_join(cs_run *run, cs_error *error) {
    const cs_graph *graph = &run->trainer.graph;
    cs_model *model = &run->model;
    cs_runner_read(&run->trainer, CS_SLOT_PARAMETERS, run->parameters);
    memcpy(model->parameters, run->parameters, graph->parameter_floats * sizeof(float));
    if (run->position.averaged > 0)
        cs_runner_read(&run->trainer, CS_SLOT_AVERAGE, model->parameters);
    join_statistics(run, model->parameters + graph->trainable_floats);
    model->info.data.range = run->range;
    if (run->settings->normalize == CS_NORMALIZE_RUNNING)
        cs_normalization_join(&model->info.data.range, run->world->comm);
    bool finite = cs_all_finite(run->parameters, graph->parameter_floats) &&
                  cs_all_finite(model->parameters, graph->parameter_floats);
    return cs_world_agree(run->world, finite || not_finite(run, "the weights are", error), error);
}

static void stamp_model(cs_run *run) {
    run->model.info.steps = run->position.step;
    run->model.info.epochs = run->position.epochs;
}

bool cs_run_save_model(cs_run *run, const char *name, cs_error *error) {
    stamp_model(run);
    char *path = cs_path_join(run->settings->output, name);
    bool ok = run->world->rank != 0 || cs_model_write(&run->model, path, error);
    free(path);
    return cs_world_agree(run->world, ok, error);
}

// What one rank keeps apart within an epoch, as a row of doubles. One walk serves both directions.
typedef struct {
    double *values; // NULL only counts
    bool restoring;
    int count;
} row;

#define EXCHANGE(row, variable)                                                                              \
    do {                                                                                                     \
        if ((row)->values && (row)->restoring)                                                               \
            (variable) = (row)->values[(row)->count];                                                        \
        else if ((row)->values)                                                                              \
            (row)->values[(row)->count] = (double)(variable);                                                \
        (row)->count++;                                                                                      \
    } while (0)

static int walk_rank_state(cs_run *run, double *values, bool restoring) {
    row state = {values, restoring, 0};
    int classes = run->settings->network.classes;
    EXCHANGE(&state, run->score.loss_sum);
    EXCHANGE(&state, run->score.samples);
    for (int label = 0; label < classes; label++)
        for (int prediction = 0; prediction < classes; prediction++)
            EXCHANGE(&state, run->score.confusion[label][prediction]);
    for (int channel = 0; channel < run->range.channels; channel++) {
        EXCHANGE(&state, run->range.min[channel]);
        EXCHANGE(&state, run->range.max[channel]);
    }
    for (size_t i = run->trainer.graph.trainable_floats; i < run->trainer.graph.parameter_floats; i++)
        EXCHANGE(&state, run->parameters[i]);
    return state.count;
}

static void gather_rank_state(cs_run *run, cs_checkpoint *checkpoint) {
    if (run->position.epoch_steps == 0)
        return;
    int count = walk_rank_state(run, NULL, false);
    double *own = cs_alloc((size_t)count, sizeof *own);
    walk_rank_state(run, own, false);
    checkpoint->ranks = run->world->size;
    checkpoint->rank_values = count;
    checkpoint->rank_state = cs_placement_gather(run->placement, own, count);
    free(own);
}

static const cs_slot state_slots[CS_STATE_KINDS] = {[CS_STATE_WEIGHTS] = CS_SLOT_PARAMETERS,
                                                    [CS_STATE_FIRST_MOMENT] = CS_SLOT_FIRST_MOMENT,
                                                    [CS_STATE_SECOND_MOMENT] = CS_SLOT_SECOND_MOMENT,
                                                    [CS_STATE_LAGGED_GRADIENT] = CS_SLOT_LAGGED};

static bool has_state(const cs_run *run, cs_state_kind kind) {
    cs_optimizer_kind optimizer = run->settings->optimizer.kind;
    switch (kind) {
    case CS_STATE_WEIGHTS:
        return run->position.averaged > 0;
    case CS_STATE_FIRST_MOMENT:
        return optimizer != CS_SGD && optimizer != CS_RMSPROP;
    case CS_STATE_SECOND_MOMENT:
        return optimizer != CS_SGD && optimizer != CS_MOMENTUM;
    default:
        return run->settings->gradient_lag > 0;
    }
}

// On rank 0.
static bool write_checkpoint(cs_run *run, cs_checkpoint *checkpoint, cs_error *error) {
    const cs_graph *graph = &run->trainer.graph;
    bool ok = true;
    for (cs_state_kind kind = 0; ok && kind < CS_STATE_KINDS; kind++)
        if (has_state(run, kind)) {
            checkpoint->state[kind] = cs_alloc(graph->parameter_floats, sizeof(float));
            cs_runner_read(&run->trainer, state_slots[kind], checkpoint->state[kind]);
            ok = cs_all_finite(checkpoint->state[kind], graph->trainable_floats) ||
                 not_finite(run, "the optimiser's state is", error);
        }
    cs_journal_sync(&run->journal);
    char *path = NULL;
    ok = ok && cs_checkpoint_folder_add(run->checkpoint_folder, checkpoint, run->settings->checkpoint_keep,
                                        &path, error);
    free(ok ? run->saved_path : path);
    if (ok)
        run->saved_path = path;
    for (int kind = 0; kind < CS_STATE_KINDS; kind++)
        free(checkpoint->state[kind]);
    return ok;
}

static bool save_checkpoint(cs_run *run, const cs_score *total, cs_error *error) {
    stamp_model(run);
    run->position.optimizer = cs_runner_read_progress(&run->trainer);
    run->position.loss_scaled = run->trainer.backend->settings.dtype == CS_FLOAT16;
    cs_checkpoint checkpoint = {.model = run->model,
                                .position = run->position,
                                .settings = run->fingerprint,
                                .metrics = run->journal.metrics,
                                .score = *total,
                                .partitions = run->placement->band.size};
    gather_rank_state(run, &checkpoint);
    bool ok = run->world->rank != 0 || write_checkpoint(run, &checkpoint, error);
    free(checkpoint.rank_state);
    if (!cs_world_agree(run->world, ok, error))
        return false;
    run->saved = run->position;
    return true;
}

bool cs_run_save(cs_run *run, cs_error *error) {
    double started = cs_now();
    cs_region region = cs_region_begin(run->placement->observer, CS_REGION_CHECKPOINT, 0, NULL);
    bool moved = run->saved.step != run->position.step || run->saved.epochs != run->position.epochs;
    cs_score total;
    bool ok =
        cs_run_total_score(run, &total, error) && cs_run_join(run, error) &&
        (!moved || save_checkpoint(run, &total, error)) && cs_run_save_model(run, "model.h5", error) &&
        cs_world_agree(run->world,
                       cs_journal_check(&run->journal, error) && cs_mlperf_check(&run->mlperf, error), error);
    cs_region_end(&region);
    run->checkpoint_due = false;
    run->saved_at = cs_now();
    run->saving_s = run->saved_at - started;
    return ok;
}

// On rank 0: leaves in the checkpoint only what this run can use, which is all of it unless --resume force
// came with other settings.
static void fit_to_settings(cs_run *run, cs_checkpoint *checkpoint) {
    cs_position *position = &checkpoint->position;
    cs_optimizer_progress fresh = cs_runner_read_progress(&run->trainer);
    bool same_optimizer =
        !cs_fingerprint_differs(checkpoint->settings, run->fingerprint, CS_FINGERPRINT_OPTIMIZER);
    for (cs_state_kind kind = CS_STATE_FIRST_MOMENT; kind < CS_STATE_KINDS; kind++)
        if (!same_optimizer || !has_state(run, kind)) {
            free(checkpoint->state[kind]);
            checkpoint->state[kind] = NULL;
        }
    if (!same_optimizer)
        position->optimizer = fresh;
    if (!checkpoint->state[CS_STATE_LAGGED_GRADIENT])
        position->optimizer.lagged_samples = 0;
    if (position->loss_scaled != (run->trainer.backend->settings.dtype == CS_FLOAT16))
        position->optimizer.loss_scale = fresh.loss_scale;
    if (!run->trainer.backend->settings.averages || !checkpoint->state[CS_STATE_WEIGHTS])
        position->averaged = 0;
    if (checkpoint->ranks != run->world->size || checkpoint->partitions != run->placement->band.size ||
        checkpoint->rank_values != walk_rank_state(run, NULL, false) ||
        cs_fingerprint_differs(checkpoint->settings, run->fingerprint, CS_FINGERPRINT_INPUT))
        checkpoint->ranks = 0;
}

// Gives every rank the floats that rank 0 has at `from`, if it has any.
static bool share_floats(const cs_run *run, const float *from, size_t count, float *to) {
    bool present = from != NULL;
    cs_broadcast(&present, sizeof present, 0, run->world->comm);
    if (from)
        memcpy(to, from, count * sizeof *to);
    if (present)
        cs_broadcast(to, count * sizeof *to, 0, run->world->comm);
    return present;
}

// Other ranks than those that wrote it start from the joined state, with the whole score on rank 0.
static void scatter_rank_state(cs_run *run, cs_checkpoint *checkpoint) {
    cs_broadcast(&checkpoint->ranks, sizeof checkpoint->ranks, 0, run->world->comm);
    run->score = checkpoint->score;
    if (checkpoint->ranks == 0)
        return;
    int count = walk_rank_state(run, NULL, false);
    double *own = cs_alloc((size_t)count, sizeof *own);
    MPI_Request request;
    MPI_Iscatter(checkpoint->rank_state, count, MPI_DOUBLE, own, count, MPI_DOUBLE, 0, run->world->comm,
                 &request);
    cs_wait(&request);
    walk_rank_state(run, own, true);
    free(own);
}

void cs_run_restore(cs_run *run, cs_checkpoint *checkpoint) {
    const cs_graph *graph = &run->trainer.graph;
    if (run->world->rank == 0)
        fit_to_settings(run, checkpoint);
    cs_broadcast(&checkpoint->position, sizeof checkpoint->position, 0, run->world->comm);
    run->saved = run->position = checkpoint->position;
    cs_runner_write_progress(&run->trainer, &run->position.optimizer);
    for (cs_state_kind kind = CS_STATE_FIRST_MOMENT; kind < CS_STATE_KINDS; kind++)
        if (share_floats(run, checkpoint->state[kind], graph->trainable_floats, run->parameters))
            cs_runner_write(&run->trainer, state_slots[kind], run->parameters);

    share_floats(run, checkpoint->model.parameters, graph->parameter_floats, run->parameters);
    if (run->position.averaged > 0)
        cs_runner_write(&run->trainer, CS_SLOT_AVERAGE, run->parameters);
    share_floats(run, checkpoint->state[CS_STATE_WEIGHTS], graph->trainable_floats, run->parameters);
    scatter_rank_state(run, checkpoint);
    cs_runner_write(&run->trainer, CS_SLOT_PARAMETERS, run->parameters);
    cs_checkpoint_free(checkpoint);
}
