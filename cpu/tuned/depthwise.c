// Both directions gather: a result is a sum over nine sources, and a source that does not exist is read from
// zeros. Backward, the sources are the output's gradient, and also meet the input to give the filter's.
#include "cpu/tuned/depthwise.h"

#include <omp.h>
#include <string.h>

enum { SIDE = 3, LONGEST_RUN = 32, RUN_FLOATS = 2048 };

bool cs_is_usual_depthwise(const cs_graph *graph, const cs_op *op) {
    if (op->kind != CS_OP_CONVOLUTION || op->groups == 1)
        return false;
    const cs_layer *layer = &graph->layers[op->first_layer];
    const cs_axis *columns = &op->axes[CS_COLUMNS];
    bool usual = layer->in_channels == op->groups && layer->out_channels == op->groups &&
                 (!columns->wraps || graph->tensors[op->stack[0]].width % columns->stride == 0);
    for (const cs_axis *axis = op->axes; axis < op->axes + CS_AXES; axis++)
        usual = usual && axis->kernel == SIDE && axis->stride <= 2 && axis->before == axis->dilation &&
                axis->after == axis->dilation;
    return usual;
}

// The parts of the scratch memory, in floats. A thread has the filter's gradient from a row, and from all as
// doubles.
typedef struct {
    size_t padded, taps, zeros, gradients, totals, end;
} layout;

static layout layout_of(const cs_host *host, const cs_op *op, size_t threads) {
    layout made = {.padded = CS_ROUND_UP(op->groups, CS_PLANE)};
    made.taps = CS_DEPTHWISE_TAPS * made.padded;
    made.zeros = made.taps + made.padded;
    made.gradients = made.zeros + (size_t)LONGEST_RUN * 2 * cs_host_shape(host, op->stack[1]).stride;
    made.totals = made.gradients + threads * made.taps;
    made.end = made.totals + 2 * threads * made.taps;
    return made;
}

size_t cs_depthwise_scratch_bytes(const cs_host *host, const cs_op *op, int threads) {
    return layout_of(host, op, threads).end * sizeof(float);
}

static void pack(const cs_host *host, const cs_op *op, const layout *parts, float *scratch) {
    const cs_layer *layer = &host->graph->layers[op->first_layer];
    const float *filter = host->filters + host->graph->parameters[layer->weight].offset;
    memset(scratch, 0, parts->gradients * sizeof(float));
    for (size_t c = 0; c < (size_t)op->groups; c++)
        for (size_t tap = 0; tap < CS_DEPTHWISE_TAPS; tap++)
            scratch[tap * parts->padded + c] = filter[c * CS_DEPTHWISE_TAPS + tap];
    if (layer->bias != CS_NONE)
        memcpy(scratch + parts->taps, cs_host_parameter(host, CS_SLOT_PARAMETERS, layer->bias),
               op->groups * sizeof(float));
}

// Results that are evenly spaced in one row. The first reads `columns` of `rows`, and each further one reads
// `advance` columns on.
typedef struct {
    const cs_vector_kernels *kernels;
    const float *rows[SIDE], *zeros; // NULL for a row that does not exist
    int columns[SIDE], advance, count;
    bool lacks_column[SIDE], wraps;
    cs_image source; // its shape
} gathering;

// Cuts them into runs in which no tap crosses an edge.
static void gather(const gathering *all, cs_depthwise_run run) {
    const int width = all->source.width,
              longest = CS_MAX(CS_MIN(RUN_FLOATS / (int)run.padded, LONGEST_RUN), 8);
    run.source_step = (size_t)all->advance * all->source.stride;
    for (int done = 0; done < all->count; done += run.count) {
        run.count = CS_MIN(longest, all->count - done);
        for (int b = 0; b < SIDE; b++) {
            int column = all->columns[b] + done * all->advance;
            if (all->wraps && (column < 0 || column >= width))
                column = cs_wrap(column, width);
            const int to_edge = column < 0 ? -column : width - column;
            if (to_edge > 0 && to_edge < run.count * all->advance)
                run.count = CS_CEIL_DIV(to_edge, all->advance);
            for (int a = 0; a < SIDE; a++)
                run.sources[a * SIDE + b] =
                    all->rows[a] && !all->lacks_column[b] && column >= 0 && column < width
                        ? all->rows[a] + (size_t)column * all->source.stride
                        : all->zeros;
        }
        all->kernels->convolve_depthwise(&run);
        run.results += run.count * run.step;
        run.values = run.values ? run.values + run.count * run.step : NULL;
    }
}

void cs_depthwise_forward(const cs_host *host, const cs_op *op, const cs_vector_kernels *kernels,
                          float *scratch, int threads) {
    const cs_tensor *input = &host->graph->tensors[op->stack[0]],
                    *output = &host->graph->tensors[op->stack[1]];
    const cs_axis *down = &op->axes[CS_ROWS], *along = &op->axes[CS_COLUMNS];
    const cs_row_range readable = cs_rows_within(input, down),
                       needed = cs_host_rows_needed(host, op->stack[1]);
    const layout parts = layout_of(host, op, threads);
    const cs_channel_map *map =
        cs_host_folds(host, op, op->first_layer) ? &host->maps[op->first_layer] : NULL;
    pack(host, op, &parts, scratch);
#pragma omp parallel for collapse(2) schedule(static) num_threads(threads)
    for (int sample = 0; sample < host->samples; sample++)
        for (int row = needed.first; row < needed.end; row++) {
            const cs_image result = cs_host_result(host, op, op->first_layer, sample);
            gathering all = {kernels,
                             .zeros = scratch + parts.zeros,
                             .advance = along->stride,
                             .count = result.width,
                             .wraps = along->wraps,
                             .source = cs_host_value(host, op->stack[0], sample)};
            for (int tap = 0; tap < SIDE; tap++) {
                const int read = row * down->stride + (tap - 1) * down->dilation;
                if (cs_owns_row(output, row) && read >= readable.first && read < readable.end)
                    all.rows[tap] = cs_pixel(&all.source, read - input->first_row, 0);
                all.columns[tap] = (tap - 1) * along->dilation;
            }
            gather(&all, (cs_depthwise_run){.padded = parts.padded,
                                            .filter = scratch,
                                            .map = map,
                                            .step = result.stride,
                                            .results = cs_pixel(&result, row - output->first_row, 0)});
        }
}

// `run` has the row's values and results. Columns a stride apart meet the same taps.
static void differentiate_row(const cs_host *host, const cs_op *op, gathering all, cs_depthwise_run run,
                              int row) {
    const cs_tensor *input = &host->graph->tensors[op->stack[0]],
                    *output = &host->graph->tensors[op->stack[1]];
    const cs_axis *down = &op->axes[CS_ROWS], *along = &op->axes[CS_COLUMNS];
    const cs_row_range readable = cs_rows_within(input, down);
    for (int tap = 0; tap < SIDE && row >= readable.first && row < readable.end; tap++) {
        const int strides = row - (tap - 1) * down->dilation;
        if (strides % down->stride == 0 && cs_owns_row(output, strides / down->stride))
            all.rows[tap] = cs_pixel(&all.source, strides / down->stride - output->first_row, 0);
    }
    run.step = along->stride * run.padded;
    for (int phase = 0; phase < along->stride; phase++, run.values += run.padded, run.results += run.padded) {
        all.count = CS_CEIL_DIV(input->width - phase, along->stride);
        for (int tap = 0; tap < SIDE; tap++) {
            const int strides = phase - (tap - 1) * along->dilation;
            all.lacks_column[tap] = strides % along->stride != 0;
            all.columns[tap] = strides / along->stride;
        }
        gather(&all, run);
    }
}

void cs_depthwise_backward(cs_host *host, const cs_op *op, const cs_vector_kernels *kernels, float *scratch,
                           int threads) {
    const int tensor = op->stack[0];
    const cs_tensor *input = &host->graph->tensors[tensor];
    const layout parts = layout_of(host, op, threads);
    const bool overwrites = host->gradients[tensor] && !host->gradient_begun[tensor] && !input->activated;
    pack(host, op, &parts, scratch);
    double *totals = memset(scratch + parts.totals, 0, threads * parts.taps * sizeof(double));
#pragma omp parallel for collapse(2) schedule(static) num_threads(threads)
    for (int sample = 0; sample < host->samples; sample++)
        for (int row = 0; row < input->rows; row++) {
            const size_t own = omp_get_thread_num() * parts.taps;
            const cs_image values = cs_host_value(host, tensor, sample);
            const size_t at = cs_pixel(&values, row, 0) - host->values[tensor];
            const cs_depthwise_run run = {
                .padded = parts.padded,
                .filter = scratch,
                .values = host->values[tensor] + at,
                .results = overwrites ? host->gradients[tensor] + at : cs_host_thread_row(host),
                .filter_gradient = memset(scratch + parts.gradients + own, 0, parts.taps * sizeof(float))};
            const gathering all = {kernels, .zeros = scratch + parts.zeros, .advance = 1,
                                   .wraps = op->axes[CS_COLUMNS].wraps,
                                   .source = cs_host_gradient(host, op->stack[1], sample)};
            differentiate_row(host, op, all, run, input->first_row + row);
            if (host->gradients[tensor] && !overwrites)
                cs_host_add_gradient_row(host, tensor, sample, input->first_row + row, run.results);
#pragma omp simd
            for (size_t i = 0; i < parts.taps; i++)
                totals[own + i] += run.filter_gradient[i];
        }
    host->gradient_begun[tensor] = true;
    float *gradient = cs_host_parameter(host, CS_SLOT_GRADIENT, host->graph->layers[op->first_layer].weight);
    for (size_t c = 0; c < (size_t)op->groups; c++)
        for (size_t tap = 0; tap < CS_DEPTHWISE_TAPS; tap++) {
            double sum = 0;
            for (int thread = 0; thread < threads; thread++)
                sum += totals[thread * parts.taps + tap * parts.padded + c];
            gradient[c * CS_DEPTHWISE_TAPS + tap] += (float)sum;
        }
}
