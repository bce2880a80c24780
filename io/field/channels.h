// The input channels that a user or a model asks for.
#ifndef CS_IO_FIELD_CHANNELS_H
#define CS_IO_FIELD_CHANNELS_H

#include "core/base/error.h"
#include "io/field/vocabulary.h"

enum { CS_MAX_CHANNELS = 256, CS_CAM5_CHANNELS = 16 };

// A name is a CAM5 field ("TMQ"), any variable ("tcwv"), one at a pressure in hPa ("u@850"), the position
// of an unnamed HDF5 channel from 16 up, or "latitude" or "abs_latitude", which come from the grid.
typedef struct {
    int count;
    char names[CS_MAX_CHANNELS][CS_CHANNEL_NAME_SIZE];
} cs_channels;

// A model from elsewhere may know only their number.
static inline bool cs_channels_are_named(const cs_channels *channels) {
    return channels->names[0][0];
}

// Appends a channel as a user typed it; the indices 0..15 become CAM5 names, and "U850=u" adds U850.
// Fails as wrong usage.
bool cs_channels_add(cs_channels *channels, const char *text, cs_error *error);
// Overwrites `channels` with these CAM5 indices.
void cs_channels_from_indices(cs_channels *channels, const int *indices, int count);

// What a user typed for --channels. Those like "U850=u" say which variable a channel is.
typedef struct {
    int count;
    const char *const *texts;
} cs_assignments;

// NULL if the channel has none.
const char *cs_assigned_variable(const cs_assignments *assignments, const char *name);

// The index of the same name, or else of the same quantity; or -1.
int cs_channels_find(const cs_channels *channels, const char *name);
// For each of `ours`, the index among `theirs` of the same name or quantity, or -1. Two lists of one length
// with nothing in common are matched by position.
void cs_channels_match(const cs_channels *ours, const cs_channels *theirs, int matches[CS_MAX_CHANNELS]);

const char *cs_cam5_name(int index);
// The index of a CAM5 name in any letter case, or -1.
int cs_cam5_index(const char *name);

// Whether a north-south mirror changes its sign: meridional winds and transports, and "latitude".
bool cs_channel_flips_sign(const char *name);

#endif
