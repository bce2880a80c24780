// The primitives, a value at a time.
#ifndef CS_CPU_REFERENCE_PRIMITIVES_H
#define CS_CPU_REFERENCE_PRIMITIVES_H

#include "cpu/host/host.h"

void cs_reference_row(const cs_host *host, const cs_primitive *primitive, int sample, int row, float *values);

#endif
