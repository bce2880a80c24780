// Fuzzes the reader of PyTorch's files. What it accepts is whole, and what it refuses gets one line.
#include "io/torch/state_dict.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    cs_state_dict dict;
    cs_error error = {0};
    bool sound = true;
    if (cs_state_dict_parse(&dict, bytes, size, &error))
        for (const cs_torch_tensor *tensor = dict.tensors; tensor < dict.tensors + dict.count; tensor++)
            sound = sound && tensor->values && (size_t)tensor->count <= size;
    else
        sound = error.status == CS_EXIT_FAILED && error.message[0] && !strchr(error.message, '\n');
    cs_state_dict_free(&dict);
    if (!sound)
        abort();
    return 0;
}
