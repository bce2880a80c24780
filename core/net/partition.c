// Splits a graph into bands of rows.
//
// An operation runs on a band's stored rows as if they were the whole picture. That spoils rows from the
// edges inwards, so each resolution stores a margin as deep as its most far-reaching operation, and a halo
// operation fills it beforehand. A dense block thus needs one exchange, not one a layer.
#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/net/builder.h"

#include <stdlib.h>
#include <string.h>

static int band_start(const cs_graph *graph, int level, int part, int parts) {
    int64_t row = (int64_t)graph->tensors[graph->input].height * part / parts;
    return (int)CS_CEIL_DIV(row, (int64_t)1 << level);
}

void cs_graph_band(const cs_graph *graph, int tensor, int part, int *first_row, int *rows) {
    int level = graph->tensors[tensor].level;
    *first_row = band_start(graph, level, part, graph->parts);
    *rows = band_start(graph, level, part + 1, graph->parts) - *first_row;
}

// Every band must own a row at the coarsest resolution.
static int most_parts(const cs_graph *graph) {
    int coarsest = 0;
    for (int tensor = 0; tensor < graph->tensor_count; tensor++)
        coarsest = CS_MAX(coarsest, graph->tensors[tensor].level);
    return CS_MAX(graph->tensors[graph->input].height >> coarsest, 1);
}

// How many rows beyond its own a band must have of the inputs, to get its own rows of the outputs right.
static int reach_of(const cs_op *op) {
    return op->kind == CS_OP_CONVOLUTION ? op->layers * (op->kernel / 2) : 1;
}

static void add_halos(cs_graph *graph, int *margins) {
    cs_op *ops = cs_alloc(2 * (size_t)graph->op_count, sizeof *ops);
    bool *filled = cs_alloc(graph->tensor_count, sizeof *filled);
    int count = 0;
    for (const cs_op *op = graph->ops; op < graph->ops + graph->op_count; op++) {
        int *margin = &margins[graph->tensors[op->stack[0]].level], reach = reach_of(op);
        *margin = CS_MAX(*margin, reach);
        cs_op halo = {.kind = CS_OP_HALO,
                      .stride = 1,
                      .stack = cs_alloc(op->inputs, sizeof(int)),
                      .first_layer = op->first_layer,
                      .gradient_end = op->gradient_end};
        memcpy(halo.name, cs_name_of("%s/halo", op->name).text, sizeof halo.name);
        for (int i = 0; reach > 0 && i < op->inputs; i++)
            if (!filled[op->stack[i]]) {
                filled[op->stack[i]] = true;
                halo.stack[halo.inputs++] = op->stack[i];
            }
        if (halo.inputs > 0)
            ops[count++] = halo;
        else
            free(halo.stack);
        ops[count++] = *op;
    }
    free(filled);
    free(graph->ops);
    graph->ops = ops;
    graph->op_count = count;
}

bool cs_graph_partition(cs_graph *graph, int part, int parts, cs_error *error) {
    if (parts < 1 || parts > most_parts(graph))
        return cs_fail_usage(error,
                             "--spatial-partitions %d is too fine for a grid of %d rows and a network of %d "
                             "levels; choose from 1 to %d",
                             parts, graph->tensors[graph->input].height, graph->network.levels,
                             most_parts(graph));
    if (parts == 1)
        return true;
    graph->part = part;
    graph->parts = parts;
    int margins[CS_MAX_LEVELS] = {0};
    add_halos(graph, margins);
    for (int index = 0; index < graph->tensor_count; index++) {
        cs_tensor *tensor = &graph->tensors[index];
        tensor->margin = margins[tensor->level];
        cs_graph_band(graph, index, part, &tensor->first_own_row, &tensor->own_rows);
        tensor->first_row = CS_MAX(tensor->first_own_row - tensor->margin, 0);
        tensor->rows = CS_MIN(tensor->first_own_row + tensor->own_rows + tensor->margin, tensor->height) -
                       tensor->first_row;
    }
    return true;
}
