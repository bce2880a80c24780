// The table of operations on every host back end, and seeded random networks against the reference.
#include "core/base/random.h"
#include "core/networks/network.h"
#include "cpu/reference/reference.h"
#include "cpu/tuned/cpu.h"
#include "src/engine/self_check.h"
#include "src/engine/trial.h"
#include "tests/engine/backends.h"
#include "tests/engine/checks.h"
#include "tests/engine/random_graph.h"

#include <omp.h>
#include <string.h>

static void table_passes_with_all_kernels(void **state) {
    (void)state;
    cs_error error;
    for (int i = 1; i < TEST_BACKENDS; i++) {
        omp_set_num_threads(1 + i % 2);
        print_message("%s\n", test_backends[i].name);
        must(cs_self_check(test_backends[i].create, &(cs_backend_settings){0}, false, stdout, &error));
    }
}

static void table_passes_in_16_bits(void **state) {
    (void)state;
    cs_error error;
    omp_set_num_threads(1);
    must(cs_self_check(cs_cpu_backend_create, &(cs_backend_settings){.dtype = CS_FLOAT16}, false, stdout,
                       &error));
    must(cs_self_check(cs_cpu_backend_create, &(cs_backend_settings){.dtype = CS_BFLOAT16}, false, stdout,
                       &error));
}

static bool (*true_read_slot)(cs_backend *, cs_slot, float *, cs_error *);
static float fault;

static bool faulty_read_slot(cs_backend *self, cs_slot slot, float *values, cs_error *error) {
    bool ok = true_read_slot(self, slot, values, error);
    if (slot == CS_SLOT_GRADIENT)
        values[self->graph->parameters[self->graph->layers[self->graph->layer_count - 1].bias].offset] *=
            fault;
    return ok;
}

static cs_backend *create_faulty(const cs_graph *graph, const cs_backend_settings *settings,
                                 cs_error *error) {
    cs_backend *backend = cs_cpu_backend_create(graph, settings, error);
    true_read_slot = backend->read_slot;
    backend->read_slot = faulty_read_slot;
    return backend;
}

static void one_wrong_value_fails_the_table(void **state) {
    (void)state;
    const float faults[] = {NAN, INFINITY, 1.01F};
    for (int i = 0; i < CS_COUNT(faults); i++) {
        fault = faults[i];
        cs_error error;
        assert_false(cs_self_check(create_faulty, &(cs_backend_settings){0}, true, NULL, &error));
        assert_non_null(strstr(error.message, "the gradient of head/bias"));
    }
}

static void compare_with_reference(const test_backend *tested, const cs_network *network, int height,
                                   int width, int batch, uint64_t seed) {
    cs_error error;
    cs_graph graph;
    must(cs_graph_build(&graph, network, height, width, &error));
    cs_backend_settings settings = {.batch = batch, .training = true, .loss = {seed % 5, {0.2F, 0.5F, 0.3F}}};
    cs_backend *backend = tested->create(&graph, &settings, &error);
    cs_backend *reference = cs_reference_backend_create(&graph, &settings, &error);
    cs_deviation worst = {0};
    must(backend && reference && cs_trial_compare(backend, reference, seed, &worst, &error));
    require(worst.error <= 1e-4, "%s, seed %d, %d x %d: %.1e in %s", tested->name, (int)seed, height, width,
            worst.error, worst.where);
    backend->destroy(backend);
    reference->destroy(reference);
    cs_graph_free(&graph);
}

// The thread counts matter: they decide how a stage is cut into groups and shares.
static void random_networks_agree(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 32; seed++) {
        cs_random random = {.key = seed};
        cs_network network = {.kind = seed % 8 >= 6, .classes = 3, .dropout = 0.3};
        network.channels = 1 + (int)cs_random_below(&random, 18);
        network.stem = 1 + (int)cs_random_below(&random, network.kind ? 6 : 20);
        network.growth = 1 + (int)cs_random_below(&random, 18);
        network.filter_size = 1 + 2 * (int)cs_random_below(&random, 3);
        network.levels = 1 + (int)cs_random_below(&random, 3);
        network.periodic = cs_random_below(&random, 2);
        for (int i = 0; i < network.levels; i++)
            network.blocks[i] = 1 + (int)cs_random_below(&random, 2);
        int height = 1 + (int)cs_random_below(&random, 13), width = 1 + (int)cs_random_below(&random, 13);
        omp_set_num_threads(1 + (int)(seed % 3));
        compare_with_reference(&test_backends[1 + seed % (TEST_BACKENDS - 1)], &network, height, width,
                               1 + seed % 2, seed);
    }
}

static void compare_family(long first_seed, long usual_count, bool all_precisions) {
    random_tally tally = {0};
    for (long seed = 0; seed < random_graph_count(usual_count); seed++) {
        omp_set_num_threads(1 + (int)(seed % 3));
        try_random_graph(test_backends[1 + seed / 2 % (TEST_BACKENDS - 1)].create,
                         (cs_backend_settings){.dtype = all_precisions ? random_precision(seed) : CS_FLOAT32},
                         first_seed + seed, &tally);
    }
    assert_true(random_graphs_passed(&tally));
}

static void random_graphs_agree(void **state) {
    (void)state;
    compare_family(0, 240, true);
}

static void fusable_graphs_agree(void **state) {
    (void)state;
    compare_family(FUSABLE_SEEDS, 160, false);
}

static void special_layers_agree(void **state) {
    (void)state;
    compare_family(SPECIAL_SEEDS, 160, false);
}

static void strided_layers_agree(void **state) {
    (void)state;
    compare_family(STRIDED_SEEDS, 64, false);
}

static void the_longest_dense_block_agrees(void **state) {
    (void)state;
    const cs_network network = {.channels = 1,
                                .classes = 3,
                                .stem = 2,
                                .growth = 1,
                                .filter_size = 3,
                                .levels = 2,
                                .blocks = {CS_MAX_BLOCK_LAYERS, 1},
                                .dropout = 0.3};
    compare_with_reference(&test_backends[1], &network, 4, 5, 1, 0);
}

// Cheap for the reference on a large grid.
static const cs_network slim_network = {.channels = 1,
                                        .classes = 3,
                                        .stem = 2,
                                        .growth = 1,
                                        .filter_size = 3,
                                        .levels = 1,
                                        .blocks = {1},
                                        .dropout = 0.3};

// Wide enough that the filters are taken in several rounds of groups, and tall enough for several strips.
static void large_layers_agree(void **state) {
    (void)state;
    cs_network network = {.channels = 130,
                          .classes = 3,
                          .stem = 200,
                          .growth = 2,
                          .filter_size = 5,
                          .levels = 1,
                          .blocks = {1},
                          .dropout = 0.3};
    omp_set_num_threads(1);
    compare_with_reference(&test_backends[1], &network, 3, 3, 1, 0);
    compare_with_reference(&test_backends[2], &slim_network, 131, 257, 1, 0);
}

// Large enough for spare shares in both directions.
static void shared_sweeps_agree(void **state) {
    (void)state;
    omp_set_num_threads(3);
    compare_with_reference(&test_backends[1], &slim_network, 131, 157, 1, 0);
}

// Large enough for tiles of 6, also in two slices of sources, and to be written past the cache.
static void large_maps_agree(void **state) {
    (void)state;
    cs_network network = slim_network;
    omp_set_num_threads(2);
    compare_with_reference(&test_backends[1], &network, 571, 580, 1, 0);
    cs_network deep = slim_network;
    deep.stem = 215;
    compare_with_reference(&test_backends[1], &deep, 100, 101, 1, 0);
    network.periodic = true;
    network.blocks[0] = 2;
    for (int i = 3; i < TEST_BACKENDS; i++)
        compare_with_reference(&test_backends[i], &network, 203, 200 + i, 1, i);
}

// Large enough that a transposed convolution of few channels goes strip by strip.
static void strips_agree(void **state) {
    (void)state;
    cs_network network = slim_network;
    network.levels = 2;
    network.blocks[1] = 1;
    compare_with_reference(&test_backends[1], &network, 641, 640, 1, 0);
}

int main(int argc, char **argv) {
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    setenv("CLIMSEG_POISON_BUFFERS", "1", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(table_passes_with_all_kernels),
        cmocka_unit_test(table_passes_in_16_bits),
        cmocka_unit_test(one_wrong_value_fails_the_table),
        cmocka_unit_test(random_networks_agree),
        cmocka_unit_test(random_graphs_agree),
        cmocka_unit_test(fusable_graphs_agree),
        cmocka_unit_test(special_layers_agree),
        cmocka_unit_test(strided_layers_agree),
        cmocka_unit_test(the_longest_dense_block_agrees),
        cmocka_unit_test(large_layers_agree),
        cmocka_unit_test(shared_sweeps_agree),
        cmocka_unit_test(large_maps_agree),
        cmocka_unit_test(strips_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
