// The model file: a network, its parameters, and what it must be fed. A checkpoint is one too.
#ifndef CS_IO_MODEL_MODEL_H
#define CS_IO_MODEL_MODEL_H

#include "io/model/metadata.h"

typedef struct cs_model {
    cs_model_info info;
    cs_definition definition; // owned
    float *parameters;        // owned; in the definition's flat layout
} cs_model;

// Reads and checks a model file, a checkpoint or any format of importer.h, on this rank alone.
// cs_model_free is safe after a failure, and on a zeroed model.
bool cs_model_read(cs_model *model, const char *path, cs_error *error);
void cs_model_free(cs_model *model);

// Gives the inputs the names of --channels, as a user typed them. With a `count` of 0 they keep their own,
// and it fails if they have none. `path` is for the message.
bool cs_model_name_channels(cs_model *model, const char *path, const char *const *names, int count,
                            cs_error *error);

// Whether it is in another program's format.
bool cs_model_is_foreign(const char *path);

// Gives all ranks rank 0's model. Collective.
void cs_model_broadcast(cs_model *model, const cs_world *world);
// Rank 0 reads, and all ranks get the model or the same error. Collective.
bool cs_model_load(cs_model *model, const char *path, const cs_world *world, cs_error *error);

// Writes the file whole and synced, or leaves what was at `path`. On this rank alone.
bool cs_model_write(const cs_model *model, const char *path, cs_error *error);

// The same two in an open file, for a checkpoint. The error does not name the file.
bool cs_model_read_from(cs_model *model, hid_t file, cs_error *error);
bool cs_model_write_into(const cs_model *model, hid_t file);

#endif
