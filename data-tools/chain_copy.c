#include "data-tools/chain_copy.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/file/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK = 4 << 20, BILLION = 1000000000 };

// What the first rank says after the last block.
typedef struct {
    uint32_t checksum, whole;
} trailer;

typedef struct {
    const cs_delivery *delivery;
    char *block;
    int source, copy;
    trailer sent;
    bool ok, may_pass;
    cs_error *error;
} chain_copy;

// Keeps the first failure.
static void fail(chain_copy *self, const char *action, const char *path, const char *remedy) {
    if (self->ok) {
        self->may_pass = cs_errno_may_pass(errno);
        self->ok = cs_fail(self->error, "cannot %s %s: %s; %s", action, path,
                           errno ? strerror(errno) : "its size has changed", remedy);
    }
}

static bool read_exactly(int descriptor, char *to, int64_t bytes, int64_t offset) {
    for (int64_t done = 0; done < bytes;) {
        errno = 0;
        ssize_t count = pread(descriptor, to + done, (size_t)(bytes - done), offset + done);
        if (count <= 0 && errno != EINTR)
            return false;
        done += CS_MAX(count, 0);
    }
    return true;
}

static void read_source(chain_copy *self, int bytes, int64_t offset) {
    for (int attempt = 1; self->sent.whole; attempt++) {
        if (self->source < 0)
            self->source = open(self->delivery->source, O_RDONLY | O_CLOEXEC);
        if (self->source >= 0 && read_exactly(self->source, self->block, bytes, offset)) {
            self->sent.checksum = libdeflate_crc32(self->sent.checksum, self->block, (size_t)bytes);
            return;
        }
        if (!cs_errno_may_pass(errno) || !cs_retry_pause(attempt)) {
            fail(self, "read", self->delivery->source, "check the file, and run stage again");
            self->sent.whole = false;
        }
        if (self->source >= 0)
            close(self->source);
        self->source = -1;
    }
}

static void relay(const cs_delivery *delivery, void *data, int bytes) {
    MPI_Request request;
    MPI_Irecv(data, bytes, MPI_BYTE, delivery->previous, 0, delivery->comm, &request);
    cs_wait(&request);
    MPI_Isend(data, bytes, MPI_BYTE, delivery->next, 0, delivery->comm, &request);
    cs_wait(&request);
}

// Reads the copy back from the disk rather than from the page cache.
static void verify(chain_copy *self) {
    const cs_delivery *delivery = self->delivery;
    uint32_t checksum = 0;
    bool readable = fsync(self->copy) == 0 || errno == EINVAL;
    posix_fadvise(self->copy, 0, 0, POSIX_FADV_DONTNEED);
    for (int64_t offset = 0; readable && offset < delivery->size; offset += BLOCK) {
        int64_t bytes = CS_MIN(BLOCK, delivery->size - offset);
        readable = read_exactly(self->copy, self->block, bytes, offset);
        checksum = libdeflate_crc32(checksum, self->block, (size_t)bytes);
    }
    const int64_t fraction = (delivery->modified % BILLION + BILLION) % BILLION;
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                               {(delivery->modified - fraction) / BILLION, fraction}};
    if (!readable || futimens(self->copy, times) != 0) {
        fail(self, "write", delivery->destination, "check this node's disk");
    } else if (checksum != self->sent.checksum) {
        self->may_pass = true;
        self->ok = cs_fail(self->error, "%s: the copy's checksum is not that of %s; check this node's disk",
                           delivery->destination, delivery->source);
    }
}

bool cs_deliver(const cs_delivery *delivery, bool *may_pass, cs_error *error) {
    cs_replacement replacement;
    chain_copy self = {delivery,
                       cs_alloc((size_t)CS_MIN(BLOCK, delivery->size) + 1, 1),
                       -1,
                       -1,
                       {0, true},
                       .ok = cs_replacement_begin(&replacement, delivery->destination, error),
                       .error = error};
    if (self.ok &&
        (self.copy = open(replacement.temporary, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) < 0)
        fail(&self, "write", delivery->destination, "choose a place that you can write to");
    for (int64_t offset = 0; offset < delivery->size; offset += BLOCK) {
        int bytes = (int)CS_MIN(BLOCK, delivery->size - offset);
        if (delivery->previous == MPI_PROC_NULL)
            read_source(&self, bytes, offset);
        relay(delivery, self.block, bytes);
        if (self.ok && !cs_write_all(self.copy, self.block, (size_t)bytes))
            fail(&self, "write", delivery->destination, "free some space, or use more nodes");
    }
    relay(delivery, &self.sent, sizeof self.sent);
    if (self.ok && !self.sent.whole) {
        self.may_pass = true;
        self.ok = cs_fail(error, "another node could not read %s; check the file, and run stage again",
                          delivery->source);
    }
    if (self.ok)
        verify(&self);
    if (self.copy >= 0 && close(self.copy) != 0)
        fail(&self, "write", delivery->destination, "check this node's disk");
    if (self.source >= 0)
        close(self.source);
    free(self.block);
    *may_pass = self.may_pass;
    return cs_replacement_end(&replacement, self.ok, error);
}
