#include "cpu/tuned/onednn.h"

#include "core/base/memory.h"

#include <dnnl.h>
#include <dnnl_debug.h>
#include <stdlib.h>
#include <string.h>

enum { STRIP_BYTES = 4 << 20, PAGE = 4096 };

// A stage's tensors, which all lie in the scratch memory. Plain filters are (target, source, tap).
enum { SOURCES, TARGETS, PLAIN_FILTERS, FILTERS, FILTER_GRADIENT, PLAIN_GRADIENT, SCRATCHPAD, TENSORS };
enum { CONVOLVE, PACK_FILTERS, DIFFERENTIATE, UNPACK_GRADIENT, PRIMITIVES };

typedef struct {
    int strip_rows;
    dnnl_memory_t tensors[TENSORS];
    size_t offsets[TENSORS], gradient_sum_offset, bytes;
    dnnl_primitive_t primitives[PRIMITIVES];
} stage_plan;

struct cs_onednn {
    const cs_vector_kernels *kernels;
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    dnnl_primitive_attr_t attributes;
    stage_plan *plans;
    int stages;
};

static bool succeeded(dnnl_status_t status, const char *what, cs_error *error) {
    return status == dnnl_success ||
           cs_fail(error, "oneDNN could not %s (%s); --backend reference does without it", what,
                   dnnl_status2str(status));
}

// The two versions differ in who owns a descriptor, and in how a convolution is described.
#if DNNL_VERSION_MAJOR >= 3
typedef dnnl_memory_desc_t layout;
typedef const_dnnl_memory_desc_t layout_view;
#define VIEW(layout) (layout)
#define make_layout dnnl_memory_desc_create_with_tag
#define drop_layout dnnl_memory_desc_destroy
#else
typedef dnnl_memory_desc_t layout;
typedef const dnnl_memory_desc_t *layout_view;
#define VIEW(layout) (&(layout))
#define make_layout dnnl_memory_desc_init_by_tag
#define drop_layout(layout) ((void)(layout))
#endif

static dnnl_status_t describe_convolution(const cs_onednn *onednn, layout_view sources, layout_view filters,
                                          layout_view targets, const_dnnl_primitive_desc_t forward,
                                          dnnl_primitive_desc_t *made) {
    const dnnl_dims_t ones = {1, 1}, zeros = {0};
#if DNNL_VERSION_MAJOR >= 3
    if (forward)
        return dnnl_convolution_backward_weights_primitive_desc_create(
            made, onednn->engine, dnnl_convolution_direct, sources, filters, NULL, targets, ones, zeros,
            zeros, zeros, forward, onednn->attributes);
    return dnnl_convolution_forward_primitive_desc_create(
        made, onednn->engine, dnnl_forward_training, dnnl_convolution_direct, sources, filters, NULL, targets,
        ones, zeros, zeros, zeros, onednn->attributes);
#else
    dnnl_convolution_desc_t convolution;
    dnnl_status_t status =
        forward
            ? dnnl_convolution_backward_weights_desc_init(&convolution, dnnl_convolution_direct, sources,
                                                          filters, NULL, targets, ones, zeros, zeros)
            : dnnl_convolution_forward_desc_init(&convolution, dnnl_forward_training, dnnl_convolution_direct,
                                                 sources, filters, NULL, targets, ones, zeros, zeros);
    return status != dnnl_success
               ? status
               : dnnl_primitive_desc_create(made, &convolution, onednn->attributes, onednn->engine, forward);
#endif
}

static size_t reserve(stage_plan *plan, size_t bytes) {
    size_t offset = plan->bytes;
    plan->bytes += CS_ROUND_UP(bytes, PAGE);
    return offset;
}

static bool add_tensor(const cs_onednn *onednn, stage_plan *plan, int tensor, layout_view shape,
                       cs_error *error) {
    plan->offsets[tensor] = reserve(plan, dnnl_memory_desc_get_size(shape));
    return succeeded(dnnl_memory_create(&plan->tensors[tensor], shape, onednn->engine, DNNL_MEMORY_NONE),
                     "describe a tensor", error);
}

static layout_view layout_in(const_dnnl_primitive_desc_t description, dnnl_query_t what) {
    return dnnl_primitive_desc_query_md(description, what, 0);
}

static bool describe_primitives(const cs_onednn *onednn, const cs_stage *stage, stage_plan *plan,
                                const layout *shapes, dnnl_primitive_desc_t *made, cs_error *error) {
    layout_view sources = VIEW(shapes[SOURCES]), targets = VIEW(shapes[TARGETS]);
    layout_view plain = VIEW(shapes[PLAIN_FILTERS]), any = VIEW(shapes[FILTERS]);
    if (!succeeded(describe_convolution(onednn, sources, any, targets, NULL, &made[CONVOLVE]),
                   "plan a convolution", error))
        return false;
    layout_view packed = layout_in(made[CONVOLVE], dnnl_query_weights_md);
    bool ok = succeeded(dnnl_reorder_primitive_desc_create(&made[PACK_FILTERS], plain, onednn->engine, packed,
                                                           onednn->engine, onednn->attributes),
                        "plan its filters", error) &&
              add_tensor(onednn, plan, SOURCES, sources, error) &&
              add_tensor(onednn, plan, TARGETS, targets, error) &&
              add_tensor(onednn, plan, PLAIN_FILTERS, plain, error) &&
              add_tensor(onednn, plan, FILTERS, packed, error);
    if (!ok || !stage->backward)
        return ok;
    if (!succeeded(describe_convolution(onednn, sources, any, targets, made[CONVOLVE], &made[DIFFERENTIATE]),
                   "plan a filter gradient", error))
        return false;
    packed = layout_in(made[DIFFERENTIATE], dnnl_query_diff_weights_md);
    plan->gradient_sum_offset = reserve(plan, dnnl_memory_desc_get_size(plain));
    return succeeded(dnnl_reorder_primitive_desc_create(&made[UNPACK_GRADIENT], packed, onednn->engine, plain,
                                                        onednn->engine, onednn->attributes),
                     "plan its filters", error) &&
           add_tensor(onednn, plan, FILTER_GRADIENT, packed, error) &&
           add_tensor(onednn, plan, PLAIN_GRADIENT, plain, error);
}

static bool make_primitives(const cs_onednn *onednn, stage_plan *plan, dnnl_primitive_desc_t *descriptions,
                            cs_error *error) {
    layout_view largest = layout_in(descriptions[CONVOLVE], dnnl_query_scratchpad_md);
    for (int i = 0; i < PRIMITIVES && descriptions[i]; i++) {
        if (!succeeded(dnnl_primitive_create(&plan->primitives[i], descriptions[i]), "make a kernel", error))
            return false;
        layout_view scratchpad = layout_in(descriptions[i], dnnl_query_scratchpad_md);
        if (dnnl_memory_desc_get_size(scratchpad) > dnnl_memory_desc_get_size(largest))
            largest = scratchpad;
    }
    return dnnl_memory_desc_get_size(largest) == 0 || add_tensor(onednn, plan, SCRATCHPAD, largest, error);
}

bool cs_onednn_plan(cs_onednn *onednn, const cs_stage *stage, size_t *scratch_bytes, cs_error *error) {
    stage_plan *plan = &onednn->plans[stage->id];
    const int kernel = stage->kernel, sources = stage->source.count * CS_PLANE,
              targets = stage->target.count * CS_PLANE;
    const size_t row_bytes = (size_t)stage->columns * (sources + targets) * sizeof(float);
    const int most_rows = (int)CS_MAX(STRIP_BYTES / row_bytes, 4 * (size_t)kernel);
    plan->strip_rows = CS_CEIL_DIV(stage->rows, CS_CEIL_DIV(stage->rows, most_rows));

    const dnnl_dims_t sizes[] = {
        [SOURCES] = {1, sources, plan->strip_rows + kernel - 1, stage->columns + kernel - 1},
        [TARGETS] = {1, targets, plan->strip_rows, stage->columns},
        [PLAIN_FILTERS] = {targets, sources, kernel, kernel},
        [FILTERS] = {targets, sources, kernel, kernel}};
    const dnnl_format_tag_t tags[] = {dnnl_nhwc, dnnl_nhwc, dnnl_oihw, dnnl_format_tag_any};
    layout shapes[CS_COUNT(tags)];
    dnnl_primitive_desc_t descriptions[PRIMITIVES] = {0};
    int made = 0;
    while (made < CS_COUNT(tags) &&
           succeeded(make_layout(&shapes[made], 4, sizes[made], dnnl_f32, tags[made]), "describe a tensor",
                     error))
        made++;
    bool ok = made == CS_COUNT(tags) &&
              describe_primitives(onednn, stage, plan, shapes, descriptions, error) &&
              make_primitives(onednn, plan, descriptions, error);
    while (made > 0)
        drop_layout(shapes[--made]);
    for (int i = 0; i < PRIMITIVES; i++)
        dnnl_primitive_desc_destroy(descriptions[i]);
    *scratch_bytes = CS_MAX(*scratch_bytes, plan->bytes);
    return ok;
}

static bool execute(const cs_onednn *onednn, const stage_plan *plan, int primitive, cs_error *error) {
    static const int roles[PRIMITIVES][3][2] = {
        [CONVOLVE] = {{DNNL_ARG_SRC, SOURCES}, {DNNL_ARG_WEIGHTS, FILTERS}, {DNNL_ARG_DST, TARGETS}},
        [PACK_FILTERS] = {{DNNL_ARG_FROM, PLAIN_FILTERS}, {DNNL_ARG_TO, FILTERS}},
        [DIFFERENTIATE] = {{DNNL_ARG_SRC, SOURCES},
                           {DNNL_ARG_DIFF_DST, TARGETS},
                           {DNNL_ARG_DIFF_WEIGHTS, FILTER_GRADIENT}},
        [UNPACK_GRADIENT] = {{DNNL_ARG_FROM, FILTER_GRADIENT}, {DNNL_ARG_TO, PLAIN_GRADIENT}},
    };
    dnnl_exec_arg_t arguments[4];
    int count = 0;
    for (; count < 3 && roles[primitive][count][0]; count++)
        arguments[count] =
            (dnnl_exec_arg_t){roles[primitive][count][0], plan->tensors[roles[primitive][count][1]]};
    if (plan->tensors[SCRATCHPAD])
        arguments[count++] = (dnnl_exec_arg_t){DNNL_ARG_SCRATCHPAD, plan->tensors[SCRATCHPAD]};
    return succeeded(dnnl_primitive_execute(plan->primitives[primitive], onednn->stream, count, arguments),
                     "run a kernel", error) &&
           succeeded(dnnl_stream_wait(onednn->stream), "finish a kernel", error);
}

// Copies the stage's filters into `plain`, or with `add_gradient` adds `plain` to their gradient.
static void move_filters(const cs_stage *stage, float *plain, bool add_gradient) {
    const int taps = stage->kernel * stage->kernel, sources = stage->source.count * CS_PLANE;
#pragma omp parallel for
    for (int t = 0; t < stage->target.count * CS_PLANE; t++)
        for (int s = 0; s < sources; s++) {
            const cs_filter_block block = cs_stage_filter_block(stage, s / CS_PLANE, t / CS_PLANE);
            const size_t first =
                block.first + s % CS_PLANE * block.source_step + t % CS_PLANE * block.target_step;
            const bool real = s % CS_PLANE < stage->source.planes[s / CS_PLANE].channels &&
                              t % CS_PLANE < stage->target.planes[t / CS_PLANE].channels;
            float *filter = plain + ((size_t)t * sources + s) * taps;
            for (int tap = 0; tap < taps; tap++)
                if (!add_gradient)
                    filter[tap] = real ? stage->filters[first + cs_stage_tap(stage, tap)] : 0;
                else if (real)
                    stage->filter_gradient[first + cs_stage_tap(stage, tap)] += filter[tap];
        }
}

typedef enum { READ_SOURCES, READ_TARGET_VALUES, WRITE_TARGETS } strip_move;

static void move_strip(const cs_onednn *onednn, const cs_stage *stage, strip_move move, int top, int rows,
                       float *strip) {
    const cs_side *side = move == READ_SOURCES ? &stage->source : &stage->target;
    const int border = move == READ_SOURCES ? stage->kernel / 2 : 0, columns = stage->columns + 2 * border;
    const int piece = 64; // columns whose planes are moved together, to use whole cache lines and pages
    const size_t step = (size_t)side->count * CS_PLANE;
#pragma omp parallel for collapse(2)
    for (int row = 0; row < rows + 2 * border; row++)
        for (int column = 0; column < columns; column += piece)
            for (int i = 0; i < side->count; i++) {
                const cs_stage_plane *plane = &side->planes[i];
                const int count = CS_MIN(piece, columns - column);
                float *at = strip + ((size_t)row * columns + column) * step + i * CS_PLANE;
                if (move == WRITE_TARGETS && plane->data)
                    onednn->kernels->write_row(stage, plane, top + row, column, count, at, step);
                if (move != WRITE_TARGETS)
                    onednn->kernels->read_row(side, plane, move == READ_SOURCES ? plane->data : plane->value,
                                              top + row - border, column - border, count, at, step);
            }
}

static bool writes_any(const cs_side *target) {
    bool any = false;
    for (int i = 0; i < target->count; i++)
        any |= target->planes[i].data != NULL;
    return any;
}

bool cs_onednn_run(cs_onednn *onednn, const cs_stage *stage, void *scratch, cs_error *error) {
    const stage_plan *plan = &onednn->plans[stage->id];
    float *data[TENSORS], *gradient_sum = (float *)((char *)scratch + plan->gradient_sum_offset);
    for (int i = 0; i < TENSORS; i++) {
        data[i] = (float *)((char *)scratch + plan->offsets[i]);
        if (plan->tensors[i] &&
            !succeeded(dnnl_memory_set_data_handle(plan->tensors[i], data[i]), "place a tensor", error))
            return false;
    }
    const size_t weights = (size_t)stage->source.count * stage->target.count * CS_PLANE * CS_PLANE *
                           stage->kernel * stage->kernel;
    move_filters(stage, data[PLAIN_FILTERS], false);
    if (!execute(onednn, plan, PACK_FILTERS, error))
        return false;
    for (int top = 0; top < stage->rows; top += plan->strip_rows) {
        move_strip(onednn, stage, READ_SOURCES, top, plan->strip_rows, data[SOURCES]);
        if (stage->backward) {
            move_strip(onednn, stage, READ_TARGET_VALUES, top, plan->strip_rows, data[TARGETS]);
            if (!execute(onednn, plan, DIFFERENTIATE, error) ||
                !execute(onednn, plan, UNPACK_GRADIENT, error))
                return false;
#pragma omp parallel for simd
            for (size_t i = 0; i < weights; i++)
                gradient_sum[i] = (top ? gradient_sum[i] : 0) + data[PLAIN_GRADIENT][i];
        }
        if (!writes_any(&stage->target))
            continue;
        if (!execute(onednn, plan, CONVOLVE, error))
            return false;
        move_strip(onednn, stage, WRITE_TARGETS, top, plan->strip_rows, data[TARGETS]);
    }
    if (stage->backward)
        move_filters(stage, gradient_sum, true);
    return true;
}

static void release(void *onednn, size_t size) {
    (void)size;
    cs_onednn_free(onednn);
}

cs_onednn *cs_onednn_create(int stages, const cs_vector_kernels *kernels, cs_error *error) {
    cs_onednn *onednn = cs_alloc(1, sizeof *onednn);
    *onednn =
        (cs_onednn){.kernels = kernels, .plans = cs_alloc(stages, sizeof(stage_plan)), .stages = stages};
    cs_hold(release, onednn, 0);
    if (succeeded(dnnl_engine_create(&onednn->engine, dnnl_cpu, 0), "start", error) &&
        succeeded(dnnl_stream_create(&onednn->stream, onednn->engine, dnnl_stream_default_flags), "start",
                  error) &&
        succeeded(dnnl_primitive_attr_create(&onednn->attributes), "start", error) &&
        succeeded(dnnl_primitive_attr_set_scratchpad_mode(onednn->attributes, dnnl_scratchpad_mode_user),
                  "start", error))
        return onednn;
    cs_onednn_free(onednn);
    return NULL;
}

void cs_onednn_free(cs_onednn *onednn) {
    if (!onednn)
        return;
    cs_let_go(onednn);
    for (stage_plan *plan = onednn->plans; plan < onednn->plans + onednn->stages; plan++) {
        for (int i = 0; i < PRIMITIVES; i++)
            dnnl_primitive_destroy(plan->primitives[i]);
        for (int i = 0; i < TENSORS; i++)
            dnnl_memory_destroy(plan->tensors[i]);
    }
    dnnl_primitive_attr_destroy(onednn->attributes);
    dnnl_stream_destroy(onednn->stream);
    dnnl_engine_destroy(onednn->engine);
    free(onednn->plans);
    free(onednn);
}

void cs_onednn_version(char *text, size_t size) {
    const dnnl_version_t *version = dnnl_version();
    snprintf(text, size, "%d.%d.%d", version->major, version->minor, version->patch);
}
