#include "src/train/benchmark.h"

#include "core/base/random.h"
#include "core/base/text_stream.h"
#include "io/file/files.h"
#include "io/file/overwrite.h"
#include "io/output/text.h"
#include "src/scores/score.h"
#include "src/train/banner.h"
#include "src/train/output_folder.h"
#include "src/train/runner.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_STEPS = 10, FEW_STEPS = 3, MOST_STEPS = 10000000 };

typedef struct {
    double samples_per_s, tflops, mean_s, p50_s, p90_s, p99_s;
    double planned_bytes, device_bytes, peak_bytes; // the most of any rank
} result;

typedef struct {
    const cs_session *session;
    const cs_train_settings *settings;
    cs_journal journal;
    int height, width;
    int64_t steps, step; // to time; run so far in this mode
    cs_runner runner;
    cs_allocation sample; // pinned
    float *fields;
    uint8_t *labels;
    cs_input *inputs;
} benchmark;

// Labels have about the real shares of the classes, so that the weighted loss stays tame.
static bool fill_randomly(benchmark *self, cs_error *error) {
    const cs_graph *graph = &self->runner.graph;
    size_t pixels = (size_t)self->runner.rows * graph->tensors[graph->input].width;
    cs_random random = {.key =
                            cs_random_key((uint64_t)self->settings->seed, self->session->job->world->rank)};
    if (!cs_memory_reserve(&self->sample, &self->runner.backend->pinned,
                           pixels * (graph->channels * sizeof(float) + 1), error))
        return false;
    self->fields = self->sample.data;
    self->labels = memset(self->fields + pixels * graph->channels, 0, pixels);
    self->inputs = cs_alloc((size_t)self->runner.backend->pass_samples, sizeof *self->inputs);
    for (size_t i = 0; i < pixels * graph->channels; i++)
        self->fields[i] = (float)cs_random_uniform(&random);
    for (size_t i = 0; i < pixels; i++)
        if (cs_random_uniform(&random) < 0.02)
            self->labels[i] = (uint8_t)cs_random_below(&random, graph->classes);

    float *parameters = cs_alloc(graph->parameter_floats, sizeof *parameters);
    cs_definition_initialise(&graph->definition, (uint64_t)self->settings->seed, parameters);
    cs_runner_write(&self->runner, CS_SLOT_PARAMETERS, parameters);
    free(parameters);
    return true;
}

static int64_t group_samples(const benchmark *self, cs_mode mode) {
    return (int64_t)self->settings->batch * (mode == CS_TRAIN ? self->settings->accumulate : 1);
}

static int64_t all_samples(const benchmark *self, cs_mode mode) {
    return group_samples(self, mode) * (self->session->job->world->size / self->session->placement.band.size);
}

static void run_passes(benchmark *self, cs_mode mode, int64_t step) {
    for (int64_t left = group_samples(self, mode); left > 0;) {
        int count = (int)CS_MIN(left, self->runner.backend->pass_samples);
        for (int i = 0; i < count; i++)
            self->inputs[i] = (cs_input){self->fields, mode == CS_TRAIN ? self->labels : NULL,
                                         cs_random_key((uint64_t)step, (uint64_t)--left)};
        cs_runner_forward(&self->runner, self->inputs, count, mode);
        if (mode == CS_TRAIN)
            cs_runner_backward(&self->runner, left == 0);
    }
}

static void train_once(benchmark *self, int64_t step) {
    cs_observer *observer = self->session->placement.observer;
    cs_region region = cs_region_begin(observer, CS_REGION_STEP, step, NULL);
    run_passes(self, CS_TRAIN, step);
    cs_region exchange = cs_region_begin(observer, CS_REGION_ALLREDUCE, 0, NULL);
    cs_runner_reduce(&self->runner);
    cs_region_end(&exchange);
    cs_runner_update(&self->runner, (cs_update){self->settings->schedule.rate, all_samples(self, CS_TRAIN),
                                                (float)(1 - self->settings->average_decay)});
    cs_region_end(&region);
}

static void run_step(benchmark *self, cs_mode mode) {
    if (mode == CS_TRAIN)
        train_once(self, ++self->step);
    else
        run_passes(self, mode, ++self->step);
    cs_progress_update(&self->journal.progress, self->step, NULL);
}

// The seconds that so many steps take with one wait, at their end.
static double time_in_a_row(benchmark *self, cs_mode mode, int64_t steps) {
    double started = cs_now();
    for (int64_t step = 0; step < steps; step++)
        run_step(self, mode);
    cs_runner_finish(&self->runner);
    return cs_now() - started;
}

// Returns each step's latency, then the time for all. A device overlaps one step with the next, as it does in
// a real job, so it runs the steps twice: each alone, then in a row. Each time is the slowest rank's.
static double *time_steps(benchmark *self, cs_mode mode) {
    const cs_placement *placement = &self->session->placement;
    const bool overlaps = self->runner.backend->clock;
    double *seconds = cs_alloc((size_t)self->steps + 1, sizeof *seconds), *all = seconds + self->steps;
    self->step = 0;
    self->journal.progress = cs_progress_start(self->journal.speaks, mode ? "Training" : "Predicting", 0,
                                               self->settings->warmup_steps + (1 + overlaps) * self->steps);
    cs_region loop =
        cs_region_begin(placement->observer, mode ? CS_REGION_TRAINING_LOOP : CS_REGION_EVAL_LOOP, 0, NULL);
    time_in_a_row(self, mode, self->settings->warmup_steps);
    cs_barrier(placement->world->comm);
    for (int64_t step = 0; step < self->steps; step++)
        seconds[step] = time_in_a_row(self, mode, 1);
    if (overlaps)
        *all = time_in_a_row(self, mode, self->steps);
    cs_region_end(&loop);
    cs_progress_clear(&self->journal.progress);
    cs_allreduce(seconds, (size_t)self->steps + 1, MPI_DOUBLE, MPI_MAX, placement->world->comm);
    for (int64_t step = 0; !overlaps && step < self->steps; step++)
        *all += seconds[step];
    return seconds;
}

// NaNs can make arithmetic faster or slower, and are a sign of a wrong kernel.
static bool check_loss(benchmark *self, cs_error *error) {
    cs_score score = {0};
    cs_runner_take_score(&self->runner, &score);
    cs_score_reduce(&score, self->session->job->world->comm);
    return isfinite(score.loss_sum) || cs_fail(error, "the benchmark's loss is not finite, so its times "
                                                      "would mean nothing; lower --lr, or try --self-check");
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double percentile(const double *sorted, int64_t count, double fraction) {
    double place = fraction * (double)(count - 1);
    int64_t below = (int64_t)place, above = CS_MIN(below + 1, count - 1);
    return sorted[below] + (place - (double)below) * (sorted[above] - sorted[below]);
}

static result summarise(const benchmark *self, cs_mode mode, double *seconds) {
    const cs_backend *backend = self->runner.backend;
    double bytes[3] = {(double)backend->host_bytes, (double)backend->device_bytes, (double)cs_memory_peak()};
    cs_allreduce(bytes, 3, MPI_DOUBLE, MPI_MAX, self->session->job->world->comm);
    qsort(seconds, (size_t)self->steps, sizeof *seconds, ascending);
    result found = {.p50_s = percentile(seconds, self->steps, 0.5),
                    .p90_s = percentile(seconds, self->steps, 0.9),
                    .p99_s = percentile(seconds, self->steps, 0.99),
                    .planned_bytes = bytes[0],
                    .device_bytes = bytes[1],
                    .peak_bytes = bytes[2]};
    for (int64_t step = 0; step < self->steps; step++)
        found.mean_s += seconds[step] / (double)self->steps;
    found.samples_per_s = (double)(all_samples(self, mode) * self->steps) / seconds[self->steps];
    found.tflops = found.samples_per_s * cs_graph_flops(backend->graph, mode == CS_TRAIN) / 1e12;
    return found;
}

static void release(benchmark *self) {
    cs_memory_release(&self->sample);
    cs_runner_free(&self->runner);
    free(self->inputs);
    self->inputs = NULL;
}

static bool create_runner(benchmark *self, cs_mode mode, bool plan_only, cs_error *error) {
    const cs_session *session = self->session;
    cs_backend_settings settings = cs_train_backend_settings(self->settings, session->job->world);
    settings.training = mode == CS_TRAIN;
    settings.plan_only = plan_only;
    release(self);
    return cs_runner_create(&self->runner, &session->placement, &self->settings->definition, self->height,
                            self->width, settings, error);
}

// Finds out before the timing of prediction that training will not fit.
static bool check_memory(benchmark *self, cs_error *error) {
    const cs_world *world = self->session->job->world;
    return create_runner(self, CS_TRAIN, true, error) &&
           cs_world_agree(world,
                          cs_memory_fits((double)self->runner.backend->host_bytes, world->node_size,
                                         "training this network on this --grid",
                                         "choose a smaller one, or --spatial-partitions over more nodes",
                                         error),
                          error);
}

static bool measure(benchmark *self, cs_mode mode, result *found, cs_error *error) {
    const cs_session *session = self->session;
    cs_region region = cs_region_begin(session->placement.observer, CS_REGION_INIT_MODEL, 0, NULL);
    bool ok = create_runner(self, mode, false, error) &&
              cs_world_agree(session->job->world, fill_randomly(self, error), error);
    cs_region_end(&region);
    if (!ok)
        return false;
    if (mode == CS_EVALUATE)
        cs_banner_print(&self->journal, self->settings, session->job->world->size, self->runner.backend,
                        NULL);
    cs_monitor_set_clock(session->monitor, self->runner.backend->clock);
    double *seconds = time_steps(self, mode);
    cs_monitor_set_clock(session->monitor, NULL);
    *found = summarise(self, mode, seconds);
    free(seconds);
    if (!check_loss(self, error))
        return false;
    cs_journal_say(
        &self->journal,
        "BENCHMARK: %s: %#.6g samples/s, %#.6g TFLOP/s, latency mean %#.6g s, p50 %#.6g s, p90 %#.6g "
        "s, p99 %#.6g s, peak memory %.0f MiB\n",
        mode == CS_TRAIN ? "train" : "predict", found->samples_per_s, found->tflops, found->mean_s,
        found->p50_s, found->p90_s, found->p99_s, found->peak_bytes / (1 << 20));
    return true;
}

static void write_result(FILE *out, const char *name, const result *found) {
    const struct {
        const char *key;
        double value;
    } figures[] = {{"samples_per_s", found->samples_per_s}, {"latency_mean_s", found->mean_s},
                   {"latency_p50_s", found->p50_s},         {"latency_p90_s", found->p90_s},
                   {"latency_p99_s", found->p99_s},         {"tflops", found->tflops}};
    fprintf(out, ",\n  \"%s\": {\n", name);
    for (int i = 0; i < CS_COUNT(figures); i++) {
        fprintf(out, "    \"%s\": ", figures[i].key);
        cs_write_json_number(out, figures[i].value);
        fputs(",\n", out);
    }
    fprintf(out,
            "    \"planned_host_bytes\": %.0f,\n    \"device_bytes\": %.0f,\n    \"peak_memory_bytes\": "
            "%.0f\n  }",
            found->planned_bytes, found->device_bytes, found->peak_bytes);
}

static bool write_json(const benchmark *self, const result *train, const result *predict, cs_error *error) {
    const cs_world *world = self->session->job->world;
    const cs_backend *backend = self->runner.backend;
    const cs_tensor *input = &backend->graph->tensors[backend->graph->input];
    cs_text_stream text;
    FILE *out = cs_text_stream_open(&text);
    fputs("{\n  \"backend\": ", out);
    cs_write_json_text(out, backend->description);
    fprintf(out,
            ",\n  \"dtype\": \"%s\",\n  \"network\": \"%s\",\n  \"parameters\": %zu,\n  \"grid\": [%d, %d]",
            cs_dtype_names[backend->settings.dtype], cs_network_name(&self->settings->network),
            backend->graph->trainable_floats, input->height, input->width);
    fprintf(out, ",\n  \"ranks\": %d,\n  \"threads\": %d,\n  \"spatial_partitions\": %d,\n  \"batch\": %d",
            world->size, world->threads, backend->graph->parts, self->settings->batch);
    fprintf(out, ",\n  \"steps\": %" PRId64, self->steps);
    write_result(out, "train", train);
    write_result(out, "predict", predict);
    fputs("\n}\n", out);
    char *json = cs_text_stream_close(&text);
    bool ok = cs_replace_file(self->settings->json, json, text.size, error);
    free(json);
    return ok;
}

// On rank 0: finds an unwritable place before the work is done.
static bool prepare_output(const cs_session *session, cs_error *error) {
    const cs_train_settings *settings = session->settings;
    if (settings->json && !(cs_claim_file(session->job->claims, settings->json, "json", error) &&
                            (settings->overwrite || cs_check_text_output(settings->json, "\"latency_p99_s\"",
                                                                         "a benchmark's result", error))))
        return false;
    return !settings->monitor.timeline || cs_output_folder_claim(session->job, settings, error);
}

bool cs_benchmark(const cs_session *session, cs_error *error) {
    const cs_train_settings *settings = session->settings;
    const cs_world *world = session->job->world;
    if (settings->last_step == 0 || settings->steps > MOST_STEPS)
        return cs_fail_usage(error, "--benchmark times from 1 to %d --steps; choose among those", MOST_STEPS);
    benchmark self = {.session = session,
                      .settings = settings,
                      .journal.speaks = world->rank == 0,
                      .steps = settings->steps ? settings->steps : USUAL_STEPS};
    cs_session_grid(session, &self.height, &self.width);
    result train, predict;
    // Prediction needs less memory and comes first, so that its peak can be seen.
    bool ok =
        cs_world_agree(world, world->rank != 0 || prepare_output(session, error), error) &&
        (!settings->monitor.timeline || cs_monitor_open(session->monitor, settings->output, true, error)) &&
        check_memory(&self, error) && measure(&self, CS_EVALUATE, &predict, error) &&
        measure(&self, CS_TRAIN, &train, error);
    if (ok) {
        double samples = (double)(self.step * group_samples(&self, CS_TRAIN)) / session->placement.band.size;
        const cs_work_done work = {samples, samples * cs_graph_flops(&self.runner.graph, true),
                                   self.runner.backend->device_bytes};
        ok = cs_session_summarise(session, &self.journal, &work, error) &&
             cs_world_agree(world,
                            world->rank != 0 || !settings->json || write_json(&self, &train, &predict, error),
                            error);
    }
    release(&self);
    return ok;
}

bool cs_time_few_steps(const cs_session *session, int height, int width, double seconds[CS_TRAIN + 1],
                       cs_error *error) {
    benchmark self = {.session = session, .settings = session->settings, .height = height, .width = width};
    const bool ok = create_runner(&self, CS_TRAIN, false, error) &&
                    cs_world_agree(session->job->world, fill_randomly(&self, error), error);
    if (ok) {
        time_in_a_row(&self, CS_TRAIN, 1);
        for (cs_mode mode = CS_EVALUATE; mode <= CS_TRAIN; mode++)
            seconds[mode] = time_in_a_row(&self, mode, FEW_STEPS) / FEW_STEPS;
        cs_allreduce(seconds, CS_TRAIN + 1, MPI_DOUBLE, MPI_MAX, session->job->world->comm);
    }
    release(&self);
    return ok;
}
