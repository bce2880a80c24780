#include "core/net/graph.h"

#include "core/base/random.h"
#include "core/net/builder.h"

#include <stdlib.h>
#include <string.h>

bool cs_graph_build(cs_graph *graph, const cs_network *network, int height, int width, cs_error *error) {
    *graph = (cs_graph){0};
    if (!cs_network_check(network, error))
        return false;
    if (height < 1 || width < 1 || height > CS_MAX_GRID_SIDE || width > CS_MAX_GRID_SIDE)
        return cs_fail_usage(error, "the grid is %d x %d, but each side must be from 1 to %d", height, width,
                             CS_MAX_GRID_SIDE);
    cs_stack input = cs_graph_begin(graph, network, height, width);
    cs_stack features = cs_architecture_of(network->kind)->build(graph, &input);
    cs_graph_end(graph, &features);

    for (const cs_layer *layer = graph->layers; layer < graph->layers + graph->layer_count; layer++) {
        int channels = CS_MAX(layer->in_channels, layer->out_channels);
        if (channels > CS_MAX_WIDTH) {
            cs_error_set(error, CS_EXIT_USAGE,
                         "layer %s would be %d channels wide, and the limit is %d; lower --stem, --growth or "
                         "--blocks",
                         layer->name, channels, CS_MAX_WIDTH);
            cs_graph_free(graph);
            return false;
        }
    }
    return true;
}

void cs_graph_free(cs_graph *graph) {
    for (int i = 0; i < graph->op_count; i++)
        free(graph->ops[i].stack);
    free(graph->tensors);
    free(graph->ops);
    free(graph->layers);
    free(graph->parameters);
    *graph = (cs_graph){0};
}

const cs_parameter *cs_graph_find_parameter(const cs_graph *graph, const char *name) {
    for (int i = 0; i < graph->parameter_count; i++)
        if (strcmp(graph->parameters[i].name, name) == 0)
            return &graph->parameters[i];
    return NULL;
}

static void fill_with_ones(const cs_graph *graph, int parameter, float *parameters) {
    for (size_t i = 0; parameter != CS_NONE && i < graph->parameters[parameter].count; i++)
        parameters[graph->parameters[parameter].offset + i] = 1;
}

void cs_graph_initialise(const cs_graph *graph, uint64_t seed, float *parameters) {
    const uint64_t purpose = 0x66696C74657273; // keeps these streams apart from the epochs' of that seed
    memset(parameters, 0, graph->parameter_floats * sizeof *parameters);
    for (int index = 0; index < graph->layer_count; index++) {
        const cs_layer *layer = &graph->layers[index];
        const cs_parameter *filter = &graph->parameters[layer->weight];
        cs_random stream = {.key = cs_random_key(cs_random_key(seed, purpose), index)};
        double bound = sqrt(6.0 * filter->shape[0] / (double)filter->count);
        for (size_t i = 0; i < filter->count; i++)
            parameters[filter->offset + i] = (float)(bound * (2 * cs_random_uniform(&stream) - 1));
        fill_with_ones(graph, layer->gamma, parameters);
        fill_with_ones(graph, layer->variance, parameters);
    }
}

double cs_graph_flops(const cs_graph *graph, bool training) {
    double flops = 0;
    for (const cs_op *op = graph->ops; op < graph->ops + graph->op_count; op++)
        for (int j = 0; j < op->layers; j++) {
            const cs_layer *layer = &graph->layers[op->first_layer + j];
            const cs_tensor *grid =
                &graph->tensors[op->kind == CS_OP_TRANSPOSED ? op->stack[0] : layer->output];
            flops += 2.0 * grid->height * grid->width * (double)graph->parameters[layer->weight].count;
        }
    return training ? 3 * flops : flops;
}
