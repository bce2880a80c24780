#include "core/net/definition.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/net/attributes.h"
#include "core/ops/operation.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_ROLE = 16 }; // "/weight" and its like

cs_name cs_name_of(const char *format, ...) {
    cs_name name = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

// A name becomes a path in the model file, and is printed.
static bool is_plain(const cs_name *name) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    if (!memchr(name->text, 0, CS_NAME_SIZE - LONGEST_ROLE))
        return false;
    for (const char *part = name->text;; part++) {
        const size_t length = strspn(part, letters);
        if (length == 0 || *part == '.')
            return false;
        part += length;
        if (*part != '/')
            return *part == 0;
    }
}

static bool check_attributes(cs_node *node, cs_error *error) {
    for (const cs_attribute *attribute = cs_attributes; attribute->name; attribute++)
        if (!cs_attribute_admits(attribute, cs_attribute_get(attribute, node)))
            return cs_fail(error, "its %s is %g, and the limit is %g", attribute->name,
                           cs_attribute_get(attribute, node), attribute->limit);
    for (cs_axis *axis = node->axes; axis < node->axes + CS_AXES; axis++) {
        axis->kernel = CS_MAX(axis->kernel, 1);
        axis->stride = CS_MAX(axis->stride, 1);
        axis->dilation = CS_MAX(axis->dilation, 1);
    }
    node->groups = CS_MAX(node->groups, 1);
    return true;
}

const cs_parameter *cs_definition_find(const cs_definition *definition, const char *name) {
    for (int i = 0; i < definition->parameter_count; i++)
        if (strcmp(definition->parameters[i].name, name) == 0)
            return &definition->parameters[i];
    return NULL;
}

bool cs_definition_same_parameters(const cs_definition *a, const cs_definition *b) {
    bool same = a->parameter_count == b->parameter_count;
    for (int i = 0; same && i < a->parameter_count; i++)
        same = strcmp(a->parameters[i].name, b->parameters[i].name) == 0 &&
               memcmp(a->parameters[i].shape, b->parameters[i].shape, sizeof a->parameters[i].shape) == 0;
    return same;
}

// `wanted` has its role for a name.
static bool add_parameter(cs_definition *definition, const cs_node *node, cs_parameter wanted, int *index,
                          cs_error *error) {
    memcpy(wanted.name, cs_name_of("%s/%s", node->weights.text, wanted.name).text, sizeof wanted.name);
    const cs_parameter *known = cs_definition_find(definition, wanted.name);
    *index = known ? (int)(known - definition->parameters) : definition->parameter_count;
    if (known)
        return (known->rank == wanted.rank && memcmp(known->shape, wanted.shape, sizeof wanted.shape) == 0) ||
               cs_fail(error, "it shares %s with an earlier node, but needs another shape", wanted.name);
    if (*index == CS_MAX_NODES)
        return cs_fail(error, "a network may have at most %d parameter arrays", CS_MAX_NODES);
    wanted.count = 1;
    for (int axis = 0; axis < wanted.rank; axis++)
        wanted.count *= wanted.shape[axis];
    definition->parameters = cs_grow(definition->parameters, *index, sizeof wanted);
    definition->parameters[definition->parameter_count++] = wanted;
    return true;
}

static bool declare(cs_definition *definition, cs_node *node, const int *inputs, int count, cs_error *error) {
    const cs_operation *operation = cs_operation_named(node->operation.text);
    if (!operation)
        return cs_fail(error, "this climseg has no operation \"%s\"; use a newer one", node->operation.text);
    if ((operation == &cs_input_operation) != (definition->node_count == 0))
        return cs_fail(error, "the first node, and no other, must be the input");
    if (count < operation->least_inputs || count > operation->most_inputs)
        return cs_fail(error, "it has %d inputs, but %s takes from %d to %d", count, operation->name,
                       operation->least_inputs, operation->most_inputs);
    cs_declaration declared = {.inputs = count};
    for (int i = 0; i < count; i++) {
        if (inputs[i] < 0 || inputs[i] >= definition->node_count)
            return cs_fail(error, "it reads node %d, which does not come before it", inputs[i]);
        declared.input_channels[i] = definition->nodes[inputs[i]].channels;
    }
    declared.channels = declared.input_channels[0];
    if (node->channels <= CS_MAX_WIDTH &&
        (!check_attributes(node, error) ||
         (operation->declare && !operation->declare(node, &declared, error))))
        return false;
    node->channels = node->channels > CS_MAX_WIDTH ? node->channels : declared.channels;
    if (node->channels < 1 || node->channels > CS_MAX_WIDTH)
        return cs_fail(error, "it would be %d channels wide, and the limit is %d", node->channels,
                       CS_MAX_WIDTH);
    for (int i = 0; i < CS_NODE_PARAMETERS; i++) {
        node->parameters[i] = CS_NONE;
        if (declared.parameters[i].rank &&
            !add_parameter(definition, node, declared.parameters[i], &node->parameters[i], error))
            return false;
    }
    return true;
}

bool cs_definition_add(cs_definition *definition, cs_node node, const int *inputs, int count,
                       cs_error *error) {
    if (definition->node_count == CS_MAX_NODES)
        return cs_fail(error, "a network may have at most %d nodes", CS_MAX_NODES);
    if (!node.weights.text[0])
        node.weights = node.name;
    if (!is_plain(&node.operation) || !is_plain(&node.name) || !is_plain(&node.weights))
        return cs_fail(error,
                       "node %d needs names of fewer than %d letters, digits and _ - . in parts joined by /",
                       definition->node_count, CS_NAME_SIZE - LONGEST_ROLE);
    if (!declare(definition, &node, inputs, count, error)) {
        cs_error_prefix(error, "layer %s", node.name.text);
        return false;
    }
    node.first_input = definition->input_count;
    node.inputs = count;
    for (int i = 0; i < count; i++) {
        definition->inputs = cs_grow(definition->inputs, definition->input_count, sizeof(int));
        definition->inputs[definition->input_count++] = inputs[i];
    }
    definition->nodes = cs_grow(definition->nodes, definition->node_count, sizeof node);
    definition->nodes[definition->node_count++] = node;
    return true;
}

// A node that nothing reads would have no gradient.
static bool check_all_read(const cs_definition *definition, cs_error *error) {
    bool *read = cs_alloc(definition->node_count, sizeof *read);
    int index = definition->node_count - 1;
    for (read[index] = true; index >= 0 && read[index]; index--) {
        const cs_node *node = &definition->nodes[index];
        for (int i = 0; i < cs_data_inputs(node); i++)
            read[cs_node_inputs(definition, node)[i]] = true;
    }
    free(read);
    return index < 0 ||
           cs_fail(error, "layer %s: the logits do not depend on it", definition->nodes[index].name.text);
}

// Parameters were added in the order of their first use. The backward pass finishes them in the opposite
// order, except that those of one name stay as they are, which is the layout of format 1.
static void lay_out(cs_definition *definition) {
    const int count = definition->parameter_count;
    cs_parameter *added = definition->parameters, *laid = cs_alloc(count, sizeof *laid);
    int *place = cs_alloc(count, sizeof *place), placed = 0;
    for (int end = count, first = count; end > 0; end = first) {
        const size_t prefix = strrchr(added[--first].name, '/') + 1 - added[end - 1].name;
        while (first > 0 && strncmp(added[first - 1].name, added[end - 1].name, prefix) == 0 &&
               !strchr(added[first - 1].name + prefix, '/'))
            first--;
        for (int i = first; i < end; i++)
            if (added[i].trainable)
                laid[place[i] = placed++] = added[i];
    }
    for (int i = 0; i < count; i++)
        if (!added[i].trainable)
            laid[place[i] = placed++] = added[i];
    for (cs_parameter *parameter = laid; parameter < laid + count; parameter++) {
        parameter->offset = definition->parameter_floats;
        definition->parameter_floats += parameter->count;
        definition->trainable_floats += parameter->trainable ? parameter->count : 0;
    }
    for (cs_node *node = definition->nodes; node < definition->nodes + definition->node_count; node++)
        for (int i = 0; i < CS_NODE_PARAMETERS; i++)
            node->parameters[i] = node->parameters[i] == CS_NONE ? CS_NONE : place[node->parameters[i]];
    definition->parameters = laid;
    free(added);
    free(place);
}

bool cs_definition_finish(cs_definition *definition, cs_error *error) {
    if (definition->parameter_count == 0)
        return cs_fail(error, "the network has no parameters");
    const int classes = cs_definition_classes(definition);
    if (classes < 2 || classes > CS_MAX_CLASSES)
        return cs_fail(error, "the last layer gives %d classes, but must give from 2 to %d", classes,
                       CS_MAX_CLASSES);
    if (!check_all_read(definition, error))
        return false;
    lay_out(definition);
    return true;
}

static void *copy_of(const void *entries, int count, size_t size) {
    return memcpy(cs_alloc(count, size), entries, count * size);
}

cs_definition cs_definition_copy(const cs_definition *definition) {
    cs_definition copy = *definition;
    copy.nodes = copy_of(definition->nodes, definition->node_count, sizeof(cs_node));
    copy.inputs = copy_of(definition->inputs, definition->input_count, sizeof(int));
    copy.parameters = copy_of(definition->parameters, definition->parameter_count, sizeof(cs_parameter));
    return copy;
}

void cs_definition_free(cs_definition *definition) {
    free(definition->nodes);
    free(definition->inputs);
    free(definition->parameters);
    *definition = (cs_definition){0};
}

int cs_definition_head(const cs_definition *definition) {
    for (const cs_node *node = &definition->nodes[definition->node_count - 1]; node->inputs > 0;
         node = &definition->nodes[cs_node_inputs(definition, node)[0]])
        if (node->parameters[0] != CS_NONE && cs_is_filter(&definition->parameters[node->parameters[0]]))
            return (int)(node - definition->nodes);
    return CS_NONE;
}

bool cs_definition_resize(cs_definition *resized, const cs_definition *definition, int channels, int classes,
                          cs_error *error) {
    *resized = (cs_definition){0};
    const int head = classes == cs_definition_classes(definition) ? CS_NONE : cs_definition_head(definition);
    for (int i = 0; i < definition->node_count; i++) {
        cs_node node = definition->nodes[i];
        node.channels = i == 0 ? channels : i == head ? classes : node.channels;
        if (!cs_definition_add(resized, node, cs_node_inputs(definition, &node), node.inputs, error))
            return false;
    }
    return cs_definition_finish(resized, error) &&
           (cs_definition_classes(resized) == classes ||
            cs_fail(error, "no single layer decides its number of classes"));
}

bool cs_definition_wraps(const cs_definition *definition, int axis) {
    for (int i = 0; i < definition->node_count; i++)
        if (definition->nodes[i].axes[axis].wraps)
            return true;
    return false;
}

void cs_definition_unwrap(cs_definition *definition, int axis) {
    for (int i = 0; i < definition->node_count; i++)
        definition->nodes[i].axes[axis].wraps = 0;
}

void cs_definition_initialise(const cs_definition *definition, uint64_t seed, float *parameters) {
    const uint64_t purpose = 0x66696C74657273; // keeps these streams apart from the epochs' of that seed
    int filters = 0;
    for (int index = definition->parameter_count - 1; index >= 0; index--) {
        const cs_parameter *parameter = &definition->parameters[index];
        const bool filter = cs_is_filter(parameter);
        cs_random stream = {.key = cs_random_key(cs_random_key(seed, purpose), filters)};
        const double bound = sqrt(6.0 * parameter->shape[0] / (double)parameter->count);
        for (size_t i = 0; i < parameter->count; i++)
            parameters[parameter->offset + i] =
                filter ? (float)(bound * (2 * cs_random_uniform(&stream) - 1)) : parameter->initial;
        filters += filter;
    }
}
