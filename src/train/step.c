// One training step, and what the ranks must agree on in it.
#include "core/base/numeric.h"
#include "src/options/stop.h"
#include "src/scores/score.h"
#include "src/train/report.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>

// Leaves time for two more steps and a checkpoint, whose cost is guessed until one has been written.
static bool out_of_time(const cs_run *run) {
    double limit = run->settings->max_time;
    double reserve = 2 * run->step_s + fmax(2 * run->saving_s, fmin(0.05 * limit, 30));
    return limit > 0 && cs_now() - run->job->started + reserve > limit;
}

bool cs_run_confer(cs_run *run, bool ok, int64_t *samples, cs_error *error) {
    double minutes = run->settings->checkpoint_minutes;
    int signal = cs_stop_signal();
    struct {
        int64_t samples, failed, terminated, warned, interrupted, out_of_time, checkpoint_due;
    } ranks = {.samples = run->placement->band.rank == 0 ? *samples : 0,
               .failed = !ok,
               .terminated = signal == SIGTERM,
               .warned = signal == SIGUSR1,
               .interrupted = signal == SIGINT,
               .out_of_time = out_of_time(run),
               .checkpoint_due = minutes > 0 && cs_now() - run->saved_at >= 60 * minutes};
    cs_allreduce(&ranks, sizeof ranks / sizeof(int64_t), MPI_INT64_T, MPI_SUM, run->world->comm);
    *samples = ranks.samples;
    run->interruption.signal = ranks.terminated    ? SIGTERM
                               : ranks.warned      ? SIGUSR1
                               : ranks.interrupted ? SIGINT
                                                   : 0;
    run->interruption.out_of_time = ranks.out_of_time > 0;
    run->checkpoint_due = ranks.checkpoint_due > 0;
    return ranks.failed == 0 || cs_world_agree(run->world, ok, error);
}

static bool check_loss(const cs_score *score, int64_t step, cs_error *error) {
    return isfinite(score->loss_sum) ||
           cs_fail(error,
                   "the training loss is not finite at step %" PRId64 "; lower --lr or set --clip-norm, and "
                   "check the data with climseg-data check",
                   step);
}

static bool sum_score(cs_run *run, int64_t step, cs_score *total, cs_error *error) {
    cs_runner_take_score(&run->trainer, &run->score);
    *total = run->score;
    cs_score_reduce(total, run->world->comm);
    return check_loss(total, step, error);
}

void cs_run_chart_step(cs_run *run, int64_t step, double loss) {
    cs_journal_scalar(&run->journal, "step/loss", step, loss);
    cs_journal_scalar(&run->journal, "step/learning_rate", step,
                      cs_schedule_rate(&run->settings->schedule, step, run->total_steps));
}

static bool finish_report(cs_run *run, cs_error *error) {
    if (run->reporting.step == 0)
        return true;
    cs_score total;
    bool ok = sum_score(run, run->reporting.step, &total, error);
    if (ok && total.samples > 0) {
        cs_report_step(run, &run->score, &total);
        cs_run_chart_step(run, run->reporting.step, cs_score_loss(&total));
    }
    run->reporting.step = 0;
    return ok;
}

// A device's score is read once the next step is queued, so that it has work meanwhile.
static bool begin_report(cs_run *run, cs_error *error) {
    run->reporting = run->position;
    cs_runner_close_score(&run->trainer);
    return run->trainer.backend->clock || finish_report(run, error);
}

bool cs_run_total_score(cs_run *run, cs_score *total, cs_error *error) {
    return finish_report(run, error) && sum_score(run, run->position.step, total, error);
}

// Adds the gradients of this group's samples, and counts them.
static bool run_passes(cs_run *run, int64_t *samples, cs_error *error) {
    cs_feed *feed = &run->data.training;
    for (int64_t left = cs_sampler_advance(&feed->sampler); left > 0;) {
        // Batch normalisation sees --batch samples together, however many are accumulated.
        int count = cs_feed_take(feed, run->trainer.backend->pass_samples, &left, error);
        if (count < 0)
            return false;
        if (count == 0)
            continue;
        cs_runner_forward(&run->trainer, feed->inputs, count, CS_TRAIN);
        cs_runner_backward(&run->trainer, left == 0);
        *samples += count;
    }
    run->range = feed->range;
    run->samples += (double)*samples / run->placement->band.size;
    if (run->trainer.backend->clock)
        return true; // asking a device for the loss would make the step wait
    cs_runner_take_score(&run->trainer, &run->score);
    return check_loss(&run->score, run->position.step + 1, error);
}

// An exponential mean, corrected for its start so that the first weights do not linger in it.
static float next_average_share(cs_run *run, int64_t step) {
    if (!run->trainer.backend->settings.averages || step % run->settings->average_every != 0)
        return 0;
    double decay = pow(run->settings->average_decay, (double)run->settings->average_every);
    return (float)((1 - decay) / (1 - pow(decay, (double)++run->position.averaged)));
}

static bool train_once(cs_run *run, cs_error *error) {
    int64_t samples = 0, step = run->position.step + 1;
    bool ok = run_passes(run, &samples, error);

    cs_region exchange = cs_region_begin(run->placement->observer, CS_REGION_ALLREDUCE, 0, NULL);
    cs_runner_reduce(&run->trainer);
    ok = cs_run_confer(run, ok, &samples, error);
    cs_region_end(&exchange);
    if (!ok)
        return false;

    if (samples > 0) // all may have been skipped
        cs_runner_update(&run->trainer,
                         (cs_update){cs_schedule_rate(&run->settings->schedule, step, run->total_steps),
                                     samples, next_average_share(run, step)});
    return true;
}

static void advance_position(cs_run *run, double step_started) {
    cs_position *position = &run->position;
    double now = cs_now();
    position->step++;
    position->epoch_steps++;
    position->epoch_samples = cs_sampler_taken(&run->data.training.sampler);
    position->seconds += now - run->clocked_at;
    position->epoch_seconds += now - step_started;
    run->step_s = now - step_started;
    run->clocked_at = now;
}

bool cs_run_step(cs_run *run, cs_error *error) {
    double started = cs_now();
    cs_region region =
        cs_region_begin(run->placement->observer, CS_REGION_STEP, run->position.step + 1, NULL);
    bool ok = train_once(run, error);
    cs_region_end(&region);
    if (!ok)
        return false;
    advance_position(run, started);
    if (!finish_report(run, error) ||
        (run->position.step % run->settings->log_every == 0 && !begin_report(run, error)))
        return false;
    char note[48];
    snprintf(note, sizeof note, "epoch %" PRId64 " of %" PRId64, run->position.epochs + 1,
             run->settings->epochs);
    cs_progress_update(&run->journal.progress, run->position.step, note);
    return true;
}
