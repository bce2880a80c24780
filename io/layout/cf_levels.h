// The vertical coordinate of a variable.
#ifndef CS_IO_LAYOUT_CF_LEVELS_H
#define CS_IO_LAYOUT_CF_LEVELS_H

#include "io/layout/contents.h"

// The pressures in hPa along one of a variable's axes, or of its scalar coordinate (`axis` is then -1). The
// caller frees them; NULL if it has none, and `axis` may then be one of other levels.
double *cs_cf_pressures(const cs_header *file, int variable, int *axis, int64_t *count);

// Its pressure, hybrid or sigma levels, which the caller frees. NULL unless it has at least two.
cs_levels *cs_cf_column(const cs_header *file, int variable);

#endif
