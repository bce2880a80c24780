// Sums and maps by channel, in plain loops.
#ifndef CS_CPU_REFERENCE_CHANNELS_H
#define CS_CPU_REFERENCE_CHANNELS_H

#include "cpu/host/host.h"

extern const cs_row_kernels cs_reference_rows;

#endif
