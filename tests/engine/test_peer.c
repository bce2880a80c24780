// Every host back end against what PyTorch computed (tests/peer/make_expected.py).
#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/networks/network.h"
#include "io/file/hdf5.h"
#include "src/engine/trial.h"
#include "tests/engine/backends.h"
#include "tests/engine/checks.h"

#include <math.h>
#include <omp.h>
#include <string.h>

enum { SAMPLES = 2, CLASSES = 3 };
static const double TOLERANCE = 1e-4;

typedef struct {
    hid_t group;
    const test_backend *backend;
    cs_graph graph;
    const cs_parameter **by_name;
    cs_backend_settings settings;
    cs_input inputs[SAMPLES];
    size_t pixels;
    float *fields, *parameters, *expected, *computed;
    uint8_t *labels;
    cs_deviation worst;
    int comparisons;
} peer_case;

static int name_order(const void *a, const void *b) {
    return strcmp((*(const cs_parameter *const *)a)->name, (*(const cs_parameter *const *)b)->name);
}

static int index_of(const char *const *names, const char *name) {
    int index = 0;
    while (names[index] && strcmp(names[index], name) != 0)
        index++;
    require(names[index], "%s is unknown", name);
    return index;
}

// From the file's order into the graph's.
static void read_parameters(const peer_case *peer, const char *dataset, float *flat) {
    float *joined = cs_alloc(peer->graph.parameter_floats, sizeof *joined), *next = joined;
    assert_true(cs_hdf5_read(peer->group, dataset, H5T_NATIVE_FLOAT, peer->graph.parameter_floats, joined));
    for (int i = 0; i < peer->graph.parameter_count; next += peer->by_name[i++]->count)
        memcpy(flat + peer->by_name[i]->offset, next, peer->by_name[i]->count * sizeof *flat);
    free(joined);
}

static void check_names_and_shapes(const peer_case *peer) {
    char listed[8192] = "", *end = listed;
    for (int i = 0; i < peer->graph.parameter_count; i++) {
        end += sprintf(end, "%s%s", i ? " " : "", peer->by_name[i]->name);
        for (int axis = 0; axis < peer->by_name[i]->rank; axis++)
            end += sprintf(end, "%c%d", axis ? 'x' : ':', peer->by_name[i]->shape[axis]);
    }
    char *expected = cs_hdf5_read_text_attribute(peer->group, ".", "tensors");
    assert_string_equal(listed, expected);
    free(expected);
}

static void open_case(peer_case *peer) {
    int sizes[9];
    double frequencies[CLASSES];
    assert_int_equal(cs_hdf5_read_attribute(peer->group, ".", "sizes", H5T_NATIVE_INT, 9, sizes), 9);
    assert_int_equal(
        cs_hdf5_read_attribute(peer->group, ".", "frequencies", H5T_NATIVE_DOUBLE, CLASSES, frequencies),
        CLASSES);
    cs_network network = {.kind = sizes[0],
                          .channels = sizes[1],
                          .classes = CLASSES,
                          .stem = sizes[2],
                          .growth = sizes[3],
                          .filter_size = sizes[4],
                          .batchnorm = sizes[5],
                          .periodic = sizes[6]};
    network.levels =
        cs_hdf5_read_attribute(peer->group, ".", "blocks", H5T_NATIVE_INT, CS_MAX_LEVELS, network.blocks);
    cs_error error;
    must(cs_graph_build(&peer->graph, &network, sizes[7], sizes[8], &error));
    peer->by_name = cs_alloc(peer->graph.parameter_count, sizeof(const cs_parameter *));
    for (int i = 0; i < peer->graph.parameter_count; i++)
        peer->by_name[i] = &peer->graph.parameters[i];
    qsort(peer->by_name, peer->graph.parameter_count, sizeof(const cs_parameter *), name_order);
    check_names_and_shapes(peer);

    peer->pixels = (size_t)sizes[7] * sizes[8];
    size_t field_count = peer->pixels * network.channels,
           room = peer->graph.parameter_floats + SAMPLES * CLASSES * peer->pixels;
    peer->fields = cs_alloc(SAMPLES * field_count, sizeof(float));
    peer->labels = cs_alloc(SAMPLES, peer->pixels);
    peer->parameters = cs_alloc(room, sizeof(float));
    peer->expected = cs_alloc(room, sizeof(float));
    peer->computed = cs_alloc(room, sizeof(float));
    assert_true(cs_hdf5_read(peer->group, "fields", H5T_NATIVE_FLOAT, SAMPLES * field_count, peer->fields));
    assert_true(cs_hdf5_read(peer->group, "labels", H5T_NATIVE_UINT8, SAMPLES * peer->pixels, peer->labels));
    read_parameters(peer, "parameters", peer->parameters);
    for (int i = 0; i < SAMPLES; i++)
        peer->inputs[i] = (cs_input){peer->fields + i * field_count, peer->labels + i * peer->pixels, 0};
    peer->settings = (cs_backend_settings){.batch = SAMPLES, .training = true};
    cs_loss_weigh_classes(&peer->settings.loss, frequencies, CLASSES, CS_WEIGHTS_INVERSE);
}

static void close_case(peer_case *peer) {
    cs_graph_free(&peer->graph);
    free(peer->by_name);
    free(peer->fields);
    free(peer->labels);
    free(peer->parameters);
    free(peer->expected);
    free(peer->computed);
}

static cs_backend *start(const peer_case *peer, const cs_backend_settings *settings) {
    cs_error error;
    cs_backend *backend = peer->backend->create(&peer->graph, settings, &error);
    must(backend && backend->write_slot(backend, CS_SLOT_PARAMETERS, peer->parameters, &error));
    return backend;
}

// Leaves the logits in `computed`.
static void run_batch(peer_case *peer, cs_backend *backend, cs_mode mode) {
    cs_error error;
    for (int first = 0; first < SAMPLES; first += backend->pass_samples) {
        must(backend->forward(backend, peer->inputs + first, backend->pass_samples, mode, &error));
        for (int i = 0; i < backend->pass_samples; i++)
            must(backend->read_logits(backend, i, peer->computed + (first + i) * CLASSES * peer->pixels,
                                      &error));
        must(mode == CS_EVALUATE ||
             backend->backward(backend, first + backend->pass_samples == SAMPLES, &error));
    }
    must(mode == CS_EVALUATE || backend->reduce(backend, &error));
}

static void check_logits(peer_case *peer, cs_mode mode, const char *dataset) {
    cs_backend_settings settings = peer->settings;
    settings.training = mode == CS_TRAIN;
    cs_backend *backend = start(peer, &settings);
    run_batch(peer, backend, mode);
    size_t count = SAMPLES * CLASSES * peer->pixels;
    assert_true(cs_hdf5_read(peer->group, dataset, H5T_NATIVE_FLOAT, count, peer->expected));
    cs_deviation_add(&peer->worst, peer->computed, peer->expected, count, 0, dataset, "");
    backend->destroy(backend);
}

static herr_t check_gradient(hid_t folder, const char *loss, const H5L_info_t *link, void *context) {
    (void)link;
    peer_case *peer = context;
    cs_backend_settings settings = peer->settings;
    settings.loss.kind = index_of(cs_loss_names, loss);
    cs_backend *backend = start(peer, &settings);
    run_batch(peer, backend, CS_TRAIN);
    cs_error error;
    cs_score score = {0};
    must(backend->take_score(backend, &score, &error) &&
         backend->read_slot(backend, CS_SLOT_GRADIENT, peer->computed, &error));
    backend->destroy(backend);

    float expected_loss, computed_loss = (float)(score.loss_sum / (double)score.samples);
    assert_int_equal(cs_hdf5_read_attribute(folder, loss, "loss", H5T_NATIVE_FLOAT, 1, &expected_loss), 1);
    cs_deviation_add(&peer->worst, &computed_loss, &expected_loss, 1, 0, "the loss", loss);
    char *dataset = cs_format("gradient/%s", loss);
    read_parameters(peer, dataset, peer->expected);
    for (size_t i = 0; i < peer->graph.trainable_floats; i++)
        peer->computed[i] /= SAMPLES;
    // The floor is for a bias before batch normalisation, whose true gradient all but cancels.
    for (const cs_parameter *parameter = peer->graph.parameters;
         parameter < peer->graph.parameters + peer->graph.parameter_count; parameter++)
        if (parameter->trainable)
            cs_deviation_add(&peer->worst, peer->computed + parameter->offset,
                             peer->expected + parameter->offset, parameter->count, 1e-5, dataset,
                             parameter->name);
    free(dataset);
    peer->comparisons++;
    return 0;
}

static herr_t check_steps(hid_t folder, const char *name, const H5L_info_t *link, void *context) {
    (void)link;
    peer_case *peer = context;
    double numbers[3];
    assert_int_equal(cs_hdf5_read_attribute(folder, name, "settings", H5T_NATIVE_DOUBLE, 3, numbers), 3);
    char *mode = cs_hdf5_read_text_attribute(folder, name, "larc_mode"),
         *dataset = cs_format("steps/%s", name);
    bool larc = strncmp(name, "LARC-", 5) == 0;
    cs_backend_settings settings = peer->settings;
    settings.optimizer = (cs_optimizer){index_of(cs_optimizer_names, name + (larc ? 5 : 0)),
                                        larc,
                                        index_of(cs_larc_mode_names, mode),
                                        numbers[1],
                                        numbers[2],
                                        false};
    cs_backend *backend = start(peer, &settings);
    cs_error error;
    for (int step = 0; step < 3; step++) {
        run_batch(peer, backend, CS_TRAIN);
        must(backend->update(backend, (cs_update){numbers[0], SAMPLES, 0}, &error));
    }
    must(backend->read_slot(backend, CS_SLOT_PARAMETERS, peer->computed, &error));
    backend->destroy(backend);

    read_parameters(peer, dataset, peer->expected);
    for (const cs_parameter *parameter = peer->graph.parameters;
         parameter < peer->graph.parameters + peer->graph.parameter_count; parameter++) {
        cs_deviation_add(&peer->worst, peer->computed + parameter->offset, peer->expected + parameter->offset,
                         parameter->count, 0, dataset, parameter->name);
        // Three steps move the weights little, so compare the moves too, with a floor for their last bits.
        double squares = 0;
        for (size_t i = parameter->offset; i < parameter->offset + parameter->count; i++) {
            squares += peer->parameters[i] * peer->parameters[i];
            peer->computed[i] -= peer->parameters[i];
            peer->expected[i] -= peer->parameters[i];
        }
        cs_deviation_add(&peer->worst, peer->computed + parameter->offset, peer->expected + parameter->offset,
                         parameter->count, 5e-3 * sqrt(squares), dataset, parameter->name);
    }
    free(mode);
    free(dataset);
    peer->comparisons++;
    return 0;
}

static herr_t check_case(hid_t file, const char *name, const H5L_info_t *link, void *backend) {
    (void)link;
    peer_case peer = {.group = H5Gopen2(file, name, H5P_DEFAULT), .backend = backend};
    open_case(&peer);
    check_logits(&peer, CS_EVALUATE, "evaluation_logits");
    check_logits(&peer, CS_TRAIN, "training_logits");
    assert_int_equal(H5Literate_by_name(peer.group, "gradient", H5_INDEX_NAME, H5_ITER_INC, NULL,
                                        check_gradient, &peer, H5P_DEFAULT),
                     0);
    assert_int_equal(H5Literate_by_name(peer.group, "steps", H5_INDEX_NAME, H5_ITER_INC, NULL, check_steps,
                                        &peer, H5P_DEFAULT),
                     0);
    print_message("%-10s %-24s %.1e in %s\n", peer.backend->name, name, peer.worst.error, peer.worst.where);
    assert_true(peer.comparisons >= 2 && peer.worst.error <= TOLERANCE);
    close_case(&peer);
    cs_hdf5_close(peer.group);
    return 0;
}

static void agrees_with_pytorch(void **backend) {
    const char *source = getenv("CLIMSEG_SOURCE");
    char *path = cs_format("%s/tests/peer/expected.h5", source ? source : ".");
    cs_error error;
    hid_t file = cs_hdf5_open(path, &error);
    must(file >= 0);
    hsize_t cases = 0;
    assert_int_equal(H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, &cases, check_case, *backend), 0);
    assert_true(cases > 0);
    cs_hdf5_close(file);
    free(path);
}

int main(void) {
    omp_set_num_threads(2);
    struct CMUnitTest tests[TEST_BACKENDS];
    for (int i = 0; i < TEST_BACKENDS; i++)
        tests[i] = (struct CMUnitTest){.name = test_backends[i].name,
                                       .test_func = agrees_with_pytorch,
                                       .initial_state = (void *)&test_backends[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
