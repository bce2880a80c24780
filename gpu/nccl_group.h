// An NCCL communicator. Its calls queue work on the device's network stream, and all are collective.
#ifndef CS_GPU_NCCL_GROUP_H
#define CS_GPU_NCCL_GROUP_H

#include "gpu/device.h"
#include "gpu/plan/plan.h"

typedef struct cs_nccl cs_nccl;

// Not collective. NULL, with a few words on why, where NCCL is absent or turned off.
cs_nccl *cs_nccl_create(const cs_device *device, cs_error *why_not);

// `group` names the ranks, in its comm, rank and size. From then on a failed transfer ends the job.
bool cs_nccl_join(cs_nccl *nccl, const cs_world *group, cs_error *error);

// Abandons work that does not end within seconds, since a rank may have gone. Takes NULL too.
void cs_nccl_free(cs_nccl *nccl);

// In place, on floats or, if `wide`, doubles.
bool cs_nccl_sum(cs_nccl *nccl, void *values, size_t count, bool wide, cs_error *error);
bool cs_nccl_swap(cs_nccl *nccl, const cs_swap *swaps, int count, cs_error *error);

#endif
