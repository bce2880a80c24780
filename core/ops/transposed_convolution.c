// Input i adds to the outputs i x stride - before + tap x dilation, in `channels` channels, with a `bias` if
// asked. The result has the size of a second input; or else all that is reached, less the padding. Columns
// beyond its edges are dropped, or wrap round its width.
#include "core/net/lowering.h"
#include "core/ops/operation.h"

static bool declare(const cs_node *node, cs_declaration *declared, cs_error *error) {
    if (node->groups > 1 || node->axes[CS_ROWS].wraps)
        return cs_fail(error, "a transposed convolution has no groups, and wraps only its columns");
    const int in = declared->input_channels[0], out = declared->channels = node->channels;
    declared->parameters[0] = (cs_parameter){
        "weight", 4, {in, out, node->axes[CS_ROWS].kernel, node->axes[CS_COLUMNS].kernel}, .trainable = true};
    if (node->bias)
        declared->parameters[1] = cs_vector_parameter("bias", out, 0);
    return true;
}

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    cs_tensor grid = cs_input_grid(lowering, 0);
    if (grid.global)
        return cs_fail(error, "its input is a global mean, which has no neighbours; resize that first");
    const cs_tensor like = cs_input_grid(lowering, node->inputs - 1);
    double sides[CS_AXES] = {grid.height, grid.width}, reach = 0;
    for (int i = 0; i < CS_AXES; i++) {
        const cs_axis *axis = &node->axes[i];
        sides[i] = (sides[i] - 1) * axis->stride + cs_axis_span(axis) - axis->before - axis->after;
        grid.step[i] /= axis->stride;
        reach = fmax(reach, CS_MAX(axis->before, cs_axis_span(axis) - 1 - axis->before) * grid.step[i]);
    }
    if (node->inputs == 1 && !cs_check_grid(sides[CS_ROWS], sides[CS_COLUMNS], error))
        return false;
    grid.height = node->inputs > 1 ? like.height : (int)sides[CS_ROWS];
    grid.width = node->inputs > 1 ? like.width : (int)sides[CS_COLUMNS];
    grid.reach += reach;
    const cs_tensor_list *input = cs_input_list(lowering, 0);
    cs_begin_op(lowering, CS_OP_TRANSPOSED, input->tensors, input->count);
    cs_layer *layer = cs_add_layer(lowering, grid);
    layer->weight = node->parameters[0];
    layer->bias = node->parameters[1];
    return true;
}

const cs_operation cs_transposed_convolution_operation = {.name = "transposed_convolution",
                                                          .least_inputs = 1,
                                                          .most_inputs = 2,
                                                          .sized_by_second = true,
                                                          .declare = declare,
                                                          .lower = lower};
