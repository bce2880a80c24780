#include "src/train/dry_run.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/net/lower.h"
#include "core/net/partition.h"
#include "io/sample/prefetch.h"
#include "src/engine/select.h"
#include "src/monitor/estimate.h"
#include "src/train/banner.h"
#include "src/train/benchmark.h"

#include <math.h>

static const double GIB = 1 << 30;

// The plan of the band that stores the most rows, and so needs the most memory.
typedef struct {
    cs_graph graph;
    cs_backend *backend;
} plan;

typedef struct {
    const cs_session *session;
    int height, width;
} question;

static void free_plan(plan *self) {
    if (self->backend)
        self->backend->destroy(self->backend);
    cs_graph_free(&self->graph);
}

static bool build_band(const question *asked, int part, int parts, cs_graph *graph, cs_error *error) {
    return cs_lower(graph, &asked->session->settings->definition, asked->height, asked->width, error) &&
           cs_graph_partition(graph, part, parts, error);
}

static double stored_values(const cs_graph *graph) {
    double values = 0;
    for (const cs_tensor *tensor = graph->tensors; tensor < graph->tensors + graph->tensor_count; tensor++)
        values += (double)tensor->channels * tensor->rows * tensor->width;
    return values;
}

static bool make_plan(const question *asked, int parts, plan *result, cs_error *error) {
    *result = (plan){0};
    int largest = 0;
    double most = 0;
    for (int part = 0; part < parts; part++) {
        cs_graph graph = {0};
        bool ok = build_band(asked, part, parts, &graph, error);
        if (ok && stored_values(&graph) > most) {
            most = stored_values(&graph);
            largest = part;
        }
        cs_graph_free(&graph);
        if (!ok)
            return false;
    }
    cs_backend_settings settings = cs_train_backend_settings(asked->session->settings, NULL);
    settings.plan_only = true;
    if (build_band(asked, largest, parts, &result->graph, error))
        result->backend = cs_backend_create(&result->graph, &settings, error);
    return result->backend != NULL;
}

// On a CPU the samples being read and the copies of the weights share the back end's memory.
static double bytes_a_rank(const question *asked, const plan *planned) {
    const cs_backend *backend = planned->backend;
    if (backend->device_bytes > 0)
        return (double)backend->device_bytes;
    const cs_train_settings *settings = asked->session->settings;
    const cs_tensor *input = &planned->graph.tensors[planned->graph.input];
    double sample = (double)input->own_rows * input->width * (input->channels * (double)sizeof(float) + 1);
    // Training and validation each hold a pass, and read the next or one sample a thread ahead.
    int readers = cs_train_read_threads(settings, asked->session->job->world, backend);
    double samples = 2.0 * cs_prefetch_slots(backend->pass_samples, readers), weight_copies = 2;
    return (double)backend->host_bytes + samples * sample +
           weight_copies * (double)planned->graph.parameter_floats * sizeof(float);
}

// 0 for a split that is too fine.
static double bytes_with(const question *asked, int parts) {
    plan planned;
    double bytes = make_plan(asked, parts, &planned, &(cs_error){0}) ? bytes_a_rank(asked, &planned) : 0;
    free_plan(&planned);
    return bytes;
}

// Where no split fits, `*parts` and `*bytes` are those of the finest.
static bool smallest_fit(const question *asked, double limit, int *parts, double *bytes) {
    int too_few = 0, enough = 1;
    while (bytes_with(asked, enough) > limit) {
        too_few = enough;
        enough *= 2;
    }
    while (enough - too_few > 1) {
        int middle = (too_few + enough) / 2;
        if (bytes_with(asked, middle) > limit)
            too_few = middle;
        else
            enough = middle;
    }
    bool fits = bytes_with(asked, enough) > 0;
    *parts = fits ? enough : too_few;
    *bytes = bytes_with(asked, *parts);
    return fits;
}

static void print_fit(const question *asked, bool on_device) {
    double limit = asked->session->settings->fit_memory, bytes = 0;
    if (limit == 0 && on_device)
        return;
    if (limit == 0)
        limit = (double)cs_memory_available(asked->session->job->world->node_size);
    int parts = 1;
    bool fits = smallest_fit(asked, limit, &parts, &bytes);
    printf("Smallest --spatial-partitions that fits %.4g GiB a rank: ", limit / GIB);
    if (fits)
        printf("%d, with %.4g GiB\n", parts, bytes / GIB);
    else
        printf("none; the finest, %d, needs %.4g GiB\n", parts, bytes / GIB);
}

static bool answer(const question *asked, const cs_train_data *data, cs_error *error) {
    const cs_train_settings *settings = asked->session->settings;
    plan planned;
    bool ok = make_plan(asked, settings->partitions, &planned, error);
    if (ok) {
        int ranks = CS_ROUND_UP(asked->session->job->world->size, settings->partitions);
        bool on_device = planned.backend->device_bytes > 0;
        cs_banner_print(&(cs_journal){.speaks = true}, settings, ranks, planned.backend, data);
        planned.backend->print_plan(planned.backend, stdout);
        printf("Memory a rank: %.4g GiB%s\n", bytes_a_rank(asked, &planned) / GIB,
               on_device ? " on the GPU" : ", with the samples being read");
        print_fit(asked, on_device);
    }
    free_plan(&planned);
    return ok;
}

// A plan can be made where the job itself could not run, so a failure here is only told.
static void estimate(const question *asked, const cs_train_data *data) {
    const cs_session *session = asked->session;
    const cs_train_settings *settings = session->settings;
    const cs_world *world = session->job->world;
    double seconds[CS_TRAIN + 1];
    cs_error why;
    const bool timed =
        session->placement.band.size == settings->partitions
            ? cs_time_few_steps(session, asked->height, asked->width, seconds, &why)
            : cs_fail(&why, "start the dry run on a multiple of %d ranks", settings->partitions);
    if (world->rank != 0)
        return;
    if (!timed) {
        printf("The time cannot be estimated here: %s\n", why.message);
        return;
    }
    int64_t each = CS_MAX(cs_sampler_steps(&data->training.sampler), 1);
    each = settings->steps_per_epoch > 0 ? CS_MIN(each, settings->steps_per_epoch) : each;
    const double steps = fmin((double)each * (double)settings->epochs, (double)settings->last_step);
    const double validation_steps = ceil((double)cs_train_data_validation_count(data) * settings->partitions /
                                         world->size / settings->batch);
    const double area =
        (double)data->validation_height * data->validation_width / asked->height / asked->width;
    cs_print_estimate(steps * seconds[CS_TRAIN] +
                          ceil(steps / (double)each) * validation_steps * area * seconds[CS_EVALUATE],
                      (int64_t)fmin(steps, 0x1p62), "steps", world->size);
}

bool cs_dry_run(const cs_session *session, cs_error *error) {
    cs_train_settings *settings = session->settings;
    const cs_world *world = session->job->world;
    question asked = {.session = session};
    cs_session_grid(session, &asked.height, &asked.width);
    cs_train_data data = {0};
    bool has_data = settings->datadir.count || settings->datadir_train.count;
    bool ok = !has_data || (cs_train_data_open(&data, settings, &session->placement, error) &&
                            cs_train_data_survey_labels(&data, settings, false, error));
    if (ok && has_data && settings->grid.count == 0) {
        asked.height = data.augmentation.crop_height;
        asked.width = data.augmentation.crop_width;
    }
    ok = ok &&
         cs_world_agree(world, world->rank != 0 || answer(&asked, has_data ? &data : NULL, error), error);
    if (ok && has_data && settings->grid.count == 0)
        estimate(&asked, &data);
    cs_train_data_close(&data);
    return ok;
}
