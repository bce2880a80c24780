#include "eval/team.h"

#include "base/numeric.h"

#include <stdio.h>

enum { TAG = 7001, PIECE = 1 << 30 };

bool cs_team_form(cs_team *team, const cs_world *world, int parts, cs_error *error) {
    *team = (cs_team){0};
    if (world->size % parts) {
        char divisors[1024] = "1";
        for (int divisor = 2, used = 1; divisor <= world->size && used < (int)sizeof divisors; divisor++)
            if (world->size % divisor == 0)
                used += snprintf(divisors + used, sizeof divisors - used, ", %d", divisor);
        return cs_fail_usage(error, "--spatial-partitions %d does not divide the %d ranks; these do: %s",
                             parts, world->size, divisors);
    }
    *team = (cs_team){
        .world = world, .band = *world, .group = world->rank / parts, .groups = world->size / parts};
    team->band.rank = world->rank % parts;
    team->band.size = parts;
    team->leads = team->band.rank == 0;
    MPI_Comm_split(world->comm, team->group, world->rank, &team->band.comm);
    return true;
}

void cs_team_leave(cs_team *team) {
    if (team->world)
        MPI_Comm_free(&team->band.comm);
    team->world = NULL;
}

int cs_team_leader(const cs_team *team, int group) {
    return group * team->band.size;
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
