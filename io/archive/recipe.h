// How the channels follow from what an archive stores.
#ifndef CS_IO_ARCHIVE_RECIPE_H
#define CS_IO_ARCHIVE_RECIPE_H

#include "io/archive/archive.h"

typedef enum {
    CS_NOT_FOUND,
    CS_FROM_GRID,
    CS_STORED,
    CS_INTEGRATED, // over the columns
    CS_AS_LENGTH,  // of (IVTX, IVTY)
} cs_derivation;

enum { CS_NOT_HELD = -1 };

// Indices into `fields`, or -1.
typedef struct {
    int vapour, transport[2], length;   // TMQ, IVTX, IVTY and IVT
    int humidity, winds[2];             // columns
    int surface_pressure, log_pressure; // at most one of them
} cs_integration;

typedef struct {
    cs_channels fields; // the channels, and after them what else they need
    int channel_count;
    cs_derivation derivations[CS_MAX_CHANNELS];
    int other_components[CS_MAX_CHANNELS]; // of those that may have to be turned; else -1
    cs_integration integration;
    bool derives;        // some field is not simply stored, or is turned
    int16_t *mismatches; // (kinds, fields) as in cs_source_channel, or CS_NOT_HELD; released with free()
} cs_recipe;

// Opens one file of each kind. With `optional`, a channel that follows from nothing is no error. Collective
// over the archive's world.
bool cs_recipe_make(cs_recipe *recipe, const cs_data_archive *archive, const cs_channels *channels,
                    bool optional, cs_error *error);

static inline int cs_recipe_mismatch(const cs_recipe *recipe, int kind, int field) {
    return recipe->mismatches[(int64_t)kind * recipe->fields.count + field];
}

#endif
