// A model's life, from opening to closing.
#include "api/model.h"

#include "api/climseg_mpi.h"
#include "config.h"
#include "core/base/random.h"
#include "io/file/files.h"
#include "io/output/classes.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTION_WORDS = 4096 };

static const cs_option own_options[] = {{"threads", CS_FIELD(cs_library_settings, threads), CS_RANGE(1, 4096),
                                         .help = "The threads that compute."},
                                        {0}};

static const cs_option_group option_groups[] = {
    {"Model", cs_inference_options, offsetof(cs_library_settings, inference)},
    {"Library", own_options, 0},
    {0}};

typedef struct {
    const char *const *paths, *const *options;
    const cs_call_settings *call;
    climseg_model *model;
    bool has_result; // a place for it
} opening;

static int count_texts(const char *const *texts, int most) {
    int count = 0;
    while (texts && count <= most && texts[count])
        count++;
    return count;
}

static bool read_settings(const opening *self, cs_error *error) {
    climseg_model *model = self->model;
    cs_inference *inference = &model->settings.inference;
    const int words = count_texts(self->options, MOST_OPTION_WORDS),
              paths = count_texts(self->paths, CS_LIST_LIMIT);
    if (!self->has_result)
        return cs_fail_usage(error, "there is no place for the model: its address is NULL");
    if (paths < 1 || paths > CS_LIST_LIMIT)
        return cs_fail_usage(error, "there must be from 1 to %d paths of models, and then NULL",
                             CS_LIST_LIMIT);
    if (words > MOST_OPTION_WORDS)
        return cs_fail_usage(error, "the options have more than the limit of %d words", MOST_OPTION_WORDS);
    char **copies = cs_alloc((size_t)words + 1, sizeof *copies);
    for (int i = 0; i < words; i++)
        copies[i] = cs_copy_text(self->options[i]);
    const cs_options *options = cs_options_parse(option_groups, &model->settings, words, copies, error);
    if (!options)
        return false;
    if (inference->models.count)
        return cs_fail_usage(error, "--model is no option here; the models are an argument of their own");
    for (; inference->models.count < paths; inference->models.count++)
        inference->models.values[inference->models.count] =
            cs_copy_text(self->paths[inference->models.count]);
    if (!model->settings.threads)
        model->settings.threads = CS_MIN(omp_get_max_threads(), model->world.cores);
    model->parts_given = cs_options_given(options, &inference->spatial_partitions);
    return inference->spatial_partitions <= model->world.size ||
           cs_fail_usage(error, "--spatial-partitions %d is more than the ranks that open the model, %d",
                         inference->spatial_partitions, model->world.size);
}

// Ranks that differ in these would wait for each other's messages.
static bool check_ranks_alike(const climseg_model *model, cs_error *error) {
    const cs_inference *own = &model->settings.inference;
    const int shaping[] = {own->models.count,   (int)own->missing,
                           own->regrid,         own->mirror,
                           own->rolls,          (int)own->backend,
                           (int)own->dtype,     model->parts_given * own->spatial_partitions,
                           own->tile.values[0], own->tile.values[1],
                           own->overlap};
    uint64_t key = 0;
    for (int i = 0; i < CS_COUNT(shaping); i++)
        key = cs_random_key(key, (uint64_t)shaping[i]);
    for (int i = 0; i < own->channels.count; i++)
        key = cs_random_key(key, cs_name_key(own->channels.values[i]));
    uint64_t first = key;
    cs_broadcast(&first, sizeof first, 0, model->world.comm);
    return cs_world_agree(
        &model->world,
        key == first ||
            cs_fail_usage(error,
                          "rank %d has other options or more or fewer models than rank 0; give all the same",
                          model->world.rank),
        error);
}

// The channels of all the members, each once.
static void describe(climseg_model *model) {
    const cs_predictor *predictor = &model->predictor;
    const size_t room = (size_t)predictor->member_count * CS_MAX_CHANNELS + 1;
    const char **channels = cs_alloc(room, sizeof *channels), **units = cs_alloc(room, sizeof *units),
               **classes = cs_alloc((size_t)predictor->classes + 1, sizeof *classes);
    int count = 0, window = 1;
    for (int member = 0; member < predictor->member_count; member++) {
        const cs_model_info *info = &predictor->members[member].model.info;
        window = CS_MAX(window, info->network.window);
        for (int k = 0; k < info->data.channels.count; k++) {
            int known = 0;
            while (known < count && strcmp(channels[known], info->data.channels.names[k]) != 0)
                known++;
            if (known < count || cs_channel_from_grid(info->data.channels.names[k]))
                continue;
            channels[count] = info->data.channels.names[k];
            units[count++] = info->data.units[k];
        }
    }
    for (int i = 0; i < predictor->classes; i++)
        classes[i] = cs_class_meaning(i);
    model->description = (climseg_description){count, predictor->classes, channels, units, classes, window};
}

static bool open_model(void *context, cs_error *error) {
    opening *self = context;
    climseg_model *model = self->model = cs_alloc(1, sizeof *model);
    model->log = self->call->log;
    model->log_context = self->call->log_context;
    model->world = *self->call->world;
    model->groups = (cs_groups){.world = &model->world, .count = 1, .leads = model->world.rank == 0};
    const bool loaded =
        cs_world_agree(&model->world, read_settings(self, error), error) && check_ranks_alike(model, error) &&
        cs_predictor_load(&model->predictor, &model->settings.inference, &model->groups, error);
    if (loaded)
        describe(model);
    return cs_world_agree(&model->world, loaded, error);
}

static void leave_world(cs_world *world) {
    if (world->comm == MPI_COMM_NULL)
        return;
    MPI_Comm_free(&world->node_comm);
    MPI_Comm_free(&world->comm);
}

static climseg_status open_in(cs_world world, climseg_model **model, const char *const *paths,
                              const char *const *options, climseg_log *log, void *context) {
    cs_ledger ledger = {0};
    const cs_call_settings call = {&ledger, &world, log, context, .threads = omp_get_max_threads()};
    opening self = {paths, options, &call, .has_result = model != NULL};
    const climseg_status status = cs_call(&call, open_model, &self);
    if (status == CLIMSEG_OK) {
        self.model->opened = ledger;
    } else {
        cs_ledger_release(&ledger);
        leave_world(&world);
    }
    if (model)
        *model = status == CLIMSEG_OK ? self.model : NULL;
    return status;
}

climseg_status climseg_open(climseg_model **model, const char *const *paths, const char *const *options,
                            climseg_log *log, void *context) {
    return open_in(cs_world_alone(), model, paths, options, log, context);
}

static bool mpi_is_running(void) {
    int started, finished;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started && !finished;
}

climseg_status climseg_mpi_open(climseg_model **model, MPI_Comm comm, const char *const *paths,
                                const char *const *options, climseg_log *log, void *context) {
    if (model)
        *model = NULL;
    if (!mpi_is_running())
        return cs_refuse_call(
            "MPI is not running; call MPI_Init first, and build with the MPI that climseg was built with");
    int joins_two = 0;
    if (comm != MPI_COMM_NULL)
        MPI_Comm_test_inter(comm, &joins_two);
    if (comm == MPI_COMM_NULL || joins_two)
        return cs_refuse_call("the communicator is MPI_COMM_NULL or an intercommunicator");
    MPI_Comm own;
    MPI_Comm_dup(comm, &own);
    MPI_Comm_set_errhandler(own, MPI_ERRORS_ARE_FATAL); // ranks cannot agree on a failure of their messages
    return open_in(cs_world_of(own), model, paths, options, log, context);
}

climseg_status climseg_mpi_open_fortran(climseg_model **model, MPI_Fint comm, const char *const *paths,
                                        const char *const *options, climseg_log *log, void *context) {
    return climseg_mpi_open(model, mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, paths, options, log,
                            context);
}

climseg_status cs_call_on_model(climseg_model *model, bool computes,
                                bool (*work)(void *context, cs_error *error), void *context) {
    if (!model)
        return cs_refuse_call("the model is NULL; open one first");
    if (atomic_flag_test_and_set(&model->busy))
        return cs_refuse_call("the model is in use by another call; open one for each thread");
    const cs_backend_kind kind = model->settings.inference.backend;
    const cs_call_settings call = {&model->bound,
                                   &model->world,
                                   model->log,
                                   model->log_context,
                                   model->settings.threads,
                                   computes,
                                   kind == CS_BACKEND_AUTO || kind == CS_BACKEND_CUDA,
                                   model->work.cuda_context};
    const climseg_status status = model->world.comm == MPI_COMM_NULL || mpi_is_running()
                                      ? cs_call(&call, work, context)
                                      : cs_refuse_call("MPI has been finalised; close the model before that");
    if (status == CLIMSEG_NO_MEMORY) {
        model->work = (cs_binding_state){0};
        cs_predictor_forget_data(&model->predictor);
    }
    atomic_flag_clear(&model->busy);
    return status;
}

void cs_enter_network_ranks(const climseg_model *model) {
    cs_guard *guard = cs_guard_current();
    guard->groups[guard->group_count++] = &model->groups.band;
}

void cs_leave_network_ranks(void) {
    cs_guard_current()->group_count--;
}

static bool close_model(void *context, cs_error *error) {
    (void)error;
    climseg_model *model = context;
    cs_model_unbind(model);
    if (model->world.size > 1)
        cs_groups_leave(&model->groups);
    leave_world(&model->world);
    return true;
}

// A model that is in use, or whose MPI has ended, is better left than pulled away.
void climseg_close(climseg_model *model) {
    if (!model || cs_call_on_model(model, false, close_model, model) != CLIMSEG_OK)
        return;
    cs_ledger opened = model->opened;
    cs_ledger_release(&opened);
}

const climseg_description *climseg_describe(const climseg_model *model) {
    return model ? &model->description : NULL;
}

const char *climseg_version(void) {
    return PACKAGE_VERSION;
}
