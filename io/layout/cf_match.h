// Finding the variable, and the level, that a channel's name stands for.
#ifndef CS_IO_LAYOUT_CF_MATCH_H
#define CS_IO_LAYOUT_CF_MATCH_H

#include "io/field/channels.h"
#include "io/format/header.h"

// A variable, and where it has pressure levels, one of them.
typedef struct {
    int variable;
    int level_axis, level_index; // -1 and 0 without a choice of level
    double level;                // hPa
    int mismatch;                // 0 for the very name
    bool lacks_level;            // none was found, but a variable without a level may be it
    bool as_rate;                // it is a sum over time, and the channel is a rate
} cs_cf_match;

// Finds the `assigned` variable, or with NULL, a channel by name, then by alias, then by standard_name.
// `inventory` goes into the message.
// It fails for none, with match->variable at -1, and for several that are equally good.
bool cs_cf_find(const cs_header *file, const char *name, const char *assigned, const char *inventory,
                cs_cf_match *match, cs_error *error);
// Appends the gridded variables, with their units and levels, to a text from cs_format.
void cs_cf_inventory(const cs_header *file, char **text);
// Every channel that could be asked for: CAM5's first, then the other variables but `labels`. The names of
// those that do not fit are appended to `left_out`.
void cs_cf_offer(const cs_header *file, int labels, cs_channels *channels, char **left_out);

#endif
