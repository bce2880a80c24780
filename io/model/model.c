#include "io/model/model.h"

#include "core/base/memory.h"
#include "core/base/random.h"
#include "io/model/checksum.h"
#include "io/model/metadata.h"
#include "io/model/parameters.h"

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
    uint64_t hash = hash_floats(0, model->parameters, model->parameter_floats);
    hash = hash_floats(hash_floats(hash, range->min, range->channels), range->max, range->channels);
    snprintf(model->info.identity, sizeof model->info.identity, "%016" PRIx64, hash);
}

bool cs_model_read_from(cs_model *model, hid_t file, cs_error *error) {
    model->parameters = NULL;
    model->parameter_floats = 0;
    cs_graph layout = {0};
    if (cs_metadata_read(file, &model->info, error) &&
        cs_parameters_layout(&layout, &model->info.network, error))
        model->parameters = cs_parameters_read(file, "/weights", &layout, CS_ALL_PARAMETERS, error);
    if (model->parameters) {
        model->parameter_floats = layout.parameter_floats;
        set_identity(model);
    } else {
        error->status = CS_EXIT_FAILED; // the fault is the file's, even where a limit on an option found it
    }
    cs_graph_free(&layout);
    return model->parameters != NULL;
}

bool cs_model_read(cs_model *model, const char *path, cs_error *error) {
    memset(model, 0, sizeof *model);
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
    model->parameter_floats = 0;
}

bool cs_model_load(cs_model *model, const char *path, const cs_world *world, cs_error *error) {
    memset(model, 0, sizeof *model);
    if (!cs_world_agree(world, world->rank != 0 || cs_model_read(model, path, error), error))
        return false;
    cs_broadcast(&model->info, sizeof model->info, 0, world->comm);
    cs_broadcast(&model->parameter_floats, sizeof model->parameter_floats, 0, world->comm);
    if (world->rank != 0)
        model->parameters = cs_alloc(model->parameter_floats, sizeof(float));
    cs_broadcast(model->parameters, model->parameter_floats * sizeof(float), 0, world->comm);
    return true;
}

bool cs_model_write_into(const cs_model *model, hid_t file) {
    cs_graph layout = {0};
    bool ok = cs_parameters_layout(&layout, &model->info.network, &(cs_error){0}) &&
              layout.parameter_floats == model->parameter_floats && cs_metadata_write(file, &model->info) &&
              cs_parameters_write(file, "/weights", &layout, CS_ALL_PARAMETERS, model->parameters);
    cs_graph_free(&layout);
    return ok;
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
