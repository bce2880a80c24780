// Binding: the arrays are opened as a dataset, and the network is planned for their grid.
#include "api/arrays.h"
#include "api/model.h"
#include "core/net/lower.h"
#include "core/net/partition.h"
#include "gpu/cuda_backend.h"
#include "io/archive/assembly.h"
#include "src/inference/model_grid.h"

#include <stdlib.h>

typedef struct {
    climseg_model *model;
    const climseg_array *arrays;
    int count;
} binding;

static void close_data(climseg_model *model) {
    cs_binding_state *work = &model->work;
    cs_predictor_close_data(&model->predictor);
    cs_arrays_free(&work->arrays);
    cs_row_shares_free(&work->shares);
    free((void *)work->layout.times);
    work->layout = (climseg_layout){0};
    work->judged = work->warned_of_holes = false;
}

static void drop_plan(climseg_model *model) {
    cs_binding_state *work = &model->work;
    for (int i = 0; work->fields && i < model->predictor.member_count; i++)
        cs_memory_release(&work->fields[i]);
    cs_memory_release(&work->verdict);
    cs_memory_release(&work->sums);
    cs_sample_plan_free(&work->plan);
    work->plan = (cs_sample_plan){0};
}

void cs_model_unbind(climseg_model *model) {
    close_data(model);
    drop_plan(model);
    cs_ledger_release(&model->bound);
    model->work = (cs_binding_state){0};
}

static bool open_data(const binding *self, cs_error *error) {
    climseg_model *model = self->model;
    const cs_text_list *channels = &model->settings.inference.channels;
    const cs_selection selection = {
        1, (const char *const[]){CS_MEMORY_NAME},
        .reading = {.assignments = {channels->count, channels->values}, .memory = &model->work.arrays}};
    // No chunk is kept, so the free memory need not be looked up.
    const cs_dataset_options options = {.chunk_cache_bytes = 1};
    const bool ok =
        cs_arrays_copy(&model->work.arrays, self->arrays, self->count, error) &&
        cs_predictor_open(&model->predictor, &selection, options, error) &&
        (model->world.size == 1 || !model->predictor.dataset->files[0].traits.remapped ||
         cs_fail_usage(error,
                       "a mesh cannot be shared out in bands; give fields on latitudes and longitudes"));
    if (!ok && model->world.size > 1)
        cs_error_prefix(error, "rank %d", model->world.rank);
    return ok;
}

static bool limit_parts(const cs_model *member, const cs_inference *settings, const cs_grid *data, int *parts,
                        cs_error *error) {
    cs_grid own = {0};
    cs_graph graph = {0};
    bool ok = !settings->regrid || cs_model_grid(data, &member->info.data, &own, error);
    const cs_grid *grid = own.height ? &own : data;
    const int height = settings->tile.count ? CS_MIN(settings->tile.values[0], grid->height) : grid->height;
    ok = ok && cs_lower(&graph, &member->definition, height, grid->width, error);
    if (ok)
        *parts = cs_graph_most_parts(&graph, *parts);
    cs_graph_free(&graph);
    cs_grid_free(&own);
    return ok;
}

// As many ranks as the network has room for, spread evenly over the nodes.
static bool choose_network_ranks(climseg_model *model, const cs_grid *grid, cs_error *error) {
    const cs_world *world = &model->world;
    if (world->size == 1) {
        model->groups.band = *world;
        return true;
    }
    const cs_inference *settings = &model->settings.inference;
    int parts = model->parts_given ? settings->spatial_partitions : world->size;
    bool ok = true;
    for (int i = 0; ok && !model->parts_given && i < model->predictor.member_count; i++)
        ok = limit_parts(&model->predictor.members[i].model, settings, grid, &parts, error);
    if (!cs_world_agree(world, ok, error))
        return false;
    if (parts == model->parts)
        return true;
    drop_plan(model);
    cs_groups_leave(&model->groups);
    model->parts = parts;
    const int part = (int)((int64_t)world->rank * parts / world->size);
    const bool runs = world->rank == 0 || part != (int64_t)(world->rank - 1) * parts / world->size;
    cs_world band = *world;
    MPI_Comm_split(world->comm, runs ? 0 : MPI_UNDEFINED, part, &band.comm);
    band.rank = part;
    band.size = parts;
    model->groups.band = runs ? band : (cs_world){0};
    return true;
}

static bool make_plan(climseg_model *model, const cs_grid *grid, cs_error *error) {
    cs_sample_plan *plan = &model->work.plan;
    if (cs_sample_plan_is_for(plan, grid))
        return true;
    plan->predictor = &model->predictor;
    plan->probabilities = true;
    cs_enter_network_ranks(model);
    const bool ok = cs_world_agree(&model->groups.band, cs_sample_plan_make(plan, grid, error), error);
    cs_leave_network_ranks();
    if (ok && !plan->pixels->on_host)
        model->work.cuda_context = cs_cuda_current_context();
    if (ok && model->groups.leads)
        cs_sample_plan_describe(plan);
    return ok;
}

static bool reserve_for_network(climseg_model *model, cs_error *error) {
    cs_binding_state *work = &model->work;
    const cs_sample_plan *plan = &work->plan;
    const cs_allocator *pinned = &plan->pixels->pinned;
    if (!work->fields) {
        work->fields = cs_alloc((size_t)model->predictor.member_count, sizeof *work->fields);
        work->field_data = cs_alloc((size_t)model->predictor.member_count, sizeof *work->field_data);
    }
    for (int i = 0; i < model->predictor.dataset_count; i++) {
        const cs_dataset *dataset = model->predictor.datasets[i];
        const size_t planes = (size_t)dataset->window * dataset->channels.count;
        if (!cs_memory_reserve(&work->fields[i], pinned,
                               planes * plan->read_rows * plan->grid.width * sizeof(float), error))
            return false;
        work->field_data[i] = work->fields[i].data;
    }
    return cs_memory_reserve(&work->verdict, pinned, cs_sample_plan_verdict_bytes(plan), error) &&
           cs_memory_reserve(&work->sums, pinned, cs_sample_plan_sum_bytes(plan), error);
}

static bool reserve_for_bands(climseg_model *model, cs_error *error) {
    cs_binding_state *work = &model->work;
    const cs_grid *whole = &work->shares.whole;
    const size_t own = (size_t)model->predictor.dataset->grid.height * whole->width,
                 all = (size_t)whole->height * whole->width, joined = model->groups.leads ? all : 0,
                 classes = (size_t)model->predictor.classes;
    size_t channels = 0;
    for (int i = 0; i < model->predictor.dataset_count; i++)
        channels = CS_MAX(channels, (size_t)model->predictor.datasets[i]->channels.count);
    const cs_allocator *pages = &cs_page_allocator;
    return cs_memory_reserve(&work->own_fields, pages, channels * own * sizeof(float), error) &&
           cs_memory_reserve(&work->own_labels, pages, own, error) &&
           cs_memory_reserve(&work->own_probabilities, pages, classes * own * sizeof(float), error) &&
           cs_memory_reserve(&work->whole_plane, pages, all * sizeof(float), error) &&
           cs_memory_reserve(&work->whole_labels, pages, joined, error) &&
           cs_memory_reserve(&work->whole_probabilities, pages, classes * joined * sizeof(float), error);
}

static climseg_layout layout_of(const cs_dataset *dataset) {
    const cs_calendar calendar = dataset->samples[0].time.calendar;
    double *times = calendar ? cs_alloc((size_t)dataset->count, sizeof *times) : NULL;
    for (int64_t i = 0; times && i < dataset->count; i++)
        times[i] = dataset->samples[i].time.calendar ? (double)dataset->samples[i].time.seconds : NAN;
    const char *names[3];
    for (int i = 0; i < CS_COUNT(names); i++)
        names[i] =
            dataset->joined->description.dimensions[i][0] ? dataset->joined->description.dimensions[i] : NULL;
    const cs_grid *grid = &dataset->grid;
    return (climseg_layout){dataset->count,
                            grid->height,
                            grid->file_width,
                            grid->file_lat,
                            grid->file_lon,
                            times,
                            calendar ? cs_calendar_name(calendar) : NULL,
                            names[0],
                            names[1],
                            names[2]};
}

static bool try_binding(const binding *self, cs_error *error) {
    climseg_model *model = self->model;
    cs_binding_state *work = &model->work;
    const cs_world *world = &model->world;
    if (!cs_world_agree(world, open_data(self, error), error))
        return false;
    const cs_dataset *dataset = model->predictor.dataset;
    const bool in_bands = world->size > 1;
    if (in_bands && !cs_row_shares_make(&work->shares, world, &dataset->grid, dataset->count, error))
        return false;
    const cs_grid *grid = in_bands ? &work->shares.whole : &dataset->grid;
    if (!choose_network_ranks(model, grid, error))
        return false;
    work->layout = layout_of(dataset);
    // The network's ranks must all get to their own agreements.
    if (!cs_world_agree(world, !in_bands || reserve_for_bands(model, error), error) ||
        !cs_world_agree(world,
                        !model->groups.band.size ||
                            (make_plan(model, grid, error) && reserve_for_network(model, error)),
                        error))
        return false;
    if (in_bands)
        cs_row_shares_set_networks(
            &work->shares,
            (cs_rows){work->plan.first_read_row, work->plan.first_read_row + work->plan.read_rows});
    return true;
}

static bool bind_arrays(void *context, cs_error *error) {
    const binding *self = context;
    close_data(self->model);
    if (try_binding(self, error))
        return true;
    cs_model_unbind(self->model);
    return false;
}

climseg_status climseg_bind(climseg_model *model, const climseg_array *arrays, int count,
                            const climseg_layout **layout) {
    const climseg_status status =
        cs_call_on_model(model, true, bind_arrays, &(binding){model, arrays, count});
    if (layout)
        *layout = status == CLIMSEG_OK ? &model->work.layout : NULL;
    return status;
}
