#include "io/output/validation_pictures.h"

#include "core/base/numeric.h"
#include "core/net/objective.h"

#include <string.h>

const char *const cs_picture_names[CS_PICTURE_KINDS] = {"pred", "label", "combined"};

enum { NAMED_CLASSES = 3, OTHER_RIGHT = NAMED_CLASSES * NAMED_CLASSES, OTHER_WRONG, NO_LABEL };

static const cs_colour COMBINED[] = {
    {0, 0, 0},       {255, 0, 255},   {0, 255, 255},   // background, predicted as each class
    {0, 255, 0},     {128, 128, 128}, {255, 255, 0},   // cyclone
    {255, 0, 0},     {0, 0, 255},     {255, 255, 255}, // river
    {192, 192, 192}, {255, 128, 0},   {48, 48, 48},    // OTHER_RIGHT, OTHER_WRONG, NO_LABEL
};

static uint8_t pixel_of(cs_picture_kind kind, int label, int prediction) {
    if (kind != CS_PICTURE_COMBINED)
        return CS_MIN(100 * (kind == CS_PICTURE_LABEL ? label : prediction), 255);
    if (label == CS_UNLABELLED)
        return NO_LABEL;
    if (label >= NAMED_CLASSES || prediction >= NAMED_CLASSES)
        return label == prediction ? OTHER_RIGHT : OTHER_WRONG;
    return label * NAMED_CLASSES + prediction;
}

cs_picture cs_validation_picture(cs_picture_kind kind, const uint8_t *labels, const uint8_t *predictions,
                                 int height, int width) {
    cs_picture image = cs_picture_make(height, width);
    if (kind == CS_PICTURE_COMBINED) {
        image.colours = CS_COUNT(COMBINED);
        memcpy(image.palette, COMBINED, sizeof COMBINED);
    }
    for (int row = 0; row < height; row++) {
        size_t from = (size_t)row * width, to = (size_t)(height - 1 - row) * width;
        for (int column = 0; column < width; column++)
            image.pixels[to + column] = pixel_of(kind, labels[from + column], predictions[from + column]);
    }
    return image;
}
