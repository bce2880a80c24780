#include "io/torch/weights.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/model/parameters.h"

#include <stdlib.h>
#include <string.h>

static cs_name torch_name(const cs_parameter *parameter) {
    static const char *const ROLES[][2] = {{"gamma", "weight"},
                                           {"beta", "bias"},
                                           {"mean", "running_mean"},
                                           {"var", "running_var"},
                                           {"slope", "weight"}};
    const char *slash = strrchr(parameter->name, '/'), *role = slash + 1;
    for (int i = 0; i < CS_COUNT(ROLES); i++)
        if (strcmp(slash + 1, ROLES[i][0]) == 0)
            role = ROLES[i][1];
    return cs_name_of("%.*s.%s", (int)(slash - parameter->name), parameter->name, role);
}

static bool fits(const cs_torch_tensor *tensor, const cs_parameter *parameter) {
    int own = 0;
    for (int axis = 0; axis < tensor->rank; axis++) {
        while (own < parameter->rank && parameter->shape[own] == 1)
            own++;
        if (tensor->shape[axis] != 1 &&
            (own == parameter->rank || tensor->shape[axis] != parameter->shape[own++]))
            return false;
    }
    return (size_t)tensor->count == parameter->count;
}

static bool take(const cs_state_dict *dict, const cs_parameter *parameter, const char *network, bool *taken,
                 float *values, cs_error *error) {
    const cs_name name = torch_name(parameter);
    const cs_torch_tensor *tensor = cs_state_dict_find(dict, name.text);
    if (!tensor)
        return cs_fail(error, "it lacks the tensor %s, so it is not %s; export other networks as ONNX",
                       name.text, network);
    if (!fits(tensor, parameter))
        return cs_fail(error, "its tensor %s has another shape than in %s; export other networks as ONNX",
                       name.text, network);
    if (!cs_all_finite(tensor->values, parameter->count))
        return cs_fail(error, "its tensor %s holds values that are not finite; use other weights", name.text);
    memcpy(values + parameter->offset, tensor->values, parameter->count * sizeof *values);
    taken[tensor - dict->tensors] = true;
    return true;
}

float *cs_torch_parameters(const cs_state_dict *dict, const cs_definition *definition, const char *network,
                           cs_error *error) {
    float *values = cs_alloc(definition->parameter_floats, sizeof *values);
    bool *taken = cs_alloc(dict->count, sizeof *taken), ok = true;
    for (int i = definition->parameter_count - 1; ok && i >= 0; i--)
        ok = take(dict, &definition->parameters[i], network, taken, values, error);
    for (int i = 0; ok && i < dict->count; i++)
        ok = taken[i] || strstr(dict->tensors[i].name, "num_batches_tracked") ||
             cs_fail(error, "its tensor %s is no part of %s; export other networks as ONNX",
                     dict->tensors[i].name, network);
    free(taken);
    if (!ok)
        free(values);
    return ok ? values : NULL;
}
