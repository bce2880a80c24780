// Filling the holes of a field, such as those that mountains make in a pressure level.
#ifndef CS_IO_FIELD_FILLING_H
#define CS_IO_FIELD_FILLING_H

#include <stdbool.h>

// What a network sees of a missing value. The list of names follows the enum and ends with NULL.
typedef enum { CS_MISSING_NEAREST, CS_MISSING_MIN } cs_missing_rule;
extern const char *const cs_missing_rule_names[];

// Fills each hole (NaN) of a (height, width) plane from its edge inwards: a point gets the mean of those of
// its four neighbours that are nearer to valid values. False if there are none at all.
bool cs_fill_holes(float *plane, int height, int width, bool wraps);

#endif
