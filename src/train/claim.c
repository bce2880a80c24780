#include "src/train/claim.h"

#include "core/base/memory.h"
#include "core/base/ticker.h"
#include "io/file/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum { RECORD_SIZE = 128, HOST_SIZE = 64 };
enum { BEAT_MS = 1000, POLL_MS = 200, SILENCE_MS = 6000, DYING_MS = 1000 };

struct cs_claim {
    int descriptor;
    char host[HOST_SIZE + 1];
    long beats;
    cs_ticker ticker;
};

// "HOST PID BEATS", padded, so that rewriting it needs no room on the disk.
typedef struct {
    char text[RECORD_SIZE + 1];
    char host[HOST_SIZE + 1];
    long pid; // 0 where nobody holds the folder
} record;

static void pause_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = POLL_MS * 1000000L}, NULL);
}

// Opens the file anew, since a network file system shows another node's writes only then.
static record read_record(const char *path) {
    record found = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return found;
    ssize_t length = read(descriptor, found.text, RECORD_SIZE);
    close(descriptor);
    size_t host_length = strcspn(found.text, " ");
    if (length > 0 && host_length <= HOST_SIZE) {
        memcpy(found.host, found.text, host_length);
        found.pid = strtol(found.text + host_length, NULL, 10);
    }
    return found;
}

static bool write_record(cs_claim *claim) {
    char text[RECORD_SIZE];
    int length = snprintf(text, sizeof text, "%s %ld %ld", claim->host, (long)getpid(), claim->beats++);
    memset(text + length, ' ', sizeof text - length);
    text[RECORD_SIZE - 1] = '\n';
    errno = ENOSPC; // for a short write
    return pwrite(claim->descriptor, text, sizeof text, 0) == sizeof text &&
           (fdatasync(claim->descriptor) == 0 || errno == EINVAL || errno == ENOSYS);
}

static bool beat(void *context, double elapsed_s, bool stopping) {
    (void)elapsed_s;
    if (!stopping)
        write_record(context); // a missed beat does no harm to this job
    return !stopping;
}

typedef enum { LOCKED, BUSY, UNSUPPORTED } lock_outcome;

// A job that has just been killed may take a moment to let go.
static lock_outcome lock(int descriptor) {
    for (int waited_ms = 0; flock(descriptor, LOCK_EX | LOCK_NB) != 0; waited_ms += POLL_MS) {
        if (errno != EWOULDBLOCK)
            return UNSUPPORTED;
        if (waited_ms >= DYING_MS)
            return BUSY;
        pause_briefly();
    }
    return LOCKED;
}

static bool holder_lives(const cs_claim *claim, const char *path, bool locked) {
    record first = read_record(path);
    if (first.pid <= 0)
        return false;
    if (strcmp(first.host, claim->host) == 0 &&
        (locked || (kill((pid_t)first.pid, 0) != 0 && errno == ESRCH)))
        return false;
    for (int waited_ms = 0; waited_ms < SILENCE_MS; waited_ms += POLL_MS) {
        pause_briefly();
        record now = read_record(path);
        if (strcmp(now.text, first.text) != 0)
            return now.pid > 0;
    }
    return false;
}

static bool refuse(const char *path, const char *folder, const char *option, cs_error *error) {
    record holder = read_record(path);
    return cs_fail(error,
                   "%s is in use by another job (process %ld on %s); wait for it, or choose another --%s",
                   folder, holder.pid, holder.host, option);
}

static bool cannot_write(const char *folder, const char *option, cs_error *error) {
    return cs_fail(error, "cannot write to %s: %s; make room there, or choose another --%s", folder,
                   strerror(errno), option);
}

static bool take(cs_claim *claim, const char *path, const char *folder, const char *option, cs_error *error) {
    claim->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (claim->descriptor < 0)
        return cannot_write(folder, option, error);
    lock_outcome outcome = lock(claim->descriptor);
    if (outcome == BUSY || holder_lives(claim, path, outcome == LOCKED))
        return refuse(path, folder, option, error);
    if (!write_record(claim))
        return cannot_write(folder, option, error);
    if (outcome == LOCKED)
        return true;
    // Of two jobs that came at once, the one that wrote last stays.
    pause_briefly();
    record now = read_record(path);
    return (now.pid == getpid() && strcmp(now.host, claim->host) == 0) || refuse(path, folder, option, error);
}

cs_claim *cs_claim_take(const char *folder, const char *option, cs_error *error) {
    if (!cs_make_writable_folder(folder, error)) {
        cs_error_prefix(error, "--%s %s", option, folder);
        return NULL;
    }
    cs_claim *claim = cs_alloc(1, sizeof *claim);
    if (gethostname(claim->host, HOST_SIZE) != 0)
        strcpy(claim->host, "unknown");
    char *path = cs_path_join(folder, ".claim");
    bool ok = take(claim, path, folder, option, error);
    free(path);
    if (!ok) {
        if (claim->descriptor >= 0)
            close(claim->descriptor);
        free(claim);
        return NULL;
    }
    claim->ticker = (cs_ticker){.tick = beat, .context = claim, .name = "claim", .period_s = BEAT_MS / 1e3};
    cs_ticker_start(&claim->ticker);
    return claim;
}

// The file stays: were it removed, two later jobs could each lock a file of that name.
void cs_claim_release(cs_claim *claim) {
    if (!claim)
        return;
    cs_ticker_stop(&claim->ticker);
    if (ftruncate(claim->descriptor, 0) != 0)
        cs_warn("cannot give up the claim on the output, so the next job will wait some seconds: %s",
                strerror(errno));
    close(claim->descriptor);
    free(claim);
}
