// Usage: no_memory TRIES MODEL OPTION... Fails the library's allocations one at a time, on one rank at a
// time: TRIES of them, evenly spread. All ranks must hear of it, and then get the usual result. The sanitizer
// looks for leaks.
#include "api/climseg_mpi.h"
#include "tests/library/scene.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static atomic_long made, doomed = -1;

static bool fails(void) {
    if (made++ != doomed)
        return false;
    errno = ENOMEM;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
#define WRAP(type, name, failure, parameters, arguments)                                                     \
    type __real_##name parameters;                                                                           \
    type __wrap_##name parameters {                                                                          \
        return fails() ? (failure) : __real_##name arguments;                                                \
    }
WRAP(int, posix_memalign, ENOMEM, (void **block, size_t alignment, size_t bytes), (block, alignment, bytes))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *block, size_t bytes), (block, bytes))
WRAP(int, vasprintf, -1, (char **text, const char *format, va_list values), (text, format, values))
WRAP(FILE *, open_memstream, NULL, (char **text, size_t *size), (text, size))
WRAP(void *, mmap, MAP_FAILED, (void *at, size_t bytes, int access, int flags, int file, off_t offset),
     (at, bytes, access, flags, file, offset))
// NOLINTEND(bugprone-reserved-identifier)

static int rank, ranks;
static const char *const *options, *paths[2];
static scene weather;
static result expected, found;

static void require(bool holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "rank %d, allocation %ld: %s; the last error was: %s\n", rank, (long)doomed, what,
            climseg_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static bool ran_out(climseg_status status) {
    int most[] = {(int)status, -(int)status};
    MPI_Allreduce(MPI_IN_PLACE, most, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    require(most[0] == -most[1], "the ranks' statuses differ");
    require(status == CLIMSEG_OK || (status == CLIMSEG_NO_MEMORY && strstr(climseg_error(), "out of memory")),
            "another failure was reported");
    return status != CLIMSEG_OK;
}

static climseg_status open_model(climseg_model **model) {
    return ranks > 1 ? climseg_mpi_open(model, MPI_COMM_WORLD, paths, options, NULL, NULL)
                     : climseg_open(model, paths, options, NULL, NULL);
}

// Returns how many calls ran out.
static int live_through(result *into) {
    climseg_model *model;
    int failures = 0;
    made = 0;
    for (; ran_out(open_model(&model)); failures++)
        require(!model && !failures, "opening failed badly");
    for (; ran_out(bind_and_predict(model, &weather, into)); failures++)
        require(!failures, "one failed allocation failed two calls");
    climseg_close(model);
    return failures;
}

int main(int argc, char **argv) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    require(argc >= 3, "too few arguments");
    const long tries = strtol(argv[1], NULL, 10);
    paths[0] = argv[2];
    options = (const char *const *)argv + 3;
    make_band(&weather, 0, HEIGHT * rank / ranks, HEIGHT * (rank + 1) / ranks);
    live_through(&expected);
    const long own = made;
    long tried = 0, failed = 0;
    for (int victim = 0; victim < ranks; victim++) {
        long all = own;
        MPI_Bcast(&all, 1, MPI_LONG, victim, MPI_COMM_WORLD);
        for (long which = 0; which < all; which += all / tries + 1, tried++) {
            doomed = rank == victim ? which : -1;
            memset(&found, 0, sizeof found);
            failed += live_through(&found);
            require(same_result(&found, &expected, strcmp(argv[argc - 1], "cuda") == 0),
                    "the result has changed");
        }
    }
    require(failed > tried / 2, "the allocations did not fail");
    if (rank == 0)
        printf("%ld allocations a life; %ld were failed, and failed %ld calls\n", own, tried, failed);
    MPI_Finalize();
    return 0;
}
