// Finding a file's labels, and the classes that their values stand for.
#ifndef CS_IO_LAYOUT_CF_LABELS_H
#define CS_IO_LAYOUT_CF_LABELS_H

#include "io/layout/contents.h"

// Whether the text of --labels is "VARIABLE" or "VARIABLE=CLASS". Fails as wrong usage.
bool cs_check_labels_option(const char *option, cs_error *error);

// The variable that `option` names, or with NULL, LABELS; or -1.
int cs_cf_find_labels(const cs_header *file, const char *option);

// From its flag_meanings, or else from the class in `option`. All zeros if the values are the classes.
bool cs_cf_label_codes(const cs_header *file, int variable, const char *option, cs_label_codes *codes,
                       cs_error *error);

#endif
