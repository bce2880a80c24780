// The real cuDNN plans every convolution of every preset for an H100 that is only described to it.
#include "core/net/lower.h"
#include "core/net/partition.h"
#include "core/networks/network.h"
#include "gpu/engines.h"
#include "gpu/plan/plan.h"
#include "src/engine/check_cases.h"
#include "tests/infra/unit_test.h"

#include <string.h>

enum { HEIGHT = 768, WIDTH = 1152 };

// From NVIDIA's data sheet and programming guide.
static const char H100[] =
    "{\"deviceName\": \"NVIDIA H100 80GB HBM3\", \"deviceVer\": 900, \"driverVer\": 13000, \"cudaDeviceId\": "
    "0,"
    " \"pciDeviceId\": 0, \"isTccDriver\": 0, \"supportCoopLaunch\": 1, \"multiProcessorCount\": 132,"
    " \"warpSize\": 32, \"maxGridSize\": [2147483647, 65535, 65535], \"maxBlockSize\": [1024, 1024, 64],"
    " \"maxThreadsPerBlock\": 1024, \"maxThreadsPerSM\": 2048, \"maxCtasPerSM\": 32, \"regsPerBlock\": 65536,"
    " \"maxRegistersPerSM\": 65536, \"maxSharedMemoryPerBlock\": 49152,"
    " \"maxSharedMemoryPerBlockOptin\": 232448, \"reservedSharedMemoryPerBlock\": 1024,"
    " \"l2CacheSize\": 52428800, \"totalGlobalMem\": 85017493504, \"smClockRateKHz\": 1980000,"
    " \"memClockRateKHz\": 2619000}";

#ifdef __SANITIZE_ADDRESS__
// cuDNN never frees its cuBLASLt handles, and leaks in libraries that it has unloaded, which no suppression
// can name. The stand-in's tests check the same code of ours for leaks.
int __lsan_is_turned_off(void) {
    return 1;
}
#endif

static bool came_before(const cs_plan *plan, const cs_step *step) {
    for (const cs_step *other = plan->steps; other < step; other++)
        if (other->kind == CS_STEP_CONVOLUTION &&
            memcmp(&other->convolution.shape, &step->convolution.shape, sizeof(cs_convolution)) == 0)
            return true;
    return false;
}

// Repacking needs room for at least the smaller tensor. On a small tensor the partial sums of the filter's
// gradient may take as much, but they come in whole filters.
static bool could_repack(const cs_convolution *shape, size_t workspace_bytes) {
    size_t input = (size_t)shape->rows * shape->columns * shape->in_channels;
    size_t output =
        (size_t)cs_convolution_out_rows(shape) * cs_convolution_out_columns(shape) * shape->out_channels;
    size_t filter = sizeof(float) * shape->axes[CS_ROWS].kernel * shape->axes[CS_COLUMNS].kernel *
                    shape->in_channels * shape->out_channels;
    bool partial_sums = shape->direction == CS_WRITE_FILTER && workspace_bytes % filter < 1024;
    return shape->dtype != CS_FLOAT32 && !partial_sums &&
           workspace_bytes >= 2 * CS_MIN(input, output) * shape->samples;
}

// Returns the first engine's workspace.
static size_t check_convolution(const cs_cudnn *cudnn, const cs_plan *plan, const cs_step *step) {
    const cs_convolution *shape = &step->convolution.shape;
    const char *name = plan->graph->ops[step->op].name;
    cs_engine_list list;
    cs_error error;
    cudnnBackendDescriptor_t binding = NULL;
    if (!cs_engines_find(cudnn, shape, plan->settings.deterministic, CS_MAX_ENGINES, &list, &error) ||
        !cs_engine_bind(cudnn, &step->convolution.data, NULL, &binding, &error))
        fail_msg("%s: %s", name, error.message);
    cs_descriptor_free(cudnn, &binding);
    const size_t workspace = list.engines[0].workspace_bytes;
    const bool exact = shape->dtype == CS_FLOAT32 && plan->settings.deterministic;
    for (cs_engine *engine = list.engines; engine < list.engines + list.count; engine++) {
        if (engine->last_resort || engine->tensor_cores == exact ||
            could_repack(shape, engine->workspace_bytes))
            fail_msg("%s, direction %d: engine %d, %s tensor cores, %zu bytes", name, shape->direction,
                     (int)engine->index, engine->tensor_cores ? "with" : "without", engine->workspace_bytes);
        cs_engine_free(cudnn, engine);
    }
    return workspace;
}

static void check_network(const cs_cudnn *cudnn, const char *name, const cs_network *network, cs_dtype dtype,
                          bool deterministic, int height, int width) {
    cs_graph graph;
    cs_plan plan;
    cs_error error;
    cs_backend_settings settings = {
        .dtype = dtype, .batch = 1, .training = true, .deterministic = deterministic};
    assert_true(cs_graph_build(&graph, network, height, width, &error));
    assert_true(cs_plan_make(&plan, &graph, &settings, 132, &error));
    int shapes[3] = {0};
    size_t workspace = 0;
    for (const cs_step *step = plan.steps; step < plan.steps + plan.step_count; step++)
        if (step->kind == CS_STEP_CONVOLUTION && !came_before(&plan, step)) {
            size_t bytes = check_convolution(cudnn, &plan, step);
            workspace = CS_MAX(workspace, bytes);
            shapes[step->convolution.shape.direction]++;
        }
    assert_true(shapes[CS_WRITE_OUTPUT] > 0 && shapes[CS_WRITE_INPUT] > 0 && shapes[CS_WRITE_FILTER] > 0);
    printf("%-14s %-8s %-13s %3d shapes, %3d launches a step, %6.0f MiB planned, %4.0f MiB of workspace\n",
           name, cs_dtype_names[dtype], deterministic ? "deterministic" : "",
           shapes[0] + shapes[1] + shapes[2],
           plan.first_step[CS_PHASE_UPDATE + 1] - plan.first_step[CS_PHASE_FORWARD] - 2,
           (double)plan.bytes / 0x1p20, (double)workspace / 0x1p20);
    cs_plan_free(&plan);
    cs_graph_free(&graph);
}

static void every_preset_has_engines_in_every_precision(void **state) {
    for (int preset = 0; cs_preset_names[preset]; preset++)
        for (cs_dtype dtype = CS_FLOAT32; dtype <= CS_BFLOAT16; dtype++) {
            cs_network network = cs_preset_of(0, preset).network;
            check_network(*state, cs_preset_names[preset], &network, dtype, false, HEIGHT, WIDTH);
        }
}

static void so_have_the_unet_periodic_grids_and_deterministic_runs(void **state) {
    for (cs_dtype dtype = CS_FLOAT32; dtype <= CS_BFLOAT16; dtype++) {
        cs_network unet = cs_preset_of(1, 0).network, small = cs_preset_of(0, 2).network;
        check_network(*state, "U-Net", &unet, dtype, false, HEIGHT, WIDTH);
        small.periodic = true;
        check_network(*state, "small, periodic", &small, dtype, true, 721, 1441);
    }
}

// Some of these, such as depthwise filters, have no use for tensor cores.
static void every_kind_of_convolution_has_an_engine(void **state) {
    int grouped = 0, dilated = 0, strided = 0;
    for (const cs_check_case *check = cs_check_cases; check->name; check++)
        for (cs_dtype dtype = CS_FLOAT32;
             check->operation && strstr(check->operation, "convolution") && dtype <= CS_BFLOAT16; dtype++) {
            cs_definition definition;
            cs_graph graph;
            cs_plan plan;
            cs_error error;
            assert_true(cs_check_case_define(check, &definition, &error));
            assert_true(cs_lower(&graph, &definition, 193, 287, &error));
            assert_true(cs_plan_make(&plan, &graph,
                                     &(cs_backend_settings){.dtype = dtype, .batch = 2, .training = true},
                                     132, &error));
            for (const cs_step *step = plan.steps; step < plan.steps + plan.step_count; step++) {
                if (step->kind != CS_STEP_CONVOLUTION || strcmp(graph.ops[step->op].name, "subject") != 0 ||
                    came_before(&plan, step))
                    continue;
                const cs_convolution *shape = &step->convolution.shape;
                for (int deterministic = 0; deterministic < 2; deterministic++) {
                    cs_engine_list list;
                    if (!cs_engines_find(*state, shape, deterministic, 1, &list, &error))
                        fail_msg("%s, %s: %s", check->name, cs_dtype_names[dtype], error.message);
                    cs_engine_free(*state, list.engines);
                }
                grouped += shape->groups > 1;
                dilated += shape->axes[CS_COLUMNS].dilation > 1;
                strided += shape->axes[CS_ROWS].stride > 1;
            }
            cs_plan_free(&plan);
            cs_graph_free(&graph);
            cs_definition_free(&definition);
        }
    assert_true(grouped > 0 && dilated > 0 && strided > 0);
}

// At the benchmark's batch, and in a band of a grid that needs padding. Depthwise filters need no tensor
// cores.
static void deeplab_and_cgnet_have_engines(void **state) {
    const struct {
        const char *name;
        int batch, height, parts;
    } cases[] = {
        {"deeplab", 8, HEIGHT, 1}, {"deeplab", 1, 721, 2}, {"cgnet", 8, HEIGHT, 1}, {"cgnet", 1, 721, 2}};
    for (int i = 0; i < CS_COUNT(cases); i++) {
        const cs_network network = cs_preset_of(cs_network_kind(cases[i].name), 0).network;
        const cs_backend_settings settings = {
            .dtype = CS_BFLOAT16, .batch = cases[i].batch, .training = true};
        cs_graph graph;
        cs_plan plan;
        cs_error error;
        assert_true(cs_graph_build(&graph, &network, cases[i].height, WIDTH, &error) &&
                    cs_graph_partition(&graph, 0, cases[i].parts, &error));
        assert_true(cs_plan_make(&plan, &graph, &settings, 132, &error));
        int shapes = 0, depthwise = 0;
        for (const cs_step *step = plan.steps; step < plan.steps + plan.step_count; step++) {
            if (step->kind != CS_STEP_CONVOLUTION || came_before(&plan, step))
                continue;
            const cs_convolution *shape = &step->convolution.shape;
            cs_engine_list list;
            if (!cs_engines_find(*state, shape, false, 1, &list, &error))
                fail_msg("%s: %s", graph.ops[step->op].name, error.message);
            if (list.engines->last_resort || (shape->groups == 1 && !list.engines->tensor_cores))
                fail_msg("%s, direction %d, has only a slow engine", graph.ops[step->op].name,
                         shape->direction);
            cs_engine_free(*state, list.engines);
            shapes++;
            depthwise += shape->groups > 1;
        }
        assert_true(depthwise > 0 && shapes > depthwise);
        printf("%s, batch %d: %d shapes, of which %d depthwise, %.0f MiB planned\n", cases[i].name,
               cases[i].batch, shapes, depthwise, (double)plan.bytes / 0x1p20);
        cs_plan_free(&plan);
        cs_graph_free(&graph);
    }
}

static void tensors_beyond_2_to_the_31_values_keep_their_tensor_cores(void **state) {
    cs_graph graph;
    cs_plan plan;
    cs_error error;
    cs_network wide = cs_preset_of(0, 1).network;
    wide.batchnorm = true;
    const cs_backend_settings settings = {.dtype = CS_BFLOAT16, .batch = 13, .training = true};
    assert_true(cs_graph_build(&graph, &wide, HEIGHT, WIDTH, &error));
    assert_true(cs_plan_make(&plan, &graph, &settings, 132, &error));
    int accumulating = 0;
    for (const cs_step *step = plan.steps; step < plan.steps + plan.step_count; step++)
        if (step->kind == CS_STEP_CONVOLUTION && !came_before(&plan, step)) {
            check_convolution(*state, &plan, step);
            accumulating += step->convolution.shape.accumulates;
        }
    assert_int_equal(plan.samples, 13);
    assert_true(accumulating > 0);
    cs_plan_free(&plan);
    cs_graph_free(&graph);
}

static void a_band_convolves_while_its_halo_travels(void **state) {
    cs_graph graph;
    cs_plan plan;
    cs_error error;
    cs_network network = cs_preset_of(0, 2).network;
    cs_backend_settings settings = {.dtype = CS_BFLOAT16, .batch = 1, .training = true};
    assert_true(cs_graph_build(&graph, &network, HEIGHT, WIDTH, &error));
    assert_true(cs_graph_partition(&graph, 1, 3, &error));
    assert_true(cs_plan_make(&plan, &graph, &settings, 132, &error));
    int overlapped = 0;
    for (const cs_step *step = plan.steps; step < plan.steps + plan.step_count; step++) {
        if (step->kind == CS_STEP_CONVOLUTION && !came_before(&plan, step))
            check_convolution(*state, &plan, step);
        if (step->kind == CS_STEP_HALO_START && graph.ops[step->op + 1].kind == CS_OP_CONVOLUTION) {
            assert_int_equal(step[1].kind, CS_STEP_CONVOLUTION);
            overlapped++;
        }
    }
    // Nine blocks in three phases, and the stem, whose input has no gradient, in two.
    assert_int_equal(overlapped, 9 * 3 + 2);
    cs_plan_free(&plan);
    cs_graph_free(&graph);
}

int main(void) {
    cs_cudnn cudnn = {0};
    cs_error error;
    if (!cs_cudnn_load(&cudnn.api, &error) || cudnn.api.cudnnGetVersion() < 90800) {
        printf("SKIP: this needs cuDNN 9.8 or later\n");
        return 77;
    }
    if (!cs_cudnn_describe_device(&cudnn, H100, &error)) {
        cs_error_print(&error);
        return 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(every_preset_has_engines_in_every_precision, &cudnn),
        cmocka_unit_test_prestate(so_have_the_unet_periodic_grids_and_deterministic_runs, &cudnn),
        cmocka_unit_test_prestate(every_kind_of_convolution_has_an_engine, &cudnn),
        cmocka_unit_test_prestate(deeplab_and_cgnet_have_engines, &cudnn),
        cmocka_unit_test_prestate(tensors_beyond_2_to_the_31_values_keep_their_tensor_cores, &cudnn),
        cmocka_unit_test_prestate(a_band_convolves_while_its_halo_travels, &cudnn),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    cs_descriptor_free(&cudnn, &cudnn.described_device);
    return failed != 0;
}
