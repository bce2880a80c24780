#include "tests/gpu/training.h"

#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/net/lower.h"
#include "core/net/partition.h"
#include "core/networks/network.h"

#include "tests/engine/random_graph.h"
#include <stdlib.h>
#include <string.h>

#define MUST(call) ((call) ? (void)0 : cs_abort(&run->error))

typedef struct {
    cs_backend_factory *create;
    const training_case *plan;
    cs_graph graph;
    cs_backend_settings settings;
    cs_backend *backend;
    int group, groups;
    cs_error error;
} session;

training_case training_tiramisu(void) {
    return (training_case){.network = {.channels = 3,
                                       .classes = 3,
                                       .stem = 10,
                                       .growth = 6,
                                       .filter_size = 3,
                                       .levels = 3,
                                       .blocks = {2, 1, 3},
                                       .dropout = 0.2},
                           .height = 19,
                           .width = 13,
                           .samples = 3,
                           .steps = 3,
                           .settings = {.dtype = CS_FLOAT32,
                                        .deterministic = true,
                                        .loss = {CS_LOSS_CE_DICE, {0.2F, 0.5F, 0.3F}},
                                        .optimizer = {.kind = CS_MOMENTUM, .weight_decay = 1e-3}}};
}

training_case training_unet(void) {
    training_case plan = training_tiramisu();
    plan.network.kind = 1;
    plan.network.stem = 5;
    plan.network.blocks[2] = 1;
    return plan;
}

static bool build_graph(session *run, const training_case *plan) {
    return plan->definition
               ? cs_lower(&run->graph, plan->definition, plan->height, plan->width, &run->error)
               : cs_graph_build(&run->graph, &plan->network, plan->height, plan->width, &run->error);
}

// Every channel is held far from ReLU's corner, where rounding alone could flip a gradient.
static void draw_parameters(const cs_graph *graph, float *parameters) {
    cs_definition_initialise(&graph->definition, 7, parameters);
    for (const cs_layer *layer = graph->layers; layer < graph->layers + graph->layer_count; layer++) {
        const bool normalised = layer->gamma != CS_NONE;
        if (!graph->tensors[layer->output].activated || (!normalised && layer->bias == CS_NONE))
            continue;
        const cs_parameter *gain = &graph->parameters[normalised ? layer->gamma : layer->weight];
        const cs_parameter *shift = &graph->parameters[normalised ? layer->beta : layer->bias];
        for (size_t i = 0; i < gain->count; i++)
            parameters[gain->offset + i] *= 0.1F;
        for (size_t i = 0; i < shift->count; i++)
            parameters[shift->offset + i] = i % 5 == 3 ? -1 : 1;
    }
}

// This band's rows of a sample, whose values depend on their place in the whole of it.
static cs_input draw_sample(const cs_graph *graph, uint64_t key) {
    const cs_tensor *tensor = &graph->tensors[graph->input];
    const size_t pixels = (size_t)tensor->own_rows * tensor->width;
    float *fields = cs_alloc(pixels * tensor->channels, sizeof *fields);
    uint8_t *labels = cs_alloc(pixels, 1);
    for (size_t i = 0; i < pixels; i++) {
        cs_random random = {.key = cs_random_key(key, (size_t)tensor->first_own_row * tensor->width + i)};
        for (int c = 0; c < tensor->channels; c++)
            fields[c * pixels + i] = (float)(2 * cs_random_uniform(&random) - 1);
        int label = (int)cs_random_below(&random, 2 * graph->classes);
        labels[i] = label < graph->classes ? label : label > graph->classes ? 1 : CS_UNLABELLED;
    }
    return (cs_input){fields, labels, key};
}

static void free_sample(cs_input sample) {
    free((void *)sample.fields);
    free((void *)sample.labels);
}

static void take_step(session *run, int step) {
    cs_backend *backend = run->backend;
    const int samples = step == 2 ? 1 : run->plan->samples;
    cs_input *inputs = cs_alloc(samples, sizeof *inputs);
    int count = 0;
    for (int sample = run->group; sample < samples; sample += run->groups)
        inputs[count++] = draw_sample(&run->graph, cs_random_key(step, sample));
    // Every other step goes one sample at a time where that is allowed, which leaves passes part empty.
    const int most = step % 2 || run->graph.normalises ? backend->pass_samples : 1;
    for (int first = 0; first < count; first += most) {
        int taken = CS_MIN(most, count - first);
        MUST(backend->forward(backend, inputs + first, taken, CS_TRAIN, &run->error));
        for (int i = first; i < first + taken; i++)
            free_sample(inputs[i]);
        MUST(backend->backward(backend, first + taken == count, &run->error));
    }
    free(inputs);
    MUST(backend->reduce(backend, &run->error) &&
         backend->update(backend, (cs_update){0.03 / step, samples, 1.0F / (float)step}, &run->error));
}

static void restart(session *run, cs_score *score) {
    cs_backend *old = run->backend, *fresh = run->create(&run->graph, &run->settings, &run->error);
    MUST(fresh);
    float *values = cs_alloc(run->graph.parameter_floats, sizeof *values);
    for (cs_slot slot = 0; slot < CS_SLOTS; slot++)
        MUST(slot == CS_SLOT_GRADIENT || !cs_slot_floats(&run->graph, &run->settings, slot) ||
             (old->read_slot(old, slot, values, &run->error) &&
              fresh->write_slot(fresh, slot, values, &run->error)));
    cs_optimizer_progress progress;
    MUST(old->read_progress(old, &progress, &run->error) &&
         fresh->write_progress(fresh, &progress, &run->error));
    MUST(old->take_score(old, score, &run->error));
    free(values);
    old->destroy(old);
    run->backend = fresh;
}

static void train(session *run, training_outcome *outcome) {
    cs_backend *backend = run->backend = run->create(&run->graph, &run->settings, &run->error);
    MUST(backend && backend->write_slot(backend, CS_SLOT_PARAMETERS, outcome->start, &run->error));
    if (run->plan->loss_scale > 0)
        MUST(backend->write_progress(backend, &(cs_optimizer_progress){.loss_scale = run->plan->loss_scale},
                                     &run->error));
    for (int step = 1; step <= run->plan->steps; step++) {
        take_step(run, step);
        if (step == run->plan->restart_after)
            restart(run, &outcome->score);
    }
    backend = run->backend;
    MUST(backend->read_slot(backend, CS_SLOT_PARAMETERS, outcome->parameters, &run->error) &&
         backend->read_progress(backend, &outcome->progress, &run->error) &&
         backend->take_score(backend, &outcome->score, &run->error) && backend->finish(backend, &run->error));
    // The average then stands for the weights, as it does in a saved model.
    MUST(!run->settings.averages ||
         backend->read_slot(backend, CS_SLOT_AVERAGE, outcome->parameters, &run->error));
    memcpy(outcome->description, backend->description, sizeof outcome->description);
    backend->destroy(backend);
}

static void predict(session *run, training_outcome *outcome) {
    const cs_tensor *tensor = &run->graph.tensors[run->graph.logits];
    const size_t own = (size_t)tensor->own_rows * tensor->width,
                 whole = (size_t)tensor->height * tensor->width;
    run->settings.training = false;
    run->settings.batch = 1;
    cs_backend *backend = run->create(&run->graph, &run->settings, &run->error);
    cs_input sample = draw_sample(&run->graph, 99), unlabelled = {sample.fields, NULL, 0};
    float *logits = cs_alloc(own * tensor->channels, sizeof *logits);
    MUST(backend && backend->write_slot(backend, CS_SLOT_PARAMETERS, outcome->parameters, &run->error) &&
         backend->forward(backend, &unlabelled, 1, CS_EVALUATE, &run->error) &&
         backend->read_logits(backend, 0, logits, &run->error) &&
         backend->take_score(backend, &outcome->score, &run->error));
    outcome->logits = cs_alloc(whole * tensor->channels, sizeof *logits);
    for (int c = 0; c < tensor->channels; c++)
        memcpy(outcome->logits + c * whole + (size_t)tensor->first_own_row * tensor->width, logits + c * own,
               own * sizeof *logits);
    if (run->graph.parts > 1)
        cs_allreduce(outcome->logits, whole * tensor->channels, MPI_FLOAT, MPI_SUM, run->settings.band_comm);
    free(logits);
    free_sample(sample);
    backend->destroy(backend);
}

training_outcome training_run(cs_backend_factory *create, const training_case *plan, const cs_world *world) {
    const int parts = world ? CS_MAX(plan->parts, 1) : 1, rank = world ? world->rank : 0;
    session storage = {create, plan, .settings = plan->settings, .group = rank / parts,
                       .groups = world ? world->size / parts : 1};
    session *run = &storage;
    MUST(build_graph(run, plan) && cs_graph_partition(&run->graph, rank % parts, parts, &run->error));
    run->settings.batch = CS_CEIL_DIV(plan->samples, run->groups);
    run->settings.training = true;
    run->settings.world = world;
    if (parts > 1)
        MPI_Comm_split(world->comm, run->group, rank, &run->settings.band_comm);

    training_outcome outcome = {.start = cs_alloc(run->graph.parameter_floats, sizeof(float)),
                                .parameters = cs_alloc(run->graph.parameter_floats, sizeof(float))};
    draw_parameters(&run->graph, outcome.start);
    train(run, &outcome);
    predict(run, &outcome);
    if (world) {
        cs_allreduce(&outcome.score.loss_sum, 1, MPI_DOUBLE, MPI_SUM, world->comm);
        cs_allreduce(&outcome.score.samples, 1, MPI_INT64_T, MPI_SUM, world->comm);
        cs_allreduce(outcome.score.confusion, CS_MAX_CLASSES * CS_MAX_CLASSES, MPI_INT64_T, MPI_SUM,
                     world->comm);
    }
    if (parts > 1)
        MPI_Comm_free(&run->settings.band_comm);
    cs_graph_free(&run->graph);
    return outcome;
}

void training_free(training_outcome *outcome) {
    free(outcome->start);
    free(outcome->parameters);
    free(outcome->logits);
}

static void compare_number(cs_deviation *worst, double value, double expected, const char *name) {
    cs_deviation_add(worst, &(float){(float)value}, &(float){(float)expected}, 1, 0, "the", name);
}

// A near tie may move a pixel to another column of the confusion matrix, but never to another row.
static void compare_counts(cs_deviation *worst, const training_outcome *tested,
                           const training_outcome *expected) {
    compare_number(worst, tested->score.loss_sum, expected->score.loss_sum, "loss");
    compare_number(worst, (double)tested->score.samples, (double)expected->score.samples, "samples");
    for (int label = 0; label < CS_MAX_CLASSES; label++) {
        int64_t difference = 0;
        for (int c = 0; c < CS_MAX_CLASSES; c++)
            difference += tested->score.confusion[label][c] - expected->score.confusion[label][c];
        compare_number(worst, (double)difference, 0, "confusion");
    }
    const cs_optimizer_progress *a = &tested->progress, *b = &expected->progress;
    bool differs = a->updates != b->updates || a->skipped != b->skipped || a->loss_scale != b->loss_scale ||
                   a->clean_updates != b->clean_updates || a->lagged_samples != b->lagged_samples;
    compare_number(worst, differs, 0, "optimiser's progress");
}

cs_deviation training_compare(const training_case *plan, const training_outcome *tested,
                              const training_outcome *expected) {
    session storage, *run = &storage;
    MUST(build_graph(run, plan));
    const cs_graph *graph = &run->graph;
    cs_deviation worst = {0};
    float *changes = cs_alloc(2 * graph->parameter_floats, sizeof *changes);
    double whole_change = 0;
    for (size_t at = 0; plan->definition && at < graph->trainable_floats; at++)
        whole_change = hypot(whole_change, expected->parameters[at] - expected->start[at]);
    for (const cs_parameter *parameter = graph->parameters;
         parameter < graph->parameters + graph->parameter_count; parameter++) {
        double squares = 0;
        for (size_t i = 0, at = parameter->offset; i < parameter->count; i++, at++) {
            changes[i] = tested->parameters[at] - tested->start[at];
            changes[parameter->count + i] = expected->parameters[at] - expected->start[at];
            squares += (double)expected->start[at] * expected->start[at];
        }
        // The floor covers the parameters' own last bits, and parameters that start at 0 and hardly move.
        cs_deviation_add(&worst, changes, changes + parameter->count, parameter->count,
                         2e-3 * sqrt(squares) + 1e-5 + RANDOM_GRADIENT_FLOOR * whole_change, "the change of",
                         parameter->name);
    }
    cs_deviation_add(&worst, tested->logits, expected->logits,
                     (size_t)plan->height * plan->width * graph->classes, 0, "the", "logits");
    compare_counts(&worst, tested, expected);
    free(changes);
    cs_graph_free(&run->graph);
    return worst;
}
