#include "api/row_shares.h"

#include "core/base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Of doubles alone, so that MPI can add them.
typedef struct {
    double rank, south, north, height, west, east, width, steps;
} band;

static int compare_bands(const void *a, const void *b) {
    const band *first = a, *second = b;
    return first->south != second->south ? (first->south > second->south) - (first->south < second->south)
                                         : (int)(first->rank - second->rank);
}

static bool check_neighbours(const band *south, const band *north, cs_error *error) {
    const int ranks[] = {(int)south->rank, (int)north->rank};
    if (south->steps != north->steps)
        return cs_fail_usage(error, "ranks %d and %d have %.0f and %.0f time steps; give all the same",
                             ranks[0], ranks[1], south->steps, north->steps);
    const double slack = 0.01 * (south->east - south->west) / south->width;
    if (south->width != north->width || fabs(south->west - north->west) > slack ||
        fabs(south->east - north->east) > slack)
        return cs_fail_usage(error, "ranks %d and %d have different longitudes; give each whole rows",
                             ranks[0], ranks[1]);
    return south->north < north->south ||
           cs_fail_usage(error,
                         "ranks %d and %d both have the latitude %g; give each its own rows and their "
                         "latitudes, without a halo",
                         ranks[0], ranks[1], north->south);
}

// Returns the rows of all, or 0.
static int place_bands(const cs_row_shares *shares, band *bands, cs_error *error) {
    const int ranks = shares->world->size;
    qsort(bands, (size_t)ranks, sizeof *bands, compare_bands);
    int height = 0;
    for (int i = 0; i < ranks; i++) {
        if (i > 0 && !check_neighbours(&bands[i - 1], &bands[i], error))
            return 0;
        if (height + bands[i].height > CS_MAX_GRID_SIDE)
            return cs_fail_usage(error, "the ranks have more than the limit of %d rows", CS_MAX_GRID_SIDE);
        shares->rows[CS_CALLERS_ROWS][(int)bands[i].rank] = (cs_rows){height, height + (int)bands[i].height};
        height += (int)bands[i].height;
    }
    for (int rank = 0; rank < ranks; rank++)
        shares->rows[CS_ALL_ROWS][rank] = (cs_rows){0, height};
    shares->rows[CS_ALL_ROWS_ON_FIRST_RANK][0] = (cs_rows){0, height};
    return height;
}

bool cs_row_shares_make(cs_row_shares *shares, const cs_world *world, const cs_grid *own, int64_t steps,
                        cs_error *error) {
    shares->world = world;
    shares->counts = cs_alloc(4 * (size_t)world->size, sizeof *shares->counts);
    for (int sharing = 0; sharing < CS_ROW_SHARINGS; sharing++)
        shares->rows[sharing] = cs_alloc((size_t)world->size, sizeof(cs_rows));
    band *bands = cs_alloc((size_t)world->size, sizeof *bands);
    bands[world->rank] = (band){world->rank, own->lat[0],  own->lat[own->height - 1],
                                own->height, own->lon[0],  own->lon[own->width - 1],
                                own->width,  (double)steps};
    cs_world_agree(world, true, error); // that memory sufficed
    cs_allreduce(bands, world->size * (sizeof *bands / sizeof(double)), MPI_DOUBLE, MPI_SUM, world->comm);
    const int height = place_bands(shares, bands, error);
    free(bands);
    if (!height)
        return false;

    double *lat = cs_alloc((size_t)height, sizeof *lat);
    memcpy(lat + shares->rows[CS_CALLERS_ROWS][world->rank].first, own->lat, own->height * sizeof *lat);
    cs_world_agree(world, true, error);
    cs_allreduce(lat, (size_t)height, MPI_DOUBLE, MPI_SUM, world->comm);
    const bool ok =
        cs_grid_from_coordinates(&shares->whole, lat, height, own->file_lon, own->file_width, error) ||
        cs_fail_usage(error, "the ranks' bands make no grid together: %.*s",
                      (int)strcspn(error->message, ";"), error->message);
    free(lat);
    return cs_world_agree(world, ok, error);
}

void cs_row_shares_free(cs_row_shares *shares) {
    cs_grid_free(&shares->whole);
    for (int sharing = 0; sharing < CS_ROW_SHARINGS; sharing++)
        free(shares->rows[sharing]);
    free(shares->counts);
    *shares = (cs_row_shares){0};
}

void cs_row_shares_set_networks(const cs_row_shares *shares, cs_rows own) {
    cs_rows *rows = shares->rows[CS_NETWORKS_ROWS];
    rows[shares->world->rank] = own;
    cs_allreduce(rows, 2 * (size_t)shares->world->size, MPI_INT, MPI_SUM, shares->world->comm);
}

// The rows that `own` has in common with `other`, and where they begin in it.
static void overlap(cs_rows own, cs_rows other, int *count, int *offset) {
    const int first = CS_MAX(own.first, other.first);
    *count = CS_MAX(CS_MIN(own.end, other.end) - first, 0);
    *offset = *count ? first - own.first : 0;
}

void cs_move_rows(const cs_row_shares *shares, int size, cs_row_sharing held, const void *from,
                  cs_row_sharing wanted, void *to) {
    const cs_world *world = shares->world;
    int *sent = shares->counts, *sent_from = sent + world->size, *received = sent_from + world->size,
        *received_at = received + world->size;
    for (int rank = 0; rank < world->size; rank++) {
        overlap(shares->rows[held][world->rank], shares->rows[wanted][rank], &sent[rank], &sent_from[rank]);
        overlap(shares->rows[wanted][world->rank], shares->rows[held][rank], &received[rank],
                &received_at[rank]);
    }
    MPI_Datatype row;
    MPI_Type_contiguous(shares->whole.width * size, MPI_BYTE, &row);
    MPI_Type_commit(&row);
    MPI_Request request;
    MPI_Ialltoallv(from, sent, sent_from, row, to, received, received_at, row, world->comm, &request);
    cs_wait(&request);
    MPI_Type_free(&row);
}
