#include "io/model/model.h"
#include "io/output/classes.h"
#include "src/model/commands.h"

#include <inttypes.h>

typedef struct {
    const char *model;
} settings;

static const cs_option OPTIONS[] = {{"model", CS_FIELD(settings, model), .value_name = "MODEL",
                                     .required = true, .positional = true,
                                     .help = "Anything that --model takes."},
                                    {0}};

static void print_network(const cs_model *model) {
    static const char *const WRAPS[2][2] = {{"no", "in longitude"}, {"in latitude", "in both directions"}};
    const cs_definition *definition = &model->definition;
    printf("Network: %s, with %d operations\n", cs_network_name(&model->info.network),
           definition->node_count - 1);
    printf("Parameters: %zu\n", definition->trainable_floats);
    if (model->info.network.window)
        printf("Window: %d steps, %g h apart\n", model->info.network.window,
               (double)model->info.data.step_seconds / 3600);
    printf("Wraps: %s\n",
           WRAPS[cs_definition_wraps(definition, CS_ROWS)][cs_definition_wraps(definition, CS_COLUMNS)]);
}

static void print_channels(const cs_data_profile *data) {
    printf("Channels: %d\n", data->channels.count);
    for (int k = 0; k < data->channels.count; k++) {
        const double low = data->range.min[k], high = data->range.max[k];
        printf("  %s [%s]: ", cs_channels_are_named(&data->channels) ? data->channels.names[k] : "unnamed",
               data->units[k][0] ? data->units[k] : "units unknown");
        if (data->range.standard)
            printf("mean %.6g, deviation %.6g\n", low, high - low);
        else
            printf("from %.6g to %.6g\n", low, high);
    }
}

static void print_grid(const cs_model_info *info) {
    if (info->height > 0)
        printf("Grid: %d x %d\n", info->height, info->width);
    if (info->data.lat_spacing > 0)
        printf("Spacing: %.6g x %.6g degrees\n", info->data.lat_spacing, info->data.lon_spacing);
    else
        printf("Spacing: unknown, so the data's grid is used as it is\n");
}

static void describe(const cs_model *model) {
    const cs_model_info *info = &model->info;
    print_network(model);
    print_channels(&info->data);
    print_grid(info);
    printf("Classes:");
    for (int class_id = 0; class_id < info->network.classes; class_id++)
        printf(" %s", cs_class_name(class_id));
    printf("\nOrigin: %s\n", info->origin[0] ? info->origin : "climseg-train");
    if (info->steps > 0)
        printf("Training by climseg: %" PRId64 " steps, %" PRId64 " epochs\n", info->steps, info->epochs);
    printf("Identity: %s\n", info->identity);
}

static bool run(void *parsed, const cs_job *job, cs_error *error) {
    const settings *options = parsed;
    if (job->world->rank > 0)
        return true;
    cs_model model;
    const bool ok = cs_model_read(&model, options->model, error);
    if (ok)
        describe(&model);
    cs_model_free(&model);
    return ok;
}

const cs_command cs_model_info_command = {
    .name = "info",
    .summary = "show a model's network, channels, units, grid, classes and origin",
    .description = "Reads and checks the whole model, as the other programs do.",
    .examples = "climseg-model info output/best.h5\nclimseg-model info ncar-cgnet",
    .groups = (const cs_option_group[]){{"Options", OPTIONS, 0}, {0}},
    .settings_size = sizeof(settings),
    .run = run,
};
