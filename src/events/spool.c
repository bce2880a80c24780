#include "src/events/spool.h"

#include "io/file/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool cs_spool_open(cs_spool *spool, const char *folder, size_t record_size, cs_error *error) {
    char *path =
        cs_path_join(folder, ".events.spool"); // always one name, so that a rerun clears it after a kill
    *spool = (cs_spool){.folder = folder,
                        .descriptor = open(path, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600),
                        .record_size = record_size};
    if (spool->descriptor < 0 || unlink(path) != 0)
        spool->failure = errno;
    free(path);
    return cs_spool_check(spool, error);
}

void cs_spool_close(cs_spool *spool) {
    if (spool->folder && spool->descriptor >= 0)
        close(spool->descriptor);
    *spool = (cs_spool){0};
}

static void transfer(cs_spool *spool, int64_t first, char *bytes, size_t count, bool writing) {
    size_t size = count * spool->record_size;
    for (size_t done = 0; done < size && !spool->failure;) {
        off_t offset = (off_t)(first * spool->record_size + done);
        ssize_t moved = writing ? pwrite(spool->descriptor, bytes + done, size - done, offset)
                                : pread(spool->descriptor, bytes + done, size - done, offset);
        if (moved > 0)
            done += moved;
        else if (moved == 0 || errno != EINTR)
            spool->failure = moved ? errno : EIO;
    }
}

void cs_spool_write(cs_spool *spool, int64_t first, const void *records, size_t count) {
    transfer(spool, first, (char *)records, count, true);
    if (first + (int64_t)count > spool->count)
        spool->count = first + (int64_t)count;
}

void cs_spool_read(cs_spool *spool, int64_t first, void *records, size_t count) {
    transfer(spool, first, records, count, false);
    if (spool->failure)
        memset(records, 0, count * spool->record_size);
}

bool cs_spool_check(const cs_spool *spool, cs_error *error) {
    return !spool->failure || cs_fail_to_write(spool->folder, spool->failure, error);
}
