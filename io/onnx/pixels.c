#include "io/onnx/pixels.h"

#include "core/base/numeric.h"
#include "core/net/definition.h"
#include "io/onnx/periodic.h"
#include "io/onnx/views.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The 0.2 that somebody typed, from the float that ONNX has kept of it.
static double as_typed(double single) {
    return strtod(cs_name_of("%.7g", single).text, NULL);
}

static bool give_plain(cs_translation *t, const char *operation) {
    cs_flow input;
    return cs_settled_input(t, 0, &input) && cs_give_draft(t, cs_draft_of(t, operation, input.draft), &input);
}

bool cs_translate_relu(cs_translation *t) {
    return give_plain(t, "relu");
}

bool cs_translate_sigmoid(cs_translation *t) {
    return give_plain(t, "sigmoid");
}

bool cs_translate_dropout(cs_translation *t) {
    cs_flow input;
    cs_array given = {.rank = 1};
    if (!cs_settled_input(t, 0, &input) || (t->inputs[1] && !cs_fixed_input(t, 1, &given)))
        return false;
    cs_draft draft = cs_draft_of(t, "dropout", input.draft);
    const cs_call *call = cs_any_call(t);
    draft.node.rate =
        as_typed(cs_array_count(&given) > 0 ? cs_array_at(&given, 0) : cs_call_real(call, "ratio", 0.5));
    draft.node.stream =
        (int)((uint64_t)(t->own ? cs_call_whole(call, "seed", 0) : t->draft_count) % CS_MAX_NODES);
    return cs_give_draft(t, draft, &input);
}

bool cs_translate_batch_normalisation(cs_translation *t) {
    cs_flow input;
    if (!cs_settled_input(t, 0, &input) ||
        (!cs_take_roles(t, &input, 2, (const int[]){CS_SINGLE, CS_CHANNELS}) &&
         !cs_expect_picture(t, &input)))
        return false;
    cs_draft draft = cs_draft_of(t, "batch_normalisation", input.draft);
    for (int i = 0; i < CS_NODE_PARAMETERS; i++)
        if (!cs_fixed_input(t, 1 + i, &draft.parameters[i]))
            return false;
    draft.node.epsilon = as_typed(cs_call_real(cs_any_call(t), "epsilon", 1e-5));
    draft.node.momentum = as_typed(cs_call_real(cs_any_call(t), "momentum", 0.9));
    return cs_give_draft(t, draft, &input);
}

// Whether the array broadcasts to the flow with one value for each channel, or one for all. `vector` then has
// one for each.
static bool lies_along_channels(const cs_translation *t, const cs_flow *flow, const cs_array *array,
                                cs_array *vector) {
    const int channels = t->drafts[flow->draft]->node.channels;
    bool fits = array->rank <= flow->rank;
    *vector = (cs_array){
        .name = array->name, .data = array->data, .type = array->type, .rank = 1, .dims = {channels}};
    for (int axis = 0; fits && axis < array->rank; axis++)
        if (array->dims[axis] != 1) {
            fits =
                flow->roles[flow->rank - array->rank + axis] == CS_CHANNELS && array->dims[axis] == channels;
            vector->strides[0] = array->strides[axis];
        }
    return fits;
}

bool cs_translate_prelu(cs_translation *t) {
    double *alpha = cs_onnx_take(t->pool, 1, sizeof *alpha);
    *alpha = cs_call_real(cs_any_call(t), "alpha", 0.01);
    cs_array slope = {.name = "", .data = (const char *)alpha, .type = CS_DOUBLE};
    cs_flow input;
    if (!cs_settled_input(t, 0, &input) || (t->inputs[1] && !cs_fixed_input(t, 1, &slope)))
        return false;
    cs_draft draft = cs_draft_of(t, "prelu", input.draft);
    if (!lies_along_channels(t, &input, &slope, &draft.parameters[0]))
        return cs_fail(t->error, "it needs one slope, or one for each channel");
    return cs_give_draft(t, draft, &input);
}

bool cs_translate_dense(cs_translation *t) {
    const cs_call *call = cs_any_call(t);
    const bool rows_are_outputs = cs_call_whole(call, "transB", 0);
    cs_flow input;
    cs_array matrix, bias = {0};
    if (cs_call_whole(call, "transA", 0) || cs_call_real(call, "alpha", 1) != 1 ||
        cs_call_real(call, "beta", 1) != 1)
        return cs_fail(t->error, "it is read only without transA, and with an alpha and a beta of 1");
    if (!cs_settled_input(t, 0, &input) || !cs_fixed_input(t, 1, &matrix) ||
        (t->inputs[2] && !cs_fixed_input(t, 2, &bias)))
        return false;
    int roles[CS_ONNX_RANK];
    for (int axis = 0; axis < input.rank; axis++)
        roles[axis] = axis == input.rank - 1             ? CS_CHANNELS
                      : input.roles[axis] == CS_CHANNELS ? CS_SINGLE
                                                         : input.roles[axis];
    if (matrix.rank != 2 || input.rank == 0 || !cs_take_roles(t, &input, input.rank, roles))
        return cs_fail(t->error, "it must multiply the channels, as the last axis, by a matrix");
    cs_draft draft = cs_draft_of(t, "dense", input.draft);
    draft.parameters[0] = matrix;
    for (int axis = 0; !rows_are_outputs && axis < 2; axis++) {
        draft.parameters[0].dims[axis] = matrix.dims[!axis];
        draft.parameters[0].strides[axis] = matrix.strides[!axis];
    }
    draft.parameters[1] = bias;
    draft.node.bias = bias.data != NULL;
    draft.node.channels = (int)draft.parameters[0].dims[0];
    return cs_give_draft(t, draft, &input);
}

// Arithmetic that comes straight after the input is the model's normalisation, which training leaves alone.
static bool normalise(cs_translation *t, int side, const cs_array *vector) {
    const char kind = t->node->op_type[0];
    const bool scales = kind == 'M' || kind == 'D';
    if (t->inputs[side] != t->unscaled)
        return false;
    for (int channel = 0; channel < vector->dims[0]; channel++) {
        const double value = cs_array_at(vector, channel);
        if (!isfinite(t->span[channel]) || (scales && !(value > 0)))
            return false;
    }
    for (int channel = 0; channel < vector->dims[0]; channel++) {
        const double value = cs_array_at(vector, channel);
        if (scales)
            t->span[channel] *= kind == 'D' ? value : 1 / value;
        else
            t->shift[channel] += t->span[channel] * (kind == 'S' ? value : -value);
    }
    t->unscaled = t->outputs[0]->readers == 1 && !(t->own && scales) ? t->outputs[0] : NULL;
    return true;
}

// Subtracting is adding the opposite, and dividing is multiplying by the reciprocal.
static bool invert(cs_translation *t, cs_array *constant) {
    const cs_array given = *constant;
    double *values = cs_fold_allocate(cs_any_call(t), constant);
    for (int64_t i = 0; values && i < (int64_t)cs_array_count(&given); i++)
        values[i] = t->node->op_type[0] == 'S' ? -cs_array_at(&given, i) : 1 / cs_array_at(&given, i);
    return values != NULL;
}

static bool combine(cs_translation *t, const char *operation, const cs_flow sides[2]) {
    const cs_draft *drafts[] = {t->drafts[sides[0].draft], t->drafts[sides[1].draft]};
    const cs_length one = cs_length_of(1);
    cs_flow result = {.rank = CS_MAX(sides[0].rank, sides[1].rank)};
    int place_of[CS_SINGLE] = {CS_NONE, CS_NONE, CS_NONE};
    for (int axis = 0; axis < result.rank; axis++)
        result.roles[axis] = CS_SINGLE;
    for (const cs_flow *side = sides; side < sides + 2; side++)
        for (int own = 0, axis = result.rank - side->rank; own < side->rank; own++, axis++) {
            const int role = side->roles[own];
            const cs_length extent = cs_extent(t, side, role);
            if (role >= CS_SINGLE || cs_lengths_equal(t, &extent, &one))
                continue;
            if (place_of[role] != axis && (place_of[role] != CS_NONE || result.roles[axis] != CS_SINGLE))
                return cs_fail(
                    t->error,
                    "it pairs channels with rows or columns; a constant may have one value for each channel");
            result.roles[place_of[role] = axis] = role;
        }
    cs_draft draft = cs_draft_of(t, operation, sides[drafts[0]->global].draft);
    draft.inputs[0] = sides[0].draft;
    draft.inputs[draft.input_count++] = sides[1].draft;
    draft.node.channels = CS_MAX(drafts[0]->node.channels, drafts[1]->node.channels);
    for (int axis = 0; axis < CS_AXES && !drafts[0]->global && !drafts[1]->global; axis++)
        if (!cs_keep_probes(t, cs_where_equal(t, &drafts[0]->size[axis], &drafts[1]->size[axis]),
                            "its inputs differ in size"))
            return false;
    return cs_give_draft(t, draft, &result);
}

bool cs_translate_arithmetic(cs_translation *t) {
    const char kind = t->node->op_type[0];
    const bool inverts = kind == 'S' || kind == 'D', adds = kind == 'A' || kind == 'S';
    const int side = !t->inputs[0]->flow;
    cs_flow sides[2];
    if (kind == 'A' && t->inputs[1]->flow && t->inputs[1]->flow->coiled)
        return cs_translate_coiled_add(t);
    if (inverts && t->inputs[1]->flow)
        return cs_fail(t->error, "climseg subtracts, and divides by, constants only");
    if (!cs_settled_input(t, side, &sides[side]))
        return false;
    const char *operation = adds ? "add" : "multiply";
    if (t->inputs[!side]->flow)
        return cs_settled_input(t, !side, &sides[!side]) && combine(t, operation, sides);

    cs_array constant, vector;
    if (!cs_fixed_input(t, !side, &constant))
        return false;
    const bool is_vector = lies_along_channels(t, &sides[side], &constant, &vector);
    if (is_vector && normalise(t, side, &vector))
        return cs_give(t, &sides[side]);
    cs_draft layer = *t->drafts[sides[side].draft];
    const bool has_filter =
        layer.parameters[0].rank > 1 && layer.input_count > 0 && !cs_draft_is(&layer, "batch_normalisation");
    if (kind == 'A' && is_vector && has_filter && !layer.node.bias && t->inputs[side]->readers == 1 &&
        cs_array_count(&constant) == layer.node.channels) {
        layer.node.bias = true;
        layer.parameters[1] = vector;
        return cs_give_draft(t, layer, &sides[side]);
    }
    return (!inverts || invert(t, &constant)) && cs_flow_of_vector(t, &constant, &sides[!side]) &&
           combine(t, operation, sides);
}

// climseg takes the softmax of the logits itself.
bool cs_translate_softmax(cs_translation *t) {
    cs_flow input;
    int axis;
    if (!cs_picture_input(t, 0, &input) || !cs_call_named_axis(cs_any_call(t), -1, 4, &axis))
        return false;
    return axis == 1 && t->outputs[0]->readers == 0
               ? cs_give(t, &input)
               : cs_fail(t->error, "it is read only over the classes, as the graph's last node");
}
