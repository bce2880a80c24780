#include "io/onnx/views.h"

#include "core/base/numeric.h"

#include <stdlib.h>
#include <string.h>

static const cs_length ZERO = {{0}};

static const cs_length *whole_size(const cs_translation *t, const cs_flow *flow, int axis) {
    return &t->drafts[flow->draft]->size[axis];
}

static bool shows_all(const cs_translation *t, const cs_flow *flow, int axis) {
    const cs_view *view = &flow->views[axis];
    return cs_lengths_equal(t, &view->first, &ZERO) &&
           cs_lengths_equal(t, &view->count, whole_size(t, flow, axis));
}

// What the view adds on either side; negative where it cuts.
static void margins_of(const cs_translation *t, const cs_flow *flow, int axis, cs_length *before,
                       cs_length *after) {
    const cs_view *view = &flow->views[axis];
    *before = *after = ZERO;
    CS_EACH_PROBE (t, probe) {
        before->on[probe] = -view->first.on[probe];
        after->on[probe] =
            view->first.on[probe] + view->count.on[probe] - whole_size(t, flow, axis)->on[probe];
    }
}

// Whether it ever reaches beyond its draft (`sign` 1), or leaves some of it out (-1).
static bool has_margin(const cs_translation *t, const cs_flow *flow, int axis, int sign) {
    cs_length before, after;
    margins_of(t, flow, axis, &before, &after);
    CS_EACH_PROBE (t, probe)
        if (before.on[probe] * sign > 0 || after.on[probe] * sign > 0)
            return true;
    return false;
}

// A transposed convolution cuts its own result. It would put its bias where a Pad has zeros.
static bool cut_transposed(const cs_translation *t, const cs_flow *flow, cs_draft *draft) {
    *draft = *t->drafts[flow->draft];
    if (!cs_draft_is(draft, "transposed_convolution") || draft->node.axes[CS_COLUMNS].wraps)
        return false;
    for (int axis = 0, first; axis < CS_AXES; axis++) {
        cs_axis *window = &draft->node.axes[axis];
        const bool reached_all = !draft->sized && window->after == 0;
        if (!cs_length_is_fixed(t, &flow->views[axis].first, &first) || window->before > CS_MAX_WIDTH ||
            (has_margin(t, flow, axis, 1) && (draft->node.bias || !reached_all)))
            return false;
        window->before += first;
    }
    return true;
}

bool cs_settle(cs_translation *t, cs_flow *flow) {
    if (shows_all(t, flow, CS_ROWS) && shows_all(t, flow, CS_COLUMNS))
        return true;
    const cs_flow shown = *flow;
    if (shown.views[CS_ROWS].wraps || shown.views[CS_COLUMNS].wraps)
        return cs_fail(t->error, "only a convolution or a pooling can read wrapped padding, which must be as "
                                 "wide on every grid");
    cs_draft draft;
    if (!cut_transposed(t, flow, &draft)) {
        draft = cs_draft_of(t, "pad_or_cut", flow->draft);
        if (draft.global || !cs_lengths_equal(t, &shown.views[CS_ROWS].first, &ZERO) ||
            !cs_lengths_equal(t, &shown.views[CS_COLUMNS].first, &ZERO))
            return cs_fail(t->error, "its input is padded or cut before its first row or column; climseg "
                                     "does that only in convolutions and poolings");
    }
    draft.sized = true;
    for (int axis = 0; axis < CS_AXES; axis++)
        draft.size[axis] = shown.views[axis].count;
    if (!cs_add_draft(t, draft, flow))
        return false;
    flow->rank = shown.rank;
    memcpy(flow->roles, shown.roles, sizeof flow->roles);
    return true;
}

// The value keeps the result, so that all its readers share one layer.
bool cs_settled_input(cs_translation *t, int input, cs_flow *flow) {
    if (!cs_flow_of_input(t, input, flow) || !cs_settle(t, flow))
        return false;
    if (t->inputs[input]->flow)
        *t->inputs[input]->flow = *flow;
    return true;
}

bool cs_picture_input(cs_translation *t, int input, cs_flow *flow) {
    return cs_settled_input(t, input, flow) && cs_expect_picture(t, flow);
}

static bool is_padding(const cs_translation *t, const cs_flow *flow, int axis, cs_axis *padding) {
    cs_length before, after;
    margins_of(t, flow, axis, &before, &after);
    *padding = (cs_axis){.wraps = flow->views[axis].wraps};
    return cs_length_is_fixed(t, &before, &padding->before) && cs_length_is_fixed(t, &after, &padding->after);
}

bool cs_padded_input(cs_translation *t, cs_flow *flow, cs_axis padding[CS_AXES]) {
    if (!cs_flow_of_input(t, 0, flow) || !cs_expect_picture(t, flow))
        return false;
    if (is_padding(t, flow, CS_ROWS, &padding[CS_ROWS]) &&
        is_padding(t, flow, CS_COLUMNS, &padding[CS_COLUMNS]))
        return true;
    padding[CS_ROWS] = padding[CS_COLUMNS] = (cs_axis){0};
    return cs_picture_input(t, 0, flow);
}

// The flow keeps its view, on the new draft.
static bool take_channels(cs_translation *t, cs_flow *flow, int first, int count) {
    if (count == t->drafts[flow->draft]->node.channels)
        return true;
    cs_draft draft = cs_draft_of(t, "slice", flow->draft);
    cs_flow added;
    draft.node.first_channel = first;
    draft.node.channels = count;
    if (!cs_add_draft(t, draft, &added))
        return false;
    flow->draft = added.draft;
    return true;
}

bool cs_translate_slice(cs_translation *t) {
    cs_flow flow;
    cs_length first[CS_ONNX_RANK] = {{{0}}}, count[CS_ONNX_RANK] = {{{0}}};
    if (!cs_flow_of_input(t, 0, &flow))
        return false;
    CS_EACH_PROBE (t, probe) {
        cs_slice slices[CS_ONNX_RANK];
        if (!cs_fold_slices(cs_call_on(t, probe), slices))
            return false;
        for (int axis = 0; axis < flow.rank; axis++) {
            if (slices[axis].step != 1 || (slices[axis].count == 0 && flow.roles[axis] >= CS_AXES))
                return cs_fail(t->error, "it must take steps of 1, and keep some channels");
            first[axis].on[probe] = slices[axis].first;
            count[axis].on[probe] = slices[axis].count;
        }
    }
    for (int axis = 0, from, channels; axis < flow.rank; axis++) {
        if (flow.roles[axis] < CS_AXES) {
            cs_view *view = &flow.views[flow.roles[axis]];
            view->sliced |= !cs_lengths_equal(t, &view->count, &count[axis]);
            view->count = count[axis];
            CS_EACH_PROBE (t, probe)
                view->first.on[probe] += first[axis].on[probe];
        } else if (flow.roles[axis] == CS_CHANNELS) {
            if (!cs_length_is_fixed(t, &first[axis], &from) ||
                !cs_length_is_fixed(t, &count[axis], &channels))
                return cs_fail(t->error, "the channels that it takes depend on the grid");
            if (!take_channels(t, &flow, from, channels))
                return false;
        }
    }
    return cs_give(t, &flow);
}

bool cs_translate_split(cs_translation *t) {
    cs_flow whole;
    cs_array ignored;
    cs_wholes sizes;
    int axis;
    if (!cs_settled_input(t, 0, &whole) || (t->inputs[1] && !cs_fixed_input(t, 1, &ignored)))
        return false;
    const cs_call *call = cs_any_call(t);
    if (!cs_call_list(call, "split", 1, &sizes) || !cs_call_named_axis(call, 0, whole.rank, &axis))
        return false;
    const int parts = (int)t->node->n_outputs, channels = t->drafts[whole.draft]->node.channels;
    if (whole.roles[axis] != CS_CHANNELS || (sizes.count && sizes.count != parts))
        return cs_fail(t->error, "it must split the channels, with one size for each output");
    for (int part = 0, first = 0; part < parts; part++) {
        const int64_t count =
            sizes.count ? sizes.at[part] : CS_MIN(CS_CEIL_DIV(channels, parts), channels - first);
        cs_flow *flow = memcpy(cs_onnx_take(t->pool, 1, sizeof whole), &whole, sizeof whole);
        if (count < 1 || count > channels - first)
            return cs_fail(t->error, "its parts do not fit its input's %d channels", channels);
        if (!take_channels(t, flow, first, (int)count))
            return false;
        if (t->outputs[part])
            t->outputs[part]->flow = flow;
        first += (int)count;
    }
    return true;
}

static bool read_pads(cs_translation *t, cs_length pads[2][CS_AXES]) {
    CS_EACH_PROBE (t, probe) {
        const cs_call *call = cs_call_on(t, probe);
        cs_wholes list, axes;
        if (!cs_call_list(call, "pads", 1, &list) || !cs_call_list(call, "axes", 3, &axes))
            return false;
        const int count = axes.count ? axes.count : 4;
        if (list.count != 2 * count)
            return cs_fail(t->error, "it needs two pads for each axis");
        for (int i = 0, axis; i < list.count; i++) {
            if (!cs_call_axis(call, axes.count ? axes.at[i % count] : i % count, 4, &axis))
                return false;
            if ((axis < 2 && list.at[i]) || llabs(list.at[i]) > CS_ONNX_LONGEST_AXIS)
                return cs_fail(t->error, "it may pad only rows and columns, and not without end");
            if (axis >= 2)
                pads[i / count][axis - 2].on[probe] = list.at[i];
        }
    }
    return true;
}

bool cs_translate_pad(cs_translation *t) {
    const char *mode = cs_call_text(cs_any_call(t), "mode", "constant");
    const bool wraps = strcmp(mode, "wrap") == 0;
    cs_length pads[2][CS_AXES] = {{{{0}}}};
    cs_array fill = {.rank = 1};
    cs_flow flow;
    if (!cs_flow_of_input(t, 0, &flow) || !cs_expect_picture(t, &flow) || !read_pads(t, pads) ||
        (t->inputs[2] && !cs_fixed_input(t, 2, &fill)))
        return false;
    if (!wraps &&
        (strcmp(mode, "constant") != 0 || (cs_array_count(&fill) > 0 && cs_array_at(&fill, 0) != 0)))
        return cs_fail(t->error, "its mode is %.20s, but climseg pads only with zeros or by wrapping", mode);
    bool changes[CS_AXES];
    for (int axis = 0; axis < CS_AXES; axis++) {
        changes[axis] =
            !cs_lengths_equal(t, &pads[0][axis], &ZERO) || !cs_lengths_equal(t, &pads[1][axis], &ZERO);
        cs_axis fixed;
        // A view cannot hold two kinds of padding, nor zeros where it has cut something off.
        const bool mixes =
            wraps ? !shows_all(t, &flow, axis) : flow.views[axis].wraps || has_margin(t, &flow, axis, -1);
        if (((changes[axis] && mixes) || (wraps && !is_padding(t, &flow, axis, &fixed))) &&
            !cs_settle(t, &flow))
            return false;
    }
    for (int axis = 0; axis < CS_AXES; axis++) {
        cs_view *view = &flow.views[axis];
        view->wraps = changes[axis] ? wraps : view->wraps;
        CS_EACH_PROBE (t, probe) {
            view->first.on[probe] -= pads[0][axis].on[probe];
            view->count.on[probe] += pads[0][axis].on[probe] + pads[1][axis].on[probe];
            if (view->count.on[probe] < 0 || view->count.on[probe] > CS_ONNX_LONGEST_AXIS)
                return cs_fail(t->error, "it cuts off more than there is, or pads without end");
        }
    }
    return cs_give(t, &flow);
}

// Whether `next` shows the same draft, and goes on round that axis where `flow` ends.
static bool continues(const cs_translation *t, const cs_flow *flow, const cs_flow *next, int axis) {
    const cs_view *a = &flow->views[axis], *b = &next->views[axis];
    const cs_view *across = &flow->views[!axis], *next_across = &next->views[!axis];
    bool fits = next->draft == flow->draft && across->wraps == next_across->wraps &&
                cs_lengths_equal(t, &across->first, &next_across->first) &&
                cs_lengths_equal(t, &across->count, &next_across->count);
    CS_EACH_PROBE (t, probe)
        fits = fits && a->count.on[probe] + b->count.on[probe] <= CS_ONNX_LONGEST_AXIS &&
               (a->first.on[probe] + a->count.on[probe] - b->first.on[probe]) %
                       whole_size(t, flow, axis)->on[probe] ==
                   0;
    return fits;
}

// On a grid as narrow as the padding every piece is the whole map. The middle one is the best guess then.
static bool join_round(cs_translation *t, int axis) {
    const int count = (int)t->node->n_inputs;
    cs_flow flow = {0}, piece;
    bool anchored = false;
    for (int i = 0; i < count; i++) {
        if (!cs_flow_of_input(t, i, &piece) || !cs_expect_picture(t, &piece))
            return false;
        const cs_view *added = &piece.views[axis];
        if ((i > 0 && !continues(t, &flow, &piece, axis)) ||
            (!added->wraps && has_margin(t, &piece, axis, 1)))
            return cs_fail(t->error, "along rows or columns it may only join a map to its own ends");
        const bool anchors = !added->sliced && (!anchored || i <= count / 2);
        anchored |= anchors;
        if (i == 0) {
            flow = piece;
            continue;
        }
        cs_view *view = &flow.views[axis];
        CS_EACH_PROBE (t, probe) {
            if (anchors)
                view->first.on[probe] = added->first.on[probe] - view->count.on[probe];
            view->count.on[probe] += added->count.on[probe];
        }
    }
    flow.views[axis].wraps = has_margin(t, &flow, axis, 1);
    flow.views[axis].sliced = !anchored;
    return cs_give(t, &flow);
}

static bool join_channels(cs_translation *t, int axis) {
    const int count = (int)t->node->n_inputs;
    const int roles[] = {CS_SINGLE, CS_CHANNELS, CS_ROWS, CS_COLUMNS};
    cs_draft draft = cs_draft_of(t, "concatenate", CS_NONE);
    draft.inputs = cs_onnx_take(t->pool, count, sizeof(int));
    cs_flow flow = {0};
    for (int i = 0; i < count; i++) {
        if (!cs_settled_input(t, i, &flow))
            return false;
        if (axis != 1 || flow.rank > CS_COUNT(roles) || !cs_take_roles(t, &flow, flow.rank, roles))
            return cs_fail(t->error, "it may join tensors only along their channels, as the second axis");
        const cs_draft *part = t->drafts[flow.draft];
        if (i == 0)
            memcpy(draft.size, part->size, sizeof draft.size);
        if (!cs_keep_probes(t,
                            cs_where_equal(t, &draft.size[CS_ROWS], &part->size[CS_ROWS]) &
                                cs_where_equal(t, &draft.size[CS_COLUMNS], &part->size[CS_COLUMNS]),
                            "its inputs differ in size"))
            return false;
        draft.inputs[draft.input_count++] = flow.draft;
        draft.node.channels += part->node.channels;
        draft.global &= part->global;
    }
    return cs_give_draft(t, draft, &flow);
}

bool cs_translate_concat(cs_translation *t) {
    const cs_call *call = cs_any_call(t);
    const int rank = call->inputs[0]->rank;
    int axis;
    if (call->count == 1)
        return cs_give(t, t->inputs[0]->flow);
    if (!cs_call_named_axis(call, 0, rank, &axis))
        return false;
    return rank == 4 && axis >= 2 ? join_round(t, axis - 2) : join_channels(t, axis);
}
