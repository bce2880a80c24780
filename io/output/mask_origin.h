// What a mask says of how it was made, and so whether a job may skip or replace it. Nothing here is
// collective.
#ifndef CS_IO_OUTPUT_MASK_ORIGIN_H
#define CS_IO_OUTPUT_MASK_ORIGIN_H

#include "io/output/mask_file.h"

typedef enum {
    CS_MADE_BY_NOTHING, // there is no file, or none that can be opened
    CS_MADE_BY_PREDICT,
    CS_MADE_BY_LABEL,
    CS_MADE_BY_EVENTS,
    CS_MADE_ELSEWHERE,
} cs_mask_maker;

typedef struct {
    cs_mask_maker maker;
    int count;
    char **names, **values; // its global text attributes
} cs_mask_origin;

cs_mask_origin cs_mask_origin_read(const char *path);
void cs_mask_origin_free(cs_mask_origin *origin);

// NULL if it has no such attribute.
const char *cs_mask_origin_get(const cs_mask_origin *origin, const char *name);
// Whether it has all these attributes, which end with {0}, with these values.
bool cs_mask_origin_has(const cs_mask_origin *origin, const cs_attribute *attributes);

// The attribute `input_stamp`, for an input with this cs_identity_key.
typedef struct {
    char text[17];
} cs_input_stamp;
cs_input_stamp cs_input_stamp_of(uint64_t key);

// Fails, with the advice to add --overwrite, if the file at `path` is of another maker, or of an input of the
// same name in another folder.
bool cs_mask_origin_check(const cs_mask_origin *origin, const char *path, cs_mask_maker maker,
                          const char *input_stamp, const char *input_folder, cs_error *error);

// Fails likewise if the mask has steps outside `dates`, which are as cs_dataset_cut_dates gives them.
bool cs_mask_origin_check_dates(const cs_mask_origin *origin, const char *path, const char *dates,
                                cs_error *error);

#endif
