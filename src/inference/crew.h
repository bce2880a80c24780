// The job's ranks in groups. A group works on one sample at a time, each rank on a band of latitude, and its
// first rank gets the result. In round r of a list, group g takes entry r x groups + g.
#ifndef CS_INFERENCE_CREW_H
#define CS_INFERENCE_CREW_H

#include "core/base/world.h"

typedef struct {
    const cs_world *world; // borrowed
    cs_world band;         // this rank's group; only `comm`, `rank` and `size` differ from the world's
    int group, groups;
    bool leads; // whether this is its group's first rank
} cs_crew;

// Collective, with the same outcome on all ranks. cs_crew_leave is safe after a failure.
bool cs_crew_form(cs_crew *crew, const cs_world *world, int parts, cs_error *error);
void cs_crew_leave(cs_crew *crew);

// The rank in the world that leads this group.
int cs_crew_leader(const cs_crew *crew, int group);

// Messages of any length, in order, between two ranks of the world. Both wait.
void cs_send(const void *data, size_t bytes, int to, MPI_Comm comm);
void cs_receive(void *data, size_t bytes, int from, MPI_Comm comm);

#endif
