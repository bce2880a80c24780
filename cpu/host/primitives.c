// Runs a primitive: the kernels compute its rows, which are dropped out, summed and stored here.
#include "core/net/dropout.h"
#include "cpu/host/parts.h"

#include <omp.h>
#include <string.h>

static float *buffer_of(const cs_host *host, cs_operand operand) {
    return (operand.kind == CS_VALUE ? host->values : host->gradients)[operand.index];
}

static cs_operand_row stored_row(const cs_host *host, const cs_operand *operand, int sample, int row) {
    if (operand->kind == CS_PARAMETER)
        return (cs_operand_row){cs_host_parameter(host, CS_SLOT_PARAMETERS, operand->index), 0,
                                (int)host->graph->parameters[operand->index].count};
    const cs_tensor *tensor = &host->graph->tensors[operand->index];
    const cs_image image = cs_host_image(host, buffer_of(host, *operand), operand->index, sample);
    return tensor->global
               ? (cs_operand_row){image.data, 0, image.channels}
               : (cs_operand_row){cs_pixel(&image, row - tensor->first_row, 0), image.stride, image.channels};
}

cs_operand_row cs_host_operand_row(const cs_host *host, const cs_operand *operand, int sample, int row) {
    return operand->kind == CS_CONSTANT ? (cs_operand_row){&operand->constant, 0, 1}
                                        : stored_row(host, operand, sample, row);
}

float *cs_host_thread_row(const cs_host *host) {
    return host->thread_rows + omp_get_thread_num() * host->thread_row_floats;
}

static float *row_of(const cs_host *host, cs_operand operand, int sample, int row) {
    return (float *)stored_row(host, &operand, sample, row).data;
}

static size_t row_floats(const cs_host *host, int tensor) {
    const cs_image shape = cs_host_shape(host, tensor);
    return (size_t)shape.width * shape.stride;
}

void cs_host_add_gradient_row(const cs_host *host, int tensor, int sample, int row, const float *terms) {
    float *gradient = row_of(host, (cs_operand){CS_GRADIENT, tensor, 0}, sample, row);
    const float *values = host->graph->tensors[tensor].activated
                              ? row_of(host, (cs_operand){CS_VALUE, tensor, 0}, sample, row)
                              : NULL;
    host->rows->add_terms(terms, values, cs_host_gate(host, tensor),
                          host->gradient_begun[tensor] ? gradient : NULL, row_floats(host, tensor), gradient);
}

static void store_row(const cs_host *host, cs_operand result, int sample, int row, float *values) {
    if (result.kind == CS_GRADIENT)
        cs_host_add_gradient_row(host, result.index, sample, row, values);
    else
        memcpy(row_of(host, result, sample, row), values, row_floats(host, result.index) * sizeof(float));
}

static void drop_out(const cs_host *host, const cs_primitive *primitive, int sample, int row, float *values) {
    const cs_image shape = cs_host_shape(host, primitive->result.index);
    const uint64_t key = cs_dropout_layer_key(host->dropout_keys[sample], primitive->stream);
    const uint32_t threshold = cs_dropout_threshold(primitive->dropout);
    const float gate = (float)(1 / (1 - primitive->dropout));
    for (int column = 0; column < shape.width; column++, values += shape.stride) {
        const uint32_t bits = cs_dropout_pixel_bits(key, (uint32_t)row * shape.width + column);
#pragma omp simd
        for (int c = 0; c < shape.stride; c++)
            values[c] *= (float)cs_dropout_keeps(bits, c, threshold) * gate;
    }
}

// In place: a pixel's sum lies no further on than its channels did.
static void sum_channels(const cs_image *shape, float *values) {
    for (size_t column = 0; column < (size_t)shape->width; column++) {
        float sum = 0;
        for (int c = 0; c < shape->channels; c++)
            sum += values[column * shape->stride + c];
        memset(values + column * CS_PLANE, 0, CS_PLANE * sizeof(float));
        values[column * CS_PLANE] = sum;
    }
}

// Whether its values are those of its first operand times the third, which is a constant.
static bool only_scales(const cs_host *host, const cs_primitive *primitive) {
    const cs_operand *operands = primitive->operands;
    const cs_tensor *tensors = host->graph->tensors, *domain = &tensors[cs_primitive_domain(primitive)];
    return (primitive->kind == CS_POINTWISE || primitive->kind == CS_SUM_PIXELS) &&
           primitive->function == CS_AFFINE && primitive->dropout == 0 && cs_is_tensor(operands[0]) &&
           tensors[operands[0].index].channels == domain->channels &&
           tensors[operands[0].index].global == domain->global && cs_is_number(operands[1], 0) &&
           operands[2].kind == CS_CONSTANT && cs_is_number(operands[3], 0);
}

static void write_rows(const cs_host *host, const cs_primitive *primitive) {
    const int domain = cs_primitive_domain(primitive);
    const cs_tensor *band = &host->graph->tensors[domain];
    const cs_image shape = cs_host_shape(host, domain);
    const bool into_margins = primitive->backward && cs_looks_further(primitive);
    const cs_operand result = primitive->result;
    const bool overwrites =
        result.kind == CS_VALUE || (!host->gradient_begun[result.index] && !band->activated);
    const bool in_place = overwrites && primitive->kind != CS_SUM_CHANNELS;
    const bool adds_operand =
        !overwrites && only_scales(host, primitive) && primitive->operands[2].constant == 1;
#pragma omp parallel for collapse(2) if (!band->global)
    for (int sample = 0; sample < host->samples; sample++)
        for (int row = band->first_row; row < band->first_row + band->rows; row++) {
            if (adds_operand && cs_owns_row(band, row)) {
                cs_host_add_gradient_row(host, result.index, sample, row,
                                         row_of(host, primitive->operands[0], sample, row));
                continue;
            }
            float *values =
                in_place ? row_of(host, primitive->result, sample, row) : cs_host_thread_row(host);
            if (into_margins || cs_owns_row(band, row))
                host->kernels->compute_row(host, primitive, sample, row, values);
            else
                memset(values, 0, row_floats(host, domain) * sizeof(float));
            if (primitive->dropout > 0 && host->mode == CS_TRAIN)
                drop_out(host, primitive, sample, row, values);
            if (primitive->kind == CS_SUM_CHANNELS)
                sum_channels(&shape, values);
            if (!in_place)
                store_row(host, result, sample, row, values);
        }
}

// Returns the sums by padded channel.
static double *sum_pixels(const cs_host *host, const cs_primitive *primitive, int sample) {
    const int domain = cs_primitive_domain(primitive);
    const cs_tensor *band = &host->graph->tensors[domain];
    const cs_image shape = cs_host_shape(host, domain);
    const bool direct = only_scales(host, primitive);
    double *totals = cs_host_clear_sums(host, shape.stride);
#pragma omp parallel for schedule(static) if (!band->global)
    for (int row = band->first_own_row; row < band->first_own_row + band->own_rows; row++) {
        cs_image terms = shape;
        terms.data = direct ? row_of(host, primitive->operands[0], sample, row) : cs_host_thread_row(host);
        if (!direct)
            host->kernels->compute_row(host, primitive, sample, row, terms.data);
        host->rows->sum(&terms, false, totals + (size_t)omp_get_thread_num() * shape.stride);
    }
    cs_host_total_sums(host, shape.stride);
    for (int c = 0; direct && c < shape.stride; c++)
        totals[c] *= primitive->operands[2].constant;
    if (primitive->all_bands && host->graph->parts > 1)
        cs_allreduce(totals, shape.stride, MPI_DOUBLE, MPI_SUM, host->backend.settings.band_comm);
    return totals;
}

static void write_sums(const cs_host *host, const cs_primitive *primitive) {
    const cs_operand result = primitive->result;
    const cs_image shape = cs_host_shape(host, cs_primitive_domain(primitive));
    for (int sample = 0; sample < host->samples; sample++) {
        const double *sums = sum_pixels(host, primitive, sample);
        float *values = cs_host_thread_row(host);
        for (int c = 0; c < shape.stride; c++)
            values[c] = (float)sums[c];
        if (cs_is_tensor(result))
            store_row(host, result, sample, 0, values);
        for (int c = 0; !cs_is_tensor(result) && c < shape.channels; c++)
            cs_host_parameter(host, CS_SLOT_GRADIENT, result.index)[c] += values[c];
    }
}

void cs_host_run_primitive(cs_host *host, const cs_primitive *primitive) {
    const cs_operand result = primitive->result;
    if (result.kind == CS_VALUE)
        cs_host_poison(host, host->values[result.index], result.index);
    if (primitive->kind == CS_SUM_PIXELS)
        write_sums(host, primitive);
    else
        write_rows(host, primitive);
    if (result.kind == CS_GRADIENT)
        host->gradient_begun[result.index] = true;
    else if (result.kind == CS_VALUE && result.index != host->graph->logits)
        cs_host_round(host, host->values[result.index], result.index);
}
