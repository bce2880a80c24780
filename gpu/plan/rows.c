// The operations without parameters: max pooling, and the halo rows of a split sample.
#include "base/memory.h"
#include "gpu/plan/planner.h"
#include "net/halo.h"

#include <stdlib.h>

// `written` is the pooled tensor, or the input's gradient.
static void add_pool(cs_planner *planner, cs_kernel kernel, cs_place pooled, cs_place written) {
    cs_plan *plan = planner->plan;
    const int input = planner->graph->ops[planner->op].stack[0];
    const cs_map *map = &planner->graph->maps[input];
    cs_pool_arguments pool = {.input = cs_view_of(plan, *cs_whole_place(&planner->values[input], true)),
                              .pooled = cs_view_of(plan, pooled),
                              .gradient = cs_view_of(plan, written),
                              .samples = plan->samples,
                              .width = map->width};
    size_t vectors = cs_tensor_bytes(plan, written) / cs_value_bytes(plan->settings.dtype) / CS_LANES;
    cs_add_launch(plan, planner->op, (cs_launch){kernel, cs_blocks_for(plan, vectors), 1, {.pool = pool}});
}

void cs_plan_pool(cs_planner *planner) {
    const int output = planner->graph->ops[planner->op].stack[1];
    const cs_map *map = &planner->graph->maps[output];
    cs_place pooled = cs_new_map_tensor(planner->plan, map);
    add_pool(planner, CS_KERNEL_pool, pooled, pooled);
    cs_add_move(planner, CS_KERNEL_copy, cs_move_of(planner->plan, map), CS_ONE_PLACE(pooled),
                planner->values[output]);
}

void cs_plan_pool_gradient(cs_planner *planner) {
    const int *stack = planner->graph->ops[planner->op].stack;
    const cs_map *output = &planner->graph->maps[stack[1]];
    cs_place pooled = cs_new_map_tensor(planner->plan, output);
    cs_add_move(planner, CS_KERNEL_copy, cs_move_of(planner->plan, output), planner->gradients[stack[1]],
                CS_ONE_PLACE(pooled));
    cs_place gradient = cs_new_map_tensor(planner->plan, &planner->graph->maps[stack[0]]);
    add_pool(planner, CS_KERNEL_pool_gradient, pooled, gradient);
    cs_add_place(&planner->gradients[stack[0]], gradient);
}

// The rows of one map that go to one band and come from it, each packed in a tensor of their own.
typedef struct {
    int map, part;
    cs_place sent, received;
} transfer;

static void copy_rows(cs_planner *planner, int map, cs_place rows, cs_places sources, cs_places targets) {
    cs_move_arguments move = cs_move_of(planner->plan, &planner->graph->maps[map]);
    move.first_row = rows.view.first_row;
    move.rows = rows.view.rows;
    cs_add_move(planner, CS_KERNEL_copy, move, sources, targets);
}

// Both ends list their transfers in the same order, which is how the messages are matched.
static int pack_transfers(cs_planner *planner, bool backward, transfer *transfers) {
    const cs_graph *graph = planner->graph;
    const cs_op *op = &graph->ops[planner->op];
    cs_halo_link *links = cs_alloc(graph->parts, sizeof *links);
    int count = 0;
    for (int entry = 0; entry < op->inputs; entry++) {
        const int index = op->stack[entry];
        const cs_map *map = &graph->maps[index];
        cs_place value = *cs_whole_place(&planner->values[index], true);
        value.view.wraps = 0; // a value's wrapped columns are copies, not terms to add
        cs_places sources = backward ? planner->gradients[index] : CS_ONE_PLACE(value);
        for (int i = 0, linked = sources.count ? cs_halo_links(graph, index, links) : 0; i < linked; i++) {
            cs_place lent = cs_new_tensor(planner->plan, map->first_row + links[i].lent_row,
                                          links[i].lent_rows, map->width, map->channels);
            cs_place borrowed = cs_new_tensor(planner->plan, map->first_row + links[i].borrowed_row,
                                              links[i].borrowed_rows, map->width, map->channels);
            transfer *rows = &transfers[count++];
            *rows = (transfer){index, links[i].part, backward ? borrowed : lent, backward ? lent : borrowed};
            copy_rows(planner, index, rows->sent, sources, CS_ONE_PLACE(rows->sent));
        }
    }
    free(links);
    return count;
}

// Returns the transfers, for the caller to free.
static transfer *exchange(cs_planner *planner, bool backward, int *count) {
    cs_plan *plan = planner->plan;
    const cs_graph *graph = planner->graph;
    transfer *transfers = cs_alloc((size_t)graph->ops[planner->op].inputs * graph->parts, sizeof *transfers);
    *count = pack_transfers(planner, backward, transfers);
    const int first = plan->swap_count;
    plan->swaps = cs_resize(plan->swaps, first + *count, sizeof *plan->swaps);
    for (const transfer *rows = transfers; rows < transfers + *count; rows++)
        plan->swaps[plan->swap_count++] = (cs_swap){
            rows->part, cs_address(plan, rows->sent.buffer), cs_address(plan, rows->received.buffer),
            cs_tensor_bytes(plan, rows->sent), cs_tensor_bytes(plan, rows->received)};
    if (*count > 0)
        cs_add_step(plan, planner->op, (cs_step){.kind = CS_STEP_HALO, .halo = {first, *count}});
    return transfers;
}

void cs_plan_halo(cs_planner *planner) {
    int count;
    transfer *transfers = exchange(planner, false, &count);
    for (transfer *rows = transfers; rows < transfers + count; rows++) {
        const cs_places *all = &planner->values[rows->map];
        cs_places unread = {0};
        for (int i = 0; i < all->count; i++)
            if (all->places[i].last_reader > planner->op)
                cs_add_place(&unread, all->places[i]);
        copy_rows(planner, rows->map, rows->received, CS_ONE_PLACE(rows->received), unread);
        free(unread.places);
    }
    free(transfers);
}

// Nothing is zeroed or added here: the gradient's places shrink to the own rows, and what arrived becomes
// further places.
void cs_plan_halo_gradient(cs_planner *planner) {
    int count;
    transfer *transfers = exchange(planner, true, &count);
    for (const transfer *rows = transfers; rows < transfers + count; rows++) {
        const cs_map *map = &planner->graph->maps[rows->map];
        cs_places *gradient = &planner->gradients[rows->map];
        cs_add_place(gradient, rows->received);
        for (cs_place *place = gradient->places; place < gradient->places + gradient->count; place++) {
            place->view.begin_row = CS_MAX(place->view.begin_row, map->first_own_row);
            place->view.end_row = CS_MIN(place->view.end_row, map->first_own_row + map->own_rows);
        }
    }
    free(transfers);
}
