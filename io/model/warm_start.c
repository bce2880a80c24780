#include "io/model/warm_start.h"

#include "core/base/numeric.h"
#include "core/base/text_stream.h"
#include "io/model/checksum.h"
#include "io/model/metadata.h"
#include "io/model/parameters.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    hid_t file;
    const cs_graph *graph;
    // For each of our channels, the donor's channel of that name or -1. Read only if `by_name`.
    int donor_channel[CS_MAX_CHANNELS];
    int donor_channels;
    bool by_name;
} donor;

typedef enum { FRESH, TAKEN, TAKEN_IN_PART, UNUSABLE } outcome;

static void match_channels(donor *from, const cs_channels *channels) {
    cs_model_info *info = cs_alloc(1, sizeof *info);
    if (cs_metadata_read(from->file, info, &(cs_error){0})) {
        from->donor_channels = info->data.channels.count;
        for (int ours = 0; ours < channels->count; ours++) {
            from->donor_channel[ours] = -1;
            for (int theirs = 0; theirs < from->donor_channels; theirs++)
                if (strcasecmp(channels->names[ours], info->data.channels.names[theirs]) == 0) {
                    from->donor_channel[ours] = theirs;
                    from->by_name = true;
                }
        }
    }
    free(info);
}

static bool reads_input(const cs_graph *graph, int parameter) {
    for (const cs_op *op = graph->ops; op < graph->ops + graph->op_count; op++)
        if (op->kind == CS_OP_CONVOLUTION && op->inputs == 1 && op->groups == 1 &&
            op->stack[0] == graph->input && graph->layers[op->first_layer].weight == parameter)
            return true;
    return false;
}

static bool writes_logits(const cs_graph *graph, int parameter) {
    for (const cs_layer *layer = graph->layers; layer < graph->layers + graph->layer_count; layer++)
        if (layer->output == graph->logits && (layer->weight == parameter || layer->bias == parameter))
            return true;
    return false;
}

// The donor's parameter if it has our shape but for `size` entries along `axis`; else NULL.
static float *read_resized(hid_t file, const char *name, cs_parameter like, int axis, int size,
                           bool *usable) {
    like.count = like.count / like.shape[axis] * size;
    like.shape[axis] = size;
    int64_t shape[CS_HDF5_MAX_RANK];
    if (!cs_parameter_has_shape(&like, cs_hdf5_shape(file, name, shape), shape))
        return NULL;
    float *values = cs_alloc(like.count, sizeof *values);
    *usable = cs_hdf5_read(file, name, H5T_NATIVE_FLOAT, (int64_t)like.count, values) &&
              cs_all_finite(values, like.count);
    return values;
}

static outcome copy_named_channels(const donor *from, const cs_parameter *parameter, const float *theirs,
                                   float *ours) {
    const size_t inputs = parameter->shape[1], taps = parameter->count / (parameter->shape[0] * inputs);
    outcome result = TAKEN;
    for (size_t in = 0; in < inputs; in++) {
        if (from->donor_channel[in] < 0) {
            result = TAKEN_IN_PART;
            continue;
        }
        for (size_t out = 0; out < (size_t)parameter->shape[0]; out++)
            memcpy(ours + (out * inputs + in) * taps,
                   theirs + (out * from->donor_channels + from->donor_channel[in]) * taps,
                   taps * sizeof(float));
    }
    return result;
}

static outcome take_parameter(const donor *from, int index, float *parameters) {
    const cs_parameter *parameter = &from->graph->parameters[index];
    char *name = cs_format("/weights/%s", parameter->name);
    bool by_name = from->by_name && reads_input(from->graph, index), usable = true;
    int size = by_name ? from->donor_channels : parameter->shape[0];
    int64_t shape[CS_HDF5_MAX_RANK];
    if (writes_logits(from->graph, index) && cs_hdf5_shape(from->file, name, shape) > 0 && shape[0] > 0 &&
        shape[0] <= CS_MAX_CLASSES)
        size = (int)shape[0];
    float *theirs = read_resized(from->file, name, *parameter, by_name ? 1 : 0, size, &usable);
    outcome result = usable ? FRESH : UNUSABLE;
    if (theirs && usable && by_name) {
        result = copy_named_channels(from, parameter, theirs, parameters + parameter->offset);
    } else if (theirs && usable) {
        size_t count = parameter->count / parameter->shape[0] * CS_MIN(size, parameter->shape[0]);
        memcpy(parameters + parameter->offset, theirs, count * sizeof(float));
        result = count == parameter->count ? TAKEN : TAKEN_IN_PART;
    }
    free(theirs);
    free(name);
    return result;
}

static void list_parameters(FILE *out, const char *title, const cs_graph *graph, const outcome *outcomes,
                            outcome wanted) {
    bool any = false;
    for (int i = graph->parameter_count - 1; i >= 0; i--)
        if (outcomes[i] == wanted) {
            fprintf(out, "%s %s", any ? "" : title, graph->parameters[i].name);
            any = true;
        }
    fputs(any ? "\n" : "", out);
}

static char *describe(const cs_graph *graph, const outcome *outcomes, int taken) {
    cs_text_stream text;
    FILE *out = cs_text_stream_open(&text);
    fprintf(out, "Tensors taken: %d of %d%s\n", taken, graph->parameter_count,
            taken < graph->parameter_count ? ", all but these" : "");
    list_parameters(out, "Tensors taken in part:", graph, outcomes, TAKEN_IN_PART);
    list_parameters(out, "Tensors left fresh:", graph, outcomes, FRESH);
    return cs_text_stream_close(&text);
}

bool cs_warm_start(const char *path, const cs_graph *graph, const cs_channels *channels, float *parameters,
                   char **report, cs_error *error) {
    donor from = {.file = cs_open_checked(path, false, error), .graph = graph};
    if (from.file < 0)
        return false;
    match_channels(&from, channels);
    outcome *outcomes = cs_alloc(graph->parameter_count, sizeof *outcomes);
    int taken = 0, filters = 0;
    bool ok = true;
    for (int i = 0; ok && i < graph->parameter_count; i++) {
        outcomes[i] = take_parameter(&from, i, parameters);
        taken += outcomes[i] == TAKEN;
        filters += outcomes[i] != FRESH && cs_is_filter(&graph->parameters[i]);
        if (outcomes[i] == UNUSABLE)
            ok = cs_fail(error, "%s: /weights/%s does not hold finite numbers; use another model", path,
                         graph->parameters[i].name);
    }
    if (ok && filters == 0)
        ok = cs_fail(error,
                     "%s: no filter in its /weights fits this network; give --init-weights a model with the "
                     "same --network, --stem, --blocks, --growth and --filter-sz",
                     path);
    if (ok)
        *report = describe(graph, outcomes, taken);
    free(outcomes);
    cs_hdf5_close(from.file);
    return ok;
}
