#include "gpu/plan/banks.h"

#include "core/base/memory.h"
#include "gpu/kernels/arguments.h"

#include <stdlib.h>
#include <string.h>

enum { FILTER_ALIGNMENT = 128 }; // values

int cs_stack_span(const cs_graph *graph, const cs_op *op, int begin, int end) {
    int channels = 0;
    for (int entry = begin; entry < end; entry++)
        channels += cs_padded(graph->tensors[op->stack[entry]].channels);
    return channels;
}

static bool has_plain_operands(const cs_op *op) {
    return op->centred && !(op->axes[CS_COLUMNS].wraps && op->axes[CS_COLUMNS].before > 0);
}

// The head reads the last block's inputs again; borrowing their operand saves the largest copy of all.
static int find_lender(const cs_banks *banks, const cs_graph *graph, const cs_op *op) {
    int best = CS_NONE;
    for (int index = 0; has_plain_operands(op) && index < banks->count; index++) {
        const cs_bank *bank = &banks->banks[index];
        const cs_op *earlier = &graph->ops[bank->op];
        bool fits = bank->lender == CS_NONE && has_plain_operands(earlier) && bank->entries <= op->inputs &&
                    memcmp(earlier->stack + bank->first_entry, op->stack, bank->entries * sizeof(int)) == 0;
        if (fits && (best == CS_NONE || bank->entries > banks->banks[best].entries))
            best = index;
    }
    return best;
}

static int groups_of(const cs_graph *graph, const cs_op *op) {
    const cs_layer *layer = &graph->layers[op->first_layer];
    const int in = layer->in_channels / op->groups, out = layer->out_channels / op->groups;
    if (op->groups > 1 && in == 1 && out == 1)
        return cs_padded(op->groups);
    return in % CS_LANES == 0 && out % CS_LANES == 0 ? op->groups : 1;
}

static void place_copies(cs_banks *banks, const cs_graph *graph) {
    bool *used = cs_alloc(graph->parameter_count, sizeof *used);
    banks->first_position = cs_alloc(graph->layer_count, sizeof(size_t));
    banks->position_count = graph->trainable_floats;
    for (int layer = 0; layer < graph->layer_count; layer++) {
        const int weight = graph->layers[layer].weight;
        if (weight == CS_NONE)
            continue;
        banks->first_position[layer] =
            used[weight] ? banks->position_count : graph->parameters[weight].offset;
        banks->position_count += used[weight] ? graph->parameters[weight].count : 0;
        used[weight] = true;
    }
    free(used);
}

static void add_bank(cs_banks *banks, const cs_graph *graph, cs_bank bank) {
    const cs_op *op = &graph->ops[bank.op];
    bank.in_channels = cs_stack_span(graph, op, bank.first_entry, bank.first_entry + bank.entries);
    bank.out_channels = cs_stack_span(graph, op, op->inputs + bank.first_layer, op->inputs + op->layers);
    bank.filter = banks->filter_values;
    bank.groups = groups_of(graph, op);
    size_t values = (size_t)(bank.in_channels / bank.groups) * bank.out_channels * cs_op_taps(op);
    banks->filter_values += CS_ROUND_UP(values, FILTER_ALIGNMENT);
    banks->banks[banks->count++] = bank;
}

void cs_banks_make(cs_banks *banks, const cs_graph *graph) {
    *banks = (cs_banks){.banks = cs_alloc(graph->layer_count + graph->op_count, sizeof(cs_bank)),
                        .first_of_op = cs_alloc(graph->op_count + 1, sizeof(int))};
    for (int index = 0; index < graph->op_count; index++) {
        const cs_op *op = &graph->ops[index];
        int lender = find_lender(banks, graph, op);
        int borrowed = lender == CS_NONE ? 0 : banks->banks[lender].entries;
        if (borrowed > 0)
            add_bank(banks, graph, (cs_bank){.op = index, .entries = borrowed, .lender = lender});
        cs_bank bank = {
            .op = index, .first_entry = borrowed, .entries = op->inputs - borrowed, .lender = CS_NONE};
        const bool has_filters = op->kind == CS_OP_CONVOLUTION || op->kind == CS_OP_TRANSPOSED;
        if (has_filters && bank.entries > 0)
            add_bank(banks, graph, bank);
        for (bank.first_layer = 1, bank.entries = 1; has_filters && bank.first_layer < op->layers;
             bank.first_layer++) {
            bank.first_entry = op->inputs + bank.first_layer - 1;
            add_bank(banks, graph, bank);
        }
        banks->first_of_op[index + 1] = banks->count;
    }
    place_copies(banks, graph);
}

void cs_banks_free(cs_banks *banks) {
    free(banks->banks);
    free(banks->first_of_op);
    free(banks->first_position);
}

// Places the part of one layer's filter that reads one tensor. cuDNN's filters are (k, row, column, c); the
// transposed convolution runs as the gradient of an ordinary one, so its k is the input channel.
static void place_filter_part(const cs_graph *graph, const cs_bank *bank, int layer_index, int entry,
                              int32_t *own) {
    const cs_op *op = &graph->ops[bank->op];
    const cs_layer *layer = &graph->layers[op->first_layer + layer_index];
    const size_t taps = cs_op_taps(op);
    const size_t first_out =
        cs_stack_span(graph, op, op->inputs + bank->first_layer, op->inputs + layer_index);
    const size_t first_in = cs_stack_span(graph, op, bank->first_entry, entry);
    size_t skipped = 0; // the layer's input channels before this tensor
    for (int before = 0; before < entry; before++)
        skipped += graph->tensors[op->stack[before]].channels;

    const bool transposed = op->kind == CS_OP_TRANSPOSED;
    const size_t inner = transposed ? bank->out_channels : bank->in_channels / bank->groups;
    const size_t read = graph->tensors[op->stack[entry]].channels / op->groups; // by one output channel
    for (size_t out = 0; out < (size_t)layer->out_channels; out++)
        for (size_t in = 0; in < read; in++) {
            size_t group = bank->groups > 1 ? 0 : out / (layer->out_channels / op->groups);
            size_t k = transposed ? first_in + in : first_out + out;
            size_t c = transposed ? first_out + out : first_in + group * read + in;
            size_t pair = transposed ? (skipped + in) * layer->out_channels + out
                                     : out * (layer->in_channels / op->groups) + skipped + in;
            for (size_t tap = 0; tap < taps; tap++)
                own[pair * taps + tap] = (int32_t)(bank->filter + (k * taps + tap) * inner + c);
        }
}

void cs_banks_positions(const cs_banks *banks, const cs_graph *graph, int32_t *positions) {
    for (size_t i = 0; i < banks->position_count; i++)
        positions[i] = CS_NONE;
    for (const cs_bank *bank = banks->banks; bank < banks->banks + banks->count; bank++)
        for (int layer = bank->first_layer; layer < graph->ops[bank->op].layers; layer++)
            for (int entry = bank->first_entry; entry < bank->first_entry + bank->entries; entry++)
                place_filter_part(graph, bank, layer, entry,
                                  positions +
                                      banks->first_position[graph->ops[bank->op].first_layer + layer]);
}
