#include "io/model/donor.h"

#include "io/model/checksum.h"
#include "io/model/parameters.h"

#include <string.h>

bool cs_donor_open(cs_donor *donor, const char *path, cs_error *error) {
    *donor = (cs_donor){.file = -1};
    if (cs_model_is_foreign(path))
        return cs_model_read(&donor->model, path, error);
    donor->file = cs_open_checked(path, false, error);
    if (donor->file >= 0 && !cs_metadata_read(donor->file, &donor->model.info, &(cs_error){0}))
        memset(&donor->model.info, 0, sizeof donor->model.info);
    return donor->file >= 0;
}

void cs_donor_close(cs_donor *donor) {
    cs_hdf5_close(donor->file);
    cs_model_free(&donor->model);
}

int cs_donor_shape(const cs_donor *donor, const char *name, int64_t shape[CS_HDF5_MAX_RANK]) {
    if (donor->file >= 0)
        return cs_hdf5_shape(donor->file, cs_name_of("weights/%s", name).text, shape);
    const cs_parameter *parameter = cs_definition_find(&donor->model.definition, name);
    for (int axis = 0; parameter && axis < parameter->rank; axis++)
        shape[axis] = parameter->shape[axis];
    return parameter ? parameter->rank : -1;
}

bool cs_donor_read(const cs_donor *donor, const char *name, size_t count, float *values) {
    if (donor->file >= 0)
        return cs_hdf5_read(donor->file, cs_name_of("weights/%s", name).text, H5T_NATIVE_FLOAT,
                            (int64_t)count, values) &&
               cs_all_finite(values, count);
    const cs_parameter *parameter = cs_definition_find(&donor->model.definition, name);
    memcpy(values, donor->model.parameters + parameter->offset, count * sizeof *values);
    return true;
}
