// Linked into climseg-train, this brings about what a test cannot ask of the machine, at an exact moment.
//
//   FAULT_LOCK=ERRNO             every flock fails so, HDF5's too
//   FAULT_HOST=NAME              the name of this host
//   FAULT_FULL=TEXT              a write to a path that holds TEXT gets half way, then finds the disk full
//   FAULT_KILL=TEXT              the same, but the process is killed half way
//   FAULT_READ=TEXT              each thread's first large read from such a path fails with EIO
//   FAULT_SIGNAL="RANK PASS N"   that rank gets signal N in that forward pass of its own, counted from 1
#include "src/train/runner.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

int flock(int descriptor, int operation) {
    const char *number = getenv("FAULT_LOCK");
    if (!number)
        return (int)syscall(SYS_flock, descriptor, operation);
    errno = (int)strtol(number, NULL, 10);
    return -1;
}

static bool path_holds(int descriptor, const char *text) {
    char link[48], path[PATH_MAX] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return text && readlink(link, path, sizeof path - 1) > 0 && strstr(path, text);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap asks for these names
int __real_gethostname(char *name, size_t size);
ssize_t __real_write(int descriptor, const void *bytes, size_t size);
ssize_t __real_pread(int descriptor, void *bytes, size_t size, off_t offset);
void __real_cs_runner_forward(cs_runner *runner, const cs_input *samples, int count, cs_mode mode);

int __wrap_gethostname(char *name, size_t size) {
    const char *host = getenv("FAULT_HOST");
    return host ? snprintf(name, size, "%s", host) < 0 : __real_gethostname(name, size);
}

ssize_t __wrap_write(int descriptor, const void *bytes, size_t size) {
    bool dies = path_holds(descriptor, getenv("FAULT_KILL"));
    if (!dies && !path_holds(descriptor, getenv("FAULT_FULL")))
        return __real_write(descriptor, bytes, size);
    if (lseek(descriptor, 0, SEEK_CUR) == 0 && size > 1)
        return __real_write(descriptor, bytes, size / 2);
    if (dies)
        raise(SIGKILL);
    errno = ENOSPC;
    return -1;
}

ssize_t __wrap_pread(int descriptor, void *bytes, size_t size, off_t offset) {
    static _Thread_local bool failed;
    if (failed || size < 1000 || !path_holds(descriptor, getenv("FAULT_READ")))
        return __real_pread(descriptor, bytes, size, offset);
    failed = true;
    fputs("faults.c: a read has failed\n", stderr);
    errno = EIO;
    return -1;
}

void __wrap_cs_runner_forward(cs_runner *runner, const cs_input *samples, int count, cs_mode mode) {
    static long passes;
    char *plan = getenv("FAULT_SIGNAL");
    passes++;
    if (plan && strtol(plan, &plan, 10) == runner->backend->settings.world->rank &&
        strtol(plan, &plan, 10) == passes)
        raise((int)strtol(plan, NULL, 10));
    __real_cs_runner_forward(runner, samples, count, mode);
}
// NOLINTEND(bugprone-reserved-identifier)
