// The back end's work for a sample on one grid: from its fields as they were read to its probabilities and
// mask, averaged over the models and over mirrored and rolled copies.
#ifndef CS_INFERENCE_SAMPLE_PLAN_H
#define CS_INFERENCE_SAMPLE_PLAN_H

#include "core/net/pixel_backend.h"
#include "src/inference/predictor.h"

// What comes back of a sample. A band's mask is left out, since it has only part of the probabilities.
typedef struct {
    _Alignas(64) int32_t not_finite;
    _Alignas(64) uint8_t mask[];
} cs_verdict;

bool cs_verdict_check(const cs_verdict *verdict, cs_error *error);

// Start it as {.predictor = ..., .probabilities = ...}. It must stay where it is.
typedef struct {
    const cs_predictor *predictor;
    bool probabilities; // whether they come back; a band's always do

    cs_grid grid;
    cs_pixel_backend *pixels;
    // The rows that this rank reads, and those of the probabilities that it adds to. Only bands have fewer
    // than the grid's.
    int first_read_row, read_rows;
    cs_planes sums; // without `data`

    struct cs_member_plan *members;
    cs_allocation on_model_grid, model_sums; // scratch for regridding
    cs_allocation *lane_buffers;
} cs_sample_plan;

bool cs_sample_plan_is_for(const cs_sample_plan *plan, const cs_grid *grid);

// Plans for another grid, while no sample is under way. It keeps the back ends where the size is the same.
// Collective over the group, with the same outcome on its ranks.
bool cs_sample_plan_make(cs_sample_plan *plan, const cs_grid *grid, cs_error *error);
void cs_sample_plan_free(cs_sample_plan *plan);

// Prints the back end, the regridding and the tiles of the first model.
void cs_sample_plan_describe(const cs_sample_plan *plan);

size_t cs_sample_plan_verdict_bytes(const cs_sample_plan *plan);
size_t cs_sample_plan_sum_bytes(const cs_sample_plan *plan);

// Queues a sample, for the pixel back end's `collect`. `fields` has the rows that were read, for each of the
// predictor's datasets. `sums` is NULL where no probabilities come back. All three lie in pinned memory.
// Collective over the group.
bool cs_sample_plan_submit(const cs_sample_plan *plan, int lane, float *const *fields, cs_verdict *verdict,
                           float *sums, cs_error *error);

#endif
