#include "src/inference/sample_plan.h"

#include "src/engine/select.h"
#include "src/inference/member_plan.h"

#include <stdlib.h>
#include <string.h>

// A lane's buffers in the pixel back end's memory: these two, then the fields of each dataset.
enum { VERDICT, SUMS, FIELDS };

bool cs_verdict_check(const cs_verdict *verdict, cs_error *error) {
    return !verdict->not_finite ||
           cs_fail(error, "the network's output is not finite; look for absurd values with climseg-data "
                          "check, or try --dtype float32");
}

static bool is_band(const cs_sample_plan *plan) {
    return plan->predictor->groups->band.size > 1;
}

static int buffers_a_lane(const cs_sample_plan *plan) {
    return FIELDS + plan->predictor->member_count; // no dataset is without a model
}

static size_t bytes_of(cs_planes planes) {
    return cs_planes_bytes(&planes);
}

static cs_planes planes_of(void *data, int count, cs_rows rows, const cs_grid *grid) {
    return (cs_planes){data, count, rows.first, rows.end - rows.first, grid->width};
}

static cs_planes fields_of(const cs_sample_plan *plan, int dataset, void *data) {
    const cs_dataset *source = plan->predictor->datasets[dataset];
    return (cs_planes){data, source->window * source->channels.count, plan->first_read_row, plan->read_rows,
                       plan->grid.width};
}

size_t cs_sample_plan_verdict_bytes(const cs_sample_plan *plan) {
    return sizeof(cs_verdict) + (is_band(plan) ? 0 : cs_planes_pixels(&plan->sums));
}

size_t cs_sample_plan_sum_bytes(const cs_sample_plan *plan) {
    return bytes_of(plan->sums);
}

bool cs_sample_plan_is_for(const cs_sample_plan *plan, const cs_grid *grid) {
    const cs_grid *own = &plan->grid;
    return own->height == grid->height && own->width == grid->width && own->wraps == grid->wraps &&
           memcmp(own->lat, grid->lat, own->height * sizeof *own->lat) == 0 &&
           memcmp(own->lon, grid->lon, own->width * sizeof *own->lon) == 0;
}

// Sums that stay on the device are used up within their sample, so the lanes share the first one's.
static cs_allocation *lane_buffer(const cs_sample_plan *plan, int lane, int which) {
    const bool shared = which == SUMS && !plan->probabilities;
    return &plan->lane_buffers[(shared ? 0 : lane) * buffers_a_lane(plan) + which];
}

// On the host, what would be transferred is used where it lies.
static bool reserve_lane(cs_sample_plan *plan, int lane, cs_error *error) {
    const cs_pixel_backend *pixels = plan->pixels;
    bool ok = (pixels->on_host && plan->probabilities) ||
              cs_memory_reserve(lane_buffer(plan, lane, SUMS), &pixels->own, bytes_of(plan->sums), error);
    if (pixels->on_host)
        return ok;
    ok = ok && cs_memory_reserve(lane_buffer(plan, lane, VERDICT), &pixels->own,
                                 cs_sample_plan_verdict_bytes(plan), error);
    for (int dataset = 0; ok && dataset < plan->predictor->dataset_count; dataset++)
        ok = cs_memory_reserve(lane_buffer(plan, lane, FIELDS + dataset), &pixels->own,
                               bytes_of(fields_of(plan, dataset, NULL)), error);
    return ok;
}

static cs_planes regridded_fields(const cs_sample_plan *plan, const cs_member_plan *member) {
    return planes_of(plan->on_model_grid.data, member->runner.graph.channels, member->network_rows,
                     member->grid);
}

static cs_planes regridded_sums(const cs_sample_plan *plan, const cs_member_plan *member) {
    return planes_of(plan->model_sums.data, plan->predictor->classes, member->summed_rows, member->grid);
}

static bool place(cs_sample_plan *plan, cs_error *error) {
    const cs_predictor *predictor = plan->predictor;
    cs_pixel_backend *pixels = plan->pixels;
    cs_rows read = {0, is_band(plan) ? 0 : plan->grid.height}, written = read;
    size_t field_bytes = 0, sum_bytes = 0;
    for (cs_member_plan *member = plan->members; member < plan->members + predictor->member_count; member++) {
        if (!cs_member_plan_place(member, predictor, &plan->grid, pixels, error))
            return false;
        read = cs_rows_around(read, member->read_rows);
        written = cs_rows_around(written, member->written_rows);
        if (member->grid != &plan->grid) {
            field_bytes = CS_MAX(field_bytes, bytes_of(regridded_fields(plan, member)));
            sum_bytes = CS_MAX(sum_bytes, bytes_of(regridded_sums(plan, member)));
        }
    }
    plan->first_read_row = read.first;
    plan->read_rows = read.end - read.first;
    plan->sums = planes_of(NULL, predictor->classes, written, &plan->grid);
    const cs_planes joined = {NULL, predictor->classes, 0, plan->grid.height, plan->grid.width};
    // Asking the system for every small grid would cost more than its sample.
    const double bytes =
        (double)field_bytes + (double)sum_bytes + (double)bytes_of(joined) * predictor->groups->leads;
    bool ok = bytes < 0x1p28 ||
              cs_memory_fits(bytes, 1, "a whole grid's probabilities", "cut the grid into regions", error);
    ok = ok && (!sum_bytes || (cs_memory_reserve(&plan->on_model_grid, &pixels->own, field_bytes, error) &&
                               cs_memory_reserve(&plan->model_sums, &pixels->own, sum_bytes, error)));
    for (int lane = 0; ok && lane < pixels->lanes; lane++)
        ok = reserve_lane(plan, lane, error);
    return ok;
}

// Makes room on a device that the networks have filled.
static bool shrink_tiles(cs_sample_plan *plan, cs_error *error) {
    bool shrunk = false;
    for (cs_member_plan *member = plan->members;
         !plan->pixels->on_host && member < plan->members + plan->predictor->member_count; member++) {
        if (!cs_tile_runner_shrink_tile(&member->runner, plan->predictor->settings))
            continue;
        if (!cs_tile_runner_rebuild(&member->runner, &member->member->model, plan->predictor->settings,
                                    error))
            return false;
        shrunk = true;
    }
    return shrunk;
}

bool cs_sample_plan_make(cs_sample_plan *plan, const cs_grid *grid, cs_error *error) {
    const cs_predictor *predictor = plan->predictor;
    const cs_world *band = &predictor->groups->band;
    if (!plan->members) {
        plan->members = cs_alloc(predictor->member_count, sizeof *plan->members);
        plan->lane_buffers =
            cs_alloc((size_t)CS_MAX_LANES * buffers_a_lane(plan), sizeof *plan->lane_buffers);
        plan->probabilities |= is_band(plan);
    }
    cs_grid_free(&plan->grid);
    plan->grid = cs_grid_copy(grid);
    for (int i = 0; i < predictor->member_count; i++)
        if (!cs_member_plan_make(&plan->members[i], predictor, &predictor->members[i], &plan->grid, error))
            return false;
    if (!plan->pixels)
        plan->pixels = cs_pixel_backend_create(plan->members->runner.backend, error);
    if (!cs_world_agree(band, plan->pixels != NULL, error) || !plan->pixels)
        return false;
    while (!cs_world_agree(band, place(plan, error), error))
        if (!shrink_tiles(plan, error))
            return false;
    return true;
}

void cs_sample_plan_free(cs_sample_plan *plan) {
    for (int i = 0; plan->members && i < plan->predictor->member_count; i++)
        cs_member_plan_free(&plan->members[i]);
    for (int i = 0; plan->lane_buffers && i < CS_MAX_LANES * buffers_a_lane(plan); i++)
        cs_memory_release(&plan->lane_buffers[i]);
    cs_memory_release(&plan->on_model_grid);
    cs_memory_release(&plan->model_sums);
    if (plan->pixels)
        plan->pixels->destroy(plan->pixels);
    cs_grid_free(&plan->grid);
    free(plan->members);
    free(plan->lane_buffers);
}

void cs_sample_plan_describe(const cs_sample_plan *plan) {
    cs_member_plan_describe(plan->members, &plan->grid, plan->predictor->settings);
}

// `job` has the planes on the data's grid.
static bool add_member(const cs_sample_plan *plan, const cs_member_plan *member, cs_tile_job job,
                       cs_error *error) {
    cs_pixel_backend *pixels = plan->pixels;
    if (member->grid == &plan->grid)
        return cs_member_plan_run(member, plan->predictor, pixels, job, error);
    const cs_regrid_job in = {job.fields,
                              regridded_fields(plan, member),
                              member->network_rows.first,
                              member->network_rows.end,
                              member->rows_in.data,
                              member->columns_in.data,
                              .adds = false};
    const cs_regrid_job out = {regridded_sums(plan, member),
                               job.sums,
                               member->written_rows.first,
                               member->written_rows.end,
                               member->rows_out.data,
                               member->columns_out.data,
                               .adds = true};
    job.fields = in.to;
    job.sums = out.from;
    return pixels->regrid(pixels, &in, error) &&
           pixels->clear(pixels, job.sums.data, bytes_of(job.sums), error) &&
           cs_member_plan_run(member, plan->predictor, pixels, job, error) &&
           pixels->regrid(pixels, &out, error);
}

// Where the back end has what lies at `host`.
static void *own_copy(const cs_sample_plan *plan, int lane, int which, void *host) {
    return plan->pixels->on_host && host ? host : lane_buffer(plan, lane, which)->data;
}

bool cs_sample_plan_submit(const cs_sample_plan *plan, int lane, float *const *fields, cs_verdict *verdict,
                           float *sums, cs_error *error) {
    const cs_predictor *predictor = plan->predictor;
    cs_pixel_backend *pixels = plan->pixels;
    cs_verdict *own_verdict = own_copy(plan, lane, VERDICT, verdict);
    cs_tile_job job = {.sums = plan->sums, .not_finite = &own_verdict->not_finite};
    job.sums.data = own_copy(plan, lane, SUMS, sums);
    bool ok = pixels->clear(pixels, own_verdict, sizeof *own_verdict, error) &&
              pixels->clear(pixels, job.sums.data, bytes_of(job.sums), error);
    for (int i = 0; ok && i < predictor->dataset_count; i++)
        ok = pixels->upload(pixels, own_copy(plan, lane, FIELDS + i, fields[i]), fields[i],
                            bytes_of(fields_of(plan, i, NULL)), error);
    for (int i = 0; ok && i < predictor->member_count; i++) {
        const int dataset = predictor->members[i].dataset;
        job.fields = fields_of(plan, dataset, own_copy(plan, lane, FIELDS + dataset, fields[dataset]));
        ok = add_member(plan, &plan->members[i], job, error);
    }
    return ok && (is_band(plan) || pixels->choose(pixels, &job.sums, own_verdict->mask, error)) &&
           pixels->download(pixels, verdict, own_verdict, cs_sample_plan_verdict_bytes(plan), error) &&
           (!sums || pixels->download(pixels, sums, job.sums.data, bytes_of(job.sums), error)) &&
           pixels->submit(pixels, lane, error);
}
