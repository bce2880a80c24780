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

static cs_transfer transfer_of(cs_planner *planner, int index, const cs_halo_link *link, bool backward) {
    const cs_tensor *tensor = &planner->graph->tensors[index];
    const int starts[] = {tensor->first_row + link->lent_row, tensor->first_row + link->borrowed_row};
    const int counts[] = {link->lent_rows, link->borrowed_rows};
    const cs_place sent =
        cs_new_array(planner->plan, starts[backward], counts[backward], tensor->width, tensor->channels);
    cs_place received = sent;
    if (link->part == planner->graph->part) {
        received.view.first_row = received.view.begin_row = starts[!backward];
        received.view.end_row = starts[!backward] + counts[!backward];
    } else {
        received = cs_new_array(planner->plan, starts[!backward], counts[!backward], tensor->width,
                                tensor->channels);
        planner->swap_count++;
    }
    return (cs_transfer){index, link->part, sent, received};
}

// Both ends list their transfers in the same order, which is how the messages are matched.
static void pack_transfers(cs_planner *planner, bool backward) {
    const cs_graph *graph = planner->graph;
    const cs_op *op = &graph->ops[planner->op - 1];
    cs_halo_link *links = cs_alloc(cs_most_halo_links(graph), sizeof *links);
    planner->transfers = cs_alloc((size_t)op->inputs * cs_most_halo_links(graph), sizeof(cs_transfer));
    for (int entry = 0; entry < op->inputs; entry++) {
        const int index = op->stack[entry];
        if (backward && !graph->tensors[index].has_gradient)
            continue;
        cs_place value = cs_value_source(planner, index);
        cs_places sources = backward ? planner->gradients[index] : CS_ONE_PLACE(value);
        for (int i = 0, linked = cs_halo_links(graph, index, links); i < linked; i++) {
            cs_transfer *rows = &planner->transfers[planner->transfer_count++];
            *rows = transfer_of(planner, index, &links[i], backward);
            copy_rows(planner, index, rows->sent, sources, CS_ONE_PLACE(rows->sent));
        }
    }
    free(links);
}

// Both ends of an exchange take the messages' addresses, which keeps their buffers alive in between.
static void add_halo_step(cs_planner *planner, cs_step_kind kind) {
    cs_plan *plan = planner->plan;
    const int count = planner->swap_count, first = plan->swap_count - count;
    for (int i = 0, next = first; i < planner->transfer_count; i++) {
        const cs_transfer *rows = &planner->transfers[i];
        if (rows->part != planner->graph->part)
            plan->swaps[next++] = (cs_swap){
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
    pack_transfers(planner, backward);
    plan->swap_count += planner->swap_count;
    plan->swaps = cs_resize(plan->swaps, plan->swap_count, sizeof *plan->swaps);
    add_halo_step(planner, CS_STEP_HALO_START);
    return planner->swap_count > 0;
}

static void forget_transfers(cs_planner *planner) {
    free(planner->transfers);
    planner->transfers = NULL;
    planner->transfer_count = planner->swap_count = 0;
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
