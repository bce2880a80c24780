#include "eval/crew.h"

#include "base/numeric.h"

#include <stdio.h>

enum { TAG = 7001, PIECE = 1 << 30 };

bool cs_crew_form(cs_crew *crew, const cs_world *world, int parts, cs_error *error) {
    *crew = (cs_crew){0};
    if (world->size % parts) {
        char divisors[1024] = "1";
        for (int divisor = 2, used = 1; divisor <= world->size && used < (int)sizeof divisors; divisor++)
            if (world->size % divisor == 0)
                used += snprintf(divisors + used, sizeof divisors - used, ", %d", divisor);
        return cs_fail_usage(error, "--spatial-partitions %d does not divide the %d ranks; these do: %s",
                             parts, world->size, divisors);
    }
    *crew = (cs_crew){
        .world = world, .band = *world, .group = world->rank / parts, .groups = world->size / parts};
    crew->band.rank = world->rank % parts;
    crew->band.size = parts;
    crew->leads = crew->band.rank == 0;
    MPI_Comm_split(world->comm, crew->group, world->rank, &crew->band.comm);
    return true;
}

void cs_crew_leave(cs_crew *crew) {
    if (crew->world)
        MPI_Comm_free(&crew->band.comm);
    crew->world = NULL;
}

int cs_crew_leader(const cs_crew *crew, int group) {
    return group * crew->band.size;
}

void cs_send(const void *data, size_t bytes, int to, MPI_Comm comm) {
    for (size_t done = 0; done < bytes; done += PIECE) {
        MPI_Request request;
        MPI_Isend((const char *)data + done, (int)CS_MIN(PIECE, bytes - done), MPI_BYTE, to, TAG, comm,
                  &request);
        cs_wait(&request);
    }
}

void cs_receive(void *data, size_t bytes, int from, MPI_Comm comm) {
    for (size_t done = 0; done < bytes; done += PIECE) {
        MPI_Request request;
        MPI_Irecv((char *)data + done, (int)CS_MIN(PIECE, bytes - done), MPI_BYTE, from, TAG, comm, &request);
        cs_wait(&request);
    }
}
