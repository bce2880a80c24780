#include "src/inference/crew.h"

#include "core/base/band_group.h"
#include "core/base/numeric.h"

enum { TAG = 7001, PIECE = 1 << 30 };

bool cs_crew_form(cs_crew *crew, const cs_world *world, int parts, cs_error *error) {
    *crew = (cs_crew){.world = world,
                      .group = world->rank / parts,
                      .groups = world->size / parts,
                      .leads = world->rank % parts == 0};
    return cs_band_group_form(&crew->band, world, parts, false, error);
}

void cs_crew_leave(cs_crew *crew) {
    cs_band_group_leave(&crew->band);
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
