#include "cpu/tuned/fusing.h"

#include "core/net/lower.h"
#include "core/net/lowering.h"
#include "core/net/partition.h"
#include "cpu/tuned/depthwise.h"

#include <stdlib.h>
#include <string.h>

// A pass over the ops, which are taken out of the graph and put back one by one. An op without a stack is
// gone.
typedef struct {
    cs_graph *graph;
    bool training;
    cs_op *waiting, *end;
    int *readers, *writers; // by tensor: how many read it, and the op that has been put back; or CS_NONE
    int known;              // tensors
} pass;

static void put_back(pass *self, cs_op op) {
    cs_graph *graph = self->graph;
    for (int i = op.inputs; i < op.inputs + op.outputs; i++)
        if (op.stack[i] < self->known)
            self->writers[op.stack[i]] = graph->op_count;
    graph->ops = cs_grow(graph->ops, graph->op_count, sizeof op);
    graph->ops[graph->op_count++] = op;
}

static void drop(cs_op *op) {
    free(op->stack);
    op->stack = NULL;
}

// `rule` returns false to have the op put back as it is. Halos are left out.
static void run_pass(cs_graph *graph, bool training, bool (*rule)(pass *self, cs_op *op)) {
    cs_op *ops = graph->ops;
    pass self = {graph,
                 training,
                 ops,
                 ops + graph->op_count,
                 cs_alloc(graph->tensor_count, sizeof(int)),
                 cs_alloc(graph->tensor_count, sizeof(int)),
                 graph->tensor_count};
    for (int tensor = 0; tensor < self.known; tensor++)
        self.writers[tensor] = CS_NONE;
    self.readers[graph->logits]++;
    for (const cs_op *op = ops; op < self.end; op++)
        for (int i = 0;
             op->kind != CS_OP_HALO && i < op->inputs + (op->kind == CS_OP_CONVOLUTION ? op->layers - 1 : 0);
             i++)
            self.readers[op->stack[i]]++;
    graph->ops = NULL;
    graph->op_count = 0;
    while (self.waiting < self.end) {
        cs_op *op = self.waiting++;
        if (op->kind == CS_OP_HALO || rule(&self, op))
            drop(op);
        else
            put_back(&self, *op);
    }
    int kept = 0;
    for (int i = 0; i < graph->op_count; i++)
        if (graph->ops[i].stack)
            graph->ops[kept++] = graph->ops[i];
    graph->op_count = kept;
    free(ops);
    free(self.readers);
    free(self.writers);
}

// The op that writes a tensor with only one reader, or NULL.
static cs_op *private_writer(const pass *self, int tensor) {
    const bool found = tensor < self->known && self->readers[tensor] == 1 && self->writers[tensor] != CS_NONE;
    return found && !self->graph->tensors[tensor].global ? &self->graph->ops[self->writers[tensor]] : NULL;
}

// The layer that writes such a tensor, if no activation follows it yet.
static cs_layer *open_layer(const pass *self, int tensor) {
    const cs_op *op = private_writer(self, tensor);
    if (!op || op->layers == 0 || (op->kind == CS_OP_NORMALISATION && op->layers > 1))
        return NULL;
    cs_layer *layer = &self->graph->layers[op->first_layer + op->layers - 1];
    return layer->output == tensor && layer->slope == CS_NONE && !self->graph->tensors[tensor].activated
               ? layer
               : NULL;
}

static void redirect(pass *self, cs_layer *layer, int output) {
    cs_op *op = &self->graph->ops[self->writers[layer->output]];
    if (output < self->known)
        self->writers[output] = self->writers[layer->output];
    layer->output = op->stack[op->inputs + op->outputs - 1] = output;
}

// An op's forward primitive, if that is of this kind and the op has no temporaries.
static cs_primitive *primitive_of(const cs_graph *graph, const cs_op *op, cs_primitive_kind kind) {
    cs_primitive *first =
        op && op->primitives && op->outputs == 1 ? &graph->primitives[op->first_primitive] : NULL;
    return first && !first->backward && first->kind == kind && first->dropout == 0 ? first : NULL;
}

static bool same_shape(const cs_graph *graph, int a, int b) {
    const cs_tensor *first = &graph->tensors[a], *second = &graph->tensors[b];
    return first->channels == second->channels && first->height == second->height &&
           first->width == second->width && first->global == second->global;
}

// A PReLU joins the layer before it. Training needs what went into it, which only batch normalisation keeps.
static bool absorb_prelu(pass *self, cs_op *op) {
    const cs_primitive *prelu = primitive_of(self->graph, op, CS_POINTWISE);
    if (!prelu || prelu->function != CS_CHOOSE || prelu->operands[2].kind != CS_PARAMETER)
        return false;
    cs_layer *layer = open_layer(self, op->stack[0]);
    if (!layer || (self->training && layer->gamma == CS_NONE))
        return false;
    layer->slope = prelu->operands[2].index;
    redirect(self, layer, op->stack[1]);
    return true;
}

static void append_primitive(cs_graph *graph, int index) {
    cs_primitive moved = graph->primitives[index];
    graph->primitives[index] = (cs_primitive){0};
    graph->primitives = cs_grow(graph->primitives, graph->primitive_count, sizeof moved);
    graph->primitives[graph->primitive_count++] = moved;
}

// Moves an op's backward primitives to the end of the list, with the gradient of `sum` for that of `product`.
static void append_backward(cs_graph *graph, const cs_op *op, int product, int sum) {
    for (int index = op->first_primitive + 1; index < op->first_primitive + op->primitives; index++) {
        const cs_primitive *primitive = &graph->primitives[index];
        for (cs_operand *operand = primitive->operands;
             operand < primitive->operands + primitive->operand_count; operand++)
            if (operand->kind == CS_GRADIENT && operand->index == product)
                operand->index = sum;
        if (primitive->result.index != product || primitive->result.kind != CS_GRADIENT)
            append_primitive(graph, index);
    }
}

// a b + c is one primitive.
static bool absorb_product(pass *self, cs_op *op) {
    cs_graph *graph = self->graph;
    cs_primitive *sum = primitive_of(graph, op, CS_POINTWISE);
    if (!sum || op->inputs != 2 || sum->function != CS_AFFINE || !cs_is_number(sum->operands[2], 1))
        return false;
    for (int side = 0; side < 2; side++) {
        const int term = op->stack[side], other = op->stack[!side], result = op->stack[2];
        cs_op *earlier = private_writer(self, term);
        const cs_primitive *product = primitive_of(graph, earlier, CS_POINTWISE);
        if (!product || earlier->inputs != 2 || product->function != CS_AFFINE ||
            !cs_is_number(product->operands[3], 0) || !same_shape(graph, term, result))
            continue;
        memcpy(sum->operands, product->operands, 3 * sizeof(cs_operand));
        sum->operands[3] = CS_VALUE_OF(other);
        cs_op both = *op;
        both.stack = memcpy(cs_alloc(4, sizeof(int)),
                            (int[]){earlier->stack[0], earlier->stack[1], other, result}, 4 * sizeof(int));
        both.inputs = 3;
        both.first_primitive = graph->primitive_count;
        append_primitive(graph, op->first_primitive);
        append_backward(graph, op, term, result);
        append_backward(graph, earlier, term, result);
        both.primitives = graph->primitive_count - both.first_primitive;
        drop(earlier);
        put_back(self, both);
        return true;
    }
    return false;
}

static bool absorb(pass *self, cs_op *op) {
    return absorb_prelu(self, op) || absorb_product(self, op);
}

static int place_among_inputs(const cs_op *op, int tensor) {
    int place = op->inputs - 1;
    while (place >= 0 && op->stack[place] != tensor)
        place--;
    return place;
}

static bool readers_take_lists(const pass *self, int tensor) {
    int lists = 0;
    for (const cs_op *op = self->waiting; op < self->end && lists < self->readers[tensor]; op++)
        lists += op->kind == CS_OP_CONVOLUTION && op->groups == 1 && place_among_inputs(op, tensor) >= 0;
    return lists == self->readers[tensor];
}

static void hand_out_list(pass *self, int tensor, const int *parts, int count) {
    for (cs_op *op = self->waiting; op < self->end; op++) {
        const int place = op->kind == CS_OP_CONVOLUTION ? place_among_inputs(op, tensor) : CS_NONE;
        if (place < 0)
            continue;
        const int entries = op->inputs + op->outputs;
        op->stack = cs_resize(op->stack, entries + count - 1, sizeof(int));
        memmove(op->stack + place + count, op->stack + place + 1, (entries - place - 1) * sizeof(int));
        memcpy(op->stack + place, parts, count * sizeof(int));
        op->inputs += count - 1;
    }
}

static cs_layer *bare_layer(const pass *self, int tensor) {
    cs_layer *layer = open_layer(self, tensor);
    return layer && layer->gamma == CS_NONE ? layer : NULL;
}

// Gives one part of a concatenation its share of a normalisation, and returns the tensor that results.
static int normalise_part(pass *self, const cs_op *op, int part, int first_entry) {
    cs_graph *graph = self->graph;
    cs_layer share = graph->layers[op->first_layer];
    const cs_tensor whole = graph->tensors[share.output];
    share.in_channels = share.out_channels = graph->tensors[part].channels;
    share.first_entry = first_entry;
    const int output = cs_add_tensor(graph, whole, share.out_channels);
    graph->tensors[output].has_gradient = true;
    graph->tensors[output].activated = whole.activated;
    cs_layer *layer = bare_layer(self, part);
    if (layer) {
        share.in_channels = layer->in_channels;
        share.weight = layer->weight;
        share.bias = layer->bias;
        share.output = part;
        *layer = share;
        redirect(self, layer, output);
        return output;
    }
    cs_op own = *op;
    own.stack = memcpy(cs_alloc(2, sizeof(int)), (int[]){part, output}, 2 * sizeof(int));
    own.first_layer = graph->layer_count;
    share.output = output;
    graph->layers = cs_grow(graph->layers, graph->layer_count, sizeof share);
    graph->layers[graph->layer_count++] = share;
    put_back(self, own);
    return output;
}

// Batch normalisation goes by channel, so it needs no copy of a concatenation. The normalised parts stay a
// list, or depthwise filters write them side by side.
static bool normalise_in_parts(pass *self, cs_op *op) {
    cs_graph *graph = self->graph;
    if (op->kind != CS_OP_NORMALISATION || op->layers > 1 || graph->tensors[op->stack[1]].dropout > 0)
        return false;
    cs_op *writer = private_writer(self, op->stack[0]);
    if (!primitive_of(graph, writer, CS_COPY_CHANNELS) || writer->inputs < 2)
        return false;
    const int whole = op->stack[1], count = writer->inputs;
    bool as_list = readers_take_lists(self, whole),
         side_by_side = !as_list && !graph->tensors[whole].activated;
    for (const int *part = writer->stack; part < writer->stack + count; part++) {
        as_list = as_list && !graph->tensors[*part].global;
        side_by_side = side_by_side && bare_layer(self, *part) &&
                       graph->tensors[*part].channels % CS_PLANE == 0 &&
                       cs_is_usual_depthwise(graph, private_writer(self, *part));
    }
    if (!as_list && !side_by_side)
        return false;
    int *parts = writer->stack;
    writer->stack = NULL;
    for (int i = 0, first = 0; i < count; first += graph->tensors[parts[i++]].channels) {
        parts[i] = normalise_part(self, op, parts[i], first);
        cs_tensor *result = &graph->tensors[parts[i]];
        result->borrows = side_by_side;
        result->whole = whole;
        result->first_channel = side_by_side ? first : 0;
    }
    if (as_list)
        hand_out_list(self, whole, parts, count);
    free(parts);
    return true;
}

// Without a backward pass, work that goes pixel by pixel overwrites an input that nobody needs any more.
static void overwrite_inputs(cs_graph *graph) {
    int *last_reader = cs_alloc(graph->tensor_count, sizeof(int));
    for (int index = 0; index < graph->op_count; index++)
        for (int i = 0; i < graph->ops[index].inputs; i++)
            last_reader[graph->ops[index].stack[i]] = index;
    last_reader[graph->logits] = graph->op_count;
    for (int index = 0; index < graph->op_count; index++) {
        const cs_op *op = &graph->ops[index];
        if (!primitive_of(graph, op, CS_POINTWISE) && (op->kind != CS_OP_NORMALISATION || op->layers > 1))
            continue;
        for (const int *input = op->stack; input < op->stack + op->inputs; input++)
            if (last_reader[*input] == index && same_shape(graph, *input, op->stack[op->inputs])) {
                cs_tensor *result = &graph->tensors[op->stack[op->inputs]];
                result->borrows = true;
                result->whole = graph->tensors[*input].borrows ? graph->tensors[*input].whole : *input;
            }
    }
    free(last_reader);
}

// Whether an op's kernels can read or write a narrow tensor.
static bool takes_narrow(const cs_graph *graph, const cs_op *op, bool writes) {
    if (op->kind == CS_OP_HALO || primitive_of(graph, op, CS_RESAMPLE))
        return true;
    if (writes && op->layers == 1 && !cs_has_map(&graph->layers[op->first_layer]))
        return op->groups == 1 && cs_writes_once(graph, op);
    return !writes && op->kind == CS_OP_CONVOLUTION && op->groups == 1 && op->inputs == 1;
}

// The input and the logits have the most pixels and the fewest channels, so they would be mostly padding.
static void narrow(cs_graph *graph, int tensor) {
    bool can = graph->tensors[tensor].channels <= CS_NARROW && graph->input != graph->logits;
    for (const cs_op *op = graph->ops; op < graph->ops + graph->op_count; op++)
        for (int i = 0; i < op->inputs + op->outputs; i++)
            if (op->stack[i] == tensor)
                can = can && (i >= op->inputs) == (tensor == graph->logits) &&
                      takes_narrow(graph, op, i >= op->inputs);
    graph->tensors[tensor].narrow = can;
}

bool cs_fuse_for_cpu(const cs_graph *graph, const cs_backend_settings *settings, cs_graph *fused) {
    const cs_tensor *input = &graph->tensors[graph->input];
    cs_error error;
    // In 16 bits, each node's result is rounded.
    if (settings->dtype != CS_FLOAT32 || graph->unfused ||
        !cs_lower(fused, &graph->definition, input->height, input->width, &error))
        return false;
    fused->parameters = graph->parameters;
    run_pass(fused, settings->training, absorb);
    run_pass(fused, settings->training, normalise_in_parts);
    cs_find_gradient_ends(fused);
    if (!cs_graph_partition(fused, graph->part, graph->parts, &error))
        return false;
    narrow(fused, fused->input);
    narrow(fused, fused->logits);
    if (!settings->training)
        overwrite_inputs(fused);
    return true;
}
