#include "io/onnx/assembly.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/model/parameters.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 64, LARGEST_FACTOR = 256, FREE_PARAMETERS = 1 << 22 };

// The last part of a parameter's name, here and in PyTorch.
static const char ROLES[] = "weight bias gamma beta mean var slope value";

typedef struct {
    cs_translation *t;
    cs_definition *definition;
    int *node_of;  // each draft's node, or CS_NONE
    int *draft_of; // each node's draft
} assembly;

void cs_onnx_blame(const Onnx__Node *node, cs_error *error) {
    cs_error_prefix(error, "node %.200s (%.100s)",
                    node->name[0] || !node->n_outputs ? node->name : node->outputs[0], node->op_type);
}

// The earliest is the input or a skip, whose size the network means to restore.
static int node_of_that_size(const assembly *self, const cs_draft *wanted) {
    for (int node = 0; node < self->definition->node_count; node++) {
        const cs_draft *draft = self->t->drafts[self->draft_of[node]];
        if (!draft->global && cs_lengths_equal(self->t, &draft->size[CS_ROWS], &wanted->size[CS_ROWS]) &&
            cs_lengths_equal(self->t, &draft->size[CS_COLUMNS], &wanted->size[CS_COLUMNS]))
            return node;
    }
    return CS_NONE;
}

// What the draft's operation makes of that length without a second input.
static int64_t own_size(const cs_draft *draft, const cs_axis *axis, int64_t from) {
    if (cs_draft_is(draft, "transposed_convolution"))
        return (from - 1) * axis->stride + cs_axis_span(axis) - axis->before - axis->after;
    return cs_draft_is(draft, "resize") ? from * axis->stride : CS_ROUND_UP(from, axis->stride);
}

static bool size_by_attributes(const cs_translation *t, const cs_draft *draft, cs_axis *axis, int which) {
    const bool cuts = cs_draft_is(draft, "transposed_convolution");
    const cs_length *from = &t->drafts[draft->inputs[0]]->size[which];
    for (int tried = !cuts; tried <= LARGEST_FACTOR; tried++) {
        bool fits = true;
        *(cuts ? &axis->after : &axis->stride) = tried;
        for (int probe = cs_next_probe(t, 0); fits && probe < CS_PROBES; probe = cs_next_probe(t, probe + 1))
            fits = own_size(draft, axis, from->on[probe]) == draft->size[which].on[probe];
        if (fits)
            return true;
    }
    return cs_fail(t->error,
                   "the size of its result is neither an earlier layer's nor a multiple of its input's");
}

// "down.0.conv" for "down.0.conv.weight", and "block/conv" for the node "/block/conv/Conv".
static cs_name plain_name(const char *text, size_t length) {
    cs_name name = {0};
    size_t end = 0, part = 0;
    for (size_t i = length > LONGEST_NAME ? length - LONGEST_NAME : 0; i <= length; i++) {
        const unsigned char letter = i < length ? text[i] : '/';
        if (letter != '/' && (end > part || letter != '.')) {
            name.text[end++] =
                letter < 128 && (isalnum(letter) || letter == '.' || letter == '-') ? (char)letter : '_';
        } else if (letter == '/' && end > part) {
            // It would make a group in the model file where another layer has its parameter.
            if (cs_word_in_list(name.text + part, ROLES))
                name.text[part] = '_';
            name.text[end++] = '/';
            part = end;
        }
    }
    name.text[end ? end - 1 : 0] = 0;
    return name;
}

static cs_name node_name(const cs_translation *t, const cs_draft *draft, int number) {
    const char *text = draft->origin ? draft->origin->name : "input", *last = strrchr(text, '/');
    // climseg adds #N to the names of the further nodes of a layer, and TorchScript the operator to a
    // module's.
    const size_t length = t->own ? strcspn(text, "#") : last ? (size_t)(last - text) : strlen(text);
    const cs_name name = plain_name(text, length);
    return name.text[0] ? name : cs_name_of("%s%d", draft->node.operation.text, number);
}

static bool same_parameters(const cs_draft *a, const cs_draft *b) {
    bool same = true;
    for (int i = 0; same && i < CS_NODE_PARAMETERS; i++)
        same = cs_array_same(&a->parameters[i], &b->parameters[i]);
    return same;
}

// Layers that read one filter share it. Vectors stay apart, since exporters merge those that are merely
// equal.
static cs_name weights_name(const assembly *self, const cs_draft *draft, cs_name fallback) {
    const cs_array *first = &draft->parameters[0];
    const bool has_filter = first->rank > 1 && draft->input_count > 0;
    const size_t length = strlen(first->name);
    size_t stem = length;
    while (stem > 0 && first->name[stem - 1] != '.' && first->name[stem - 1] != '/')
        stem--;
    cs_name name =
        stem && cs_word_in_list(first->name + stem, ROLES) ? plain_name(first->name, stem - 1) : fallback;
    name = name.text[0] ? name : fallback;
    bool taken = false;
    for (int node = 0; node < self->definition->node_count; node++) {
        const cs_draft *other = self->t->drafts[self->draft_of[node]];
        const cs_name *used = &self->definition->nodes[node].weights;
        const bool other_has_filter = other->parameters[0].rank > 1 && other->input_count > 0;
        const bool same_roles =
            has_filter ? other_has_filter : cs_draft_is(other, draft->node.operation.text);
        if (same_roles && (has_filter || self->t->own) && same_parameters(draft, other))
            return *used;
        taken |= same_roles && strcmp(used->text, name.text) == 0;
    }
    return taken ? cs_name_of("%s-%d", name.text, self->definition->node_count) : name;
}

// A numbered name may itself be taken. Then the layers would silently share their parameters.
static bool owns_its_parameters(const assembly *self, const cs_draft *draft, int first_new) {
    const cs_node *added = &self->definition->nodes[self->definition->node_count - 1];
    for (int node = 0; node < self->definition->node_count - 1; node++)
        for (int i = 0; i < CS_NODE_PARAMETERS; i++)
            if (added->parameters[i] != CS_NONE && added->parameters[i] < first_new &&
                self->definition->nodes[node].parameters[i] == added->parameters[i] &&
                !cs_array_same(&draft->parameters[i], &self->t->drafts[self->draft_of[node]]->parameters[i]))
                return cs_fail(self->t->error, "another layer has its name, %s; rename one",
                               added->weights.text);
    return true;
}

static bool check_shapes(const assembly *self, const cs_draft *draft) {
    const cs_node *added = &self->definition->nodes[self->definition->node_count - 1];
    for (int i = 0; i < CS_NODE_PARAMETERS && added->parameters[i] != CS_NONE; i++) {
        const cs_parameter *parameter = &self->definition->parameters[added->parameters[i]];
        const cs_array *array = &draft->parameters[i];
        if (cs_is_filter(parameter) ? !cs_parameter_has_shape(parameter, array->rank, array->dims)
                                    : cs_array_count(array) != (double)parameter->count)
            return cs_fail(self->t->error, "the shape of %.200s does not fit the layer's channels",
                           array->name);
    }
    return true;
}

static bool add_node(assembly *self, int index) {
    cs_translation *t = self->t;
    const cs_draft *draft = t->drafts[index];
    cs_node node = draft->node;
    int inputs[CS_MAX_NODE_INPUTS], count = 0;
    for (; count < draft->input_count; count++)
        inputs[count] = self->node_of[draft->inputs[count]];
    const int like = draft->sized ? node_of_that_size(self, draft) : CS_NONE;
    if (like != CS_NONE)
        inputs[count++] = like;
    for (int axis = 0; draft->sized && like == CS_NONE && axis < CS_AXES; axis++)
        if (!size_by_attributes(t, draft, &node.axes[axis], axis))
            return false;
    const int number = self->definition->node_count, first_new = self->definition->parameter_count;
    node.name = node_name(t, draft, number);
    if (draft->parameters[0].data)
        node.weights = weights_name(self, draft, node.name);
    // Messages and timings then speak of PyTorch's module, and not of "node_conv2d_7".
    if (draft->parameters[0].data && !t->own)
        node.name = node.weights;
    self->node_of[index] = number;
    self->draft_of[number] = index;
    return cs_definition_add(self->definition, node, inputs, count, t->error) && check_shapes(self, draft) &&
           owns_its_parameters(self, draft, first_new);
}

static bool fill_parameters(const assembly *self, size_t stored_bytes, cs_model *model) {
    const cs_definition *definition = self->definition;
    cs_error *error = self->t->error;
    if (definition->parameter_floats > stored_bytes + FREE_PARAMETERS)
        return cs_fail(error, "it makes %zu parameters of %zu bytes; export it with its constants folded",
                       definition->parameter_floats, stored_bytes);
    if (definition->parameter_floats > FREE_PARAMETERS &&
        !cs_memory_fits((double)definition->parameter_floats * sizeof(float), 1, "the network",
                        "ask for more memory", error))
        return false;
    model->parameters = cs_alloc(definition->parameter_floats, sizeof(float));
    bool *filled = cs_onnx_take(self->t->pool, definition->parameter_count, sizeof *filled);
    for (int node = 0; node < definition->node_count; node++)
        for (int i = 0, index;
             i < CS_NODE_PARAMETERS && (index = definition->nodes[node].parameters[i]) != CS_NONE; i++) {
            const cs_array *array = &self->t->drafts[self->draft_of[node]]->parameters[i];
            float *values = model->parameters + definition->parameters[index].offset;
            if (filled[index])
                continue;
            filled[index] = true;
            cs_array_copy(array, values);
            if (!cs_all_finite(values, definition->parameters[index].count))
                return cs_fail(error,
                               "%.200s has values that are not finite; export a model that has not diverged",
                               array->name);
        }
    return true;
}

bool cs_onnx_assemble(cs_translation *t, int logits, size_t stored_bytes, cs_model *model) {
    assembly self = {t, &model->definition, cs_onnx_take(t->pool, logits + 1, sizeof(int)),
                     cs_onnx_take(t->pool, logits + 1, sizeof(int))};
    bool *needed = cs_onnx_take(t->pool, logits + 1, sizeof *needed);
    needed[0] = needed[logits] = true;
    for (int index = logits; index > 0; index--)
        for (int i = 0; needed[index] && i < t->drafts[index]->input_count; i++)
            needed[t->drafts[index]->inputs[i]] = true;
    for (int index = 0; index <= logits; index++)
        if (needed[index] && !add_node(&self, index)) {
            if (t->drafts[index]->origin)
                cs_onnx_blame(t->drafts[index]->origin, t->error);
            return false;
        }
    return cs_definition_finish(self.definition, t->error) && fill_parameters(&self, stored_bytes, model);
}
