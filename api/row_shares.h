// Which rows of a grid each rank has, and the moving of rows between ranks.
#ifndef CS_API_ROW_SHARES_H
#define CS_API_ROW_SHARES_H

#include "core/base/world.h"
#include "core/geo/grid.h"
#include "src/inference/member_plan.h"

typedef enum {
    CS_CALLERS_ROWS,  // of the arrays and the results
    CS_NETWORKS_ROWS, // that the rank's part of the network reads
    CS_ALL_ROWS,
    CS_ALL_ROWS_ON_FIRST_RANK,
    CS_ROW_SHARINGS
} cs_row_sharing;

// It starts as zeros.
typedef struct {
    const cs_world *world;
    cs_grid whole;
    cs_rows *rows[CS_ROW_SHARINGS]; // by rank
    int *counts;                    // scratch for MPI
} cs_row_shares;

// Puts the ranks' bands together. Collective, with one outcome. Free the shares even after a failure.
bool cs_row_shares_make(cs_row_shares *shares, const cs_world *world, const cs_grid *own, int64_t steps,
                        cs_error *error);
void cs_row_shares_free(cs_row_shares *shares);

// The other two are collective too, and allocate nothing.

void cs_row_shares_set_networks(const cs_row_shares *shares, cs_rows own);
// Of one plane with values of `size` bytes. Each row must be on one rank in `held`.
void cs_move_rows(const cs_row_shares *shares, int size, cs_row_sharing held, const void *from,
                  cs_row_sharing wanted, void *to);

#endif
