// One step, from its fields to results in the caller's order.
#include "api/feed.h"
#include "cpu/host/pixel_backend.h"
#include "src/inference/bands.h"
#include "src/inference/min_area.h"

typedef struct {
    climseg_model *model;
    int64_t step;
    uint8_t *labels;
    float *probabilities;
    bool any_probabilities; // that some rank wants
} prediction;

// In the network's order.
typedef struct {
    uint8_t *labels;
    float *probabilities;
} results;

static bool check_step(prediction *self, cs_error *error) {
    const climseg_model *model = self->model;
    const int64_t steps = model->work.layout.steps;
    int64_t most[] = {self->step, ~self->step, self->probabilities != NULL};
    cs_allreduce(most, CS_COUNT(most), MPI_INT64_T, MPI_MAX, model->world.comm);
    self->any_probabilities = most[2];
    if (!steps)
        return cs_fail_usage(error, "the model has no arrays; bind them first");
    if (most[0] != ~most[1])
        return cs_fail_usage(error, "the ranks ask for different steps, from %lld to %lld",
                             (long long)~most[1], (long long)most[0]);
    return (self->step >= 0 && self->step < steps) ||
           cs_fail_usage(error, "there is no step %lld; the arrays have 0 to %lld", (long long)self->step,
                         (long long)steps - 1);
}

// A rank that fails in here may leave the others waiting for its halos, where they hear of nothing.
static bool run_network(const prediction *self, cs_error *error) {
    const cs_binding_state *work = &self->model->work;
    cs_pixel_backend *pixels = work->plan.pixels;
    const bool in_parts = self->model->groups.band.size > 1,
               needs_sums = pixels->on_host || in_parts || self->any_probabilities;
    const bool ok = cs_sample_plan_submit(&work->plan, 0, work->field_data, work->verdict.data,
                                          needs_sums ? work->sums.data : NULL, error) &&
                    pixels->collect(pixels, 0, error);
    if (!ok && in_parts)
        error->status = CS_RANK_BROKEN;
    return ok && cs_verdict_check(work->verdict.data, error);
}

// On the first rank they are those of the whole grid.
static results join_parts(const climseg_model *model) {
    const cs_binding_state *work = &model->work;
    const cs_world *band = &model->groups.band;
    if (band->size == 1)
        return (results){((cs_verdict *)work->verdict.data)->mask, work->sums.data};
    const cs_grid *grid = &work->shares.whole;
    const cs_planes whole = {work->whole_probabilities.data, model->predictor.classes, 0, grid->height,
                             grid->width};
    cs_planes own = work->plan.sums;
    own.data = work->sums.data;
    if (band->size > 1)
        cs_add_bands(band, &own, &whole, work->whole_plane.data);
    if (model->groups.leads)
        cs_choose_classes(&whole, work->whole_labels.data);
    return (results){work->whole_labels.data, whole.data};
}

static results share_out(const prediction *self, results whole) {
    const climseg_model *model = self->model;
    const cs_row_shares *shares = &model->work.shares;
    const results own = {model->work.own_labels.data, model->work.own_probabilities.data};
    const size_t width = (size_t)shares->whole.width,
                 whole_pixels = model->groups.leads ? shares->whole.height * width : 0,
                 own_pixels = model->work.layout.height * width;
    cs_move_rows(shares, 1, CS_ALL_ROWS_ON_FIRST_RANK, whole.labels, CS_CALLERS_ROWS, own.labels);
    for (int k = 0; self->any_probabilities && k < model->predictor.classes; k++)
        cs_move_rows(shares, sizeof(float), CS_ALL_ROWS_ON_FIRST_RANK, whole.probabilities + k * whole_pixels,
                     CS_CALLERS_ROWS, own.probabilities + k * own_pixels);
    return own;
}

static bool deliver(const prediction *self, results own, cs_error *error) {
    cs_dataset *dataset = self->model->predictor.dataset;
    const cs_grid *grid = &dataset->grid;
    const int planes = self->probabilities ? self->model->predictor.classes : 0;
    if (!cs_dataset_clear_uncovered(dataset, self->step, own.labels, own.probabilities, planes, error))
        return false;
    if (self->labels)
        cs_grid_to_file_order(grid, own.labels, 1, self->labels);
    for (int k = 0; k < planes; k++)
        cs_grid_to_file_order(grid, own.probabilities + (size_t)k * grid->height * grid->width, sizeof(float),
                              self->probabilities + (size_t)k * grid->height * grid->file_width);
    return true;
}

static bool predict(void *context, cs_error *error) {
    prediction *self = context;
    climseg_model *model = self->model;
    const cs_world *world = &model->world;
    if (!check_step(self, error) || !cs_feed_step(model, self->step, error))
        return false;
    const bool ran = !model->groups.band.size || run_network(self, error);
    if ((!ran && error->status == CS_RANK_BROKEN) || !cs_world_agree(world, ran, error))
        return false;
    results found = join_parts(model);
    if (model->groups.leads)
        cs_clear_small_patches(&model->settings.inference.min_areas_km2, &model->work.plan.grid,
                               found.labels);
    cs_world_agree(world, true, error); // that memory sufficed
    if (world->size > 1)
        found = share_out(self, found);
    return cs_world_agree(world, deliver(self, found, error), error);
}

climseg_status climseg_predict(climseg_model *model, int64_t step, uint8_t *labels, float *probabilities) {
    return cs_call_on_model(model, true, predict, &(prediction){model, step, labels, probabilities, false});
}
