// The model file: a network, its parameters, and what it must be fed. A checkpoint is one too.
#ifndef CS_IO_MODEL_MODEL_H
#define CS_IO_MODEL_MODEL_H

#include "core/net/graph.h"
#include "io/file/hdf5.h"
#include "io/sample/survey.h"

// How the trainer parted its data, which `climseg-eval --split` repeats.
typedef struct {
    bool folders;       // the sets were named, by --datadir-train, and the rest says nothing
    cs_split_mode mode; // of --datadir
    int64_t max_files;  // --trn-sz; 0 for all files
    int64_t samples;    // in all sets together; 0 if unknown
} cs_model_split;

enum { CS_IDENTITY_SIZE = 17 };

// All but the parameters. It holds no pointers, so it can be copied and broadcast.
typedef struct {
    cs_network network;
    // A sample read with these channels and normalised with this range is the network's input.
    cs_data_profile data;
    int height, width; // of the training data; 0 if unknown
    int label_id;
    cs_model_split split;
    int64_t steps, epochs;           // of training behind these weights
    char identity[CS_IDENTITY_SIZE]; // hexadecimal checksum of parameters and range; set by reading
} cs_model_info;

typedef struct {
    cs_model_info info;
    float *parameters; // owned; in the flat layout of every graph built from info.network
    size_t parameter_floats;
} cs_model;

// Reads and checks a model file or checkpoint, on this rank alone.
// cs_model_free is safe after a failure, and on a zeroed model.
bool cs_model_read(cs_model *model, const char *path, cs_error *error);
void cs_model_free(cs_model *model);

// Rank 0 reads, and all ranks get the model or the same error. Collective.
bool cs_model_load(cs_model *model, const char *path, const cs_world *world, cs_error *error);

// Writes the file whole and synced, or leaves what was at `path`. On this rank alone.
bool cs_model_write(const cs_model *model, const char *path, cs_error *error);

// The same two in an open file, for a checkpoint. The error does not name the file.
bool cs_model_read_from(cs_model *model, hid_t file, cs_error *error);
bool cs_model_write_into(const cs_model *model, hid_t file);

#endif
