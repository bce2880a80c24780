// What a training step promises: the same bits every time, no allocation, the loss scale, gradient lag.
#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/net/update_rule.h"
#include "core/networks/network.h"
#include "cpu/tuned/cpu.h"
#include "tests/engine/checks.h"

#include <omp.h>
#include <stdatomic.h>
#include <string.h>

enum { HEIGHT = 18, WIDTH = 22, PIXELS = HEIGHT * WIDTH, CHANNELS = 3 };

// The linker sends the project's own allocations through these.
static atomic_int allocations;
// NOLINTBEGIN(bugprone-reserved-identifier)
int __real_posix_memalign(void **block, size_t alignment, size_t bytes);
void *__real_realloc(void *block, size_t bytes);

int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes) {
    allocations++;
    return __real_posix_memalign(block, alignment, bytes);
}

void *__wrap_realloc(void *block, size_t bytes) {
    allocations++;
    return __real_realloc(block, bytes);
}
// NOLINTEND(bugprone-reserved-identifier)

typedef struct {
    cs_graph graph;
    float fields[CHANNELS * PIXELS], *start;
    uint8_t labels[PIXELS];
    float *results[2];
    size_t bytes;
} scene;

static int set_up(void **state) {
    scene *made = *state = cs_alloc(1, sizeof *made);
    cs_network network = {.channels = CHANNELS,
                          .classes = 3,
                          .stem = 8,
                          .growth = 6,
                          .filter_size = 3,
                          .levels = 2,
                          .blocks = {2, 2},
                          .dropout = 0.2};
    cs_error error;
    must(cs_graph_build(&made->graph, &network, HEIGHT, WIDTH, &error));
    made->bytes = made->graph.parameter_floats * sizeof(float);
    made->start = cs_alloc(made->bytes, 1);
    made->results[0] = cs_alloc(made->bytes, 1);
    made->results[1] = cs_alloc(made->bytes, 1);
    cs_definition_initialise(&made->graph.definition, 0, made->start);
    cs_random random = {0};
    for (int i = 0; i < CHANNELS * PIXELS; i++)
        made->fields[i] = (float)cs_random_uniform(&random);
    for (int i = 0; i < PIXELS; i++)
        made->labels[i] = (uint8_t)(3 * made->fields[i]);
    return 0;
}

static int tear_down(void **state) {
    scene *made = *state;
    cs_graph_free(&made->graph);
    free(made->start);
    free(made->results[0]);
    free(made->results[1]);
    free(made);
    return 0;
}

static cs_backend *start(const scene *given, cs_backend_settings settings) {
    settings.batch = 1;
    settings.training = true;
    settings.loss.kind = CS_LOSS_CE;
    cs_error error;
    cs_backend *backend = cs_cpu_backend_create(&given->graph, &settings, &error);
    must(backend && backend->write_slot(backend, CS_SLOT_PARAMETERS, given->start, &error));
    return backend;
}

// Returns the last step's loss, and leaves the parameters in `result`.
static double train(const scene *given, cs_backend *backend, int steps, float *result) {
    cs_error error;
    cs_score score = {0};
    for (int step = 0; step < steps; step++) {
        score = (cs_score){0};
        must(backend->forward(backend, &(cs_input){given->fields, given->labels, step}, 1, CS_TRAIN, &error));
        must(backend->backward(backend, true, &error) && backend->reduce(backend, &error));
        must(backend->update(backend, (cs_update){0.01, 1, 0}, &error) &&
             backend->take_score(backend, &score, &error));
    }
    must(backend->read_slot(backend, CS_SLOT_PARAMETERS, result, &error));
    return score.loss_sum;
}

static void runs_repeat_bit_for_bit_without_allocating(void **state) {
    const scene *given = *state;
    omp_set_num_threads(2);
    for (int run = 0; run < 2; run++) {
        int before = allocations;
        cs_backend *backend = start(given, (cs_backend_settings){.optimizer = {CS_ADAM, true}});
        assert_true(allocations > before);
        before = allocations;
        train(given, backend, 3, given->results[run]);
        assert_int_equal(allocations, before);
        backend->destroy(backend);
    }
    omp_set_num_threads(1);
    assert_memory_equal(given->results[0], given->results[1], given->bytes);
    assert_memory_not_equal(given->results[0], given->start, given->bytes);
}

static void every_precision_learns(void **state) {
    const scene *given = *state;
    for (cs_dtype dtype = CS_FLOAT32; dtype <= CS_BFLOAT16; dtype++) {
        cs_backend *backend = start(given, (cs_backend_settings){.dtype = dtype, .optimizer = {CS_ADAM}});
        double first = train(given, backend, 1, given->results[dtype != CS_FLOAT32]);
        if (dtype != CS_FLOAT32)
            assert_memory_not_equal(given->results[0], given->results[1], given->bytes);
        assert_true(train(given, backend, 80, given->results[1]) < first / 2);
        backend->destroy(backend);
    }
}

static void an_overflow_skips_the_update_and_halves_the_scale(void **state) {
    const scene *given = *state;
    cs_backend *backend = start(given, (cs_backend_settings){.dtype = CS_FLOAT16, .optimizer = {CS_ADAM}});
    cs_error error;
    cs_optimizer_progress progress = {.loss_scale = 0x1p30};
    must(backend->write_progress(backend, &progress, &error));
    train(given, backend, 2, given->results[0]);
    must(backend->read_progress(backend, &progress, &error));
    assert_true(progress.loss_scale == 0x1p28 && progress.skipped == 2 && progress.updates == 0);
    assert_memory_equal(given->results[0], given->start, given->bytes);

    progress = (cs_optimizer_progress){.loss_scale = 256, .clean_updates = CS_LOSS_SCALE_PATIENCE - 1};
    must(backend->write_progress(backend, &progress, &error));
    assert_true(isfinite(train(given, backend, 2, given->results[0])));
    must(backend->read_progress(backend, &progress, &error));
    assert_true(progress.loss_scale == 512 && progress.skipped == 0 && progress.updates == 2);
    backend->destroy(backend);
}

static void a_lagged_gradient_arrives_one_step_late(void **state) {
    const scene *given = *state;
    for (int lag = 0; lag < 2; lag++) {
        cs_backend *backend =
            start(given, (cs_backend_settings){.gradient_lag = lag, .optimizer = {CS_ADAM, true}});
        train(given, backend, 1 + lag, given->results[lag]);
        backend->destroy(backend);
    }
    assert_memory_equal(given->results[0], given->results[1], given->bytes);
}

static void a_nan_reaches_the_loss(void **state) {
    scene *given = *state;
    given->start[cs_definition_find(&given->graph.definition, "stem/weight")->offset] = NAN;
    cs_backend *backend = start(given, (cs_backend_settings){0});
    assert_true(isnan(train(given, backend, 1, given->results[0])));
    backend->destroy(backend);
}

#define WITH_SCENE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_SCENE(runs_repeat_bit_for_bit_without_allocating),
        WITH_SCENE(every_precision_learns),
        WITH_SCENE(an_overflow_skips_the_update_and_halves_the_scale),
        WITH_SCENE(a_lagged_gradient_arrives_one_step_late),
        WITH_SCENE(a_nan_reaches_the_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
