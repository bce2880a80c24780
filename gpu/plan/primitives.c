// The steps of an op that is a list of primitives. Each reads its operands where they lie, and writes a value
// to all its places, or a gradient to a new one.
#include "core/base/memory.h"
#include "core/net/dropout.h"
#include "gpu/plan/planner.h"

#include <stdlib.h>

// Only the own rows of a gradient count; those in the margins have gone to their owners.
static const cs_view *add_own_views(cs_planner *planner, int index) {
    const cs_tensor *tensor = &planner->graph->tensors[index];
    cs_places own = {0};
    for (int i = 0; i < planner->gradients[index].count; i++) {
        cs_place place = planner->gradients[index].places[i];
        place.view.begin_row = CS_MAX(place.view.begin_row, tensor->first_own_row);
        place.view.end_row = CS_MIN(place.view.end_row, tensor->first_own_row + tensor->own_rows);
        cs_add_place(&own, place);
    }
    const cs_view *views = cs_add_views(planner->plan, own, tensor->rows, tensor->channels);
    free(own.places);
    return views;
}

static cs_operand_source source_of(cs_planner *planner, cs_operand operand) {
    if (operand.kind == CS_CONSTANT)
        return (cs_operand_source){.constant = operand.constant, .channels = 1};
    if (operand.kind == CS_PARAMETER)
        return (cs_operand_source){.parameter =
                                       cs_parameter_address(planner->plan, CS_SLOT_PARAMETERS, operand.index),
                                   .channels = (int)planner->graph->parameters[operand.index].count};
    const cs_tensor *tensor = &planner->graph->tensors[operand.index];
    cs_operand_source source = {
        .channels = tensor->channels, .width = tensor->width, .global = tensor->global};
    if (operand.kind == CS_GRADIENT) {
        source.views = add_own_views(planner, operand.index);
        source.view_count = planner->gradients[operand.index].count;
    } else {
        cs_place value = cs_value_source(planner, operand.index);
        source.views = cs_add_views(planner->plan, CS_ONE_PLACE(value), tensor->rows, tensor->channels);
        source.view_count = 1;
    }
    return source;
}

static cs_tap_table add_tap_table(cs_plan *plan, int index) {
    cs_tap_table table = plan->graph->tap_tables[index];
    table.taps = (cs_tap *)cs_add_table(plan, table.taps, table.starts[table.count] * sizeof(cs_tap));
    table.starts = (int *)cs_add_table(plan, table.starts, (table.count + 1) * sizeof(int));
    return table;
}

static cs_primitive_arguments arguments_of(cs_planner *planner, const cs_primitive *primitive) {
    cs_plan *plan = planner->plan;
    const cs_tensor *domain = &planner->graph->tensors[cs_primitive_domain(primitive)];
    cs_operand_source *sources = cs_alloc(primitive->operand_count, sizeof *sources);
    for (int i = 0; i < primitive->operand_count; i++)
        sources[i] = source_of(planner, primitive->operands[i]);
    cs_primitive_arguments arguments = {
        .operands = cs_add_table(plan, sources, primitive->operand_count * sizeof *sources),
        .operand_count = primitive->operand_count,
        .function = primitive->function,
        .channels = domain->channels,
        .first_channel = primitive->first_channel};
    free(sources);
    for (int axis = 0; axis < CS_AXES && cs_looks_further(primitive); axis++) {
        arguments.taps[axis] = add_tap_table(plan, primitive->taps[axis]);
        if (primitive->kind == CS_WINDOW_MAXIMUM_GRADIENT)
            arguments.windows[axis] = add_tap_table(plan, primitive->windows[axis]);
    }
    return arguments;
}

static void add_launch(cs_planner *planner, cs_kernel kernel, cs_primitive_arguments arguments) {
    cs_add_launch(planner->plan, planner->op,
                  (cs_launch){kernel,
                              cs_move_blocks(planner->plan, &arguments.move),
                              cs_move_tile(&arguments.move).slices,
                              {.primitive = arguments}});
}

static void add_writer(cs_planner *planner, cs_kernel kernel, const cs_primitive *primitive,
                       cs_primitive_arguments arguments) {
    const cs_operand result = primitive->result;
    cs_move_arguments *move = &arguments.move;
    *move = cs_move_of(planner->plan, &planner->graph->tensors[result.index]);
    if (primitive->backward && cs_looks_further(primitive)) {
        move->begin_own_row = move->first_row;
        move->end_own_row = move->first_row + move->rows;
    }
    if (planner->training) {
        move->stream = primitive->stream;
        move->drop_threshold = cs_dropout_threshold(primitive->dropout);
        move->keep_scale = (float)(1 / (1 - primitive->dropout));
    }
    cs_place gradient = result.kind == CS_GRADIENT ? cs_new_gradient(planner, result.index) : (cs_place){0};
    const cs_places targets =
        result.kind == CS_GRADIENT ? CS_ONE_PLACE(gradient) : planner->values[result.index];
    move->targets = cs_add_views(planner->plan, targets, move->rows, move->channels);
    move->target_count = targets.count;
    add_launch(planner, kernel, arguments);
}

static void add_pixel_sums(cs_planner *planner, const cs_primitive *primitive,
                           cs_primitive_arguments arguments) {
    cs_plan *plan = planner->plan;
    cs_move_arguments *move = &arguments.move;
    *move = cs_move_of(plan, &planner->graph->tensors[cs_primitive_domain(primitive)]);
    move->first_row = move->begin_own_row;
    move->rows = move->end_own_row - move->begin_own_row;
    move->samples = 1;
    arguments.summed_samples = plan->samples;
    const int blocks = cs_move_blocks(plan, move), values = plan->samples * move->channels;
    const int partial_sums = cs_new_buffer(plan, sizeof(double) * blocks * values);
    move->partial_sums = cs_address(plan, partial_sums);
    add_launch(planner, CS_KERNEL_sum_pixels, arguments);
    if (!cs_is_tensor(primitive->result)) {
        cs_defer_sum(planner, (cs_open_sum){partial_sums, blocks * plan->samples, primitive->result.index});
        return;
    }
    const int totals = cs_add_totals(planner, partial_sums, blocks, values, primitive->all_bands);
    add_writer(planner, CS_KERNEL_store_sums, primitive,
               (cs_primitive_arguments){.totals = cs_address(plan, totals), .channels = move->channels});
}

// Without a default, a kind that is missing here fails the build.
static void add_primitive(cs_planner *planner, const cs_primitive *primitive) {
    const cs_primitive_arguments arguments = arguments_of(planner, primitive);
    switch (primitive->kind) {
    case CS_POINTWISE:
        add_writer(planner, CS_KERNEL_pointwise, primitive, arguments);
        break;
    case CS_SUM_PIXELS:
        add_pixel_sums(planner, primitive, arguments);
        break;
    case CS_SUM_CHANNELS:
        add_writer(planner, CS_KERNEL_sum_channels, primitive, arguments);
        break;
    case CS_COPY_CHANNELS:
        add_writer(planner, CS_KERNEL_copy_channels, primitive, arguments);
        break;
    case CS_RESAMPLE:
        add_writer(planner, CS_KERNEL_resample, primitive, arguments);
        break;
    case CS_WINDOW_MAXIMUM:
        add_writer(planner, CS_KERNEL_maximum, primitive, arguments);
        break;
    case CS_WINDOW_MAXIMUM_GRADIENT:
        add_writer(planner, CS_KERNEL_maximum_gradient, primitive, arguments);
        break;
    }
}

void cs_plan_primitives(cs_planner *planner, bool backward) {
    const cs_op *op = &planner->graph->ops[planner->op];
    if (!backward) {
        cs_plan_halo_start(planner, false);
        cs_plan_halo_end(planner);
    }
    for (int i = op->first_primitive; i < op->first_primitive + op->primitives; i++)
        if (planner->graph->primitives[i].backward == backward)
            add_primitive(planner, &planner->graph->primitives[i]);
    if (backward) {
        cs_plan_halo_start(planner, true);
        cs_plan_halo_gradient_end(planner);
    }
}
