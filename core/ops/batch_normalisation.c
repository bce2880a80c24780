// gamma (x - mean) / sqrt(variance + `epsilon`) + beta. Training takes the statistics of this rank's batch,
// and the running ones keep the share `momentum` of their value. With `joins`, a node and the one
// before it take their statistics together, as the time steps of a 3-D layer do.
#include "core/net/fusion.h"
#include "core/ops/operation.h"

enum { GAMMA, BETA, MEAN, VARIANCE };

static bool declare(const cs_node *node, cs_declaration *declared, cs_error *error) {
    cs_parameter *parameters = declared->parameters;
    parameters[GAMMA] = cs_vector_parameter("gamma", declared->channels, 1);
    parameters[BETA] = cs_vector_parameter("beta", declared->channels, 0);
    parameters[MEAN] = cs_vector_parameter("mean", declared->channels, 0);
    parameters[VARIANCE] = cs_vector_parameter("var", declared->channels, 1);
    parameters[MEAN].trainable = parameters[VARIANCE].trainable = false;
    return node->epsilon > 0 || cs_fail(error, "its epsilon must be above 0");
}

static bool join_last_op(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    const cs_graph *graph = lowering->graph;
    if (node[-1].parameters[MEAN] != node->parameters[MEAN])
        return cs_fail(error,
                       "it joins the node before it, which is no batch normalisation with its weights");
    const cs_op *op = &graph->ops[graph->op_count - 1];
    const cs_tensor_list *list = cs_input_list(lowering, 0);
    const cs_tensor *own = &graph->tensors[list->tensors[0]], *first = &graph->tensors[op->stack[0]];
    if (list->count > 1 || list->tensors[0] >= op->stack[op->inputs] || own->height != first->height ||
        own->width != first->width || own->global != first->global)
        return cs_fail(error,
                       "nodes that are joined must read earlier results of one size, and no concatenation");
    if (op->layers == CS_MAX_BLOCK_LAYERS)
        return cs_fail(error, "at most %d nodes can be joined", CS_MAX_BLOCK_LAYERS);
    cs_add_op_input(lowering, list->tensors[0]);
    return true;
}

static bool next_joins(const cs_definition *definition, const cs_node *node) {
    return node + 1 < definition->nodes + definition->node_count && node[1].joins;
}

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    cs_layer *layer =
        node->joins || next_joins(&lowering->graph->definition, node) ? NULL : cs_open_layer(lowering);
    if (layer && layer->gamma == CS_NONE && !lowering->graph->tensors[layer->output].activated) {
        cs_set_result(lowering, &layer->output, 1);
    } else {
        if (!node->joins)
            cs_begin_op(lowering, CS_OP_NORMALISATION, (int[]){cs_fetch_input(lowering, 0)}, 1);
        else if (!join_last_op(lowering, node, error))
            return false;
        layer = cs_add_layer(lowering, cs_input_grid(lowering, 0));
        layer->in_channels = node->channels;
    }
    layer->gamma = node->parameters[GAMMA];
    layer->beta = node->parameters[BETA];
    layer->mean = node->parameters[MEAN];
    layer->variance = node->parameters[VARIANCE];
    layer->epsilon = node->epsilon;
    layer->momentum = lowering->graph->definition.parameters[layer->mean].frozen ? 1 : node->momentum;
    return true;
}

const cs_operation cs_batch_normalisation_operation = {
    .name = "batch_normalisation", .least_inputs = 1, .most_inputs = 1, .declare = declare, .lower = lower};
