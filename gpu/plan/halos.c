// The steps that exchange the halo rows of a split sample.
#include "core/base/memory.h"
#include "core/net/halo.h"
#include "gpu/plan/planner.h"

#include <stdlib.h>

static void copy_rows(cs_planner *planner, int tensor, cs_place rows, cs_places sources, cs_places targets) {
    cs_move_arguments move = cs_move_of(planner->plan, &planner->graph->tensors[tensor]);
    move.first_row = rows.view.first_row;
    move.rows = rows.view.rows;
    cs_add_move(planner, CS_KERNEL_copy, move, sources, targets);
}

// Both ends list their transfers in the same order, which is how the messages are matched.
static int pack_transfers(cs_planner *planner, bool backward, cs_transfer *transfers) {
    const cs_graph *graph = planner->graph;
    const cs_op *op = &graph->ops[planner->op - 1];
    cs_halo_link *links = cs_alloc(graph->parts, sizeof *links);
    int count = 0;
    for (int entry = 0; entry < op->inputs; entry++) {
        const int index = op->stack[entry];
        const cs_tensor *tensor = &graph->tensors[index];
        cs_place value = *cs_whole_place(&planner->values[index], true);
        value.view.wraps = 0; // a value's wrapped columns are copies, not terms to add
        cs_places sources = backward ? planner->gradients[index] : CS_ONE_PLACE(value);
        for (int i = 0, linked = sources.count ? cs_halo_links(graph, index, links) : 0; i < linked; i++) {
            cs_place lent = cs_new_array(planner->plan, tensor->first_row + links[i].lent_row,
                                         links[i].lent_rows, tensor->width, tensor->channels);
            cs_place borrowed = cs_new_array(planner->plan, tensor->first_row + links[i].borrowed_row,
                                             links[i].borrowed_rows, tensor->width, tensor->channels);
            cs_transfer *rows = &transfers[count++];
            *rows =
                (cs_transfer){index, links[i].part, backward ? borrowed : lent, backward ? lent : borrowed};
            copy_rows(planner, index, rows->sent, sources, CS_ONE_PLACE(rows->sent));
        }
    }
    free(links);
    return count;
}

// Both ends of an exchange take the messages' addresses, which keeps their buffers alive in between.
static void add_halo_step(cs_planner *planner, cs_step_kind kind) {
    cs_plan *plan = planner->plan;
    const int count = planner->transfer_count, first = plan->swap_count - count;
    for (int i = 0; i < count; i++) {
        const cs_transfer *rows = &planner->transfers[i];
        plan->swaps[first + i] = (cs_swap){
            rows->part, cs_address(plan, rows->sent.buffer), cs_address(plan, rows->received.buffer),
            cs_array_bytes(plan, rows->sent), cs_array_bytes(plan, rows->received)};
    }
    if (count > 0)
        cs_add_step(plan, planner->op - 1, (cs_step){.kind = kind, .halo = {first, count}});
}

bool cs_plan_halo_start(cs_planner *planner, bool backward) {
    if (!cs_follows_halo(planner))
        return false;
    cs_plan *plan = planner->plan;
    const cs_graph *graph = planner->graph;
    planner->transfers =
        cs_alloc((size_t)graph->ops[planner->op - 1].inputs * graph->parts, sizeof(cs_transfer));
    planner->transfer_count = pack_transfers(planner, backward, planner->transfers);
    plan->swap_count += planner->transfer_count;
    plan->swaps = cs_resize(plan->swaps, plan->swap_count, sizeof *plan->swaps);
    add_halo_step(planner, CS_STEP_HALO_START);
    return planner->transfer_count > 0;
}

static void forget_transfers(cs_planner *planner) {
    free(planner->transfers);
    planner->transfers = NULL;
    planner->transfer_count = 0;
}

void cs_plan_halo_end(cs_planner *planner) {
    add_halo_step(planner, CS_STEP_HALO_END);
    for (int index = 0; index < planner->transfer_count; index++) {
        cs_transfer *rows = &planner->transfers[index];
        const cs_places *all = &planner->values[rows->tensor];
        cs_places unread = {0};
        for (int i = 0; i < all->count; i++)
            if (all->places[i].last_reader >= planner->op)
                cs_add_place(&unread, all->places[i]);
        copy_rows(planner, rows->tensor, rows->received, CS_ONE_PLACE(rows->received), unread);
        free(unread.places);
    }
    forget_transfers(planner);
}

// Nothing is zeroed or added here: the gradient's places shrink to the own rows, and what arrived becomes
// further places.
void cs_plan_halo_gradient_end(cs_planner *planner) {
    add_halo_step(planner, CS_STEP_HALO_END);
    for (int index = 0; index < planner->transfer_count; index++) {
        const cs_transfer *rows = &planner->transfers[index];
        const cs_tensor *tensor = &planner->graph->tensors[rows->tensor];
        cs_places *gradient = &planner->gradients[rows->tensor];
        cs_add_place(gradient, rows->received);
        for (cs_place *place = gradient->places; place < gradient->places + gradient->count; place++) {
            place->view.begin_row = CS_MAX(place->view.begin_row, tensor->first_own_row);
            place->view.end_row = CS_MIN(place->view.end_row, tensor->first_own_row + tensor->own_rows);
        }
    }
    forget_transfers(planner);
}
