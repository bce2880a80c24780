// The tensors of a file that torch.save wrote, in the legacy or the zip format. Nothing in it is run.
#ifndef CS_IO_TORCH_STATE_DICT_H
#define CS_IO_TORCH_STATE_DICT_H

#include "core/base/error.h"

#include <stddef.h>
#include <stdint.h>

enum { CS_TORCH_MAX_RANK = 8 };

typedef struct {
    char *name; // its key, without the "module." of a parallel run
    int rank;
    int64_t shape[CS_TORCH_MAX_RANK], count;
    float *values; // in row-major order, whatever its type, offset and strides in the file
} cs_torch_tensor;

typedef struct {
    cs_torch_tensor *tensors;
    int count;
} cs_state_dict;

// Whether the file begins as either format does.
bool cs_is_torch_file(const char *path);

// Of a checkpoint, which is a dict with `model` or `state_dict` in it, only that entry is read. The error
// does not name the file. Freeing is safe after a failure.
bool cs_state_dict_read(cs_state_dict *dict, const char *path, cs_error *error);
bool cs_state_dict_parse(cs_state_dict *dict, const uint8_t *bytes, size_t size, cs_error *error);
void cs_state_dict_free(cs_state_dict *dict);

// The tensor of that name, or NULL.
const cs_torch_tensor *cs_state_dict_find(const cs_state_dict *dict, const char *name);

#endif
