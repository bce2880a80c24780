// Under mpiexec: every rank prints many lines at once, each in several pieces.
#include "core/base/world.h"

#include <stdio.h>

int main(void) {
    cs_world world;
    cs_error error;
    bool ok = cs_world_start(&world, &error);
    for (int line = 0; line < 2000; line++) {
        printf("rank %d", world.rank);
        printf(" says %d", line);
        printf("\n");
    }
    return cs_world_finish(&world, ok, &error);
}
