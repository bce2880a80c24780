// Cross-correlation under `axes`, to `channels` channels in `groups` groups, with a `bias` if asked.
#include "core/net/fusion.h"
#include "core/ops/operation.h"

static bool is_centred(const cs_graph *graph, const cs_node *node) {
    const int kernel = node->axes[CS_ROWS].kernel;
    bool centred =
        node->groups == 1 && kernel % 2 == 1 && (kernel == 1 || node->axes[CS_ROWS].wraps == graph->ring);
    for (const cs_axis *axis = node->axes; axis < node->axes + CS_AXES; axis++)
        centred = centred && axis->kernel == kernel && axis->stride == 1 && axis->dilation == 1 &&
                  axis->before == kernel / 2 && axis->after == kernel / 2;
    return centred;
}

static bool declare(const cs_node *node, cs_declaration *declared, cs_error *error) {
    const int in = declared->input_channels[0], out = declared->channels = node->channels;
    if (in % node->groups || out % node->groups)
        return cs_fail(error, "%d channels in and %d out do not make %d groups", in, out, node->groups);
    declared->parameters[0] =
        (cs_parameter){"weight",
                       4,
                       {out, in / node->groups, node->axes[CS_ROWS].kernel, node->axes[CS_COLUMNS].kernel},
                       .trainable = true};
    if (node->bias)
        declared->parameters[1] = cs_vector_parameter("bias", out, 0);
    return true;
}

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    cs_tensor grid;
    if (!cs_grid_under_window(lowering, node->axes, &grid, error))
        return false;
    const bool centred = is_centred(lowering->graph, node);
    if (node->groups > 1)
        cs_fetch_input(lowering, 0);
    const cs_tensor_list *input = cs_input_list(lowering, 0);
    if (!centred || !cs_extend_dense_block(lowering))
        cs_begin_op(lowering, CS_OP_CONVOLUTION, input->tensors, input->count)->centred = centred;
    cs_layer *layer = cs_add_layer(lowering, grid);
    layer->weight = node->parameters[0];
    layer->bias = node->parameters[1];
    return true;
}

const cs_operation cs_convolution_operation = {
    .name = "convolution", .least_inputs = 1, .most_inputs = 1, .declare = declare, .lower = lower};
