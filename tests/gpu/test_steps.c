// The GPU back end against the reference, on whichever driver is found: a real one, or the stand-in.
// An argument picks tests by a pattern such as '*float32*'.
#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/base/region.h"
#include "core/networks/network.h"
#include "cpu/reference/reference.h"
#include "gpu/cuda_backend.h"
#include "src/engine/self_check.h"
#include "tests/engine/random_graph.h"
#include "tests/gpu/training.h"
#include "tests/infra/unit_test.h"

#include <stdlib.h>

static void check_table(cs_dtype dtype, bool deterministic) {
    cs_backend_settings settings = {.kind = CS_BACKEND_CUDA, .dtype = dtype, .deterministic = deterministic};
    cs_error error;
    if (!cs_self_check(cs_cuda_backend_create, &settings, false, stdout, &error))
        fail_msg("%s", error.message);
}

// Prints its time, which on a GPU includes loading cuDNN's code if nothing ran before it.
static void the_brief_check_passes(void **state) {
    (void)state;
    cs_backend_settings settings = {.kind = CS_BACKEND_CUDA, .dtype = CS_DTYPE_AUTO};
    cs_error error;
    double start = cs_now();
    if (!cs_self_check(cs_cuda_backend_create, &settings, true, NULL, &error))
        fail_msg("%s", error.message);
    printf("The brief self-check took %.2f s\n", cs_now() - start);
}

static void operations_agree_in_float32(void **state) {
    (void)state;
    check_table(CS_FLOAT32, true);
}

static void operations_agree_in_tf32(void **state) {
    (void)state;
    check_table(CS_FLOAT32, false);
}

static void operations_agree_in_float16(void **state) {
    (void)state;
    check_table(CS_FLOAT16, false);
}

static void operations_agree_in_bfloat16(void **state) {
    (void)state;
    check_table(CS_BFLOAT16, false);
}

// Returns the GPU's progress.
static cs_optimizer_progress expect_agreement(const training_case *plan, double tolerance) {
    training_outcome tested = training_run(cs_cuda_backend_create, plan, NULL);
    training_outcome expected = training_run(cs_reference_backend_create, plan, NULL);
    cs_deviation worst = training_compare(plan, &tested, &expected);
    training_free(&tested);
    training_free(&expected);
    if (!(worst.error <= tolerance))
        fail_msg("%s is off by %.1e on %d x %d", worst.where, worst.error, plan->height, plan->width);
    return tested.progress;
}

static void random_networks_train_as_the_reference(void **state) {
    (void)state;
    for (int seed = 0; seed < 24; seed++) {
        cs_random random = {.key = (uint64_t)seed};
        training_case plan = seed % 3 ? training_tiramisu() : training_unet();
        cs_network *network = &plan.network;
        plan.height = 1 + (int)cs_random_below(&random, 12);
        plan.width = 1 + (int)cs_random_below(&random, 14);
        network->levels = 1 + (int)cs_random_below(&random, 3);
        for (int level = 0; level < network->levels; level++)
            network->blocks[level] = 1 + (int)cs_random_below(&random, 3);
        network->channels = 1 + (int)cs_random_below(&random, 17);
        network->classes = 2 + (int)cs_random_below(&random, 9);
        network->stem = 1 + (int)cs_random_below(&random, 9);
        network->growth = 1 + (int)cs_random_below(&random, 10);
        network->filter_size = 1 + 2 * (int)cs_random_below(&random, 3);
        network->periodic = cs_random_below(&random, 2);
        network->batchnorm = cs_random_below(&random, 2);
        plan.settings.loss.kind = (cs_loss_kind)cs_random_below(&random, 5);
        plan.settings.gradient_lag = (int)cs_random_below(&random, 2);
        plan.settings.no_graphs = cs_random_below(&random, 2);
        plan.settings.averages = seed % 2;
        printf("seed %d\n", seed);
        expect_agreement(&plan, 1e-4);
    }
}

static void random_graphs_agree_with_the_reference(void **state) {
    (void)state;
    random_tally tally = {0};
    for (long seed = 0; seed < random_graph_count(100); seed++) {
        const cs_backend_settings settings = {
            .kind = CS_BACKEND_CUDA, .dtype = random_precision(seed), .deterministic = true};
        try_random_graph(cs_cuda_backend_create, settings, seed, &tally);
    }
    assert_true(random_graphs_passed(&tally));
}

// The own convolutions are for 16 bits, but only float32 shows a small fault. The grids take several tiles.
static void fused_filters_agree_with_the_reference(void **state) {
    (void)state;
    setenv("CLIMSEG_GPU_FUSION", "1", 1);
    for (int seed = 0; seed < 6; seed++) {
        training_case plan = seed == 5 ? training_unet() : training_tiramisu();
        plan.height = 7 + 3 * seed;
        plan.width = 30 + 7 * seed;
        plan.samples = plan.steps = 2;
        plan.network.periodic = seed % 2;
        plan.network.stem = seed == 5 ? 5 : 3 + 8 * seed;
        plan.network.growth = 16 - 3 * seed;
        plan.network.blocks[0] = 3;
        expect_agreement(&plan, 1e-4);
    }
    random_tally tally = {0};
    const cs_backend_settings settings = {
        .kind = CS_BACKEND_CUDA, .dtype = CS_FLOAT32, .deterministic = true};
    for (long seed = 0; seed < random_graph_count(100); seed++)
        if (random_precision(seed) == CS_FLOAT32) // the test above fuses the others
            try_random_graph(cs_cuda_backend_create, settings, seed, &tally);
    assert_true(random_graphs_passed(&tally));
}

static int forget_fusion(void **state) {
    (void)state;
    return unsetenv("CLIMSEG_GPU_FUSION");
}

static void the_longest_dense_block_trains_as_the_reference(void **state) {
    (void)state;
    training_case plan = training_tiramisu();
    plan.network.levels = 2;
    plan.network.growth = plan.samples = plan.steps = 1;
    plan.network.blocks[0] = CS_MAX_BLOCK_LAYERS;
    plan.height = plan.width = 3;
    expect_agreement(&plan, 1e-4);
}

static void presets_train_as_the_reference(void **state) {
    (void)state;
    for (int preset = 0; cs_preset_names[preset]; preset++) {
        training_case plan = training_tiramisu();
        plan.network = cs_preset_of(0, preset).network;
        plan.height = 3;
        plan.width = 5;
        plan.samples = plan.steps = 1;
        expect_agreement(&plan, 1e-4);
    }
}

// Rows longer than a block's stretch, and more channels than a block's threads hold.
static void long_rows_and_wide_tensors_are_tiled(void **state) {
    (void)state;
    training_case plan = training_tiramisu();
    plan.samples = plan.steps = 1;
    plan.network.levels = 2;
    plan.network.periodic = true;
    plan.height = 2;
    plan.width = 1100;
    expect_agreement(&plan, 1e-4);
    plan.width = 61;
    plan.network.filter_size = 1;
    plan.network.stem = 267;
    for (int batchnorm = 0; batchnorm < 2; batchnorm++) {
        plan.network.batchnorm = batchnorm;
        expect_agreement(&plan, 1e-4);
    }
}

// On 19 x 13 pixels a sample of 16-bit values does not end on cuDNN's alignment.
static void large_tensors_are_convolved_a_few_samples_at_a_time(void **state) {
    (void)state;
    training_case plan = training_tiramisu();
    plan.network.batchnorm = true;
    plan.samples = 5;
    plan.settings.most_tensor_values = 12000;
    expect_agreement(&plan, 1e-4);
    plan.settings.dtype = CS_FLOAT16;
    plan.steps = 1;
    expect_agreement(&plan, 2e-2);
}

static void a_lag_works_with_lamb_and_clipping(void **state) {
    (void)state;
    training_case plan = training_tiramisu();
    plan.settings.gradient_lag = 1;
    plan.settings.optimizer = (cs_optimizer){.kind = CS_LAMB, .weight_decay = 0.1, .clip_norm = 1e-5};
    assert_int_equal(expect_agreement(&plan, 1e-4).updates, plan.steps - 1);
}

static void float16_skips_steps_that_overflow(void **state) {
    (void)state;
    for (int lag = 0; lag < 2; lag++) {
        training_case plan = training_tiramisu();
        plan.settings.dtype = CS_FLOAT16;
        plan.settings.gradient_lag = lag;
        plan.loss_scale = 0x1p40;
        cs_optimizer_progress progress = expect_agreement(&plan, 2e-2);
        assert_int_equal(progress.skipped, plan.steps);
        assert_true(progress.loss_scale == 0x1p40 / (1 << plan.steps));

        // From a scale that is just too large, training must find its way down and go on.
        plan.height = plan.width = 5;
        plan.loss_scale = 0x1p20;
        plan.steps = 10;
        training_outcome outcome = training_run(cs_cuda_backend_create, &plan, NULL);
        assert_true(outcome.progress.skipped > 0 && outcome.progress.updates > 0);
        assert_int_equal(outcome.progress.skipped + outcome.progress.updates + lag, plan.steps);
        assert_true(isfinite(outcome.score.loss_sum) && isfinite(outcome.logits[0]));
        training_free(&outcome);
    }
}

static void deterministic_runs_repeat_and_resume_exactly(void **state) {
    (void)state;
    for (cs_dtype dtype = CS_FLOAT32; dtype <= CS_BFLOAT16; dtype++) {
        training_case plan = training_tiramisu();
        plan.network.batchnorm = dtype == CS_FLOAT16;
        plan.settings.dtype = dtype;
        plan.settings.gradient_lag = dtype != CS_FLOAT32;
        plan.settings.optimizer = (cs_optimizer){.kind = CS_ADAM, .larc = true};
        training_outcome unbroken = training_run(cs_cuda_backend_create, &plan, NULL);
        plan.restart_after = 2;
        plan.settings.no_graphs = true;
        training_outcome resumed = training_run(cs_cuda_backend_create, &plan, NULL);
        assert_true(training_compare(&plan, &resumed, &unbroken).error == 0);
        training_free(&unbroken);
        training_free(&resumed);
    }
}

static void the_clock_tells_when_the_work_ran(void **state) {
    (void)state;
    training_case plan = training_tiramisu();
    cs_graph graph;
    cs_error error;
    assert_true(cs_graph_build(&graph, &plan.network, plan.height, plan.width, &error));
    cs_backend *backend = cs_cuda_backend_create(&graph, &plan.settings, &error);
    assert_non_null(backend);
    const struct cs_device_clock *clock = backend->clock;
    float *fields = cs_alloc((size_t)plan.height * plan.width, plan.network.channels * sizeof *fields);

    double before = cs_now(), start, end;
    clock->mark(clock->context, 0);
    assert_true(backend->forward(backend, &(cs_input){.fields = fields}, 1, CS_EVALUATE, &error));
    clock->mark(clock->context, CS_DEVICE_CLOCK_SLOTS - 1);
    assert_true(clock->read(clock->context, CS_DEVICE_CLOCK_SLOTS - 1, true, &end));
    assert_true(clock->read(clock->context, 0, false, &start));
    // The margin is for a process that loses its core between reading the two clocks.
    assert_true(before - 5 < start && start < end && end < cs_now() + 5);
    free(fields);
    backend->destroy(backend);
    cs_graph_free(&graph);
}

int main(int argc, char **argv) {
    cs_error why_not;
    if (!cs_cuda_usable(NULL, &why_not)) {
        printf("SKIP: %s\n", why_not.message);
        return 77;
    }
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_brief_check_passes),
        cmocka_unit_test(operations_agree_in_float32),
        cmocka_unit_test(operations_agree_in_tf32),
        cmocka_unit_test(operations_agree_in_float16),
        cmocka_unit_test(operations_agree_in_bfloat16),
        cmocka_unit_test(random_networks_train_as_the_reference),
        cmocka_unit_test(random_graphs_agree_with_the_reference),
        cmocka_unit_test_teardown(fused_filters_agree_with_the_reference, forget_fusion),
        cmocka_unit_test(the_longest_dense_block_trains_as_the_reference),
        cmocka_unit_test(presets_train_as_the_reference),
        cmocka_unit_test(long_rows_and_wide_tensors_are_tiled),
        cmocka_unit_test(large_tensors_are_convolved_a_few_samples_at_a_time),
        cmocka_unit_test(a_lag_works_with_lamb_and_clipping),
        cmocka_unit_test(float16_skips_steps_that_overflow),
        cmocka_unit_test(deterministic_runs_repeat_and_resume_exactly),
        cmocka_unit_test(the_clock_tells_when_the_work_ran),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
