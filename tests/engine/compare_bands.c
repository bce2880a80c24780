// Under mpiexec: one sample split over all ranks must give the unsplit logits, score and gradient.
#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/net/lower.h"
#include "core/net/partition.h"
#include "core/networks/network.h"
#include "src/engine/trial.h"
#include "tests/engine/backends.h"
#include "tests/engine/random_graph.h"

#include <stdlib.h>
#include <string.h>

enum {
    CHANNELS = RANDOM_CHANNELS,
    CLASSES = RANDOM_CLASSES,
    BATCH = 2,
    RANDOM_CASES = 60,
    SPECIAL_CASES = 15,
    STRIDED_CASES = 8
};

typedef struct {
    int kind, filter_size, height, width;
    bool batchnorm, periodic;
    cs_loss_kind loss;
    int backend;
} band_case;

static const band_case cases[] = {
    {0, 3, 23, 9, false, false, CS_LOSS_WEIGHTED, 0}, {0, 3, 17, 7, true, true, CS_LOSS_JACCARD, 1},
    {0, 5, 21, 10, false, true, CS_LOSS_CE_DICE, 1},  {0, 3, 183, 6, false, false, CS_LOSS_FOCAL, 1},
    {0, 5, 190, 5, false, true, CS_LOSS_CE, 1},       {0, 3, 19, 8, false, true, CS_LOSS_CE, 2},
    {1, 3, 27, 9, false, true, CS_LOSS_WEIGHTED, 1},  {1, 3, 18, 11, true, false, CS_LOSS_JACCARD, 0},
};

typedef struct {
    cs_graph graph;
    float *logits, *gradient, *parameters; // the logits are the first sample's
    cs_score score;
} outcome;

// A value depends on its place in the whole sample, so every band draws the same one.
static void draw_band(const cs_tensor *band, int sample, float *fields, uint8_t *labels) {
    size_t pixels = (size_t)band->own_rows * band->width;
    for (size_t pixel = 0; pixel < pixels; pixel++) {
        cs_random random = {.key = cs_random_key(sample, (size_t)band->first_own_row * band->width + pixel)};
        labels[pixel] = (uint8_t)cs_random_below(&random, CLASSES);
        for (int c = 0; c < CHANNELS; c++)
            fields[c * pixels + pixel] = (float)cs_random_uniform(&random);
    }
}

static bool run_batch(cs_backend *backend, outcome *result, cs_error *error) {
    const cs_tensor *band = &result->graph.tensors[result->graph.input];
    size_t pixels = (size_t)band->own_rows * band->width;
    float *fields = cs_alloc(BATCH * CHANNELS * pixels, sizeof *fields);
    uint8_t *labels = cs_alloc(BATCH, pixels);
    cs_input inputs[BATCH];
    for (int i = 0; i < BATCH; i++) {
        draw_band(band, i, fields + i * CHANNELS * pixels, labels + i * pixels);
        inputs[i] = (cs_input){fields + i * CHANNELS * pixels, labels + i * pixels, i};
    }
    bool ok = backend->write_slot(backend, CS_SLOT_PARAMETERS, result->parameters, error);
    for (int first = 0; ok && first < BATCH; first += backend->pass_samples)
        ok = backend->forward(backend, inputs + first, backend->pass_samples, CS_TRAIN, error) &&
             (first > 0 || backend->read_logits(backend, 0, result->logits, error)) &&
             backend->backward(backend, first + backend->pass_samples == BATCH, error);
    free(fields);
    free(labels);
    return ok && backend->reduce(backend, error) && backend->take_score(backend, &result->score, error) &&
           backend->read_slot(backend, CS_SLOT_GRADIENT, result->gradient, error) &&
           backend->read_slot(backend, CS_SLOT_PARAMETERS, result->parameters, error);
}

static bool define(const band_case *check, random_graph *subject, cs_error *error) {
    cs_network network = {.kind = check->kind,
                          .channels = CHANNELS,
                          .classes = CLASSES,
                          .stem = 4,
                          .growth = 3,
                          .filter_size = check->filter_size,
                          .levels = 3,
                          .blocks = {2, 1, 3},
                          .batchnorm = check->batchnorm,
                          .periodic = check->periodic,
                          .dropout = 0.2};
    *subject = (random_graph){.height = check->height, .width = check->width};
    return cs_network_define(&subject->definition, &network, error);
}

// Unsplit if `world` is NULL.
static bool compute(const band_case *check, const random_graph *subject, const cs_world *world,
                    outcome *result, cs_error *error) {
    if (!cs_lower(&result->graph, &subject->definition, subject->height, subject->width, error) ||
        (world && !cs_graph_partition(&result->graph, world->rank, world->size, error)))
        return false;
    result->logits = cs_alloc((size_t)subject->height * subject->width, CLASSES * sizeof(float));
    result->gradient = cs_alloc(result->graph.parameter_floats, sizeof(float));
    result->parameters = cs_alloc(result->graph.parameter_floats, sizeof(float));
    cs_definition_initialise(&result->graph.definition, 1, result->parameters);
    for (size_t i = 0; i < result->graph.parameter_floats; i++) // or sums of dead inputs sit on ReLU's corner
        result->parameters[i] += 0.02F;
    cs_backend_settings settings = {.batch = BATCH,
                                    .training = true,
                                    .loss = {check->loss, {0.2F, 0.5F, 0.3F}},
                                    .world = world,
                                    .band_comm = MPI_COMM_WORLD};
    cs_backend *backend = test_backends[check->backend].create(&result->graph, &settings, error);
    bool ok = backend && run_batch(backend, result, error);
    if (backend)
        backend->destroy(backend);
    return ok;
}

static bool compare(const outcome *whole, outcome *split, double gradient_floor, const cs_world *world,
                    cs_error *error) {
    double squares = 0;
    for (size_t i = 0; i < whole->graph.trainable_floats; i++)
        squares += (double)whole->gradient[i] * whole->gradient[i];
    cs_deviation worst = {0};
    const cs_tensor *band = &split->graph.tensors[split->graph.logits];
    size_t pixels = (size_t)band->own_rows * band->width;
    for (int c = 0; c < CLASSES; c++)
        cs_deviation_add(&worst, split->logits + c * pixels,
                         whole->logits + ((size_t)c * band->height + band->first_own_row) * band->width,
                         pixels, 0, "the", "logits");
    for (const cs_parameter *parameter = whole->graph.parameters;
         parameter < whole->graph.parameters + whole->graph.parameter_count; parameter++)
        cs_deviation_add(&worst,
                         (parameter->trainable ? split->gradient : split->parameters) + parameter->offset,
                         (parameter->trainable ? whole->gradient : whole->parameters) + parameter->offset,
                         parameter->count, 1e-5 + gradient_floor * sqrt(squares),
                         "the gradient or statistics of", parameter->name);
    cs_allreduce(&split->score.loss_sum, 1, MPI_DOUBLE, MPI_SUM, world->comm);
    cs_allreduce(split->score.confusion, CS_MAX_CLASSES * CS_MAX_CLASSES, MPI_INT64_T, MPI_SUM, world->comm);
    cs_deviation_add(&worst, &(float){(float)split->score.loss_sum}, &(float){(float)whole->score.loss_sum},
                     1, 0, "the", "loss");
    if (memcmp(split->score.confusion, whole->score.confusion, sizeof whole->score.confusion) != 0)
        return cs_fail(error, "the confusion matrices differ");
    if (world->rank == 0)
        printf("agreed to %.1e\n", worst.error);
    return worst.error <= 1e-4 || cs_fail(error, "%.1e in %s", worst.error, worst.where);
}

int main(void) {
    cs_world world;
    cs_error error;
    bool ok = cs_world_start(&world, &error);
    for (int i = 0; ok && i < CS_COUNT(cases) + RANDOM_CASES + SPECIAL_CASES + STRIDED_CASES; i++) {
        const bool special = i >= CS_COUNT(cases) + RANDOM_CASES;
        const bool strided = i >= CS_COUNT(cases) + RANDOM_CASES + SPECIAL_CASES;
        const int family = strided ? STRIDED_SEEDS : special ? SPECIAL_SEEDS : (i % 4 == 1) * FUSABLE_SEEDS;
        const bool drawn = i >= CS_COUNT(cases);
        const band_case check = drawn ? (band_case){.loss = i % 5, .backend = special ? 1 : i % 3} : cases[i];
        random_graph subject =
            drawn ? draw_graph(1000 * world.size + i + family, world.size) : (random_graph){0};
        outcome outcomes[2] = {0};
        ok = (drawn || define(&check, &subject, &error)) &&
             compute(&check, &subject, NULL, &outcomes[0], &error) &&
             compute(&check, &subject, &world, &outcomes[1], &error) &&
             compare(&outcomes[0], &outcomes[1], drawn ? RANDOM_GRADIENT_FLOOR : 0, &world, &error);
        cs_definition_free(&subject.definition);
        if (!ok)
            cs_error_prefix(&error, "case %d", i);
        ok = cs_world_agree(&world, ok, &error);
        for (outcome *result = outcomes; result < outcomes + 2; result++) {
            cs_graph_free(&result->graph);
            free(result->logits);
            free(result->gradient);
            free(result->parameters);
        }
    }
    return cs_world_finish(&world, ok, &error);
}
