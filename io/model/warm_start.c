#include "io/model/warm_start.h"

#include "core/base/numeric.h"
#include "core/base/text_stream.h"
#include "core/ops/operation.h"
#include "io/model/donor.h"
#include "io/model/parameters.h"

#include <stdlib.h>
#include <string.h>

static const char REMEDY[] = "to train the file's own network, leave out --network, --preset, --stem, "
                             "--blocks, --growth and --filter-sz";

typedef enum { FRESH, TAKEN, TAKEN_IN_PART, UNUSABLE } outcome;

// Where each channel of one of our nodes lies in the donor's node of that name.
typedef struct {
    int *places; // -1 for one that the donor lacks
    int theirs;  // the donor's channels
} channel_map;

typedef struct {
    cs_donor donor;
    const cs_definition *definition;
    int head;
    channel_map *maps; // by node
    outcome *outcomes; // by parameter
    float *parameters;
} transfer;

static channel_map same_places(int ours, int theirs) {
    const channel_map map = {cs_alloc(ours, sizeof(int)), theirs};
    for (int k = 0; k < ours; k++)
        map.places[k] = k < theirs ? k : -1;
    return map;
}

static channel_map map_input(const transfer *self, const cs_channels *ours) {
    const cs_channels *theirs = &self->donor.model.info.data.channels;
    channel_map map = same_places(CS_MAX_CHANNELS, theirs->count ? theirs->count : ours->count);
    if (theirs->count)
        cs_channels_match(ours, theirs, map.places);
    return map;
}

static bool has_filter(const transfer *self, const cs_node *node) {
    return node->parameters[0] != CS_NONE && cs_is_filter(&self->definition->parameters[node->parameters[0]]);
}

// Of a filter: (out, in, ...), or (in, out, ...) if it is transposed.
static int output_axis(const cs_node *node) {
    return strcmp(node->operation.text, cs_transposed_convolution_operation.name) == 0;
}

// The inputs' channels keep their identity until a filter mixes them, and the head's are the classes.
static channel_map map_node(const transfer *self, const cs_node *node) {
    const cs_definition *definition = self->definition;
    channel_map map = same_places(node->channels, node->channels);
    int64_t shape[CS_HDF5_MAX_RANK];
    if (node - definition->nodes == self->head &&
        cs_donor_shape(&self->donor, definition->parameters[node->parameters[0]].name, shape) > 1 &&
        shape[output_axis(node)] <= CS_MAX_CLASSES) {
        free(map.places);
        return same_places(node->channels, (int)shape[output_axis(node)]);
    }
    const bool joins = strcmp(node->operation.text, cs_concatenate_operation.name) == 0;
    const int *inputs = cs_node_inputs(definition, node);
    if (has_filter(self, node) || !node->inputs ||
        (!joins && definition->nodes[*inputs].channels != node->channels))
        return map;
    map.theirs = 0;
    for (int i = 0, ours = 0; i < (joins ? node->inputs : 1); map.theirs += self->maps[inputs[i++]].theirs)
        for (int k = 0; k < definition->nodes[inputs[i]].channels; k++) {
            const int place = self->maps[inputs[i]].places[k];
            map.places[ours++] = place < 0 ? -1 : map.theirs + place;
        }
    return map;
}

// `maps` are those of its first two axes, or NULL where both models must agree. An input that the donor
// lacks gets zeros, so that it changes nothing at first; a class that it lacks stays fresh.
static outcome take_parameter(const transfer *self, const cs_parameter *ours, const channel_map *maps[2],
                              int input_axis) {
    cs_parameter theirs = *ours;
    const int second = ours->rank > 1 ? ours->shape[1] : 1;
    const size_t taps = ours->count / ours->shape[0] / second;
    theirs.shape[0] = maps[0] ? maps[0]->theirs : ours->shape[0];
    theirs.shape[1] = maps[1] ? maps[1]->theirs : second;
    int64_t shape[CS_HDF5_MAX_RANK];
    if (!cs_parameter_has_shape(&theirs, cs_donor_shape(&self->donor, ours->name, shape), shape))
        return FRESH;
    theirs.count = taps * theirs.shape[0] * theirs.shape[1];
    float *values = cs_alloc(theirs.count, sizeof *values), *to = self->parameters + ours->offset;
    outcome result = cs_donor_read(&self->donor, ours->name, theirs.count, values) ? TAKEN : UNUSABLE;
    for (int i = 0; result != UNUSABLE && i < ours->shape[0]; i++)
        for (int j = 0; j < second; j++, to += taps) {
            const int at[] = {maps[0] ? maps[0]->places[i] : i, maps[1] ? maps[1]->places[j] : j};
            if (at[0] >= 0 && at[1] >= 0) {
                memcpy(to, values + ((size_t)at[0] * theirs.shape[1] + at[1]) * taps, taps * sizeof *to);
                continue;
            }
            result = TAKEN_IN_PART;
            if (ours->rank > 1 && at[input_axis] < 0)
                memset(to, 0, taps * sizeof *to);
        }
    free(values);
    return result;
}

static void take_node(transfer *self, int index) {
    const cs_node *node = &self->definition->nodes[index];
    for (const int *own = node->parameters; own < node->parameters + CS_NODE_PARAMETERS; own++) {
        if (*own == CS_NONE)
            continue;
        const cs_parameter *parameter = &self->definition->parameters[*own];
        const channel_map *maps[2] = {0};
        const int out = cs_is_filter(parameter) ? output_axis(node) : 0;
        maps[out] = &self->maps[index];
        if (cs_is_filter(parameter) && node->groups == 1)
            maps[!out] = &self->maps[cs_node_inputs(self->definition, node)[0]];
        self->outcomes[*own] = take_parameter(self, parameter, maps, !out);
    }
}

static void list_parameters(FILE *out, const char *title, const cs_definition *definition,
                            const outcome *outcomes, outcome wanted) {
    bool any = false;
    for (int i = definition->parameter_count - 1; i >= 0; i--)
        if (outcomes[i] == wanted) {
            fprintf(out, "%s %s", any ? "" : title, definition->parameters[i].name);
            any = true;
        }
    fputs(any ? "\n" : "", out);
}

static char *describe(const cs_definition *definition, const outcome *outcomes, int taken) {
    cs_text_stream text;
    FILE *out = cs_text_stream_open(&text);
    fprintf(out, "Tensors taken: %d of %d%s\n", taken, definition->parameter_count,
            taken < definition->parameter_count ? ", all but these" : "");
    list_parameters(out, "Tensors taken in part:", definition, outcomes, TAKEN_IN_PART);
    list_parameters(out, "Tensors left fresh:", definition, outcomes, FRESH);
    return cs_text_stream_close(&text);
}

static bool judge(const transfer *self, const char *path, char **report, cs_error *error) {
    const cs_definition *definition = self->definition;
    int taken = 0, filters = 0, fitting = 0;
    for (int i = 0; i < definition->parameter_count; i++) {
        if (self->outcomes[i] == UNUSABLE)
            return cs_fail(error, "%s: /weights/%s does not hold finite numbers; use another model", path,
                           definition->parameters[i].name);
        taken += self->outcomes[i] == TAKEN;
        filters += cs_is_filter(&definition->parameters[i]);
        fitting += cs_is_filter(&definition->parameters[i]) && self->outcomes[i] != FRESH;
    }
    if (fitting == 0)
        return cs_fail(error, "%s: no filter in its /weights fits this network; %s", path, REMEDY);
    if (2 * fitting < filters)
        cs_warn(
            "%s: only %d of this network's %d filters are found in it, so training starts almost afresh; %s",
            path, fitting, filters, REMEDY);
    *report = describe(definition, self->outcomes, taken);
    return true;
}

bool cs_warm_start(const char *path, const cs_definition *definition, const cs_channels *channels,
                   float *parameters, char **report, cs_error *error) {
    transfer self = {.definition = definition,
                     .head = cs_definition_head(definition),
                     .maps = cs_alloc(definition->node_count, sizeof(channel_map)),
                     .outcomes = cs_alloc(definition->parameter_count, sizeof(outcome))};
    self.parameters = parameters;
    bool ok = cs_donor_open(&self.donor, path, error);
    for (int index = 0; ok && index < definition->node_count; index++) {
        self.maps[index] = index ? map_node(&self, &definition->nodes[index]) : map_input(&self, channels);
        take_node(&self, index);
    }
    ok = ok && judge(&self, path, report, error);
    for (int index = 0; index < definition->node_count; index++)
        free(self.maps[index].places);
    free(self.maps);
    free(self.outcomes);
    cs_donor_close(&self.donor);
    return ok;
}
