#include "io/model/parameters.h"

#include "core/base/memory.h"

#include <math.h>
#include <stdlib.h>

bool cs_all_finite(const float *values, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
}

bool cs_parameter_has_shape(const cs_parameter *parameter, int rank, const int64_t *shape) {
    bool same = rank == parameter->rank;
    for (int axis = 0; same && axis < rank; axis++)
        same = shape[axis] == parameter->shape[axis];
    return same;
}

// The trainable parameters come first.
static int chosen_count(const cs_definition *definition, cs_parameter_choice choice) {
    int count = 0;
    while (count < definition->parameter_count &&
           (choice == CS_ALL_PARAMETERS || definition->parameters[count].trainable))
        count++;
    return count;
}

bool cs_parameters_write(hid_t file, const char *group, const cs_definition *definition,
                         cs_parameter_choice choice, const float *values) {
    bool ok = true;
    for (int i = 0, count = chosen_count(definition, choice); ok && i < count; i++) {
        const cs_parameter *parameter = &definition->parameters[i];
        int64_t shape[4] = {parameter->shape[0], parameter->shape[1], parameter->shape[2],
                            parameter->shape[3]};
        char *name = cs_format("%s/%s", group, parameter->name);
        ok = cs_hdf5_write(file, name, H5T_NATIVE_FLOAT, parameter->rank, shape, values + parameter->offset);
        free(name);
    }
    return ok;
}

// With `values` NULL it checks the shape alone.
static bool read_parameter(hid_t file, const char *group, const cs_parameter *parameter, float *values,
                           cs_error *error) {
    char *name = cs_format("%s/%s", group, parameter->name);
    int64_t shape[CS_HDF5_MAX_RANK];
    int rank = cs_hdf5_shape(file, name, shape);
    const char *fault = NULL;
    if (rank < 0)
        fault = "is missing";
    else if (!cs_parameter_has_shape(parameter, rank, shape))
        fault = "has a shape that does not fit the network";
    else if (values && !cs_hdf5_read(file, name, H5T_NATIVE_FLOAT, (int64_t)parameter->count, values))
        fault = "cannot be read as numbers";
    else if (values && !cs_all_finite(values, parameter->count))
        fault = "holds values that are not finite";
    if (fault)
        cs_error_set(error, CS_EXIT_FAILED, "%s %s; use a file as climseg-train wrote it", name, fault);
    free(name);
    return !fault;
}

float *cs_parameters_read(hid_t file, const char *group, const cs_definition *definition,
                          cs_parameter_choice choice, cs_error *error) {
    int count = chosen_count(definition, choice);
    for (int i = 0; i < count; i++)
        if (!read_parameter(file, group, &definition->parameters[i], NULL, error))
            return NULL;
    size_t floats = choice == CS_ALL_PARAMETERS ? definition->parameter_floats : definition->trainable_floats;
    if (!cs_memory_fits((double)floats * sizeof(float), 1, "its network", "ask for more memory", error))
        return NULL;
    float *values = cs_alloc(floats, sizeof *values);
    for (int i = 0; i < count; i++)
        if (!read_parameter(file, group, &definition->parameters[i],
                            values + definition->parameters[i].offset, error)) {
            free(values);
            return NULL;
        }
    return values;
}
