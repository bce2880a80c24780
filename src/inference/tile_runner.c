#include "src/inference/tile_runner.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/net/lower.h"
#include "core/net/partition.h"
#include "src/engine/select.h"

#include <math.h>

// Of the memory that is free, what the network may take; whole-grid arrays need the rest.
static const double NETWORK_SHARE = 0.75;

void cs_tile_runner_free(cs_tile_runner *runner) {
    if (runner->backend)
        runner->backend->destroy(runner->backend);
    cs_graph_free(&runner->graph);
    cs_definition_free(&runner->definition);
    *runner = (cs_tile_runner){0};
}

static bool create_backend(cs_tile_runner *runner, const cs_inference *settings, bool plan_only,
                           cs_error *error) {
    const cs_world *band = &runner->groups->band;
    if (runner->backend)
        runner->backend->destroy(runner->backend);
    runner->backend = NULL;
    cs_graph_free(&runner->graph);
    bool ok = cs_lower(&runner->graph, &runner->definition, runner->rows.tile, runner->columns.tile, error) &&
              (band->size == 1 || cs_graph_partition(&runner->graph, band->rank, band->size, error));
    if (!cs_world_agree(band, ok, error))
        return false;
    cs_backend_settings wanted = {.kind = settings->backend,
                                  .dtype = settings->dtype,
                                  .batch = 1,
                                  .plan_only = plan_only,
                                  .world = runner->groups->world,
                                  .band_comm = band->comm};
    runner->backend = cs_backend_create(&runner->graph, &wanted, error);
    return cs_world_agree(band, runner->backend != NULL, error) && runner->backend;
}

// An overlap of the whole reach is given up only where a tile would keep less than a fifth of its side.
static cs_tile_axis tiling_within(const cs_tile_axis *axis, int tile, int reach,
                                  const cs_inference *settings) {
    int exact = CS_ROUND_UP(reach, axis->stride);
    int overlap = settings->overlap ? settings->overlap : 2 * tile >= 5 * exact ? exact : tile / 4;
    return cs_tile_axis_make(axis->size, tile, overlap, axis->stride, axis->periodic);
}

static bool shrink_axis(cs_tile_axis *axis, int reach, const cs_inference *settings) {
    cs_tile_axis smaller =
        tiling_within(axis, axis->tile - CS_MAX(axis->tile / 6, axis->stride), reach, settings);
    if (smaller.tile >= axis->tile)
        return false;
    *axis = smaller;
    return true;
}

bool cs_tile_runner_shrink_tile(cs_tile_runner *runner, const cs_inference *settings) {
    if (settings->tile.count)
        return false;
    bool tall = runner->rows.tile > runner->columns.tile;
    return shrink_axis(tall ? &runner->rows : &runner->columns, runner->footprint.reach, settings) ||
           shrink_axis(tall ? &runner->columns : &runner->rows, runner->footprint.reach, settings);
}

static bool create_fitting_backend(cs_tile_runner *runner, const cs_inference *settings, cs_error *error) {
    const cs_world *band = &runner->groups->band;
    double limit = settings->max_memory / settings->models.count;
    double free_share = NETWORK_SHARE * cs_memory_available(band->node_size) / settings->models.count;
    for (;;) {
        if (!create_backend(runner, settings, true, error))
            return false;
        double host = runner->backend->host_bytes, device = runner->backend->device_bytes;
        bool fits = host <= free_share && (limit == 0 || fmax(host, device) <= limit);
        fits = cs_world_agree(
            band,
            fits ||
                cs_fail(error,
                        "the network needs %.1f MiB on tiles of %d x %d, but may take only %.1f MiB; give it "
                        "more memory, a smaller --tile or --overlap, or --spatial-partitions",
                        fmax(host, device) / 0x1p20, runner->rows.tile, runner->columns.tile,
                        (limit ? fmin(limit, free_share) : free_share) / 0x1p20),
            error);
        if (fits && create_backend(runner, settings, false, error))
            return true;
        // Only by trying can one tell what fits on a device.
        if ((fits && device == 0) || !cs_tile_runner_shrink_tile(runner, settings))
            return false;
    }
}

static bool lay_out_whole(cs_tile_runner *runner, const cs_grid *grid, const cs_inference *settings,
                          cs_error *error) {
    if (!cs_lower(&runner->graph, &runner->definition, grid->height, grid->width, error))
        return false;
    cs_footprint footprint = runner->footprint = cs_graph_footprint(&runner->graph);
    const int *tile = settings->tile.count ? settings->tile.values : (int[]){grid->height, grid->width};
    // No overlap makes tiles exact where the reach has no end.
    const int usual = footprint.reach < CS_MAX_GRID_SIDE ? footprint.reach : CS_MIN(tile[0], tile[1]) / 4;
    const int overlap = settings->overlap ? settings->overlap : usual;
    runner->rows = cs_tile_axis_make(grid->height, tile[0], overlap, footprint.stride, false);
    runner->columns = cs_tile_axis_make(grid->width, tile[1], overlap, footprint.stride,
                                        cs_definition_wraps(&runner->definition, CS_COLUMNS));
    return true;
}

bool cs_tile_runner_rebuild(cs_tile_runner *runner, const cs_model *model, const cs_inference *settings,
                            cs_error *error) {
    if (!create_fitting_backend(runner, settings, error))
        return false;
    const cs_tensor *input = &runner->graph.tensors[runner->graph.input];
    runner->first_row = input->first_own_row;
    runner->own_rows = input->own_rows;
    bool ok = runner->backend->write_slot(runner->backend, CS_SLOT_PARAMETERS, model->parameters, error);
    return cs_world_agree(&runner->groups->band, ok, error);
}

bool cs_tile_runner_prepare(cs_tile_runner *runner, const cs_model *model, const cs_grid *grid,
                            const cs_inference *settings, const cs_groups *groups, cs_error *error) {
    // A network that joins even the poles was trained to expect that at any edge, a region's too.
    const bool periodic = (grid->wraps || cs_definition_wraps(&model->definition, CS_ROWS)) &&
                          cs_definition_wraps(&model->definition, CS_COLUMNS);
    if (runner->backend && runner->rows.size == grid->height && runner->columns.size == grid->width &&
        runner->columns.periodic == periodic)
        return true;
    cs_tile_runner_free(runner);
    runner->groups = groups;
    runner->definition = cs_definition_copy(&model->definition);
    if (!periodic)
        cs_definition_unwrap(&runner->definition, CS_COLUMNS);
    return lay_out_whole(runner, grid, settings, error) &&
           cs_tile_runner_rebuild(runner, model, settings, error);
}
