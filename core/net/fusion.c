#include "core/net/fusion.h"

#include <string.h>

cs_layer *cs_open_layer(const cs_lowering *lowering) {
    cs_graph *graph = lowering->graph;
    const cs_definition *definition = &graph->definition;
    const int input = cs_node_inputs(definition, lowering->node)[0];
    const cs_tensor_list *list = &lowering->results[input];
    // The loss takes its logits as they are.
    const bool is_last = lowering->node == definition->nodes + definition->node_count - 1;
    if (!lowering->fuses || is_last || lowering->readers[input] > 1 || list->count > 1)
        return NULL;
    for (int index = graph->layer_count - 1; index >= 0; index--)
        if (graph->layers[index].output == list->tensors[0])
            return &graph->layers[index];
    return NULL;
}

// "down0/layer0" and "down0/layer1" make "down0".
static void keep_common_path(char *name, const char *other) {
    size_t common = 0;
    for (size_t i = 0; name[i] && name[i] == other[i]; i++)
        common = name[i] == '/' ? i : common;
    if (common && strncmp(name, other, strlen(name)) != 0)
        name[common] = 0;
}

bool cs_extend_dense_block(const cs_lowering *lowering) {
    const cs_graph *graph = lowering->graph;
    // On a ring, a margin would get other random bits than the rows that it stands for.
    if (!lowering->fuses || graph->ring || graph->op_count == 0)
        return false;
    cs_op *op = &graph->ops[graph->op_count - 1];
    const cs_tensor_list *list = cs_input_list(lowering, 0);
    if (!op->centred || op->layers == CS_MAX_BLOCK_LAYERS || list->count != op->inputs + op->outputs ||
        memcmp(op->axes, lowering->node->axes, sizeof op->axes) != 0 ||
        memcmp(op->stack, list->tensors, list->count * sizeof(int)) != 0)
        return false;
    keep_common_path(op->name, lowering->node->name.text);
    return true;
}

void cs_name_dense_block(const cs_lowering *lowering) {
    const cs_graph *graph = lowering->graph;
    cs_op *op = graph->op_count ? &graph->ops[graph->op_count - 1] : NULL;
    if (op && strcmp(op->name, cs_name_of("%s/layer0", lowering->node->name.text).text) == 0)
        memcpy(op->name, lowering->node->name.text, sizeof op->name);
}
