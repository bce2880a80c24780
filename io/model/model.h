// The model file: a network, its parameters, and what it must be fed. A checkpoint is one too.
//
// These calls enter HDF5 under its lock, so a reader thread may run beside them.
#ifndef CS_IO_MODEL_MODEL_H
#define CS_IO_MODEL_MODEL_H

#include "base/world.h"
#include "net/graph.h"

enum { CS_MODEL_MAX_FIELDS = 256, CS_MODEL_TEXT_SIZE = 128 };

// One input channel that is read from a file.
typedef struct {
    char name[CS_MODEL_TEXT_SIZE];  // as --channels takes it: "TMQ", "u@850"
    char units[CS_MODEL_TEXT_SIZE]; // empty if unknown
} cs_model_field;

// How the trainer parted its data, which `climseg-eval --split` repeats.
typedef struct {
    char mode[CS_MODEL_TEXT_SIZE]; // "random", "chronological", or "folders" for --datadir-train
    int64_t file_limit;            // --trn-sz; 0 for all files
    int64_t samples;               // in all sets together; 0 if unknown
} cs_model_split;

// All but the parameters. It holds no pointers, so it can be copied and broadcast.
typedef struct {
    cs_network network; // network.channels is field_count, plus 1 with latitude_channel
    int field_count;
    cs_model_field fields[CS_MODEL_MAX_FIELDS];
    float min[CS_MODEL_MAX_FIELDS], max[CS_MODEL_MAX_FIELDS]; // of the fields, for normalisation
    bool latitude_channel; // the last input channel is latitude / 90 degrees; see input.h
    int height, width;     // the grid that it was trained on; 0 if unknown
    double latitude_spacing, longitude_spacing; // degrees; 0 if unknown
    int label_id;
    cs_model_split split;
    int64_t steps, epochs; // of training behind these weights
    char identity[17];     // hexadecimal checksum of parameters and normalisation; set by reading
} cs_model_info;

typedef struct {
    cs_model_info info;
    float *parameters; // owned; in the flat layout of every graph built from info.network
    size_t parameter_count;
} cs_model;

// Reads and checks a model file or checkpoint, on this rank alone.
// cs_model_free is safe after a failure, and on a zeroed model.
bool cs_model_read(cs_model *model, const char *path, cs_error *error);
void cs_model_free(cs_model *model);

// Rank 0 reads, and all ranks get the model or the same error. Collective.
bool cs_model_load(cs_model *model, const char *path, const cs_world *world, cs_error *error);

// Writes the file whole and synced, or leaves what was at `path`. On this rank alone.
bool cs_model_write(const cs_model *model, const char *path, cs_error *error);

#endif
