// The caller's descriptions of arrays, checked and copied.
#ifndef CS_API_ARRAYS_H
#define CS_API_ARRAYS_H

#include "api/climseg.h"
#include "io/format/memory.h"

// `data` starts as zeros. Free it even after a failure.
bool cs_arrays_copy(cs_memory_data *data, const climseg_array *arrays, int count, cs_error *error);
void cs_arrays_free(cs_memory_data *data);

#endif
