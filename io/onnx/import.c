// Parses an ONNX model, and takes its nodes one by one through operators.h.
#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "io/onnx/assembly.h"
#include "io/onnx/description.h"
#include "io/onnx/onnx.h"
#include "io/onnx/operators.h"
#include "io/onnx/views.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VALUES = 1 << 16, OLDEST_OPERATOR_SET = 11, MOST_PARSING_OVERHEAD = 1 << 27 };

typedef struct {
    cs_translation t;
    const Onnx__Graph *graph;
    cs_value *values; // by name
    int value_count;
} import;

typedef struct {
    cs_onnx_pool *pool;
    size_t left;
} allowance;

// A few bytes can ask for a large structure, so the parser gets no more than a real model needs.
static void *take_allowed(void *context, size_t size) {
    enum { PER_BLOCK = 64 };
    allowance *allowed = context;
    void *block = size + PER_BLOCK <= allowed->left ? cs_resize(NULL, size + 1, 1) : NULL;
    allowed->left -= block ? size + PER_BLOCK : allowed->left;
    return block ? cs_onnx_keep(allowed->pool, block) : NULL;
}

static void leave_to_pool(void *context, void *block) {
    (void)context, (void)block;
}

static const Onnx__Model *unpack(cs_onnx_pool *pool, const void *bytes, size_t size, cs_error *error) {
    // A small integer takes one byte in the file and four once parsed; weights take as many in both.
    allowance allowed = {pool, 2 * size + MOST_PARSING_OVERHEAD};
    const Onnx__Model *file =
        onnx__model__unpack(&(ProtobufCAllocator){take_allowed, leave_to_pool, &allowed}, size, bytes);
    if (!file || !file->graph) {
        cs_error_set(error, CS_EXIT_FAILED, "%s",
                     allowed.left ? "it is not an ONNX model, or is cut short; copy or export it again"
                                  : "it has far more parts than any network that climseg can run");
        return NULL;
    }
    int64_t version = 0;
    for (size_t i = 0; i < file->n_operator_sets; i++)
        if (!file->operator_sets[i]->domain[0] || strcmp(file->operator_sets[i]->domain, "ai.onnx") == 0)
            version = file->operator_sets[i]->version;
    if (version >= OLDEST_OPERATOR_SET)
        return file;
    cs_error_set(
        error, CS_EXIT_FAILED,
        "its operator set is %lld, or it is cut short; export it with an opset_version of %d or more",
        (long long)version, OLDEST_OPERATOR_SET);
    return NULL;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const cs_value *)a)->name, ((const cs_value *)b)->name);
}

static cs_value *find(const import *self, const char *name) {
    return bsearch(&(cs_value){.name = name}, self->values, self->value_count, sizeof(cs_value), by_name);
}

static bool is_set(const cs_value *value) {
    return value && (value->flow || value->arrays);
}

static void list_name(import *self, const char *name) {
    if (name[0])
        self->values[self->value_count++].name = name;
}

// Also checks every operator, so that an unknown one is named whatever else is wrong.
static bool list_values(import *self) {
    const Onnx__Graph *graph = self->graph;
    cs_error *error = self->t.error;
    size_t count = graph->n_inputs + graph->n_initializers;
    for (size_t i = 0; i < graph->n_nodes; count += graph->nodes[i++]->n_outputs)
        if (!cs_onnx_operator_of(graph->nodes[i], error)) {
            cs_onnx_blame(graph->nodes[i], error);
            return false;
        }
    if (count > MOST_VALUES)
        return cs_fail(error, "its graph has %zu values, and the limit is %d", count, MOST_VALUES);
    self->values = cs_onnx_take(self->t.pool, count, sizeof(cs_value));
    for (size_t i = 0; i < graph->n_inputs; i++)
        list_name(self, graph->inputs[i]->name);
    for (size_t i = 0; i < graph->n_initializers; i++)
        list_name(self, graph->initializers[i]->name);
    for (size_t i = 0; i < graph->n_nodes; i++)
        for (size_t j = 0; j < graph->nodes[i]->n_outputs; j++)
            list_name(self, graph->nodes[i]->outputs[j]);
    qsort(self->values, self->value_count, sizeof(cs_value), by_name);
    for (size_t i = 0; i < graph->n_nodes; i++)
        for (size_t j = 0; j < graph->nodes[i]->n_inputs; j++) {
            cs_value *value = find(self, graph->nodes[i]->inputs[j]);
            if (value)
                value->readers += strcmp(graph->nodes[i]->op_type, "Shape") != 0;
        }
    return true;
}

static bool read_initializers(import *self) {
    cs_translation *t = &self->t;
    for (size_t i = 0; i < self->graph->n_initializers; i++) {
        const Onnx__Tensor *tensor = self->graph->initializers[i];
        cs_value *value = find(self, tensor->name);
        if (!value || is_set(value))
            return cs_fail(t->error, "its initializer '%.200s' needs a name of its own", tensor->name);
        value->arrays = cs_onnx_take(t->pool, 1, sizeof(cs_array));
        if (!cs_array_of_tensor(value->arrays, tensor, t->folder, t->pool, t->error)) {
            cs_error_prefix(t->error, "%.200s", tensor->name);
            return false;
        }
    }
    return true;
}

// Half are any numbers, and half are multiples of 2, 4 and so on, for networks that need such. They are
// large, so that padding never wraps round more than once.
static cs_length probe_sides(int axis) {
    enum { LEAST = 1024 };
    cs_length sides;
    for (int probe = 0; probe < CS_PROBES; probe++) {
        const int unit = probe < CS_PROBES / 2 ? 1 : 2 << (probe - CS_PROBES / 2) / 2;
        const int side = LEAST + (int)(cs_random_key(axis, probe) % LEAST);
        sides.on[probe] = CS_ROUND_UP(side, unit);
    }
    sides.on[0] = (int64_t)1440 * (2 + axis); // for strides of 3 and 5
    return sides;
}

static bool read_input(import *self, cs_model_info *info) {
    cs_translation *t = &self->t;
    const Onnx__Port *port = NULL;
    int count = 0;
    for (size_t i = 0; i < self->graph->n_inputs; i++)
        if (!is_set(find(self, self->graph->inputs[i]->name)))
            port = self->graph->inputs[i], count++;
    if (count != 1 || self->graph->n_outputs != 1 || !port->name[0])
        return cs_fail(t->error,
                       "it has %d inputs and %zu outputs; export it with the fields in and the logits out",
                       count, self->graph->n_outputs);
    const Onnx__Shape *shape = port->type && port->type->tensor ? port->type->tensor->shape : NULL;
    if (!shape || shape->n_dims != 4 || shape->dims[1]->size < 1 || shape->dims[1]->size > CS_MAX_CHANNELS ||
        CS_MAX(shape->dims[2]->size, shape->dims[3]->size) > CS_MAX_GRID_SIDE)
        return cs_fail(t->error,
                       "its input must be (1, channels, rows, columns), with 1 to %d channels and at most %d "
                       "rows and columns",
                       CS_MAX_CHANNELS, CS_MAX_GRID_SIDE);
    cs_draft draft = cs_draft_of(t, "input", CS_NONE);
    draft.node.channels = info->network.channels = (int)shape->dims[1]->size;
    draft.global = false;
    // climseg's own graph holds for every grid, whatever its input says.
    for (int axis = 0; axis < CS_AXES; axis++) {
        const int64_t side = shape->dims[2 + axis]->size;
        draft.size[axis] = side > 0 && !t->own ? cs_length_of(side) : probe_sides(axis);
    }
    const bool fixed = shape->dims[2]->size > 0 && shape->dims[3]->size > 0;
    info->height = fixed ? (int)shape->dims[2]->size : 0;
    info->width = fixed ? (int)shape->dims[3]->size : 0;
    t->live = fixed && !t->own ? 1 : UINT32_MAX;
    cs_value *value = find(self, port->name);
    value->flow = cs_onnx_take(t->pool, 1, sizeof(cs_flow));
    t->unscaled = value->readers == 1 ? value : NULL;
    for (int channel = 0; channel < CS_MAX_CHANNELS; channel++)
        t->span[channel] = 1;
    return cs_add_draft(t, draft, value->flow);
}

static bool same_numbers(const cs_array *a, const cs_array *b) {
    enum { MOST_COMPARED = 16 };
    const double count = cs_array_count(a);
    bool same = a->rank == b->rank && count <= MOST_COMPARED &&
                memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) == 0;
    for (int i = 0; same && i < count; i++)
        same = cs_array_at(a, i) == cs_array_at(b, i);
    return same;
}

// A result that turns out the same on all probes, such as a number of channels, is kept once.
static bool fold(cs_translation *t, bool varies) {
    cs_value *result = t->outputs[0];
    cs_array *arrays = cs_onnx_take(t->pool, varies ? CS_PROBES : 1, sizeof(cs_array));
    const int first = cs_next_probe(t, 0);
    if (!varies)
        return t->fold(cs_any_call(t), result->arrays = arrays);
    CS_EACH_PROBE (t, probe) {
        if (!t->fold(cs_call_on(t, probe), &arrays[probe]))
            return false;
        result->varies |= probe != first && !same_numbers(&arrays[first], &arrays[probe]);
    }
    result->arrays = result->varies ? arrays : &arrays[first];
    return true;
}

static bool translate_node(import *self, const Onnx__Node *node) {
    cs_translation *t = &self->t;
    const cs_onnx_operator *known = cs_onnx_operator_of(node, t->error);
    bool flows = false, varies = false;
    t->node = node;
    t->fold = known->fold;
    memset((void *)t->inputs, 0, sizeof t->inputs);
    for (size_t i = 0; i < node->n_inputs; i++) {
        const cs_value *value = t->inputs[i] = find(self, node->inputs[i]);
        if (node->inputs[i][0] && !is_set(value))
            return cs_fail(t->error,
                           "it reads %.200s, which no earlier node gives, or none that climseg reads",
                           node->inputs[i]);
        if (value && value->flow && i < 32 && known->constant_inputs >> i & 1)
            return cs_fail(t->error, "its input %zu depends on the fields, but must be a constant", i + 1);
        // CastLike's second input gives only a type.
        if (known->fold == cs_fold_cast && i > 0)
            continue;
        flows |= value && value->flow;
        varies |= value && (value->flow || value->varies);
    }
    for (size_t i = 0; i < node->n_outputs; i++)
        if (is_set(t->outputs[i] = find(self, node->outputs[i])))
            return cs_fail(t->error, "its output %.200s exists already", node->outputs[i]);
    if (known->fold && (!flows || known->fold == cs_fold_shape))
        return fold(t, varies);
    return known->translate ? known->translate(t)
                            : cs_fail(t->error, "climseg has this operator only for shapes and constants");
}

static bool read_output(import *self, int *logits) {
    cs_translation *t = &self->t;
    cs_flow flow;
    t->inputs[0] = find(self, self->graph->outputs[0]->name);
    bool ok = (t->inputs[0] && t->inputs[0]->flow) || cs_fail(t->error, "it does not depend on the fields");
    ok = ok && cs_picture_input(t, 0, &flow);
    for (int axis = 0; ok && axis < CS_AXES; axis++)
        ok = cs_keep_probes(t, cs_where_equal(t, &flow.views[axis].count, &t->drafts[0]->size[axis]),
                            "it must have as many rows and columns as the input");
    if (ok)
        *logits = flow.draft;
    else
        cs_error_prefix(t->error, "its output");
    return ok;
}

static bool read_graph(import *self, const Onnx__Model *file, size_t size, cs_model *model) {
    cs_translation *t = &self->t;
    int logits;
    self->graph = file->graph;
    t->own = strcmp(file->producer_name, CS_ONNX_PRODUCER) == 0;
    if (!list_values(self) || !read_initializers(self) || !read_input(self, &model->info))
        return false;
    for (size_t i = 0; i < self->graph->n_nodes; i++)
        if (!translate_node(self, self->graph->nodes[i])) {
            cs_onnx_blame(self->graph->nodes[i], t->error);
            return false;
        }
    if (!read_output(self, &logits) || !cs_onnx_assemble(t, logits, size + t->pool->bytes_read, model))
        return false;
    model->info.network.kind = CS_NONE;
    model->info.network.classes = cs_definition_classes(&model->definition);
    return cs_onnx_read_description(file, t->shift, t->span, &model->info, t->error);
}

bool cs_onnx_parse(cs_model *model, const void *bytes, size_t size, const char *folder, cs_error *error) {
    cs_onnx_pool pool = {0};
    import *self = cs_onnx_take(&pool, 1, sizeof *self);
    self->t.pool = &pool;
    self->t.error = error;
    self->t.folder = folder;
    const Onnx__Model *file = unpack(&pool, bytes, size, error);
    const bool ok = file && read_graph(self, file, size, model);
    // The file's names must not break the message's line, or steer the terminal.
    for (char *letter = error->message; !ok && *letter; letter++)
        *letter = iscntrl((unsigned char)*letter) ? '?' : *letter;
    free((void *)self->t.drafts);
    cs_onnx_pool_free(&pool);
    return ok;
}
