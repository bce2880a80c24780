// Which rows of a tensor travel between the bands of a split sample, and round a ring.
#ifndef CS_CORE_NET_HALO_H
#define CS_CORE_NET_HALO_H

#include "core/net/graph.h"

// Rows are counted from this band's first stored row. Forward, lent rows are sent and borrowed ones
// received; backward, the borrowed rows' gradient is sent, and what arrives is added to the lent rows'.
typedef struct {
    int part;                        // the other band: its rank in band_comm. On a ring it may be this one.
    int lent_row, lent_rows;         // own rows that it stores too; to itself a band lends what it borrows
    int borrowed_row, borrowed_rows; // its own rows that this band stores too
} cs_halo_link;

int cs_most_halo_links(const cs_graph *graph);

// Fills `links` and returns their number. Two bands list the links between them in the same order. A deep
// margin reaches past the nearest band. Neither count of rows is ever 0.
int cs_halo_links(const cs_graph *graph, int tensor, cs_halo_link *links);

#endif
