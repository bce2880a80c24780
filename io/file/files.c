#include "io/file/files.h"

#include "core/base/memory.h"
#include "core/base/random.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

const char *cs_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *cs_path_extension(const char *path) {
    const char *name = cs_path_name(path), *dot = strrchr(name, '.');
    return dot ? dot : name + strlen(name);
}

char *cs_path_folder(const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash)
        return cs_copy_text(".");
    return cs_format("%.*s", slash == path ? 1 : (int)(slash - path), path);
}

char *cs_path_join(const char *folder, const char *name) {
    size_t length = strlen(folder);
    return cs_format("%s%s%s", folder, length == 0 || folder[length - 1] == '/' ? "" : "/", name);
}

uint64_t cs_name_key(const char *name) {
    uint64_t key = 0;
    for (; *name; name++)
        key = cs_random_key(key, (unsigned char)*name);
    return key;
}

char *cs_path_hidden(const char *path, const char *suffix) {
    const char *name = cs_path_name(path);
    const int folder = (int)(name - path);
    if (strlen(name) + strlen(suffix) + 2 <= NAME_MAX)
        return cs_format("%.*s.%s.%s", folder, path, name, suffix);
    return cs_format("%.*s.%016llx.%s", folder, path, (unsigned long long)cs_name_key(name), suffix);
}

bool cs_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool cs_is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool cs_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool make_one_folder(const char *path, cs_error *error) {
    if (mkdir(path, 0777) == 0)
        return true;
    int cause = errno;
    if (cs_is_folder(path))
        return true;
    return cs_fail(error, "cannot make the folder %s: %s; choose a place that you can write to", path,
                   cause == EEXIST ? "a file has that name" : strerror(cause));
}

bool cs_make_folders(const char *path, cs_error *error) {
    if (cs_is_folder(path))
        return true;
    if (!path[0])
        return cs_fail(error, "a folder's name is empty; give one");
    char *prefix = cs_copy_text(path);
    bool ok = true;
    for (char *slash = strchr(prefix + 1, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ok = make_one_folder(prefix, error);
        *slash = '/';
    }
    free(prefix);
    return ok && make_one_folder(path, error);
}

bool cs_fail_to_write(const char *path, int cause, cs_error *error) {
    return cs_fail(error, "cannot write %s: %s; %s", path, strerror(cause),
                   cause == ENOSPC || cause == EDQUOT ? "free some space or choose another place"
                   : cause == EFBIG                   ? "raise ulimit -f or choose another place"
                                                      : "choose a place that you can write to");
}

bool cs_make_writable_folder(const char *path, cs_error *error) {
    if (!cs_make_folders(path, error))
        return false;
    char *probe = cs_path_join(path, ".writable-XXXXXX");
    int descriptor = mkstemp(probe), cause = errno;
    if (descriptor >= 0) {
        close(descriptor);
        unlink(probe);
    }
    free(probe);
    return descriptor >= 0 || cs_fail_to_write(path, cause, error);
}

bool cs_check_free_space(const char *path, double bytes, cs_error *error) {
    char *folder = cs_is_folder(path) ? cs_copy_text(path) : cs_path_folder(path);
    struct statvfs disk;
    // Some file systems do not know their size.
    bool known = statvfs(folder, &disk) == 0 && disk.f_blocks > 0;
    free(folder);
    double available = known ? (double)disk.f_bavail * (double)disk.f_frsize : bytes;
    return bytes <= available || cs_fail(error,
                                         "cannot write %s: it needs %.3g GB, but only %.3g GB are free; free "
                                         "some space or choose another place",
                                         path, bytes / 1e9, available / 1e9);
}

char *cs_output_target(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return NULL;
    char *target = cs_copy_text(path), link[PATH_MAX];
    ssize_t length;
    for (int i = 0; target && i < MOST_LINKS && (length = readlink(target, link, sizeof link - 1)) > 0; i++) {
        link[length] = '\0';
        char *folder = cs_path_folder(target);
        struct statfs system;
        free(target);
        if (statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
            target = NULL;
        else
            target = link[0] == '/' ? cs_copy_text(link) : cs_path_join(folder, link);
        free(folder);
    }
    return target;
}

bool cs_is_replaced(const char *path) {
    char *target = cs_output_target(path);
    const bool replaced = target != NULL;
    free(target);
    return replaced;
}

void cs_remove_output(const char *path) {
    char *target = cs_output_target(path);
    if (target)
        unlink(target);
    free(target);
}

// HDF5 and TIFF cannot be written in order, so what goes to a device or pipe is a file first.
static bool make_scratch_file(cs_replacement *replacement, cs_error *error) {
    const char *folder = getenv("TMPDIR");
    replacement->temporary = cs_path_join(folder && *folder ? folder : "/tmp", "climseg-XXXXXX");
    int descriptor = mkstemp(replacement->temporary);
    return descriptor >= 0 ? close(descriptor) == 0 : cs_fail_to_write(replacement->temporary, errno, error);
}

bool cs_replacement_resume(cs_replacement *replacement, const char *path, cs_error *error) {
    *replacement = (cs_replacement){0};
    if (cs_is_folder(path))
        return cs_fail(error, "cannot write %s: it is a folder; give a file's name", path);
    *replacement = (cs_replacement){.path = cs_copy_text(path), .target = cs_output_target(path)};
    bool ok;
    if (replacement->target) {
        char *folder = cs_path_folder(replacement->target);
        replacement->temporary = cs_path_hidden(replacement->target, "partial");
        ok = cs_make_folders(folder, error);
        free(folder);
    } else {
        ok = make_scratch_file(replacement, error);
    }
    if (!ok)
        cs_replacement_suspend(replacement);
    return ok;
}

void cs_replacement_suspend(cs_replacement *replacement) {
    free(replacement->path);
    free(replacement->target);
    free(replacement->temporary);
    *replacement = (cs_replacement){0};
}

bool cs_replacement_begin(cs_replacement *replacement, const char *path, cs_error *error) {
    if (!cs_replacement_resume(replacement, path, error))
        return false;
    if (replacement->target)
        unlink(replacement->temporary);
    return true;
}

// Some file systems cannot sync.
static bool synced(int result) {
    return result == 0 || errno == EINVAL || errno == ENOTSUP || errno == ENOSYS;
}

bool cs_sync_data(int descriptor) {
    return synced(fdatasync(descriptor));
}

// Keeps errno, and returns `ok`.
static bool close_after(int descriptor, bool ok) {
    int cause = errno;
    if (descriptor >= 0)
        close(descriptor);
    errno = cause;
    return ok;
}

static bool sync_path(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    return close_after(descriptor, descriptor >= 0 && synced(fsync(descriptor)));
}

static bool put_in_place(const cs_replacement *replacement) {
    if (!sync_path(replacement->temporary) || rename(replacement->temporary, replacement->target) != 0)
        return false;
    // The file is in place by now, so a folder that cannot be synced is no failure.
    char *folder = cs_path_folder(replacement->target);
    sync_path(folder);
    free(folder);
    return true;
}

// Where that is stdout or stderr, the program's own lines and this output must share one position.
static int open_stream(const char *path) {
    struct stat named, own;
    fflush(stdout);
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (stat(path, &named) == 0 && fstat(descriptor, &own) == 0 && named.st_dev == own.st_dev &&
            named.st_ino == own.st_ino)
            return dup(descriptor);
    return open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
}

static bool copy_to_stream(const cs_replacement *replacement) {
    int from = open(replacement->temporary, O_RDONLY | O_CLOEXEC);
    unlink(replacement->temporary); // a pipe may keep this process waiting until it is killed
    int to = from >= 0 ? open_stream(replacement->path) : -1;
    char block[1 << 16];
    ssize_t count = -1;
    while (to >= 0 && (count = read(from, block, sizeof block)) > 0 && cs_write_all(to, block, (size_t)count))
        continue;
    return close_after(from, close_after(to, count == 0));
}

bool cs_replacement_end(cs_replacement *replacement, bool written, cs_error *error) {
    bool ok = written && ((replacement->target ? put_in_place(replacement) : copy_to_stream(replacement)) ||
                          cs_fail_to_write(replacement->path, errno, error));
    if (!ok && replacement->temporary)
        unlink(replacement->temporary);
    cs_replacement_suspend(replacement);
    return ok;
}

bool cs_write_all_at(int descriptor, const void *bytes, size_t size, int64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(descriptor, (const char *)bytes + done, size - done, offset + (off_t)done);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool cs_write_all(int descriptor, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, (const char *)bytes + done, size - done);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool cs_replace_file(const char *path, const void *bytes, size_t size, cs_error *error) {
    cs_replacement replacement;
    if (!cs_replacement_begin(&replacement, path, error))
        return false;
    int descriptor = open(replacement.temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool ok =
        (descriptor >= 0 && cs_write_all(descriptor, bytes, size)) || cs_fail_to_write(path, errno, error);
    if (descriptor >= 0 && close(descriptor) != 0 && ok)
        ok = cs_fail_to_write(path, errno, error);
    return cs_replacement_end(&replacement, ok, error);
}

bool cs_errno_may_pass(int number) {
    return number == EIO || number == ESTALE || number == EAGAIN || number == ETIMEDOUT || number == EINTR ||
           number == ENOTCONN || number == ESHUTDOWN || number == EREMOTEIO || number == EBUSY;
}

bool cs_retry_pause(int attempt) {
    static const struct timespec pauses[] = {{0, 100000000}, {0, 500000000}, {2, 0}};
    if (attempt < 1 || attempt > (int)(sizeof pauses / sizeof *pauses))
        return false;
    nanosleep(&pauses[attempt - 1], NULL);
    return true;
}

bool cs_read_all_at(int descriptor, void *bytes, size_t size, int64_t offset) {
    for (size_t done = 0; done < size;) {
        errno = 0;
        const ssize_t count = pread(descriptor, (char *)bytes + done, size - done, offset + (int64_t)done);
        if (count <= 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}
