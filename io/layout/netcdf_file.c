#include "io/layout/netcdf_file.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/field/limits.h"
#include "io/layout/hdf5_array.h"
#include "io/layout/netcdf_classic.h"

#include "io/file/netcdf_path.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

char *cs_netcdf_text(const cs_netcdf_file *file, int variable, const char *name,
                     char text[CS_ATTRIBUTE_SIZE]) {
    nc_type type;
    size_t length;
    text[0] = '\0';
    if (nc_inq_att(file->id, variable, name, &type, &length) != NC_NOERR)
        return text;
    char *value;
    if (type == NC_STRING && length == 1 && nc_get_att_string(file->id, variable, name, &value) == NC_NOERR) {
        snprintf(text, CS_ATTRIBUTE_SIZE, "%s", value ? value + strspn(value, " ") : "");
        nc_free_string(1, &value);
    } else if (type == NC_CHAR) {
        value = cs_alloc(length + 1, 1);
        if (nc_get_att_text(file->id, variable, name, value) == NC_NOERR)
            snprintf(text, CS_ATTRIBUTE_SIZE, "%s", value + strspn(value, " "));
        free(value);
    }
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

bool cs_netcdf_has(const cs_netcdf_file *file, int variable, const char *name) {
    return nc_inq_attid(file->id, variable, name, NULL) == NC_NOERR;
}

typedef struct {
    const cs_netcdf_file *file;
    int id;
} variable_handle;

static cs_attribute_numbers read_numbers(const void *owner, const char *name) {
    const variable_handle *variable = owner;
    cs_attribute_numbers numbers = {0};
    nc_type type;
    size_t length;
    if (nc_inq_att(variable->file->id, variable->id, name, &type, &length) != NC_NOERR || length == 0)
        return numbers;
    if (type == NC_CHAR || type == NC_STRING) {
        char text[CS_ATTRIBUTE_SIZE], *end;
        numbers.values[0] = strtod(cs_netcdf_text(variable->file, variable->id, name, text), &end);
        numbers.count = end > text;
        return numbers;
    }
    numbers.floating = type == NC_FLOAT || type == NC_DOUBLE;
    if (length > CS_MAX_MISSING_VALUES ||
        nc_get_att_double(variable->file->id, variable->id, name, numbers.values) == NC_NOERR)
        numbers.count = (int)CS_MIN(length, CS_MAX_MISSING_VALUES + 1);
    return numbers;
}

static bool element_of(const cs_netcdf_file *file, nc_type type, cs_element *element) {
    static const nc_type TYPES[] = {NC_BYTE,  NC_UBYTE,  NC_SHORT, NC_USHORT, NC_INT,   NC_UINT,
                                    NC_INT64, NC_UINT64, NC_NAT,   NC_FLOAT,  NC_DOUBLE};
    if (type > NC_MAX_ATOMIC_TYPE && nc_inq_enum(file->id, type, NULL, &type, NULL, NULL) != NC_NOERR)
        return false;
    for (*element = 0; *element < (cs_element)CS_COUNT(TYPES); ++*element)
        if (TYPES[*element] == type)
            return true;
    return false;
}

// In NetCDF-4, bytes have a mark only where the file was filled with it, as they may well use their whole
// range.
static double unwritten_value(const cs_netcdf_file *file, int id, cs_element element) {
    static const double DEFAULTS[] = {
        NC_FILL_BYTE, NC_FILL_UBYTE, NC_FILL_SHORT,         NC_FILL_USHORT,
        NC_FILL_INT,  NC_FILL_UINT,  (double)NC_FILL_INT64, (double)NC_FILL_UINT64,
        NAN,          NC_FILL_FLOAT, NC_FILL_DOUBLE};
    if (file->store->hdf5 < 0)
        return DEFAULTS[element];
    hid_t dataset = H5Dopen2(file->store->hdf5, file->variables[id].name, H5P_DEFAULT);
    double fill = cs_hdf5_fill_property(dataset);
    cs_hdf5_close(dataset);
    return isnan(fill) && cs_element_size(element) > 1 ? DEFAULTS[element] : fill;
}

static bool fail_no_numbers(const cs_netcdf_file *file, int id, cs_error *error) {
    return cs_fail(error, "%s: %s does not hold numbers; choose another variable", file->path,
                   file->variables[id].name);
}

bool cs_netcdf_encoding(const cs_netcdf_file *file, int variable, cs_encoding *encoding, cs_element *element,
                        cs_error *error) {
    char text[CS_ATTRIBUTE_SIZE];
    cs_encoded_variable encoded = {
        file->path, file->variables[variable].name,
        .is_unsigned = strcasecmp(cs_netcdf_text(file, variable, "_Unsigned", text), "true") == 0,
        .attribute = read_numbers, .owner = &(variable_handle){file, variable}};
    if (!element_of(file, file->variables[variable].type, &encoded.element))
        return fail_no_numbers(file, variable, error);
    encoded.unwritten = unwritten_value(file, variable, encoded.element);
    return cs_cf_encoding(&encoded, encoding, element, error);
}

double *cs_netcdf_values(const cs_netcdf_file *file, int variable, int64_t count, bool masked) {
    const cs_netcdf_variable *entry = &file->variables[variable];
    int rank;
    double stored = 1;
    cs_encoding encoding;
    cs_element element;
    for (int axis = 0; axis < entry->rank; axis++)
        stored *= (double)entry->axes[axis]->length;
    if (nc_inq_varndims(file->id, variable, &rank) != NC_NOERR || rank != entry->rank ||
        stored != (double)count || count > CS_MAX_FILE_STEPS ||
        !cs_netcdf_encoding(file, variable, &encoding, &element, &(cs_error){0}))
        return NULL;
    double *values = cs_alloc((size_t)count + 1, sizeof *values);
    // The HDF5 within netCDF may lack a filter that ours has.
    if (nc_get_var_double(file->id, variable, values) != NC_NOERR &&
        !(file->store->hdf5 >= 0 &&
          cs_hdf5_read(file->store->hdf5, entry->name, H5T_NATIVE_DOUBLE, count, values))) {
        free(values);
        return NULL;
    }
    for (int64_t i = 0; i < count; i++)
        values[i] =
            masked ? cs_decode_value(&encoding, values[i]) : values[i] * encoding.scale + encoding.offset;
    return values;
}

static bool read_variable(const cs_netcdf_file *file, int id, cs_netcdf_variable *variable) {
    int dimensions[CS_HDF5_MAX_RANK];
    variable->lat_axis = variable->lon_axis = -1;
    if (nc_inq_var(file->id, id, variable->name, &variable->type, &variable->rank, NULL, NULL) != NC_NOERR)
        return false;
    if (variable->rank > CS_HDF5_MAX_RANK)
        variable->rank = 0;
    else if (nc_inq_vardimid(file->id, id, dimensions) != NC_NOERR)
        return false;
    for (int axis = 0; axis < variable->rank; axis++) {
        for (int i = 0; i < file->axis_count; i++)
            if (file->axes[i].id == dimensions[axis])
                variable->axes[axis] = &file->axes[i];
        if (!variable->axes[axis])
            return false;
    }
    return true;
}

static bool read_metadata(cs_netcdf_file *file) {
    if (nc_inq_dimids(file->id, &file->axis_count, NULL, 0) != NC_NOERR ||
        nc_inq_nvars(file->id, &file->variable_count) != NC_NOERR)
        return false;
    file->axes = cs_alloc((size_t)file->axis_count + 1, sizeof *file->axes);
    file->variables = cs_alloc((size_t)file->variable_count + 1, sizeof *file->variables);
    int *ids = cs_alloc((size_t)file->axis_count + 1, sizeof *ids);
    bool ok = nc_inq_dimids(file->id, NULL, ids, 0) == NC_NOERR;
    for (int i = 0; ok && i < file->axis_count; i++) {
        size_t length = 0;
        cs_netcdf_axis *axis = &file->axes[i];
        ok = nc_inq_dim(file->id, ids[i], axis->name, &length) == NC_NOERR;
        axis->id = ids[i];
        axis->length = length > INT64_MAX ? INT64_MAX : (int64_t)length;
        axis->coordinate = -1;
    }
    free(ids);
    for (int id = 0; ok && id < file->variable_count; id++)
        ok = read_variable(file, id, &file->variables[id]);
    return ok;
}

bool cs_netcdf_file_open(cs_netcdf_file *file, cs_store *store, cs_error *error) {
    *file = (cs_netcdf_file){.path = store->path, .store = store};
    if (store->hdf5 < 0 && !(file->offsets = cs_netcdf_classic_offsets(store, &file->record_bytes, error)))
        return false;
    int status = cs_netcdf_open(store->path, &file->id), format = 0;
    if (status != NC_NOERR && store->hdf5 >= 0 && !cs_hdf5_check_formats(store, error))
        return false;
    if (status != NC_NOERR)
        return cs_fail(error, "%s: it cannot be read as NetCDF (%s); copy it again or remove it", store->path,
                       nc_strerror(status));
    store->netcdf = file->id;
    nc_inq_format(file->id, &format);
    file->format = store->hdf5 >= 0                   ? "NetCDF-4"
                   : format == NC_FORMAT_CLASSIC      ? "NetCDF classic"
                   : format == NC_FORMAT_64BIT_OFFSET ? "NetCDF 64-bit offset"
                                                      : "NetCDF CDF-5";
    return read_metadata(file) ||
           cs_fail(error, "%s: its header is damaged; copy it again or remove it", file->path);
}

void cs_netcdf_free(cs_netcdf_file *file) {
    free(file->axes);
    free(file->variables);
    free(file->offsets);
}

bool cs_netcdf_fail_to_read(const cs_netcdf_file *file, int id, cs_error *error) {
    // Locating it tells of a filter that is lacking.
    cs_array array = {0};
    bool explained = file->store->hdf5 >= 0 &&
                     !cs_array_open_hdf5(&array, file->store, file->variables[id].name, error) &&
                     array.rank > 0;
    cs_array_close(&array);
    return !explained && cs_fail(error, "%s: the values of %s cannot be read; write the file again with them",
                                 file->path, file->variables[id].name);
}

bool cs_netcdf_text_value(const cs_netcdf_file *file, int id, size_t index, char text[CS_ATTRIBUTE_SIZE]) {
    const cs_netcdf_variable *variable = &file->variables[id];
    memset(text, 0, CS_ATTRIBUTE_SIZE);
    if (variable->type == NC_STRING) {
        char *value;
        size_t at[NC_MAX_VAR_DIMS] = {0};
        for (int axis = variable->rank - 1; axis >= 0; index /= (size_t)variable->axes[axis--]->length)
            at[axis] = index % (size_t)variable->axes[axis]->length;
        if (nc_get_var1_string(file->id, id, at, &value) != NC_NOERR)
            return false;
        snprintf(text, CS_ATTRIBUTE_SIZE, "%s", value ? value : "");
        nc_free_string(1, &value);
        return true;
    }
    if (variable->rank < 1 || variable->rank > 2 ||
        variable->axes[variable->rank - 1]->length >= CS_ATTRIBUTE_SIZE)
        return true;
    size_t start[] = {index, 0}, count[] = {1, (size_t)variable->axes[variable->rank - 1]->length};
    int skipped = 2 - variable->rank;
    return nc_get_vara_text(file->id, id, start + skipped, count + skipped, text) == NC_NOERR;
}

static bool is_record_variable(const cs_netcdf_file *file, const cs_netcdf_variable *variable) {
    int unlimited;
    return variable->rank > 0 && nc_inq_unlimdim(file->id, &unlimited) == NC_NOERR &&
           variable->axes[0]->id == unlimited;
}

// A variable may be shorter than an unlimited dimension, or have another name in HDF5.
static bool same_shape(const cs_netcdf_variable *variable, const cs_array *array) {
    bool same = array->rank == variable->rank;
    for (int axis = 0; same && axis < variable->rank; axis++)
        same = array->shape[axis] == variable->axes[axis]->length;
    return same;
}

bool cs_netcdf_locate(const cs_netcdf_file *file, int id, cs_array *array, cs_error *error) {
    const cs_netcdf_variable *variable = &file->variables[id];
    cs_codec codec = CS_CODEC_NONE;
    if (!file->offsets) {
        bool ok = cs_array_open_hdf5(array, file->store, variable->name, error);
        if (same_shape(variable, array) || (!ok && array->rank == variable->rank))
            return ok;
        codec = array->codec;
        cs_array_close(array);
    }
    *array = (cs_array){.store = file->store,
                        .rank = variable->rank,
                        .storage = CS_THROUGH_NETCDF,
                        .codec = codec,
                        .variable = id};
    snprintf(array->name, sizeof array->name, "%s", variable->name);
    for (int axis = 0; axis < variable->rank; axis++)
        array->shape[axis] = variable->axes[axis]->length;
    if (!element_of(file, variable->type, &array->element))
        return fail_no_numbers(file, id, error);
    bool in_records = is_record_variable(file, variable);
    if (file->offsets && !(in_records && CS_MIN(variable->lat_axis, variable->lon_axis) == 0)) {
        array->storage = CS_CONTIGUOUS;
        array->offset = file->offsets[id];
        array->record_bytes = in_records ? file->record_bytes : 0;
        array->swapped = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    }
    return true;
}
