// A flat buffer in a graph's layout, as one float32 dataset a tensor: GROUP/down0/layer1/weight.
#ifndef CS_IO_MODEL_TENSORS_H
#define CS_IO_MODEL_TENSORS_H

#include "core/net/graph.h"
#include "io/file/hdf5.h"

typedef enum { CS_ALL_TENSORS, CS_TRAINABLE_TENSORS } cs_tensor_choice;

// A graph that serves only for the layout of the network's parameters.
bool cs_tensors_layout(cs_graph *graph, const cs_network *network, cs_error *error);

bool cs_tensors_write(hid_t file, const char *group, const cs_graph *graph, cs_tensor_choice choice,
                      const float *values);

// Returns a buffer that the caller frees, or NULL where a tensor is absent, has another shape or is not
// finite. The error does not name the file.
float *cs_tensors_read(hid_t file, const char *group, const cs_graph *graph, cs_tensor_choice choice,
                       cs_error *error);

// Whether a dataset's shape, as cs_hdf5_shape gives it, is the tensor's.
bool cs_tensor_has_shape(const cs_tensor *tensor, int rank, const int64_t *shape);

bool cs_all_finite(const float *values, size_t count);

#endif
