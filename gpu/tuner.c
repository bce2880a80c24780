#include "gpu/tuner.h"

#include "core/base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    TIMED_FROM_PIXELS = 64 * 64, // below it a step is too short to repay the timing
    TIMED_ROUNDS = 3,            // the first also uploads the graph
    RUNS_A_ROUND = 3,
};

// Only ever while the device is idle.
static bool resize_workspace(cs_tuner *tuner, size_t bytes, cs_error *error) {
    CUdeviceptr old = tuner->workspace;
    tuner->workspace = 0;
    tuner->workspace_bytes = 0;
    if (old && !CS_DRIVER(tuner->device, error, cuMemFree, old))
        return false;
    if (bytes > 0 && !CS_DRIVER(tuner->device, error, cuMemAlloc, &tuner->workspace, bytes)) {
        tuner->workspace = 0;
        return cs_fail(
            error,
            "no GPU memory is left for cuDNN's %.0f MiB of workspace (%s); choose a 16-bit --dtype, a "
            "smaller --batch or network, or --spatial-partitions",
            (double)bytes / 0x1p20, error->message);
    }
    tuner->workspace_bytes = bytes;
    return true;
}

static bool execute(const cs_tuner *tuner, const cs_engine *engine, cudnnBackendDescriptor_t binding,
                    cs_error *error) {
    const cs_cudnn *cudnn = &tuner->device->cudnn;
    return CS_CUDNN(&cudnn->api, error, cudnnBackendExecute, cudnn->handle, engine->plan, binding);
}

static bool bind_step(const cs_tuner *tuner, const cs_step *step, cudnnBackendDescriptor_t *binding,
                      cs_error *error) {
    return cs_engine_bind(&tuner->device->cudnn, &step->convolution.data, (void *)(uintptr_t)tuner->workspace,
                          binding, error);
}

static bool queue_round(const cs_tuner *tuner, const cs_engine *engine, cudnnBackendDescriptor_t binding,
                        cs_error *error) {
    bool ok = true;
    for (int run = 0; ok && run < RUNS_A_ROUND; run++)
        ok = execute(tuner, engine, binding, error);
    return ok;
}

// Through a graph, as in a step: most convolutions take less time to run than to launch.
static bool time_engine(const cs_tuner *tuner, const cs_engine *engine, cudnnBackendDescriptor_t binding,
                        float *best, cs_error *error) {
    const cs_device *device = tuner->device;
    CUstream stream = device->streams[CS_STREAM_COMPUTE];
    CUgraphExec graph = NULL;
    bool ok = tuner->plan->settings.no_graphs ||
              (cs_device_begin_graph(device, error) &&
               cs_device_end_graph(device, queue_round(tuner, engine, binding, error), &graph, error));
    *best = INFINITY;
    for (int round = 0; ok && round < TIMED_ROUNDS; round++) {
        float milliseconds = INFINITY;
        ok = CS_DRIVER(device, error, cuEventRecord, tuner->start, stream) &&
             (graph ? CS_DRIVER(device, error, cuGraphLaunch, graph, stream)
                    : queue_round(tuner, engine, binding, error)) &&
             CS_DRIVER(device, error, cuEventRecord, tuner->stop, stream) &&
             CS_DRIVER(device, error, cuEventSynchronize, tuner->stop) &&
             CS_DRIVER(device, error, elapsed_time, &milliseconds, tuner->start, tuner->stop);
        *best = CS_MIN(*best, milliseconds);
    }
    if (graph)
        (void)device->api.cuGraphExecDestroy(graph);
    return ok;
}

// Leaves `milliseconds` alone if nothing is timed.
static bool try_out(cs_tuner *tuner, const cs_step *step, const cs_engine *engine, float *milliseconds,
                    cs_error *error) {
    cudnnBackendDescriptor_t binding = NULL;
    bool ok = (engine->workspace_bytes <= tuner->workspace_bytes ||
               resize_workspace(tuner, engine->workspace_bytes, error)) &&
              bind_step(tuner, step, &binding, error) && execute(tuner, engine, binding, error) &&
              (!tuner->timed || time_engine(tuner, engine, binding, milliseconds, error));
    ok = cs_device_wait(tuner->device, CS_STREAM_COMPUTE, error) && ok;
    cs_descriptor_free(&tuner->device->cudnn, &binding);
    return ok;
}

// An engine may still refuse to run, and is then passed over.
static bool choose_engine(cs_tuner *tuner, const cs_step *step, cs_engine *chosen, cs_error *error) {
    const cs_cudnn *cudnn = &tuner->device->cudnn;
    cs_engine_list list;
    if (!cs_engines_find(cudnn, &step->convolution.shape, tuner->plan->settings.deterministic,
                         tuner->timed ? CS_MAX_ENGINES : 3, &list, error))
        return false;
    int fastest = CS_NONE;
    float shortest = INFINITY;
    cs_error refusal = {0};
    for (int i = 0; i < list.count && (tuner->timed || fastest == CS_NONE); i++) {
        float milliseconds = 0;
        // A later engine must win by more than the noise: cuDNN's own order knows something too.
        if (try_out(tuner, step, &list.engines[i], &milliseconds, &refusal) &&
            milliseconds < 0.97F * shortest) {
            fastest = i;
            shortest = milliseconds;
        }
    }
    for (int i = 0; i < list.count; i++)
        if (i == fastest)
            *chosen = list.engines[i];
        else
            cs_engine_free(cudnn, &list.engines[i]);
    return fastest != CS_NONE || cs_fail(error, "%s", refusal.message);
}

static bool choose_for_step(cs_tuner *tuner, int index, cs_error *error) {
    const cs_step *step = &tuner->plan->steps[index];
    int known = 0;
    while (known < tuner->choice_count &&
           memcmp(&tuner->choices[known].shape, &step->convolution.shape, sizeof(cs_convolution)) != 0)
        known++;
    tuner->choice_of_step[index] = known;
    if (known < tuner->choice_count)
        return true;
    cs_choice *choice = &tuner->choices[tuner->choice_count++];
    choice->shape = step->convolution.shape;
    if (choose_engine(tuner, step, &choice->engine, error))
        return true;
    cs_error_prefix(error, "%s", tuner->plan->graph->ops[step->op].name);
    return false;
}

static void warn_of_last_resort(const cs_tuner *tuner) {
    const cs_plan *plan = tuner->plan;
    for (int step = 0; step < plan->step_count; step++)
        if (plan->steps[step].kind == CS_STEP_CONVOLUTION &&
            tuner->choices[tuner->choice_of_step[step]].engine.last_resort) {
            cs_warn("cuDNN has only a slow engine for %s at this size; use --spatial-partitions, or tiles",
                    plan->graph->ops[plan->steps[step].op].name);
            return;
        }
}

bool cs_tuner_choose(cs_tuner *tuner, cs_device *device, const cs_plan *plan, cs_error *error) {
    const cs_tensor *input = &plan->graph->tensors[plan->graph->input];
    *tuner = (cs_tuner){.device = device,
                        .plan = plan,
                        .choices = cs_alloc(plan->step_count, sizeof(cs_choice)),
                        .choice_of_step = cs_alloc(plan->step_count, sizeof(int)),
                        .bindings = cs_alloc(plan->step_count, sizeof(cudnnBackendDescriptor_t)),
                        .timed = !plan->settings.deterministic &&
                                 (size_t)input->height * input->width >= TIMED_FROM_PIXELS};
    bool ok = cs_device_new_event(device, CS_EVENT_TIMES, &tuner->start, error) &&
              cs_device_new_event(device, CS_EVENT_TIMES, &tuner->stop, error);
    for (int step = 0; ok && step < plan->step_count; step++)
        ok = plan->steps[step].kind != CS_STEP_CONVOLUTION || choose_for_step(tuner, step, error);
    if (ok && tuner->timed && (!plan->settings.world || plan->settings.world->rank == 0))
        warn_of_last_resort(tuner);

    size_t needed = 0;
    for (int i = 0; i < tuner->choice_count; i++)
        needed = CS_MAX(needed, tuner->choices[i].engine.workspace_bytes);
    ok = ok && resize_workspace(tuner, needed, error);
    for (int step = 0; ok && step < plan->step_count; step++)
        ok = plan->steps[step].kind != CS_STEP_CONVOLUTION ||
             bind_step(tuner, &plan->steps[step], &tuner->bindings[step], error);
    return ok;
}

void cs_tuner_free(cs_tuner *tuner) {
    for (int step = 0; tuner->plan && step < tuner->plan->step_count; step++)
        cs_descriptor_free(&tuner->device->cudnn, &tuner->bindings[step]);
    for (int i = 0; i < tuner->choice_count; i++)
        cs_engine_free(&tuner->device->cudnn, &tuner->choices[i].engine);
    if (tuner->workspace)
        (void)tuner->device->api.cuMemFree(tuner->workspace);
    free(tuner->choices);
    free(tuner->choice_of_step);
    free((void *)tuner->bindings);
}

bool cs_tuner_convolve(const cs_tuner *tuner, int step, cs_error *error) {
    return execute(tuner, &tuner->choices[tuner->choice_of_step[step]].engine, tuner->bindings[step], error);
}
