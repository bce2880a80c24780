#include "src/predict/outputs.h"

#include "core/base/text_stream.h"

#include <stdlib.h>

char *cs_output_path(const cs_outputs *outputs, const cs_data_file *file, const char *suffix) {
    char *stem = cs_mask_stem(file->name),
         *path = cs_format("%s/%s%s", outputs->settings->output, stem, suffix);
    free(stem);
    return path;
}

char *cs_output_picture_path(const cs_outputs *outputs, const cs_data_file *file, int step) {
    char suffix[32] = ".png";
    if (file->steps > 1)
        snprintf(suffix, sizeof suffix, ".%05d.png", step);
    return cs_output_path(outputs, file, suffix);
}

// The settings that change a mask.
static char *describe_method(const cs_inference *settings) {
    cs_text_stream text;
    FILE *out = cs_text_stream_open(&text);
    fprintf(out, "--%sregrid --%smirror --rolls %d --dtype %s", settings->regrid ? "" : "no-",
            settings->mirror ? "" : "no-", settings->rolls, cs_dtype_names[settings->dtype]);
    if (settings->overlap)
        fprintf(out, " --overlap %d", settings->overlap);
    for (int i = 0; i < settings->min_areas_km2.count; i++)
        fprintf(out, "%s %.15g", i ? "" : " --min-area", settings->min_areas_km2.values[i]);
    for (int i = 0; i < settings->channels.count; i++)
        fprintf(out, "%s %s", i ? "" : " --channels", settings->channels.values[i]);
    return cs_text_stream_close(&text);
}

static char *input_stamp(const cs_data_file *file) {
    return cs_format("%lld bytes, changed at %lld", (long long)file->size, (long long)file->changed);
}

static bool exists(char *path) {
    bool found = cs_is_file(path);
    free(path);
    return found;
}

bool cs_outputs_finished(const cs_outputs *outputs, const cs_data_file *file) {
    const cs_predict_settings *settings = outputs->settings;
    char *path = cs_output_path(outputs, file, CS_MASK_SUFFIX), *stamp = input_stamp(file);
    // The mask says what was made with it, since pictures that merely exist may be an earlier model's.
    cs_attribute wanted[7] = {
        {"model_identity", outputs->identity}, {"method", outputs->method}, {"input_stamp", stamp}};
    int count = 3;
    if (settings->probabilities)
        wanted[count++] = (cs_attribute){"has_probability", "yes"};
    if (settings->png)
        wanted[count++] = (cs_attribute){"made_with_png", "yes"};
    if (settings->tiff)
        wanted[count++] = (cs_attribute){"made_with_tiff", "yes"};
    bool finished = !settings->overwrite && cs_mask_file_has(path, wanted) &&
                    (!settings->tiff || exists(cs_output_path(outputs, file, CS_TIFF_SUFFIX)));
    for (int step = 0; step < file->steps && finished && settings->png; step++)
        finished = exists(cs_output_picture_path(outputs, file, step));
    free(path);
    free(stamp);
    return finished;
}

cs_mask_file *cs_outputs_create_mask(const cs_outputs *outputs, int64_t sample, const cs_grid *grid,
                                     cs_error *error) {
    const cs_dataset *dataset = outputs->predictor->dataset;
    const cs_data_file *file = cs_dataset_file_of(dataset, sample);
    const cs_model_split *split = &outputs->predictor->members[0].model.info.split;
    char *path = cs_output_path(outputs, file, CS_MASK_SUFFIX), *stamp = input_stamp(file);
    char *file_limit = cs_format("%lld", (long long)split->max_files);
    const cs_attribute attributes[] = {
        {"title", "Classes predicted by a neural network"},
        {"model", outputs->model_paths},
        {"model_identity", outputs->identity},
        {"model_split_mode", split->folders ? "folders" : cs_split_mode_names[split->mode]},
        {"model_split_files", file_limit},
        {"method", outputs->method},
        {"input", file->name},
        {"input_stamp", stamp},
        {"has_probability", outputs->settings->probabilities ? "yes" : "no"},
        {"made_with_png", outputs->settings->png ? "yes" : "no"},
        {"made_with_tiff", outputs->settings->tiff ? "yes" : "no"},
        {0}};
    cs_mask_layout layout = {grid, dataset->samples[sample].time.calendar, outputs->predictor->classes,
                             outputs->settings->probabilities, attributes};
    cs_mask_file *mask = cs_mask_file_create(path, &layout, error);
    free(path);
    free(stamp);
    free(file_limit);
    return mask;
}

cs_outputs cs_outputs_of(const cs_predict_settings *settings, const cs_predictor *predictor) {
    return (cs_outputs){settings, predictor, cs_predictor_identity(predictor), cs_predictor_paths(predictor),
                        describe_method(&settings->inference)};
}

void cs_outputs_free(cs_outputs *outputs) {
    free(outputs->identity);
    free(outputs->model_paths);
    free(outputs->method);
}
