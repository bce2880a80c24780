#include "src/train/modes.h"

#include "src/engine/select.h"
#include "src/engine/self_check.h"
#include "src/options/stop.h"
#include "src/train/benchmark.h"
#include "src/train/dry_run.h"
#include "src/train/network_choice.h"
#include "src/train/reading.h"
#include "src/train/trainer.h"

// Every rank checks its own device.
static bool self_check(const cs_session *session, cs_error *error) {
    const cs_world *world = session->job->world;
    const cs_backend_settings settings = cs_train_backend_settings(session->settings, world);
    const cs_int_list *grid = &session->settings->grid;
    FILE *report = world->rank == 0 ? stdout : NULL;
    bool ok = grid->count
                  ? cs_self_check_network(cs_backend_create, &settings, &session->settings->definition,
                                          grid->values[0], grid->values[1], report, error)
                  : cs_self_check(cs_backend_create, &settings, false, report, error);
    if (!ok && world->size > 1)
        cs_error_prefix(error, "rank %d", world->rank);
    return cs_world_agree(world, ok, error);
}

static bool run_mode(const cs_session *session, cs_error *error) {
    const cs_train_settings *settings = session->settings;
    if (settings->self_check)
        return self_check(session, error);
    if (settings->dry_run)
        return cs_dry_run(session, error);
    if (settings->benchmark)
        return cs_benchmark(session, error);
    if (settings->disable_training)
        return cs_read_without_training(session, error);
    cs_stop_listen();
    return cs_train(session, error);
}

static bool run_session(cs_train_settings *given, const cs_job *job, cs_error *error) {
    cs_session session = {.job = job, .settings = given};
    session.monitor = cs_monitor_start(job, &given->monitor);
    // A dry run plans a split for ranks that need not be there.
    int parts =
        (given->dry_run && job->world->size % given->partitions) || given->self_check ? 1 : given->partitions;
    bool ok = cs_placement_form(&session.placement, job->world, cs_monitor_observer(session.monitor), parts,
                                given->file_system == CS_FS_LOCAL, error) &&
              run_mode(&session, error);
    cs_placement_free(&session.placement);
    cs_monitor_destroy(session.monitor);
    return ok;
}

bool cs_train_main(void *parsed, const cs_job *job, cs_error *error) {
    cs_train_settings *settings = parsed;
    const bool ok =
        cs_choose_network(settings, job, error) &&
        cs_world_agree(job->world, cs_train_settings_resolve(settings, job->options, error), error) &&
        run_session(settings, job, error);
    cs_definition_free(&settings->definition);
    return ok;
}
