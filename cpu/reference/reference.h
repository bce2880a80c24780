// The plain-loop back end: slow, and easy to read against the formulas.
#ifndef CS_CPU_REFERENCE_REFERENCE_H
#define CS_CPU_REFERENCE_REFERENCE_H

#include "core/net/backend.h"

cs_backend_factory cs_reference_backend_create;

#endif
