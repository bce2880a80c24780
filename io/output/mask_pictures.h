// The pictures that lie beside a mask in `folder`, one for each step of its input. Nothing here is
// collective.
#ifndef CS_IO_OUTPUT_MASK_PICTURES_H
#define CS_IO_OUTPUT_MASK_PICTURES_H

#include "io/archive/entries.h"
#include "io/output/mask_origin.h"

// X.png, or X.00000.png and so on. The caller frees it.
char *cs_mask_picture_path(const char *folder, const cs_data_file *input, int step);

// Whether the mask says that it was made with pictures, and they are all there. Pictures that merely exist
// may be an earlier mask's.
bool cs_mask_pictures_finished(const char *folder, const cs_data_file *input, const cs_mask_origin *mask);

// Fails, with the advice to add --overwrite, if one of their names is that of a file that climseg did not
// draw.
bool cs_mask_pictures_check(const char *folder, const cs_data_file *input, const cs_mask_origin *mask,
                            cs_error *error);

// Removes those that climseg drew.
void cs_mask_pictures_remove(const char *folder, const cs_data_file *input, const char *mask_path);

#endif
