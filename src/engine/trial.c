#include "src/engine/trial.h"

#include "core/base/memory.h"
#include "core/base/random.h"

#include <stdlib.h>
#include <string.h>

enum { TESTED, REFERENCE, SIDES };

typedef struct {
    const cs_graph *graph;
    cs_backend *backends[SIDES];
    cs_random random;
    int samples;
    size_t pixels, logit_count; // of one sample
    float *fields, *parameters;
    uint8_t *labels;
    cs_input *inputs;
    float *logits[SIDES], *slots[SIDES];
    cs_deviation *worst;
} trial;

void cs_deviation_add(cs_deviation *worst, const float *values, const float *expected, size_t count,
                      double floor, const char *what, const char *name) {
    double difference = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        difference += ((double)values[i] - expected[i]) * ((double)values[i] - expected[i]);
        size += (double)expected[i] * expected[i];
    }
    double error = difference == 0 ? 0 : sqrt(difference) / (sqrt(size) + floor);
    error = isnan(error) ? INFINITY : error;
    if (error >= worst->error) {
        worst->error = error;
        snprintf(worst->where, sizeof worst->where, "%s %s", what, name);
    }
}

static float spread(trial *run) {
    return (float)(2 * cs_random_uniform(&run->random) - 1);
}

static void draw_samples(trial *run) {
    size_t field_count = run->graph->channels * run->pixels;
    for (size_t i = 0; i < run->samples * field_count; i++)
        run->fields[i] = spread(run);
    // Unequal classes keep the biases' gradients from being sums that nearly cancel.
    for (size_t i = 0; i < run->samples * run->pixels; i++)
        run->labels[i] = i % 11 == 5 ? CS_UNLABELLED
                         : i % 3     ? (uint8_t)cs_random_below(&run->random, run->graph->classes)
                                     : 1;
    for (int i = 0; i < run->samples; i++)
        run->inputs[i] = (cs_input){run->fields + i * field_count, run->labels + i * run->pixels,
                                    cs_random_bits(&run->random)};
}

static void draw_parameter(trial *run, int index, float centre, float radius) {
    for (size_t i = 0; index != CS_NONE && i < run->graph->parameters[index].count; i++)
        run->parameters[run->graph->parameters[index].offset + i] = centre + radius * spread(run);
}

// Whether ReLU or its like is applied to it.
static bool meets_corner(const cs_graph *graph, int tensor) {
    bool meets = graph->tensors[tensor].activated;
    for (const cs_primitive *use = graph->primitives; use < graph->primitives + graph->primitive_count; use++)
        meets |= use->function == CS_CHOOSE && use->operands[0].index == tensor;
    return meets;
}

// A value within rounding of ReLU's corner may fall on either side, and the gradient jumps with it. So for
// gradients the parameters are `steady`: each channel is held far from the corner, most on and some off,
// and it is dropout that opens and closes single pixels.
static void draw_parameters(trial *run, bool steady) {
    const cs_graph *graph = run->graph;
    for (const cs_op *op = graph->ops; op < graph->ops + graph->op_count; op++)
        for (int j = 0; j < op->layers; j++) {
            const cs_layer *layer = &graph->layers[op->first_layer + j];
            bool held = steady && meets_corner(graph, layer->output), normalised = layer->gamma != CS_NONE;
            float unit_gain = sqrtf(3.0F / (float)(layer->in_channels * cs_op_taps(op)) * (float)op->groups);
            draw_parameter(run, layer->weight, 0, unit_gain * (held && !normalised ? 0.12F : 1));
            draw_parameter(run, layer->bias, 0, 0.2F);
            draw_parameter(run, layer->gamma, held ? 0.14F : 1, 0.02F);
            draw_parameter(run, layer->beta, 0, 0.2F);
            draw_parameter(run, layer->mean, 0, 0.2F);
            draw_parameter(run, layer->variance, 1, 0.2F);
            const int shift = normalised ? layer->beta : layer->bias;
            for (int c = 0; held && shift != CS_NONE && c < layer->out_channels; c++)
                run->parameters[graph->parameters[shift].offset + c] = c % 5 == 3 ? -1 : 1;
        }
    for (const cs_primitive *use = graph->primitives; use < graph->primitives + graph->primitive_count; use++)
        for (int i = 0; i < use->operand_count; i++)
            if (use->operands[i].kind == CS_PARAMETER)
                draw_parameter(run, use->operands[i].index, 0.5F, 0.3F);
}

static bool run_passes(trial *run, int side, cs_mode mode, bool backward, cs_error *error) {
    cs_backend *backend = run->backends[side];
    for (int first = 0; first < run->samples; first += backend->pass_samples) {
        int count = CS_MIN(backend->pass_samples, run->samples - first);
        if (!backend->forward(backend, run->inputs + first, count, mode, error))
            return false;
        for (int i = 0; i < count; i++)
            if (!backend->read_logits(backend, i, run->logits[side] + (first + i) * run->logit_count, error))
                return false;
        if (backward && !backend->backward(backend, first + count == run->samples, error))
            return false;
    }
    return !backward || backend->reduce(backend, error);
}

// The confusion matrix must follow exactly from the back end's own logits.
static void compare_confusion(trial *run, const cs_score *score, const char *pass) {
    float counted[CS_MAX_CLASSES][CS_MAX_CLASSES] = {{0}}, reported[CS_MAX_CLASSES][CS_MAX_CLASSES];
    for (size_t i = 0; i < run->samples * run->pixels; i++) {
        const float *logits = run->logits[TESTED] + i / run->pixels * run->logit_count + i % run->pixels;
        int best = 0;
        for (int c = 1; c < run->graph->classes; c++)
            best = logits[c * run->pixels] > logits[best * run->pixels] ? c : best;
        if (run->labels[i] != CS_UNLABELLED)
            counted[run->labels[i]][best]++;
    }
    for (int label = 0; label < CS_MAX_CLASSES; label++)
        for (int c = 0; c < CS_MAX_CLASSES; c++)
            reported[label][c] = (float)score->confusion[label][c];
    for (int label = 0; label < CS_MAX_CLASSES; label++)
        cs_deviation_add(run->worst, reported[label], counted[label], CS_MAX_CLASSES, 0, "the confusion in",
                         pass);
}

static bool compare_passes(trial *run, cs_mode mode, bool backward, cs_error *error) {
    const char *pass = mode == CS_TRAIN ? "training" : "evaluation";
    cs_score scores[SIDES] = {0};
    float losses[SIDES];
    for (int side = 0; side < SIDES; side++) {
        cs_backend *backend = run->backends[side];
        if (!backend->write_slot(backend, CS_SLOT_PARAMETERS, run->parameters, error) ||
            !run_passes(run, side, mode, backward, error) ||
            !backend->take_score(backend, &scores[side], error))
            return false;
        losses[side] = (float)(scores[side].loss_sum / (double)scores[side].samples);
    }
    cs_deviation_add(run->worst, run->logits[TESTED], run->logits[REFERENCE], run->samples * run->logit_count,
                     0, "the logits in", pass);
    cs_deviation_add(run->worst, &losses[TESTED], &losses[REFERENCE], 1, 0, "the loss in", pass);
    compare_confusion(run, &scores[TESTED], pass);
    return true;
}

static bool read_both(trial *run, cs_slot slot, cs_error *error) {
    return run->backends[TESTED]->read_slot(run->backends[TESTED], slot, run->slots[TESTED], error) &&
           run->backends[REFERENCE]->read_slot(run->backends[REFERENCE], slot, run->slots[REFERENCE], error);
}

static bool compare_gradients(trial *run, cs_error *error) {
    if (!read_both(run, CS_SLOT_GRADIENT, error))
        return false;
    double squares = 0;
    for (size_t i = 0; i < run->graph->trainable_floats; i++)
        squares += (double)run->slots[REFERENCE][i] * run->slots[REFERENCE][i];
    run->worst->saw_gradient |= squares > 0;
    for (const cs_parameter *parameter = run->graph->parameters;
         parameter < run->graph->parameters + run->graph->parameter_count; parameter++)
        if (parameter->trainable)
            cs_deviation_add(run->worst, run->slots[TESTED] + parameter->offset,
                             run->slots[REFERENCE] + parameter->offset, parameter->count,
                             run->worst->gradient_floor * sqrt(squares), "the gradient of", parameter->name);
    return true;
}

// The changes are compared, since they are small beside the parameters. The moments start well away from
// 0, or Adam's first step would be the sign of each gradient, however tiny.
static bool compare_update(trial *run, cs_error *error) {
    const cs_graph *graph = run->graph;
    for (size_t i = 0; i < graph->trainable_floats; i++) {
        run->slots[0][i] = 0.02F * spread(run);
        run->slots[1][i] = 1e-3F * (2 + spread(run));
    }
    for (int side = 0; side < SIDES; side++) {
        cs_backend *backend = run->backends[side];
        if (!backend->write_slot(backend, CS_SLOT_FIRST_MOMENT, run->slots[0], error) ||
            !backend->write_slot(backend, CS_SLOT_SECOND_MOMENT, run->slots[1], error) ||
            !backend->update(backend, (cs_update){0.5, run->samples, 0}, error))
            return false;
    }
    if (!read_both(run, CS_SLOT_PARAMETERS, error))
        return false;
    double all_changes = 0;
    for (size_t i = 0; i < graph->trainable_floats; i++)
        all_changes += pow((double)run->slots[REFERENCE][i] - run->parameters[i], 2);
    for (const cs_parameter *parameter = graph->parameters;
         parameter < graph->parameters + graph->parameter_count; parameter++) {
        const double shared_floor = parameter->trainable ? run->worst->gradient_floor * sqrt(all_changes) : 0;
        double squares = 0;
        for (size_t i = parameter->offset; i < parameter->offset + parameter->count; i++) {
            squares += (double)run->parameters[i] * run->parameters[i];
            for (int side = 0; side < SIDES; side++)
                run->slots[side][i] -= run->parameters[i];
        }
        // The floor covers the parameters' own last bit.
        cs_deviation_add(run->worst, run->slots[TESTED] + parameter->offset,
                         run->slots[REFERENCE] + parameter->offset, parameter->count,
                         2e-3 * sqrt(squares) + shared_floor, "the change of", parameter->name);
    }
    return true;
}

bool cs_trial_compare(cs_backend *tested, cs_backend *reference, uint64_t seed, cs_deviation *worst,
                      cs_error *error) {
    const cs_graph *graph = reference->graph;
    trial run = {graph, {tested, reference}, {.key = seed}, reference->settings.batch, .worst = worst};
    run.pixels = (size_t)graph->tensors[graph->input].height * graph->tensors[graph->input].width;
    run.logit_count = graph->classes * run.pixels;
    run.fields = cs_alloc(run.samples * run.pixels, graph->channels * sizeof(float));
    run.labels = cs_alloc(run.samples, run.pixels);
    run.inputs = cs_alloc(run.samples, sizeof *run.inputs);
    run.parameters = cs_alloc(graph->parameter_floats, sizeof(float));
    for (int side = 0; side < SIDES; side++) {
        run.logits[side] = cs_alloc(run.samples, run.logit_count * sizeof(float));
        run.slots[side] = cs_alloc(graph->parameter_floats, sizeof(float));
    }

    draw_samples(&run);
    draw_parameters(&run, false);
    const bool trains = tested->settings.training;
    bool ok = compare_passes(&run, CS_EVALUATE, false, error) &&
              (!trains || compare_passes(&run, CS_TRAIN, false, error));
    // The second step shows what the first left behind.
    for (int step = 0; ok && trains && step < 2; step++) {
        draw_samples(&run);
        draw_parameters(&run, true);
        ok = compare_passes(&run, CS_TRAIN, true, error) && compare_gradients(&run, error) &&
             compare_update(&run, error);
    }

    for (int side = 0; side < SIDES; side++) {
        free(run.logits[side]);
        free(run.slots[side]);
    }
    free(run.fields);
    free(run.labels);
    free(run.inputs);
    free(run.parameters);
    return ok;
}
