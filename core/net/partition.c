// An op needs rows beyond a band's own. So tensors of one height store a margin as deep as the most
// far-reaching op that reads any of them, and a halo op fills it beforehand. A dense block runs on the stored
// rows as if they were the whole picture, which spoils them from the edges inwards but needs only one
// exchange.
#include "core/net/partition.h"

#include "core/base/memory.h"

#include <stdlib.h>
#include <string.h>

static int band_start(const cs_graph *graph, const cs_tensor *tensor, int part, int parts) {
    const int64_t row = (int64_t)graph->tensors[graph->input].height * part / parts;
    return part == parts ? tensor->height : (int)fmin(ceil((double)row / tensor->band_step), tensor->height);
}

cs_row_range cs_graph_band(const cs_graph *graph, int tensor, int part) {
    const cs_tensor *shape = &graph->tensors[tensor];
    if (shape->global)
        return (cs_row_range){0, 1};
    return (cs_row_range){band_start(graph, shape, part, graph->parts),
                          band_start(graph, shape, part + 1, graph->parts)};
}

// For each tensor, the first of its height. Global tensors stand apart.
static int *find_first_alike(cs_graph *graph) {
    int *alike = cs_alloc(graph->tensor_count, sizeof(int));
    for (int index = 0; index < graph->tensor_count; index++) {
        cs_tensor *tensor = &graph->tensors[index];
        while (graph->tensors[alike[index]].height != tensor->height ||
               graph->tensors[alike[index]].global != tensor->global)
            alike[index]++;
        tensor->band_step = graph->tensors[alike[index]].step[CS_ROWS];
    }
    return alike;
}

static bool gives_every_band_rows(const cs_graph *graph, const int *alike, int parts) {
    for (int index = 0; index < graph->tensor_count; index++) {
        const cs_tensor *tensor = &graph->tensors[index];
        for (int part = parts - 1; alike[index] == index && !tensor->global && part >= 0; part--)
            if (band_start(graph, tensor, part, parts) == band_start(graph, tensor, part + 1, parts))
                return false;
    }
    return true;
}

static double coarsest_step(const cs_graph *graph) {
    double coarsest = 1;
    for (int index = 0; index < graph->tensor_count; index++)
        coarsest = fmax(coarsest, graph->tensors[index].band_step);
    return coarsest;
}

static int most_parts(const cs_graph *graph, const int *alike, int parts) {
    const int most = (int)fmax(graph->tensors[graph->input].height / coarsest_step(graph), 1);
    int working = 1;
    while (working < (parts >= 1 ? CS_MIN(parts, most) : most) &&
           gives_every_band_rows(graph, alike, working + 1))
        working++;
    return working;
}

int cs_graph_most_parts(cs_graph *graph, int parts) {
    int *alike = find_first_alike(graph);
    parts = most_parts(graph, alike, parts);
    free(alike);
    return parts;
}

static bool check_parts(const cs_graph *graph, const int *alike, int parts, cs_error *error) {
    const int working = most_parts(graph, alike, parts);
    return working == parts ||
           cs_fail_usage(
               error,
               "--spatial-partitions %d is too fine for a grid of %d rows and a network of %d levels; "
               "choose from 1 to %d",
               parts, graph->tensors[graph->input].height, (int)ceil(log2(coarsest_step(graph))) + 1,
               working);
}

static int floor_divide(int value, int divisor) {
    return (value - cs_wrap(value, divisor)) / divisor;
}

// The rows of its inputs that an op reads for these rows of its outputs.
static cs_row_range rows_read(const cs_graph *graph, const cs_op *op, cs_row_range own) {
    const cs_axis *axis = &op->axes[CS_ROWS];
    const int span = cs_axis_span(axis), after = span - 1 - axis->before;
    if (op->kind == CS_OP_CONVOLUTION)
        return (cs_row_range){own.first * axis->stride - op->layers * axis->before,
                              (own.end - 1) * axis->stride + op->layers * after + 1};
    if (op->kind == CS_OP_TRANSPOSED)
        return (cs_row_range){-floor_divide(after - own.first, axis->stride),
                              floor_divide(own.end - 1 + axis->before, axis->stride) + 1};
    cs_row_range read = {INT32_MAX, INT32_MIN};
    for (int i = op->first_primitive; i < op->first_primitive + op->primitives; i++) {
        const cs_primitive *primitive = &graph->primitives[i];
        if (primitive->backward || !cs_looks_further(primitive))
            continue;
        const cs_tap_table *table = &graph->tap_tables[primitive->taps[CS_ROWS]];
        for (int tap = table->starts[own.first]; tap < table->starts[own.end]; tap++)
            read = (cs_row_range){CS_MIN(read.first, table->taps[tap].index),
                                  CS_MAX(read.end, table->taps[tap].index + 1)};
    }
    return read;
}

// How many rows beyond its own any band needs of the op's inputs.
static int reach_of(const cs_graph *graph, const cs_op *op) {
    int reach = 0;
    for (int part = 0; part < graph->parts && op->inputs > 0; part++) {
        const cs_row_range own = cs_graph_band(graph, op->stack[0], part);
        cs_row_range read = rows_read(graph, op, cs_graph_band(graph, op->stack[op->inputs], part));
        if (!op->axes[CS_ROWS].wraps)
            read =
                (cs_row_range){CS_MAX(read.first, 0), CS_MIN(read.end, graph->tensors[op->stack[0]].height)};
        if (read.first < read.end)
            reach = CS_MAX(reach, CS_MAX(own.first - read.first, read.end - own.end));
    }
    return reach;
}

// Replaces any halo ops that there are.
static void add_halos(cs_graph *graph, const int *alike, int *margins) {
    cs_op *ops = cs_alloc(2 * (size_t)graph->op_count, sizeof *ops);
    bool *filled = cs_alloc(graph->tensor_count, sizeof *filled);
    int count = 0;
    for (const cs_op *op = graph->ops; op < graph->ops + graph->op_count; op++) {
        if (op->kind == CS_OP_HALO) {
            free(op->stack);
            continue;
        }
        const int reach = reach_of(graph, op);
        cs_op halo = {.kind = CS_OP_HALO,
                      .stack = cs_alloc(op->inputs, sizeof(int)),
                      .first_layer = op->first_layer,
                      .gradient_end = op->gradient_end};
        memcpy(halo.name, cs_name_of("%s/halo", op->name).text, sizeof halo.name);
        for (int i = 0; reach > 0 && i < op->inputs; i++) {
            const int tensor = op->stack[i];
            margins[alike[tensor]] = CS_MAX(margins[alike[tensor]], reach);
            if (!filled[tensor])
                halo.stack[halo.inputs++] = tensor;
            filled[tensor] = true;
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

static void narrow(cs_graph *graph, const int *alike) {
    int *margins = cs_alloc(graph->tensor_count, sizeof(int));
    add_halos(graph, alike, margins);
    for (int index = 0; index < graph->tensor_count; index++) {
        cs_tensor *tensor = &graph->tensors[index];
        const cs_row_range own = cs_graph_band(graph, index, graph->part);
        tensor->margin = margins[alike[index]];
        tensor->first_own_row = own.first;
        tensor->own_rows = own.end - own.first;
        tensor->first_row = own.first - tensor->margin;
        tensor->rows = tensor->own_rows + 2 * tensor->margin;
        const cs_row_range stored = cs_rows_within(tensor, &(cs_axis){.wraps = graph->ring});
        tensor->first_row = stored.first;
        tensor->rows = stored.end - stored.first;
    }
    free(margins);
}

bool cs_graph_partition(cs_graph *graph, int part, int parts, cs_error *error) {
    int *alike = find_first_alike(graph);
    const bool ok = check_parts(graph, alike, parts, error);
    if (ok) {
        graph->part = part;
        graph->parts = parts;
        narrow(graph, alike);
    }
    free(alike);
    return ok;
}
