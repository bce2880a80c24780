// The folder that synth, import or stage writes samples to. Nothing here is collective.
#ifndef CS_DATA_TOOLS_SAMPLE_FOLDER_H
#define CS_DATA_TOOLS_SAMPLE_FOLDER_H

#include "io/file/claim.h"

// The files that a command is to write. It starts as zeros but for `path`.
typedef struct {
    const char *path; // of --output
    int64_t count;
    char **names;
} cs_sample_folder;

// Takes over `name`.
void cs_sample_folder_add(cs_sample_folder *folder, char *name);
void cs_sample_folder_free(cs_sample_folder *folder);

// Makes the folder, and keeps other jobs from the names.
bool cs_sample_folder_claim(const cs_sample_folder *folder, cs_claims *claims, cs_error *error);

// Warns if it holds other samples too, since they will be read together.
void cs_sample_folder_warn_of_others(const cs_sample_folder *folder);

// What an existing file says of how it was made. Each text is NULL where it says nothing.
typedef struct {
    bool exists;
    char *recipe, *input_folder, *label_origin;
} cs_sample_origin;

cs_sample_origin cs_sample_origin_read(const char *path);
void cs_sample_origin_free(cs_sample_origin *origin);

#endif
