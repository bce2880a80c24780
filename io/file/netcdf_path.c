#include "io/file/netcdf_path.h"

#include "core/base/memory.h"
#include "io/file/files.h"

#include <errno.h>
#include <fcntl.h>
#include <netcdf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int call(int (*function)(const char *, int, int *), int mode, const char *path, int flags, int *id) {
    const bool plain = !strchr(path, '\\') && !strstr(path, "://");
    const int descriptor = plain ? -1 : open(path, flags | O_CLOEXEC, 0666);
    if (!plain && descriptor < 0)
        return errno;
    char *name = plain ? cs_format("%s%s", path[0] == '/' ? "" : "./", path)
                       : cs_format("/proc/self/fd/%d", descriptor);
    const int status = function(name, mode, id), cause = errno;
    free(name);
    if (!plain)
        close(descriptor);
    errno = cause;
    return status;
}

int cs_netcdf_open(const char *path, int *id) {
    return call(nc_open, NC_NOWRITE, path, O_RDONLY, id);
}

int cs_netcdf_create(const char *path, int *id) {
    return call(nc_create, NC_NETCDF4 | NC_CLOBBER, path, O_RDWR | O_CREAT, id);
}

bool cs_netcdf_fail_to_write(const char *path, int status, int cause, cs_error *error) {
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG || status > 0)
        return cs_fail_to_write(path, cause && cause != ENOENT ? cause : status, error);
    return cs_fail(error, "cannot write %s: %s; check the space and permissions there", path,
                   nc_strerror(status));
}
