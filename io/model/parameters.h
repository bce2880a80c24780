// A flat buffer in a definition's layout, as one float32 dataset a parameter: GROUP/down0/layer1/weight.
#ifndef CS_IO_MODEL_PARAMETERS_H
#define CS_IO_MODEL_PARAMETERS_H

#include "core/net/definition.h"
#include "io/file/hdf5.h"

typedef enum { CS_ALL_PARAMETERS, CS_TRAINABLE_PARAMETERS } cs_parameter_choice;

bool cs_parameters_write(hid_t file, const char *group, const cs_definition *definition,
                         cs_parameter_choice choice, const float *values);

// Returns a buffer that the caller frees, or NULL where a parameter is absent, has another shape or is not
// finite. The error does not name the file.
float *cs_parameters_read(hid_t file, const char *group, const cs_definition *definition,
                          cs_parameter_choice choice, cs_error *error);

// Whether a dataset's shape, as cs_hdf5_shape gives it, is the parameter's.
bool cs_parameter_has_shape(const cs_parameter *parameter, int rank, const int64_t *shape);

bool cs_all_finite(const float *values, size_t count);

#endif
