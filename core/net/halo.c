#include "core/net/halo.h"

#include "core/base/numeric.h"

int cs_halo_links(const cs_graph *graph, int tensor, cs_halo_link *links) {
    const cs_tensor *mine = &graph->tensors[tensor];
    int count = 0;
    for (int part = 0; part < graph->parts; part++) {
        int first, rows;
        cs_graph_band(graph, tensor, part, &first, &rows);
        int lent = CS_MAX(mine->first_own_row, first - mine->margin);
        int lent_end = CS_MIN(mine->first_own_row + mine->own_rows, first + rows + mine->margin);
        int borrowed = CS_MAX(first, mine->first_row);
        int borrowed_end = CS_MIN(first + rows, mine->first_row + mine->rows);
        if (part != graph->part && lent < lent_end)
            links[count++] = (cs_halo_link){part, lent - mine->first_row, lent_end - lent,
                                            borrowed - mine->first_row, borrowed_end - borrowed};
    }
    return count;
}
