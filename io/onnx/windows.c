#include "io/onnx/windows.h"

#include "core/base/numeric.h"
#include "io/onnx/views.h"

#include <math.h>
#include <string.h>

enum { NEAREST, BILINEAR, CORNERS_ALIGNED };

// One of a window's attributes, which keeps the values given here if it is absent.
static bool read_list(const cs_call *call, const char *name, int least, int *const *values, int count) {
    cs_wholes list;
    bool ok = cs_call_list(call, name, CS_NONE, &list) && (list.count == 0 || list.count == count);
    for (int i = 0; ok && i < list.count; i++) {
        ok = list.at[i] >= least && list.at[i] <= CS_MAX_WIDTH;
        *values[i] = ok ? (int)list.at[i] : least;
    }
    return ok || cs_fail(call->error, "its %s must be %d numbers from %d to %d; only 2-D networks are read",
                         name, count, least, CS_MAX_WIDTH);
}

#define BOTH(field) (int *const[]){&axes[CS_ROWS].field, &axes[CS_COLUMNS].field}, CS_AXES

// `filter` may be NULL.
static bool read_window(cs_translation *t, const cs_array *filter, cs_axis axes[CS_AXES]) {
    const cs_call *call = cs_any_call(t);
    int *const pads[] = {&axes[CS_ROWS].before, &axes[CS_COLUMNS].before, &axes[CS_ROWS].after,
                         &axes[CS_COLUMNS].after};
    axes[CS_ROWS] = axes[CS_COLUMNS] = (cs_axis){.kernel = 1, .stride = 1, .dilation = 1};
    if (!read_list(call, "kernel_shape", 1, BOTH(kernel)) || !read_list(call, "strides", 1, BOTH(stride)) ||
        !read_list(call, "dilations", 1, BOTH(dilation)) || !read_list(call, "pads", 0, pads, CS_COUNT(pads)))
        return false;
    const char *rule = cs_call_text(call, "auto_pad", "NOTSET");
    const bool upper = strcmp(rule, "SAME_UPPER") == 0, same = upper || strcmp(rule, "SAME_LOWER") == 0;
    for (int i = 0; i < CS_AXES; i++) {
        cs_axis *axis = &axes[i];
        axis->kernel = filter ? (int)filter->dims[2 + i] : axis->kernel;
        if (same && (axis->stride > 1 || strcmp(t->node->op_type, "ConvTranspose") == 0))
            return cs_fail(t->error, "its auto_pad, %s, is read only without strides; export explicit pads",
                           rule);
        if (same) {
            axis->before = (cs_axis_span(axis) - upper) / 2;
            axis->after = cs_axis_span(axis) - 1 - axis->before;
        }
    }
    return true;
}

static bool is_padded(const cs_axis *axis) {
    return axis->before || axis->after;
}

// Joins the padding of the input's view to the window's own. Without `takes_zeros` it joins only wraps.
static bool window_input(cs_translation *t, bool takes_zeros, cs_axis axes[CS_AXES], cs_flow *flow,
                         bool *got_zeros) {
    cs_axis padding[CS_AXES];
    *got_zeros = false;
    if (!cs_padded_input(t, flow, padding))
        return false;
    for (int i = 0; i < CS_AXES; i++)
        if (is_padded(&padding[i]) && (padding[i].wraps ? is_padded(&axes[i]) : !takes_zeros))
            return cs_picture_input(t, 0, flow);
    for (int i = 0; i < CS_AXES; i++) {
        axes[i].before += padding[i].before;
        axes[i].after += padding[i].after;
        axes[i].wraps = padding[i].wraps && is_padded(&padding[i]);
        *got_zeros |= !padding[i].wraps && is_padded(&padding[i]);
    }
    return true;
}

static cs_draft windowed(const cs_translation *t, const char *operation, int input,
                         const cs_axis axes[CS_AXES]) {
    cs_draft draft = cs_draft_of(t, operation, input);
    for (int i = 0; i < CS_AXES; i++) {
        const cs_axis *axis = &axes[i];
        draft.node.axes[i] = *axis;
        CS_EACH_PROBE (t, probe) {
            const int64_t room = draft.size[i].on[probe] + axis->before + axis->after - cs_axis_span(axis);
            draft.size[i].on[probe] = room < 0 ? 0 : room / axis->stride + 1;
        }
    }
    return draft;
}

static bool read_filter(cs_translation *t, cs_array *filter, cs_array *bias, cs_axis axes[CS_AXES]) {
    *bias = (cs_array){0};
    if (!cs_fixed_input(t, 1, filter) || (t->inputs[2] && !cs_fixed_input(t, 2, bias)))
        return false;
    bool fits = filter->rank == 4;
    for (int axis = 0; fits && axis < filter->rank; axis++)
        fits = filter->dims[axis] >= 1 && filter->dims[axis] <= CS_MAX_WIDTH;
    if (!fits)
        return cs_fail(t->error, "its filter must have 4 axes of 1 to %d values; only 2-D networks are read",
                       CS_MAX_WIDTH);
    return read_window(t, filter, axes);
}

static bool give_filtered(cs_translation *t, cs_draft draft, const cs_array *filter, const cs_array *bias,
                          const cs_flow *input) {
    draft.node.groups = (int)CS_MAX(CS_MIN(cs_call_whole(cs_any_call(t), "group", 1), INT32_MAX), -1);
    draft.node.bias = bias->data != NULL;
    draft.parameters[0] = *filter;
    draft.parameters[1] = *bias;
    return cs_give_draft(t, draft, input);
}

bool cs_translate_conv(cs_translation *t) {
    cs_array filter, bias;
    cs_axis axes[CS_AXES];
    cs_flow input;
    bool zeros;
    if (!read_filter(t, &filter, &bias, axes) || !window_input(t, true, axes, &input, &zeros))
        return false;
    cs_draft draft = windowed(t, "convolution", input.draft, axes);
    draft.node.channels = (int)filter.dims[0];
    return give_filtered(t, draft, &filter, &bias, &input);
}

bool cs_translate_conv_transpose(cs_translation *t) {
    cs_array filter, bias;
    cs_axis axes[CS_AXES];
    cs_flow input;
    int extra[CS_AXES] = {0};
    if (!read_filter(t, &filter, &bias, axes) || !cs_picture_input(t, 0, &input) ||
        !read_list(cs_any_call(t), "output_padding", 0, (int *const[]){&extra[0], &extra[1]}, CS_AXES))
        return false;
    cs_draft draft = cs_draft_of(t, "transposed_convolution", input.draft);
    draft.node.channels = (int)filter.dims[1];
    draft.global = false;
    for (int i = 0; i < CS_AXES; i++) {
        const cs_axis *axis = &axes[i];
        const int after = axis->after - extra[i];
        CS_EACH_PROBE (t, probe)
            draft.size[i].on[probe] =
                (draft.size[i].on[probe] - 1) * axis->stride + cs_axis_span(axis) - axis->before - after;
        draft.node.axes[i] = *axis;
        draft.node.axes[i].after = CS_MAX(after, 0);
        draft.sized |= after < 0;
    }
    return give_filtered(t, draft, &filter, &bias, &input);
}

bool cs_translate_pool(cs_translation *t) {
    const cs_call *call = cs_any_call(t);
    const bool averages = strcmp(t->node->op_type, "AveragePool") == 0;
    const bool rounds_up = cs_call_whole(call, "ceil_mode", 0),
               counts = cs_call_whole(call, "count_include_pad", 0);
    cs_axis axes[CS_AXES];
    cs_flow input;
    bool zeros;
    if (!read_window(t, NULL, axes))
        return false;
    const bool padded = is_padded(&axes[CS_ROWS]) || is_padded(&axes[CS_COLUMNS]);
    if (!window_input(t, averages && !rounds_up && (counts || !padded), axes, &input, &zeros))
        return false;
    const bool counts_padding = zeros || (counts && padded);
    // Rounding up is padding that is not counted, short of a window that lies in the padding alone.
    for (cs_axis *axis = axes; rounds_up && axis < axes + CS_AXES; axis++) {
        const int after = CS_MAX(axis->after, CS_MIN(axis->after + axis->stride - 1, axis->kernel - 1));
        if (after != axis->after && (axis->wraps || counts_padding))
            return cs_fail(t->error, "ceil_mode is not read together with padding that wraps or counts");
        axis->after = after;
    }
    cs_draft draft = windowed(t, averages ? "average_pool" : "max_pool", input.draft, axes);
    draft.node.mode = counts_padding;
    return cs_give_draft(t, draft, &input);
}

bool cs_translate_mean(cs_translation *t) {
    const bool reduces = strcmp(t->node->op_type, "ReduceMean") == 0;
    cs_flow input, kept = {0};
    cs_array ignored;
    unsigned axes = 3 << 2;
    if (!cs_picture_input(t, 0, &input) || (t->inputs[1] && !cs_fixed_input(t, 1, &ignored)) ||
        (reduces && !cs_call_axes(cs_any_call(t), 1, input.rank, &axes)))
        return false;
    if (axes != 3 << 2)
        return cs_fail(t->error, "it must average over both rows and columns, and nothing else");
    cs_draft draft = cs_draft_of(t, "global_average_pool", input.draft);
    draft.global = true;
    draft.size[CS_ROWS] = draft.size[CS_COLUMNS] = cs_length_of(1);
    kept = input;
    kept.rank = cs_call_whole(cs_any_call(t), "keepdims", 1) ? 4 : 2;
    return cs_give_draft(t, draft, &kept);
}

static bool read_mode(const cs_call *call, int *mode) {
    const char *kind = cs_call_text(call, "mode", "nearest");
    const char *places = cs_call_text(call, "coordinate_transformation_mode", "half_pixel");
    const char *rounding = cs_call_text(call, "nearest_mode", "round_prefer_floor");
    const bool linear = strcmp(kind, "linear") == 0;
    *mode = !linear ? NEAREST : strcmp(places, "align_corners") == 0 ? CORNERS_ALIGNED : BILINEAR;
    const bool known = linear ? *mode == CORNERS_ALIGNED || strcmp(places, "half_pixel") == 0 ||
                                    strcmp(places, "pytorch_half_pixel") == 0
                              : strcmp(kind, "nearest") == 0 && strcmp(places, "asymmetric") == 0 &&
                                    strcmp(rounding, "floor") == 0;
    return (known && !cs_call_whole(call, "antialias", 0) &&
            strcmp(cs_call_text(call, "keep_aspect_ratio_policy", "stretch"), "stretch") == 0) ||
           cs_fail(
               call->error,
               "it is %.20s with %.30s, but only PyTorch's nearest and bilinear are read, without antialias",
               kind, places);
}

static bool scale_draft(cs_translation *t, cs_draft *draft) {
    cs_array scales;
    if (!cs_fixed_input(t, 2, &scales))
        return false;
    bool fits = cs_array_count(&scales) == 4 && cs_array_at(&scales, 0) == 1 && cs_array_at(&scales, 1) == 1;
    for (int axis = 0; fits && axis < CS_AXES; axis++) {
        const double scale = cs_array_at(&scales, 2 + axis);
        fits = scale >= 1 && scale <= CS_MAX_WIDTH && scale == floor(scale);
        draft->node.axes[axis].stride = fits ? (int)scale : 1;
        CS_EACH_PROBE (t, probe)
            draft->size[axis].on[probe] *= draft->node.axes[axis].stride;
    }
    return fits ||
           cs_fail(t->error, "it may scale only rows and columns, by whole numbers; give it a size instead");
}

static bool size_draft(cs_translation *t, cs_draft *draft) {
    draft->sized = true;
    CS_EACH_PROBE (t, probe) {
        cs_wholes sizes;
        if (!cs_call_list(cs_call_on(t, probe), "sizes", 3, &sizes))
            return false;
        if (sizes.count != 4 || sizes.at[0] != 1 || sizes.at[1] != draft->node.channels)
            return cs_fail(t->error, "it may resize only rows and columns");
        for (int axis = 0; axis < CS_AXES; axis++)
            draft->size[axis].on[probe] = sizes.at[2 + axis];
    }
    return true;
}

bool cs_translate_resize(cs_translation *t) {
    cs_flow input;
    if (!cs_picture_input(t, 0, &input))
        return false;
    cs_draft draft = cs_draft_of(t, "resize", input.draft);
    draft.global = false;
    return read_mode(cs_any_call(t), &draft.node.mode) &&
           (t->inputs[3] ? size_draft : scale_draft)(t, &draft) && cs_give_draft(t, draft, &input);
}

bool cs_translate_gather(cs_translation *t) {
    cs_flow input;
    int axis;
    if (!cs_picture_input(t, 0, &input) || !cs_call_named_axis(cs_any_call(t), 0, 4, &axis))
        return false;
    const cs_draft *source = t->drafts[input.draft];
    cs_draft draft = cs_draft_of(t, "resize", input.draft);
    bool nearest = axis >= 2;
    axis = CS_MAX(axis - 2, 0);
    // Two of them make one layer, if the first left this axis alone.
    if (cs_draft_is(source, "resize") && source->sized && source->node.mode == NEAREST &&
        cs_lengths_equal(t, &source->size[axis], &t->drafts[source->inputs[0]]->size[axis]))
        draft = *source;
    CS_EACH_PROBE (t, probe) {
        const cs_array *indices = cs_call_on(t, probe)->inputs[1];
        const int64_t from = source->size[axis].on[probe], to = indices->dims[0];
        nearest = nearest && indices->rank == 1 && (t->computed += (double)to) <= CS_MOST_COMPUTED;
        for (int64_t i = 0; nearest && i < to; i++)
            nearest = cs_as_whole(cs_array_at(indices, i)) == i * from / to;
        draft.size[axis].on[probe] = to;
    }
    draft.sized = true;
    draft.global = false;
    return nearest
               ? cs_give_draft(t, draft, &input)
               : cs_fail(t->error, "climseg reads it only where it resizes to the nearest rows or columns");
}
