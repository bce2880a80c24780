// Prediction's work on every pixel, before and after the network.
#ifndef CS_GPU_KERNELS_PIXELS_H
#define CS_GPU_KERNELS_PIXELS_H

#include "gpu/kernels/loss.h"

// block.y is the plane.
CS_DEVICE void cs_kernel_regrid(const cs_regrid_arguments *job, cs_block block, cs_dtype dtype) {
    (void)dtype;
    CS_EACH_THREAD(thread) {
        CS_EACH_INDEX(pixel, (size_t)(job->end_row - job->first_row) * job->to.width, block, thread) {
            cs_regrid_pixel(job, block.y, job->first_row + (int)(pixel / job->to.width),
                            (int)(pixel % job->to.width));
        }
    }
}

// block.y is the channel. It leaves what an upload of one unlabelled sample would.
CS_DEVICE void cs_kernel_load_tile(const cs_tile_arguments *tile, cs_block block, cs_dtype dtype) {
    (void)dtype;
    const cs_tile_job *job = &tile->job;
    const cs_input_scale scale = job->scales[block.y];
    const size_t pixels = (size_t)job->rows * job->columns;
    CS_EACH_THREAD(thread) {
        if (block.x == 0 && block.y == 0 && thread == 0) {
            tile->pass->samples = 1;
            tile->pass->labelled = 0;
        }
        CS_EACH_INDEX(pixel, pixels, block, thread) {
            const int row = (int)(pixel / job->columns), index = (int)(pixel % job->columns);
            const float *from = cs_planes_row(&job->fields, block.y, cs_tile_grid_row(job, row));
            tile->input[block.y * pixels + (size_t)row * job->columns + cs_tile_network_column(job, index)] =
                cs_scale_input(scale, job->mirrored, from[cs_tile_grid_column(job, index)]);
        }
    }
}

CS_DEVICE void cs_add_pixel(const cs_tile_arguments *tile, int row, int index, cs_dtype dtype) {
    const cs_tile_job *job = &tile->job;
    float logits[CS_MAX_CLASSES], probabilities[CS_MAX_CLASSES] = {0};
    cs_load_logits(&tile->output, 0, (size_t)row * job->columns + cs_tile_network_column(job, index), logits,
                   dtype);
    cs_softmax(logits, tile->output.classes, 0, probabilities);
    // One NaN spreads to all classes. Threads that race here all write the same value.
    if (!isfinite(probabilities[0]))
        *job->not_finite = 1;
    for (int c = 0; c < tile->output.classes; c++)
        cs_planes_row(&job->sums, c, cs_tile_grid_row(job, row))[cs_tile_grid_column(job, index)] +=
            job->weight * probabilities[c];
}

CS_DEVICE void cs_kernel_add_tile(const cs_tile_arguments *tile, cs_block block, cs_dtype dtype) {
    const cs_tile_job *job = &tile->job;
    const size_t rows = job->keep_end_row - job->keep_first_row;
    const size_t columns = job->keep_end_index - job->keep_first_index;
    CS_EACH_THREAD(thread) {
        CS_EACH_INDEX(pixel, rows * columns, block, thread) {
            cs_add_pixel(tile, job->keep_first_row + (int)(pixel / columns),
                         job->keep_first_index + (int)(pixel % columns), dtype);
        }
    }
}

CS_DEVICE void cs_kernel_choose(const cs_choice_arguments *choice, cs_block block, cs_dtype dtype) {
    (void)dtype;
    CS_EACH_THREAD(thread) {
        CS_EACH_INDEX(pixel, cs_planes_pixels(&choice->sums), block, thread) {
            choice->mask[pixel] = cs_most_likely_class(&choice->sums, pixel);
        }
    }
}

#endif
