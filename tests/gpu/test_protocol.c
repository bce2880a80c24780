// How the back end uses the driver, as the stand-in counts it.
#include "core/base/memory.h"
#include "core/net/partition.h"
#include "core/networks/network.h"
#include "gpu/cuda_backend.h"
#include "tests/gpu/standin/standin.h"
#include "tests/gpu/training.h"
#include "tests/infra/unit_test.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const cs_world *world;
    const standin_counts *counts;
} scene;

// What two further steps add to the counts.
static standin_counts count_steps(const scene *stage, const training_case *plan) {
    const cs_world *world = stage->world;
    cs_backend_settings settings = plan->settings;
    settings.training = true;
    settings.batch = 1;
    settings.world = world;
    settings.band_comm = world->comm;
    cs_graph graph;
    cs_error error;
    assert_true(cs_graph_build(&graph, &plan->network, plan->height, plan->width, &error));
    assert_true(plan->parts < 2 || cs_graph_partition(&graph, world->rank, plan->parts, &error));
    const long live = stage->counts->live_objects;
    cs_backend *backend = cs_cuda_backend_create(&graph, &settings, &error);
    assert_non_null(backend);
    cs_allocation sample = {0};
    assert_true(cs_memory_reserve(&sample, &backend->pinned,
                                  sizeof(float) * plan->network.channels * plan->height * plan->width,
                                  &error));
    void *zeros = memset(sample.data, 0, sample.bytes);

    const standin_counts before = *stage->counts;
    for (int step = 0; step < 2; step++)
        assert_true(backend->forward(backend, &(cs_input){zeros, zeros, 0}, 1, CS_TRAIN, &error) &&
                    backend->backward(backend, true, &error) && backend->reduce(backend, &error) &&
                    backend->update(backend, (cs_update){0.1, 1, 0}, &error));
    const standin_counts after = *stage->counts;
    cs_memory_release(&sample);
    backend->destroy(backend);
    assert_int_equal(stage->counts->live_objects, live);
    cs_graph_free(&graph);
    return (standin_counts){.waits = after.waits - before.waits,
                            .allocations = after.allocations - before.allocations,
                            .graph_launches = after.graph_launches - before.graph_launches,
                            .direct_launches = after.direct_launches - before.direct_launches,
                            .nccl_calls = after.nccl_calls - before.nccl_calls,
                            .last_engine = stage->counts->last_engine};
}

static void a_step_allocates_nothing_and_waits_only_for_its_upload(void **state) {
    const scene *stage = *state;
    training_case plan = training_tiramisu();
    plan.network.growth = 16;
    plan.network.batchnorm = true;
    plan.settings.dtype = CS_FLOAT16;
    for (plan.parts = 1; plan.parts <= stage->world->size; plan.parts++) {
        standin_counts counts = count_steps(stage, &plan);
        assert_int_equal(counts.allocations, 0);
        assert_int_equal(counts.waits, 2);
        // More than one bucket a step.
        assert_true(stage->world->size == 1 ? counts.nccl_calls == 0 : counts.nccl_calls > 2);
    }
}

static void a_lone_rank_replays_one_graph_a_phase(void **state) {
    training_case plan = training_tiramisu();
    standin_counts counts = count_steps(*state, &plan);
    assert_int_equal(counts.graph_launches, 2 * 3);
    assert_int_equal(counts.direct_launches, 2); // the kernel that takes the upload
    plan.settings.no_graphs = true;
    assert_int_equal(count_steps(*state, &plan).graph_launches, 0);
}

static int engine_when_slow(const scene *stage, const training_case *plan, int slow) {
    char text[] = {(char)('0' + slow), '\0'};
    setenv("STANDIN_SLOW_ENGINE", text, 1);
    int engine = count_steps(stage, plan).last_engine;
    unsetenv("STANDIN_SLOW_ENGINE");
    return engine;
}

static void a_lone_rank_takes_the_fastest_engine_unless_it_must_repeat(void **state) {
    training_case plan = training_tiramisu();
    plan.network = (cs_network){
        .channels = 1, .classes = 2, .stem = 1, .growth = 1, .filter_size = 1, .levels = 1, .blocks = {1}};
    plan.height = plan.width = 64;
    plan.settings.deterministic = false;
    assert_int_equal(engine_when_slow(*state, &plan, STANDIN_UNREPEATABLE_ENGINE), STANDIN_TENSOR_ENGINE);
    assert_int_equal(engine_when_slow(*state, &plan, STANDIN_TENSOR_ENGINE), STANDIN_UNREPEATABLE_ENGINE);
    plan.settings.deterministic = true;
    assert_int_equal(engine_when_slow(*state, &plan, STANDIN_PLAIN_ENGINE), STANDIN_PLAIN_ENGINE);
    plan.settings.dtype = CS_BFLOAT16;
    assert_int_equal(engine_when_slow(*state, &plan, STANDIN_TENSOR_ENGINE), STANDIN_TENSOR_ENGINE);
}

int main(void) {
    cs_world world;
    cs_error error;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(standin_tally) *tally = driver ? (__typeof__(tally))dlsym(driver, "standin_tally") : NULL;
    if (!cs_world_start(&world, &error) || !tally)
        return cs_world_finish(&world, cs_fail(&error, "this test needs the stand-in on LD_LIBRARY_PATH"),
                               &error);
    scene stage = {&world, tally()};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_step_allocates_nothing_and_waits_only_for_its_upload, &stage),
        cmocka_unit_test_prestate(a_lone_rank_replays_one_graph_a_phase, &stage),
        cmocka_unit_test_prestate(a_lone_rank_takes_the_fastest_engine_unless_it_must_repeat, &stage),
    };
    if (world.size > 1)
        cmocka_set_skip_filter("a_lone_rank*");
    bool passed = cmocka_run_group_tests(tests, NULL, NULL) == 0 || cs_fail(&error, "a test failed");
    return cs_world_finish(&world, passed, &error);
}
