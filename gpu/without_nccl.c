// What a build without NCCL has in its place. Nothing is ever created, so only that call is reached.
#include "gpu/nccl_group.h"

static bool absent(cs_error *error) {
    return cs_fail(error, "built without NCCL");
}

cs_nccl *cs_nccl_create(const cs_device *device, cs_error *why_not) {
    (void)device;
    absent(why_not);
    return NULL;
}

bool cs_nccl_join(cs_nccl *nccl, const cs_world *group, cs_error *error) {
    (void)nccl, (void)group;
    return absent(error);
}

void cs_nccl_free(cs_nccl *nccl) {
    (void)nccl;
}

bool cs_nccl_sum(cs_nccl *nccl, void *values, size_t count, bool wide, cs_error *error) {
    (void)nccl, (void)values, (void)count, (void)wide;
    return absent(error);
}

bool cs_nccl_swap(cs_nccl *nccl, const cs_swap *swaps, int count, cs_error *error) {
    (void)nccl, (void)swaps, (void)count;
    return absent(error);
}
