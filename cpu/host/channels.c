// Work that goes by channel: batch normalisation with its activation, and the bias's gradient.
#include "cpu/host/parts.h"

#include <omp.h>
#include <string.h>

// The rows of all samples follow one another.
static cs_image row_of(cs_image image, int row) {
    image.data = cs_pixel(&image, row, 0);
    return image;
}

static bool is_own(const cs_tensor *band, int row) {
    return cs_owns_row(band, band->first_row + row % band->rows);
}

double *cs_host_clear_sums(const cs_host *host, size_t count) {
    return memset(host->channel_sums, 0, omp_get_max_threads() * count * sizeof(double));
}

double *cs_host_total_sums(const cs_host *host, size_t count) {
    for (int thread = 1, threads = omp_get_max_threads(); thread < threads; thread++)
        for (size_t i = 0; i < count; i++)
            host->channel_sums[i] += host->channel_sums[thread * count + i];
    return host->channel_sums;
}

static void join_bands(const cs_host *host, int tensor, double *sums, size_t count) {
    if (cs_is_split(host->graph, tensor))
        cs_allreduce(sums, count, MPI_DOUBLE, MPI_SUM, host->backend.settings.band_comm);
}

static double pixels_of(const cs_host *host, int tensor) {
    return (double)host->samples * host->graph->tensors[tensor].height * host->graph->tensors[tensor].width;
}

static float *entries_of(const cs_host *host, cs_slot slot, const cs_layer *layer, int parameter) {
    return cs_host_parameter(host, slot, parameter) + layer->first_entry;
}

void cs_host_add_bias_gradient(cs_host *host, int index) {
    const cs_layer *layer = &host->graph->layers[index];
    const cs_image image = cs_host_gradient(host, layer->output, 0);
    const size_t padded = cs_padded_channels(&image);
    double *sums = cs_host_clear_sums(host, padded);
#pragma omp parallel for schedule(static) if (image.width > 1)
    for (int row = 0; row < host->samples * image.rows; row++) {
        const cs_image terms = row_of(image, row);
        host->rows->sum(&terms, false, sums + omp_get_thread_num() * padded);
    }
    cs_host_total_sums(host, padded);
    float *gradient = cs_host_parameter(host, CS_SLOT_GRADIENT, layer->bias);
    for (int c = 0; c < layer->out_channels; c++)
        gradient[c] += (float)sums[c];
}

// Returns the channels' means and, a padded list further on, their variances.
static const double *measure_batch(cs_host *host, int index, int count, size_t padded) {
    const cs_layer *layer = &host->graph->layers[index];
    const cs_tensor *band = &host->graph->tensors[layer->output];
    double *sums = cs_host_clear_sums(host, 2 * padded), *squares = sums + padded;
    for (int j = 0; j < count; j++) {
#pragma omp parallel for schedule(static)
        for (int row = 0; row < host->samples * band->rows; row++) {
            const cs_image x = row_of(cs_host_sum(host, index + j, 0), row);
            if (is_own(band, row))
                host->rows->sum(&x, true, sums + omp_get_thread_num() * 2 * padded);
        }
    }
    join_bands(host, layer->output, cs_host_total_sums(host, 2 * padded), 2 * padded);

    const double pixels = count * pixels_of(host, layer->output), keep = layer->momentum;
    float *running_mean = entries_of(host, CS_SLOT_PARAMETERS, layer, layer->mean);
    float *running_variance = entries_of(host, CS_SLOT_PARAMETERS, layer, layer->variance);
    for (int c = 0; c < layer->out_channels; c++) {
        sums[c] /= pixels;
        const double variance = squares[c] / pixels - sums[c] * sums[c];
        squares[c] = variance < 0 ? 0 : variance;
        running_mean[c] = (float)(keep * running_mean[c] + (1 - keep) * (float)sums[c]);
        running_variance[c] =
            (float)(keep * running_variance[c] + (1 - keep) * squares[c] * pixels / CS_MAX(pixels - 1, 1));
    }
    return sums;
}

bool cs_host_maps_activation(const cs_host *host, int layer) {
    const int output = host->graph->layers[layer].output;
    return cs_has_map(&host->graph->layers[layer]) && host->graph->tensors[output].activated &&
           cs_host_dropout(host, output) == 0;
}

static void set_slopes(const cs_host *host, int index) {
    const cs_layer *layer = &host->graph->layers[index];
    for (int c = 0; c < layer->out_channels; c++)
        host->maps[index].slope[c] = layer->slope != CS_NONE
                                         ? entries_of(host, CS_SLOT_PARAMETERS, layer, layer->slope)[c]
                                         : (float)!cs_host_maps_activation(host, index);
}

// `tilt` keeps 1 / deviation for the backward pass.
void cs_host_make_map(cs_host *host, int index, int count) {
    const cs_layer *layer = &host->graph->layers[index];
    const size_t padded = CS_ROUND_UP(layer->out_channels, CS_PLANE);
    const bool normalises = layer->gamma != CS_NONE;
    const double *batch =
        normalises && host->mode == CS_TRAIN ? measure_batch(host, index, count, padded) : NULL;
    for (const cs_channel_map *map = &host->maps[index]; map < &host->maps[index + count]; map++) {
        set_slopes(host, (int)(map - host->maps));
        for (int c = 0; c < layer->out_channels; c++) {
            map->scale[c] = 1;
            if (!normalises)
                continue;
            const double variance =
                batch ? batch[padded + c] : entries_of(host, CS_SLOT_PARAMETERS, layer, layer->variance)[c];
            map->centre[c] =
                batch ? (float)batch[c] : entries_of(host, CS_SLOT_PARAMETERS, layer, layer->mean)[c];
            map->tilt[c] = (float)(1 / sqrt(variance + layer->epsilon));
            map->scale[c] = map->tilt[c] * entries_of(host, CS_SLOT_PARAMETERS, layer, layer->gamma)[c];
            map->shift[c] = entries_of(host, CS_SLOT_PARAMETERS, layer, layer->beta)[c];
        }
    }
}

void cs_host_apply_map(cs_host *host, int first, int count) {
    for (int index = first; index < first + count; index++) {
        const cs_image input = cs_host_sum(host, index, 0),
                       output = cs_host_value(host, host->graph->layers[index].output, 0);
#pragma omp parallel for schedule(static)
        for (int row = 0; row < host->samples * input.rows; row++) {
            const cs_image x = row_of(input, row), y = row_of(output, row);
            host->rows->map(&host->maps[index], &x, &y);
        }
    }
}

// Adds the parameters' gradients, and returns the sums of cs_row_kernels' `correlate` over all bands.
static const double *correlate(cs_host *host, int index, int count, size_t padded) {
    const cs_layer *layer = &host->graph->layers[index];
    double *sums = cs_host_clear_sums(host, 3 * padded);
    for (int j = 0; j < count; j++) {
        const cs_image input = cs_host_sum(host, index + j, 0),
                       gradient = cs_host_gradient(host, layer[j].output, 0);
#pragma omp parallel for schedule(static)
        for (int row = 0; row < host->samples * input.rows; row++) {
            const cs_image x = row_of(input, row), dy = row_of(gradient, row);
            host->rows->correlate(&host->maps[index + j], &x, &dy, sums + omp_get_thread_num() * 3 * padded);
        }
    }
    cs_host_total_sums(host, 3 * padded);
    for (int c = 0; c < layer->out_channels; c++) {
        entries_of(host, CS_SLOT_GRADIENT, layer, layer->beta)[c] += (float)sums[c];
        entries_of(host, CS_SLOT_GRADIENT, layer, layer->gamma)[c] +=
            (float)(sums[padded + c] * host->maps[index].tilt[c]);
        if (layer->slope != CS_NONE)
            entries_of(host, CS_SLOT_GRADIENT, layer, layer->slope)[c] += (float)sums[2 * padded + c];
    }
    join_bands(host, layer->output, sums, 2 * padded);
    return sums;
}

// Every stored row was normalised with the statistics, but only own rows went into them, so only those get
// the statistics' share.
static void map_gradient(cs_host *host, int index, int input_tensor) {
    const int output = host->graph->layers[index].output;
    const cs_tensor *band = &host->graph->tensors[output];
    const cs_image input = cs_host_sum(host, index, 0), gradient = cs_host_gradient(host, output, 0);
#pragma omp parallel for schedule(static)
    for (int row = 0; row < host->samples * input.rows; row++) {
        const cs_image x = row_of(input, row), dy = row_of(gradient, row);
        cs_image dx = dy;
        dx.data = input_tensor == CS_NONE ? dy.data : cs_host_thread_row(host);
        host->rows->map_gradient(&host->maps[index], is_own(band, row), &x, &dy, &dx);
        if (input_tensor != CS_NONE)
            cs_host_add_gradient_row(host, input_tensor, row / band->rows, band->first_row + row % band->rows,
                                     dx.data);
    }
    if (input_tensor != CS_NONE)
        host->gradient_begun[input_tensor] = true;
}

void cs_host_map_backward(cs_host *host, int index, int count, const int *inputs) {
    const cs_layer *layer = &host->graph->layers[index];
    const size_t padded = CS_ROUND_UP(layer->out_channels, CS_PLANE);
    // ReLU has gated the gradient already.
    for (int j = 0; j < count && layer->slope == CS_NONE; j++)
        for (int c = 0; c < layer->out_channels; c++)
            host->maps[index + j].slope[c] = 1;
    const double *sums = correlate(host, index, count, padded),
                 pixels = count * pixels_of(host, layer->output);
    for (int j = 0; j < count; j++) {
        const cs_channel_map *map = &host->maps[index + j];
        for (int c = 0; c < layer->out_channels; c++) {
            map->offset[c] = (float)(sums[c] / pixels);
            map->tilt[c] = (float)((double)map->tilt[c] * map->tilt[c] * sums[padded + c] / pixels);
        }
        if (!inputs || host->gradients[inputs[j]])
            map_gradient(host, index + j, inputs ? inputs[j] : CS_NONE);
    }
}
