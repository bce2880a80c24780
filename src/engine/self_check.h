// One seeded table of operations, and one whole step, compared with the reference back end.
#ifndef CS_ENGINE_SELF_CHECK_H
#define CS_ENGINE_SELF_CHECK_H

#include "core/net/backend.h"

// Checks what `create` makes from settings' kind and dtype, on this rank alone. `brief` runs a few cases.
// Writes a line a case to `report` unless that is NULL. A NaN anywhere fails.
bool cs_self_check(cs_backend_factory *create, const cs_backend_settings *settings, bool brief, FILE *report,
                   cs_error *error);

// The same for whole steps of one network at its real size, where cuDNN has other engines. A GPU is compared
// with the CPU back end, since the reference would take too long.
bool cs_self_check_network(cs_backend_factory *create, const cs_backend_settings *settings,
                           const cs_definition *definition, int height, int width, FILE *report,
                           cs_error *error);

#endif
