#include "io/format/array.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/field/scaling.h"
#include "io/file/files.h"

#include <errno.h>
#include <netcdf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double MAX_TILE_BYTES = 4294967296.0; // HDF5's own limit on a chunk
static const size_t UNCHECKED_BYTES = (size_t)64 << 20, PIECE = (size_t)1 << 30;

static bool fail_damaged(const cs_array *array, const char *what, cs_error *error) {
    if (cs_errno_may_pass(errno))
        return cs_fail(error, "%s: cannot read %s: %s; check the file system", array->store->path,
                       array->name, strerror(errno));
    return cs_fail(error, "%s: %s %s; copy the file again or remove it", array->store->path, array->name,
                   what);
}

static bool reserve(const cs_array *array, char **buffer, size_t *capacity, size_t bytes, cs_error *error) {
    if (bytes <= *capacity)
        return true;
    if (bytes > UNCHECKED_BYTES &&
        !cs_memory_fits((double)bytes, 1, "one chunk", "save it in smaller chunks with nccopy -c or h5repack",
                        error)) {
        cs_error_prefix(error, "%s", array->store->path);
        return false;
    }
    free(*buffer);
    *buffer = cs_alloc_buffer(bytes);
    *capacity = bytes;
    return true;
}

bool cs_tile_reserve(const cs_array *array, cs_tile *tile, size_t bytes, cs_error *error) {
    return reserve(array, &tile->values, &tile->values_capacity, bytes, error);
}

static void swap_buffers(cs_tile *tile) {
    cs_tile old = *tile;
    tile->values = old.spare;
    tile->values_capacity = old.spare_capacity;
    tile->spare = old.values;
    tile->spare_capacity = old.values_capacity;
}

static ssize_t read_piece(const cs_store *store, char *to, size_t bytes, int64_t offset) {
    if (store->parallel == MPI_FILE_NULL)
        return pread(store->descriptor, to, bytes, offset);
    MPI_Status status;
    int count;
    if (MPI_File_read_at(store->parallel, offset, to, (int)bytes, MPI_BYTE, &status) != MPI_SUCCESS ||
        MPI_Get_count(&status, MPI_BYTE, &count) != MPI_SUCCESS) {
        errno = EIO;
        return -1;
    }
    return count;
}

static bool read_bytes(const cs_array *array, char *to, size_t bytes, int64_t offset, cs_error *error) {
    for (size_t done = 0; done < bytes;) {
        ssize_t count =
            read_piece(array->store, to + done, CS_MIN(bytes - done, PIECE), offset + (int64_t)done);
        if (count == 0)
            return fail_damaged(array, "is cut short", error);
        if (count < 0 && errno != EINTR)
            return fail_damaged(array, "cannot be read", error);
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static bool fetch_run(const cs_array *array, cs_tile *tile, size_t bytes, cs_error *error) {
    // Unsigned, since a damaged header may claim any shape; the read then fails.
    uint64_t offset = (uint64_t)array->offset, stride = (uint64_t)cs_element_size(array->element);
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        offset += (uint64_t)tile->start[axis] *
                  (axis == 0 && array->record_bytes ? (uint64_t)array->record_bytes : stride);
        stride *= (uint64_t)array->shape[axis];
    }
    tile->bytes_read += (int64_t)bytes;
    return read_bytes(array, tile->values, bytes, (int64_t)CS_MIN(offset, (uint64_t)array->store->size),
                      error);
}

static bool fetch_through_library(const cs_array *array, cs_tile *tile, cs_error *error) {
    hsize_t start[CS_HDF5_MAX_RANK], count[CS_HDF5_MAX_RANK];
    size_t netcdf_start[CS_HDF5_MAX_RANK], netcdf_count[CS_HDF5_MAX_RANK];
    int64_t bytes = cs_element_size(array->element);
    for (int axis = 0; axis < array->rank; axis++) {
        tile->count[axis] = CS_MIN(tile->count[axis], array->shape[axis] - tile->start[axis]);
        netcdf_start[axis] = start[axis] = (hsize_t)tile->start[axis];
        netcdf_count[axis] = count[axis] = (hsize_t)tile->count[axis];
        bytes *= tile->count[axis];
    }
    tile->bytes_read += bytes;
    bool ok;
    cs_hdf5_lock();
    if (array->storage == CS_THROUGH_NETCDF) {
        ok = nc_get_vara(array->group, array->variable, netcdf_start, netcdf_count, tile->values) == NC_NOERR;
    } else {
        hid_t stored = H5Dget_space(array->dataset), box = H5Screate_simple(array->rank, count, NULL);
        ok = H5Sselect_hyperslab(stored, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
             H5Dread(array->dataset, array->type, box, stored, H5P_DEFAULT, tile->values) >= 0;
        cs_hdf5_close(box);
        cs_hdf5_close(stored);
    }
    cs_hdf5_unlock();
    if (!ok && array->codec > CS_CODEC_DEFLATE && array->storage == CS_THROUGH_NETCDF)
        return cs_fail(error,
                       "%s: %s is shorter than its dimensions, so netCDF has to read it, which lacks %s; set "
                       "HDF5_PLUGIN_PATH, or save it with gzip",
                       array->store->path, array->name, cs_codec_name(array->codec));
    return ok || fail_damaged(array, "is damaged", error);
}

CS_READER_LOOP static void unshuffle(const uint8_t *from, size_t count, int size, uint8_t *to) {
    if (size == 4) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            to[4 * i] = from[i];
            to[4 * i + 1] = from[count + i];
            to[4 * i + 2] = from[2 * count + i];
            to[4 * i + 3] = from[3 * count + i];
        }
        return;
    }
    for (int byte = 0; byte < size; byte++)
        for (size_t i = 0; i < count; i++)
            to[i * size + byte] = from[byte * count + i];
}

static herr_t read_stored_chunk(hid_t dataset, const hsize_t *start, uint32_t *skipped_filters, void *bytes,
                                size_t room) {
#if H5_VERS_MAJOR >= 2
    const size_t given = room;
    return H5Dread_chunk2(dataset, H5P_DEFAULT, start, skipped_filters, bytes, &room) < 0 || room > given ? -1
                                                                                                          : 0;
#else
    (void)room;
    return H5Dread_chunk(dataset, H5P_DEFAULT, start, skipped_filters, bytes);
#endif
}

// Leaves the chunk as stored in tile->values. `stored` is 0 for one that is left to the library.
static bool read_chunk(const cs_array *array, cs_tile *tile, size_t *stored, uint32_t *skipped_filters,
                       cs_error *error) {
    hsize_t start[CS_HDF5_MAX_RANK], size = 0;
    for (int axis = 0; axis < array->rank; axis++)
        start[axis] = (hsize_t)tile->start[axis];
    haddr_t address = HADDR_UNDEF;
    cs_hdf5_lock();
    herr_t found = array->few_chunks
                       ? H5Dget_chunk_info_by_coord(array->dataset, start, skipped_filters, &address, &size)
                       : H5Dget_chunk_storage_size(array->dataset, start, &size);
    *stored = found >= 0 ? size : 0;
    bool ok = reserve(array, &tile->values, &tile->values_capacity, *stored, error);
    // HDF5 may give a size even for a chunk that was never written.
    if (ok && *stored && !array->few_chunks &&
        read_stored_chunk(array->dataset, start, skipped_filters, tile->values, *stored) < 0)
        *stored = 0;
    cs_hdf5_unlock();
    tile->bytes_read += (int64_t)*stored;
    if (ok && *stored && array->few_chunks)
        ok = read_bytes(array, tile->values, *stored, (int64_t)CS_MIN(address, (haddr_t)array->store->size),
                        error);
    return ok;
}

bool cs_tile_unpack(const cs_array *array, cs_tile *tile, size_t stored, size_t bytes, cs_error *error) {
    if (!array->codec && stored != bytes)
        return fail_damaged(array, "has a chunk of the wrong size", error);
    if ((array->codec || array->shuffled) &&
        !reserve(array, &tile->spare, &tile->spare_capacity, bytes, error))
        return false;
    if (array->codec) {
        if (!cs_decompress(&tile->decompressor, array->codec, tile->values, stored, tile->spare, bytes))
            return fail_damaged(array, "has a damaged chunk", error);
        swap_buffers(tile);
    }
    if (array->shuffled) {
        int size = cs_element_size(array->element);
        unshuffle((uint8_t *)tile->values, bytes / size, size, (uint8_t *)tile->spare);
        swap_buffers(tile);
    }
    return true;
}

static bool fetch_chunk(const cs_array *array, cs_tile *tile, size_t bytes, cs_error *error) {
    size_t stored;
    uint32_t skipped_filters = 0;
    if (!read_chunk(array, tile, &stored, &skipped_filters, error))
        return false;
    if (stored == 0 || skipped_filters || (!array->codec && stored != bytes))
        return fetch_through_library(array, tile, error);
    return cs_tile_unpack(array, tile, stored, bytes, error);
}

CS_READER_LOOP static void swap_bytes(void *values, size_t count, int size) {
    size_t twos = size == 2 ? count : 0, fours = size == 4 ? count : 0, eights = size == 8 ? count : 0;
#pragma omp simd
    for (size_t i = 0; i < twos; i++)
        ((uint16_t *)values)[i] = __builtin_bswap16(((uint16_t *)values)[i]);
#pragma omp simd
    for (size_t i = 0; i < fours; i++)
        ((uint32_t *)values)[i] = __builtin_bswap32(((uint32_t *)values)[i]);
#pragma omp simd
    for (size_t i = 0; i < eights; i++)
        ((uint64_t *)values)[i] = __builtin_bswap64(((uint64_t *)values)[i]);
}

static double count_elements(const cs_array *array, const cs_tile *tile) {
    double elements = 1;
    for (int axis = 0; axis < array->rank; axis++)
        elements *= (double)tile->count[axis];
    return elements;
}

bool cs_array_fetch(const cs_array *array, cs_tile *tile, cs_error *error) {
    int size = cs_element_size(array->element);
    errno = 0;
    if (count_elements(array, tile) * size > MAX_TILE_BYTES)
        return fail_damaged(array, "claims chunks of more than 4 GiB", error);
    size_t bytes = (size_t)count_elements(array, tile) * size;
    if (!reserve(array, &tile->values, &tile->values_capacity, bytes, error))
        return false;
    bool ok = array->storage == CS_CONTIGUOUS       ? fetch_run(array, tile, bytes, error)
              : array->storage == CS_CHUNKED        ? fetch_chunk(array, tile, bytes, error)
              : array->storage == CS_THROUGH_FORMAT ? array->chunks->fetch(array, tile, bytes, error)
                                                    : fetch_through_library(array, tile, error);
    if (ok && array->swapped)
        swap_bytes(tile->values, (size_t)count_elements(array, tile), size);
    return ok;
}

void cs_tile_copy_box(const cs_array *array, const cs_tile *tile, const cs_tile *box) {
    // The inner axes that the box takes whole, and one more, make a run of bytes.
    int outer = array->rank - 1;
    size_t size = (size_t)cs_element_size(array->element), run = size;
    for (; outer > 0 && box->count[outer] == tile->count[outer]; outer--)
        run *= (size_t)box->count[outer];
    const size_t inner_bytes = run;
    run *= (size_t)box->count[outer];
    const int64_t runs = (int64_t)count_elements(array, box) * (int64_t)size / (int64_t)run;
    for (int64_t i = 0; i < runs; i++) {
        int64_t offset = box->start[outer] - tile->start[outer], stride = tile->count[outer], rest = i;
        for (int axis = outer - 1; axis >= 0; stride *= tile->count[axis--]) {
            offset += (box->start[axis] - tile->start[axis] + rest % box->count[axis]) * stride;
            rest /= box->count[axis];
        }
        memcpy(box->values + i * run, tile->values + offset * inner_bytes, run);
    }
}

static double element_at(const cs_array *array, const void *values, int64_t i) {
    switch (array->element) {
    case CS_ELEMENT_INT8:
        return ((const int8_t *)values)[i];
    case CS_ELEMENT_UINT8:
        return ((const uint8_t *)values)[i];
    case CS_ELEMENT_INT16:
        return ((const int16_t *)values)[i];
    case CS_ELEMENT_UINT16:
        return ((const uint16_t *)values)[i];
    case CS_ELEMENT_INT32:
        return ((const int32_t *)values)[i];
    case CS_ELEMENT_UINT32:
        return ((const uint32_t *)values)[i];
    case CS_ELEMENT_INT64:
        return (double)((const int64_t *)values)[i];
    case CS_ELEMENT_UINT64:
        return (double)((const uint64_t *)values)[i];
    case CS_ELEMENT_FLOAT16:
        return cs_from_float16(((const uint16_t *)values)[i]);
    case CS_ELEMENT_FLOAT32:
        return ((const float *)values)[i];
    default:
        return ((const double *)values)[i];
    }
}

// Goes to the next index below `end`, the last axis fastest. False after the last.
static bool advance(int rank, int64_t *at, const int64_t *first, const int64_t *step, const int64_t *end) {
    for (int axis = rank - 1; axis >= 0; axis--) {
        if ((at[axis] += step ? step[axis] : 1) < end[axis])
            return true;
        at[axis] = first ? first[axis] : 0;
    }
    return false;
}

static void scatter(const cs_array *array, const cs_tile *tile, double *values) {
    int64_t at[CS_HDF5_MAX_RANK], end[CS_HDF5_MAX_RANK];
    for (int axis = 0; axis < array->rank; axis++) {
        at[axis] = tile->start[axis];
        end[axis] = CS_MIN(tile->start[axis] + tile->count[axis], array->shape[axis]);
    }
    do {
        int64_t from = 0, to = 0;
        for (int axis = 0; axis < array->rank; axis++) {
            from = from * tile->count[axis] + at[axis] - tile->start[axis];
            to = to * array->shape[axis] + at[axis];
        }
        values[to] = element_at(array, tile->values, from);
    } while (advance(array->rank, at, tile->start, NULL, end));
}

bool cs_array_read_all(const cs_array *array, double *values, cs_error *error) {
    for (int axis = 0; axis < array->rank; axis++)
        if (array->shape[axis] == 0)
            return true;
    cs_tile tile = {0};
    memcpy(tile.count, array->chunk, sizeof tile.count);
    bool ok;
    do {
        ok = cs_array_fetch(array, &tile, error);
        if (ok)
            scatter(array, &tile, values);
    } while (ok && advance(array->rank, tile.start, NULL, array->chunk, array->shape));
    cs_tile_free(&tile);
    return ok;
}

void cs_tile_free(cs_tile *tile) {
    free(tile->kept);
    free(tile->values);
    free(tile->spare);
    cs_decompressor_free(&tile->decompressor);
    *tile = (cs_tile){0};
}

int cs_element_size(cs_element element) {
    static const int SIZES[] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8};
    return SIZES[element];
}

void cs_array_close(cs_array *array) {
    if (array->type > 0)
        cs_hdf5_close(array->type);
    if (array->dataset > 0)
        cs_hdf5_close(array->dataset);
    free(array->description);
    *array = (cs_array){0};
}
