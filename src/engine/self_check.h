// One seeded table of operations, and one whole step, compared with the reference back end.
#ifndef CS_ENGINE_SELF_CHECK_H
#define CS_ENGINE_SELF_CHECK_H

#include "core/net/backend.h"

// Checks what `create` makes from settings' kind and dtype, on this rank alone. `brief` runs a few cases.
// Writes a line a case to `report` unless that is NULL. A NaN anywhere fails.
bool cs_self_check(cs_backend_factory *create, const cs_backend_settings *settings, bool brief, FILE *report,
                   cs_error *error);

#endif
