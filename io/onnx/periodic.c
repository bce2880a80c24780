#include "io/onnx/periodic.h"

#include "core/base/numeric.h"
#include "io/onnx/views.h"

#include <string.h>

static bool refuse(const cs_translation *t) {
    return cs_fail(t->error, "climseg reads it only where it wraps a transposed convolution round the map");
}

// A transposed convolution with all that it reaches, and no bias.
static bool is_bare(const cs_draft *draft) {
    bool bare = cs_draft_is(draft, "transposed_convolution") && !draft->node.bias && !draft->sized;
    for (const cs_axis *axis = draft->node.axes; axis < draft->node.axes + CS_AXES; axis++)
        bare = bare && !axis->before && !axis->after;
    return bare;
}

bool cs_coil_into_laps(const cs_translation *t, cs_flow *flow, int rank, const cs_length *dims) {
    static const int LAPS[] = {CS_SINGLE, CS_CHANNELS, CS_ROWS, CS_LAPS, CS_COLUMNS};
    cs_flow coil = *flow;
    bool fits = rank == CS_COUNT(LAPS) && is_bare(t->drafts[flow->draft]) && cs_expect_picture(t, &coil);
    for (int axis = 0; fits && axis < 3; axis++) {
        const cs_length extent = cs_extent(t, &coil, LAPS[axis]);
        fits = cs_lengths_equal(t, &extent, &dims[axis]);
    }
    CS_EACH_PROBE (t, probe)
        fits = fits && dims[4].on[probe] > 0;
    if (!fits)
        return false;
    coil.coiled = true;
    coil.circle = dims[4];
    coil.rank = rank;
    memcpy(coil.roles, LAPS, sizeof LAPS);
    *flow = coil;
    return true;
}

bool cs_translate_reduce_sum(cs_translation *t) {
    const cs_flow *coil = t->inputs[0]->flow;
    const cs_call *call = cs_any_call(t);
    unsigned axes;
    if (!coil || coil->rank != 5 || coil->roles[2] != CS_ROWS || coil->roles[3] != CS_LAPS ||
        coil->roles[4] != CS_COLUMNS || !cs_call_axes(call, 1, 5, &axes) || axes != 1 << 3 ||
        cs_call_whole(call, "keepdims", 1) || coil->views[CS_ROWS].wraps || coil->views[CS_COLUMNS].wraps)
        return refuse(t);
    cs_draft draft = *t->drafts[coil->draft];
    const cs_view *view = &coil->views[CS_COLUMNS];
    // The widest circle tells how many columns lie before it, of which a narrow one shows only a remainder.
    int widest = cs_next_probe(t, 0);
    CS_EACH_PROBE (t, probe)
        widest = coil->circle.on[probe] > coil->circle.on[widest] ? probe : widest;
    const int64_t circle = coil->circle.on[widest],
                  before = (view->first.on[widest] % circle + circle) % circle;
    bool fits = before <= CS_MAX_WIDTH &&
                cs_length_is_fixed(t, &coil->views[CS_ROWS].first, &draft.node.axes[CS_ROWS].before);
    CS_EACH_PROBE (t, probe)
        fits = fits && view->first.on[probe] <= 0 &&
               (view->first.on[probe] - before) % coil->circle.on[probe] == 0 &&
               view->first.on[probe] + view->count.on[probe] >= draft.size[CS_COLUMNS].on[probe];
    if (!fits)
        return refuse(t);
    draft.node.axes[CS_COLUMNS].before = (int)before;
    draft.node.axes[CS_COLUMNS].wraps = draft.sized = true;
    draft.size[CS_ROWS] = coil->views[CS_ROWS].count;
    draft.size[CS_COLUMNS] = coil->circle;
    cs_flow flow;
    return cs_add_draft(t, draft, &flow) && cs_give(t, &flow);
}

// Adds the overhang to the first input, which must be the same convolution, cut where the overhang starts.
static bool close_circle(cs_translation *t, const cs_flow *overhang) {
    cs_flow map;
    if (!cs_settled_input(t, 0, &map))
        return false;
    const cs_draft *bare = t->drafts[overhang->draft];
    cs_draft draft = *t->drafts[map.draft];
    const cs_length top = cs_length_of(draft.node.axes[CS_ROWS].before);
    const cs_axis *columns = &draft.node.axes[CS_COLUMNS];
    if (draft.origin != bare->origin || !cs_draft_is(&draft, "transposed_convolution") || columns->before ||
        columns->wraps || map.rank != overhang->rank ||
        memcmp(map.roles, overhang->roles, map.rank * sizeof(int)) != 0 ||
        !cs_lengths_equal(t, &overhang->views[CS_ROWS].first, &top) ||
        !cs_lengths_equal(t, &overhang->views[CS_ROWS].count, &draft.size[CS_ROWS]) ||
        !cs_lengths_equal(t, &overhang->circle, &draft.size[CS_COLUMNS]))
        return refuse(t);
    draft.node.axes[CS_COLUMNS].wraps = true;
    return cs_give_draft(t, draft, &map);
}

bool cs_translate_coiled_add(cs_translation *t) {
    const cs_flow overhang = *t->inputs[1]->flow;
    return overhang.rank == 4 ? close_circle(t, &overhang) : refuse(t);
}

// Whether the array counts 0, 1, 2 along that axis, to `count`, and is the same along the others. With an
// `axis` of CS_NONE, whether it is all zeros.
static bool counts_along(const cs_array *array, int axis, int64_t count) {
    cs_array line = *array;
    for (int other = 0; other < array->rank; other++) {
        if (other != axis && array->dims[other] > 1 && array->strides[other])
            return false;
        line.dims[other] = other == axis ? array->dims[other] : CS_MIN(array->dims[other], 1);
    }
    bool counts = cs_array_count(&line) == (double)count && count <= CS_MAX_WIDTH;
    for (int64_t i = 0; counts && i < count; i++)
        counts = cs_array_at(&line, i) == (double)i;
    return counts;
}

// A file with a fixed grid has its zeros written out.
static bool is_all_zeros(const cs_array *array, double *computed) {
    if (counts_along(array, CS_NONE, 1))
        return true;
    bool zeros = cs_array_is_packed(array) && cs_array_count(array) < CS_MOST_COMPUTED - *computed;
    const int64_t count = zeros ? (int64_t)cs_array_count(array) : 0;
    // Reading a value costs a small part of computing one.
    *computed += (double)count / 32;
    for (int64_t i = 0; zeros && i < count; i++)
        zeros = cs_array_at(array, i) == 0;
    return zeros;
}

// ScatterElements onto zeros, which an Add follows, or ScatterND that adds along its first axis.
bool cs_translate_scatter(cs_translation *t) {
    const cs_call *call = cs_any_call(t);
    const bool onto_zeros = !t->inputs[0]->flow,
               by_elements = strcmp(t->node->op_type, "ScatterElements") == 0;
    const char *reduction = cs_call_text(call, "reduction", "none");
    cs_flow overhang;
    int axis;
    if (!t->inputs[2]->flow || t->inputs[1]->flow || !cs_flow_of_input(t, 2, &overhang) ||
        overhang.rank != 4 || !cs_call_named_axis(call, 0, overhang.rank, &axis) ||
        overhang.roles[axis] != CS_COLUMNS || !is_bare(t->drafts[overhang.draft]) ||
        overhang.views[CS_ROWS].wraps ||
        (strcmp(reduction, "add") != 0 && !(onto_zeros && strcmp(reduction, "none") == 0)))
        return refuse(t);
    const cs_view *view = &overhang.views[CS_COLUMNS];
    CS_EACH_PROBE (t, probe) {
        call = cs_call_on(t, probe);
        const int64_t first = view->first.on[probe], count = view->count.on[probe];
        const cs_array *target = call->inputs[0], *indices = call->inputs[1];
        bool fits = target->rank == 4 && target->dims[axis] == first && count <= first &&
                    first + count == t->drafts[overhang.draft]->size[CS_COLUMNS].on[probe] &&
                    indices->rank == (by_elements ? 4 : 2) && (by_elements || indices->dims[1] == 1) &&
                    counts_along(indices, axis, count) && (!onto_zeros || is_all_zeros(target, &t->computed));
        for (int other = 0; fits && by_elements && other < 4; other++)
            fits = indices->dims[other] == call->inputs[2]->dims[other];
        if (!fits)
            return refuse(t);
    }
    overhang.coiled = true;
    overhang.circle = view->first;
    return onto_zeros ? cs_give(t, &overhang) : close_circle(t, &overhang);
}
