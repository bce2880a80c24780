#include "io/file/files.h"

#include "core/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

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

static bool fail_to_write(const char *path, int cause, cs_error *error) {
    bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    return cs_fail(error, "cannot write %s: %s; %s", path, strerror(cause),
                   full ? "free some space or choose another place" : "choose a place that you can write to");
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
    return descriptor >= 0 || fail_to_write(path, cause, error);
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

bool cs_replacement_begin(cs_replacement *replacement, const char *path, cs_error *error) {
    *replacement = (cs_replacement){0};
    if (cs_is_folder(path))
        return cs_fail(error, "cannot write %s: it is a folder; give a file's name", path);
    char *folder = cs_path_folder(path);
    bool ok = cs_make_folders(folder, error);
    if (ok) {
        replacement->path = cs_copy_text(path);
        replacement->temporary = cs_format("%s/.%s.partial", folder, cs_path_name(path));
        unlink(replacement->temporary);
    }
    free(folder);
    return ok;
}

static bool sync_path(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    // Some file systems have no fsync.
    bool ok = fsync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP;
    int cause = errno;
    close(descriptor);
    errno = cause;
    return ok;
}

bool cs_replacement_end(cs_replacement *replacement, bool written, cs_error *error) {
    bool ok = written;
    if (ok && (!sync_path(replacement->temporary) || rename(replacement->temporary, replacement->path) != 0))
        ok = fail_to_write(replacement->path, errno, error);
    if (ok) {
        // The file is in place by now, so a folder that cannot be synced is no failure.
        char *folder = cs_path_folder(replacement->path);
        sync_path(folder);
        free(folder);
    } else if (replacement->temporary) {
        unlink(replacement->temporary);
    }
    free(replacement->path);
    free(replacement->temporary);
    *replacement = (cs_replacement){0};
    return ok;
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
    bool ok = (descriptor >= 0 && cs_write_all(descriptor, bytes, size)) || fail_to_write(path, errno, error);
    if (descriptor >= 0 && close(descriptor) != 0 && ok)
        ok = fail_to_write(path, errno, error);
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
