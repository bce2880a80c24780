// What the centres call each quantity, and how its units convert to CAM5's.
#ifndef CS_IO_FIELD_VOCABULARY_H
#define CS_IO_FIELD_VOCABULARY_H

#include <stdbool.h>

enum { CS_CHANNEL_NAME_SIZE = 64 };

#define CS_GRAVITY 9.80665 // m/s2

// "Q@*" stands for the humidity on all its levels. Only the reader itself asks for such a column.
#define CS_ALL_LEVELS "@*"
bool cs_channel_is_column(const char *name);

typedef struct {
    const char *name, *units;
    const char *aliases, *standard_names; // parted by spaces
    bool on_levels;                       // it names a field only together with a pressure
    bool meridional;
} cs_quantity;

// A channel's name taken apart: "U850", "ua850" and "u@850" all mean the eastward wind at 850 hPa.
typedef struct {
    char variable[CS_CHANNEL_NAME_SIZE]; // the text before any @
    bool explicit_level;                 // it had an @
    double level;                        // hPa; 0 for none
    const cs_quantity *quantity;         // NULL if it is not a known one
} cs_meaning;

cs_meaning cs_meaning_of(const char *name);
// Whether both are one known quantity at one level.
bool cs_same_meaning(const cs_meaning *a, const cs_meaning *b);
// For a component of a wind or transport, the name of the other one. False for anything else.
bool cs_other_component(const char *name, char other[CS_CHANNEL_NAME_SIZE]);
// Whether it is "latitude" or "abs_latitude".
bool cs_channel_from_grid(const char *name);
// The units that the reader gives a channel of this name; "" if it is not a known one.
const char *cs_units_of(const char *name);

// Whether `word` is in a list parted by spaces, in any letter case.
bool cs_word_in_list(const char *word, const char *list);

typedef struct {
    const char *units; // of value * scale + offset
    double scale, offset;
} cs_conversion;

// From `units` to `wanted`, or with "" to the usual units of their kind. False if no such rule is known.
bool cs_find_conversion(const char *units, const char *wanted, cs_conversion *conversion);

#endif
