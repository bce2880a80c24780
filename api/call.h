// One call into the library: its guard, and the state of the caller's thread, which it gets back as it was.
#ifndef CS_API_CALL_H
#define CS_API_CALL_H

#include "api/climseg.h"
#include "core/base/guard.h"
#include "core/base/world.h"

typedef struct {
    cs_ledger *ledger;
    const cs_world *world; // the ranks that make the call
    climseg_log *log;      // may be NULL
    void *log_context;
    int threads;        // OpenMP's
    bool computes;      // whether those threads take part
    bool may_use_gpu;   // if not, the driver is never asked for anything
    void *cuda_context; // to make current, or NULL
} cs_call_settings;

// An error's status, for a failure that the other ranks do not know of.
enum { CS_RANK_BROKEN = CLIMSEG_BROKEN };

// After CLIMSEG_NO_MEMORY, all that was in the ledger is gone.
climseg_status cs_call(const cs_call_settings *settings, bool (*work)(void *context, cs_error *error),
                       void *context);

// Within a call: runs the caller's own code, in the caller's state.
void cs_call_back(void (*code)(void *context), void *context);

// Refuses a call before it begins.
climseg_status cs_refuse_call(const char *message);

#endif
