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

// Returns the buffer of the move's partial sums.
static int add_summing_move(cs_planner *planner, cs_kernel kernel, cs_move_arguments move, cs_places sources,
                            cs_places targets) {
    cs_plan *plan = planner->plan;
    size_t values = (size_t)cs_move_blocks(plan, &move) * cs_move_sums(kernel) * move.channels;
    int partial_sums = cs_new_buffer(plan, values * sizeof(double));
    move.partial_sums = cs_address(plan, partial_sums);
    cs_add_move(planner, kernel, move, sources, targets);
    return partial_sums;
}

static int add_moments(cs_planner *planner, int layer, cs_kernel kernel, cs_move_arguments move,
                       cs_places sources, cs_place target) {
    int partial_sums = add_summing_move(planner, kernel, move, sources, CS_ONE_PLACE(target));
    return cs_add_totals(planner, partial_sums, cs_move_blocks(planner->plan, &move), 2 * move.channels,
                         cs_is_split(planner->graph, planner->graph->layers[layer].output));
}

// Adds the step that turns `totals` (or CS_NONE) into coefficients, and returns the move that applies them.
static cs_move_arguments add_coefficients(cs_planner *planner, cs_kernel kernel, int index, int totals) {
    cs_plan *plan = planner->plan;
    const cs_layer *layer = &planner->graph->layers[index];
    const cs_tensor *tensor = &planner->graph->tensors[layer->output];
    const size_t channels = tensor->channels;
    const bool backward = kernel == CS_KERNEL_statistics_gradient;
    int buffer = cs_new_buffer(plan, COEFFICIENTS * channels * sizeof(float));
    float *coefficients = cs_address(plan, buffer);
    cs_norm_arguments norm = {.channels = tensor->channels,
                              .pixels = (double)tensor->height * tensor->width,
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

    cs_move_arguments move = move_of_layer(planner, index);
    coefficients = cs_address(plan, buffer);
    move.scale = coefficients + SCALE * channels;
    move.shift = coefficients + SHIFT * channels;
    move.slope = backward ? coefficients + SLOPE * channels : NULL;
    return move;
}

void cs_plan_layer(cs_planner *planner, int index, cs_places terms) {
    cs_plan *plan = planner->plan;
    const cs_layer *layer = &planner->graph->layers[index];
    cs_move_arguments move = move_of_layer(planner, index);
    if (layer->gamma == CS_NONE) {
        move.shift = cs_parameter_address(plan, CS_SLOT_PARAMETERS, layer->bias);
    } else {
        cs_kept_norm *kept = &planner->norms[index];
        kept->moments = cs_new_buffer(plan, 2 * sizeof(double) * move.channels);
        int totals = CS_NONE;
        if (planner->training) {
            kept->raw = cs_new_array_of(plan, &planner->graph->tensors[layer->output]);
            totals = add_moments(planner, index, CS_KERNEL_measure, move, terms, kept->raw);
            terms = CS_ONE_PLACE(kept->raw);
        }
        move = add_coefficients(planner, CS_KERNEL_statistics, index, totals);
    }
    cs_add_move(planner, CS_KERNEL_activate, move, terms, planner->values[layer->output]);
}

void cs_plan_layer_gradient(cs_planner *planner, int index, cs_places terms) {
    cs_plan *plan = planner->plan;
    const cs_layer *layer = &planner->graph->layers[index];
    const cs_places sources = planner->gradients[layer->output];
    cs_move_arguments move = move_of_layer(planner, index);
    if (move.rectify)
        move.output = cs_view_of(plan, *cs_whole_place(&planner->values[layer->output], false));
    if (layer->gamma == CS_NONE) {
        int partial_sums = add_summing_move(planner, CS_KERNEL_deactivate, move, sources, terms);
        if (layer->bias != CS_NONE)
            cs_defer_sum(planner, (cs_open_sum){partial_sums, cs_move_blocks(plan, &move), layer->bias});
        return;
    }
    cs_place raw = planner->norms[index].raw, masked = cs_new_array_like(plan, raw);
    move.raw = cs_view_of(plan, raw);
    int totals = add_moments(planner, index, CS_KERNEL_correlate, move, sources, masked);
    move = add_coefficients(planner, CS_KERNEL_statistics_gradient, index, totals);
    move.raw = cs_view_of(plan, raw);
    cs_add_move(planner, CS_KERNEL_denormalise, move, CS_ONE_PLACE(masked), terms);
}

void cs_plan_normalisation(cs_planner *planner) {
    const cs_op *op = &planner->graph->ops[planner->op];
    cs_place input = cs_value_source(planner, op->stack[0]);
    cs_plan_layer(planner, op->first_layer, CS_ONE_PLACE(input));
}

void cs_plan_normalisation_gradient(cs_planner *planner) {
    const cs_op *op = &planner->graph->ops[planner->op];
    cs_place gradient = cs_new_gradient(planner, op->stack[0]);
    cs_plan_layer_gradient(planner, op->first_layer, CS_ONE_PLACE(gradient));
}
