#include "src/inference/member_plan.h"

#include "core/geo/regrid.h"
#include "io/field/normalization.h"
#include "src/inference/model_grid.h"

#include <stdlib.h>

// Beyond this factor, regridding cannot make data look like the model's.
static const double FAR_SPACING = 4;

cs_rows cs_rows_around(cs_rows a, cs_rows b) {
    if (a.first == a.end || b.first == b.end)
        return a.first == a.end ? b : a;
    return (cs_rows){CS_MIN(a.first, b.first), CS_MAX(a.end, b.end)};
}

bool cs_member_plan_make(cs_member_plan *plan, const cs_predictor *predictor, const cs_member *member,
                         const cs_grid *data, cs_error *error) {
    plan->member = member;
    cs_grid_free(&plan->own_grid);
    // All ranks of the group come to the same grid, or the same error.
    if (predictor->settings->regrid && !cs_model_grid(data, &member->model.info.data, &plan->own_grid, error))
        return false;
    plan->grid = plan->own_grid.height ? &plan->own_grid : data;
    return cs_tile_runner_prepare(&plan->runner, &member->model, plan->grid, predictor->settings,
                                  predictor->groups, error);
}

void cs_member_plan_free(cs_member_plan *plan) {
    cs_allocation *tables[] = {&plan->scales, &plan->rows_in, &plan->columns_in, &plan->rows_out,
                               &plan->columns_out};
    for (int i = 0; i < CS_COUNT(tables); i++)
        cs_memory_release(tables[i]);
    cs_tile_runner_free(&plan->runner);
    cs_grid_free(&plan->own_grid);
}

static cs_rows find_network_rows(const cs_tile_runner *runner, bool mirror) {
    cs_rows all = {0};
    for (cs_tile_span tile = {0}; cs_tile_axis_next(&runner->rows, &tile);) {
        const int first = tile.start + runner->first_row, end = first + runner->own_rows;
        all = cs_rows_around(all, (cs_rows){first, end});
        if (mirror)
            all = cs_rows_around(all, (cs_rows){runner->rows.size - end, runner->rows.size - first});
    }
    return all;
}

static cs_rows rows_of(cs_stencil stencil) {
    return stencil.low < 0 ? (cs_rows){0} : (cs_rows){stencil.low, stencil.high + 1};
}

// The rows that those of another grid lie between.
static cs_rows rows_behind(const cs_stencil *stencils, cs_rows rows) {
    cs_rows behind = {0};
    for (int row = rows.first; row < rows.end; row++)
        behind = cs_rows_around(behind, rows_of(stencils[row]));
    return behind;
}

// The rows, of `count`, that lie next to any of these rows of another grid.
static cs_rows rows_touched(const cs_stencil *stencils, int count, cs_rows rows) {
    cs_rows touched = {0};
    for (int row = 0; row < count; row++)
        if (stencils[row].high >= rows.first && stencils[row].low < rows.end)
            touched = cs_rows_around(touched, (cs_rows){row, row + 1});
    return touched;
}

static bool upload_table(cs_pixel_backend *pixels, cs_allocation *table, const void *entries, size_t bytes,
                         cs_error *error) {
    return cs_memory_reserve(table, &pixels->own, bytes, error) &&
           pixels->upload(pixels, table->data, entries, bytes, error);
}

static bool place_regridding(cs_member_plan *plan, const cs_grid *data, cs_pixel_backend *pixels,
                             cs_error *error) {
    const cs_grid *own = plan->grid;
    cs_stencil *rows_in = cs_regrid_rows(data, own), *columns_in = cs_regrid_columns(data, own);
    cs_stencil *rows_out = cs_regrid_rows(own, data), *columns_out = cs_regrid_columns(own, data);
    plan->read_rows = rows_behind(rows_in, plan->network_rows);
    plan->written_rows = rows_touched(rows_out, data->height, plan->network_rows);
    plan->summed_rows = cs_rows_around(plan->network_rows, rows_behind(rows_out, plan->written_rows));
    bool ok = upload_table(pixels, &plan->rows_in, rows_in, own->height * sizeof(cs_stencil), error) &&
              upload_table(pixels, &plan->columns_in, columns_in, own->width * sizeof(cs_stencil), error) &&
              upload_table(pixels, &plan->rows_out, rows_out, data->height * sizeof(cs_stencil), error) &&
              upload_table(pixels, &plan->columns_out, columns_out, data->width * sizeof(cs_stencil), error);
    free(rows_in);
    free(columns_in);
    free(rows_out);
    free(columns_out);
    return ok;
}

bool cs_member_plan_place(cs_member_plan *plan, const cs_predictor *predictor, const cs_grid *data,
                          cs_pixel_backend *pixels, cs_error *error) {
    plan->network_rows = find_network_rows(&plan->runner, predictor->settings->mirror);
    plan->summed_rows = plan->read_rows = plan->written_rows = plan->network_rows;
    const cs_data_profile *profile = &plan->member->model.info.data;
    const int planes = plan->runner.graph.channels;
    cs_input_scale *scales = cs_alloc(planes, sizeof *scales);
    for (int plane = 0; plane < planes; plane++) {
        const int channel = plane % profile->channels.count; // a window has them once for each step
        const cs_scaling scaling = cs_scaling_of(&profile->range, channel);
        scales[plane] = (cs_input_scale){scaling.shift, scaling.factor,
                                         cs_channel_flips_sign(profile->channels.names[channel]) ? -1 : 1};
    }
    const bool ok = upload_table(pixels, &plan->scales, scales, planes * sizeof *scales, error);
    free(scales);
    return ok && (plan->grid == data || place_regridding(plan, data, pixels, error));
}

void cs_member_plan_describe(const cs_member_plan *plan, const cs_grid *data, const cs_inference *settings) {
    const cs_tile_runner *runner = &plan->runner;
    cs_say("Backend: %s\n", runner->backend->description);
    if (plan->grid != data)
        cs_say("Regridding: %d x %d to %d x %d, the model's spacing, and back\n", data->height, data->width,
               plan->grid->height, plan->grid->width);
    double ratio = (double)plan->grid->width / data->width;
    if (fmax(ratio, 1 / ratio) > FAR_SPACING)
        cs_warn("the model was trained on a much %s grid than the data's, so %s; train one on this spacing",
                ratio < 1 ? "coarser" : "finer",
                ratio < 1 ? "the masks will lack detail" : "it may miss storms");
    if (runner->rows.tile == runner->rows.size && runner->columns.tile == runner->columns.size)
        return;
    int overlap = CS_MIN(runner->rows.tile < runner->rows.size ? runner->rows.overlap : INT32_MAX,
                         runner->columns.tile < runner->columns.size ? runner->columns.overlap : INT32_MAX);
    if (runner->footprint.reach == CS_MAX_GRID_SIDE) {
        cs_say("Tiles: %d x %d, overlap %d; the network's reach is the whole grid\n", runner->rows.tile,
               runner->columns.tile, overlap);
        cs_warn(
            "this network looks at the whole map at once, so tiles cannot give the whole map's masks; for "
            "those give more memory or --spatial-partitions, and no --tile");
        return;
    }
    cs_say("Tiles: %d x %d, overlap %d; the network's reach is %d\n", runner->rows.tile, runner->columns.tile,
           overlap, runner->footprint.reach);
    if (overlap < runner->footprint.reach && !settings->overlap)
        cs_warn(
            "the tiles that fit in memory overlap by less than the network's reach, so faint seams may show; "
            "for exact masks give more memory or --spatial-partitions");
}

// Of the copy whose pixel (r, c) is the sample's (r or its mirror image, c + roll).
static bool run_tiles(const cs_tile_runner *runner, cs_pixel_backend *pixels, int roll, cs_tile_job job,
                      cs_error *error) {
    for (cs_tile_span rows = {0}; cs_tile_axis_next(&runner->rows, &rows);) {
        const int first = rows.start + runner->first_row;
        job.first_grid_row = job.mirrored ? runner->rows.size - 1 - first : first;
        job.keep_first_row = CS_MAX(rows.keep_from - runner->first_row, 0);
        job.keep_end_row = CS_MAX(CS_MIN(rows.keep_to - runner->first_row, job.rows), job.keep_first_row);
        for (cs_tile_span columns = {0}; cs_tile_axis_next(&runner->columns, &columns);) {
            job.first_grid_column = (columns.start + roll) % runner->columns.size;
            job.shift = columns.shift % job.columns;
            job.keep_first_index = columns.keep_from;
            job.keep_end_index = columns.keep_to;
            if (!pixels->run_tile(pixels, runner->backend, &job, error))
                return false;
        }
    }
    return true;
}

bool cs_member_plan_run(const cs_member_plan *plan, const cs_predictor *predictor, cs_pixel_backend *pixels,
                        cs_tile_job job, cs_error *error) {
    const cs_inference *settings = predictor->settings;
    const int mirrors = settings->mirror ? 2 : 1, rolls = plan->grid->wraps ? settings->rolls : 1;
    job.scales = plan->scales.data;
    job.weight = 1.0F / (float)(mirrors * rolls * predictor->member_count);
    job.rows = plan->runner.own_rows;
    job.columns = plan->runner.columns.tile;
    for (job.mirrored = 0; job.mirrored < mirrors; job.mirrored++)
        for (int roll = 0; roll < rolls; roll++)
            if (!run_tiles(&plan->runner, pixels, roll * plan->grid->width / rolls, job, error))
                return false;
    return true;
}
