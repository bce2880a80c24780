#include "core/net/halo.h"

#include "core/net/partition.h"

// How often a margin may go round the ring.
static int turns_of(const cs_graph *graph, const cs_tensor *tensor) {
    return graph->ring ? CS_CEIL_DIV(tensor->margin, tensor->height) : 0;
}

int cs_most_halo_links(const cs_graph *graph) {
    int turns = 0;
    for (int i = 0; i < graph->tensor_count; i++)
        turns = CS_MAX(turns, turns_of(graph, &graph->tensors[i]));
    return graph->parts * (2 * turns + 1);
}

int cs_halo_links(const cs_graph *graph, int tensor, cs_halo_link *links) {
    const cs_tensor *mine = &graph->tensors[tensor];
    const int turns = turns_of(graph, mine);
    int count = 0;
    for (int part = 0; part < graph->parts; part++)
        for (int turn = -turns; turn <= turns; turn++) {
            const int shift = (part < graph->part ? -turn : turn) * mine->height;
            const cs_row_range own = cs_graph_band(graph, tensor, part);
            const int first = own.first + shift, end = own.end + shift;
            int lent = CS_MAX(mine->first_own_row, first - mine->margin);
            int lent_end = CS_MIN(mine->first_own_row + mine->own_rows, end + mine->margin);
            const int borrowed = CS_MAX(first, mine->first_row);
            const int borrowed_end = CS_MIN(end, mine->first_row + mine->rows);
            if (part == graph->part) {
                lent = borrowed - shift;
                lent_end = borrowed_end - shift;
            }
            if ((part != graph->part || turn != 0) && lent < lent_end)
                links[count++] = (cs_halo_link){part, lent - mine->first_row, lent_end - lent,
                                                borrowed - mine->first_row, borrowed_end - borrowed};
        }
    return count;
}
