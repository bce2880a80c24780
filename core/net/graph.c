#include "core/net/graph.h"

#include <stdlib.h>

void cs_graph_free(cs_graph *graph) {
    for (int i = 0; i < graph->op_count; i++)
        free(graph->ops[i].stack);
    for (int i = 0; i < graph->primitive_count; i++)
        free(graph->primitives[i].operands);
    for (int i = 0; i < graph->tap_table_count; i++) {
        free(graph->tap_tables[i].starts);
        free(graph->tap_tables[i].taps);
    }
    free(graph->tensors);
    free(graph->ops);
    free(graph->layers);
    free(graph->primitives);
    free(graph->tap_tables);
    cs_definition_free(&graph->definition);
    *graph = (cs_graph){0};
}

cs_row_range cs_rows_within(const cs_tensor *tensor, const cs_axis *rows) {
    const cs_row_range stored = {tensor->first_row, tensor->first_row + tensor->rows};
    return rows->wraps ? stored : (cs_row_range){CS_MAX(stored.first, 0), CS_MIN(stored.end, tensor->height)};
}

void cs_print_op(const cs_graph *graph, const cs_op *op, FILE *out) {
    const int entries = op->inputs + (op->kind == CS_OP_PRIMITIVES ? 1 : op->outputs);
    int channels[2] = {0, 0};
    for (int i = 0; i < entries; i++)
        channels[i >= op->inputs] += graph->tensors[op->stack[i]].channels;
    const cs_tensor *last = &graph->tensors[op->stack[entries - 1]];
    fprintf(out, "%-24s %5d x %-5d %5d -> %-5d  ", op->name, last->rows, last->width, channels[0],
            channels[op->outputs > 0]);
}

double cs_graph_flops(const cs_graph *graph, bool training) {
    double flops = 0;
    for (const cs_op *op = graph->ops; op < graph->ops + graph->op_count; op++)
        for (int j = 0; j < op->layers && op->kind != CS_OP_NORMALISATION; j++) {
            const cs_layer *layer = &graph->layers[op->first_layer + j];
            const cs_tensor *grid =
                &graph->tensors[op->kind == CS_OP_TRANSPOSED ? op->stack[0] : layer->output];
            flops += 2.0 * grid->height * grid->width * (double)graph->parameters[layer->weight].count;
        }
    return training ? 3 * flops : flops;
}
