// Fuzzes the reader of models and checkpoints. Mutating a file's own bytes would test HDF5, so the input
// spells out edits to the attributes and datasets of a sound checkpoint, in memory.
#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/net/attributes.h"
#include "core/net/lower.h"
#include "core/ops/operation.h"
#include "cpu/tuned/cpu.h"
#include "io/model/checkpoint.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VALUES = 20, MOST_EDITS = 6 };

// "OBJECT@ATTRIBUTE", or a dataset.
static const char *const targets[] = {".@format",
                                      ".@format_version",
                                      ".@network",
                                      ".@input_channels",
                                      ".@classes",
                                      ".@stem",
                                      ".@growth",
                                      ".@filter_size",
                                      ".@blocks",
                                      ".@batchnorm",
                                      ".@periodic",
                                      ".@dropout",
                                      ".@grid",
                                      ".@grid_spacing",
                                      ".@label_id",
                                      ".@split",
                                      ".@split_max_files",
                                      ".@split_samples",
                                      ".@steps",
                                      ".@epochs",
                                      "/channels/names",
                                      "/channels/units",
                                      "/normalization/min",
                                      "/normalization/max",
                                      "/graph/operation",
                                      "/graph/name",
                                      "/graph/inputs",
                                      "/graph/input_count",
                                      "/graph/attributes/channels",
                                      "/graph/attributes/novel",
                                      "/weights/head/bias",
                                      "/weights/stem",
                                      "/training@checkpoint_version",
                                      "/training@step",
                                      "/training@loss_scale",
                                      "/training@loss_sum",
                                      "/training@best_iou",
                                      "/training/confusion",
                                      "/training/settings",
                                      "/training/metrics",
                                      "/training/rank_state",
                                      "/optimizer/first_moment"};

typedef struct {
    const uint8_t *bytes;
    size_t left;
} input;

static unsigned next_byte(input *in) {
    return in->left > 0 ? (in->left--, *in->bytes++) : 0;
}

static double next_number(input *in) {
    static const double odd[] = {-1,           0.5,  255,   256,      257,       16384, 65536,
                                 2147483648.0, 1e19, 1e300, INFINITY, -INFINITY, NAN};
    unsigned byte = next_byte(in);
    return byte < 128 ? byte % 66 : odd[byte % CS_COUNT(odd)];
}

static void write_numbers(hid_t file, const char *object, const char *attribute, input *in) {
    double values[MOST_VALUES];
    int count = (int)(next_byte(in) % MOST_VALUES);
    for (int i = 0; i < count; i++)
        values[i] = next_number(in);
    if (attribute)
        cs_hdf5_write_attribute(file, object, attribute, H5T_NATIVE_DOUBLE, count, values);
    else
        cs_hdf5_write(file, object, H5T_NATIVE_DOUBLE, 1, &(int64_t){count}, values);
}

static void write_text(hid_t file, const char *object, const char *attribute, input *in) {
    char cells[2][200] = {0};
    for (unsigned i = 0, length = next_byte(in) % sizeof cells[0]; i < length; i++)
        cells[0][i] = cells[1][i] = (char)next_byte(in);
    if (attribute)
        cs_hdf5_write_text_attribute(file, object, attribute, cells[0]);
    else
        cs_hdf5_write_texts(file, object, 1 + next_byte(in) % 2, sizeof cells[0], (const char *)cells);
}

// A header that claims any size, with no values behind it.
static void write_hollow(hid_t file, const char *object, input *in) {
    hsize_t shape[3], chunk[3] = {1, 1, 1};
    int rank = 1 + (int)(next_byte(in) % 3);
    for (int axis = 0; axis < rank; axis++) {
        unsigned byte = next_byte(in);
        shape[axis] = byte < 128 ? 1 + byte % 4 : (hsize_t)1 << (40 + byte % 20) / rank;
    }
    hid_t space = H5Screate_simple(rank, shape, NULL), creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, rank, chunk);
    cs_hdf5_close(H5Dcreate2(file, object, H5T_NATIVE_FLOAT, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    cs_hdf5_close(creation);
    cs_hdf5_close(space);
}

// One entry of one of the graph's lists, so that the rest still fits together.
static void edit_node(hid_t file, input *in) {
    enum { LONGEST = 64 };
    int attributes = 0;
    while (cs_attributes[attributes].name)
        attributes++;
    const int choice = (int)next_byte(in) % (attributes + 8);
    const cs_name path = choice < attributes ? cs_name_of("/graph/attributes/%s", cs_attributes[choice].name)
                                             : cs_name_of(choice % 2 ? "/graph/inputs" : "/graph/operation");
    int64_t count[CS_HDF5_MAX_RANK];
    if (cs_hdf5_shape(file, choice < attributes ? "/graph/name" : path.text, count) != 1 || *count < 1 ||
        *count > LONGEST)
        return;
    double values[LONGEST] = {0};
    cs_name names[LONGEST];
    const bool named = cs_hdf5_read_texts(file, path.text, *count, sizeof *names, (char *)names);
    cs_hdf5_read(file, path.text, H5T_NATIVE_DOUBLE, *count, values);
    H5Ldelete(file, path.text, H5P_DEFAULT);
    const int64_t entry = next_byte(in) % *count;
    if (named) {
#define NAME(name) #name,
        static const char *const operations[] = {CS_OPERATIONS(NAME)};
        names[entry] = cs_name_of("%s", operations[next_byte(in) % CS_COUNT(operations)]);
        cs_hdf5_write_texts(file, path.text, *count, sizeof *names, (const char *)names);
    } else {
        values[entry] = next_number(in);
        cs_hdf5_write(file, path.text, H5T_NATIVE_DOUBLE, 1, count, values);
    }
}

static void edit(hid_t file, input *in) {
    if (next_byte(in) % 2) {
        edit_node(file, in);
        return;
    }
    char *object = cs_copy_text(targets[next_byte(in) % CS_COUNT(targets)]), *attribute = strchr(object, '@');
    if (attribute) {
        *attribute++ = '\0';
        H5Adelete_by_name(file, object, attribute, H5P_DEFAULT);
    } else {
        H5Ldelete(file, object, H5P_DEFAULT);
    }
    unsigned kind = next_byte(in) % 5; // the last only removes
    if (kind <= 1)
        write_numbers(file, object, attribute, in);
    else if (kind == 2)
        write_text(file, object, attribute, in);
    else if (kind == 3 && !attribute)
        write_hollow(file, object, in);
    free(object);
}

static void require(bool condition) {
    if (!condition)
        abort();
}

static hid_t sound_checkpoint(void) {
    cs_error error;
    cs_checkpoint sound = {
        .model.info = {.network = {.channels = 1,
                                   .classes = 2,
                                   .stem = 1,
                                   .growth = 1,
                                   .filter_size = 1,
                                   .levels = 2,
                                   .blocks = {1, 1}},
                       .data = {.channels = {1, {"TMQ"}}, .range = {.channels = 1, .max = {1}}}},
        .position.optimizer.loss_scale = 1,
        .settings = "lr: 1\n",
        .metrics = "epoch\n"};
    require(cs_network_define(&sound.model.definition, &sound.model.info.network, &error));
    sound.model.parameters = cs_alloc(sound.model.definition.parameter_floats, sizeof(float));
    hid_t file = cs_hdf5_create_in_memory(&error);
    require(file >= 0 && cs_checkpoint_write_into(&sound, file));
    cs_model_free(&sound.model);
    return file;
}

// A graph that was accepted either does not fit the grid, or runs.
static void run_if_it_fits(const cs_model *model) {
    enum { SIDE = 5 };
    static const float fields[SIDE * SIDE] = {1};
    cs_graph graph;
    cs_error error;
    if (!cs_lower(&graph, &model->definition, SIDE, SIDE, &error))
        return;
    cs_backend *backend = cs_cpu_backend_create(&graph, &(cs_backend_settings){.batch = 1}, &error);
    if (backend) {
        require(backend->write_slot(backend, CS_SLOT_PARAMETERS, model->parameters, &error) &&
                backend->forward(backend, &(cs_input){.fields = fields}, 1, CS_EVALUATE, &error));
        backend->destroy(backend);
    }
    cs_graph_free(&graph);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    hid_t file = sound_checkpoint();
    input in = {bytes, size};
    for (int edits = 0; in.left > 0 && edits < MOST_EDITS; edits++)
        edit(file, &in);
    cs_checkpoint read;
    cs_error error = {0};
    if (cs_checkpoint_read_from(&read, file, &error)) {
        // What is accepted can be written again.
        hid_t copy = cs_hdf5_create_in_memory(&error);
        require(cs_checkpoint_write_into(&read, copy));
        cs_hdf5_close(copy);
        if (read.model.info.network.channels == 1)
            run_if_it_fits(&read.model);
    } else {
        require(size > 0 && error.status == CS_EXIT_FAILED && error.message[0] &&
                !strchr(error.message, '\n'));
    }
    cs_checkpoint_free(&read);
    cs_hdf5_close(file);
    return 0;
}
