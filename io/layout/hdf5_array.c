#include "io/layout/hdf5_array.h"

#include <math.h>
#include <string.h>

// HDF5 1.10 walks all chunks to find the address of one.
enum { FEW_CHUNKS = 256 };

static bool is_ieee(hid_t type, size_t size) {
    size_t sign, exponent_at, exponent_bits, mantissa_at, mantissa_bits;
    return H5Tget_fields(type, &sign, &exponent_at, &exponent_bits, &mantissa_at, &mantissa_bits) >= 0 &&
           mantissa_bits == (size == 2   ? 10U
                             : size == 4 ? 23U
                                         : 52U);
}

// False for a type that HDF5 has to convert.
static bool classify_type(cs_array *array) {
    hid_t type = array->type;
    H5T_class_t kind = H5Tget_class(type);
    size_t size = H5Tget_size(type);
    int power = size == 1 ? 0 : size == 2 ? 1 : size == 4 ? 2 : size == 8 ? 3 : -1;
    if (power < 0 || H5Tget_precision(type) != 8 * size)
        return false;
    array->swapped = size > 1 && H5Tget_order(type) != H5Tget_order(H5T_NATIVE_INT);
    if (kind == H5T_INTEGER || kind == H5T_ENUM)
        array->element = (cs_element)(CS_ELEMENT_INT8 + 2 * power + (H5Tget_sign(type) == H5T_SGN_NONE));
    else if (power > 0 && is_ieee(type, size))
        array->element = (cs_element)(CS_ELEMENT_FLOAT16 + power - 1);
    else
        return false;
    return true;
}

static bool classify_filters(cs_array *array, hid_t creation, cs_error *error) {
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char name[64] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (filter == H5Z_FILTER_SHUFFLE && i == 0)
            array->shuffled = true;
        else if (filter == H5Z_FILTER_DEFLATE && !array->deflated)
            array->deflated = true;
        else if (H5Zfilter_avail(filter) > 0)
            array->storage = CS_THROUGH_HDF5;
        else
            return cs_fail(error,
                           "%s: %s is compressed with filter %d (%.63s), which this HDF5 lacks; set "
                           "HDF5_PLUGIN_PATH, or save it with gzip",
                           array->store->path, array->name, (int)filter, name);
    }
    return true;
}

static bool has_user_block(hid_t file) {
    hid_t creation = H5Fget_create_plist(file);
    hsize_t size = 1;
    H5Pget_userblock(creation, &size);
    cs_hdf5_close(creation);
    return size > 0;
}

// False where a link leads into another file, to which offsets would then belong.
static bool lies_in_store(const cs_array *array) {
    char name[4096];
    ssize_t length = H5Fget_name(array->dataset, name, sizeof name);
    return length > 0 && strcmp(name, array->store->path) == 0;
}

static bool locate(cs_array *array, hid_t creation, cs_error *error) {
    array->storage = CS_THROUGH_HDF5;
    hsize_t chunk[H5S_MAX_RANK];
    if (H5Pget_layout(creation) == H5D_CHUNKED &&
        H5Pget_chunk(creation, H5S_MAX_RANK, chunk) == array->rank) {
        double chunks = 1;
        for (int axis = 0; axis < array->rank; axis++) {
            array->chunk[axis] = chunk[axis] > 0 ? (int64_t)chunk[axis] : 1;
            chunks *= ceil((double)array->shape[axis] / (double)array->chunk[axis]);
        }
        array->few_chunks =
            chunks <= FEW_CHUNKS && !has_user_block(array->store->hdf5) && lies_in_store(array);
        array->storage = CS_CHUNKED;
        return classify_filters(array, creation, error);
    }
    haddr_t offset = H5Dget_storage_size(array->dataset) > 0 ? H5Dget_offset(array->dataset) : HADDR_UNDEF;
    if (offset < (haddr_t)array->store->size && H5Pget_external_count(creation) == 0 &&
        lies_in_store(array)) {
        array->storage = CS_CONTIGUOUS;
        array->offset = (int64_t)offset;
    }
    return true;
}

static bool inspect(cs_array *array, cs_error *error) {
    const char *path = array->store->path;
    array->dataset = H5Dopen2(array->store->hdf5, array->name, H5P_DEFAULT);
    array->rank = array->dataset >= 0 ? cs_hdf5_shape(array->dataset, ".", array->shape) : -1;
    if (array->rank < 0)
        return cs_fail(error, "%s: it has no readable dataset %s; copy it again or remove it", path,
                       array->name);
    array->type = H5Dget_type(array->dataset);
    H5T_class_t kind = H5Tget_class(array->type);
    if (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM)
        return cs_fail(error, "%s: %s does not hold numbers; save it as integers or floats", path,
                       array->name);
    hid_t creation = H5Dget_create_plist(array->dataset);
    bool ok = locate(array, creation, error);
    cs_hdf5_close(creation);
    if (!classify_type(array)) {
        cs_hdf5_close(array->type);
        array->type = H5Tcopy(H5T_NATIVE_DOUBLE);
        array->element = CS_ELEMENT_FLOAT64;
        array->swapped = false;
        array->storage = CS_THROUGH_HDF5;
    }
    return ok;
}

bool cs_array_open_hdf5(cs_array *array, const cs_store *store, const char *name, cs_error *error) {
    *array = (cs_array){.store = store};
    snprintf(array->name, sizeof array->name, "%s", name);
    cs_hdf5_lock();
    bool ok = inspect(array, error);
    cs_hdf5_unlock();
    return ok;
}
