// The channels of its inputs, side by side. It is a mere list, which is copied into one tensor only for a
// reader that is no convolution.
#include "core/base/memory.h"
#include "core/ops/operation.h"

#include "core/net/fusion.h"
#include <stdlib.h>

static bool is_among(int tensor, const int *tensors, int count) {
    while (count > 0 && tensors[count - 1] != tensor)
        count--;
    return count > 0;
}

static bool declare(const cs_node *node, cs_declaration *declared, cs_error *error) {
    (void)node;
    (void)error;
    for (int i = 1; i < declared->inputs; i++)
        declared->channels += declared->input_channels[i];
    return true;
}

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    const cs_tensor first = cs_input_grid(lowering, 0);
    int *tensors = cs_alloc(node->channels, sizeof(int)), count = 0;
    bool fits = true, stays_a_list = true;
    for (int input = 0; input < node->inputs; input++) {
        const cs_tensor grid = cs_input_grid(lowering, input);
        const cs_tensor_list *list = cs_input_list(lowering, input);
        fits = fits && ((grid.height == first.height && grid.width == first.width) ||
                        cs_fail(error, "its inputs have %d x %d and %d x %d pixels", first.height,
                                first.width, grid.height, grid.width));
        for (int i = 0; i < list->count; i++) {
            // A convolution writes the gradients of all its inputs at once, so they must be distinct.
            stays_a_list = stays_a_list && count < CS_MAX_NODE_INPUTS && grid.global == first.global &&
                           !is_among(list->tensors[i], tensors, count);
            tensors[count++] = list->tensors[i];
        }
    }
    cs_name_dense_block(lowering);
    cs_set_result(lowering, tensors, count);
    free(tensors);
    if (fits && !stays_a_list)
        cs_join(lowering, (int)(node - lowering->graph->definition.nodes));
    return fits;
}

const cs_operation cs_concatenate_operation = {.name = "concatenate",
                                               .least_inputs = 1,
                                               .most_inputs = CS_MAX_NODE_INPUTS,
                                               .declare = declare,
                                               .lower = lower};
