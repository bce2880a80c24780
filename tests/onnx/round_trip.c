// round_trip COUNT: exports the self-check's networks and COUNT random ones as N.onnx, and reads them back.
// On two grids, the logits must then be the same. N.HxW.case gets the fields and the logits, as raw floats.
#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/net/lower.h"
#include "cpu/reference/reference.h"
#include "io/file/files.h"
#include "io/onnx/onnx.h"
#include "src/engine/check_cases.h"
#include "tests/engine/random_graph.h"

#include <stdlib.h>
#include <string.h>

static cs_error error;
#define MUST(call) ((call) ? (void)0 : cs_abort(&error))

static void predict(const cs_model *model, const float *fields, int height, int width, float *logits) {
    cs_graph graph;
    MUST(cs_lower(&graph, &model->definition, height, width, &error));
    float *input = cs_alloc((size_t)graph.channels * height * width, sizeof *input);
    cs_normalize(&model->info.data.range, fields, (int64_t)height * width, input);
    cs_backend *backend = cs_reference_backend_create(&graph, &(cs_backend_settings){.batch = 1}, &error);
    MUST(backend && backend->write_slot(backend, CS_SLOT_PARAMETERS, model->parameters, &error) &&
         backend->forward(backend, &(cs_input){.fields = input}, 1, CS_EVALUATE, &error) &&
         backend->read_logits(backend, 0, logits, &error));
    backend->destroy(backend);
    cs_graph_free(&graph);
    free(input);
}

static void compare_on(int number, const cs_model *model, const cs_model *read, int height, int width) {
    cs_graph graph;
    if (!cs_lower(&graph, &model->definition, height, width, &(cs_error){0}))
        return;
    const size_t pixels = (size_t)height * width, inputs = graph.channels * pixels,
                 outputs = graph.classes * pixels;
    float *fields = cs_alloc(inputs + 2 * outputs, sizeof *fields), *logits = fields + inputs,
          *again = logits + outputs;
    cs_random random = {.key = number};
    for (size_t i = 0; i < inputs; i++)
        fields[i] = (float)(100 + 50 * cs_random_uniform(&random));
    predict(model, fields, height, width, logits);
    predict(read, fields, height, width, again);
    for (size_t i = 0; i < outputs; i++)
        MUST(fabsf(again[i] - logits[i]) <= 1e-5F * (1 + fabsf(logits[i])) ||
             cs_fail(&error, "%d.onnx on %d x %d gives %g for %g", number, height, width, again[i],
                     logits[i]));
    MUST(cs_replace_file(cs_name_of("%d.%dx%d.case", number, height, width).text, fields,
                         (inputs + outputs) * sizeof *fields, &error));
    cs_graph_free(&graph);
    free(fields);
}

static void try_case(int number, random_graph subject) {
    cs_model model = {.definition = subject.definition,
                      .parameters = cs_alloc(subject.definition.parameter_floats, sizeof(float))},
             read;
    const int channels = model.definition.nodes[0].channels;
    model.info.network = (cs_network){
        .kind = CS_NONE, .channels = channels, .classes = cs_definition_classes(&model.definition)};
    // The third channel is constant.
    model.info.data = (cs_data_profile){{channels, {"A", "B", "C"}},
                                        {"K", "m s-1"},
                                        {channels, number % 2, {99.3F, 120, 7}, {151.7F, 140, 7}},
                                        .lat_spacing = 0.25,
                                        .lon_spacing = 0.5};
    cs_definition_initialise(&model.definition, number, model.parameters);
    cs_random random = {.key = number};
    for (size_t i = 0; i < model.definition.parameter_floats; i++)
        model.parameters[i] += (float)(0.2 * cs_random_uniform(&random) - 0.1);

    const cs_name path = cs_name_of("%d.onnx", number);
    MUST(cs_onnx_write(&model, 0, 0, path.text, &error) && cs_model_read(&read, path.text, &error));
    const cs_data_profile *wrote = &model.info.data, *got = &read.info.data;
    bool same =
        got->range.standard == wrote->range.standard && got->lat_spacing == 0.25 && got->lon_spacing == 0.5;
    for (int k = 0; k < channels; k++)
        same = same && strcmp(got->channels.names[k], wrote->channels.names[k]) == 0 &&
               strcmp(got->units[k], wrote->units[k]) == 0 && got->range.min[k] == wrote->range.min[k] &&
               got->range.max[k] == wrote->range.max[k];
    MUST(same || cs_fail(&error, "%s comes back with another description", path.text));
    MUST(read.definition.trainable_floats == model.definition.trainable_floats ||
         cs_fail(&error, "%s comes back with %zu parameters for %zu", path.text,
                 read.definition.trainable_floats, model.definition.trainable_floats));
    compare_on(number, &model, &read, subject.height, subject.width);
    compare_on(number, &model, &read, subject.height + 3, subject.width + 1);
    cs_model_free(&model);
    cs_model_free(&read);
}

int main(int argc, char **argv) {
    int number = 0;
    for (const cs_check_case *check = cs_check_cases; check->name; check++) {
        if (strstr(check->name, "zeros")) // only a network over time has them
            continue;
        random_graph subject = {.height = check->height, .width = check->width};
        MUST(cs_check_case_define(check, &subject.definition, &error));
        try_case(number++, subject);
    }
    for (int seed = 0; argc > 1 && seed < strtol(argv[1], NULL, 10); seed++)
        try_case(number++, draw_graph(seed, 1));
    return 0;
}
