// logits MODEL H W FIELDS LOGITS: runs any model on raw float32 fields in physical units, with the best back
// end.
#include "core/net/lower.h"
#include "io/model/model.h"
#include "src/engine/select.h"

#include <stdlib.h>

static bool transfer(const char *path, bool writes, float *values, size_t count, cs_error *error) {
    FILE *file = fopen(path, writes ? "wb" : "rb");
    const bool ok = file && (writes ? fwrite(values, sizeof *values, count, file)
                                    : fread(values, sizeof *values, count, file)) == count;
    return (file && fclose(file) == 0 && ok) || cs_fail(error, "cannot use %s", path);
}

static bool run(const cs_model *model, const cs_graph *graph, char *const *paths, cs_error *error) {
    const size_t pixels = (size_t)graph->tensors[graph->input].height * graph->tensors[graph->input].width;
    float *fields = cs_alloc(pixels * graph->channels, sizeof(float)),
          *logits = cs_alloc(pixels * graph->classes, sizeof(float));
    cs_backend *backend =
        cs_backend_create(graph, &(cs_backend_settings){.dtype = CS_FLOAT32, .batch = 1}, error);
    bool ok = backend && transfer(paths[0], false, fields, pixels * graph->channels, error);
    cs_normalize(&model->info.data.range, fields, (int64_t)pixels, fields);
    ok = ok && backend->write_slot(backend, CS_SLOT_PARAMETERS, model->parameters, error) &&
         backend->forward(backend, &(cs_input){.fields = fields}, 1, CS_EVALUATE, error) &&
         backend->read_logits(backend, 0, logits, error) &&
         transfer(paths[1], true, logits, pixels * graph->classes, error);
    if (backend)
        backend->destroy(backend);
    free(fields);
    free(logits);
    return ok;
}

int main(int argc, char **argv) {
    cs_model model = {0};
    cs_graph graph = {0};
    cs_error error = {CS_EXIT_USAGE, "give MODEL H W FIELDS LOGITS"};
    const bool ok = argc == 6 && cs_model_read(&model, argv[1], &error) &&
                    cs_lower(&graph, &model.definition, (int)strtol(argv[2], NULL, 10),
                             (int)strtol(argv[3], NULL, 10), &error) &&
                    run(&model, &graph, argv + 4, &error);
    if (!ok)
        cs_error_print(&error);
    cs_graph_free(&graph);
    cs_model_free(&model);
    return !ok;
}
