// Keeps a run's --output to that run. Rank 0 makes these calls.
#ifndef CS_TRAIN_OUTPUT_FOLDER_H
#define CS_TRAIN_OUTPUT_FOLDER_H

#include "src/options/program.h"
#include "src/train/settings.h"

// Makes the folder, and keeps other jobs out of it.
bool cs_output_folder_claim(const cs_job *job, const cs_train_settings *settings, cs_error *error);

// Fails if the run would replace another's models, or the one that it starts from; with --overwrite, clears
// what the other has left. Then writes params.yaml. `checkpoint` is what the run goes on from, or NULL.
bool cs_output_folder_adopt(const cs_job *job, const cs_train_settings *settings, const char *fingerprint,
                            const char *checkpoint, cs_error *error);

// Whether `path` is one of the files that a run keeps in the folder, which must exist.
bool cs_output_folder_uses(const cs_train_settings *settings, const char *path);

#endif
