// One model on the grid of a sample: its own grid, its network, and the rows that this rank works on.
#ifndef CS_INFERENCE_MEMBER_PLAN_H
#define CS_INFERENCE_MEMBER_PLAN_H

#include "core/net/pixel_backend.h"
#include "src/inference/predictor.h"
#include "src/inference/tile_runner.h"

typedef struct {
    int first, end;
} cs_rows;

// The least rows that hold both. Rows that end where they begin are none.
cs_rows cs_rows_around(cs_rows a, cs_rows b);

typedef struct cs_member_plan {
    const cs_member *member;
    cs_tile_runner runner;
    cs_grid own_grid;     // empty unless the data is regridded
    const cs_grid *grid;  // that the network runs on
    cs_rows network_rows; // of `grid`: those that this rank's network takes, in any tile or copy
    cs_rows summed_rows;  // of `grid`: those too, and all that the way back to the data's grid reads
    cs_rows read_rows, written_rows; // of the data's grid
    // In the pixel back end's memory: a cs_input_scale a channel; the stencils to `own_grid`, and back.
    cs_allocation scales, rows_in, columns_in, rows_out, columns_out;
} cs_member_plan;

// Chooses the grid and makes the network. `data` must outlive the plan. Collective over the group, with the
// same outcome on its ranks.
bool cs_member_plan_make(cs_member_plan *plan, const cs_predictor *predictor, const cs_member *member,
                         const cs_grid *data, cs_error *error);
// Finds the rows for the network's tiles, and uploads the tables.
bool cs_member_plan_place(cs_member_plan *plan, const cs_predictor *predictor, const cs_grid *data,
                          cs_pixel_backend *pixels, cs_error *error);
// Safe on zeros.
void cs_member_plan_free(cs_member_plan *plan);

void cs_member_plan_describe(const cs_member_plan *plan, const cs_grid *data, const cs_inference *settings);

// Adds the probabilities of all tiles of all copies. `job` has its planes, on `grid`, and `not_finite`.
bool cs_member_plan_run(const cs_member_plan *plan, const cs_predictor *predictor, cs_pixel_backend *pixels,
                        cs_tile_job job, cs_error *error);

#endif
