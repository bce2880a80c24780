// A model's description in an open HDF5 file: the root's attributes, /channels and /normalization.
#ifndef CS_IO_MODEL_METADATA_H
#define CS_IO_MODEL_METADATA_H

#include "core/networks/network.h"
#include "io/file/hdf5.h"
#include "io/sample/survey.h"

// How the trainer parted its data, which `climseg-eval --split` repeats.
typedef struct {
    bool folders;       // the sets were named, by --datadir-train, and the rest says nothing
    cs_split_mode mode; // of --datadir
    int64_t max_files;  // --trn-sz; 0 for all files
    int64_t samples;    // in all sets together; 0 if unknown
} cs_model_split;

enum { CS_IDENTITY_SIZE = 17, CS_MODEL_ORIGIN_SIZE = 256 };

// All but the parameters. It holds no pointers, so it can be copied and broadcast.
typedef struct {
    cs_network network; // the options that made it
    // A sample read with these channels and normalised with this range is the network's input.
    cs_data_profile data;
    int height, width; // of the training data; 0 if unknown
    int label_id;
    cs_model_split split;
    int64_t steps, epochs;             // of training behind these weights
    char origin[CS_MODEL_ORIGIN_SIZE]; // one line on where weights from elsewhere came from, or ""
    char identity[CS_IDENTITY_SIZE];   // hexadecimal checksum of parameters and range; set by reading
} cs_model_info;

enum { CS_MODEL_VERSION = 2 };

bool cs_metadata_write(hid_t file, const cs_model_info *info);

// Overwrites `info` with values that are all within their limits, and returns the file's format version, or
// 0. The error does not name the file.
int cs_metadata_read(hid_t file, cs_model_info *info, cs_error *error);

#endif
