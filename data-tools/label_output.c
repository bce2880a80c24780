#include "data-tools/label_output.h"

#include "config.h"
#include "core/base/memory.h"
#include "io/output/mask_pictures.h"

#include <stdlib.h>

static char *mask_path(const cs_label_task *task, int64_t file) {
    return cs_format("%s/%s" CS_MASK_SUFFIX, task->folder, task->dataset->files[file].stem);
}

static char *recipe_of(const cs_label_task *task, const cs_input_stamp *stamp) {
    return cs_format(PACKAGE_STRING " label %s %s, input %s, png %d", task->method, task->thresholds,
                     stamp->text, task->png);
}

bool cs_label_output_survey(const cs_label_task *task, int64_t file, cs_label_progress *progress,
                            cs_error *error) {
    *progress = (cs_label_progress){.input_key = cs_dataset_file_key(task->dataset, file)};
    const cs_input_stamp stamp = cs_input_stamp_of(progress->input_key);
    const cs_data_file *entry = &task->dataset->files[file];
    const int steps = entry->steps;
    char *path = mask_path(task, file), *recipe = recipe_of(task, &stamp);
    cs_mask_origin origin = cs_mask_origin_read(path);
    const cs_attribute same[] = {
        {"label_thresholds", task->thresholds}, {"method", task->method}, {"input_stamp", stamp.text}, {0}};
    const bool same_labels = cs_mask_origin_has(&origin, same);
    char *dates = cs_dataset_cut_dates(task->dataset, file);
    const bool ok =
        task->overwrite ||
        (cs_mask_origin_check(&origin, path, CS_MADE_BY_LABEL, stamp.text, task->input_folder, error) &&
         cs_mask_origin_check_dates(&origin, path, dates, error) &&
         (!task->png || cs_mask_pictures_check(task->folder, entry, &origin, error)));
    if (ok && !task->repeat && same_labels &&
        (!task->png || cs_mask_pictures_finished(task->folder, entry, &origin))) {
        progress->done_steps = steps;
        if (steps > 1)
            cs_resume_log_remove(path);
    } else if (ok && !task->repeat && steps > 1) {
        progress->done_steps =
            (int)(cs_resume_log_count(path, recipe) % steps); // the last step is never logged
    }
    progress->outdated = origin.maker != CS_MADE_BY_NOTHING && !same_labels && !progress->done_steps;
    cs_mask_origin_free(&origin);
    free(dates);
    free(recipe);
    free(path);
    return ok;
}

static bool write_step(cs_label_output *output, const cs_mask_chunks *chunks, cs_error *error) {
    const int step = output->next_step++;
    return cs_mask_file_write_chunks(output->mask, step, output->samples[step].time, chunks, error);
}

bool cs_label_output_open(cs_label_output *output, const cs_label_task *task, int64_t file,
                          cs_label_progress progress, const cs_grid *grid, const char *rules,
                          cs_error *error) {
    const cs_input_stamp stamp = cs_input_stamp_of(progress.input_key);
    const cs_data_file *input = &task->dataset->files[file];
    const cs_sample *samples = task->dataset->samples + input->first_sample;
    char *dates = cs_dataset_cut_dates(task->dataset, file);
    const cs_attribute attributes[] = {{"title", "Classes from threshold rules"},
                                       {"label_source", rules},
                                       {"label_thresholds", task->thresholds},
                                       {"method", task->method},
                                       {"input", task->dataset->files[file].name},
                                       {"input_folder", task->input_folder},
                                       {"input_stamp", stamp.text},
                                       {"made_with_png", task->png ? "yes" : "no"},
                                       {dates ? "input_dates" : NULL, dates},
                                       {0}};
    const cs_mask_layout layout = {
        .grid = grid, .calendar = samples->time.calendar, .classes = 3, .attributes = attributes};
    char *path = mask_path(task, file), *recipe = recipe_of(task, &stamp);
    if (progress.outdated)
        cs_mask_pictures_remove(task->folder, &task->dataset->files[file], path);
    *output =
        (cs_label_output){grid, samples, input->steps, .mask = cs_mask_file_create(path, &layout, error)};
    free(dates);
    bool ok = output->mask && (input->steps == 1 ||
                               (output->log = cs_resume_log_open(path, recipe, progress.done_steps, error)));
    while (ok && output->next_step < progress.done_steps) {
        cs_mask_chunks chunks;
        chunks.data = cs_resume_log_read(output->log, &chunks.bytes, error);
        ok = chunks.data && write_step(output, &chunks, error);
        free(chunks.data);
        cs_region_tick(task->observer);
    }
    free(recipe);
    free(path);
    return ok;
}

bool cs_label_output_add(cs_label_output *output, const uint8_t *labels, cs_error *error) {
    cs_mask_chunks chunks = {0};
    cs_mask_chunks_add(&chunks, output->grid, CS_MASK_CLASSES, labels, 1);
    const bool ok = write_step(output, &chunks, error) &&
                    (output->next_step == output->steps ||
                     cs_resume_log_add(output->log, chunks.data, chunks.bytes, error));
    free(chunks.data);
    return ok;
}

bool cs_label_output_close(cs_label_output *output, bool ok, cs_error *error) {
    const bool whole = ok && output->next_step == output->steps;
    const bool kept = cs_mask_file_close(output->mask, whole, error);
    ok = whole ? kept : ok && (!output->log || cs_resume_log_sync(output->log, error));
    cs_resume_log_close(output->log, kept);
    return ok;
}
