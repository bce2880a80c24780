// What follows a layer's convolution: bias or batch normalisation, ReLU and dropout, and their gradients.
#include "core/net/dropout.h"
#include "gpu/plan/planner.h"

enum { SCALE, SHIFT, SLOPE, COEFFICIENTS };

static cs_move_arguments move_of_layer(const cs_planner *planner, int layer) {
    const cs_graph *graph = planner->graph;
    const cs_tensor *tensor = &graph->tensors[graph->layers[layer].output];
    cs_move_arguments move = cs_move_of(planner->plan, tensor);
    move.stream = tensor->stream;
    move.rectify = tensor->activated;
    if (tensor->activated && planner->training) {
        move.drop_threshold = cs_dropout_threshold(tensor->dropout);
        move.keep_scale = (float)(1 / (1 - tensor->dropout));
    }
    return move;
}

// In training, an activation notes which of its outputs let their gradient through.
static cs_move_arguments with_open_bits(cs_planner *planner, int layer, cs_move_arguments move) {
    if (move.rectify && planner->training) {
        planner->open_bits[layer] = cs_new_buffer(planner->plan, cs_open_bytes(&move));
        move.open = cs_address(planner->plan, planner->open_bits[layer]);
    }
    return move;
}

// The partial sums of `count` moves of one shape, one after the other.
typedef struct {
    int buffer, blocks;
    size_t values; // of one move
} partial_sums;

static partial_sums new_partial_sums(cs_planner *planner, cs_kernel kernel, int layer, int count) {
    const cs_move_arguments move = move_of_layer(planner, layer);
    const int blocks = cs_has_waiting_filters(planner, planner->graph->layers[layer].output)
                           ? cs_filtering_tiles(&move)
                           : cs_move_blocks(planner->plan, &move);
    const size_t values = (size_t)blocks * cs_move_sums(kernel) * move.channels;
    return (partial_sums){cs_new_buffer(planner->plan, count * values * sizeof(double)), count * blocks,
                          values};
}

static double *sums_of_move(const cs_planner *planner, const partial_sums *sums, int move) {
    return (double *)cs_address(planner->plan, sums->buffer) + move * sums->values;
}

static int add_moments(cs_planner *planner, const partial_sums *sums, int index) {
    const cs_layer *layer = &planner->graph->layers[index];
    return cs_add_totals(planner, sums->buffer, sums->blocks, 2 * layer->out_channels,
                         cs_is_split(planner->graph, layer->output));
}

// Adds the step that turns the `totals` of `count` layers (or CS_NONE) into coefficients, and returns their
// buffer.
static int add_coefficients(cs_planner *planner, cs_kernel kernel, int index, int count, int totals) {
    cs_plan *plan = planner->plan;
    const cs_layer *layer = &planner->graph->layers[index];
    const cs_tensor *tensor = &planner->graph->tensors[layer->output];
    const size_t channels = tensor->channels;
    const bool backward = kernel == CS_KERNEL_statistics_gradient;
    int buffer = cs_new_buffer(plan, COEFFICIENTS * channels * sizeof(float));
    float *coefficients = cs_address(plan, buffer);
    cs_norm_arguments norm = {.channels = tensor->channels,
                              .pixels = (double)count * tensor->height * tensor->width,
                              .epsilon = layer->epsilon,
                              .momentum = layer->momentum,
                              .pass = plan->resident.pass,
                              .totals = totals == CS_NONE ? NULL : cs_address(plan, totals),
                              .bias = cs_parameter_address(plan, CS_SLOT_PARAMETERS, layer->bias),
                              .gamma = cs_parameter_address(plan, CS_SLOT_PARAMETERS, layer->gamma),
                              .beta = cs_parameter_address(plan, CS_SLOT_PARAMETERS, layer->beta),
                              .running_mean = cs_parameter_address(plan, CS_SLOT_PARAMETERS, layer->mean),
                              .running_variance =
                                  cs_parameter_address(plan, CS_SLOT_PARAMETERS, layer->variance),
                              .scale = coefficients + SCALE * channels,
                              .shift = coefficients + SHIFT * channels,
                              .slope = coefficients + SLOPE * channels,
                              .moments = cs_address(plan, planner->norms[index].moments)};
    // The totals of a split tensor cover all bands already, and the gradient will be summed over them again.
    if (backward && (planner->graph->part == 0 || tensor->global)) {
        norm.gamma_gradient = cs_parameter_address(plan, CS_SLOT_GRADIENT, layer->gamma);
        norm.beta_gradient = cs_parameter_address(plan, CS_SLOT_GRADIENT, layer->beta);
    }
    cs_add_launch(plan, planner->op, (cs_launch){kernel, cs_blocks_for(plan, channels), 1, {.norm = norm}});
    return buffer;
}

static cs_move_arguments move_with_coefficients(const cs_planner *planner, int index, int buffer,
                                                bool backward) {
    cs_move_arguments move = move_of_layer(planner, index);
    const size_t channels = move.channels;
    const float *coefficients = cs_address(planner->plan, buffer);
    move.scale = coefficients + SCALE * channels;
    move.shift = coefficients + SHIFT * channels;
    move.slope = backward ? coefficients + SLOPE * channels : NULL;
    return move;
}

// The `count` layers from `first` on share their parameters and statistics. Each has its `terms`.
static void normalise(cs_planner *planner, int first, int count, const cs_places *terms) {
    cs_plan *plan = planner->plan;
    const cs_layer *layers = &planner->graph->layers[first];
    cs_kept_norm *kept = &planner->norms[first];
    kept->moments = cs_new_buffer(plan, 2 * sizeof(double) * layers->out_channels);
    int totals = CS_NONE;
    if (planner->training) {
        const partial_sums sums = new_partial_sums(planner, CS_KERNEL_measure, first, count);
        for (int j = 0; j < count; j++) {
            cs_move_arguments move = move_of_layer(planner, first + j);
            kept[j].raw = cs_new_array_of(plan, &planner->graph->tensors[layers[j].output]);
            move.partial_sums = sums_of_move(planner, &sums, j);
            cs_add_move(planner, CS_KERNEL_measure, move, terms[j], CS_ONE_PLACE(kept[j].raw));
        }
        totals = add_moments(planner, &sums, first);
    }
    const int coefficients = add_coefficients(planner, CS_KERNEL_statistics, first, count, totals);
    for (int j = 0; j < count; j++)
        cs_add_move(planner, CS_KERNEL_activate,
                    with_open_bits(planner, first + j,
                                   move_with_coefficients(planner, first + j, coefficients, false)),
                    planner->training ? CS_ONE_PLACE(kept[j].raw) : terms[j],
                    planner->values[layers[j].output]);
}

static cs_move_arguments move_of_gradient(const cs_planner *planner, int index) {
    cs_move_arguments move = move_of_layer(planner, index);
    if (move.rectify)
        move.open = cs_address(planner->plan, planner->open_bits[index]);
    return move;
}

static void normalise_gradient(cs_planner *planner, int first, int count, const cs_places *terms) {
    cs_plan *plan = planner->plan;
    const cs_kept_norm *kept = &planner->norms[first];
    const partial_sums sums = new_partial_sums(planner, CS_KERNEL_correlate, first, count);
    cs_place masked[CS_MAX_BLOCK_LAYERS];
    for (int j = 0; j < count; j++) {
        cs_move_arguments move = move_of_gradient(planner, first + j);
        masked[j] = cs_new_array_like(plan, kept[j].raw);
        move.raw = cs_view_of(plan, kept[j].raw);
        move.partial_sums = sums_of_move(planner, &sums, j);
        cs_add_move(planner, CS_KERNEL_correlate, move,
                    planner->gradients[planner->graph->layers[first + j].output], CS_ONE_PLACE(masked[j]));
    }
    const int coefficients = add_coefficients(planner, CS_KERNEL_statistics_gradient, first, count,
                                              add_moments(planner, &sums, first));
    for (int j = 0; j < count; j++) {
        cs_move_arguments move = move_with_coefficients(planner, first + j, coefficients, true);
        move.raw = cs_view_of(plan, kept[j].raw);
        cs_add_move(planner, CS_KERNEL_denormalise, move, CS_ONE_PLACE(masked[j]), terms[j]);
    }
}

void cs_plan_layer(cs_planner *planner, int index, cs_places terms) {
    const cs_layer *layer = &planner->graph->layers[index];
    if (layer->gamma != CS_NONE) {
        normalise(planner, index, 1, &terms);
        return;
    }
    cs_move_arguments move = with_open_bits(planner, index, move_of_layer(planner, index));
    move.shift = cs_parameter_address(planner->plan, CS_SLOT_PARAMETERS, layer->bias);
    cs_add_layer_move(planner, layer->output, CS_KERNEL_activate, move, terms,
                      planner->values[layer->output]);
}

void cs_plan_layer_gradient(cs_planner *planner, int index, cs_places terms) {
    const cs_layer *layer = &planner->graph->layers[index];
    if (layer->gamma != CS_NONE) {
        normalise_gradient(planner, index, 1, &terms);
        return;
    }
    const partial_sums sums = new_partial_sums(planner, CS_KERNEL_deactivate, index, 1);
    cs_move_arguments move = move_of_gradient(planner, index);
    move.partial_sums = sums_of_move(planner, &sums, 0);
    cs_add_layer_move(planner, layer->output, CS_KERNEL_deactivate, move, planner->gradients[layer->output],
                      terms);
    if (layer->bias != CS_NONE)
        cs_defer_sum(planner, (cs_open_sum){sums.buffer, sums.blocks, layer->bias});
}

void cs_plan_normalisation(cs_planner *planner, bool backward) {
    const cs_op *op = &planner->graph->ops[planner->op];
    cs_place inputs[CS_MAX_BLOCK_LAYERS];
    cs_places terms[CS_MAX_BLOCK_LAYERS] = {0};
    for (int j = 0; j < op->layers; j++) {
        inputs[j] =
            backward ? cs_new_gradient(planner, op->stack[j]) : cs_value_source(planner, op->stack[j]);
        terms[j] = CS_ONE_PLACE(inputs[j]);
    }
    (backward ? normalise_gradient : normalise)(planner, op->first_layer, op->layers, terms);
}
