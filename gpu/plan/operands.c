// The arrays that cuDNN reads and writes. Where it cannot pad an axis itself, the operand holds the padding.
#include "gpu/plan/planner.h"

static bool stores_all_rows(const cs_tensor *tensor) {
    return tensor->first_row == 0 && tensor->rows == tensor->height;
}

static bool is_padded_by_cudnn(const cs_graph *graph, const cs_op *op, int index) {
    const cs_axis *axis = &op->axes[index];
    const bool even = op->kind == CS_OP_CONVOLUTION && axis->before == axis->after &&
                      axis->before < cs_axis_span(axis) && !(axis->wraps && axis->before > 0);
    if (index == CS_COLUMNS)
        return even;
    return op->centred || (even && stores_all_rows(&graph->tensors[op->stack[0]]) &&
                           stores_all_rows(&graph->tensors[op->stack[op->inputs]]));
}

bool cs_is_halved(const cs_graph *graph, const cs_op *op) {
    bool halved = op->kind == CS_OP_CONVOLUTION && !graph->ring;
    for (const cs_axis *axis = op->axes; axis < op->axes + CS_AXES; axis++)
        halved = halved && axis->kernel == 1 && axis->stride == 2 && axis->before + axis->after == 0;
    return halved;
}

cs_filter_axis cs_filter_axis_of(const cs_graph *graph, const cs_op *op, int index) {
    const cs_axis *axis = &op->axes[index];
    return (cs_filter_axis){axis->kernel, cs_is_halved(graph, op) ? 1 : axis->stride, axis->dilation,
                            is_padded_by_cudnn(graph, op, index) ? axis->before : 0};
}

// Those that a window touches, padding included, as it stands on `count` rows from `first`.
static cs_row_range rows_under(const cs_axis *axis, int first, int count) {
    const int top = first * axis->stride - axis->before;
    return (cs_row_range){top, top + (count - 1) * axis->stride + cs_axis_span(axis)};
}

static void shift_columns(cs_view *view, const cs_axis *axis, int width) {
    view->wraps = axis->wraps;
    view->shift = axis->wraps ? axis->before % width : axis->before;
}

static cs_place new_halved_operand(cs_plan *plan, const cs_bank *bank, const cs_tensor *output) {
    cs_place operand = cs_new_array(plan, output->first_row, output->rows, output->width, bank->in_channels);
    operand.partial = true;
    operand.view.halved = 1;
    operand.view.begin_row *= 2;
    operand.view.end_row *= 2;
    return operand;
}

static cs_place new_operand(cs_planner *planner, const cs_bank *bank) {
    const cs_graph *graph = planner->graph;
    const cs_op *op = &graph->ops[bank->op];
    const cs_tensor *input = &graph->tensors[op->stack[0]], *output = &graph->tensors[op->stack[op->inputs]];
    if (cs_is_halved(graph, op))
        return new_halved_operand(planner->plan, bank, output);
    const cs_axis *columns = &op->axes[CS_COLUMNS];
    const bool convolves = op->kind == CS_OP_CONVOLUTION;
    const cs_row_range held =
        cs_rows_within(input, op->centred ? &(cs_axis){.wraps = 1} : &op->axes[CS_ROWS]);
    const cs_row_range rows = convolves && !is_padded_by_cudnn(graph, op, CS_ROWS)
                                  ? rows_under(&op->axes[CS_ROWS], output->first_row, output->rows)
                                  : held;
    const int padding =
        convolves && !is_padded_by_cudnn(graph, op, CS_COLUMNS) ? columns->before + columns->after : 0;
    cs_place operand = cs_new_array(planner->plan, rows.first, rows.end - rows.first, input->width + padding,
                                    bank->in_channels);
    if (padding > 0)
        shift_columns(&operand.view, columns, input->width);
    operand.view.begin_row = CS_MAX(rows.first, held.first);
    operand.view.end_row = CS_MIN(rows.end, held.end);
    operand.partial = operand.view.end_row - operand.view.begin_row < input->rows;
    return operand;
}

void cs_add_slices(cs_planner *planner, const cs_bank *bank, cs_place array, cs_places *by_tensor) {
    const cs_op *op = &planner->graph->ops[bank->op];
    for (int entry = bank->first_entry; entry < bank->first_entry + bank->entries; entry++)
        cs_add_place(&by_tensor[op->stack[entry]],
                     cs_slice(array, cs_stack_span(planner->graph, op, bank->first_entry, entry)));
}

void cs_plan_operands(cs_planner *planner) {
    const cs_banks *banks = &planner->plan->banks;
    for (int index = 0; index < banks->count; index++) {
        const cs_bank *bank = &banks->banks[index];
        int owner = bank->lender == CS_NONE ? index : bank->lender;
        planner->operands[index] = owner == index ? new_operand(planner, bank) : planner->operands[owner];
        planner->operands[owner].last_reader = bank->op;
    }
    for (int index = 0; index < banks->count; index++)
        if (banks->banks[index].lender == CS_NONE)
            cs_add_slices(planner, &banks->banks[index], planner->operands[index], planner->values);
}

void cs_clear_padding(cs_planner *planner, const cs_bank *bank) {
    const cs_place operand = planner->operands[bank - planner->plan->banks.banks];
    const cs_tensor *input = &planner->graph->tensors[planner->graph->ops[bank->op].stack[0]];
    if (operand.view.halved)
        cs_clear_other_rows(planner, operand, CS_CEIL_DIV(input->first_row, 2),
                            CS_CEIL_DIV(input->first_row + input->rows, 2));
    else
        cs_clear_other_rows(planner, operand, operand.view.begin_row, operand.view.end_row);
}

cs_place cs_new_result(cs_planner *planner, const cs_bank *bank) {
    const cs_op *op = &planner->graph->ops[bank->op];
    const cs_tensor *output = &planner->graph->tensors[op->stack[op->inputs]];
    if (op->kind == CS_OP_CONVOLUTION)
        return cs_new_array(planner->plan, output->first_row, output->rows, output->width,
                            bank->out_channels);
    const cs_view input = planner->operands[bank - planner->plan->banks.banks].view;
    const cs_axis *columns = &op->axes[CS_COLUMNS];
    const cs_row_range rows = rows_under(&op->axes[CS_ROWS], input.first_row, input.rows);
    cs_place result =
        cs_new_array(planner->plan, rows.first, rows.end - rows.first,
                     (input.columns - 1) * columns->stride + cs_axis_span(columns), bank->out_channels);
    shift_columns(&result.view, columns, output->width);
    return result;
}
