// To the size of a second input; or else `stride` times as large along each axis. Values beyond the edges are
// those at the edges. The modes are PyTorch's.
#include "core/net/resampling.h"
#include "core/ops/operation.h"

enum { NEAREST, BILINEAR, CORNERS_ALIGNED };

static int interpolate(const cs_node *node, int axis, int from, int to, int index, cs_tap *taps) {
    (void)axis;
    if (node->mode == NEAREST) {
        taps[0] = (cs_tap){(int)((int64_t)index * from / to), 1};
        return 1;
    }
    const double place = node->mode == BILINEAR ? fmax((index + 0.5) * from / to - 0.5, 0)
                                                : (double)index * (from - 1) / CS_MAX(to - 1, 1);
    const int below = (int)place;
    taps[0] = (cs_tap){below, (float)(1 - (place - below))};
    taps[1] = (cs_tap){CS_MIN(below + 1, from - 1), (float)(place - below)};
    return 2;
}

// As resampling, the gradient of one pixel would be summed by one thread.
static void spread(cs_lowering *lowering, cs_tensor grid) {
    const int x = cs_fetch_input(lowering, 0), y = cs_begin_primitives(lowering, grid);
    cs_forward(lowering, CS_VALUE_OF(y), CS_COPY(CS_VALUE_OF(x)));
    cs_backward_broadcast(lowering, x, CS_COPY(CS_GRADIENT_OF(y)));
}

static bool declare(const cs_node *node, cs_declaration *declared, cs_error *error) {
    (void)declared;
    return node->mode <= CORNERS_ALIGNED || cs_fail(error, "its mode must be 0, 1 or 2");
}

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    const cs_tensor input = cs_input_grid(lowering, 0);
    cs_tensor grid = cs_input_grid(lowering, node->inputs - 1);
    const int by_rows = node->axes[CS_ROWS].stride, by_columns = node->axes[CS_COLUMNS].stride;
    if (node->inputs == 1) {
        if (!cs_check_grid((double)grid.height * by_rows, (double)grid.width * by_columns, error))
            return false;
        grid.height *= by_rows;
        grid.width *= by_columns;
        grid.step[CS_ROWS] /= by_rows;
        grid.step[CS_COLUMNS] /= by_columns;
    }
    if (grid.global)
        return cs_fail(error, "it needs the size of a second input that is not a global mean");
    // Where the ratio of the sizes depends on the grid, a tile would put its pixels elsewhere.
    const bool is_local = node->inputs == 1 && node->mode != CORNERS_ALIGNED;
    grid.reach = is_local ? input.reach + 2 * fmax(input.step[CS_ROWS], input.step[CS_COLUMNS]) : INFINITY;
    if (input.global)
        spread(lowering, grid);
    else
        cs_lower_resampling(lowering, CS_RESAMPLE, grid, interpolate);
    return true;
}

const cs_operation cs_resize_operation = {.name = "resize",
                                          .least_inputs = 1,
                                          .most_inputs = 2,
                                          .sized_by_second = true,
                                          .declare = declare,
                                          .lower = lower};
