#include "api/feed.h"

#include "io/sample/survey.h"
#include "io/sample/window.h"

#include <string.h>

// One step of one dataset.
typedef struct {
    climseg_model *model;
    cs_dataset *dataset;
    int64_t step;
    float *fields;   // the network's rows of it; NULL on a rank that has none
    int64_t missing; // on all ranks together
} feeding;

static size_t pixels_of(const cs_grid *grid) {
    return (size_t)grid->height * grid->width;
}

static bool read_whole(feeding *self, cs_error *error) {
    cs_request request = {.fields = self->fields};
    const bool ok = cs_dataset_read_filled(self->dataset, self->step, &request, error);
    self->missing = request.missing;
    return ok;
}

// Holes are filled from the whole plane, so that the result does not depend on the bands.
static bool fill_plane(const feeding *self, int channel, float *own, cs_error *error) {
    const cs_row_shares *shares = &self->model->work.shares;
    const cs_grid *grid = &shares->whole;
    float *whole = self->model->work.whole_plane.data;
    cs_move_rows(shares, sizeof(float), CS_CALLERS_ROWS, own, CS_ALL_ROWS, whole);
    const bool ok = cs_fill_holes(whole, grid->height, grid->width, grid->wraps) ||
                    cs_dataset_fail_to_fill(self->dataset, self->step, channel, error);
    memcpy(own, whole + (size_t)shares->rows[CS_CALLERS_ROWS][shares->world->rank].first * grid->width,
           pixels_of(&self->dataset->grid) * sizeof(float));
    return cs_world_agree(shares->world, ok, error);
}

static bool read_bands(feeding *self, cs_error *error) {
    const cs_binding_state *work = &self->model->work;
    const cs_world *world = &self->model->world;
    cs_request request = {.fields = work->own_fields.data};
    const bool ok = cs_dataset_read(self->dataset, self->step, &request, error);
    if (!ok)
        cs_error_prefix(error, "rank %d", world->rank);
    if (!cs_world_agree(world, ok, error))
        return false;
    self->missing = request.missing;
    cs_allreduce(&self->missing, 1, MPI_INT64_T, MPI_SUM, world->comm);
    const size_t network_pixels = (size_t)work->plan.read_rows * work->plan.grid.width;
    for (int k = 0; k < self->dataset->channels.count; k++) {
        float *own = request.fields + k * pixels_of(&self->dataset->grid);
        if (self->missing && self->dataset->options.missing != CS_MISSING_MIN &&
            !fill_plane(self, k, own, error))
            return false;
        cs_move_rows(&work->shares, sizeof(float), CS_CALLERS_ROWS, own, CS_NETWORKS_ROWS,
                     self->fields ? self->fields + k * network_pixels : NULL);
    }
    return true;
}

// Each warning comes once a binding.
static void judge(const feeding *self) {
    climseg_model *model = self->model;
    cs_binding_state *work = &model->work;
    if (self->missing && !work->warned_of_holes && model->groups.leads)
        cs_warn("%s has missing values, which the network saw %s", CS_MEMORY_NAME,
                self->dataset->options.missing == CS_MISSING_MIN ? "as each channel's minimum"
                                                                 : "filled from the values around them");
    work->warned_of_holes |= self->missing > 0;
    if (work->judged)
        return;
    work->judged = true;
    cs_normalization seen = cs_normalization_empty(self->dataset->channels.count);
    cs_normalization_widen(&seen, model->world.size > 1 ? work->own_fields.data : self->fields,
                           (int64_t)pixels_of(&self->dataset->grid));
    cs_normalization_join(&seen, model->world.comm);
    if (model->groups.leads)
        cs_warn_if_seen_unlike(self->dataset, &model->predictor.members->model.info.data, &seen,
                               model->settings.inference.regrid);
}

bool cs_feed_step(climseg_model *model, int64_t step, cs_error *error) {
    const cs_binding_state *work = &model->work;
    for (int i = 0; i < model->predictor.dataset_count; i++) {
        cs_dataset *dataset = model->predictor.datasets[i];
        const size_t floats = (size_t)dataset->channels.count * work->plan.read_rows * work->plan.grid.width;
        int64_t steps[CS_MAX_WINDOW];
        cs_dataset_window(dataset, step, steps);
        for (int k = 0; k < dataset->window; k++) {
            feeding self = {model, dataset, steps[k], floats ? work->field_data[i] + k * floats : NULL, 0};
            if (!(model->world.size > 1 ? read_bands : read_whole)(&self, error))
                return false;
            judge(&self);
        }
    }
    return true;
}
