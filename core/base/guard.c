#include "core/base/guard.h"

static _Thread_local cs_guard *current;

cs_guard *cs_guard_current(void) {
    return current;
}

cs_guard *cs_guard_replace(cs_guard *guard) {
    cs_guard *before = current;
    current = guard;
    return before;
}

// Resources may lie on the stack, so they go before it does.
void cs_guard_unwind(cs_guard *guard) {
    cs_ledger_release(guard->ledger);
    longjmp(guard->way_out, 1);
}
