#include "cpu/tuned/stager.h"

#include "cpu/tuned/tiling.h"

#include <string.h>

enum { STREAMED_BYTES = 20 << 20, STRIP_BYTES = 6 << 20 };

// What all planes of one filter tap share.
typedef struct {
    int index, row, column;
} filter_tap;

// The layer that is being staged.
typedef struct {
    const cs_stager *stager;
    const cs_host *host;
    const cs_op *op;
    int j, sample; // j counts in the op
    bool backward;
} staging;

int cs_stager_planes(const cs_graph *graph) {
    int most = 0;
    for (const cs_op *op = graph->ops; op < graph->ops + graph->op_count; op++) {
        int planes = 0;
        for (int i = 0; op->layers > 0 && i < op->inputs + op->outputs; i++)
            planes += CS_CEIL_DIV(graph->tensors[op->stack[i]].channels, CS_PLANE);
        most = CS_MAX(most, planes * (op->centred || op->groups > 1 ? 1 : cs_op_taps(op)));
    }
    return most;
}

static cs_stage begin_stage(const cs_host *host, int kernel, int layer, bool backward) {
    return (cs_stage){.kernel = kernel,
                      .dilation = 1,
                      .id = 2 * layer + backward,
                      .backward = backward,
                      .filters = host->filters,
                      .filter_gradient = host->slots[CS_SLOT_GRADIENT]};
}

// All stored rows, with no step.
static cs_side begin_side(const cs_host *host, cs_stage_plane *planes, int tensor) {
    const cs_tensor *shape = &host->graph->tensors[tensor];
    return (cs_side){planes, 0, 0, shape->rows, shape->width, 1, 1, shape->first_row, false};
}

static float *plane_of(const cs_host *host, float *const *buffers, int index, int tensor, int sample,
                       int channel) {
    return host->arena && buffers[index] ? cs_host_image(host, buffers[index], tensor, sample).data + channel
                                         : NULL;
}

static cs_stage_plane *add_plane(const cs_host *host, cs_side *side, int tensor, int channel,
                                 filter_tap tap) {
    int channels = host->graph->tensors[tensor].channels;
    cs_stage_plane *plane = &side->planes[side->count++];
    *plane = (cs_stage_plane){.stride = cs_host_shape(host, tensor).stride,
                              .place = (side->count - 1) * CS_PLANE,
                              .first_channel = channel,
                              .channels = CS_MIN(CS_PLANE, channels - channel),
                              .row = tap.row,
                              .column = tap.column,
                              .filter = tap.index,
                              .gate = cs_host_gate(host, tensor),
                              .dropout_threshold = cs_dropout_threshold(cs_host_dropout(host, tensor))};
    return plane;
}

// Adds stack[first .. end) as forward sources or backward targets.
static void add_features(const staging *at, cs_stage *stage, int first, int end, filter_tap tap) {
    const cs_host *host = at->host;
    cs_side *side = stage->backward ? &stage->target : &stage->source;
    bool skips_zeros = false; // a stage needs some features
    for (int entry = first; entry < end; entry++)
        skips_zeros = skips_zeros || !host->graph->tensors[at->op->stack[entry]].zero;
    for (int entry = 0, position = 0; entry < end; entry++) {
        const int tensor = at->op->stack[entry], channels = host->graph->tensors[tensor].channels;
        const bool counts = entry >= first && !(skips_zeros && host->graph->tensors[tensor].zero);
        for (int channel = 0; counts && channel < channels; channel += CS_PLANE) {
            cs_stage_plane *plane = add_plane(host, side, tensor, channel, tap);
            plane->position = position + channel;
            plane->value = plane->data = plane_of(host, host->values, tensor, tensor, at->sample, channel);
            if (stage->backward) {
                plane->data = plane_of(host, host->gradients, tensor, tensor, at->sample, channel);
                plane->gated = host->graph->tensors[tensor].activated;
                plane->accumulate = host->arena && host->gradient_begun[tensor];
            }
        }
        position += channels;
    }
}

typedef struct {
    bool first, last; // whether this stage begins the layer's sum, and whether it completes it
} sum_part;

// Adds the op's layer j as forward targets or backward sources.
static void add_layer(const staging *at, cs_stage *stage, int j, filter_tap tap, sum_part part) {
    const cs_host *host = at->host;
    const int index = at->op->first_layer + j, taps = cs_op_taps(at->op);
    const cs_layer *layer = &host->graph->layers[index];
    const bool transposed = at->op->kind == CS_OP_TRANSPOSED;
    for (int channel = 0; channel < layer->out_channels; channel += CS_PLANE) {
        cs_stage_plane *plane =
            add_plane(host, stage->backward ? &stage->source : &stage->target, layer->output, channel, tap);
        plane->out_step = (size_t)taps * (transposed ? 1 : layer->in_channels);
        plane->in_step = (size_t)taps * (transposed ? layer->out_channels : 1);
        plane->filter += host->graph->parameters[layer->weight].offset + channel * plane->out_step;
        if (stage->backward) {
            plane->data = plane_of(host, host->gradients, layer->output, layer->output, at->sample, channel);
        } else if (host->arena) {
            plane->data = cs_host_result(host, at->op, index, at->sample).data + channel;
            plane->map = part.last && cs_host_folds(host, at->op, index) ? &host->maps[index] : NULL;
            if (part.first && layer->bias != CS_NONE)
                memcpy(plane->bias, cs_host_parameter(host, CS_SLOT_PARAMETERS, layer->bias) + channel,
                       plane->channels * sizeof(float));
            plane->accumulate = !part.first;
            plane->activate = part.last && cs_host_fuses_activation(host, at->op, index);
            plane->dropout_key = cs_host_dropout_key(host, layer->output, at->sample);
        }
    }
}

// What is far too large for the cache would be gone from it before it is read again.
static void choose_streams(const cs_stage *stage) {
    const double bytes =
        (double)stage->target.rows * stage->target.width * stage->target.count * CS_PLANE * sizeof(float);
    for (cs_stage_plane *plane = stage->target.planes; plane < stage->target.planes + stage->target.count;
         plane++)
        plane->streams = !plane->accumulate && plane->stride >= CS_PLANE && bytes >= STREAMED_BYTES;
}

// A forward product need not multiply its sources' padding.
static void close_ranks(const cs_side *source) {
    for (cs_stage_plane *plane = source->planes + 1; plane < source->planes + source->count; plane++)
        plane->place = plane[-1].place + plane[-1].channels;
}

static int tile_of(const cs_stage *stage) {
    if (stage->kernel == 1)
        return 1;
    if (stage->ratio != CS_SAME_GRID)
        return CS_STRIDED_TILE;
    return stage->dilation > 1 ? CS_TILE : cs_tile_side(stage->kernel, stage->rows, stage->columns);
}

static bool visit(const staging *at, cs_stage *stage, cs_error *error) {
    stage->tile = tile_of(stage);
    choose_streams(stage);
    if (stage->kernel == 1 && !stage->backward && !cs_stage_is_thin(stage))
        close_ranks(&stage->source);
    return stage->rows <= 0 || stage->columns <= 0 || at->stager->visit(at->stager->context, stage, error);
}

static void span_tensor(const cs_host *host, cs_stage *stage, int tensor) {
    stage->rows = host->graph->tensors[tensor].rows;
    stage->columns = host->graph->tensors[tensor].width;
}

// Forward, the block's inputs meet all its layers, and its own outputs one layer at a time. Backward, it is
// the other way round.
static bool stage_centred(const staging *at, cs_error *error) {
    const cs_host *host = at->host;
    const cs_op *op = at->op;
    const int j = at->j, tensor = op->stack[0];
    cs_stage stage = begin_stage(host, op->axes[CS_ROWS].kernel, op->first_layer + j, at->backward);
    span_tensor(host, &stage, tensor);
    if (stage.kernel == 1) {
        const cs_row_range needed = cs_host_rows_needed(host, tensor);
        stage.first_row = needed.first - host->graph->tensors[tensor].first_row;
        stage.rows = needed.end - needed.first;
    }
    // With more samples, the others' stages would still be to come.
    if (host->graph->parts > 1 && j == 0 && host->backend.pass_samples == 1)
        stage.halo = &host->graph->tensors[tensor];
    stage.source = begin_side(host, at->stager->planes, tensor);
    stage.source.wraps = op->axes[CS_COLUMNS].wraps;
    if (!at->backward)
        add_features(at, &stage, j ? op->inputs : 0, op->inputs + j, (filter_tap){0});
    for (int later = j; at->backward && later < op->layers; later++)
        add_layer(at, &stage, later, (filter_tap){0}, (sum_part){0});
    stage.target = begin_side(host, at->stager->planes + stage.source.count, tensor);
    if (at->backward)
        add_features(at, &stage, j ? op->inputs + j - 1 : 0, op->inputs + j, (filter_tap){0});
    for (int later = j; !at->backward && later < (j ? j + 1 : op->layers); later++)
        add_layer(at, &stage, later, (filter_tap){0}, (sum_part){j == 0, later == j});
    return visit(at, &stage, error);
}

// Any other filter is a matrix product in which each tap of the sources is a plane of its own.

static int source_tensor(const staging *at) {
    return at->op->stack[at->backward ? at->op->inputs : 0];
}

static int target_tensor(const staging *at) {
    return at->op->stack[at->backward ? 0 : at->op->inputs];
}

// Rows that stand for the other end of a ring get a gradient only from a filter that wraps.
static cs_row_range rows_written(const staging *at) {
    return at->backward ? cs_rows_within(&at->host->graph->tensors[target_tensor(at)], &at->op->axes[CS_ROWS])
                        : cs_host_rows_needed(at->host, target_tensor(at));
}

static cs_stage begin_product(const staging *at) {
    const cs_tensor *source = &at->host->graph->tensors[source_tensor(at)];
    cs_stage stage = begin_stage(at->host, 1, at->op->first_layer, at->backward);
    stage.source = begin_side(at->host, at->stager->planes, source_tensor(at));
    const cs_row_range readable = cs_rows_within(source, &at->op->axes[CS_ROWS]);
    stage.source.top = readable.first - source->first_row;
    stage.source.rows = readable.end - source->first_row;
    return stage;
}

// Rows are counted in the whole sample.
static void add_source_tap(const staging *at, cs_stage *stage, int row_tap, int column_tap, int row,
                           int column) {
    const filter_tap tap = {row_tap * at->op->axes[CS_COLUMNS].kernel + column_tap,
                            row - stage->source.first_row, column};
    if (at->backward)
        add_layer(at, stage, 0, tap, (sum_part){0});
    else
        add_features(at, stage, 0, at->op->inputs, tap);
}

static void add_target(const staging *at, cs_stage *stage, int row, int column, sum_part part) {
    stage->target = begin_side(at->host, at->stager->planes + stage->source.count, target_tensor(at));
    const filter_tap tap = {0, row - stage->target.first_row, column};
    if (at->backward)
        add_features(at, stage, 0, at->op->inputs, tap);
    else
        add_layer(at, stage, 0, tap, part);
}

// A convolution forward, or a transposed one backward: each target pixel reads a window of the source.
static bool stage_windows(const staging *at, cs_error *error) {
    const cs_axis *rows = &at->op->axes[CS_ROWS], *columns = &at->op->axes[CS_COLUMNS];
    const cs_tensor *target = &at->host->graph->tensors[target_tensor(at)];
    const cs_row_range written = rows_written(at);
    cs_stage stage = begin_product(at);
    stage.rows = written.end - written.first;
    stage.columns = target->width;
    stage.source.row_step = rows->stride;
    stage.source.step = columns->stride;
    stage.source.wraps = columns->wraps;
    for (int a = 0; a < rows->kernel; a++)
        for (int b = 0; b < columns->kernel; b++)
            add_source_tap(at, &stage, a, b, written.first * rows->stride - rows->before + a * rows->dilation,
                           b * columns->dilation - columns->before);
    add_target(at, &stage, written.first, 0, (sum_part){true, true});
    return visit(at, &stage, error);
}

// Small subgrids leave much of their tiles empty.
bool cs_stager_uses_subgrids(const cs_stager *stager, const cs_op *op) {
    const int kernel = op->axes[CS_ROWS].kernel, dilation = op->axes[CS_ROWS].dilation;
    const cs_tensor *tensor = &stager->host->graph->tensors[op->stack[0]];
    bool fits = stager->winograd && op->kind == CS_OP_CONVOLUTION && op->groups == 1 && dilation > 1 &&
                kernel > 1 && cs_tiling_supports(kernel);
    for (const cs_axis *axis = op->axes; axis < op->axes + CS_AXES; axis++)
        fits = fits && axis->kernel == kernel && axis->dilation == dilation && axis->stride == 1 &&
               axis->before == kernel / 2 * dilation && axis->after == axis->before;
    const double span = dilation * (CS_TILE + kernel - 1.0);
    return fits && span * span * cs_tiles_along(tensor->rows, dilation, CS_TILE) *
                           cs_tiles_along(tensor->width, dilation, CS_TILE) <=
                       0.75 * kernel * kernel * tensor->rows * tensor->width;
}

static bool stage_subgrids(const staging *at, cs_error *error) {
    const cs_axis *rows = &at->op->axes[CS_ROWS];
    const cs_tensor *target = &at->host->graph->tensors[target_tensor(at)];
    const cs_row_range written = cs_rows_within(target, &(cs_axis){.wraps = rows->wraps || !at->backward});
    cs_stage stage = begin_product(at);
    stage.kernel = rows->kernel;
    stage.dilation = rows->dilation;
    stage.rows = written.end - written.first;
    stage.columns = target->width;
    stage.source.wraps = at->op->axes[CS_COLUMNS].wraps;
    add_source_tap(at, &stage, 0, 0, written.first, 0);
    add_target(at, &stage, written.first, 0, (sum_part){true, true});
    stage.target.rows = written.end - target->first_row;
    return visit(at, &stage, error);
}

// With few channels on either side, the transforms would cost more than they save. Columns can wrap only on
// the side that is read, which is the same if one side is twice as wide.
bool cs_stager_uses_strided_tiles(const cs_stager *stager, const cs_op *op) {
    const cs_graph *graph = stager->host->graph;
    const cs_layer *layer = &graph->layers[op->first_layer];
    const int in = graph->tensors[op->stack[0]].width, out = graph->tensors[layer->output].width;
    bool fits =
        stager->winograd && op->groups == 1 && CS_MIN(layer->in_channels, layer->out_channels) > CS_PLANE &&
        (!op->axes[CS_COLUMNS].wraps || (op->kind == CS_OP_CONVOLUTION ? in == 2 * out : out == 2 * in));
    for (const cs_axis *axis = op->axes; axis < op->axes + CS_AXES; axis++)
        fits = fits && axis->kernel == 3 && axis->stride == 2 && axis->dilation == 1;
    return fits;
}

// Along one axis: the positions, and the pixels of both sides at which they begin.
typedef struct {
    int positions, source, target;
} strided_extent;

// Where the grid doubles, a position's pixels are the one under its middle tap and the next. `aligned` tiles
// lie in the same places whichever pixels are written.
static strided_extent extent_of(const cs_axis *axis, bool halves, bool aligned, cs_row_range written) {
    const int scale = halves ? 1 : 2, origin = halves ? 0 : 1 - axis->before;
    const int target =
        written.first - cs_wrap(written.first - origin, scale * (aligned ? CS_STRIDED_TILE : 1));
    return (strided_extent){CS_CEIL_DIV(written.end - target, scale),
                            halves ? 2 * target - axis->before : (target - origin) / 2, target};
}

// Rows are aligned so that validation, which writes margins, gives the same bits as prediction.
static bool stage_strided(const staging *at, cs_error *error) {
    const cs_axis *axes = at->op->axes;
    const cs_tensor *target = &at->host->graph->tensors[target_tensor(at)];
    const bool halves = (at->op->kind == CS_OP_TRANSPOSED) == at->backward;
    const cs_row_range written = rows_written(at);
    const strided_extent rows = extent_of(&axes[CS_ROWS], halves, true, written),
                         columns =
                             extent_of(&axes[CS_COLUMNS], halves, false, (cs_row_range){0, target->width});
    cs_stage stage = begin_product(at);
    stage.kernel = 3;
    stage.ratio = halves ? CS_HALVES_GRID : CS_DOUBLES_GRID;
    stage.rows = rows.positions;
    stage.columns = columns.positions;
    stage.source.wraps = axes[CS_COLUMNS].wraps;
    add_source_tap(at, &stage, 0, 0, rows.source, columns.source);
    add_target(at, &stage, rows.target, columns.target, (sum_part){true, true});
    stage.target.top = written.first - target->first_row;
    stage.target.rows = written.end - target->first_row;
    return visit(at, &stage, error);
}

// The target pixels from (`row`, `column`) on, a stride apart and before the two ends, all meet the same
// taps. Columns count on beyond the target's edges, in turn number `turn` round the globe.
static bool stage_phase(const staging *at, int row, int end_row, int column, int end_column, int turn,
                        cs_error *error) {
    const cs_axis *rows = &at->op->axes[CS_ROWS], *columns = &at->op->axes[CS_COLUMNS];
    cs_stage stage = begin_product(at);
    stage.rows = CS_CEIL_DIV(end_row - row, rows->stride);
    stage.columns = CS_CEIL_DIV(end_column - column, columns->stride);
    for (int a = 0; a < rows->kernel; a++)
        for (int b = 0; b < columns->kernel; b++) {
            const int down = row + rows->before - a * rows->dilation,
                      along = column + columns->before - b * columns->dilation;
            if (down % rows->stride == 0 && along % columns->stride == 0)
                add_source_tap(at, &stage, a, b, down / rows->stride, along / columns->stride);
        }
    if (stage.source.count == 0 && (at->backward || turn != 0))
        return true;
    if (stage.source.count == 0) // these pixels get the bias alone
        add_source_tap(at, &stage, 0, 0, stage.source.first_row + stage.source.rows, 0);
    add_target(at, &stage, row, column - turn * at->host->graph->tensors[target_tensor(at)].width,
               (sum_part){turn == 0, !columns->wraps});
    stage.target.row_step = rows->stride;
    stage.target.step = columns->stride;
    return visit(at, &stage, error);
}

// Every phase reads all the sources. With very few targets that is most of the work, so the phases then take
// turns on strips of source rows that stay in the cache.
static int strip_rows(const staging *at) {
    const cs_image source = cs_host_shape(at->host, source_tensor(at)),
                   target = cs_host_shape(at->host, target_tensor(at));
    if (at->backward || target.channels > CS_NARROW)
        return target.rows;
    return 1 + (int)(STRIP_BYTES / sizeof(float) / source.width / source.stride);
}

static bool stage_turn(const staging *at, int turn, int first_column, int end_column, cs_error *error) {
    const cs_axis *rows = &at->op->axes[CS_ROWS];
    const cs_row_range written = cs_rows_within(&at->host->graph->tensors[target_tensor(at)],
                                                &(cs_axis){.wraps = rows->wraps || !at->backward});
    const int strip = rows->stride * strip_rows(at);
    bool ok = true;
    for (int top = written.first; top < written.end; top += strip) {
        const int end = CS_MIN(top + strip, written.end);
        for (int row = top; row < CS_MIN(top + rows->stride, end); row++)
            for (int column = first_column;
                 column < CS_MIN(first_column + at->op->axes[CS_COLUMNS].stride, end_column); column++)
                ok = ok && stage_phase(at, row, end, column, end_column, turn, error);
    }
    return ok;
}

// A transposed convolution forward, or a convolution backward: each source pixel adds to a window of the
// target.
static bool stage_phases(const staging *at, cs_error *error) {
    const cs_axis *axis = &at->op->axes[CS_COLUMNS];
    const int width = at->host->graph->tensors[target_tensor(at)].width, first = -axis->before;
    const int end =
        first + (at->host->graph->tensors[source_tensor(at)].width - 1) * axis->stride + cs_axis_span(axis);
    bool ok = stage_turn(at, 0, 0, width, error);
    for (int turn = -CS_CEIL_DIV(axis->before, width); axis->wraps && turn * width < end; turn++)
        ok = ok && (turn == 0 || stage_turn(at, turn, CS_MAX(turn * width, first),
                                            CS_MIN((turn + 1) * width, end), error));
    return ok;
}

static bool stage_layer(const staging *at, cs_error *error) {
    if (at->op->centred)
        return stage_centred(at, error);
    if (cs_stager_uses_subgrids(at->stager, at->op))
        return stage_subgrids(at, error);
    if (cs_stager_uses_strided_tiles(at->stager, at->op))
        return stage_strided(at, error);
    return (at->op->kind == CS_OP_TRANSPOSED) == at->backward ? stage_windows(at, error)
                                                              : stage_phases(at, error);
}

bool cs_stager_forward(const cs_stager *stager, const cs_op *op, int layer, int sample, cs_error *error) {
    return stage_layer(&(staging){stager, stager->host, op, layer, sample, false}, error);
}

bool cs_stager_backward(const cs_stager *stager, const cs_op *op, int j, int sample, cs_error *error) {
    cs_host *host = stager->host;
    const int first = j ? op->inputs + j - 1 : 0, end = op->inputs + j;
    // A sweep that reaches every pixel may be the first to write a gradient; one that skips some may not.
    const bool skips = !op->centred && (op->kind == CS_OP_CONVOLUTION || host->graph->ring);
    for (int entry = first; host->arena && skips && entry < end; entry++)
        cs_host_begin_gradient(host, op->stack[entry]);
    if (!stage_layer(&(staging){stager, host, op, j, sample, true}, error))
        return false;
    for (int entry = first; host->arena && sample == host->samples - 1 && entry < end; entry++)
        host->gradient_begun[op->stack[entry]] = true;
    return true;
}

cs_stage cs_stager_activation(const cs_stager *stager, int layer, int sample) {
    const cs_host *host = stager->host;
    const int tensor = host->graph->layers[layer].output;
    cs_stage stage = begin_stage(host, 1, layer, false);
    span_tensor(host, &stage, tensor);
    stage.target = begin_side(host, stager->planes, tensor);
    for (int channel = 0; channel < host->graph->tensors[tensor].channels; channel += CS_PLANE) {
        cs_stage_plane *plane = add_plane(host, &stage.target, tensor, channel, (filter_tap){0});
        plane->data = plane_of(host, host->values, tensor, tensor, sample, channel);
        plane->activate = true;
        plane->dropout_key = cs_host_dropout_key(host, tensor, sample);
    }
    return stage;
}
