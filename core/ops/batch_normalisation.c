// gamma (x - mean) / sqrt(variance + `epsilon`) + beta. Training takes the statistics of this rank's batch,
// and the running ones keep the share `momentum` of their value.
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

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    (void)error;
    cs_layer *layer = cs_open_layer(lowering);
    if (layer && layer->gamma == CS_NONE && !lowering->graph->tensors[layer->output].activated) {
        cs_set_result(lowering, &layer->output, 1);
    } else {
        const int x = cs_fetch_input(lowering, 0);
        cs_begin_op(lowering, CS_OP_NORMALISATION, &x, 1);
        layer = cs_add_layer(lowering, cs_input_grid(lowering, 0));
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
