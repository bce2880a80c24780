// What the first sample of joined data is made of.
#ifndef CS_IO_ARCHIVE_DESCRIPTION_H
#define CS_IO_ARCHIVE_DESCRIPTION_H

#include "io/archive/assembly.h"

// Fills the data's `description`, which is to be freed even after a failure.
bool cs_joined_describe(cs_joined_data *data, cs_error *error);
void cs_joined_forget_description(cs_joined_data *data);

#endif
