#include "core/net/lower.h"
#include "io/file/files.h"
#include "io/file/overwrite.h"
#include "io/onnx/onnx.h"
#include "src/model/commands.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *model, *output;
    cs_text_list channels;
    cs_int_list grid;
    bool overwrite;
} settings;

static const cs_option OPTIONS[] = {
    {"model", CS_FIELD(settings, model), .value_name = "MODEL", .required = true, .positional = true,
     .help = "Anything that --model takes."},
    {"output", CS_FIELD(settings, output), .value_name = "OUT.h5|OUT.onnx", .required = true,
     .positional = true, .help = "The file to write. Its extension chooses the format."},
    {"channels", CS_FIELD(settings, channels), .value_name = "NAME...",
     .help = "Names for the model's inputs, in order. An ONNX file without metadata needs them."},
    {"grid", CS_FIELD(settings, grid), .value_name = "H W", .count = 2, CS_RANGE(1, CS_MAX_GRID_SIDE),
     .help =
         "Check that the network fits this grid, and fix an ONNX file's input to it. Without it, the file "
         "takes any grid."},
    {"overwrite", CS_FIELD(settings, overwrite), .help = "Replace a file that this command did not write."},
    {0}};

static const char WRITER[] = "converted_by";

static bool was_converted(const char *path, bool onnx) {
    if (onnx)
        return cs_file_has_marker(path, CS_ONNX_PRODUCER);
    const hid_t file = cs_hdf5_open(path, &(cs_error){0});
    char *writer = file < 0 ? NULL : cs_hdf5_read_text_attribute(file, ".", WRITER);
    const bool converted = writer != NULL;
    free(writer);
    cs_hdf5_close(file);
    return converted;
}

static bool check_output(const settings *options, bool onnx, cs_error *error) {
    if (options->overwrite || !cs_holds_content(options->output))
        return true;
    if (cs_same_file(options->model, options->output))
        return cs_refuse_to_replace(options->output, "is the model itself", error);
    return was_converted(options->output, onnx) ||
           cs_refuse_to_replace(options->output, "was not written by climseg-model convert", error);
}

static bool write_hdf5(const cs_model *model, const char *path, cs_error *error) {
    const hid_t file = cs_hdf5_create_in_memory(error);
    if (file < 0)
        return false;
    const bool filled = (cs_model_write_into(model, file) &&
                         cs_hdf5_write_text_attribute(file, ".", WRITER, "climseg-model")) ||
                        cs_fail(error, "cannot write %s: HDF5 could not build it; ask for more memory", path);
    return cs_hdf5_save(file, filled, path, error);
}

static bool take_grid(cs_model *model, const cs_int_list *grid, cs_error *error) {
    if (grid->count == 0)
        return true;
    cs_graph graph;
    if (!cs_lower(&graph, &model->definition, grid->values[0], grid->values[1], error)) {
        cs_error_prefix(error, "--grid");
        return false;
    }
    cs_graph_free(&graph);
    model->info.height = grid->values[0];
    model->info.width = grid->values[1];
    return true;
}

static bool run(void *parsed, const cs_job *job, cs_error *error) {
    const settings *options = parsed;
    const char *extension = cs_path_extension(options->output);
    const bool onnx = strcasecmp(extension, ".onnx") == 0;
    if (!onnx && strcasecmp(extension, ".h5") != 0)
        return cs_fail_usage(error, "%s: the output's name must end in .h5 or .onnx", options->output);
    if (job->world->rank > 0)
        return true;
    cs_model model;
    const bool ok =
        cs_model_read(&model, options->model, error) &&
        cs_model_name_channels(&model, options->model, options->channels.values, options->channels.count,
                               error) &&
        take_grid(&model, &options->grid, error) &&
        cs_claim_file(job->claims, options->output, "output", error) && check_output(options, onnx, error) &&
        (onnx
             ? cs_onnx_write(&model, options->grid.values[0], options->grid.values[1], options->output, error)
             : write_hdf5(&model, options->output, error));
    if (ok)
        printf("Wrote %s, with %zu parameters\n", options->output, model.definition.trainable_floats);
    cs_model_free(&model);
    return ok;
}

const cs_command cs_model_convert_command = {
    .name = "convert",
    .summary = "write a model as ONNX, or as climseg's own file",
    .description =
        "An ONNX file takes `fields` (1, channels, rows, columns) in physical units with latitude rising, "
        "and gives `logits`. It holds the normalisation, and its metadata has the channels, units, "
        "classes and grid spacing.",
    .examples = "climseg-model convert output/best.h5 best.onnx\n"
                "climseg-model convert theirs.onnx theirs.h5 --channels TMQ U850 V850 PSL",
    .groups = (const cs_option_group[]){{"Options", OPTIONS, 0}, {0}},
    .settings_size = sizeof(settings),
    .run = run,
};
