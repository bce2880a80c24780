// Allocation. Check a size that comes from a user or a file against its limit, and with
// cs_memory_fits, first: these calls never return NULL, they end the job with a message, or in the
// library the call (see guard.h).
#ifndef CS_CORE_BASE_MEMORY_H
#define CS_CORE_BASE_MEMORY_H

#include "core/base/error.h"
#include "core/base/ledger.h"

#include <stddef.h>
#include <stdio.h>

#define CS_NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

// All of these are released with free(). cs_alloc zeroes and aligns to 64 bytes.
void *cs_alloc(size_t count, size_t size) CS_NEVER_NULL;
void *cs_resize(void *block, size_t count, size_t size) CS_NEVER_NULL;
// Aligned, but not zeroed. A large one gets huge pages, which are far cheaper to touch for the first time.
void *cs_alloc_buffer(size_t bytes) CS_NEVER_NULL;
// Makes room for one more entry in a list that only ever grew this way.
void *cs_grow(void *entries, int count, size_t size) CS_NEVER_NULL;
char *cs_copy_text(const char *text) CS_NEVER_NULL;
char *cs_format(const char *format, ...) CS_NEVER_NULL __attribute__((format(printf, 1, 2)));
// Adds to a text that came from cs_format.
void cs_append(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Takes on a block that the C library has made; NULL stands for a lack of memory.
void *cs_adopt(void *block) CS_NEVER_NULL;

// For what free() cannot release, and is held while memory is allocated: if that fails in the library,
// `release` is called. Its owner calls cs_let_go before releasing it. Both ignore NULL.
void cs_hold(cs_release *release, void *object, size_t size);
void cs_let_go(const void *object);
// The same for a file, with fopen and fclose.
FILE *cs_file_open(const char *path, const char *mode);
void cs_file_close(FILE *file);

// A global cache as this thread should see it. In the library each model has its own, which starts as zeros.
void *cs_private_copy(void *shared, size_t size) CS_NEVER_NULL;

// Zeroed huge pages, not yet touched, so each lands on the NUMA node of the thread that writes it first.
void *cs_pages_alloc(size_t bytes) CS_NEVER_NULL;
void cs_pages_free(void *pages, size_t bytes);

// A source of large blocks of one kind of memory, such as a GPU's.
typedef struct {
    void *context;
    void *(*take)(void *context, size_t bytes, cs_error *error); // NULL on failure; the block is not zeroed
    void (*give_back)(void *context, void *block, size_t bytes);
} cs_allocator;

extern const cs_allocator cs_page_allocator;

// A block that grows as needed. It starts as zeros.
typedef struct {
    const cs_allocator *source; // borrowed
    void *data;
    size_t bytes;
} cs_allocation;

// Growing loses the contents.
bool cs_memory_reserve(cs_allocation *block, const cs_allocator *source, size_t bytes, cs_error *error);
void cs_memory_release(cs_allocation *block);

// Bytes that each of `sharers` processes on this node can still get: the least of its share of free
// memory, its share of the control group's (Slurm's --mem) and its own address-space limit.
size_t cs_memory_available(int sharers);

// Fails with "WHAT needs X GiB, but only Y GiB are available; REMEDY".
bool cs_memory_fits(double bytes, int sharers, const char *what, const char *remedy, cs_error *error);

// This process's peak resident bytes.
size_t cs_memory_peak(void);

#endif
