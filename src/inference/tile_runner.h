// One model on one size of grid: its graph, its back end, and the tiles that make it fit.
#ifndef CS_INFERENCE_TILE_RUNNER_H
#define CS_INFERENCE_TILE_RUNNER_H

#include "io/model/model.h"
#include "src/inference/groups.h"
#include "src/inference/inference.h"
#include "src/inference/tiles.h"

typedef struct {
    const cs_groups *groups;
    cs_tile_axis rows, columns;
    cs_footprint footprint;
    cs_definition definition; // the model's, which wraps round the columns only if the grid does
    cs_graph graph;           // of one tile
    cs_backend *backend;
    int first_row, own_rows; // this rank's band of a tile
} cs_tile_runner;

// Keeps the runner if it is for such a grid already. It starts zeroed, and must stay where it is. A periodic
// model wraps only on a grid that does. Collective over the group, with the same outcome on its ranks.
bool cs_tile_runner_prepare(cs_tile_runner *runner, const cs_model *model, const cs_grid *grid,
                            const cs_inference *settings, const cs_groups *groups, cs_error *error);
void cs_tile_runner_free(cs_tile_runner *runner);

// For when the device has no room for what must lie beside the network. The first chooses a smaller tile, and
// is false if there is none or --tile names it; the second makes the back end for it, and is collective.
bool cs_tile_runner_shrink_tile(cs_tile_runner *runner, const cs_inference *settings);
bool cs_tile_runner_rebuild(cs_tile_runner *runner, const cs_model *model, const cs_inference *settings,
                            cs_error *error);

#endif
