// a + b. Either may be global, or have one channel.
#include "core/net/lowering.h"
#include "core/ops/operation.h"

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    (void)node;
    cs_tensor grid;
    if (!cs_broadcast_grid(lowering, &grid, error))
        return false;
    const int a = cs_fetch_input(lowering, 0), b = cs_fetch_input(lowering, 1),
              y = cs_begin_primitives(lowering, grid);
    cs_forward(lowering, CS_VALUE_OF(y),
               CS_APPLY(CS_AFFINE, CS_VALUE_OF(a), CS_NUMBER(0), CS_NUMBER(1), CS_VALUE_OF(b)));
    cs_backward_broadcast(lowering, a, CS_COPY(CS_GRADIENT_OF(y)));
    cs_backward_broadcast(lowering, b, CS_COPY(CS_GRADIENT_OF(y)));
    return true;
}

const cs_operation cs_add_operation = {
    .name = "add", .least_inputs = 2, .most_inputs = 2, .declare = cs_declare_broadcast, .lower = lower};
