#include "io/file/identity.h"

#include "core/base/numeric.h"
#include "core/base/random.h"
#include "io/file/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCKS = 8, BLOCK_BYTES = 16 << 10 };

// Unsigned, since a file may claim any year.
static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static cs_file_identity from_status(const struct stat *status) {
    return (cs_file_identity){.size = status->st_size,
                              .modified = (int64_t)nanoseconds(status->st_mtim),
                              .stamp = (int64_t)cs_random_key(status->st_ino, nanoseconds(status->st_ctim))};
}

static bool sum_blocks(int descriptor, cs_file_identity *identity) {
    const int64_t blocks = CS_MIN(BLOCKS, CS_CEIL_DIV(identity->size, BLOCK_BYTES));
    const int64_t last = CS_MAX(identity->size - BLOCK_BYTES, 0), stride = last / CS_MAX(blocks - 1, 1);
    uint32_t sum = 0;
    for (int64_t i = 0; i < blocks; i++) {
        char block[BLOCK_BYTES];
        ssize_t count = pread(descriptor, block, sizeof block, i + 1 < blocks ? i * stride : last);
        if (count < 0)
            return false;
        sum = libdeflate_crc32(sum, block, (size_t)count);
    }
    identity->checksum = (int64_t)sum + 1;
    return true;
}

// The entries of a folder that are looked at, at most, for each of a Zarr store's arrays and for all.
enum { ENTRIES_AN_ARRAY = 64, ENTRIES_A_STORE = 20000, DEEPEST = 16 };

static void add_entry(int folder, const char *name, cs_file_identity *identity) {
    struct stat status;
    if (fstatat(folder, name, &status, 0) != 0 || !S_ISREG(status.st_mode))
        return;
    const cs_file_identity own = from_status(&status);
    identity->size += own.size;
    identity->modified = CS_MAX(identity->modified, own.modified);
    identity->checksum ^= (int64_t)(cs_random_key(cs_name_key(name), cs_identity_key(&own)) >> 2);
}

// A store may have millions of files, so only the metadata and the first chunks of each array count, and the
// times of the folders that lead to them. Closes the descriptor.
static void add_folder(int descriptor, int depth, int *left, cs_file_identity *identity) {
    static const char *const METADATA[] = {".zarray", ".zattrs", "zarr.json"};
    DIR *folder = fdopendir(descriptor);
    struct stat status;
    if (!folder || fstat(descriptor, &status) != 0) {
        folder ? closedir(folder) : close(descriptor);
        return;
    }
    identity->modified = CS_MAX(identity->modified, from_status(&status).modified);
    cs_file_identity metadata = {0};
    for (int i = 0; i < CS_COUNT(METADATA); i++)
        add_entry(descriptor, METADATA[i], &metadata);
    identity->checksum = (identity->checksum + metadata.checksum) & (INT64_MAX >> 1);
    const bool is_array = faccessat(descriptor, ".zarray", F_OK, 0) == 0 ||
                          (metadata.size && faccessat(descriptor, "c", F_OK, 0) == 0);
    int own = ENTRIES_AN_ARRAY, *budget = is_array ? &own : left;
    for (const struct dirent *entry; *budget > 0 && (entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;
        --*budget;
        add_entry(descriptor, entry->d_name, identity);
        const int inner = entry->d_type == DT_REG || depth == DEEPEST
                              ? -1
                              : openat(descriptor, entry->d_name, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
        if (inner >= 0)
            add_folder(inner, depth + 1, budget, identity);
    }
    *left -= ENTRIES_AN_ARRAY - own;
    closedir(folder);
}

static bool sum_folder(int descriptor, cs_file_identity *identity) {
    const int own = dup(descriptor);
    *identity = (cs_file_identity){0};
    if (own >= 0)
        add_folder(own, 0, &(int){ENTRIES_A_STORE}, identity);
    identity->checksum |= 1;
    return own >= 0;
}

bool cs_file_identify(const char *path, cs_file_identity *identity, cs_error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // a named pipe must not hang us
    struct stat status;
    bool ok = descriptor >= 0 && fstat(descriptor, &status) == 0;
    if (ok) {
        *identity = from_status(&status);
        ok = (S_ISDIR(status.st_mode) ? sum_folder : sum_blocks)(descriptor, identity);
    }
    int cause = errno;
    if (descriptor >= 0)
        close(descriptor);
    if (!ok) {
        *identity = (cs_file_identity){0};
        cs_error_set(error, CS_EXIT_FAILED, "%s: cannot read it: %s; check the path and its permissions",
                     path, strerror(cause));
    }
    errno = cause;
    return ok;
}

bool cs_same_identity(const cs_file_identity *a, const cs_file_identity *b) {
    return a->checksum && a->checksum == b->checksum && a->size == b->size && a->modified == b->modified;
}

uint64_t cs_identity_key(const cs_file_identity *identity) {
    return cs_random_key(cs_random_key((uint64_t)identity->size, (uint64_t)identity->modified),
                         (uint64_t)identity->checksum);
}

bool cs_file_is_unchanged(const char *path, const cs_file_identity *known) {
    struct stat status;
    if (!known->checksum || stat(path, &status) != 0)
        return false;
    cs_file_identity now = from_status(&status);
    const bool is_folder = S_ISDIR(status.st_mode);
    if (!is_folder && (now.size != known->size || now.modified != known->modified))
        return false;
    return (!is_folder && now.stamp == known->stamp) ||
           (cs_file_identify(path, &now, &(cs_error){0}) && cs_same_identity(&now, known));
}
