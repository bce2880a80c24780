// Matching names as people type them: whatever their letter case and their - or _.
#ifndef CS_CORE_BASE_NAMES_H
#define CS_CORE_BASE_NAMES_H

#include "core/base/error.h"

bool cs_same_name(const char *a, const char *b);
// The index of `text` in NULL-terminated `choices`. The usage error names --`option` and lists the choices.
bool cs_parse_choice(const char *option, const char *text, const char *const *choices, int *index,
                     cs_error *error);
// The one of `count` names that `text` most likely misspells, or NULL.
const char *cs_closest_name(const char *text, const char *const *names, int count);
// "a, b or c", which the caller frees.
char *cs_join_choices(const char *const *choices);

#endif
