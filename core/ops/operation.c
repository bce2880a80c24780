#include "core/ops/operation.h"

#include "core/base/numeric.h"

#include <stdio.h>
#include <string.h>

#define ADDRESS(name) &cs_##name##_operation,
static const cs_operation *const operations[] = {CS_OPERATIONS(ADDRESS)};

const cs_operation *cs_operation_named(const char *name) {
    for (int i = 0; i < CS_COUNT(operations); i++)
        if (strcmp(operations[i]->name, name) == 0)
            return operations[i];
    return NULL;
}

int cs_data_inputs(const cs_node *node) {
    const cs_operation *operation = cs_operation_named(node->operation.text);
    return operation->reads_no_values ? 0 : operation->sized_by_second ? 1 : node->inputs;
}

cs_parameter cs_vector_parameter(const char *role, int channels, float initial) {
    cs_parameter vector = {.rank = 1, .shape = {channels}, .trainable = true, .initial = initial};
    snprintf(vector.name, sizeof vector.name, "%s", role);
    return vector;
}

bool cs_declare_broadcast(const cs_node *node, cs_declaration *declared, cs_error *error) {
    (void)node;
    const int a = declared->input_channels[0], b = declared->input_channels[1];
    declared->channels = CS_MAX(a, b);
    return a == b || CS_MIN(a, b) == 1 || cs_fail(error, "its inputs have %d and %d channels", a, b);
}
