#include "gpu/plan/planner.h"

#include "core/base/memory.h"

#include <stdlib.h>
#include <string.h>

int cs_new_buffer(cs_plan *plan, size_t bytes) {
    if (!plan->addresses) {
        plan->buffers = cs_grow(plan->buffers, plan->buffer_count, sizeof *plan->buffers);
        plan->buffers[plan->buffer_count] = (cs_buffer){.bytes = bytes, .first = CS_FOR_EVER};
    }
    return plan->buffer_count++;
}

void *cs_address(cs_plan *plan, int buffer) {
    if (plan->addresses)
        return plan->addresses[buffer];
    cs_buffer *life = &plan->buffers[buffer];
    life->first = CS_MIN(life->first, plan->step_count);
    life->last = CS_MAX(life->last, plan->step_count);
    return (void *)(uintptr_t)CS_DEVICE_ALIGNMENT; // anything but NULL, which has a meaning
}

void *cs_new_resident(cs_plan *plan, size_t bytes) {
    if (bytes == 0)
        return NULL;
    int buffer = cs_new_buffer(plan, bytes);
    plan->buffers[buffer].first = 0;
    plan->buffers[buffer].last = CS_FOR_EVER;
    return cs_address(plan, buffer);
}

const void *cs_add_table(cs_plan *plan, const void *entries, size_t bytes) {
    size_t offset = plan->table_bytes;
    plan->table_bytes += CS_ROUND_UP(bytes, _Alignof(cs_view));
    if (plan->tables)
        memcpy(plan->tables + offset, entries, bytes);
    return plan->resident.tables + offset;
}

void cs_add_step(cs_plan *plan, int op, cs_step step) {
    if (!plan->addresses)
        plan->steps = cs_grow(plan->steps, plan->step_count, sizeof *plan->steps);
    step.op = op;
    step.tensor_bytes = plan->tensor_bytes;
    plan->tensor_bytes = 0;
    plan->steps[plan->step_count++] = step;
}

void cs_add_launch(cs_plan *plan, int op, cs_launch launch) {
    cs_add_step(plan, op, (cs_step){.kind = CS_STEP_KERNEL, .launch = launch});
}

int cs_blocks_for(const cs_plan *plan, size_t threads) {
    return (int)CS_MIN(CS_CEIL_DIV(threads, CS_THREADS), (size_t)plan->most_blocks);
}

float *cs_parameter_address(const cs_plan *plan, cs_slot slot, int parameter) {
    return parameter == CS_NONE ? NULL
                                : plan->resident.slots[slot] + plan->graph->parameters[parameter].offset;
}

size_t cs_array_bytes(const cs_plan *plan, cs_place array) {
    return cs_value_bytes(plan->settings.dtype) * plan->samples * array.view.rows * array.view.columns *
           array.view.channels;
}

cs_place cs_new_array_like(cs_plan *plan, cs_place model) {
    return (cs_place){.buffer = cs_new_buffer(plan, cs_array_bytes(plan, model)), .view = model.view};
}

static cs_view plain_view(int first_row, int rows, int columns, int channels) {
    return (cs_view){.rows = rows,
                     .columns = columns,
                     .channels = cs_padded(channels),
                     .first_row = first_row,
                     .begin_row = first_row,
                     .end_row = first_row + rows};
}

cs_place cs_new_array(cs_plan *plan, int first_row, int rows, int columns, int channels) {
    return cs_new_array_like(plan, (cs_place){.view = plain_view(first_row, rows, columns, channels)});
}

cs_place cs_new_array_of(cs_plan *plan, const cs_tensor *tensor) {
    return cs_new_array(plan, tensor->first_row, tensor->rows, tensor->width, tensor->channels);
}

cs_place cs_slice(cs_place array, int channel) {
    array.offset += channel;
    return array;
}

cs_place cs_rows_of(cs_place array, int first, int end) {
    array.offset += (size_t)(first - array.view.first_row) * array.view.columns * array.view.channels;
    array.view.first_row = array.view.begin_row = first;
    array.view.end_row = end;
    array.view.rows = end - first;
    return array;
}

cs_view cs_view_of(cs_plan *plan, cs_place place) {
    char *start = cs_address(plan, place.buffer);
    place.view.data = start + place.offset * cs_value_bytes(plan->settings.dtype);
    return place.view;
}

void cs_add_place(cs_places *list, cs_place place) {
    list->places = cs_grow(list->places, list->count, sizeof place);
    list->places[list->count++] = place;
}

static cs_place *whole_place(const cs_places *values) {
    cs_place *best = NULL;
    for (int i = 0; i < values->count; i++) {
        cs_place *place = &values->places[i];
        if (!place->partial && (!best || place->last_reader > best->last_reader))
            best = place;
    }
    return best;
}

cs_place cs_value_source(const cs_planner *planner, int tensor) {
    cs_place value = *whole_place(&planner->values[tensor]);
    value.view.wraps = 0; // a value's wrapped columns are copies, not terms to add
    return value;
}

void cs_keep_whole(cs_planner *planner, int tensor, int reader) {
    cs_places *values = &planner->values[tensor];
    if (!whole_place(values))
        cs_add_place(values, cs_new_array_of(planner->plan, &planner->graph->tensors[tensor]));
    cs_place *place = whole_place(values);
    place->last_reader = CS_MAX(place->last_reader, reader);
}

cs_place cs_new_gradient(cs_planner *planner, int tensor) {
    const cs_place gradient = cs_new_array_of(planner->plan, &planner->graph->tensors[tensor]);
    cs_add_place(&planner->gradients[tensor], gradient);
    return gradient;
}

cs_move_arguments cs_move_of(const cs_plan *plan, const cs_tensor *tensor) {
    return (cs_move_arguments){.samples = plan->samples,
                               .first_row = tensor->first_row,
                               .rows = tensor->rows,
                               .width = tensor->width,
                               .channels = tensor->channels,
                               .begin_own_row = tensor->first_own_row,
                               .end_own_row = tensor->first_own_row + tensor->own_rows,
                               .pass = plan->resident.pass,
                               .keep_scale = 1};
}

int cs_move_blocks(const cs_plan *plan, const cs_move_arguments *move) {
    cs_move_tiling tiling = cs_move_tile(move);
    return CS_MIN(tiling.stretches, CS_CEIL_DIV(plan->most_blocks, tiling.slices));
}

void cs_count_traffic(cs_plan *plan, const cs_view *view, int rows, int channels) {
    const int held = CS_MAX(CS_MIN(rows, view->end_row - view->begin_row), 0) >> view->halved;
    plan->tensor_bytes += (double)cs_value_bytes(plan->settings.dtype) * plan->samples * held *
                          view->columns * cs_padded(channels);
}

const cs_view *cs_add_views(cs_plan *plan, cs_places list, int rows, int channels) {
    cs_view *views = cs_alloc(list.count, sizeof *views);
    for (int i = 0; i < list.count; i++) {
        views[i] = cs_view_of(plan, list.places[i]);
        cs_count_traffic(plan, &views[i], rows, channels);
    }
    const cs_view *table = cs_add_table(plan, views, list.count * sizeof *views);
    free(views);
    return table;
}

cs_move_arguments cs_bind_move(cs_plan *plan, cs_move_arguments move, cs_places sources, cs_places targets) {
    move.sources = cs_add_views(plan, sources, move.rows, move.channels);
    move.source_count = sources.count;
    move.targets = cs_add_views(plan, targets, move.rows, move.channels);
    plan->tensor_bytes += move.open ? (double)cs_open_bytes(&move) : 0;
    cs_count_traffic(plan, &move.raw, move.rows, move.channels);
    move.target_count = targets.count;
    return move;
}

void cs_add_move(cs_planner *planner, cs_kernel kernel, cs_move_arguments move, cs_places sources,
                 cs_places targets) {
    cs_plan *plan = planner->plan;
    move = cs_bind_move(plan, move, sources, targets);
    cs_add_launch(
        plan, planner->op,
        (cs_launch){kernel, cs_move_blocks(plan, &move), cs_move_tile(&move).slices, {.move = move}});
}

void cs_clear_other_rows(cs_planner *planner, cs_place array, int begin, int end) {
    const cs_view view = array.view;
    array.view = plain_view(view.first_row, view.rows, view.columns, view.channels);
    const int top = array.view.begin_row, bottom = array.view.end_row;
    const int gaps[2][2] = {{top, CS_MIN(begin, bottom)}, {CS_MAX(end, top), bottom}};
    for (int i = 0; i < 2; i++) {
        cs_tensor gap = {.first_row = gaps[i][0],
                         .rows = gaps[i][1] - gaps[i][0],
                         .width = view.columns,
                         .channels = view.channels};
        if (gap.rows > 0)
            cs_add_move(planner, CS_KERNEL_copy, cs_move_of(planner->plan, &gap), (cs_places){0},
                        CS_ONE_PLACE(array));
    }
}
