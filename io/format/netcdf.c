#include "io/format/netcdf.h"

#include "core/base/memory.h"
#include "io/field/limits.h"
#include "io/file/netcdf_path.h"
#include "io/format/hdf5_array.h"
#include "io/format/hdf5_filters.h"
#include "io/format/netcdf_classic.h"

#include <netcdf.h>
#include <stdlib.h>
#include <string.h>

// The description of a classic file.
typedef struct {
    int64_t record_bytes; // from one record to the next
    int64_t offsets[];    // of each variable
} classic_places;

bool cs_netcdf_is_classic(const cs_store *store) {
    return cs_store_has_signature(store, 0, "CDF\1") || cs_store_has_signature(store, 0, "CDF\2") ||
           cs_store_has_signature(store, 0, "CDF\5");
}

static bool recognises(const cs_store *store) {
    if (cs_netcdf_is_classic(store))
        return true;
    // HDF5 may start after a user block of 512 bytes times a power of 2.
    for (int64_t offset = 0; offset < store->size && offset <= 1 << 20; offset = offset ? 2 * offset : 512)
        if (cs_store_has_signature(store, offset, "\211HDF\r\n\032\n"))
            return true;
    return false;
}

bool cs_netcdf_open_hdf5(cs_store *store, cs_error *error) {
    if (store->hdf5 >= 0 || cs_netcdf_is_classic(store))
        return true;
    cs_hdf5_lock();
    cs_hdf5_lend_codecs();
    cs_hdf5_unlock();
    return (store->hdf5 = cs_hdf5_open(store->path, error)) >= 0;
}

static bool attribute(const cs_header *header, int variable, const char *name, cs_attribute_value *value) {
    const int group = variable == CS_GLOBAL ? header->store->netcdf : header->variables[variable].group,
              id = variable == CS_GLOBAL ? NC_GLOBAL : header->variables[variable].id;
    nc_type type;
    size_t length;
    if (nc_inq_att(group, id, name, &type, &length) != NC_NOERR)
        return false;
    char *text;
    if (type == NC_STRING) {
        if (length == 1 && nc_get_att_string(group, id, name, &text) == NC_NOERR) {
            snprintf(value->text, sizeof value->text, "%s", text ? text : "");
            nc_free_string(1, &text);
        }
    } else if (type == NC_CHAR) {
        text = cs_alloc(length + 1, 1);
        if (nc_get_att_text(group, id, name, text) == NC_NOERR)
            snprintf(value->text, sizeof value->text, "%s", text);
        free(text);
    } else if (length > CS_ATTRIBUTE_NUMBERS ||
               nc_get_att_double(group, id, name, value->numbers.values) == NC_NOERR) {
        value->numbers.count = (int)CS_MIN(length, CS_ATTRIBUTE_NUMBERS + 1);
        value->numbers.floating = type == NC_FLOAT || type == NC_DOUBLE;
    }
    return true;
}

// In NetCDF-4, bytes have a mark only where the file was filled with it, as they may well use their whole
// range.
static double unwritten(const cs_header *header, int variable) {
    static const double DEFAULTS[] = {
        NC_FILL_BYTE, NC_FILL_UBYTE, NC_FILL_SHORT,         NC_FILL_USHORT,
        NC_FILL_INT,  NC_FILL_UINT,  (double)NC_FILL_INT64, (double)NC_FILL_UINT64,
        NAN,          NC_FILL_FLOAT, NC_FILL_DOUBLE};
    const cs_element element = header->variables[variable].element;
    if (header->store->hdf5 < 0)
        return DEFAULTS[element];
    hid_t dataset = H5Dopen2(header->store->hdf5, header->variables[variable].path, H5P_DEFAULT);
    double fill = cs_hdf5_fill_property(dataset);
    cs_hdf5_close(dataset);
    return isnan(fill) && cs_element_size(element) > 1 ? DEFAULTS[element] : fill;
}

// The HDF5 within netCDF may lack a filter that ours has.
static bool read_numbers(const cs_header *header, int variable, int64_t count, double *values) {
    const cs_variable *entry = &header->variables[variable];
    return nc_get_var_double(entry->group, entry->id, values) == NC_NOERR ||
           (header->store->hdf5 >= 0 &&
            cs_hdf5_read(header->store->hdf5, entry->path, H5T_NATIVE_DOUBLE, count, values));
}

static bool read_text(const cs_header *header, int id, size_t index, char text[CS_ATTRIBUTE_SIZE]) {
    const cs_variable *variable = &header->variables[id];
    if (variable->holds == CS_TEXTS) {
        char *value;
        size_t at[CS_HDF5_MAX_RANK] = {0};
        for (int axis = variable->rank - 1; axis >= 0; index /= (size_t)variable->axes[axis--]->length)
            at[axis] = index % (size_t)variable->axes[axis]->length;
        if (nc_get_var1_string(variable->group, variable->id, at, &value) != NC_NOERR)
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
    return nc_get_vara_text(variable->group, variable->id, start + skipped, count + skipped, text) ==
           NC_NOERR;
}

static void set_type(cs_variable *variable, nc_type type) {
    static const nc_type TYPES[] = {NC_BYTE,  NC_UBYTE,  NC_SHORT, NC_USHORT, NC_INT,   NC_UINT,
                                    NC_INT64, NC_UINT64, NC_NAT,   NC_FLOAT,  NC_DOUBLE};
    variable->holds = type == NC_STRING ? CS_TEXTS : type == NC_CHAR ? CS_LETTERS : CS_OTHER_VALUES;
    if (type > NC_MAX_ATOMIC_TYPE && nc_inq_enum(variable->group, type, NULL, &type, NULL, NULL) != NC_NOERR)
        return;
    for (int element = 0; element < CS_COUNT(TYPES); element++) {
        if (TYPES[element] == type) {
            variable->holds = CS_NUMBERS;
            variable->element = (cs_element)element;
        }
    }
}

// A dimension's id is unique in the whole file.
static const cs_dimension *axis_of(cs_header *header, int group, int dimension) {
    for (int i = 0; i < header->axis_count; i++)
        if (header->axes[i]->id == dimension)
            return header->axes[i];
    char name[NC_MAX_NAME + 1];
    size_t length;
    if (nc_inq_dim(group, dimension, name, &length) != NC_NOERR)
        return NULL;
    cs_dimension *axis = cs_header_add_axis(header, name, length > INT64_MAX ? INT64_MAX : (int64_t)length);
    axis->id = dimension;
    return axis;
}

static bool list_variable(cs_header *header, int group, int id, const char *prefix) {
    char name[NC_MAX_NAME + 1];
    nc_type type;
    int rank, dimensions[CS_HDF5_MAX_RANK];
    if (nc_inq_var(group, id, name, &type, &rank, NULL, NULL) != NC_NOERR)
        return false;
    char *path = cs_format("%s%s", prefix, name);
    cs_variable *variable = cs_header_add_variable(header, path);
    const bool fits = rank <= CS_HDF5_MAX_RANK && strlen(path) < sizeof variable->path;
    free(path);
    variable->group = group;
    variable->id = id;
    variable->holds = CS_OTHER_VALUES;
    if (!fits)
        return true;
    set_type(variable, type);
    if (nc_inq_vardimid(group, id, dimensions) != NC_NOERR)
        return false;
    for (; variable->rank < rank; variable->rank++)
        if (!(variable->axes[variable->rank] = axis_of(header, group, dimensions[variable->rank])))
            return false;
    return true;
}

static bool list_group(cs_header *header, int group, const char *prefix, int depth) {
    int variables, count = 0;
    bool ok = nc_inq_nvars(group, &variables) == NC_NOERR && nc_inq_grps(group, &count, NULL) == NC_NOERR;
    for (int id = 0; ok && id < variables; id++)
        ok = list_variable(header, group, id, prefix);
    int *groups = cs_alloc((size_t)count + 1, sizeof *groups);
    ok = ok && nc_inq_grps(group, NULL, groups) == NC_NOERR;
    for (int i = 0;
         ok && i < count && depth < CS_MAX_FOLDER_DEPTH && header->variable_count < CS_MAX_FILE_VARIABLES;
         i++) {
        char name[NC_MAX_NAME + 1] = "";
        ok = nc_inq_grpname(groups[i], name) == NC_NOERR;
        char *inner = cs_format("%s%s/", prefix, name);
        ok = ok && list_group(header, groups[i], inner, depth + 1);
        free(inner);
    }
    free(groups);
    return ok;
}

static bool open_library(cs_header *header, cs_error *error) {
    cs_store *store = header->store;
    int id, status = cs_netcdf_open(store->path, &id), format = 0;
    if (status != NC_NOERR && store->hdf5 >= 0 && !cs_hdf5_check_formats(store, error))
        return false;
    if (status != NC_NOERR)
        return cs_fail(error, "%s: it cannot be read as NetCDF (%s); copy it again or remove it", store->path,
                       nc_strerror(status));
    store->netcdf = id;
    nc_inq_format(id, &format);
    header->layout = store->hdf5 >= 0                   ? "NetCDF-4"
                     : format == NC_FORMAT_CLASSIC      ? "NetCDF classic"
                     : format == NC_FORMAT_64BIT_OFFSET ? "NetCDF 64-bit offset"
                                                        : "NetCDF CDF-5";
    return list_group(header, id, "", 0) ||
           cs_fail(error, "%s: its header is damaged; copy it again or remove it", store->path);
}

static bool list(cs_header *header, cs_error *error) {
    if (!cs_netcdf_open_hdf5(header->store, error))
        return false;
    if (header->store->hdf5 >= 0)
        return open_library(header, error);
    int64_t record_bytes, *offsets = cs_netcdf_classic_offsets(header->store, &record_bytes, error);
    const bool ok = offsets && open_library(header, error);
    if (ok) {
        const size_t bytes = (size_t)header->variable_count * sizeof *offsets;
        classic_places *places = header->description = cs_alloc(1, sizeof *places + bytes);
        places->record_bytes = record_bytes;
        memcpy(places->offsets, offsets, bytes);
    }
    free(offsets);
    return ok;
}

static bool is_record_variable(const cs_variable *variable) {
    int unlimited;
    return variable->rank > 0 && nc_inq_unlimdim(variable->group, &unlimited) == NC_NOERR &&
           variable->axes[0]->id == unlimited;
}

static bool is_horizontal(const cs_dimension *axis) {
    return axis->kind == CS_AXIS_LAT || axis->kind == CS_AXIS_LON || axis->kind == CS_AXIS_MESH;
}

static bool locate(const cs_header *header, int id, cs_array *array, cs_error *error) {
    const cs_variable *variable = &header->variables[id];
    const classic_places *places = header->description;
    if (!places) {
        cs_array found;
        const bool ok = cs_array_open_hdf5(&found, header->store, variable->path, error);
        // A variable may be shorter than an unlimited dimension, or have another name in HDF5.
        if (found.rank == array->rank &&
            (!ok || memcmp(found.shape, array->shape, (size_t)array->rank * sizeof *array->shape) == 0)) {
            *array = found;
            return ok;
        }
        array->codec = found.codec;
        cs_array_close(&found);
    }
    array->storage = CS_THROUGH_NETCDF;
    array->group = variable->group;
    array->variable = variable->id;
    const bool in_records = is_record_variable(variable);
    if (places && !(in_records && is_horizontal(variable->axes[0]))) {
        array->storage = CS_CONTIGUOUS;
        array->offset = places->offsets[id];
        array->record_bytes = in_records ? places->record_bytes : 0;
        array->swapped = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    }
    return true;
}

const cs_file_format cs_netcdf_format = {".h5 .hdf5 .he5 .nc .nc4 .nc3 .cdf .netcdf",
                                         "ncks -d",
                                         .needs_lock = true,
                                         recognises,
                                         list,
                                         locate,
                                         attribute,
                                         read_numbers,
                                         read_text,
                                         unwritten};
