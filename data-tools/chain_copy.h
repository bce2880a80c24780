// Copying one file along a chain of ranks: the first reads it, and each keeps a checked copy and passes it
// on.
#ifndef CS_DATA_TOOLS_CHAIN_COPY_H
#define CS_DATA_TOOLS_CHAIN_COPY_H

#include "core/base/world.h"

#include <stdint.h>

typedef struct {
    const char *source, *destination;
    int64_t size, modified; // of the source, in bytes and nanoseconds; the copy gets the same time
    MPI_Comm comm;
    int previous, next; // ranks of `comm`, or MPI_PROC_NULL at the chain's ends
} cs_delivery;

// Collective over the chain, whose messages are completed even after a failure. `may_pass` is set where the
// failure is one that another try may cure.
bool cs_deliver(const cs_delivery *delivery, bool *may_pass, cs_error *error);

#endif
