#include "core/net/resampling.h"

#include "core/base/memory.h"

#include <limits.h>

int cs_window_taps(const cs_node *node, int axis, int from, int to, int index, cs_tap *taps) {
    (void)to;
    const cs_axis *window = &node->axes[axis];
    int count = 0;
    for (int tap = 0, at = index * window->stride - window->before; tap < window->kernel; tap++, at++)
        if (window->wraps || (at >= 0 && at < from))
            taps[count++] = (cs_tap){at, 1};
    return count;
}

bool cs_check_pooling_window(const cs_node *node, cs_error *error) {
    for (const cs_axis *axis = node->axes; axis < node->axes + CS_AXES; axis++)
        if (axis->dilation > 1 || CS_MAX(axis->before, axis->after) >= axis->kernel)
            return cs_fail(error, "a pooling window has no dilation, and is larger than its padding");
    return true;
}

static int add_table(cs_graph *graph, cs_tap_table table) {
    graph->tap_tables = cs_grow(graph->tap_tables, graph->tap_table_count, sizeof table);
    graph->tap_tables[graph->tap_table_count] = table;
    return graph->tap_table_count++;
}

// Wrapped rows are stored in the margins, so only columns are taken round here.
static cs_tap_table table_of(const cs_node *node, cs_tap_rule *rule, int axis, int from, int to) {
    cs_tap_table table = {
        .count = to, .starts = cs_alloc(to + 1, sizeof(int)), .taps = cs_grow(NULL, 0, sizeof(cs_tap))};
    int total = 0;
    for (int index = 0; index < to; table.starts[++index] = total) {
        cs_tap taps[CS_MOST_TAPS];
        for (int i = 0, count = rule(node, axis, from, to, index, taps); i < count; i++) {
            const int source = axis == CS_COLUMNS ? cs_wrap(taps[i].index, from) : taps[i].index;
            int same = table.starts[index];
            while (same < total && table.taps[same].index != source)
                same++;
            if (same == total) {
                table.taps = cs_grow(table.taps, total, sizeof *taps);
                table.taps[total++] = (cs_tap){source, 0};
            }
            table.taps[same].weight += taps[i].weight;
        }
    }
    return table;
}

static cs_tap_table transposed(const cs_tap_table *table) {
    const int total = table->starts[table->count];
    int first = INT_MAX, last = INT_MIN;
    for (int i = 0; i < total; i++) {
        first = CS_MIN(first, table->taps[i].index);
        last = CS_MAX(last, table->taps[i].index);
    }
    const int count = last - first + 1;
    // Filling moves each start on to the next, so they are counted one entry late.
    cs_tap_table result = {first, count, cs_alloc(count + 2, sizeof(int)), cs_alloc(total, sizeof(cs_tap))};
    for (int i = 0; i < total; i++)
        result.starts[table->taps[i].index - first + 2]++;
    for (int i = 2; i < count + 2; i++)
        result.starts[i] += result.starts[i - 1];
    for (int index = 0; index < table->count; index++)
        for (int i = table->starts[index]; i < table->starts[index + 1]; i++)
            result.taps[result.starts[table->taps[i].index - first + 1]++] =
                (cs_tap){index, table->taps[i].weight};
    return result;
}

void cs_lower_resampling(cs_lowering *lowering, cs_primitive_kind kind, cs_tensor grid, cs_tap_rule *rule) {
    cs_graph *graph = lowering->graph;
    const int x = cs_fetch_input(lowering, 0), y = cs_begin_primitives(lowering, grid);
    const int from[CS_AXES] = {graph->tensors[x].height, graph->tensors[x].width};
    const int to[CS_AXES] = {grid.height, grid.width};
    cs_primitive forward = {.kind = kind, .operands = &CS_VALUE_OF(x), .operand_count = 1};
    cs_primitive backward = {.kind = kind == CS_WINDOW_MAXIMUM ? CS_WINDOW_MAXIMUM_GRADIENT : CS_RESAMPLE,
                             .operands = (cs_operand[]){CS_GRADIENT_OF(y), CS_VALUE_OF(x)},
                             .operand_count = kind == CS_WINDOW_MAXIMUM ? 2 : 1};
    for (int axis = 0; axis < CS_AXES; axis++) {
        const cs_tap_table table = table_of(lowering->node, rule, axis, from[axis], to[axis]);
        backward.windows[axis] = forward.taps[axis] = add_table(graph, table);
        backward.taps[axis] = add_table(graph, transposed(&table));
    }
    cs_forward(lowering, CS_VALUE_OF(y), forward);
    cs_backward(lowering, CS_GRADIENT_OF(x), backward);
}
