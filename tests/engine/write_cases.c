// Writes the self-check's networks and random ones as model files 0.h5, 1.h5 and so on, each with a batch and
// what the reference back end makes of it. Every other random one is lowered without fusion.
#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/net/lower.h"
#include "cpu/reference/reference.h"
#include "io/model/model.h"
#include "io/model/parameters.h"
#include "src/engine/check_cases.h"
#include "tests/engine/random_graph.h"

#include <stdlib.h>

enum { BATCH = 2, RANDOM_CASES = 200 };

static cs_error error = {CS_EXIT_FAILED, "cannot write a case"};
#define MUST(call) ((call) ? (void)0 : cs_abort(&error))

static void draw(cs_random *random, float *values, size_t count, float radius) {
    for (size_t i = 0; i < count; i++)
        values[i] += radius * (float)(2 * cs_random_uniform(random) - 1);
}

static void run_pass(cs_backend *backend, const cs_input *inputs, cs_mode mode, hid_t file,
                     const char *name) {
    const cs_tensor *grid = &backend->graph->tensors[backend->graph->logits];
    const size_t count = (size_t)grid->channels * grid->height * grid->width;
    float *logits = cs_alloc(BATCH * count, sizeof *logits);
    for (int first = 0; first < BATCH; first += backend->pass_samples) {
        MUST(backend->forward(backend, inputs + first, backend->pass_samples, mode, &error));
        for (int i = 0; i < backend->pass_samples; i++)
            MUST(backend->read_logits(backend, i, logits + (first + i) * count, &error));
        MUST(mode == CS_EVALUATE ||
             backend->backward(backend, first + backend->pass_samples == BATCH, &error));
    }
    MUST(cs_hdf5_write(file, name, H5T_NATIVE_FLOAT, 4,
                       (int64_t[]){BATCH, grid->channels, grid->height, grid->width}, logits));
    free(logits);
}

static void write_results(const cs_graph *graph, float *parameters, cs_random *random, hid_t file) {
    const cs_tensor *grid = &graph->tensors[graph->input];
    const size_t pixels = (size_t)grid->height * grid->width, count = pixels * grid->channels;
    float *fields = cs_alloc(BATCH * count, sizeof *fields);
    uint8_t *labels = cs_alloc(BATCH, pixels);
    draw(random, fields, BATCH * count, 1);
    for (size_t i = 0; i < BATCH * pixels; i++)
        labels[i] = (uint8_t)cs_random_below(random, graph->classes);
    // A sample's dropout key is its number.
    const cs_input inputs[BATCH] = {{fields, labels, 0}, {fields + count, labels + pixels, 1}};
    MUST(cs_hdf5_write(file, "/case/fields", H5T_NATIVE_FLOAT, 4,
                       (int64_t[]){BATCH, grid->channels, grid->height, grid->width}, fields) &&
         cs_hdf5_write(file, "/case/labels", H5T_NATIVE_UINT8, 3,
                       (int64_t[]){BATCH, grid->height, grid->width}, labels));

    const cs_backend_settings settings = {.batch = BATCH, .training = true, .loss.kind = CS_LOSS_CE};
    cs_backend *backend = cs_reference_backend_create(graph, &settings, &error);
    MUST(backend && backend->write_slot(backend, CS_SLOT_PARAMETERS, parameters, &error));
    run_pass(backend, inputs, CS_EVALUATE, file, "/case/evaluated");
    run_pass(backend, inputs, CS_TRAIN, file, "/case/trained");
    MUST(backend->reduce(backend, &error) &&
         backend->read_slot(backend, CS_SLOT_PARAMETERS, parameters, &error) &&
         backend->read_slot(backend, CS_SLOT_GRADIENT, parameters, &error) &&
         cs_parameters_write(file, "/case/gradients_and_statistics", &graph->definition, CS_ALL_PARAMETERS,
                             parameters));
    backend->destroy(backend);
    free(fields);
    free(labels);
}

// What is run is the model as it is read back.
static void write_case(int number, random_graph subject, bool fused) {
    cs_random random = {.key = number};
    cs_model model = {.definition = subject.definition,
                      .parameters = cs_alloc(subject.definition.parameter_floats, sizeof(float))},
             read;
    const int channels = model.definition.nodes[0].channels;
    model.info.network = (cs_network){
        .kind = CS_NONE, .channels = channels, .classes = cs_definition_classes(&model.definition)};
    model.info.data.channels = (cs_channels){channels, {"A", "B", "C"}};
    cs_definition_initialise(&model.definition, number, model.parameters);
    draw(&random, model.parameters, model.definition.parameter_floats, 0.1F);
    hid_t file = cs_hdf5_create_in_memory(&error);
    cs_graph graph;
    MUST(cs_model_write_into(&model, file) && cs_model_read_from(&read, file, &error) &&
         (fused ? cs_lower : cs_lower_unfused)(&graph, &read.definition, subject.height, subject.width,
                                               &error));
    write_results(&graph, read.parameters, &random, file);
    MUST(cs_hdf5_save(file, true, cs_name_of("%d.h5", number).text, &error));
    cs_graph_free(&graph);
    cs_model_free(&model);
    cs_model_free(&read);
}

int main(void) {
    int number = 0;
    for (const cs_check_case *check = cs_check_cases; check->name; check++) {
        random_graph subject = {.height = check->height, .width = check->width};
        MUST(cs_check_case_define(check, &subject.definition, &error));
        write_case(number++, subject, true);
    }
    for (int seed = 0; seed < RANDOM_CASES; seed++)
        write_case(number++, draw_graph(seed, 1), seed % 2);
    return 0;
}
