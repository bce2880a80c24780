// A call into the library, which runs in somebody else's process. While a thread has a guard, its messages go
// to a callback, what it takes is entered in a ledger, and cs_abort gives all that back and returns to the
// caller. The programs have no guard.
#ifndef CS_CORE_BASE_GUARD_H
#define CS_CORE_BASE_GUARD_H

#include "core/base/ledger.h"

#include <setjmp.h>

enum { CS_GUARD_GROUPS = 2 };

typedef struct {
    cs_ledger *ledger;
    void (*say)(void *context, bool is_warning, const char *line);
    void *context;

    // The ranks that cs_abort must tell, the last group first. In each, the others' next collective call must
    // be cs_world_agree, so nothing is allocated between that and any other collective call.
    const struct cs_world *groups[CS_GUARD_GROUPS];
    int group_count;

    jmp_buf way_out;
    struct cs_error *error; // gets that of cs_abort
} cs_guard;

// This thread's, or NULL.
cs_guard *cs_guard_current(void);
// Returns the one before.
cs_guard *cs_guard_replace(cs_guard *guard);

// For cs_abort, once it has filled in the error.
_Noreturn void cs_guard_unwind(cs_guard *guard);

#endif
