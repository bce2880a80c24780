#include "src/predict/outputs.h"

#include "config.h"
#include "core/base/text_stream.h"
#include "io/file/overwrite.h"
#include "io/output/mask_origin.h"

#include <stdlib.h>

char *cs_output_path(const cs_outputs *outputs, const cs_data_file *file, const char *suffix) {
    return cs_format("%s/%s%s", outputs->settings->output, file->stem, suffix);
}

// The settings that change a mask.
static char *describe_method(const cs_inference *settings) {
    cs_text_stream text;
    FILE *out = cs_text_stream_open(&text);
    fprintf(out, "--%sregrid --%smirror --rolls %d --dtype %s", settings->regrid ? "" : "no-",
            settings->mirror ? "" : "no-", settings->rolls, cs_dtype_names[settings->dtype]);
    if (settings->missing != CS_MISSING_NEAREST)
        fprintf(out, " --missing %s", cs_missing_rule_names[settings->missing]);
    if (settings->overlap)
        fprintf(out, " --overlap %d", settings->overlap);
    for (int i = 0; i < settings->min_areas_km2.count; i++)
        fprintf(out, "%s %.15g", i ? "" : " --min-area", settings->min_areas_km2.values[i]);
    for (int i = 0; i < settings->channels.count; i++)
        fprintf(out, "%s %s", i ? "" : " --channels", settings->channels.values[i]);
    return cs_text_stream_close(&text);
}

static char *join_real_paths(const cs_text_list *models) {
    cs_text_stream text;
    FILE *out = cs_text_stream_open(&text);
    for (int i = 0; i < models->count; i++) {
        char *folder = cs_real_folder(models->values[i]);
        fprintf(out, "%s%s/%s", i ? " " : "", folder, cs_path_name(models->values[i]));
        free(folder);
    }
    return cs_text_stream_close(&text);
}

char *cs_outputs_recipe(const cs_outputs *outputs, int64_t file) {
    const cs_predict_settings *settings = outputs->settings;
    return cs_format(PACKAGE_STRING " predict %s %s, input %s, probabilities %d, png %d, tiff %d",
                     outputs->identity, outputs->method,
                     cs_input_stamp_of(outputs->progress[file].input_key).text, settings->probabilities,
                     settings->png, settings->tiff);
}

cs_mask_file *cs_outputs_create_mask(const cs_outputs *outputs, int64_t sample, const cs_grid *grid,
                                     cs_error *error) {
    const cs_dataset *dataset = outputs->predictor->dataset;
    const cs_data_file *file = cs_dataset_file_of(dataset, sample);
    const cs_model_split *split = &outputs->predictor->members[0].model.info.split;
    char *path = cs_output_path(outputs, file, CS_MASK_SUFFIX);
    const cs_input_stamp stamp =
        cs_input_stamp_of(outputs->progress[dataset->samples[sample].file].input_key);
    char *file_limit = cs_format("%lld", (long long)split->max_files);
    char *dates = cs_dataset_cut_dates(dataset, dataset->samples[sample].file);
    const cs_attribute attributes[] = {
        {"title", "Classes predicted by a neural network"},
        {"model", outputs->model_paths},
        {"model_real_path", outputs->real_model_paths},
        {"model_identity", outputs->identity},
        {"model_split_mode", split->folders ? "folders" : cs_split_mode_names[split->mode]},
        {"model_split_files", file_limit},
        {"method", outputs->method},
        {"input", file->name},
        {"input_folder", outputs->input_folder},
        {"input_stamp", stamp.text},
        {"has_probability", outputs->settings->probabilities ? "yes" : "no"},
        {"made_with_png", outputs->settings->png ? "yes" : "no"},
        {"made_with_tiff", outputs->settings->tiff ? "yes" : "no"},
        {dates ? "input_dates" : NULL, dates},
        {0}};
    cs_mask_layout layout = {grid, dataset->samples[sample].time.calendar, outputs->predictor->classes,
                             outputs->settings->probabilities, attributes};
    cs_mask_file *mask = cs_mask_file_create(path, &layout, error);
    free(path);
    free(file_limit);
    free(dates);
    return mask;
}

cs_outputs cs_outputs_of(const cs_predict_settings *settings, const cs_predictor *predictor) {
    char *first = cs_dataset_path(predictor->dataset, 0);
    const cs_outputs outputs = {settings,
                                predictor,
                                cs_predictor_identity(predictor),
                                cs_predictor_paths(predictor),
                                describe_method(&settings->inference),
                                join_real_paths(&settings->inference.models),
                                cs_real_folder(first),
                                cs_alloc(predictor->dataset->file_count, sizeof(cs_file_progress))};
    free(first);
    return outputs;
}

void cs_outputs_free(cs_outputs *outputs) {
    free(outputs->identity);
    free(outputs->model_paths);
    free(outputs->method);
    free(outputs->real_model_paths);
    free(outputs->input_folder);
    free(outputs->progress);
}
