#include "io/onnx/graph_writer.h"

#include "core/base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ATTRIBUTES = 8 };

void cs_graph_writer_free(cs_graph_writer *writer) {
    free((void *)writer->graph.nodes);
    free((void *)writer->graph.initializers);
    cs_onnx_pool_free(&writer->pool);
}

static void *copy_of(cs_graph_writer *writer, const void *entries, int count, size_t size) {
    return memcpy(cs_onnx_take(&writer->pool, count, size), entries, count * size);
}

static void *new_message(cs_graph_writer *writer, const ProtobufCMessageDescriptor *kind) {
    void *message = cs_onnx_take(&writer->pool, 1, kind->sizeof_message);
    protobuf_c_message_init(kind, message);
    return message;
}

// No layer has a # in its name.
static char *fresh_name(cs_graph_writer *writer) {
    return cs_onnx_keep(&writer->pool, cs_format("%s#%zu", writer->layer,
                                                 writer->graph.n_nodes + writer->graph.n_initializers));
}

const char *cs_write_node(cs_graph_writer *writer, const char *op_type, const char *const *inputs,
                          int count) {
    Onnx__Graph *graph = &writer->graph;
    Onnx__Node *node = new_message(writer, &onnx__node__descriptor);
    node->name = fresh_name(writer);
    node->op_type = (char *)op_type;
    node->inputs = copy_of(writer, (const void *)inputs, count, sizeof(char *));
    node->n_inputs = count;
    node->outputs = copy_of(writer, (const void *)&node->name, 1, sizeof(char *));
    node->n_outputs = 1;
    node->attributes = cs_onnx_take(&writer->pool, MOST_ATTRIBUTES, sizeof(Onnx__Attribute *));
    graph->nodes = cs_grow((void *)graph->nodes, (int)graph->n_nodes, sizeof(Onnx__Node *));
    graph->nodes[graph->n_nodes++] = node;
    return node->name;
}

static Onnx__Attribute *add_attribute(cs_graph_writer *writer, const char *name, int type) {
    Onnx__Node *node = writer->graph.nodes[writer->graph.n_nodes - 1];
    Onnx__Attribute *attribute = new_message(writer, &onnx__attribute__descriptor);
    attribute->name = (char *)name;
    attribute->type = type;
    attribute->has_type = true;
    attribute->has_whole = type == CS_ONE_WHOLE;
    attribute->has_real = type == CS_ONE_REAL;
    return node->attributes[node->n_attributes++] = attribute;
}

void cs_write_whole(cs_graph_writer *writer, const char *name, int64_t value) {
    add_attribute(writer, name, CS_ONE_WHOLE)->whole = value;
}

void cs_write_wholes(cs_graph_writer *writer, const char *name, const int64_t *values, int count) {
    Onnx__Attribute *attribute = add_attribute(writer, name, CS_WHOLES);
    attribute->wholes = copy_of(writer, values, count, sizeof *values);
    attribute->n_wholes = count;
}

void cs_write_real(cs_graph_writer *writer, const char *name, double value) {
    add_attribute(writer, name, CS_ONE_REAL)->real = (float)value;
}

void cs_write_text(cs_graph_writer *writer, const char *name, const char *text) {
    add_attribute(writer, name, CS_TEXT)->text = (char *)text;
}

static const char *add_tensor(cs_graph_writer *writer, const char *name, int type, const void *values,
                              const int64_t *dims, int rank) {
    Onnx__Graph *graph = &writer->graph;
    Onnx__Tensor *tensor = new_message(writer, &onnx__tensor__descriptor);
    tensor->name = name ? (char *)name : fresh_name(writer);
    tensor->type = type;
    tensor->has_type = tensor->has_raw = true;
    tensor->dims = copy_of(writer, dims, rank, sizeof *dims);
    tensor->n_dims = rank;
    tensor->raw =
        (ProtobufCBinaryData){type == CS_FLOAT ? sizeof(float) : sizeof(int64_t), (uint8_t *)values};
    for (int axis = 0; axis < rank; axis++)
        tensor->raw.len *= dims[axis];
    graph->initializers =
        cs_grow((void *)graph->initializers, (int)graph->n_initializers, sizeof(Onnx__Tensor *));
    graph->initializers[graph->n_initializers++] = tensor;
    return tensor->name;
}

const char *cs_write_floats(cs_graph_writer *writer, const char *name, const float *values,
                            const int64_t *dims, int rank) {
    return add_tensor(writer, name, CS_FLOAT, values, dims, rank);
}

const char *cs_write_list(cs_graph_writer *writer, const int64_t *values, int count) {
    return add_tensor(writer, NULL, CS_INT64, copy_of(writer, values, count, sizeof *values),
                      CS_NUMBERS(count));
}

const char *cs_write_scalar(cs_graph_writer *writer, int64_t value) {
    return add_tensor(writer, NULL, CS_INT64, copy_of(writer, &value, 1, sizeof value), &value, 0);
}

Onnx__Port **cs_write_port(cs_graph_writer *writer, const char *name, int channels, int height, int width) {
    const int sizes[] = {1, channels, height, width};
    Onnx__Shape *shape = new_message(writer, &onnx__shape__descriptor);
    shape->dims = cs_onnx_take(&writer->pool, CS_COUNT(sizes), sizeof(Onnx__Dimension *));
    for (int axis = 0; axis < CS_COUNT(sizes); axis++) {
        Onnx__Dimension *side = shape->dims[shape->n_dims++] =
            new_message(writer, &onnx__dimension__descriptor);
        side->size = sizes[axis];
        side->has_size = sizes[axis] > 0;
        if (!side->has_size)
            side->symbol = axis == 2 ? "latitude" : "longitude";
    }
    Onnx__Port *port = new_message(writer, &onnx__port__descriptor);
    port->name = (char *)name;
    port->type = new_message(writer, &onnx__type__descriptor);
    Onnx__TensorType *type = port->type->tensor = new_message(writer, &onnx__tensor_type__descriptor);
    type->element = CS_FLOAT;
    type->has_element = true;
    type->shape = shape;
    return copy_of(writer, (const void *)&port, 1, sizeof(Onnx__Port *));
}
