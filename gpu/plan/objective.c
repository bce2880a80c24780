// The steps of the loss and the optimiser.
#include "core/base/memory.h"
#include "gpu/plan/planner.h"

#include <stdlib.h>

static cs_loss_arguments loss_arguments(cs_planner *planner) {
    cs_plan *plan = planner->plan;
    const cs_graph *graph = planner->graph;
    const cs_tensor *tensor = &graph->tensors[graph->logits];
    const size_t width = tensor->width;
    return (cs_loss_arguments){.pass = plan->resident.pass,
                               .logits = cs_view_of(plan, planner->values[graph->logits].places[0]).data,
                               .labels = (const uint8_t *)plan->resident.pass + plan->upload.labels,
                               .planes = plan->resident.logit_planes,
                               .stored_pixels = tensor->rows * width,
                               .first_own_pixel = (tensor->first_own_row - tensor->first_row) * width,
                               .own_pixels = tensor->own_rows * width,
                               .samples = plan->samples,
                               .classes = tensor->channels,
                               .first_band = graph->part == 0,
                               .loss = plan->settings.loss,
                               .progress = plan->resident.progress,
                               .score = plan->resident.score};
}

void cs_plan_loss(cs_planner *planner) {
    cs_plan *plan = planner->plan;
    cs_loss_arguments loss = loss_arguments(planner);
    // Several pixels a thread, since every block ends with a long reduction.
    const int blocks = cs_blocks_for(plan, CS_CEIL_DIV(loss.own_pixels, 8));
    const int values = plan->samples * CS_LOSS_SUMS;
    int partial_sums = cs_new_buffer(plan, sizeof(double) * blocks * values);
    loss.partial_sums = cs_address(plan, partial_sums);
    cs_add_launch(plan, CS_NONE, (cs_launch){CS_KERNEL_score, blocks, plan->samples, {.loss = loss}});
    int totals = cs_add_totals(planner, partial_sums, blocks, values, true);

    // This is the pass's last step and takes the logits' address, so they can be exported afterwards.
    loss = loss_arguments(planner);
    plan->export_logits[planner->training ? CS_TRAIN : CS_EVALUATE] =
        (cs_launch){CS_KERNEL_export_logits, cs_blocks_for(plan, loss.own_pixels), 1, {.loss = loss}};
    planner->slopes = cs_new_buffer(plan, plan->samples * sizeof(cs_loss_slopes));
    loss.sums = cs_address(plan, totals);
    loss.slopes = cs_address(plan, planner->slopes);
    cs_add_launch(plan, CS_NONE, (cs_launch){CS_KERNEL_finish_loss, 1, 1, {.loss = loss}});
}

void cs_plan_loss_gradient(cs_planner *planner) {
    cs_plan *plan = planner->plan;
    const cs_place gradient = cs_new_gradient(planner, planner->graph->logits);
    cs_loss_arguments loss = loss_arguments(planner);
    loss.slopes = cs_address(plan, planner->slopes);
    loss.gradient = cs_view_of(plan, gradient).data;
    cs_add_launch(
        plan, CS_NONE,
        (cs_launch){
            CS_KERNEL_loss_gradient, cs_blocks_for(plan, loss.stored_pixels), plan->samples, {.loss = loss}});
}

// Cuts the trainable parameters into chunks, and returns how many parameters there are.
static int add_chunk_tables(cs_plan *plan, cs_update_arguments *update) {
    const cs_graph *graph = plan->graph;
    cs_chunk *chunks = cs_alloc(graph->trainable_floats / CS_CHUNK + graph->parameter_count, sizeof *chunks);
    cs_chunked_parameter *parameters = cs_alloc(graph->parameter_count, sizeof *parameters);
    int count = 0;
    for (; count < graph->parameter_count && graph->parameters[count].trainable; count++) {
        const cs_parameter *parameter = &graph->parameters[count];
        parameters[count] =
            (cs_chunked_parameter){update->chunk_count, (int)CS_CEIL_DIV(parameter->count, CS_CHUNK),
                                   cs_is_filter(parameter), parameter->frozen};
        for (size_t done = 0; done < parameter->count; done += CS_CHUNK)
            chunks[update->chunk_count++] = (cs_chunk){
                parameter->offset + done, (int)CS_MIN((size_t)CS_CHUNK, parameter->count - done), count};
    }
    update->chunks = cs_add_table(plan, chunks, update->chunk_count * sizeof *chunks);
    update->chunked = cs_add_table(plan, parameters, count * sizeof *parameters);
    free(chunks);
    free(parameters);
    return count;
}

static cs_update_arguments update_arguments(const cs_plan *plan) {
    const cs_resident *resident = &plan->resident;
    return (cs_update_arguments){.optimizer = plan->settings.optimizer,
                                 .lag = plan->settings.gradient_lag,
                                 .state = resident->update_state,
                                 .progress = resident->progress,
                                 .gradient = resident->slots[CS_SLOT_GRADIENT],
                                 .lagged = resident->slots[CS_SLOT_LAGGED],
                                 .parameters = resident->slots[CS_SLOT_PARAMETERS],
                                 .first_moment = resident->slots[CS_SLOT_FIRST_MOMENT],
                                 .second_moment = resident->slots[CS_SLOT_SECOND_MOMENT],
                                 .position = resident->positions,
                                 .filters = resident->filters};
}

static void add_update_launch(cs_plan *plan, cs_kernel kernel, int blocks,
                              const cs_update_arguments *update) {
    cs_add_launch(plan, CS_NONE, (cs_launch){kernel, blocks, 1, {.update = *update}});
}

void cs_plan_update(cs_plan *plan) {
    cs_update_arguments update = update_arguments(plan);
    const int parameters = add_chunk_tables(plan, &update), chunks = update.chunk_count;
    update.sums = cs_new_resident(plan, chunks * sizeof(cs_parameter_sums));
    update.steps = cs_new_resident(plan, parameters * sizeof(cs_parameter_step));
    // With a lag only float16 looks at the fresh gradient, so the others need not wait for its sum.
    if (!update.lag || plan->settings.dtype == CS_FLOAT16)
        add_update_launch(plan, CS_KERNEL_norms, chunks, &update);
    add_update_launch(plan, CS_KERNEL_admit, 1, &update);
    if (update.lag)
        update.gradient = update.lagged;
    for (; update.trust_stage <= (update.optimizer.kind == CS_LAMB); update.trust_stage++) {
        if (update.lag || update.trust_stage)
            add_update_launch(plan, CS_KERNEL_norms, chunks, &update);
        add_update_launch(plan, CS_KERNEL_prepare, parameters, &update);
        if (update.trust_stage == (update.optimizer.kind == CS_LAMB))
            update.average = plan->resident.slots[CS_SLOT_AVERAGE];
        add_update_launch(plan, CS_KERNEL_advance, chunks, &update);
    }
    cs_plan_packing(plan, true);
}

void cs_plan_hand_over(cs_plan *plan) {
    cs_update_arguments update = update_arguments(plan);
    add_chunk_tables(plan, &update);
    add_update_launch(plan, CS_KERNEL_hand_over, update.chunk_count, &update);
}
