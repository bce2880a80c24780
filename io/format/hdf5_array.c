#include "io/format/hdf5_array.h"

#include "core/base/numeric.h"
#include "io/format/hdf5_filters.h"
#include "io/format/hdf5_sources.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// HDF5 1.10 walks all chunks to find the address of one.
enum { FEW_CHUNKS = 256 };

// Whether `type` is `standard` in either byte order. It closes `standard`.
static bool is_like(hid_t type, hid_t standard, bool *swapped) {
    bool like = false;
    for (H5T_order_t order = H5T_ORDER_LE; !like && order <= H5T_ORDER_BE; order++) {
        like = H5Tset_order(standard, order) >= 0 && H5Tequal(type, standard) > 0;
        *swapped = H5Tget_size(type) > 1 && order != H5Tget_order(H5T_NATIVE_INT);
    }
    cs_hdf5_close(standard);
    return like;
}

// False for a type that HDF5 has to convert.
static bool classify_type(cs_array *array) {
    const hid_t standards[] = {H5T_STD_I8LE,   H5T_STD_U8LE,  H5T_STD_I16LE,
                               H5T_STD_U16LE,  H5T_STD_I32LE, H5T_STD_U32LE,
                               H5T_STD_I64LE,  H5T_STD_U64LE, -1,
                               H5T_IEEE_F32LE, H5T_IEEE_F64LE};
    hid_t type = H5Tget_class(array->type) == H5T_ENUM ? H5Tget_super(array->type) : H5Tcopy(array->type);
    bool known = false;
    for (int i = 0; !known && i < CS_COUNT(standards); i++) {
        array->element = (cs_element)i;
        known = is_like(type, i == CS_ELEMENT_FLOAT16 ? cs_hdf5_float16_type() : H5Tcopy(standards[i]),
                        &array->swapped);
    }
    cs_hdf5_close(type);
    return known;
}

static bool classify_filters(cs_array *array, hid_t creation, cs_error *error) {
    unsigned options = 0;
    // The one option there is leaves the chunks at the edges unfiltered.
    if (H5Pget_chunk_opts(creation, &options) < 0 || options)
        array->storage = CS_THROUGH_HDF5;
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char name[64] = "";
        unsigned width = 0;
        H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, &(size_t){1}, &width, sizeof name, name, NULL);
        cs_codec codec = cs_codec_of_filter(filter);
        if (filter == H5Z_FILTER_SHUFFLE && i == 0 && width == H5Tget_size(array->type))
            array->shuffled = true;
        else if (cs_codec_is_built(codec) && !array->codec)
            array->codec = codec;
        else if (H5Zfilter_avail(filter) > 0)
            array->storage = CS_THROUGH_HDF5;
        else if (codec)
            return cs_fail(error,
                           "%s: %s is compressed with %s, which this climseg was built without; build it "
                           "with that library, or save the file with gzip",
                           array->store->path, array->name, cs_codec_name(codec));
        else
            return cs_fail(error,
                           "%s: %s is compressed with filter %d (%.63s), which this HDF5 lacks; set "
                           "HDF5_PLUGIN_PATH, or save it with gzip",
                           array->store->path, array->name, (int)filter, name);
    }
    return true;
}

// HDF5 gives other chunks' addresses where such an axis is the only one that can grow.
static bool inner_axis_is_unlimited(const cs_array *array) {
    hsize_t most[H5S_MAX_RANK];
    hid_t space = H5Dget_space(array->dataset);
    bool unlimited = H5Sget_simple_extent_dims(space, NULL, most) != array->rank;
    for (int axis = 1; !unlimited && axis < array->rank; axis++)
        unlimited = most[axis] == H5S_UNLIMITED;
    cs_hdf5_close(space);
    return unlimited;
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
        array->few_chunks = chunks <= FEW_CHUNKS && !has_user_block(array->store->hdf5) &&
                            lies_in_store(array) && !inner_axis_is_unlimited(array);
        array->storage = CS_CHUNKED;
        return classify_filters(array, creation, error);
    }
    if (H5Pget_layout(creation) != H5D_CONTIGUOUS || H5Pget_external_count(creation) != 0)
        return cs_hdf5_find_sources(array->dataset, array->store, array->name, error);
    haddr_t offset = H5Dget_storage_size(array->dataset) > 0 ? H5Dget_offset(array->dataset) : HADDR_UNDEF;
    if (offset < (haddr_t)array->store->size && lies_in_store(array)) {
        array->storage = CS_CONTIGUOUS;
        array->offset = (int64_t)offset;
    }
    return true;
}

static herr_t note_unknown_version(unsigned depth, const H5E_error2_t *entry, void *found) {
    (void)depth;
    *(bool *)found |=
        entry->desc && strstr(entry->desc, "bad version number for") && strstr(entry->desc, " message");
    return 0;
}

// Object headers have checksums in the newer formats, so an unknown version within one is no damage.
static bool check_format(const cs_store *store, const char *name, cs_error *error) {
    hid_t object = H5Oopen(store->hdf5, name, H5P_DEFAULT);
    bool newer = false;
    if (object < 0)
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, note_unknown_version, &newer);
    cs_hdf5_close(object);
    return !newer || cs_fail(error,
                             "%s: %s is in a newer format than HDF5 %d.%d reads; build climseg with a later "
                             "HDF5, or write the file in an older format (in h5py, libver='v110')",
                             store->path, name, H5_VERS_MAJOR, H5_VERS_MINOR);
}

bool cs_hdf5_check_formats(const cs_store *store, cs_error *error) {
    char name[256];
    bool ok = true;
    for (hsize_t i = 0; ok && H5Lget_name_by_idx(store->hdf5, ".", H5_INDEX_NAME, H5_ITER_INC, i, name,
                                                 sizeof name, H5P_DEFAULT) >= 0;
         i++)
        ok = check_format(store, name, error);
    return ok;
}

static bool fail_to_open(const cs_store *store, const char *name, cs_error *error) {
    if (!check_format(store, name, error))
        return false;
    H5L_info_t link;
    if (H5Lget_info(store->hdf5, name, &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_EXTERNAL)
        return cs_fail(error, "%s: %s is a link to another file, which cannot be read; " CS_KEEP_TOGETHER,
                       store->path, name);
    return cs_fail(error, "%s: it has no readable dataset %s; copy it again or remove it", store->path, name);
}

static bool inspect(cs_array *array, cs_error *error) {
    const char *path = array->store->path;
    array->dataset = H5Dopen2(array->store->hdf5, array->name, H5P_DEFAULT);
    array->rank = array->dataset >= 0 ? cs_hdf5_shape(array->dataset, ".", array->shape) : -1;
    if (array->rank < 0)
        return fail_to_open(array->store, array->name, error);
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

double cs_hdf5_fill_property(hid_t dataset) {
    hid_t creation = H5Dget_create_plist(dataset);
    H5D_fill_value_t kind;
    double fill = 0;
    bool given = H5Pfill_value_defined(creation, &kind) >= 0 && kind == H5D_FILL_VALUE_USER_DEFINED &&
                 H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &fill) >= 0;
    cs_hdf5_close(creation);
    return given && fill != 0 ? fill : NAN;
}

static cs_attribute_numbers read_numbers(const void *owner, const char *name) {
    const cs_array *array = owner;
    cs_attribute_numbers numbers = {0};
    if (H5Aexists(array->dataset, name) <= 0)
        return numbers;
    hid_t attribute = H5Aopen(array->dataset, name, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    numbers.floating = H5Tget_class(type) == H5T_FLOAT;
    numbers.count = (int)CS_MAX(0, CS_MIN(H5Sget_simple_extent_npoints(space), CS_MAX_MISSING_VALUES + 1));
    if (numbers.count <= CS_MAX_MISSING_VALUES && H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers.values) < 0)
        numbers.count = 0;
    cs_hdf5_close(space);
    cs_hdf5_close(type);
    cs_hdf5_close(attribute);
    return numbers;
}

bool cs_hdf5_encoding(cs_array *array, cs_encoding *encoding, cs_error *error) {
    cs_hdf5_lock();
    char *sign = cs_hdf5_read_text_attribute(array->dataset, ".", "_Unsigned");
    cs_encoded_variable variable = {array->store->path,
                                    array->name,
                                    array->element,
                                    sign && strcasecmp(sign, "true") == 0,
                                    cs_hdf5_fill_property(array->dataset),
                                    read_numbers,
                                    array};
    bool ok = cs_cf_encoding(&variable, encoding, &array->element, error);
    cs_hdf5_unlock();
    free(sign);
    return ok;
}
