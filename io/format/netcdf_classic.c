#include "io/format/netcdf_classic.h"

#include "core/base/memory.h"

#include <math.h>
#include <netcdf.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_ITEMS = 100000 };

typedef struct {
    const cs_store *store;
    int64_t position, block_start, block_size;
    unsigned char block[8192];
    int count_bytes, offset_bytes;
    bool failed;
} cursor;

static int64_t take_number(cursor *at, int bytes) {
    if (at->position + bytes > at->block_start + at->block_size) {
        at->block_start = at->position;
        at->block_size = pread(at->store->descriptor, at->block, sizeof at->block, at->position);
    }
    if (at->failed || at->position + bytes > at->block_start + at->block_size) {
        at->failed = true;
        return 0;
    }
    uint64_t value = 0;
    for (int i = 0; i < bytes; i++)
        value = value << 8 | at->block[at->position++ - at->block_start];
    return value > INT64_MAX ? INT64_MAX : (int64_t)value;
}

static int64_t take_count(cursor *at, int64_t limit) {
    int64_t count = take_number(at, at->count_bytes);
    at->failed |= count > limit;
    return at->failed ? 0 : count;
}

static void skip_values(cursor *at, int size) {
    int64_t bytes = take_count(at, (at->store->size - at->position) / size) * size;
    at->position += (bytes + 3) / 4 * 4;
}

static void skip_name(cursor *at) {
    int64_t length = take_count(at, NC_MAX_NAME);
    at->position += (length + 3) / 4 * 4;
}

static int take_type_size(cursor *at) {
    static const int SIZES[] = {1, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    int64_t type = take_number(at, 4);
    at->failed |= type < NC_BYTE || type > NC_UINT64;
    return at->failed ? 1 : SIZES[type];
}

static int64_t take_list(cursor *at) {
    take_number(at, 4);
    return take_count(at, MAX_ITEMS);
}

static void skip_attributes(cursor *at) {
    for (int64_t left = take_list(at); left > 0 && !at->failed; left--) {
        skip_name(at);
        skip_values(at, take_type_size(at));
    }
}

// Returns the offsets, and sets `needed` to the least size of a whole file.
static int64_t *take_variables(cursor *at, const int64_t *lengths, int64_t dimensions, int64_t records,
                               double *needed, int64_t *record_stride) {
    int64_t count = take_list(at), *offsets = cs_alloc((size_t)count + 1, sizeof *offsets);
    double record_bytes = 0, last_record_bytes = 0, first_record_end = 0;
    int record_variables = 0;
    for (int64_t variable = 0; variable < count && !at->failed; variable++) {
        skip_name(at);
        double bytes = 1;
        bool in_records = false;
        for (int64_t left = take_count(at, NC_MAX_VAR_DIMS); left > 0; left--) {
            int64_t length = lengths[take_count(at, dimensions - 1)];
            in_records |= length == 0;
            bytes *= length ? (double)length : 1;
        }
        skip_attributes(at);
        bytes *= take_type_size(at);
        take_number(at, at->count_bytes);
        offsets[variable] = take_number(at, at->offset_bytes);
        double *end = in_records ? &first_record_end : needed;
        *end = fmax(*end, (double)offsets[variable] + bytes);
        if (in_records) {
            record_variables++;
            record_bytes += 4 * ceil(bytes / 4);
            last_record_bytes = bytes;
        }
    }
    // The records of a lone variable are not padded.
    double stride = record_variables == 1 ? last_record_bytes : record_bytes;
    *record_stride = (int64_t)fmin(stride, (double)at->store->size);
    if (records > 0)
        *needed = fmax(*needed, first_record_end + (double)(records - 1) * stride);
    return offsets;
}

int64_t *cs_netcdf_classic_offsets(const cs_store *store, int64_t *record_bytes, cs_error *error) {
    cursor at = {.store = store};
    int version = (int)(take_number(&at, 4) & 0xff);
    at.count_bytes = version == 5 ? 8 : 4;
    at.offset_bytes = version == 1 ? 4 : 8;
    int64_t records = take_number(&at, at.count_bytes), dimensions = take_list(&at);
    int64_t *lengths = cs_alloc((size_t)dimensions + 1, sizeof *lengths);
    for (int64_t dimension = 0; dimension < dimensions && !at.failed; dimension++) {
        skip_name(&at);
        lengths[dimension] = take_number(&at, at.count_bytes);
    }
    skip_attributes(&at);
    double needed = 0;
    int64_t *offsets = take_variables(&at, lengths, dimensions, records, &needed, record_bytes);
    free(lengths);
    if (!at.failed && needed <= (double)store->size)
        return offsets;
    free(offsets);
    if (at.failed)
        cs_error_set(error, CS_EXIT_FAILED,
                     "%s: its header is damaged or cut short; copy it again or remove it", store->path);
    else
        cs_error_set(
            error, CS_EXIT_FAILED,
            "%s: the file is cut short (%lld of the %.6g bytes that its header claims); copy it again "
            "or remove it",
            store->path, (long long)store->size, needed);
    return NULL;
}
