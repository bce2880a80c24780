#include "io/model/stored_graph.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/net/attributes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *path;
    size_t offset;
} texts[] = {{"/graph/operation", offsetof(cs_node, operation)},
             {"/graph/name", offsetof(cs_node, name)},
             {"/graph/weights", offsetof(cs_node, weights)}};

static const char INPUTS[] = "/graph/inputs", ATTRIBUTES[] = "/graph/attributes";
static const cs_attribute INPUT_COUNT = {"/graph/input_count", offsetof(cs_node, inputs), CS_MAX_NODE_INPUTS,
                                         false, false};

static cs_name path_of(const cs_attribute *attribute) {
    return attribute == &INPUT_COUNT ? cs_name_of("%s", attribute->name)
                                     : cs_name_of("%s/%s", ATTRIBUTES, attribute->name);
}

// An attribute that is 0 in all nodes is left out, so that only a network which uses a new one needs a new
// climseg.
static bool write_numbers(hid_t file, const cs_definition *definition, const cs_attribute *attribute) {
    const int64_t count = definition->node_count;
    double *values = cs_alloc(count, sizeof *values);
    bool used = false;
    for (int i = 0; i < count; i++) {
        values[i] = cs_attribute_get(attribute, &definition->nodes[i]);
        used |= values[i] != 0;
    }
    const bool ok =
        !used || cs_hdf5_write(file, path_of(attribute).text, H5T_NATIVE_DOUBLE, 1, &count, values);
    free(values);
    return ok;
}

bool cs_stored_graph_write(hid_t file, const cs_definition *definition) {
    cs_name *names = cs_alloc(definition->node_count, sizeof *names);
    bool ok = cs_hdf5_write(file, INPUTS, H5T_NATIVE_INT, 1, &(int64_t){definition->input_count},
                            definition->inputs) &&
              write_numbers(file, definition, &INPUT_COUNT);
    for (int text = 0; ok && text < CS_COUNT(texts); text++) {
        for (int i = 0; i < definition->node_count; i++)
            memcpy(&names[i], (const char *)&definition->nodes[i] + texts[text].offset, sizeof *names);
        ok = cs_hdf5_write_texts(file, texts[text].path, definition->node_count, sizeof *names,
                                 (const char *)names);
    }
    for (const cs_attribute *attribute = cs_attributes; ok && attribute->name; attribute++)
        ok = write_numbers(file, definition, attribute);
    free(names);
    return ok;
}

static bool unusable(const char *path, cs_error *error) {
    return cs_fail(error, "%s is missing, or has the wrong size or kind of values", path);
}

static bool read_texts(hid_t file, cs_node *nodes, int count, cs_error *error) {
    cs_name *names = cs_alloc(count, sizeof *names);
    bool ok = true;
    for (int text = 0; ok && text < CS_COUNT(texts); text++) {
        ok = cs_hdf5_read_texts(file, texts[text].path, count, sizeof *names, (char *)names) ||
             unusable(texts[text].path, error);
        for (int i = 0; ok && i < count; i++)
            memcpy((char *)&nodes[i] + texts[text].offset, &names[i], sizeof *names);
    }
    free(names);
    return ok;
}

static bool read_numbers(hid_t file, const cs_attribute *attribute, cs_node *nodes, int count,
                         cs_error *error) {
    const cs_name path = path_of(attribute);
    double *values = cs_alloc(count, sizeof *values);
    bool ok = cs_hdf5_read(file, path.text, H5T_NATIVE_DOUBLE, count, values) || unusable(path.text, error);
    for (int i = 0; ok && i < count; i++) {
        ok = cs_attribute_admits(attribute, values[i]) ||
             cs_fail(error, "%s has %g for node %d, and its limit is %g", path.text, values[i], i,
                     attribute->limit);
        if (ok)
            cs_attribute_set(attribute, &nodes[i], values[i]);
    }
    free(values);
    return ok;
}

static bool read_attributes(hid_t file, cs_node *nodes, int count, cs_error *error) {
    hsize_t known = 0;
    for (const cs_attribute *attribute = cs_attributes; attribute->name; attribute++) {
        if (!cs_hdf5_exists(file, path_of(attribute).text))
            continue;
        if (!read_numbers(file, attribute, nodes, count, error))
            return false;
        known++;
    }
    H5G_info_t group;
    cs_hdf5_lock();
    const bool listed = H5Gget_info_by_name(file, ATTRIBUTES, &group, H5P_DEFAULT) >= 0;
    cs_hdf5_unlock();
    if (!listed)
        return unusable(ATTRIBUTES, error);
    return group.nlinks == known ||
           cs_fail(error, "%s has one that is unknown; use a newer climseg", ATTRIBUTES);
}

static bool add_nodes(hid_t file, const cs_node *nodes, int count, cs_definition *definition,
                      cs_error *error) {
    int total = 0;
    for (int i = 0; i < count; i++)
        total += nodes[i].inputs;
    double *stored = cs_alloc(total, sizeof *stored);
    bool ok = cs_hdf5_read(file, INPUTS, H5T_NATIVE_DOUBLE, total, stored) || unusable(INPUTS, error);
    for (int i = 0; ok && i < total; i++)
        ok =
            (stored[i] >= 0 && stored[i] < count && stored[i] == floor(stored[i])) || unusable(INPUTS, error);
    for (int i = 0, first = 0; ok && i < count; first += nodes[i++].inputs) {
        int inputs[CS_MAX_NODE_INPUTS];
        for (int j = 0; j < nodes[i].inputs; j++)
            inputs[j] = (int)stored[first + j];
        ok = cs_definition_add(definition, nodes[i], inputs, nodes[i].inputs, error);
    }
    free(stored);
    return ok;
}

bool cs_stored_graph_read(hid_t file, cs_definition *definition, cs_error *error) {
    *definition = (cs_definition){0};
    int64_t shape[CS_HDF5_MAX_RANK];
    if (cs_hdf5_shape(file, texts[0].path, shape) != 1 || shape[0] < 1 || shape[0] > CS_MAX_NODES)
        return cs_fail(error, "its %s must list from 1 to %d nodes", texts[0].path, CS_MAX_NODES);
    const int count = (int)shape[0];
    cs_node *nodes = cs_alloc(count, sizeof *nodes);
    const bool ok =
        read_texts(file, nodes, count, error) && read_numbers(file, &INPUT_COUNT, nodes, count, error) &&
        read_attributes(file, nodes, count, error) && add_nodes(file, nodes, count, definition, error) &&
        cs_definition_finish(definition, error);
    free(nodes);
    if (!ok) {
        cs_error_prefix(error, "its graph cannot be used");
        cs_definition_free(definition);
    }
    return ok;
}
