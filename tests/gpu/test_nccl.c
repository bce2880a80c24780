// A communicator of one rank, which is as much of the real NCCL as one GPU can try.
#include "gpu/nccl_group.h"

#include <stdio.h>

enum { VALUES = 1000 };

// The sum leaves the values as they are, and a swap with itself copies them.
static bool sum_and_swap(cs_device *device, cs_nccl *nccl, cs_error *error) {
    float values[2][VALUES] = {0};
    for (int i = 0; i < VALUES; i++)
        values[0][i] = (float)(i + 1);
    char *address;
    if (!cs_device_allocate(device, sizeof values, &address, error) ||
        !cs_device_write(device, address, values, sizeof values, error))
        return false;
    const cs_swap swap = {0, address, address + sizeof *values, sizeof *values, sizeof *values};
    if (!cs_nccl_sum(nccl, address, VALUES, false, error) || !cs_nccl_swap(nccl, &swap, 1, error) ||
        !cs_device_wait(device, CS_STREAM_NETWORK, error) ||
        !cs_device_read(device, address, values, sizeof values, error))
        return false;
    for (int i = 0; i < VALUES; i++)
        if (values[1][i] != (float)(i + 1))
            return cs_fail(error, "value %d came back as %g", i + 1, values[1][i]);
    return true;
}

int main(void) {
    cs_world world;
    cs_error error;
    cs_device device = {0};
    if (!cs_world_start(&world, &error))
        return cs_world_finish(&world, false, &error);
    cs_nccl *nccl = cs_device_open(&device, &world, &error) ? cs_nccl_create(&device, &error) : NULL;
    if (!nccl)
        printf("SKIP: %s\n", error.message);
    const bool skipped = !nccl;
    const bool ok = skipped || (cs_nccl_join(nccl, &world, &error) && sum_and_swap(&device, nccl, &error));
    cs_nccl_free(nccl);
    cs_device_close(&device);
    const int status = cs_world_finish(&world, ok, &error);
    return skipped ? 77 : status;
}
