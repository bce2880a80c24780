// A run's checkpoints, named checkpoint-STEP.h5, in their folder. One rank makes these calls.
#ifndef CS_IO_MODEL_CHECKPOINT_FOLDER_H
#define CS_IO_MODEL_CHECKPOINT_FOLDER_H

#include "io/model/checkpoint.h"

// Gives the path of the newest checkpoint, whole or not, which the caller frees; NULL if there is none.
bool cs_checkpoint_folder_newest(const char *folder, char **path, cs_error *error);

// Reads the newest whole checkpoint, and warns of each damaged one after it. `*path` is as above. It fails
// where there are only damaged ones, since a fresh start would bury the run.
bool cs_checkpoint_folder_read(const char *folder, cs_checkpoint *checkpoint, char **path, cs_error *error);

// Adds a checkpoint, and only then removes all but the `keep` newest (0 keeps all). Any of a later step is
// damaged or from a course that the run has left: it is renamed, so that no restart takes it.
bool cs_checkpoint_folder_add(const char *folder, const cs_checkpoint *checkpoint, int keep, char **path,
                              cs_error *error);

#endif
