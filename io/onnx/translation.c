#include "io/onnx/translation.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/net/definition.h"

#include <string.h>

enum { LONGEST_SIDE = 1 << 24, MOST_DRAFTS = 2 * CS_MAX_NODES };

static const int PICTURE[] = {CS_SINGLE, CS_CHANNELS, CS_ROWS, CS_COLUMNS};

int cs_next_probe(const cs_translation *t, int from) {
    while (from < CS_PROBES && !(t->live >> from & 1))
        from++;
    return from;
}

bool cs_keep_probes(cs_translation *t, uint32_t fitting, const char *why) {
    if (!(t->live & fitting))
        return cs_fail(t->error, "%s", why);
    t->live &= fitting;
    return true;
}

uint32_t cs_where_equal(const cs_translation *t, const cs_length *a, const cs_length *b) {
    uint32_t equal = 0;
    CS_EACH_PROBE (t, probe)
        equal |= (uint32_t)(a->on[probe] == b->on[probe]) << probe;
    return equal;
}

bool cs_lengths_equal(const cs_translation *t, const cs_length *a, const cs_length *b) {
    CS_EACH_PROBE (t, probe)
        if (a->on[probe] != b->on[probe])
            return false;
    return true;
}

cs_length cs_length_of(int64_t everywhere) {
    cs_length length;
    for (int probe = 0; probe < CS_PROBES; probe++)
        length.on[probe] = everywhere;
    return length;
}

static int any_probe(const cs_translation *t) {
    return __builtin_ctz(t->live);
}

bool cs_length_is_fixed(const cs_translation *t, const cs_length *length, int *value) {
    const int64_t first = length->on[any_probe(t)];
    const cs_length same = cs_length_of(first);
    *value = (int)CS_MIN(CS_MAX(first, 0), CS_MAX_WIDTH);
    return *value == first && cs_lengths_equal(t, length, &same);
}

static cs_array shape_of(const cs_translation *t, const cs_flow *flow, int probe) {
    static const float NOTHING = 0;
    cs_array shape = {.data = (const char *)&NOTHING, .type = CS_FLOAT, .rank = flow->rank};
    for (int axis = 0; axis < flow->rank; axis++)
        shape.dims[axis] = cs_extent(t, flow, flow->roles[axis]).on[probe];
    return shape;
}

const cs_call *cs_call_on(cs_translation *t, int probe) {
    t->call = (cs_call){.node = t->node,
                        .count = (int)t->node->n_inputs,
                        .pool = t->pool,
                        .folder = t->folder,
                        .computed = &t->computed,
                        .error = t->error};
    for (int i = 0; i < t->call.count; i++) {
        const cs_value *value = t->inputs[i];
        if (value && value->flow)
            t->shapes[i] = shape_of(t, value->flow, probe);
        if (value)
            t->call.inputs[i] = value->flow ? &t->shapes[i] : &value->arrays[value->varies ? probe : 0];
    }
    return &t->call;
}

const cs_call *cs_any_call(cs_translation *t) {
    return cs_call_on(t, any_probe(t));
}

bool cs_fixed_input(cs_translation *t, int input, cs_array *array) {
    const cs_value *value = t->inputs[input];
    if (!value || value->flow || value->varies)
        return cs_fail(t->error, "its input %d must be a constant that depends on neither fields nor grid",
                       input + 1);
    *array = value->arrays[0];
    return true;
}

cs_draft cs_draft_of(const cs_translation *t, const char *operation, int input) {
    const cs_axis pixel = {.kernel = 1, .stride = 1, .dilation = 1};
    cs_draft draft = {.node = {.operation = cs_name_of("%s", operation), .axes = {pixel, pixel}},
                      .origin = t->node,
                      .size = {cs_length_of(1), cs_length_of(1)},
                      .global = true};
    if (input != CS_NONE) {
        const cs_draft *source = t->drafts[input];
        draft.inputs = cs_onnx_take(t->pool, 2, sizeof(int));
        draft.inputs[draft.input_count++] = input;
        draft.node.channels = source->node.channels;
        draft.global = source->global;
        memcpy(draft.size, source->size, sizeof draft.size);
    }
    return draft;
}

bool cs_add_draft(cs_translation *t, cs_draft draft, cs_flow *flow) {
    if (t->draft_count == MOST_DRAFTS)
        return cs_fail(t->error, "a network may have at most %d nodes", CS_MAX_NODES);
    if (draft.node.channels < 1 || draft.node.channels > CS_MAX_WIDTH)
        return cs_fail(t->error, "it must have from 1 to %d channels", CS_MAX_WIDTH);
    uint32_t fitting = t->live;
    *flow = (cs_flow){.draft = t->draft_count, .rank = CS_COUNT(PICTURE)};
    memcpy(flow->roles, PICTURE, sizeof PICTURE);
    for (int axis = 0; axis < CS_AXES; axis++) {
        flow->views[axis].count = draft.size[axis];
        CS_EACH_PROBE (t, probe)
            if (draft.size[axis].on[probe] < 1 || draft.size[axis].on[probe] > LONGEST_SIDE)
                fitting &= ~(1U << probe);
    }
    t->drafts = cs_grow((void *)t->drafts, t->draft_count, sizeof(cs_draft *));
    t->drafts[t->draft_count++] = memcpy(cs_onnx_take(t->pool, 1, sizeof draft), &draft, sizeof draft);
    return cs_keep_probes(t, fitting, "its result would have no pixels, or far too many");
}

bool cs_draft_is(const cs_draft *draft, const char *operation) {
    return strcmp(draft->node.operation.text, operation) == 0;
}

cs_length cs_extent(const cs_translation *t, const cs_flow *flow, int role) {
    if (role == CS_LAPS) {
        cs_length laps = cs_length_of(1);
        CS_EACH_PROBE (t, probe)
            laps.on[probe] = flow->views[CS_COLUMNS].count.on[probe] / flow->circle.on[probe];
        return laps;
    }
    if (role < CS_AXES)
        return role == CS_COLUMNS && flow->coiled ? flow->circle : flow->views[role].count;
    return cs_length_of(role == CS_CHANNELS ? t->drafts[flow->draft]->node.channels : 1);
}

static bool is_single(const cs_translation *t, const cs_flow *flow, int role) {
    const cs_length extent = cs_extent(t, flow, role), one = cs_length_of(1);
    return role != CS_LAPS && cs_lengths_equal(t, &extent, &one);
}

bool cs_take_roles(const cs_translation *t, cs_flow *flow, int rank, const int *roles) {
    bool same = flow->rank == rank;
    for (int axis = 0; same && axis < rank; axis++)
        same = flow->roles[axis] == roles[axis] ||
               (is_single(t, flow, flow->roles[axis]) && is_single(t, flow, roles[axis]));
    if (same)
        memcpy(flow->roles, roles, rank * sizeof *roles);
    return same;
}

bool cs_expect_picture(const cs_translation *t, cs_flow *flow) {
    return cs_take_roles(t, flow, CS_COUNT(PICTURE), PICTURE) ||
           cs_fail(t->error, "it needs a tensor whose axes are (1, channels, rows, columns)");
}

bool cs_flow_of_vector(cs_translation *t, const cs_array *vector, cs_flow *flow) {
    const double count = cs_array_count(vector);
    cs_draft draft = cs_draft_of(t, "parameter", CS_NONE);
    draft.node.channels = (int)CS_MIN(count, CS_MAX_WIDTH + 1);
    draft.parameters[0] = *vector;
    if (!cs_add_draft(t, draft, flow))
        return false;
    flow->rank = vector->rank;
    for (int axis = 0; axis < vector->rank; axis++) {
        flow->roles[axis] = vector->dims[axis] == 1 ? CS_SINGLE : CS_CHANNELS;
        if (vector->dims[axis] != 1 && (double)vector->dims[axis] != count)
            return cs_fail(t->error,
                           "a constant may have one value for each channel, but none for each pixel");
    }
    return true;
}

bool cs_flow_of_input(cs_translation *t, int input, cs_flow *flow) {
    cs_array vector;
    if (!t->inputs[input] || !t->inputs[input]->flow)
        return cs_fixed_input(t, input, &vector) && cs_flow_of_vector(t, &vector, flow);
    *flow = *t->inputs[input]->flow;
    return !flow->coiled ||
           cs_fail(t->error, "its input is a reshaped or scattered map, which it cannot take");
}

bool cs_give(cs_translation *t, const cs_flow *flow) {
    t->outputs[0]->flow = memcpy(cs_onnx_take(t->pool, 1, sizeof *flow), flow, sizeof *flow);
    return true;
}

bool cs_give_draft(cs_translation *t, cs_draft draft, const cs_flow *like) {
    cs_flow flow;
    if (!cs_add_draft(t, draft, &flow))
        return false;
    flow.rank = like->rank;
    memcpy(flow.roles, like->roles, sizeof flow.roles);
    return cs_give(t, &flow);
}
