#include "cpu/host/pixel_backend.h"

#include "cpu/host/parts.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

static bool copy(cs_pixel_backend *self, void *to, const void *from, size_t bytes, cs_error *error) {
    (void)self, (void)error;
    if (to != from)
        memcpy(to, from, bytes);
    return true;
}

static bool is_done(cs_pixel_backend *self, int lane, cs_error *error) {
    (void)self, (void)lane, (void)error;
    return true;
}

static bool clear(cs_pixel_backend *self, void *memory, size_t bytes, cs_error *error) {
    (void)self, (void)error;
    const size_t piece = (size_t)1 << 18;
#pragma omp parallel for if (bytes > piece)
    for (size_t done = 0; done < bytes; done += piece)
        memset((char *)memory + done, 0, CS_MIN(piece, bytes - done));
    return true;
}

// Blending the two rows first leaves a pixel half the work. Edges and missing values take the general rule.
static void regrid_row(const cs_regrid_job *job, int plane, int row, double *blend) {
    const cs_stencil between = job->rows[row], *columns = job->columns;
    const int width = job->to.width, blended = between.low < 0 ? 0 : job->from.width;
    const bool adds = job->adds;
    if (blended) {
        const float *south = cs_planes_row(&job->from, plane, between.low),
                    *north = cs_planes_row(&job->from, plane, between.high);
#pragma omp simd
        for (int column = 0; column < blended; column++)
            blend[column] = (1 - between.weight) * south[column] + between.weight * north[column];
    }
    float *target = cs_planes_row(&job->to, plane, row);
    for (int column = 0; column < width; column++) {
        const cs_stencil at = columns[column];
        const float value = !blended || at.low < 0
                                ? NAN
                                : (float)((1 - at.weight) * blend[at.low] + at.weight * blend[at.high]);
        if (isnan(value))
            cs_regrid_pixel(job, plane, row, column);
        else
            target[column] = adds ? target[column] + value : value;
    }
}

static bool regrid(cs_pixel_backend *self, const cs_regrid_job *job, cs_error *error) {
    (void)self, (void)error;
    double *blends = cs_alloc((size_t)omp_get_max_threads() * job->from.width, sizeof *blends);
#pragma omp parallel for collapse(2) schedule(dynamic, 32)
    for (int plane = 0; plane < job->to.count; plane++)
        for (int row = job->first_row; row < job->end_row; row++)
            regrid_row(job, plane, row, blends + (size_t)omp_get_thread_num() * job->from.width);
    free(blends);
    return true;
}

// How many of the tile's columns, from `index` up to `end`, lie together in both the grid and the network.
static int run_from(const cs_tile_job *job, int index, int end) {
    const int in_grid = job->fields.width - cs_tile_grid_column(job, index);
    const int in_network = job->columns - cs_tile_network_column(job, index);
    return CS_MIN(CS_MIN(end - index, CS_PIXEL_RUN), CS_MIN(in_grid, in_network));
}

static void load_row(const void *context, int row, const cs_image *image, float *pixels) {
    const cs_tile_job *job = context;
    const int mirrored = job->mirrored, stride = image->stride;
    for (int index = 0, count; index < job->columns; index += count) {
        count = run_from(job, index, job->columns);
        float *to = pixels + (size_t)cs_tile_network_column(job, index) * stride;
        for (int channel = 0; channel < image->channels; channel++) {
            const cs_input_scale scale = job->scales[channel];
            const float *from = cs_planes_row(&job->fields, channel, cs_tile_grid_row(job, row)) +
                                cs_tile_grid_column(job, index);
            for (int i = 0; i < count; i++)
                to[i * stride + channel] = cs_scale_input(scale, mirrored, from[i]);
        }
    }
}

// Returns whether the probabilities were finite.
static bool add_row(const cs_host *host, const cs_tile_job *job, int row) {
    const cs_tensor *tensor = &host->graph->tensors[host->graph->logits];
    const cs_image logits = cs_host_value(host, host->graph->logits, 0);
    const float weight = job->weight;
    _Alignas(64) float probabilities[CS_MAX_CLASSES][CS_PIXEL_RUN];
    float total = 0;
    for (int index = job->keep_first_index, count; index < job->keep_end_index; index += count) {
        count = run_from(job, index, job->keep_end_index);
        host->kernels->softmax(host,
                               cs_pixel(&logits, tensor->first_own_row - tensor->first_row + row,
                                        cs_tile_network_column(job, index)),
                               count, probabilities);
        for (int class_id = 0; class_id < logits.channels; class_id++) {
            float *sums = cs_planes_row(&job->sums, class_id, cs_tile_grid_row(job, row)) +
                          cs_tile_grid_column(job, index);
#pragma omp simd reduction(+ : total)
            for (int i = 0; i < count; i++) {
                sums[i] += weight * probabilities[class_id][i];
                total += probabilities[class_id][i];
            }
        }
    }
    return isfinite(total);
}

static bool run_tile(cs_pixel_backend *self, cs_backend *network, const cs_tile_job *job, cs_error *error) {
    (void)self;
    cs_host *host = (cs_host *)network;
    host->samples = 1;
    host->mode = CS_EVALUATE;
    cs_host_load_input(host, 0, load_row, job);
    if (!cs_host_run_network(host, error))
        return false;
    bool finite = true;
#pragma omp parallel for schedule(dynamic, 16) reduction(&& : finite)
    for (int row = job->keep_first_row; row < job->keep_end_row; row++)
        finite = add_row(host, job, row) && finite;
    *job->not_finite |= !finite;
    return true;
}

void cs_choose_classes(const cs_planes *sums, uint8_t *mask) {
    const cs_planes own = *sums; // which no store can be taken to change
#pragma omp parallel for firstprivate(own)
    for (size_t pixel = 0; pixel < cs_planes_pixels(sums); pixel++)
        mask[pixel] = cs_most_likely_class(&own, pixel);
}

static bool choose(cs_pixel_backend *self, const cs_planes *sums, uint8_t *mask, cs_error *error) {
    (void)self, (void)error;
    cs_choose_classes(sums, mask);
    return true;
}

static void destroy(cs_pixel_backend *self) {
    free(self);
}

cs_pixel_backend *cs_host_pixel_backend_create(void) {
    cs_pixel_backend *self = cs_alloc(1, sizeof *self);
    *self = (cs_pixel_backend){.lanes = 1,
                               .on_host = true,
                               .own = cs_page_allocator,
                               .pinned = cs_page_allocator,
                               .upload = copy,
                               .download = copy,
                               .submit = is_done,
                               .collect = is_done,
                               .clear = clear,
                               .regrid = regrid,
                               .run_tile = run_tile,
                               .choose = choose,
                               .destroy = destroy};
    return self;
}
