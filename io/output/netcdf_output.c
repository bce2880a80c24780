#include "io/output/netcdf_output.h"

#include "config.h"
#include "core/base/memory.h"
#include "io/file/netcdf_path.h"

#include <errno.h>
#include <netcdf.h>
#include <stdlib.h>
#include <string.h>

const cs_attribute cs_latitude_attributes[] = {
    {"standard_name", "latitude"}, {"units", "degrees_north"}, {"axis", "Y"}, {0}};
const cs_attribute cs_longitude_attributes[] = {
    {"standard_name", "longitude"}, {"units", "degrees_east"}, {"axis", "X"}, {0}};

bool cs_netcdf_has_failed(const cs_netcdf_output *out) {
    return out->status != NC_NOERR || out->cause;
}

void cs_netcdf_note(cs_netcdf_output *out, int status) {
    if (!cs_netcdf_has_failed(out) && status != NC_NOERR) {
        out->status = status;
        out->cause = errno;
    }
}

bool cs_netcdf_check(const cs_netcdf_output *out, const char *path, cs_error *error) {
    // A cause without a status comes from the driver.
    return !cs_netcdf_has_failed(out) ||
           cs_netcdf_fail_to_write(path, out->status ? out->status : out->cause, out->cause, error);
}

void cs_netcdf_put_texts(cs_netcdf_output *out, int variable, const cs_attribute *attributes) {
    for (; attributes->name; attributes++)
        cs_netcdf_note(out, nc_put_att_text(out->id, variable, attributes->name, strlen(attributes->value),
                                            attributes->value));
}

void cs_netcdf_put_identity(cs_netcdf_output *out, const char *format, int version) {
    cs_netcdf_put_texts(out, NC_GLOBAL,
                        (cs_attribute[]){{"Conventions", "CF-1.8"},
                                         {"source", PACKAGE_STRING},
                                         {"history", "written by " PACKAGE_STRING},
                                         {"format", format},
                                         {0}});
    cs_netcdf_note(out, nc_put_att_int(out->id, NC_GLOBAL, "format_version", NC_INT, 1, &version));
}

static int *count_from(int first, int count) {
    int *values = cs_alloc(count, sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = first + i;
    return values;
}

void cs_netcdf_put_flags(cs_netcdf_output *out, int variable, int first, int count,
                         const char *(*meaning)(int)) {
    int *values = count_from(first, count);
    char *meanings = cs_copy_text("");
    for (int i = 0; i < count; i++)
        cs_append(&meanings, "%s%s", i ? " " : "", meaning(first + i));
    cs_netcdf_note(out, nc_put_att_int(out->id, variable, "flag_values", NC_BYTE, count, values));
    cs_netcdf_put_texts(out, variable, (cs_attribute[]){{"flag_meanings", meanings}, {0}});
    free(meanings);
    free(values);
}

int cs_netcdf_define_axis(cs_netcdf_output *out, const char *name, size_t size, int type,
                          const cs_attribute *attributes, int *dimension) {
    int variable = -1;
    cs_netcdf_note(out, nc_def_dim(out->id, name, size, dimension));
    if (attributes) {
        cs_netcdf_note(out, nc_def_var(out->id, name, type, 1, dimension, &variable));
        cs_netcdf_put_texts(out, variable, attributes);
    }
    return variable;
}

int cs_netcdf_define_kinds(cs_netcdf_output *out, const char *name, int first, int count,
                           const char *(*meaning)(int)) {
    int dimension = -1, *values = count_from(first, count);
    const int variable = cs_netcdf_define_axis(out, name, count, NC_BYTE,
                                               (cs_attribute[]){{"long_name", name}, {0}}, &dimension);
    cs_netcdf_put_flags(out, variable, first, count, meaning);
    cs_netcdf_note(out, nc_put_var_int(out->id, variable, values));
    free(values);
    return dimension;
}
