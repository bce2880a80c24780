#include "io/onnx/layouts.h"

#include "io/onnx/periodic.h"
#include "io/onnx/views.h"

static bool first_flow(cs_translation *t, cs_flow *flow) {
    if (!t->inputs[0]->flow)
        return cs_flow_of_input(t, 0, flow);
    *flow = *t->inputs[0]->flow;
    return true;
}

bool cs_translate_identity(cs_translation *t) {
    if (t->unscaled == t->inputs[0] && t->outputs[0]->readers == 1)
        t->unscaled = t->outputs[0];
    return cs_give(t, t->inputs[0]->flow);
}

bool cs_translate_cast(cs_translation *t) {
    const cs_call *call = cs_any_call(t);
    const int64_t to = cs_call_whole(call, "to", call->inputs[1] && call->inputs[1]->whole ? 0 : CS_FLOAT);
    if (to != CS_FLOAT && to != CS_DOUBLE && to != CS_HALF && to != CS_BFLOAT)
        return cs_fail(t->error, "it turns the network's values into integers");
    return cs_translate_identity(t);
}

bool cs_translate_transpose(cs_translation *t) {
    int order[CS_ONNX_RANK] = {0};
    const cs_flow *source = t->inputs[0]->flow;
    cs_flow flow = *source;
    if (!cs_fold_order(cs_any_call(t), order))
        return false;
    for (int axis = 0; axis < flow.rank; axis++)
        flow.roles[axis] = source->roles[order[axis]];
    return cs_give(t, &flow);
}

// The shape of the node's result on each probe.
static bool fold_shapes(cs_translation *t, int *rank, cs_length dims[CS_ONNX_RANK]) {
    *rank = CS_NONE;
    CS_EACH_PROBE (t, probe) {
        cs_array shape;
        if (!t->fold(cs_call_on(t, probe), &shape))
            return false;
        if (*rank != CS_NONE && shape.rank != *rank)
            return cs_fail(t->error, "the number of its axes depends on the grid");
        *rank = shape.rank;
        for (int axis = 0; axis < shape.rank; axis++)
            dims[axis].on[probe] = shape.dims[axis];
    }
    return true;
}

bool cs_translate_reshape(cs_translation *t) {
    const cs_length one = cs_length_of(1);
    cs_length dims[CS_ONNX_RANK] = {{{0}}};
    cs_flow source;
    if (!cs_flow_of_input(t, 0, &source))
        return false;
    cs_flow flow = source;
    if (!fold_shapes(t, &flow.rank, dims))
        return false;
    if (cs_coil_into_laps(t, &source, flow.rank, dims))
        return cs_give(t, &source);
    for (int axis = 0, own = 0; axis < flow.rank; axis++) {
        flow.roles[axis] = CS_SINGLE;
        if (cs_lengths_equal(t, &dims[axis], &one))
            continue;
        cs_length extent = one;
        while (own < source.rank && cs_lengths_equal(t, &extent, &one))
            extent = cs_extent(t, &source, flow.roles[axis] = source.roles[own++]);
        if (!cs_lengths_equal(t, &extent, &dims[axis]))
            return cs_fail(t->error, "it merges or splits axes, but may only add or drop those of length 1");
    }
    return cs_give(t, &flow);
}

bool cs_translate_expand(cs_translation *t) {
    cs_length dims[CS_ONNX_RANK] = {{{0}}};
    cs_flow flow;
    int rank;
    if (!first_flow(t, &flow) || !fold_shapes(t, &rank, dims))
        return false;
    int changed = rank == flow.rank ? 0 : ~0;
    for (int axis = 0; axis < flow.rank; axis++) {
        const cs_length extent = cs_extent(t, &flow, flow.roles[axis]);
        changed |= !cs_lengths_equal(t, &extent, &dims[axis]) << axis;
    }
    if (!changed)
        return cs_give(t, &flow);
    if (changed & 3)
        return cs_fail(t->error, "it may spread a tensor only over rows and columns");
    if (!cs_picture_input(t, 0, &flow))
        return false;
    cs_draft draft = cs_draft_of(t, "resize", flow.draft);
    draft.size[CS_ROWS] = dims[2];
    draft.size[CS_COLUMNS] = dims[3];
    draft.sized = true;
    draft.global = false;
    return cs_give_draft(t, draft, &flow);
}
