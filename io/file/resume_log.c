#include "io/file/resume_log.h"

#include "core/base/memory.h"
#include "core/base/world.h"
#include "io/file/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX "resume"

// Each record follows its header. The first is the recipe.
typedef struct {
    uint64_t bytes, checksum;
} header;

struct cs_resume_log {
    char *output, *path;
    int descriptor;
    int64_t records;  // read or added
    off_t end, size;  // of those; of the file, where that is longer
    double synced_at; // or opened
    bool lasting;
};

// The record's number goes in too, so that zeros are never a record.
static uint64_t checksum(const cs_resume_log *log, const void *record, size_t bytes) {
    return (uint64_t)(log->records + 1) << 32 | libdeflate_crc32(0, record, bytes);
}

static bool read_all(int descriptor, void *bytes, size_t size, off_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(descriptor, (char *)bytes + done, size - done, offset + (off_t)done);
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static void *next_record(cs_resume_log *log, size_t *bytes) {
    header head;
    const off_t start = log->end + (off_t)sizeof head;
    if (start > log->size || !read_all(log->descriptor, &head, sizeof head, log->end) ||
        head.bytes > (uint64_t)(log->size - start))
        return NULL;
    void *record = cs_resize(NULL, head.bytes + 1, 1);
    if (!read_all(log->descriptor, record, head.bytes, start) ||
        head.checksum != checksum(log, record, head.bytes)) {
        free(record);
        return NULL;
    }
    log->end = start + (off_t)head.bytes;
    log->records++;
    *bytes = head.bytes;
    return record;
}

static cs_resume_log *allocate(const char *output) {
    cs_resume_log *log = cs_alloc(1, sizeof *log);
    *log = (cs_resume_log){.output = cs_copy_text(output),
                           .path = cs_path_hidden(output, SUFFIX),
                           .descriptor = -1,
                           .synced_at = cs_now()};
    return log;
}

static bool reopen(cs_resume_log *log, const char *recipe) {
    struct stat status;
    log->lasting = true;
    log->descriptor = open(log->path, O_RDWR | O_CLOEXEC);
    if (log->descriptor < 0 || fstat(log->descriptor, &status) != 0)
        return false;
    log->size = status.st_size;
    size_t bytes;
    char *found = next_record(log, &bytes);
    bool same = found && bytes == strlen(recipe) && memcmp(found, recipe, bytes) == 0;
    free(found);
    return same;
}

int64_t cs_resume_log_count(const char *output, const char *recipe) {
    cs_resume_log *log = allocate(output);
    int64_t count = 0;
    size_t bytes;
    if (reopen(log, recipe))
        for (void *record; (record = next_record(log, &bytes)); count++)
            free(record);
    cs_resume_log_close(log, false);
    return count;
}

static bool fail_to_read(const cs_resume_log *log, cs_error *error) {
    return cs_fail(error, "%s: cannot read the finished part of %s again; run the same command once more",
                   log->path, log->output);
}

static bool begin(cs_resume_log *log, const char *recipe, cs_error *error) {
    unlink(log->path);
    log->descriptor = open(log->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return (log->descriptor >= 0 || cs_fail_to_write(log->output, errno, error)) &&
           cs_resume_log_add(log, recipe, strlen(recipe), error);
}

cs_resume_log *cs_resume_log_open(const char *output, const char *recipe, int64_t kept, cs_error *error) {
    cs_resume_log *log = allocate(output);
    if (kept > 0 ? reopen(log, recipe) || fail_to_read(log, error) : begin(log, recipe, error))
        return log;
    cs_resume_log_close(log, false);
    return NULL;
}

void *cs_resume_log_read(cs_resume_log *log, size_t *bytes, cs_error *error) {
    void *record = next_record(log, bytes);
    if (!record)
        fail_to_read(log, error);
    return record;
}

bool cs_resume_log_add(cs_resume_log *log, const void *record, size_t bytes, cs_error *error) {
    const header head = {bytes, checksum(log, record, bytes)};
    if ((log->size > log->end && ftruncate(log->descriptor, log->end) != 0) ||
        !cs_write_all_at(log->descriptor, &head, sizeof head, log->end) ||
        !cs_write_all_at(log->descriptor, record, bytes, log->end + (off_t)sizeof head))
        return cs_fail_to_write(log->output, errno, error);
    log->size = log->end += (off_t)(sizeof head + bytes);
    log->records++;
    return cs_now() - log->synced_at < CS_RESUME_SYNC_S || cs_resume_log_sync(log, error);
}

bool cs_resume_log_sync(cs_resume_log *log, cs_error *error) {
    log->lasting = true;
    log->synced_at = cs_now();
    return cs_sync_data(log->descriptor) || cs_fail_to_write(log->output, errno, error);
}

bool cs_resume_log_close(cs_resume_log *log, bool finished) {
    if (!log)
        return false;
    const bool stays = log->lasting && !finished;
    if (log->descriptor >= 0)
        close(log->descriptor);
    if (!stays)
        unlink(log->path);
    free(log->output);
    free(log->path);
    free(log);
    return stays;
}

void cs_resume_log_remove(const char *output) {
    char *path = cs_path_hidden(output, SUFFIX);
    unlink(path);
    free(path);
}
