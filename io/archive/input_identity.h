// Knowing a file of samples again. The two files of a pair count as one, so that new labels are a change.
#ifndef CS_IO_ARCHIVE_INPUT_IDENTITY_H
#define CS_IO_ARCHIVE_INPUT_IDENTITY_H

#include "io/archive/entries.h"

// Both retry errors that may pass.
bool cs_identify_input(const char *path, cs_data_identity *identity, cs_error *error);
bool cs_input_is_unchanged(const char *path, const cs_data_identity *known);

#endif
