// The three pictures that training makes of a validation sample.
#ifndef CS_IO_OUTPUT_VALIDATION_PICTURES_H
#define CS_IO_OUTPUT_VALIDATION_PICTURES_H

#include "io/output/picture.h"

typedef enum { CS_PICTURE_PRED, CS_PICTURE_LABEL, CS_PICTURE_COMBINED, CS_PICTURE_KINDS } cs_picture_kind;

// "pred", "label", "combined", as in the files' names.
extern const char *const cs_picture_names[CS_PICTURE_KINDS];

// Draws north up from `labels` and `predictions`, both (height, width) from south to north. Grey is class x
// 100, or 255 for higher classes and unlabelled pixels. Release the picture with cs_picture_free.
cs_picture cs_validation_picture(cs_picture_kind kind, const uint8_t *labels, const uint8_t *predictions,
                                 int height, int width);

#endif
