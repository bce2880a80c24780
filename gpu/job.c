#include "gpu/cuda_backend.h"

#include "core/base/numeric.h"

#include <stdlib.h>
#include <string.h>

static bool is_set_and_none_of(const char *variable, const char *const *nothing, int count) {
    const char *value = getenv(variable);
    if (!value)
        return false;
    for (int i = 0; i < count; i++)
        if (strcmp(value, nothing[i]) == 0)
            return false;
    return true;
}

bool cs_cuda_job_has_gpus(void) {
    // "NoDevFiles" is what Slurm writes for a job without GPUs on a node that has some.
    static const char *const no_devices[] = {"", "-1", "NoDevFiles", "none"};
    static const char *const no_count[] = {"", "0"};
    // Hiding the GPUs is a choice, whatever the job was given.
    if (getenv("CUDA_VISIBLE_DEVICES"))
        return is_set_and_none_of("CUDA_VISIBLE_DEVICES", no_devices, CS_COUNT(no_devices));
    return is_set_and_none_of("SLURM_STEP_GPUS", no_devices, CS_COUNT(no_devices)) ||
           is_set_and_none_of("SLURM_JOB_GPUS", no_devices, CS_COUNT(no_devices)) ||
           is_set_and_none_of("SLURM_GPUS_ON_NODE", no_count, CS_COUNT(no_count));
}
