#include "io/model/model.h"

#include "core/base/memory.h"
#include "core/base/random.h"
#include "io/model/checksum.h"
#include "io/model/parameters.h"
#include "io/model/stored_graph.h"

#include "io/model/importer.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static uint64_t hash_floats(uint64_t hash, const float *values, size_t count) {
    const uint64_t fnv_prime = 0x100000001B3ULL;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        hash = (hash ^ bits) * fnv_prime;
    }
    return cs_random_key(hash, count);
}

static void set_identity(cs_model *model) {
    const cs_normalization *range = &model->info.data.range;
    uint64_t hash = hash_floats(0, model->parameters, model->definition.parameter_floats);
    hash = hash_floats(hash_floats(hash, range->min, range->channels), range->max, range->channels);
    snprintf(model->info.identity, sizeof model->info.identity, "%016" PRIx64, hash);
}

static bool read_definition(cs_model *model, hid_t file, int version, cs_error *error) {
    const cs_network *network = &model->info.network;
    cs_definition *definition = &model->definition;
    if (version == 1)
        return cs_network_define(definition, network, error);
    const int channels = cs_network_steps(network) * network->channels;
    return cs_stored_graph_read(file, definition, error) &&
           ((definition->nodes[0].channels == channels &&
             cs_definition_classes(definition) == network->classes) ||
            cs_fail(error, "its graph goes from %d channels to %d classes, but its attributes say %d and %d",
                    definition->nodes[0].channels, cs_definition_classes(definition), channels,
                    network->classes));
}

bool cs_model_read_from(cs_model *model, hid_t file, cs_error *error) {
    memset(model, 0, sizeof *model);
    const int version = cs_metadata_read(file, &model->info, error);
    if (version && read_definition(model, file, version, error))
        model->parameters =
            cs_parameters_read(file, "/weights", &model->definition, CS_ALL_PARAMETERS, error);
    if (model->parameters) {
        set_identity(model);
        return true;
    }
    error->status = CS_EXIT_FAILED; // the fault is the file's, even where a limit on an option found it
    cs_model_free(model);
    return false;
}

static bool import(cs_model *model, const cs_importer *importer, const char *path, cs_error *error) {
    if (importer->read(model, path, error)) {
        set_identity(model);
        return true;
    }
    cs_error_prefix(error, "%s", path);
    error->status = CS_EXIT_FAILED;
    cs_model_free(model);
    return false;
}

static const cs_importer *find_importer(const char *path) {
#define ADDRESS(name) &cs_##name##_importer,
    static const cs_importer *const importers[] = {CS_IMPORTERS(ADDRESS) NULL};
    const cs_importer *const *importer = importers;
    while (*importer && !(*importer)->recognises(path))
        importer++;
    return *importer;
}

bool cs_model_is_foreign(const char *path) {
    return find_importer(path) != NULL;
}

bool cs_model_read(cs_model *model, const char *path, cs_error *error) {
    memset(model, 0, sizeof *model);
    const cs_importer *importer = find_importer(path);
    if (importer)
        return import(model, importer, path, error);
    hid_t file = cs_open_checked(path, false, error);
    if (file < 0)
        return false;
    bool ok = cs_model_read_from(model, file, error);
    cs_hdf5_close(file);
    if (!ok)
        cs_error_prefix(error, "%s", path);
    return ok;
}

void cs_model_free(cs_model *model) {
    free(model->parameters);
    model->parameters = NULL;
    cs_definition_free(&model->definition);
}

bool cs_model_name_channels(cs_model *model, const char *path, const char *const *names, int count,
                            cs_error *error) {
    cs_data_profile *data = &model->info.data;
    if (count == 0)
        return cs_channels_are_named(&data->channels) ||
               cs_fail_usage(error,
                             "%s does not say what its %d inputs are; name them in order with --channels",
                             path, data->channels.count);
    if (count != data->channels.count)
        return cs_fail_usage(error, "--channels has %d names, but %s reads %d; give one for each", count,
                             path, data->channels.count);
    data->channels.count = 0;
    for (int i = 0; i < count; i++) {
        if (!cs_channels_add(&data->channels, names[i], error))
            return false;
        if (!data->units[i][0])
            snprintf(data->units[i], sizeof data->units[i], "%s", cs_units_of(data->channels.names[i]));
    }
    return true;
}

void cs_model_broadcast(cs_model *model, const cs_world *world) {
    cs_definition *definition = &model->definition;
    cs_broadcast(model, sizeof *model, 0, world->comm);
    const size_t nodes = definition->node_count * sizeof(cs_node),
                 inputs = definition->input_count * sizeof(int),
                 parameters = definition->parameter_count * sizeof(cs_parameter),
                 values = definition->parameter_floats * sizeof(float);
    if (world->rank != 0) {
        definition->nodes = cs_alloc(nodes, 1);
        definition->inputs = cs_alloc(inputs, 1);
        definition->parameters = cs_alloc(parameters, 1);
        model->parameters = cs_alloc(values, 1);
    }
    cs_world_agree(world, true, &(cs_error){0}); // that memory sufficed
    cs_broadcast(definition->nodes, nodes, 0, world->comm);
    cs_broadcast(definition->inputs, inputs, 0, world->comm);
    cs_broadcast(definition->parameters, parameters, 0, world->comm);
    cs_broadcast(model->parameters, values, 0, world->comm);
}

bool cs_model_load(cs_model *model, const char *path, const cs_world *world, cs_error *error) {
    memset(model, 0, sizeof *model);
    if (!cs_world_agree(world, world->rank != 0 || cs_model_read(model, path, error), error))
        return false;
    cs_model_broadcast(model, world);
    return true;
}

bool cs_model_write_into(const cs_model *model, hid_t file) {
    return cs_metadata_write(file, &model->info) && cs_stored_graph_write(file, &model->definition) &&
           cs_parameters_write(file, "/weights", &model->definition, CS_ALL_PARAMETERS, model->parameters);
}

// Unlike a checkpoint it gets no checksum, since people edit weights with other tools.
bool cs_model_write(const cs_model *model, const char *path, cs_error *error) {
    hid_t file = cs_hdf5_create_in_memory(error);
    if (file < 0)
        return false;
    bool filled = cs_model_write_into(model, file) ||
                  cs_fail(error, "cannot write %s: HDF5 could not build it; ask for more memory", path);
    return cs_hdf5_save(file, filled, path, error);
}
