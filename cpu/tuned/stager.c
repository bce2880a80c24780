#include "cpu/tuned/stager.h"

#include "core/net/dropout.h"

// What all planes of one filter tap share.
typedef struct {
    int index, row, column;
} filter_tap;

int cs_stager_planes(const cs_graph *graph) {
    int most = 0;
    for (const cs_op *op = graph->ops; op < graph->ops + graph->op_count; op++) {
        int planes = 0;
        for (int i = 0; i < op->inputs + op->outputs; i++)
            planes += CS_CEIL_DIV(graph->tensors[op->stack[i]].channels, CS_PLANE);
        most = CS_MAX(most, planes * (op->kind == CS_OP_TRANSPOSED ? op->kernel * op->kernel : 1));
    }
    return most;
}

static cs_stage begin_stage(const cs_host *host, int kernel, int layer, bool backward) {
    return (cs_stage){.kernel = kernel,
                      .id = 2 * layer + backward,
                      .backward = backward,
                      .filters = host->filters,
                      .filter_gradient = host->slots[CS_SLOT_GRADIENT],
                      .dropout_threshold = cs_dropout_threshold(cs_host_dropout(host)),
                      .gate = cs_host_gate(host)};
}

static cs_side begin_side(const cs_host *host, cs_stage_plane *planes, int tensor, int step, bool may_wrap) {
    const cs_tensor *shape = &host->graph->tensors[tensor];
    return (cs_side){planes,
                     0,
                     shape->rows,
                     shape->width,
                     step,
                     shape->first_row,
                     may_wrap && host->graph->network.periodic};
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
    *plane = (cs_stage_plane){.stride = CS_ROUND_UP(channels, CS_PLANE),
                              .first_channel = channel,
                              .channels = CS_MIN(CS_PLANE, channels - channel),
                              .row = tap.row,
                              .column = tap.column,
                              .filter = tap.index};
    return plane;
}

// Adds stack[first .. end) as forward sources or backward targets.
static void add_features(const cs_host *host, cs_stage *stage, const cs_op *op, int first, int end,
                         int sample, filter_tap tap) {
    cs_side *side = stage->backward ? &stage->target : &stage->source;
    for (int entry = 0, position = 0; entry < end; entry++) {
        const int tensor = op->stack[entry], channels = host->graph->tensors[tensor].channels;
        for (int channel = 0; entry >= first && channel < channels; channel += CS_PLANE) {
            cs_stage_plane *plane = add_plane(host, side, tensor, channel, tap);
            plane->position = position + channel;
            plane->value = plane->data = plane_of(host, host->values, tensor, tensor, sample, channel);
            if (stage->backward) {
                plane->data = plane_of(host, host->gradients, tensor, tensor, sample, channel);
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

// Adds a layer as forward targets or backward sources.
static void add_layer(const cs_host *host, cs_stage *stage, const cs_op *op, int j, int sample,
                      filter_tap tap, sum_part part) {
    const int index = op->first_layer + j, taps = op->kernel * op->kernel;
    const cs_layer *layer = &host->graph->layers[index];
    const bool transposed = op->kind == CS_OP_TRANSPOSED;
    for (int channel = 0; channel < layer->out_channels; channel += CS_PLANE) {
        cs_stage_plane *plane =
            add_plane(host, stage->backward ? &stage->source : &stage->target, layer->output, channel, tap);
        plane->out_step = (size_t)taps * (transposed ? 1 : layer->in_channels);
        plane->in_step = (size_t)taps * (transposed ? layer->out_channels : 1);
        plane->filter += host->graph->parameters[layer->weight].offset + channel * plane->out_step;
        if (stage->backward) {
            plane->data = plane_of(host, host->gradients, layer->output, layer->output, sample, channel);
        } else if (host->arena) {
            plane->data = plane_of(host, host->sums, index, layer->output, sample, channel);
            plane->bias =
                part.first ? cs_host_parameter(host, CS_SLOT_PARAMETERS, layer->bias) + channel : NULL;
            plane->accumulate = !part.first;
            plane->activate = part.last && cs_host_fuses_activation(host, index);
            plane->dropout_key = cs_dropout_layer_key(host->dropout_keys[sample], index);
        }
    }
}

// The fine tensor's stored row that lies under the coarse tensor's first one.
static int row_under(const cs_host *host, const cs_op *op, int coarse, int fine) {
    return op->stride * host->graph->tensors[coarse].first_row - host->graph->tensors[fine].first_row;
}

static void span_tensor(const cs_host *host, cs_stage *stage, int tensor) {
    stage->rows = host->graph->tensors[tensor].rows;
    stage->columns = host->graph->tensors[tensor].width;
}

static const cs_tensor *halo_of(const cs_host *host, const cs_op *op, int j) {
    bool alone = host->backend.pass_samples == 1; // or the other samples' stages would still be to come
    return host->graph->parts > 1 && j == 0 && alone && op->stride == 1 ? &host->graph->tensors[op->stack[0]]
                                                                        : NULL;
}

static bool forward_convolution(const cs_stager *stager, const cs_op *op, int j, int sample,
                                cs_error *error) {
    const cs_host *host = stager->host;
    const int input = op->stack[0], output = op->stack[op->inputs];
    cs_stage stage = begin_stage(host, op->kernel, op->first_layer + j, false);
    span_tensor(host, &stage, output);
    stage.halo = halo_of(host, op, j);
    stage.source = begin_side(host, stager->planes, input, op->stride, true);
    add_features(host, &stage, op, j ? op->inputs : 0, op->inputs + j, sample,
                 (filter_tap){.row = row_under(host, op, output, input)});
    stage.target = begin_side(host, stager->planes + stage.source.count, output, 1, false);
    for (int later = j; later < (j ? j + 1 : op->layers); later++)
        add_layer(host, &stage, op, later, sample, (filter_tap){0}, (sum_part){j == 0, later == j});
    return stager->visit(stager->context, &stage, error);
}

// One stage of a transposed convolution, for the output rows of one parity. It takes the filter's columns
// from `b` on in steps of 2, or with `past_edge` only what column `b` throws beyond the tensor's right edge.
static bool forward_phase(const cs_stager *stager, const cs_op *op, int sample, int parity, int b,
                          bool past_edge, cs_error *error) {
    const cs_host *host = stager->host;
    const int input = op->stack[0], output = op->stack[op->inputs];
    const int last_column = host->graph->tensors[input].width - 1, width = host->graph->tensors[output].width;
    const int first_row = cs_wrap(parity - host->graph->tensors[output].first_row, 2);
    const int input_row = (first_row - parity - row_under(host, op, input, output)) / 2;

    cs_stage stage = begin_stage(host, 1, op->first_layer, false);
    stage.rows = CS_CEIL_DIV(host->graph->tensors[output].rows - first_row, 2);
    stage.columns = past_edge ? 2 * last_column + b >= width : CS_CEIL_DIV(width - b, 2);
    stage.source = begin_side(host, stager->planes, input, 1, false);
    for (int row = parity; row < op->kernel; row += 2)
        for (int column = b; column < (past_edge ? b + 1 : op->kernel); column += 2)
            add_features(host, &stage, op, 0, op->inputs, sample,
                         (filter_tap){row * op->kernel + column, input_row - row / 2,
                                      past_edge ? last_column : -(column / 2)});
    stage.target = begin_side(host, stager->planes + stage.source.count, output, 2, false);
    add_layer(host, &stage, op, 0, sample,
              (filter_tap){0, first_row, past_edge ? (2 * last_column + b) % width : b},
              (sum_part){.first = !past_edge});
    return stage.rows == 0 || stage.columns == 0 || stager->visit(stager->context, &stage, error);
}

bool cs_stager_forward(const cs_stager *stager, const cs_op *op, int layer, int sample, cs_error *error) {
    if (op->kind == CS_OP_CONVOLUTION)
        return forward_convolution(stager, op, layer, sample, error);
    bool ok = true, periodic = stager->host->graph->network.periodic;
    for (int parity = 0; parity < 2; parity++) {
        for (int b = 0; b < 2; b++)
            ok = ok && forward_phase(stager, op, sample, parity, b, false, error);
        for (int b = 1; periodic && b < op->kernel; b++)
            ok = ok && forward_phase(stager, op, sample, parity, b, true, error);
    }
    return ok;
}

bool cs_stager_backward(const cs_stager *stager, const cs_op *op, int j, int sample, cs_error *error) {
    cs_host *host = stager->host;
    const bool transposed = op->kind == CS_OP_TRANSPOSED;
    const int input = op->stack[0], output = op->stack[op->inputs];
    const int first = j ? op->inputs + j - 1 : 0, end = op->inputs + j;
    const int step = transposed ? 1 : op->stride;
    // A sweep that reaches every pixel may be the first to write a gradient; one that skips some may not.
    for (int entry = first; host->arena && step > 1 && entry < end; entry++)
        cs_host_begin_gradient(host, op->stack[entry]);

    cs_stage stage = begin_stage(host, transposed ? 1 : op->kernel, op->first_layer + j, true);
    span_tensor(host, &stage, transposed ? input : output);
    stage.halo = halo_of(host, op, j);
    stage.source = begin_side(host, stager->planes, output, transposed ? 2 : 1, true);
    for (int tap = 0; transposed && tap < op->kernel * op->kernel; tap++)
        add_layer(host, &stage, op, 0, sample,
                  (filter_tap){tap, row_under(host, op, input, output) + tap / op->kernel, tap % op->kernel},
                  (sum_part){0});
    for (int later = j; !transposed && later < op->layers; later++)
        add_layer(host, &stage, op, later, sample, (filter_tap){0}, (sum_part){0});
    stage.target = begin_side(host, stager->planes + stage.source.count, input, step, false);
    add_features(host, &stage, op, first, end, sample,
                 (filter_tap){.row = transposed ? 0 : row_under(host, op, output, input)});
    if (!stager->visit(stager->context, &stage, error))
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
    stage.target = begin_side(host, stager->planes, tensor, 1, false);
    for (int channel = 0; channel < host->graph->tensors[tensor].channels; channel += CS_PLANE) {
        cs_stage_plane *plane = add_plane(host, &stage.target, tensor, channel, (filter_tap){0});
        plane->data = plane_of(host, host->values, tensor, tensor, sample, channel);
        plane->activate = true;
        plane->dropout_key = cs_dropout_layer_key(host->dropout_keys[sample], layer);
    }
    return stage;
}
