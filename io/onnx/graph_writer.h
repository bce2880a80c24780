// Builds an ONNX graph node by node. Values go by their names, which live as long as the pool.
#ifndef CS_IO_ONNX_GRAPH_WRITER_H
#define CS_IO_ONNX_GRAPH_WRITER_H

#include "core/base/numeric.h"
#include "io/onnx/array.h"

typedef struct {
    cs_onnx_pool pool;
    Onnx__Graph graph;
    const char *layer; // names the nodes that follow
} cs_graph_writer;

void cs_graph_writer_free(cs_graph_writer *writer);

#define CS_NAMES(...) (const char *const[]){__VA_ARGS__}, CS_COUNT(((const char *const[]){__VA_ARGS__}))
#define CS_NUMBERS(...) (const int64_t[]){__VA_ARGS__}, CS_COUNT(((const int64_t[]){__VA_ARGS__}))

// Appends a node, and returns the name of its output.
const char *cs_write_node(cs_graph_writer *writer, const char *op_type, const char *const *inputs, int count);

// Attributes of the last node.
void cs_write_whole(cs_graph_writer *writer, const char *name, int64_t value);
void cs_write_wholes(cs_graph_writer *writer, const char *name, const int64_t *values, int count);
void cs_write_real(cs_graph_writer *writer, const char *name, double value);
void cs_write_text(cs_graph_writer *writer, const char *name, const char *text);

// Initializers. The floats are borrowed, and get a name made up for them if `name` is NULL.
const char *cs_write_floats(cs_graph_writer *writer, const char *name, const float *values,
                            const int64_t *dims, int rank);
const char *cs_write_list(cs_graph_writer *writer, const int64_t *values, int count);
const char *cs_write_scalar(cs_graph_writer *writer, int64_t value);

// (1, channels, height, width) floats. A side of 0 is left open.
Onnx__Port **cs_write_port(cs_graph_writer *writer, const char *name, int channels, int height, int width);

#endif
