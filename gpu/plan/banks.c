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

// The head reads the last block's inputs again; borrowing their operand saves the largest copy of all. From
// entry `first` on, only an inner bank is worth a further convolution.
static int find_lender(const cs_banks *banks, const cs_graph *graph, const cs_op *op, int first) {
    int best = CS_NONE;
    for (int index = 0; has_plain_operands(op) && index < banks->count; index++) {
        const cs_bank *bank = &banks->banks[index];
        const cs_op *earlier = &graph->ops[bank->op];
        bool fits =
            bank->lender == CS_NONE && has_plain_operands(earlier) && (first == 0 || bank->inner) &&
            first + bank->entries <= op->inputs &&
            memcmp(earlier->stack + bank->first_entry, op->stack + first, bank->entries * sizeof(int)) == 0;
        if (fits && (best == CS_NONE || bank->entries > banks->banks[best].entries))
            best = index;
    }
    return best;
}

bool cs_can_filter(const cs_banks *banks, const cs_graph *graph, const cs_op *op) {
    bool can = banks->fuses && op->kind == CS_OP_CONVOLUTION && op->groups == 1 &&
               op->axes[CS_ROWS].kernel <= CS_LARGEST_OWN_KERNEL;
    for (int j = 0; can && j < op->layers; j++)
        can = graph->layers[op->first_layer + j].gamma == CS_NONE;
    return can;
}

// Wider layers give cuDNN enough to do, and its kernels multiply faster.
static bool has_inner_bank(const cs_banks *banks, const cs_graph *graph, const cs_op *op) {
    return op->layers > 1 && cs_can_filter(banks, graph, op) &&
           cs_stack_span(graph, op, op->inputs, op->inputs + op->layers) <= op->layers * CS_TILE_CHANNELS;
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
    bank.groups = groups_of(graph, op);
    banks->banks[banks->count++] = bank;
}

// cuDNN's tiles take 32 outputs or more, so the rest of the lender's last tile is free. In a band the two
// operations would compute different rows.
static void offer_ride(cs_banks *banks, const cs_graph *graph, cs_bank *bank) {
    const cs_bank *lender = &banks->banks[bank->lender];
    const cs_op *op = &graph->ops[bank->op];
    bank->rides = banks->fuses && graph->parts == 1 && !graph->ring && cs_op_taps(op) == 1 &&
                  op->groups == 1 && bank->out_channels == CS_LANES && graph->ops[lender->op].layers > 1 &&
                  lender->first_layer == 0 && !lender->inner && !lender->carries &&
                  lender->out_channels % 32 != 0;
    // All banks of the first layer share one array of result gradients.
    for (cs_bank *host = banks->banks; bank->rides && host < bank; host++)
        if (host->op == lender->op && host->first_layer == 0) {
            host->carries = true;
            host->out_channels += CS_LANES;
        }
}

static void place_filter(cs_banks *banks, const cs_graph *graph, cs_bank *bank) {
    const size_t values =
        (size_t)(bank->in_channels / bank->groups) * bank->out_channels * cs_op_taps(&graph->ops[bank->op]);
    bank->filter = banks->filter_values;
    banks->filter_values += bank->rides ? 0 : CS_ROUND_UP(values, FILTER_ALIGNMENT);
}

static void add_banks_of(cs_banks *banks, const cs_graph *graph, int index) {
    const cs_op *op = &graph->ops[index];
    int borrowed = 0;
    for (int turn = 0, lender;
         turn < CS_MOST_LENDERS && (lender = find_lender(banks, graph, op, borrowed)) != CS_NONE; turn++) {
        const int entries = banks->banks[lender].entries;
        add_bank(banks, graph,
                 (cs_bank){.op = index, .first_entry = borrowed, .entries = entries, .lender = lender});
        borrowed += entries;
    }
    cs_bank bank = {
        .op = index, .first_entry = borrowed, .entries = op->inputs - borrowed, .lender = CS_NONE};
    if (bank.entries > 0)
        add_bank(banks, graph, bank);
    if (has_inner_bank(banks, graph, op)) {
        add_bank(banks, graph,
                 (cs_bank){.op = index,
                           .first_entry = op->inputs,
                           .entries = op->layers - 1,
                           .inner = true,
                           .lender = CS_NONE});
        return;
    }
    for (bank.first_layer = 1, bank.entries = 1; bank.first_layer < op->layers; bank.first_layer++) {
        bank.first_entry = op->inputs + bank.first_layer - 1;
        add_bank(banks, graph, bank);
    }
}

void cs_banks_make(cs_banks *banks, const cs_graph *graph, bool fuses) {
    *banks =
        (cs_banks){.banks = cs_alloc(graph->layer_count + CS_MOST_LENDERS * graph->op_count, sizeof(cs_bank)),
                   .first_of_op = cs_alloc(graph->op_count + 1, sizeof(int)),
                   .fuses = fuses};
    for (int index = 0; index < graph->op_count; index++) {
        if (graph->ops[index].kind == CS_OP_CONVOLUTION || graph->ops[index].kind == CS_OP_TRANSPOSED)
            add_banks_of(banks, graph, index);
        banks->first_of_op[index + 1] = banks->count;
    }
    for (cs_bank *bank = banks->banks; bank < banks->banks + banks->count; bank++)
        if (bank->lender != CS_NONE)
            offer_ride(banks, graph, bank);
    for (cs_bank *bank = banks->banks; bank < banks->banks + banks->count; bank++)
        place_filter(banks, graph, bank);
    place_copies(banks, graph);
}

void cs_banks_free(cs_banks *banks) {
    free(banks->banks);
    free(banks->first_of_op);
    free(banks->first_position);
}

// Places the part of one layer's filter that reads one tensor. cuDNN's filters are (k, row, column, c); the
// transposed convolution runs as the gradient of an ordinary one, so its k is the input channel.
static void place_filter_part(const cs_banks *banks, const cs_graph *graph, const cs_bank *bank,
                              int layer_index, int entry, int32_t *own) {
    const cs_bank *host = bank->rides ? &banks->banks[bank->lender] : bank;
    const cs_op *op = &graph->ops[bank->op];
    const cs_layer *layer = &graph->layers[op->first_layer + layer_index];
    const size_t taps = cs_op_taps(op), host_taps = cs_op_taps(&graph->ops[host->op]);
    const size_t first_tap = (host_taps - taps) / 2;
    const size_t first_out =
        bank->rides ? host->out_channels - CS_LANES
                    : cs_stack_span(graph, op, op->inputs + bank->first_layer, op->inputs + layer_index);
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
                own[pair * taps + tap] =
                    (int32_t)(host->filter + (k * host_taps + first_tap + tap) * inner + c);
        }
}

void cs_banks_positions(const cs_banks *banks, const cs_graph *graph, int32_t *positions) {
    for (size_t i = 0; i < banks->position_count; i++)
        positions[i] = CS_NONE;
    for (const cs_bank *bank = banks->banks; bank < banks->banks + banks->count; bank++)
        for (int layer = bank->first_layer; layer < graph->ops[bank->op].layers; layer++)
            for (int entry = bank->first_entry;
                 entry < CS_MIN(bank->first_entry + bank->entries, graph->ops[bank->op].inputs + layer);
                 entry++)
                place_filter_part(banks, graph, bank, layer, entry,
                                  positions +
                                      banks->first_position[graph->ops[bank->op].first_layer + layer]);
}
