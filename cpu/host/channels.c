// Work that sums each channel over a pass's pixels: batch normalisation and the bias's gradient.
#include "cpu/host/parts.h"

#include <omp.h>
#include <string.h>

enum { RUN = 32 }; // pixels summed in float before the sum goes into a double

typedef struct {
    const float *first, *second;               // `second` may be NULL
    const float *first_centre, *second_centre; // subtracted by channel; may be NULL
} factors;

static void load_plane(const float *values, int channel, int channels, float *plane) {
    for (int c = 0; c < CS_PLANE; c++)
        plane[c] = values && channel + c < channels ? values[channel + c] : 0;
}

static void sum_run(const factors *of, const cs_image *shape, size_t start, int pixels, double *sums) {
    for (int channel = 0; channel < shape->stride; channel += CS_PLANE) {
        float single[CS_PLANE] = {0}, product[CS_PLANE] = {0}, first_centre[CS_PLANE],
              second_centre[CS_PLANE];
        const float *first = of->first + start + channel;
        if (!of->second) {
            for (int i = 0; i < pixels; i++, first += shape->stride)
#pragma GCC unroll 16
                for (int c = 0; c < CS_PLANE; c++)
                    single[c] += first[c];
        } else {
            const float *second = of->second + start + channel;
            load_plane(of->first_centre, channel, shape->channels, first_centre);
            load_plane(of->second_centre, channel, shape->channels, second_centre);
            for (int i = 0; i < pixels; i++, first += shape->stride, second += shape->stride)
#pragma omp simd
                for (int c = 0; c < CS_PLANE; c++) {
                    single[c] += first[c] - first_centre[c];
                    product[c] += (first[c] - first_centre[c]) * (second[c] - second_centre[c]);
                }
        }
        for (int c = 0; c < CS_PLANE; c++) {
            sums[channel + c] += single[c];
            sums[shape->stride + channel + c] += product[c];
        }
    }
}

static void clear_sums(cs_host *host, int tensor) {
    memset(host->channel_sums, 0,
           (size_t)omp_get_max_threads() * 2 * cs_host_shape(host, tensor).stride * sizeof(double));
}

// Each thread adds to sums of its own.
static void add_to_sums(cs_host *host, int tensor, factors of, bool own_rows_only) {
    const cs_tensor *band = &host->graph->tensors[tensor];
    cs_image shape = cs_host_shape(host, tensor);
    int skipped = own_rows_only ? band->first_own_row - band->first_row : 0;
    int rows = own_rows_only ? band->own_rows : band->rows, count = 2 * shape.stride;
#pragma omp parallel for collapse(2) schedule(static)
    for (int sample = 0; sample < host->samples; sample++)
        for (int row = skipped; row < skipped + rows; row++)
            for (int column = 0; column < shape.width; column += RUN) {
                size_t pixel = ((size_t)sample * shape.rows + row) * shape.width + column;
                sum_run(&of, &shape, pixel * shape.stride, CS_MIN(RUN, shape.width - column),
                        host->channel_sums + (size_t)omp_get_thread_num() * count);
            }
}

// Returns each padded channel's sum of `first`, followed by those of its product with `second`.
static double *total_sums(cs_host *host, int tensor) {
    const int threads = omp_get_max_threads(), count = 2 * cs_host_shape(host, tensor).stride;
    for (int thread = 1; thread < threads; thread++)
        for (int i = 0; i < count; i++)
            host->channel_sums[i] += host->channel_sums[(size_t)thread * count + i];
    return host->channel_sums;
}

static void join_bands(const cs_host *host, int tensor, double *sums, int count) {
    if (cs_is_split(host->graph, tensor))
        cs_allreduce(sums, count, MPI_DOUBLE, MPI_SUM, host->backend.settings.band_comm);
}

static double pixels_of(const cs_host *host, int tensor) {
    return (double)host->samples * host->graph->tensors[tensor].height * host->graph->tensors[tensor].width;
}

void cs_host_add_bias_gradient(cs_host *host, int index) {
    const cs_layer *layer = &host->graph->layers[index];
    clear_sums(host, layer->output);
    add_to_sums(host, layer->output, (factors){.first = host->gradients[layer->output]}, false);
    const double *sums = total_sums(host, layer->output);
    float *gradient = cs_host_parameter(host, CS_SLOT_GRADIENT, layer->bias);
    for (int c = 0; c < layer->out_channels; c++)
        gradient[c] += (float)sums[c];
}

// The variance is taken about the mean in a second pass: the mean may be far larger than the spread.
static void measure_batch(cs_host *host, int index, int count) {
    const cs_layer *layer = &host->graph->layers[index];
    const int channels = layer->out_channels, stride = CS_ROUND_UP(channels, CS_PLANE);
    const double pixels = count * pixels_of(host, layer->output), keep = layer->momentum;
    float *mean = host->batch_statistics[index], *scale = mean + channels;

    clear_sums(host, layer->output);
    for (int j = 0; j < count; j++)
        add_to_sums(host, layer[j].output, (factors){.first = host->sums[index + j]}, true);
    double *sums = total_sums(host, layer->output);
    join_bands(host, layer->output, sums, channels);
    for (int c = 0; c < channels; c++)
        mean[c] = (float)(sums[c] / pixels);
    clear_sums(host, layer->output);
    for (int j = 0; j < count; j++)
        add_to_sums(host, layer[j].output,
                    (factors){host->sums[index + j], host->sums[index + j], mean, mean}, true);
    double *squares = total_sums(host, layer->output) + stride;
    join_bands(host, layer->output, squares, channels);

    float *running_mean = cs_host_parameter(host, CS_SLOT_PARAMETERS, layer->mean);
    float *running_variance = cs_host_parameter(host, CS_SLOT_PARAMETERS, layer->variance);
    for (int c = 0; c < channels; c++) {
        scale[c] = (float)(1 / sqrt(squares[c] / pixels + layer->epsilon));
        running_mean[c] = (float)(keep * running_mean[c] + (1 - keep) * mean[c]);
        running_variance[c] =
            (float)(keep * running_variance[c] + (1 - keep) * squares[c] / CS_MAX(pixels - 1, 1));
    }
}

static void apply_statistics(cs_host *host, int index, const float *mean, const float *scale) {
    const cs_layer *layer = &host->graph->layers[index];
    const float *gamma = cs_host_parameter(host, CS_SLOT_PARAMETERS, layer->gamma);
    const float *beta = cs_host_parameter(host, CS_SLOT_PARAMETERS, layer->beta);
    cs_image input = cs_host_sum(host, index, 0), output = cs_host_value(host, layer->output, 0);
    size_t pixels = (size_t)host->samples * input.rows * input.width;
#pragma omp parallel for
    for (size_t pixel = 0; pixel < pixels; pixel++) {
        const float *x = input.data + pixel * input.stride;
        float *y = output.data + pixel * output.stride;
#pragma omp simd
        for (int c = 0; c < input.channels; c++)
            y[c] = (x[c] - mean[c]) * scale[c] * gamma[c] + beta[c];
        for (int c = input.channels; c < input.stride; c++)
            y[c] = 0;
    }
}

void cs_host_normalise(cs_host *host, int index, int count) {
    const cs_layer *layer = &host->graph->layers[index];
    float *mean = host->batch_statistics[index], *scale = mean + layer->out_channels;
    if (host->mode == CS_TRAIN)
        measure_batch(host, index, count);
    for (int c = 0; host->mode == CS_EVALUATE && c < layer->out_channels; c++) {
        mean[c] = cs_host_parameter(host, CS_SLOT_PARAMETERS, layer->mean)[c];
        scale[c] = (float)(1 / sqrt(cs_host_parameter(host, CS_SLOT_PARAMETERS, layer->variance)[c] +
                                    layer->epsilon));
    }
    for (int j = 0; j < count; j++)
        apply_statistics(host, index + j, mean, scale);
}

// Turns the output's gradient into that of the convolution's sum, in place. Every stored row was normalised
// with the statistics, but only own rows went into them, so only those get the statistics' share.
static void apply_statistics_backward(cs_host *host, int index, const float *mean, const double *sums,
                                      double pixels) {
    const cs_layer *layer = &host->graph->layers[index];
    const cs_tensor *band = &host->graph->tensors[layer->output];
    cs_image input = cs_host_sum(host, index, 0), gradient = cs_host_gradient(host, layer->output, 0);
    const float *gamma = cs_host_parameter(host, CS_SLOT_PARAMETERS, layer->gamma),
                *scale = mean + input.channels;
    const double *products = sums + input.stride;
#pragma omp parallel for
    for (int row = 0; row < host->samples * input.rows; row++) {
        int own_row = band->first_row + row % input.rows - band->first_own_row;
        float share = own_row >= 0 && own_row < band->own_rows ? (float)(1 / pixels) : 0;
        for (int column = 0; column < input.width; column++) {
            const float *x = cs_pixel(&input, row, column);
            float *d = cs_pixel(&gradient, row, column);
#pragma omp simd
            for (int c = 0; c < input.channels; c++) {
                float through_statistics =
                    (float)sums[c] + (x[c] - mean[c]) * scale[c] * scale[c] * (float)products[c];
                d[c] = gamma[c] * scale[c] * (d[c] - share * through_statistics);
            }
        }
    }
}

void cs_host_normalise_backward(cs_host *host, int index, int count) {
    const cs_layer *layer = &host->graph->layers[index];
    const cs_image shape = cs_host_shape(host, layer->output);
    const float *mean = host->batch_statistics[index], *scale = mean + shape.channels;
    clear_sums(host, layer->output);
    for (int j = 0; j < count; j++)
        add_to_sums(host, layer[j].output,
                    (factors){host->gradients[layer[j].output], host->sums[index + j], NULL, mean}, false);
    double *sums = total_sums(host, layer->output);
    for (int c = 0; c < shape.channels; c++) {
        cs_host_parameter(host, CS_SLOT_GRADIENT, layer->beta)[c] += (float)sums[c];
        cs_host_parameter(host, CS_SLOT_GRADIENT, layer->gamma)[c] +=
            (float)(sums[shape.stride + c] * scale[c]);
    }
    join_bands(host, layer->output, sums, 2 * shape.stride);
    for (int j = 0; j < count; j++)
        apply_statistics_backward(host, index + j, mean, sums, count * pixels_of(host, layer->output));
}
