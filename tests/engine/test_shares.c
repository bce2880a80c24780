// Threads win spare shares of a stage as they come free, and that must not show in any result.
#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/networks/network.h"
#include "cpu/tuned/cpu.h"
#include "cpu/tuned/tiling.h"
#include "tests/engine/checks.h"

#include <omp.h>

enum { HEIGHT = 150, WIDTH = 170, PIXELS = HEIGHT * WIDTH, CLASSES = 3 };

static void shares_cover_the_tiles_and_keep_their_gradients_apart(void **state) {
    (void)state;
    cs_random random = {.key = 1};
    int with_spares = 0;
    for (int trial = 0; trial < 500; trial++) {
        cs_stage stage = {
            .backward = trial % 2, .kernel = 1 + 2 * (trial % 3), .dilation = 1 + trial % 7 / 5};
        stage.rows = 1 + (int)cs_random_below(&random, 800);
        stage.columns = 1 + (int)cs_random_below(&random, 800);
        stage.source.count = 1 + (int)cs_random_below(&random, 12);
        cs_stage_plane planes[12] = {0};
        planes[stage.source.count - 1].place = (stage.source.count - 1) * CS_PLANE;
        stage.source.planes = planes;
        stage.tile = stage.kernel == 1 ? 1 : stage.kernel == 3 && trial % 4 < 2 ? 6 : 4;
        stage.target.count = 1 + (int)cs_random_below(&random, 12);
        const int threads = 1 + (int)cs_random_below(&random, 40);
        const cs_tiling tiling = cs_tiling_of(&stage, threads, 3 + trial / 2 % 2);
        assert_in_range(tiling.team, 1, threads);
        assert_int_equal(cs_share_start(&tiling, 0), 0);
        assert_int_equal(cs_share_start(&tiling, tiling.shares), tiling.tiles);
        with_spares += tiling.shares > tiling.team;
        for (int share = 0; share < tiling.shares; share++) {
            assert_true(cs_share_start(&tiling, share) < cs_share_start(&tiling, share + 1));
            if (!stage.backward)
                continue;
            const size_t at = cs_share_gradient(&tiling, share, tiling.scratch);
            assert_in_range(at % tiling.scratch, tiling.filter_gradients,
                            tiling.scratch - tiling.filter_floats);
            assert_in_range(at / tiling.scratch, 0, tiling.team - 1);
            for (int other = 0; other < share; other++)
                assert_true(llabs((long long)(at - cs_share_gradient(&tiling, other, tiling.scratch))) >=
                            (long long)tiling.filter_floats);
        }
    }
    assert_in_range(with_spares, 250, 500);
}

typedef struct {
    float logits[CLASSES * PIXELS], gradient[];
} outcome;

static outcome *run_passes(cs_backend *backend) {
    static float fields[PIXELS];
    static uint8_t labels[PIXELS];
    cs_random random = {.key = 2};
    for (int i = 0; i < PIXELS; i++) {
        fields[i] = (float)cs_random_uniform(&random);
        labels[i] = (uint8_t)cs_random_below(&random, CLASSES);
    }
    outcome *result = cs_alloc(1, sizeof *result + backend->graph->parameter_floats * sizeof(float));
    cs_definition_initialise(&backend->graph->definition, 0, result->gradient);
    cs_error error;
    must(backend->write_slot(backend, CS_SLOT_PARAMETERS, result->gradient, &error));
    must(backend->forward(backend, &(cs_input){fields, labels, 0}, 1, CS_TRAIN, &error));
    must(backend->read_logits(backend, 0, result->logits, &error));
    must(backend->backward(backend, true, &error) && backend->reduce(backend, &error));
    must(backend->read_slot(backend, CS_SLOT_GRADIENT, result->gradient, &error));
    return result;
}

// Without parallel regions the members run one after another, and the first wins every spare share.
static void who_wins_a_share_changes_no_bit(void **state) {
    (void)state;
    const cs_network network = {.channels = 1,
                                .classes = CLASSES,
                                .stem = 4,
                                .growth = 4,
                                .filter_size = 3,
                                .levels = 2,
                                .blocks = {2, 1}};
    const cs_backend_settings settings = {.batch = 1, .training = true, .loss.kind = CS_LOSS_CE};
    cs_graph graph = {0};
    cs_error error;
    must(cs_graph_build(&graph, &network, HEIGHT, WIDTH, &error));
    omp_set_num_threads(3);
    outcome *results[2];
    for (int levels = 0; levels < 2; levels++) {
        omp_set_max_active_levels(levels);
        cs_backend *backend =
            cs_cpu_backend_create_with(&graph, &settings, &cs_portable_kernels, true, &error);
        must(backend);
        results[levels] = run_passes(backend);
        backend->destroy(backend);
    }
    assert_memory_equal(results[0]->logits, results[1]->logits, sizeof results[0]->logits);
    for (const cs_parameter *parameter = graph.parameters;
         parameter < graph.parameters + graph.parameter_count; parameter++)
        if (parameter->rank == 4) // the biases' sums follow the number of threads that run
            assert_memory_equal(results[0]->gradient + parameter->offset,
                                results[1]->gradient + parameter->offset, parameter->count * sizeof(float));
    free(results[0]);
    free(results[1]);
    cs_graph_free(&graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_cover_the_tiles_and_keep_their_gradients_apart),
        cmocka_unit_test(who_wins_a_share_changes_no_bit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
