#include "core/base/memory.h"

#include "core/base/guard.h"
#include "core/base/numeric.h"
#include "core/base/world.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

static const double GIB = 1 << 30;
static const size_t HUGE_PAGE = 2 << 20;

static _Noreturn void out_of_memory(double bytes) {
    cs_error error;
    cs_error_set(&error, CS_EXIT_FAILED, "out of memory (asked for %.2f GiB more); give the job more memory",
                 bytes / GIB);
    cs_abort(&error);
}

static size_t checked_bytes(size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        out_of_memory((double)count * (double)size);
    return CS_MAX(bytes, 1);
}

static void *noted(void *block) {
    const cs_guard *guard = cs_guard_current();
    if (guard && !cs_ledger_add_block(guard->ledger, block)) {
        free(block);
        out_of_memory(0);
    }
    return block;
}

void *cs_adopt(void *block) {
    if (!block)
        out_of_memory(0);
    return noted(block);
}

void cs_hold(cs_release *release, void *object, size_t size) {
    const cs_guard *guard = cs_guard_current();
    if (guard && object &&
        !cs_ledger_add_resource(guard->ledger, (struct cs_resource){release, object, size})) {
        release(object, size);
        out_of_memory(0);
    }
}

void cs_let_go(const void *object) {
    const cs_guard *guard = cs_guard_current();
    if (guard)
        cs_ledger_remove_resource(guard->ledger, object);
}

static void release_file(void *file, size_t size) {
    (void)size;
    fclose(file);
}

FILE *cs_file_open(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    cs_hold(release_file, file, 0);
    return file;
}

void cs_file_close(FILE *file) {
    cs_let_go(file);
    if (file)
        fclose(file);
}

void *cs_private_copy(void *shared, size_t size) {
    const cs_guard *guard = cs_guard_current();
    if (!guard)
        return shared;
    for (int i = 0; i < CS_PRIVATE_COPIES; i++) {
        if (!guard->ledger->copies[i].own) {
            guard->ledger->copies[i].own = cs_alloc(1, size);
            guard->ledger->copies[i].shared = shared;
        }
        if (guard->ledger->copies[i].shared == shared)
            return guard->ledger->copies[i].own;
    }
    cs_abort(&(cs_error){CS_EXIT_FAILED, "internal: more global caches than a ledger has room for"});
}

void *cs_alloc(size_t count, size_t size) {
    size_t bytes = checked_bytes(count, size);
    void *block = NULL;
    if (posix_memalign(&block, 64, bytes) != 0)
        out_of_memory((double)bytes);
    return noted(memset(block, 0, bytes));
}

void *cs_resize(void *block, size_t count, size_t size) {
    size_t bytes = checked_bytes(count, size);
    const cs_guard *guard = cs_guard_current();
    if (guard)
        cs_ledger_remove_block(guard->ledger, block);
    void *moved = realloc(block, bytes);
    if (moved)
        return noted(moved);
    // Its owner may yet be released, and would free it.
    if (block)
        noted(block);
    out_of_memory((double)bytes);
}

void *cs_alloc_buffer(size_t bytes) {
    // On AMD's Zen 3, the kernel copies from a file several times slower to 16 bytes past a page's start,
    // which is where malloc puts a large block.
    const bool is_huge = bytes >= 2 * HUGE_PAGE;
    void *block = NULL;
    if (posix_memalign(&block, is_huge ? HUGE_PAGE : 64, bytes ? bytes : 1) != 0)
        out_of_memory((double)bytes);
    if (is_huge)
        madvise(block, bytes, MADV_HUGEPAGE);
    return noted(block);
}

void *cs_grow(void *entries, int count, size_t size) {
    return (count & (count - 1)) == 0 ? cs_resize(entries, count ? 2 * (size_t)count : 1, size) : entries;
}

char *cs_copy_text(const char *text) {
    return cs_format("%s", text);
}

char *cs_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return cs_adopt(length < 0 ? NULL : text);
}

void cs_append(char **text, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t length = strlen(*text), added = (size_t)vsnprintf(NULL, 0, format, arguments);
    *text = cs_resize(*text, length + added + 1, 1);
    vsnprintf(*text + length, added + 1, format, again);
    va_end(again);
    va_end(arguments);
}

#ifdef __SANITIZE_ADDRESS__
// The sanitizer guards only the heap.
void *cs_pages_alloc(size_t bytes) {
    return cs_alloc(bytes, 1);
}

void cs_pages_free(void *pages, size_t bytes) {
    (void)bytes;
    free(pages);
}
#else
static void unmap(void *pages, size_t bytes) {
    munmap(pages, CS_MAX(bytes, 1));
}

void *cs_pages_alloc(size_t bytes) {
    void *pages = mmap(NULL, CS_MAX(bytes, 1), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        out_of_memory((double)bytes);
    madvise(pages, bytes, MADV_HUGEPAGE); // only advice: small pages work too
    cs_hold(unmap, pages, bytes);
    return pages;
}

void cs_pages_free(void *pages, size_t bytes) {
    cs_let_go(pages);
    if (pages)
        unmap(pages, bytes);
}
#endif

static void *take_pages(void *context, size_t bytes, cs_error *error) {
    (void)context, (void)error;
    return cs_pages_alloc(bytes);
}

static void give_back_pages(void *context, void *block, size_t bytes) {
    (void)context;
    cs_pages_free(block, bytes);
}

const cs_allocator cs_page_allocator = {NULL, take_pages, give_back_pages};

bool cs_memory_reserve(cs_allocation *block, const cs_allocator *source, size_t bytes, cs_error *error) {
    if (block->data && bytes <= block->bytes)
        return true;
    cs_memory_release(block);
    *block = (cs_allocation){source, source->take(source->context, bytes, error), bytes};
    return block->data != NULL;
}

void cs_memory_release(cs_allocation *block) {
    if (block->data)
        block->source->give_back(block->source->context, block->data, block->bytes);
    *block = (cs_allocation){0};
}

// The number after `key` at the start of a line, or -1.
static double read_number(const char *folder, const char *name, const char *key) {
    char *path = cs_format("%s/%s", folder, name), line[256];
    FILE *file = fopen(path, "re");
    free(path);
    double value = -1;
    while (file && value < 0 && fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        char *start = line + strlen(key), *end;
        double parsed = strtod(start, &end);
        value = end > start ? parsed : -1;
    }
    if (file)
        fclose(file);
    return value;
}

// The tightest limit may be set on any ancestor. Page cache is not counted as used: it gives way.
static double group_room(char *folder, const char *limit_file, const char *used_key, double room) {
    for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0') {
        double limit = read_number(folder, limit_file, "");
        double used = read_number(folder, "memory.stat", used_key);
        if (limit > 0)
            room = CS_MIN(room, limit - CS_MAX(used, 0));
    }
    free(folder);
    return room;
}

static double control_group_room(double room) {
    FILE *file = cs_file_open("/proc/self/cgroup", "re");
    char line[1024];
    while (file && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        const char *version_1 = strstr(line, ":memory:");
        if (strncmp(line, "0::", 3) == 0)
            room = group_room(cs_format("/sys/fs/cgroup%s", line + 3), "memory.max", "anon ", room);
        else if (version_1)
            room = group_room(cs_format("/sys/fs/cgroup/memory%s", version_1 + strlen(":memory:")),
                              "memory.limit_in_bytes", "total_rss ", room);
    }
    cs_file_close(file);
    return room;
}

size_t cs_memory_available(int sharers) {
    double free_kib = read_number("/proc", "meminfo", "MemAvailable:");
    double room = control_group_room(free_kib > 0 ? 1024 * free_kib : 0x1p60) / CS_MAX(sharers, 1);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        double own = (double)limit.rlim_cur - 1024 * read_number("/proc/self", "status", "VmSize:");
        room = CS_MIN(room, own);
    }
    return (size_t)CS_MAX(room, 0);
}

bool cs_memory_fits(double bytes, int sharers, const char *what, const char *remedy, cs_error *error) {
    double available = (double)cs_memory_available(sharers);
    if (bytes <= available)
        return true;
    return cs_fail(error, "%s needs %.2f GiB of memory%s, but only %.2f GiB are available; %s", what,
                   bytes / GIB, sharers > 1 ? " a rank" : "", available / GIB, remedy);
}

size_t cs_memory_peak(void) {
    double kib = read_number("/proc/self", "status", "VmHWM:");
    return (size_t)(1024 * CS_MAX(kib, 0));
}
