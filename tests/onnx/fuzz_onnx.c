// Whatever is accepted as an ONNX model must be a sound one, which can be lowered or says why not.
#include "core/net/lower.h"
#include "io/onnx/onnx.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    cs_model model = {0};
    cs_error error = {0};
    cs_graph graph;
    if (!cs_onnx_parse(&model, bytes, size, NULL, &error)) {
        if (!error.message[0] || strchr(error.message, '\n'))
            abort();
    } else if (model.info.data.channels.count != model.definition.nodes[0].channels) {
        abort();
    } else if (cs_lower(&graph, &model.definition, 21, 26, &error)) {
        cs_graph_free(&graph);
    }
    cs_model_free(&model);
    return 0;
}
