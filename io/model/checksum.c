#include "io/model/checksum.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/file/files.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRAILER_START "\nclimseg-crc32 "
enum { START_SIZE = sizeof TRAILER_START - 1, TRAILER_SIZE = START_SIZE + 9, CHUNK = 1 << 20 };

static void format_trailer(uint32_t checksum, char trailer[TRAILER_SIZE + 1]) {
    snprintf(trailer, TRAILER_SIZE + 1, TRAILER_START "%08x\n", checksum);
}

bool cs_save_with_checksum(hid_t file, bool filled, const char *path, cs_error *error) {
    cs_hdf5_lock();
    ssize_t size = filled && H5Fflush(file, H5F_SCOPE_GLOBAL) >= 0 ? H5Fget_file_image(file, NULL, 0) : -1;
    char *image = size > 0 ? cs_alloc((size_t)size + TRAILER_SIZE + 1, 1) : NULL;
    bool ok = image && H5Fget_file_image(file, image, (size_t)size) == size;
    cs_hdf5_close(file);
    cs_hdf5_unlock();
    if (ok) {
        format_trailer(libdeflate_crc32(0, image, (size_t)size), image + size);
        ok = cs_replace_file(path, image, (size_t)size + TRAILER_SIZE, error);
    } else {
        cs_error_set(error, CS_EXIT_FAILED, "cannot write %s: HDF5 could not build it; ask for more memory",
                     path);
    }
    free(image);
    return ok;
}

typedef enum { CHECKSUM_RIGHT, CHECKSUM_WRONG, CHECKSUM_ABSENT, CHECKSUM_UNREADABLE } checksum_state;

static checksum_state compare_trailer(FILE *in) {
    char stored[TRAILER_SIZE], expected[TRAILER_SIZE + 1];
    if (fseeko(in, -TRAILER_SIZE, SEEK_END) != 0)
        return errno == EINVAL ? CHECKSUM_ABSENT : CHECKSUM_UNREADABLE;
    off_t left = ftello(in);
    if (fread(stored, TRAILER_SIZE, 1, in) != 1 || fseeko(in, 0, SEEK_SET) != 0)
        return CHECKSUM_UNREADABLE;
    if (memcmp(stored, TRAILER_START, START_SIZE) != 0)
        return CHECKSUM_ABSENT;
    char *chunk = cs_alloc(CHUNK, 1);
    uint32_t checksum = 0;
    for (size_t got; left > 0 && (got = fread(chunk, 1, CS_MIN(left, CHUNK), in)) > 0; left -= (off_t)got)
        checksum = libdeflate_crc32(checksum, chunk, got);
    free(chunk);
    if (left > 0)
        return CHECKSUM_UNREADABLE;
    format_trailer(checksum, expected);
    return memcmp(stored, expected, TRAILER_SIZE) == 0 ? CHECKSUM_RIGHT : CHECKSUM_WRONG;
}

// Leaves the cause of CHECKSUM_UNREADABLE in errno.
static checksum_state check_trailer(const char *path) {
    FILE *in = cs_file_open(path, "rbe");
    if (!in)
        return CHECKSUM_UNREADABLE;
    checksum_state state = compare_trailer(in);
    int cause = errno;
    cs_file_close(in);
    errno = cause;
    return state;
}

hid_t cs_open_checked(const char *path, bool required, cs_error *error) {
    if (!cs_is_file(path))
        return cs_hdf5_open(path, error); // which says what is there instead
    checksum_state state = check_trailer(path);
    for (int attempt = 1; state == CHECKSUM_UNREADABLE && cs_errno_may_pass(errno); attempt++) {
        int cause = errno;
        if (!cs_retry_pause(attempt)) {
            errno = cause;
            break;
        }
        state = check_trailer(path);
    }
    if (state == CHECKSUM_UNREADABLE)
        cs_error_set(error, CS_EXIT_FAILED, "%s: cannot read it: %s; check the file and its permissions",
                     path, strerror(errno));
    else if (state == CHECKSUM_WRONG)
        cs_error_set(error, CS_EXIT_FAILED, "%s: it is damaged, as its checksum shows; use an earlier one",
                     path);
    else if (state == CHECKSUM_ABSENT && required)
        cs_error_set(
            error, CS_EXIT_FAILED,
            "%s: it does not end with a checkpoint's checksum, so it is damaged, cut short or only a "
            "model; use another checkpoint, or give a model to --init-weights",
            path);
    else
        return cs_hdf5_open(path, error);
    return -1;
}
