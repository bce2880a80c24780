// The mask that label writes for one input, over as many runs as it takes. Nothing here is collective.
#ifndef CS_DATA_TOOLS_LABEL_OUTPUT_H
#define CS_DATA_TOOLS_LABEL_OUTPUT_H

#include "io/file/resume_log.h"
#include "io/output/mask_file.h"
#include "io/sample/dataset.h"

// What the masks of one command share. The texts are borrowed.
typedef struct {
    const cs_dataset *dataset;
    const char *folder, *input_folder;
    const char *thresholds, *method; // the options that shape the labels
    bool png;                        // a picture goes with each step
    bool overwrite;                  // replace what others have written
    bool repeat;                     // make finished steps again
    cs_observer *observer;
} cs_label_task;

typedef struct {
    uint64_t input_key; // its cs_dataset_file_key
    int done_steps;     // by earlier runs; all of them where the mask is finished
    bool outdated;      // any pictures beside the mask show other labels than it will have
} cs_label_progress;

// Fails if a file that has the name of the mask or a picture is not this command's to replace.
bool cs_label_output_survey(const cs_label_task *task, int64_t file, cs_label_progress *progress,
                            cs_error *error);

typedef struct {
    const cs_grid *grid;      // borrowed
    const cs_sample *samples; // likewise
    int steps, next_step;
    cs_mask_file *mask;
    cs_resume_log *log; // NULL for an input of one step
} cs_label_output;

// Begins the mask, with the steps that are done. `rules` says which were applied. Close it even after a
// failure.
bool cs_label_output_open(cs_label_output *output, const cs_label_task *task, int64_t file,
                          cs_label_progress progress, const cs_grid *grid, const char *rules,
                          cs_error *error);
bool cs_label_output_add(cs_label_output *output, const uint8_t *labels, cs_error *error);
// If `ok`, keeps the mask, or where steps are lacking its resume log.
bool cs_label_output_close(cs_label_output *output, bool ok, cs_error *error);

#endif
