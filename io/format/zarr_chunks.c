#include "io/format/zarr_chunks.h"

#include "core/base/crc32c.h"
#include "core/base/memory.h"
#include "core/base/random.h"
#include "io/file/files.h"
#include "io/format/zarr_metadata.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHECKSUM_BYTES = 4 };

// The file that holds a chunk.
typedef struct {
    const cs_array *array;
    const cs_zarr_array *zarr;
    char *name; // within the store
    int descriptor;
    int64_t size;
    double chunks; // that it has room for
    int64_t place; // of the wanted one among them
} chunk_file;

static chunk_file file_of(const cs_array *array, const cs_tile *tile) {
    const cs_zarr_array *zarr = array->description;
    chunk_file file = {array, zarr,
                       cs_format("%s/%s", array->name,
                                 zarr->prefixed ? "c"
                                 : zarr->rank   ? ""
                                                : "0"),
                       .chunks = 1};
    int64_t start[CS_HDF5_MAX_RANK];
    for (int axis = 0; axis < zarr->rank; axis++)
        start[zarr->order[axis]] = tile->start[axis];
    uint64_t place = 0;
    for (int axis = 0; axis < zarr->rank; axis++) {
        const int64_t along = zarr->shard[axis] / zarr->chunk[axis];
        cs_append(&file.name, "%.*s%lld", axis > 0 || zarr->prefixed, &zarr->separator,
                  (long long)(start[axis] / zarr->shard[axis]));
        place = place * (uint64_t)along + (uint64_t)(start[axis] % zarr->shard[axis] / zarr->chunk[axis]);
        file.chunks *= (double)along;
    }
    file.place = (int64_t)place;
    return file;
}

static bool fail(const chunk_file *file, const char *what, cs_error *error) {
    const int cause = errno;
    if (cause)
        cs_error_set(error, CS_EXIT_FAILED, "%s: cannot read %s: %s; check the file system",
                     file->array->store->path, file->name, strerror(cause));
    else
        cs_error_set(error, CS_EXIT_FAILED, "%s: %s %s; copy the store again", file->array->store->path,
                     file->name, what);
    errno = cause;
    return false;
}

static bool has_right_checksum(const char *bytes, size_t size) {
    uint32_t stated;
    memcpy(&stated, bytes + size, sizeof stated);
    return le32toh(stated) == cs_crc32c(bytes, size);
}

// The index stays with the tile, whose next chunk tends to lie in the same shard.
static bool read_index(const chunk_file *file, cs_tile *tile, cs_error *error) {
    const uint64_t key = cs_random_key(cs_name_key(file->name), (uintptr_t)file->array);
    if (tile->kept && tile->kept_key == key)
        return true;
    const double entries = file->chunks * 2 * sizeof(uint64_t);
    const double bytes = entries + file->zarr->index_checksummed * CHECKSUM_BYTES;
    if (bytes > (double)file->size)
        return fail(file, "is cut short", error);
    tile->kept = cs_resize(tile->kept, (size_t)bytes, 1);
    tile->kept_key = 0;
    if (!cs_read_all_at(file->descriptor, tile->kept, (size_t)bytes,
                        file->zarr->index_first ? 0 : file->size - (int64_t)bytes) ||
        (file->zarr->index_checksummed && !has_right_checksum(tile->kept, (size_t)entries)))
        return fail(file, "has a damaged index", error);
    tile->kept_key = key;
    return true;
}

// To the nearest where it is a normal number, which is all that a fill value needs.
static uint16_t to_float16(double value) {
    int exponent;
    const double fraction = frexp(fabs(value), &exponent);
    const uint16_t size = isnan(value)          ? 0x7e00
                          : fabs(value) > 65504 ? 0x7c00
                          : fabs(value) < 0x1p-14
                              ? (uint16_t)lrint(fabs(value) * 0x1p24)
                              : (uint16_t)(((exponent + 13) << 10) + lrint(fraction * 2048));
    return (uint16_t)(size | (signbit(value) ? 0x8000 : 0));
}

static uint64_t bits_of(double value, cs_element element) {
    union {
        double wide;
        float narrow;
        uint64_t wide_bits;
        uint32_t narrow_bits;
    } number = {value};
    if (element == CS_ELEMENT_FLOAT32) {
        number.narrow = (float)value;
        return number.narrow_bits;
    }
    return element == CS_ELEMENT_FLOAT64   ? number.wide_bits
           : element == CS_ELEMENT_FLOAT16 ? to_float16(value)
           : value >= 0x1p64               ? UINT64_MAX
           : value >= 0                    ? (uint64_t)value
                                           : (uint64_t)(int64_t)fmax(value, -0x1p63);
}

// Zarr leaves out a chunk that has nothing but the fill value.
static bool fill(const chunk_file *file, cs_tile *tile, size_t bytes) {
    const size_t size = (size_t)cs_element_size(file->array->element);
    const uint64_t bits = bits_of(file->zarr->fill, file->array->element);
    const bool big_endian = file->array->swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    for (size_t byte = 0; byte < size; byte++)
        tile->values[big_endian ? size - 1 - byte : byte] = (char)(bits >> 8 * byte);
    for (size_t done = size; done < bytes; done *= 2)
        memcpy(tile->values + done, tile->values, CS_MIN(done, bytes - done));
    return true;
}

static bool read_chunk(const chunk_file *file, cs_tile *tile, size_t bytes, cs_error *error) {
    uint64_t offset = 0, stored = (uint64_t)file->size;
    if (file->zarr->sharded) {
        if (!read_index(file, tile, error))
            return false;
        offset = le64toh(((const uint64_t *)tile->kept)[2 * file->place]);
        stored = le64toh(((const uint64_t *)tile->kept)[2 * file->place + 1]);
        if (offset == UINT64_MAX && stored == UINT64_MAX)
            return fill(file, tile, bytes);
    }
    const size_t checksum = file->zarr->checksummed ? CHECKSUM_BYTES : 0;
    // No codec makes a chunk twice as large.
    if (offset > (uint64_t)file->size || stored > (uint64_t)file->size - offset || stored <= checksum ||
        stored > 2 * bytes + 4096)
        return fail(file, "is damaged or cut short", error);
    if (!cs_tile_reserve(file->array, tile, stored, error))
        return false;
    tile->bytes_read += (int64_t)stored;
    if (!cs_read_all_at(file->descriptor, tile->values, stored, (int64_t)offset))
        return fail(file, "is cut short", error);
    if (checksum && !has_right_checksum(tile->values, stored - checksum))
        return fail(file, "fails its checksum", error);
    if (cs_tile_unpack(file->array, tile, stored - checksum, bytes, error))
        return true;
    errno = 0;
    return fail(file, "is damaged", error);
}

static bool fetch(const cs_array *array, cs_tile *tile, size_t bytes, cs_error *error) {
    chunk_file file = file_of(array, tile);
    file.descriptor = openat(array->store->descriptor, file.name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    bool ok;
    if (file.descriptor < 0 && errno == ENOENT &&
        fstatat(array->store->descriptor, file.name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        errno = 0;
        ok = fill(&file, tile, bytes);
    } else if (file.descriptor < 0 || fstat(file.descriptor, &status) != 0) {
        ok = fail(&file, "cannot be read", error);
    } else {
        errno = 0;
        file.size = status.st_size;
        ok = read_chunk(&file, tile, bytes, error);
    }
    if (file.descriptor >= 0)
        close(file.descriptor);
    free(file.name);
    return ok;
}

const cs_chunk_access cs_zarr_chunks = {.fetch = fetch};
