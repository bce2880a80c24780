#include "tests/deeplab/narrow.h"

#include "core/base/memory.h"
#include "core/base/world.h"
#include "core/networks/network.h"

#include <string.h>

enum { DIVISOR = 16 };

cs_definition narrow_deeplab(bool periodic) {
    cs_network network = cs_preset_of(cs_network_kind("deeplab"), 0).network;
    network.channels = NARROW_CHANNELS;
    network.periodic = periodic;
    cs_definition whole, narrow = {0};
    cs_error error;
    bool ok = cs_network_define(&whole, &network, &error);
    for (int i = 0; ok && i < whole.node_count; i++) {
        cs_node node = whole.nodes[i];
        node.channels /= node.channels > NARROW_CLASSES ? DIVISOR : 1;
        node.groups /= DIVISOR;
        ok = cs_definition_add(&narrow, node, cs_node_inputs(&whole, &node), node.inputs, &error);
    }
    if (!ok || !cs_definition_finish(&narrow, &error))
        cs_abort(&error);
    cs_definition_free(&whole);
    return narrow;
}

float *steady_parameters(const cs_definition *definition, uint64_t seed) {
    float *values = cs_alloc(definition->parameter_floats, sizeof *values);
    cs_definition_initialise(definition, seed, values);
    for (int index = 0; index < definition->parameter_count; index++) {
        const cs_parameter *parameter = &definition->parameters[index];
        const char *name = parameter->name;
        const bool shifts = strstr(name, "/beta") || strstr(name, "2.bias/");
        const bool scales = strstr(name, "/gamma") || strstr(name, "2.weights/") || strstr(name, "rep.5.");
        for (size_t i = 0; i < parameter->count; i++) {
            float *value = values + parameter->offset + i;
            *value = shifts ? (i % 5 == 3 ? -1.0F : 1.0F) : *value * (scales ? 0.25F : 1);
        }
    }
    return values;
}
