// Convolutions so small that moving their results would take longer than computing them.
#include "core/base/memory.h"
#include "gpu/plan/planner.h"

#include <stdlib.h>

// Products of 16 x 16 weights for each pixel. Beyond them, shared memory would be the limit.
enum { MOST_PRODUCTS = 36 };

bool cs_filters_forward(const cs_planner *planner, const cs_op *op) {
    const cs_graph *graph = planner->graph;
    if (op->layers > 1 || !cs_can_filter(&planner->plan->banks, graph, op) ||
        !(op->centred || cs_is_halved(graph, op)))
        return false;
    const int64_t depth = CS_CEIL_DIV(cs_stack_span(graph, op, 0, op->inputs), CS_TILE_CHANNELS);
    return depth * cs_op_taps(op) *
               CS_CEIL_DIV(graph->layers[op->first_layer].out_channels, CS_TILE_CHANNELS) <=
           MOST_PRODUCTS;
}

// Whether `deactivate` is the only kernel that reads the tensor's gradient.
static bool is_only_deactivated(const cs_graph *graph, int tensor) {
    for (const cs_layer *layer = graph->layers; layer < graph->layers + graph->layer_count; layer++)
        if (layer->output == tensor)
            return layer->gamma == CS_NONE && graph->parts == 1 && !graph->ring;
    return false;
}

// The gradient of a few logits is far smaller than the gradient that follows from it.
bool cs_filters_backward(const cs_planner *planner, const cs_bank *bank) {
    const cs_op *op = &planner->graph->ops[bank->op];
    bool better =
        planner->plan->banks.fuses && op->centred && cs_op_taps(op) == 1 && bank->out_channels == CS_LANES;
    for (int entry = bank->first_entry; entry < bank->first_entry + bank->entries; entry++)
        better = better && is_only_deactivated(planner->graph, op->stack[entry]);
    return better;
}

// The filter is the bank's from output channel `k` and input channel `c` on.
static void defer(cs_planner *planner, const cs_bank *bank, int tensor, cs_place place, int depth, int k,
                  int c) {
    const cs_op *op = &planner->graph->ops[bank->op];
    const int k_step = cs_op_taps(op) * bank->in_channels;
    planner->waiting = cs_resize(planner->waiting, planner->waiting_count + 1, sizeof *planner->waiting);
    planner->waiting[planner->waiting_count++] = (cs_waiting_filter){tensor,
                                                                     place,
                                                                     bank->filter + (size_t)k * k_step + c,
                                                                     {.k_step = k_step,
                                                                      .tap_step = bank->in_channels,
                                                                      .depth = depth,
                                                                      .kernel = op->axes[CS_ROWS].kernel,
                                                                      .wraps = op->axes[CS_COLUMNS].wraps}};
}

void cs_defer_term(cs_planner *planner, const cs_bank *bank, int layer) {
    const cs_op *op = &planner->graph->ops[bank->op];
    const int output = op->inputs + layer;
    cs_place operand = planner->operands[bank - planner->plan->banks.banks];
    operand.view.begin_row >>= operand.view.halved;
    operand.view.end_row >>= operand.view.halved;
    operand.view.halved = 0;
    defer(planner, bank, op->stack[output], operand,
          cs_stack_span(planner->graph, op, bank->first_entry,
                        CS_MIN(bank->first_entry + bank->entries, output)),
          cs_stack_span(planner->graph, op, op->inputs, output), 0);
}

void cs_defer_gradient(cs_planner *planner, const cs_bank *bank, int entry, cs_place result_gradient) {
    const cs_op *op = &planner->graph->ops[bank->op];
    const int unread =
        cs_stack_span(planner->graph, op, op->inputs + bank->first_layer, CS_MAX(entry + 1, op->inputs));
    defer(planner, bank, op->stack[entry], cs_slice(result_gradient, unread),
          cs_stack_span(planner->graph, op, op->inputs + bank->first_layer, op->inputs + op->layers) - unread,
          unread, cs_stack_span(planner->graph, op, bank->first_entry, entry));
}

bool cs_has_waiting_filters(const cs_planner *planner, int tensor) {
    bool any = false;
    for (int i = 0; i < planner->waiting_count; i++)
        any |= planner->waiting[i].tensor == tensor;
    return any;
}

static void take_waiting(cs_planner *planner, int tensor, cs_filtering_arguments *job) {
    cs_plan *plan = planner->plan;
    cs_filtered_source *sources = cs_alloc(planner->waiting_count, sizeof *sources);
    int kept = 0;
    for (const cs_waiting_filter *next = planner->waiting; next < planner->waiting + planner->waiting_count;
         next++) {
        if (next->tensor != tensor) {
            planner->waiting[kept++] = *next;
            continue;
        }
        cs_filtered_source *source = &sources[job->source_count++];
        *source = next->source;
        source->view = cs_view_of(plan, next->place);
        source->filter =
            (const char *)plan->resident.filters + next->filter * cs_value_bytes(plan->settings.dtype);
        cs_count_traffic(plan, &source->view, job->move.rows, source->depth);
    }
    planner->waiting_count = kept;
    job->sources = cs_add_table(plan, sources, job->source_count * sizeof *sources);
    free(sources);
}

void cs_add_layer_move(cs_planner *planner, int tensor, cs_kernel kernel, cs_move_arguments move,
                       cs_places sources, cs_places targets) {
    if (!cs_has_waiting_filters(planner, tensor)) {
        cs_add_move(planner, kernel, move, sources, targets);
        return;
    }
    cs_filtering_arguments job = {.move = cs_bind_move(planner->plan, move, sources, targets)};
    take_waiting(planner, tensor, &job);
    cs_add_launch(
        planner->plan, planner->op,
        (cs_launch){kernel == CS_KERNEL_activate ? CS_KERNEL_filter_activate : CS_KERNEL_filter_deactivate,
                    cs_filtering_tiles(&move) * CS_CEIL_DIV(move.channels, CS_TILE_CHANNELS),
                    1,
                    {.filtering = job}});
}
