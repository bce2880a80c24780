#include "src/train/runner.h"

#include "core/net/lower.h"
#include "core/net/partition.h"
#include "src/engine/select.h"
#include "src/engine/self_check.h"

#include <string.h>

bool cs_runner_create(cs_runner *runner, const cs_placement *placement, const cs_definition *definition,
                      int height, int width, cs_backend_settings settings, cs_error *error) {
    *runner = (cs_runner){.observer = placement->observer};
    cs_graph *graph = &runner->graph;
    bool ok = cs_lower(graph, definition, height, width, error) &&
              cs_graph_partition(graph, placement->band.rank, placement->band.size, error);
    if (!cs_world_agree(placement->world, ok, error))
        return false;
    runner->first_row = graph->tensors[graph->input].first_own_row;
    runner->rows = graph->tensors[graph->input].own_rows;

    settings.band_comm = placement->band.comm;
    cs_backend *backend = runner->backend = cs_backend_create(graph, &settings, error);
    ok = backend != NULL;
    if (ok && settings.training && !settings.plan_only && backend->settings.kind == CS_BACKEND_CUDA)
        ok = cs_self_check(cs_backend_create, &backend->settings, true, NULL, error);
    return cs_world_agree(placement->world, ok, error);
}

void cs_runner_free(cs_runner *runner) {
    if (runner->backend)
        runner->backend->destroy(runner->backend);
    cs_graph_free(&runner->graph);
    memset(runner, 0, sizeof *runner);
}

#define CALL(runner, function, ...)                                                                          \
    do {                                                                                                     \
        cs_error failure;                                                                                    \
        if (!(runner)->backend->function((runner)->backend, ##__VA_ARGS__, &failure))                        \
            cs_abort(&failure);                                                                              \
    } while (0)

void cs_runner_write(cs_runner *runner, cs_slot slot, const float *values) {
    CALL(runner, write_slot, slot, values);
}

void cs_runner_read(cs_runner *runner, cs_slot slot, float *values) {
    CALL(runner, read_slot, slot, values);
}

void cs_runner_write_progress(cs_runner *runner, const cs_optimizer_progress *progress) {
    CALL(runner, write_progress, progress);
}

cs_optimizer_progress cs_runner_read_progress(cs_runner *runner) {
    cs_optimizer_progress progress;
    CALL(runner, read_progress, &progress);
    return progress;
}

void cs_runner_forward(cs_runner *runner, const cs_input *samples, int count, cs_mode mode) {
    cs_region region = cs_region_begin(runner->observer, CS_REGION_FORWARD, 0, NULL);
    CALL(runner, forward, samples, count, mode);
    cs_region_end(&region);
}

void cs_runner_backward(cs_runner *runner, bool last_pass) {
    cs_region region = cs_region_begin(runner->observer, CS_REGION_BACKWARD, 0, NULL);
    CALL(runner, backward, last_pass);
    cs_region_end(&region);
}

void cs_runner_reduce(cs_runner *runner) {
    CALL(runner, reduce);
}

void cs_runner_update(cs_runner *runner, cs_update update) {
    cs_region region = cs_region_begin(runner->observer, CS_REGION_OPTIMIZER, 0, NULL);
    CALL(runner, update, update);
    cs_region_end(&region);
}

void cs_runner_take_score(cs_runner *runner, cs_score *score) {
    CALL(runner, take_score, score);
}

void cs_runner_close_score(cs_runner *runner) {
    CALL(runner, close_score);
}

void cs_runner_read_classes(cs_runner *runner, int sample, uint8_t *classes) {
    CALL(runner, read_classes, sample, classes);
}

void cs_runner_finish(cs_runner *runner) {
    CALL(runner, finish);
}
