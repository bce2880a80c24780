// The driver's memory and copies.
#include "core/base/numeric.h"
#include "tests/gpu/standin/standin.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct allocation {
    char *start;
    size_t bytes;
    bool pinned;
    struct allocation *next;
} allocation;

static struct {
    allocation *all;
    size_t device_bytes;
    char *region; // of all device memory, so that one call can lock it
    size_t region_used;
    int openings;
    unsigned copies;
} memory;

// CUDA aligns every allocation to at least 256 bytes.
static char *take_aligned(size_t bytes) {
    void *start = NULL;
    STANDIN_REQUIRE(posix_memalign(&start, 256, bytes) == 0);
    return start;
}

#ifdef __SANITIZE_ADDRESS__
// The sanitizer watches the bounds of each allocation instead.
static char *take_device_memory(size_t bytes) {
    return take_aligned(bytes);
}

static void return_device_memory(char *start) {
    free(start);
}
#else
static char *take_device_memory(size_t bytes) {
    const size_t region_bytes = (size_t)16 << 30;
    if (!memory.region)
        memory.region = mmap(NULL, region_bytes, standin_has_pace() ? PROT_READ | PROT_WRITE : PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    STANDIN_REQUIRE(memory.region != MAP_FAILED && bytes < region_bytes - memory.region_used);
    char *start = memory.region + memory.region_used;
    memory.region_used += (bytes + 255) / 256 * 256;
    return start;
}

static void return_device_memory(char *start) {
    (void)start;
    if (memory.device_bytes == 0)
        memory.region_used = 0;
}
#endif

void standin_open_device_memory(void) {
    if (memory.openings++ == 0 && memory.region && !standin_has_pace())
        STANDIN_REQUIRE(mprotect(memory.region, memory.region_used, PROT_READ | PROT_WRITE) == 0);
}

void standin_close_device_memory(void) {
    if (--memory.openings == 0 && memory.region && !standin_has_pace())
        STANDIN_REQUIRE(mprotect(memory.region, memory.region_used, PROT_NONE) == 0);
}

static bool lies_in(const void *address, size_t bytes, bool pinned) {
    for (const allocation *block = memory.all; block; block = block->next) {
        size_t offset = (uintptr_t)address - (uintptr_t)block->start;
        if (block->pinned == pinned && offset <= block->bytes && bytes <= block->bytes - offset)
            return true;
    }
    return false;
}

bool standin_on_device(const void *address, size_t bytes) {
    return lies_in(address, bytes, false);
}

size_t standin_device_bytes(void) {
    return memory.device_bytes;
}

static char *allocate(size_t bytes, bool pinned) {
    STANDIN_REQUIRE(bytes > 0 && standin_current_gpu() >= 0);
    allocation *block = standin_new(sizeof *block);
    *block =
        (allocation){pinned ? take_aligned(bytes) : take_device_memory(bytes), bytes, pinned, memory.all};
    memory.all = block;
    memory.device_bytes += pinned ? 0 : bytes;
    standin_tally()->allocations++;
    standin_open_device_memory();
    if (pinned || !standin_skips_work())
        memset(block->start, 0xFF, bytes);
    standin_close_device_memory();
    return block->start;
}

static void release(const void *start, bool pinned) {
    standin_drain_all_but(NULL);
    allocation **link = &memory.all;
    while (*link && (*link)->start != start)
        link = &(*link)->next;
    allocation *block = *link;
    STANDIN_REQUIRE(block && block->pinned == pinned);
    *link = block->next;
    memory.device_bytes -= pinned ? 0 : block->bytes;
    if (pinned)
        free(block->start);
    else
        return_device_memory(block->start);
    standin_delete(block);
}

CUresult cuMemGetInfo(size_t *room, size_t *total) {
    *total = (size_t)standin_setting("STANDIN_MEMORY_MIB", 4096) << 20;
    *room = *total - memory.device_bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    size_t room, total;
    cuMemGetInfo(&room, &total);
    if (bytes > room)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *address = (uintptr_t)allocate(bytes, false);
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
    release((void *)address, false);
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **start, size_t bytes, unsigned int flags) {
    STANDIN_REQUIRE(flags == 0);
    *start = allocate(bytes, true);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *start) {
    release(start, true);
    return CUDA_SUCCESS;
}

typedef struct {
    void *target;
    const void *source;
    size_t bytes;
} copy;

// Where work is skipped, what steers it is still moved: that lies in small buffers, and at the start of large
// ones.
enum { STEERING_BYTES = 4096 };

static size_t bytes_to_move(size_t bytes) {
    return standin_skips_work() ? CS_MIN(bytes, STEERING_BYTES) : bytes;
}

static void run_copy(const void *data) {
    const copy *job = data;
    memcpy(job->target, job->source, bytes_to_move(job->bytes));
}

static void run_paced_transfer(const void *data) {
    const double pcie_bytes_per_second = 24e9;
    const copy *job = data;
    const bool by_host = !lies_in(job->source, 1, true) && !lies_in(job->target, 1, true);
    const bool whole = by_host || (lies_in(job->target, 1, true) && standin_first_write(job->target));
    memcpy(job->target, job->source, whole ? job->bytes : bytes_to_move(job->bytes));
    standin_spend((double)job->bytes / pcie_bytes_per_second);
}

// A copy with pageable memory makes the host wait. Of the others every third runs at once, to overwrite what
// was not protected; the rest run late, to miss whoever did not wait for them.
static CUresult queue_host_copy(copy job, const void *host, CUstream stream) {
    STANDIN_REQUIRE(!standin_capturing(stream) && !standin_on_device(host, 1));
    bool pageable = !lies_in(host, job.bytes, true);
    standin_queue(stream, standin_has_pace() ? run_paced_transfer : run_copy, &job, sizeof job);
    standin_tally()->waits += pageable;
    if (pageable || (!standin_has_pace() && ++memory.copies % 3 == 0))
        standin_drain(stream);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr target, const void *source, size_t bytes, CUstream stream) {
    STANDIN_REQUIRE(standin_on_device((void *)target, bytes));
    return queue_host_copy((copy){(void *)target, source, bytes}, source, stream);
}

CUresult cuMemcpyDtoHAsync(void *target, CUdeviceptr source, size_t bytes, CUstream stream) {
    STANDIN_REQUIRE(standin_on_device((void *)source, bytes));
    return queue_host_copy((copy){target, (void *)source, bytes}, target, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream) {
    STANDIN_REQUIRE(standin_on_device((void *)target, bytes) && standin_on_device((void *)source, bytes));
    standin_queue(stream, run_copy, &(copy){(void *)target, (void *)source, bytes}, sizeof(copy));
    return CUDA_SUCCESS;
}

typedef struct {
    char *target;
    unsigned word;
    size_t count;
} fill;

static void run_fill(const void *data) {
    const fill *job = data;
    // A cleared picture would stay so.
    if (bytes_to_move(job->count * sizeof job->word) < job->count * sizeof job->word)
        return;
    for (size_t i = 0; i < job->count; i++)
        memcpy(job->target + i * sizeof job->word, &job->word, sizeof job->word);
}

CUresult cuMemsetD32Async(CUdeviceptr target, unsigned int word, size_t count, CUstream stream) {
    STANDIN_REQUIRE(target % sizeof word == 0 && standin_on_device((void *)target, count * sizeof word));
    standin_queue(stream, run_fill, &(fill){(char *)target, word, count}, sizeof(fill));
    return CUDA_SUCCESS;
}
