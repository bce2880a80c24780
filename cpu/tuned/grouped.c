#include "cpu/tuned/grouped.h"

#include <omp.h>
#include <string.h>

static const cs_layer *layer_of(const cs_host *host, const cs_op *op) {
    return &host->graph->layers[op->first_layer];
}

// As (tap, input channel in its group, padded output channel).
static size_t packed_floats(const cs_host *host, const cs_op *op) {
    const cs_layer *layer = layer_of(host, op);
    return (size_t)cs_op_taps(op) * (layer->in_channels / op->groups) *
           CS_ROUND_UP(layer->out_channels, CS_PLANE);
}

// The filter; then for each thread its gradient from one row, and from all as doubles.
size_t cs_grouped_scratch_bytes(const cs_host *host, const cs_op *op, int threads) {
    return packed_floats(host, op) * sizeof(float) *
           (host->backend.settings.training ? 1 + 3 * (size_t)threads : 1);
}

static size_t packed_index(const cs_layer *layer, const cs_op *op, size_t weight) {
    const size_t taps = cs_op_taps(op), depth = layer->in_channels / op->groups;
    return (weight % taps * depth + weight / taps % depth) * CS_ROUND_UP(layer->out_channels, CS_PLANE) +
           weight / taps / depth;
}

static cs_grouped_rows pack(const cs_host *host, const cs_op *op, float *packed) {
    const cs_layer *layer = layer_of(host, op);
    const cs_parameter *filter = &host->graph->parameters[layer->weight];
    memset(packed, 0, packed_floats(host, op) * sizeof(float));
    for (size_t i = 0; i < filter->count; i++)
        packed[packed_index(layer, op, i)] = host->filters[filter->offset + i];
    return (cs_grouped_rows){.axis = op->axes[CS_COLUMNS],
                             .groups = op->groups,
                             .input = cs_host_shape(host, op->stack[0]),
                             .output = cs_host_shape(host, layer->output),
                             .filter = packed};
}

static float *row_in(const cs_host *host, float *buffer, int tensor, int sample, int row) {
    const cs_image image = cs_host_image(host, buffer, tensor, sample);
    return cs_pixel(&image, row - host->graph->tensors[tensor].first_row, 0);
}

void cs_grouped_forward(const cs_host *host, const cs_op *op, const cs_vector_kernels *kernels,
                        float *scratch, int threads) {
    const cs_layer *layer = layer_of(host, op);
    const cs_tensor *output = &host->graph->tensors[layer->output];
    const cs_axis *axis = &op->axes[CS_ROWS];
    const cs_row_range readable = cs_rows_within(&host->graph->tensors[op->stack[0]], axis);
    const cs_grouped_rows shapes = pack(host, op, scratch);
    const size_t row_of_taps = packed_floats(host, op) / axis->kernel;
#pragma omp parallel for collapse(2) num_threads(threads)
    for (int sample = 0; sample < host->samples; sample++)
        for (int row = output->first_row; row < output->first_row + output->rows; row++) {
            cs_grouped_rows rows = shapes;
            rows.output.data = row_in(host, host->sums[op->first_layer], layer->output, sample, row);
            memset(rows.output.data, 0, (size_t)rows.output.width * rows.output.stride * sizeof(float));
            for (int column = 0; layer->bias != CS_NONE && column < rows.output.width; column++)
                memcpy(cs_pixel(&rows.output, 0, column),
                       cs_host_parameter(host, CS_SLOT_PARAMETERS, layer->bias),
                       layer->out_channels * sizeof(float));
            for (int tap = 0; tap < axis->kernel && cs_owns_row(output, row);
                 tap++, rows.filter += row_of_taps) {
                const int read = row * axis->stride - axis->before + tap * axis->dilation;
                if (read < readable.first || read >= readable.end)
                    continue;
                rows.input.data = row_in(host, host->values[op->stack[0]], op->stack[0], sample, read);
                kernels->convolve_groups(&rows);
            }
        }
}

// Adds to the gradient of one input row, and sets the filter's gradient to that row's term.
static void differentiate_row(const cs_host *host, const cs_op *op, const cs_vector_kernels *kernels,
                              cs_grouped_rows rows, int sample, int row) {
    const int input = op->stack[0], output = op->stack[1];
    const cs_axis *axis = &op->axes[CS_ROWS];
    const cs_row_range readable = cs_rows_within(&host->graph->tensors[input], axis);
    const size_t row_of_taps = packed_floats(host, op) / axis->kernel;
    rows.input.data = row_in(host, host->values[input], input, sample, row);
    rows.input_gradient =
        memset(cs_host_thread_row(host), 0, (size_t)rows.input.width * rows.input.stride * sizeof(float));
    memset(rows.filter_gradient, 0, packed_floats(host, op) * sizeof(float));
    for (int tap = 0; tap < axis->kernel && row >= readable.first && row < readable.end; tap++) {
        const int strides = row + axis->before - tap * axis->dilation;
        if (strides % axis->stride == 0 &&
            cs_owns_row(&host->graph->tensors[output], strides / axis->stride)) {
            rows.output.data = row_in(host, host->gradients[output], output, sample, strides / axis->stride);
            kernels->convolve_groups(&rows);
        }
        rows.filter += row_of_taps;
        rows.filter_gradient += row_of_taps;
    }
    if (host->gradients[input])
        cs_host_add_gradient_row(host, input, sample, row, rows.input_gradient);
}

void cs_grouped_backward(cs_host *host, const cs_op *op, const cs_vector_kernels *kernels, float *scratch,
                         int threads) {
    const cs_layer *layer = layer_of(host, op);
    const cs_tensor *input = &host->graph->tensors[op->stack[0]];
    const size_t count = packed_floats(host, op);
    const cs_grouped_rows shapes = pack(host, op, scratch);
    double *totals = memset(scratch + (1 + threads) * count, 0, threads * count * sizeof(double));
#pragma omp parallel for collapse(2) schedule(static) num_threads(threads)
    for (int sample = 0; sample < host->samples; sample++)
        for (int row = input->first_row; row < input->first_row + input->rows; row++) {
            const size_t thread = omp_get_thread_num();
            cs_grouped_rows rows = shapes;
            rows.filter_gradient = scratch + (1 + thread) * count;
            differentiate_row(host, op, kernels, rows, sample, row);
            for (size_t i = 0; i < count; i++)
                totals[thread * count + i] += rows.filter_gradient[i];
        }
    host->gradient_begun[op->stack[0]] = true;
    float *gradient = cs_host_parameter(host, CS_SLOT_GRADIENT, layer->weight);
    for (size_t i = 0; i < host->graph->parameters[layer->weight].count; i++) {
        double sum = 0;
        for (int thread = 0; thread < threads; thread++)
            sum += totals[thread * count + packed_index(layer, op, i)];
        gradient[i] += (float)sum;
    }
}
