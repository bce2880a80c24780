#include "src/engine/select.h"

#include "cpu/host/pixel_backend.h"
#include "cpu/reference/reference.h"
#include "cpu/tuned/cpu.h"
#include "gpu/cuda_backend.h"

#include <string.h>

const char *const cs_backend_names[] = {"auto", "cuda", "cpu", "reference", NULL};

static cs_backend *create_automatically(const cs_graph *graph, const cs_backend_settings *settings,
                                        cs_error *error) {
    cs_error why_not = {0};
    bool usable = cs_cuda_usable(settings->world, &why_not);
    bool ok = usable || !cs_cuda_job_has_gpus() ||
              cs_fail(error,
                      "this job was given GPUs but cannot use them (%s); mend that, or ask for --backend cpu",
                      why_not.message);
    if (settings->training && settings->world && !settings->plan_only) {
        // The back ends exchange gradients in different ways, so all ranks must choose the same one.
        int with_gpu = usable;
        cs_allreduce(&with_gpu, 1, MPI_INT, MPI_SUM, settings->world->comm);
        if (ok && !usable && with_gpu > 0)
            ok = cs_fail(
                error,
                "other ranks have a GPU, but rank %d has none (%s); mend that, or ask for --backend cpu",
                settings->world->rank, why_not.message);
        ok = cs_world_agree(settings->world, ok, error);
    }
    if (!ok)
        return NULL;

    cs_backend *backend = (usable ? cs_cuda_backend_create : cs_cpu_backend_create)(graph, settings, error);
    if (backend) {
        size_t length = strlen(backend->description);
        snprintf(backend->description + length, sizeof backend->description - length, "; chosen since %.*s",
                 (int)strcspn(usable ? "there is a GPU" : why_not.message, ";"),
                 usable ? "there is a GPU" : why_not.message);
    }
    return backend;
}

cs_backend *cs_backend_create(const cs_graph *graph, const cs_backend_settings *settings, cs_error *error) {
    static cs_backend_factory *const factories[] = {
        [CS_BACKEND_AUTO] = create_automatically,
        [CS_BACKEND_CUDA] = cs_cuda_backend_create,
        [CS_BACKEND_CPU] = cs_cpu_backend_create,
        [CS_BACKEND_REFERENCE] = cs_reference_backend_create,
    };
    return factories[settings->kind](graph, settings, error);
}

cs_pixel_backend *cs_pixel_backend_create(const cs_backend *network, cs_error *error) {
    return network->settings.kind == CS_BACKEND_CUDA
               ? cs_cuda_pixel_backend_create(network->settings.world, error)
               : cs_host_pixel_backend_create();
}
