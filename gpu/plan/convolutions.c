// The steps of convolutions, dense blocks and transposed convolutions, bank by bank.
#include "gpu/plan/planner.h"

#include <stdlib.h>

// A block has a bank for each layer, and one more for each operand that it borrows. In a band, each bank of
// its inputs may give two more results.
enum { MOST_RESULTS = CS_MAX_BLOCK_LAYERS + 3 * CS_MOST_LENDERS + 2 };

static const cs_tensor *tensor_at(const cs_planner *planner, const cs_op *op, int entry) {
    return &planner->graph->tensors[op->stack[entry]];
}

// Beyond 2^31 values in an array cuDNN has only its last-resort engine. So the samples are shared out evenly,
// in even numbers where that takes, since two samples always fill a multiple of 32 bytes.
static void add_by_samples(cs_planner *planner, cs_convolution shape, cs_convolution_data data) {
    const size_t input = (size_t)shape.rows * shape.columns * shape.in_channels;
    const size_t output =
        (size_t)cs_convolution_out_rows(&shape) * cs_convolution_out_columns(&shape) * shape.out_channels;
    const size_t bytes = cs_value_bytes(shape.dtype), limit = planner->plan->settings.most_tensor_values;
    const int unit = (input * bytes | output * bytes) % 32 ? 2 : 1, all = shape.samples;
    const size_t fitting = (limit ? limit : INT32_MAX) / (unit * CS_MAX(input, output));
    const int units = CS_CEIL_DIV(all, unit), parts = (int)CS_CEIL_DIV((size_t)units, CS_MAX(fitting, 1));
    const int share = unit * CS_CEIL_DIV(units, parts);
    for (int first = 0; first < all; first += share) {
        shape.samples = CS_MIN(share, all - first);
        shape.accumulates = first > 0 && shape.direction == CS_WRITE_FILTER;
        const cs_convolution_data part = {(char *)data.input + first * input * bytes, data.filter,
                                          (char *)data.output + first * output * bytes};
        planner->plan->tensor_bytes += (double)bytes * shape.samples * (double)(input + output);
        cs_add_step(planner->plan, planner->op,
                    (cs_step){.kind = CS_STEP_CONVOLUTION, .convolution = {shape, part}});
    }
}

// `direction` takes the operand for the input and the result for the output. To cuDNN a transposed
// convolution is an ordinary one with the two exchanged.
static void add_convolution(cs_planner *planner, const cs_bank *bank, cs_direction direction,
                            cs_place operand, cs_place result) {
    cs_plan *plan = planner->plan;
    const cs_op *op = &planner->graph->ops[bank->op];
    const bool transposed = op->kind == CS_OP_TRANSPOSED;
    const cs_view input = cs_view_of(plan, transposed ? result : operand);
    const cs_view output = cs_view_of(plan, transposed ? operand : result);
    if (transposed && direction != CS_WRITE_FILTER)
        direction = direction == CS_WRITE_OUTPUT ? CS_WRITE_INPUT : CS_WRITE_OUTPUT;
    cs_convolution shape = {.direction = direction,
                            .dtype = plan->settings.dtype,
                            .samples = plan->samples,
                            .rows = input.rows,
                            .columns = input.columns,
                            .in_channels = input.channels,
                            .out_channels = output.channels,
                            .groups = bank->groups,
                            .axes = {cs_filter_axis_of(planner->graph, op, CS_ROWS),
                                     cs_filter_axis_of(planner->graph, op, CS_COLUMNS)}};
    char *filters = direction == CS_WRITE_FILTER ? plan->resident.filter_gradients : plan->resident.filters;
    cs_convolution_data data = {input.data, filters + bank->filter * cs_value_bytes(shape.dtype),
                                output.data};
    add_by_samples(planner, shape, data);
}

// One layer's channels in a bank's result.
static cs_place term_of(const cs_planner *planner, const cs_bank *bank, cs_place result, int layer) {
    const cs_op *op = &planner->graph->ops[bank->op];
    return cs_slice(result,
                    cs_stack_span(planner->graph, op, op->inputs + bank->first_layer, op->inputs + layer));
}

// What an operation's banks have computed so far. Each is a term of the layers that its bank serves.
typedef struct {
    const cs_bank *banks[MOST_RESULTS];
    cs_place places[MOST_RESULTS];
    int count;
} result_list;

static cs_view *add_result(cs_planner *planner, result_list *results, const cs_bank *bank, cs_place operand,
                           cs_place result) {
    add_convolution(planner, bank, CS_WRITE_OUTPUT, operand, result);
    results->banks[results->count] = bank;
    results->places[results->count] = result;
    return &results->places[results->count++].view;
}

// Convolves output rows `begin` up to `end` on their own.
static void add_strip(cs_planner *planner, result_list *results, const cs_bank *bank, int begin, int end) {
    const cs_op *op = &planner->graph->ops[bank->op];
    const cs_tensor *tensor = tensor_at(planner, op, 0);
    // An even number of rows into the operand is as well aligned as cuDNN was promised.
    const int first =
        tensor->first_row + CS_MAX(begin - op->axes[CS_ROWS].before - tensor->first_row, 0) / 2 * 2;
    const int last = CS_MIN(end + op->axes[CS_ROWS].before, tensor->first_row + tensor->rows);
    cs_place operand = cs_rows_of(planner->operands[bank - planner->plan->banks.banks], first, last);
    cs_view *strip =
        add_result(planner, results, bank, operand,
                   cs_new_array(planner->plan, first, last - first, tensor->width, bank->out_channels));
    strip->begin_row = begin;
    strip->end_row = end;
}

// Whether the operation can start without its halo. Only one sample's rows lie together, and a low band
// would be all edge.
static bool has_interior(const cs_planner *planner, const cs_op *op) {
    return op->centred && planner->plan->samples == 1 &&
           tensor_at(planner, op, 0)->own_rows > 4 * op->axes[CS_ROWS].before;
}

// The results so far were computed while the halo travelled: replaces their rows that needed it.
static void redo_edges(cs_planner *planner, result_list *results) {
    const cs_op *op = &planner->graph->ops[planner->op];
    const cs_tensor *tensor = tensor_at(planner, op, 0);
    const int own_end = tensor->first_own_row + tensor->own_rows, end = tensor->first_row + tensor->rows;
    for (int i = 0, early = results->count; i < early; i++) {
        cs_view *interior = &results->places[i].view;
        if (tensor->first_row < tensor->first_own_row) {
            interior->begin_row = tensor->first_own_row + op->axes[CS_ROWS].before;
            add_strip(planner, results, results->banks[i], tensor->first_row, interior->begin_row);
        }
        if (own_end < end) {
            interior->end_row = own_end - op->axes[CS_ROWS].before;
            add_strip(planner, results, results->banks[i], interior->end_row, end);
        }
    }
}

static const cs_bank *inner_bank(const cs_planner *planner) {
    const cs_banks *banks = &planner->plan->banks;
    const cs_bank *last = &banks->banks[banks->first_of_op[planner->op + 1] - 1];
    return last->inner ? last : NULL;
}

static cs_place rider_term(const cs_planner *planner, const cs_bank *rider) {
    const cs_bank *lender = &planner->plan->banks.banks[rider->lender];
    return cs_slice(planner->carried[lender->op], lender->out_channels - CS_LANES);
}

static void add_bank_result(cs_planner *planner, result_list *results, int index, bool without_cudnn) {
    const cs_bank *bank = &planner->plan->banks.banks[index];
    if (bank->rides) {
        results->banks[results->count] = bank;
        results->places[results->count++] = rider_term(planner, bank);
    } else if (without_cudnn) {
        cs_defer_term(planner, bank, 0);
    } else {
        const cs_place result = cs_new_result(planner, bank);
        add_result(planner, results, bank, planner->operands[index], result);
        if (bank->carries && bank->lender == CS_NONE)
            planner->carried[bank->op] = result;
    }
}

void cs_plan_convolution(cs_planner *planner) {
    const cs_op *op = &planner->graph->ops[planner->op];
    const cs_bank *banks = planner->plan->banks.banks;
    const cs_bank *inner = inner_bank(planner);
    const int end = planner->plan->banks.first_of_op[planner->op + 1] - (inner != NULL);
    int next = planner->plan->banks.first_of_op[planner->op];
    const bool overlaps = cs_plan_halo_start(planner, false) && has_interior(planner, op);
    const bool without_cudnn = !overlaps && cs_filters_forward(planner, op);
    if (!overlaps)
        cs_plan_halo_end(planner);
    cs_clear_padding(planner, &banks[next]);

    result_list results = {0};
    cs_place terms[MOST_RESULTS];
    for (int layer = 0; layer < op->layers; layer++) {
        for (; next < end && banks[next].first_layer == layer; next++)
            add_bank_result(planner, &results, next, without_cudnn);
        if (overlaps && layer == 0) {
            cs_plan_halo_end(planner);
            redo_edges(planner, &results);
        }
        for (int i = 0; i < results.count; i++)
            terms[i] = term_of(planner, results.banks[i], results.places[i], layer);
        if (inner && layer > 0)
            cs_defer_term(planner, inner, layer);
        cs_plan_layer(planner, op->first_layer + layer, (cs_places){terms, results.count});
    }
}

static void add_filter_gradient(cs_planner *planner, int index, cs_place result_gradient) {
    const cs_bank *bank = &planner->plan->banks.banks[index];
    if (!bank->rides)
        add_convolution(planner, bank, CS_WRITE_FILTER, planner->operands[index], result_gradient);
}

static void add_operand_gradient(cs_planner *planner, int index, cs_place result_gradient) {
    const cs_bank *bank = &planner->plan->banks.banks[index];
    bool needed = false;
    for (int entry = bank->first_entry; entry < bank->first_entry + bank->entries; entry++)
        needed |= tensor_at(planner, &planner->graph->ops[bank->op], entry)->has_gradient;
    if (!needed || bank->rides)
        return;
    if (cs_filters_backward(planner, bank)) {
        for (int entry = bank->first_entry; entry < bank->first_entry + bank->entries; entry++)
            cs_defer_gradient(planner, bank, entry, result_gradient);
        return;
    }
    cs_place gradient = cs_new_array_like(planner->plan, planner->operands[index]);
    add_convolution(planner, bank, CS_WRITE_INPUT, gradient, result_gradient);
    cs_add_slices(planner, bank, gradient, planner->gradients);
}

// For banks `last` down to `first`. A filter's gradient comes first, so that the operand's memory is free for
// its own gradient; but where that has halo rows to send back, the filters' are computed while they travel.
static void add_bank_gradients(cs_planner *planner, int first, int last, bool has_halo,
                               cs_place result_gradient) {
    for (int index = last; index >= first; index--) {
        if (!has_halo)
            add_filter_gradient(planner, index, result_gradient);
        add_operand_gradient(planner, index, result_gradient);
    }
    if (!has_halo)
        return;
    cs_plan_halo_start(planner, true);
    for (int index = last; index >= first; index--)
        add_filter_gradient(planner, index, result_gradient);
    cs_plan_halo_gradient_end(planner);
}

// Starts the result gradient of each bank that this operation rides with, and gives its own place there.
static int add_rider_terms(cs_planner *planner, cs_place *terms) {
    const cs_banks *all = &planner->plan->banks;
    int count = 0;
    for (int index = all->first_of_op[planner->op]; index < all->first_of_op[planner->op + 1]; index++) {
        const cs_bank *rider = &all->banks[index];
        if (!rider->rides)
            continue;
        planner->carried[all->banks[rider->lender].op] = cs_new_result(planner, &all->banks[rider->lender]);
        terms[count++] = rider_term(planner, rider);
    }
    planner->open_rides += count;
    return count;
}

void cs_plan_convolution_gradient(cs_planner *planner) {
    const cs_op *op = &planner->graph->ops[planner->op];
    const int first = planner->plan->banks.first_of_op[planner->op];
    const cs_bank *banks = planner->plan->banks.banks;
    const cs_bank *inner = inner_bank(planner);
    int next = planner->plan->banks.first_of_op[planner->op + 1] - 1 - (inner != NULL);

    // Banks that start at the same layer have the same result gradient; this is the last of each.
    const int arrays = inner ? 1 : op->layers;
    const cs_bank *by_layer = &banks[next - (arrays - 1)];
    cs_place results[MOST_RESULTS] = {0}, terms[MOST_RESULTS];
    for (int layer = 0; layer < arrays; layer++)
        results[layer] = by_layer[layer].carries ? planner->carried[planner->op]
                                                 : cs_new_result(planner, &by_layer[layer]);
    planner->open_rides -= by_layer->carries;
    const cs_tensor *output = tensor_at(planner, op, op->inputs);
    cs_clear_other_rows(planner, results[0], output->first_row, output->first_row + output->rows);

    for (int layer = op->layers - 1; layer >= 0; layer--) {
        const int readers = CS_MIN(layer + 1, arrays);
        for (int i = 0; i < readers; i++)
            terms[i] = term_of(planner, &by_layer[i], results[i], layer);
        if (inner && layer < op->layers - 1)
            cs_defer_gradient(planner, inner, op->inputs + layer, results[0]);
        cs_plan_layer_gradient(planner, op->first_layer + layer,
                               (cs_places){terms, readers + add_rider_terms(planner, terms + readers)});
        if (inner && layer == 0)
            add_filter_gradient(planner, (int)(inner - banks), results[0]);
        const int last = next;
        while (next >= first && banks[next].first_layer == layer)
            next--;
        add_bank_gradients(planner, next + 1, last, layer == 0 && cs_follows_halo(planner), results[layer]);
    }
}
