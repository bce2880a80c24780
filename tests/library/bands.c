// Usage: bands MODEL, on 3 ranks. Any sharing of the rows gives one process's result, and a rank's mistake is
// all the ranks' error.
#include "api/climseg_mpi.h"
#include "core/base/random.h"
#include "tests/library/scene.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static int rank;
static scene weather;
static result whole, found;

static void require(bool holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "rank %d: %s; the last error was: %s\n", rank, what, climseg_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void expect_refusal(climseg_status status, const char *words) {
    require(status != CLIMSEG_OK && status != CLIMSEG_BROKEN && strstr(climseg_error(), words), words);
}

static void expect_own_rows(climseg_model *model, int first, int last) {
    make_band(&weather, 0, first, last);
    require(bind_and_predict(model, &weather, &found) == CLIMSEG_OK, "a right call failed");
    const int pixels = (last - first) * WIDTH;
    require(memcmp(found.labels, &whole.labels[(size_t)first * WIDTH], (size_t)pixels) == 0,
            "the labels differ");
    for (int k = 0; k < CLASSES; k++)
        for (int i = 0; i < pixels; i++)
            require(fabsf(found.probabilities[k * pixels + i] -
                          whole.probabilities[(k * HEIGHT + first) * WIDTH + i]) < 1e-5F,
                    "the probabilities differ");
}

static void make_mistakes(climseg_model *model) {
    const int first = 11 * rank;
    make_band(&weather, 0, first - (rank == 2), first + 11);
    expect_refusal(climseg_bind(model, weather.arrays, ARRAYS, NULL), "rank");
    make_band(&weather, 0, first, first + 11);
    expect_refusal(climseg_bind(model, weather.arrays, ARRAYS - (rank == 1), NULL), "rank 1");
    weather.shape[1] -= rank == 2;
    expect_refusal(climseg_bind(model, weather.arrays, ARRAYS, NULL), "ranks 1 and 2");
    expect_own_rows(model, first, first + 11);
    expect_refusal(climseg_predict(model, rank == 1, found.labels, NULL), "different steps");
    require(climseg_predict(model, 0, NULL, rank == 1 ? found.probabilities : NULL) == CLIMSEG_OK,
            "one rank's wish failed");
}

int main(int argc, char **argv) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *const paths[] = {argv[argc - 1], NULL}, *const options[] = {"--backend", "cpu", "--min-area",
                                                                            "1e6", NULL};
    require(run_model(paths[0], options, 0, &whole) == CLIMSEG_OK, "one process failed");

    climseg_model *model;
    expect_refusal(climseg_mpi_open(&model, MPI_COMM_NULL, paths, options, NULL, NULL), "MPI_COMM_NULL");
    expect_refusal(
        climseg_mpi_open(&model, MPI_COMM_WORLD, (const char *[]){"absent.h5", NULL}, options, NULL, NULL),
        "absent.h5");
    expect_refusal(climseg_mpi_open(&model, MPI_COMM_WORLD, paths,
                                    (const char *[]){rank == 2 ? "--mirror" : NULL, NULL}, NULL, NULL),
                   "rank 2");

    // A message of the host's is under way all the while.
    int sent = 77, received = 0;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    require(climseg_mpi_open(&model, MPI_COMM_WORLD, paths, options, NULL, NULL) == CLIMSEG_OK,
            "opening failed");
    for (uint64_t seed = 0; seed < 12; seed++) {
        const uint64_t key = cs_random_key(19, seed);
        const int low = seed ? 1 + (int)(key % (HEIGHT - 2)) : 1,
                  high = seed ? low + 1 + (int)((key >> 16) % (HEIGHT - 1 - low)) : 2;
        const int cuts[] = {0, low, high, HEIGHT}, band = (int)((seed & 1 ? rank : 2 - rank) + seed / 2) % 3;
        expect_own_rows(model, cuts[band], cuts[band + 1]);
    }
    make_mistakes(model);
    climseg_close(model);
    MPI_Send(&sent, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    require(received == sent, "the host got a message of the library's");

    // The simulation's atmosphere may have only some of the ranks.
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0, rank, &part);
    require(climseg_mpi_open(&model, part, paths, options, NULL, NULL) == CLIMSEG_OK,
            "opening on a part failed");
    MPI_Comm_free(&part);
    expect_own_rows(model, rank == 2 ? 20 : 0, rank == 1 ? 20 : HEIGHT);
    climseg_close(model);
    MPI_Finalize();
    return 0;
}
