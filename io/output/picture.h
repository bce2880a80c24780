// Pictures in memory, and as PNG.
#ifndef CS_IO_OUTPUT_PICTURE_H
#define CS_IO_OUTPUT_PICTURE_H

#include "core/base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint8_t red, green, blue;
} cs_colour;

// From 0xRRGGBB.
static inline cs_colour cs_colour_of_number(uint32_t number) {
    return (cs_colour){number >> 16 & 255, number >> 8 & 255, number & 255};
}

enum { CS_TRUE_COLOUR = -1 };

// A pixel is an index into the palette, a grey level where `colours` is 0, or a whole cs_colour where that is
// CS_TRUE_COLOUR.
typedef struct {
    int height, width;
    uint8_t *pixels; // (height, width), top row first
    int colours;
    cs_colour palette[256];
    const char *description; // for its file: borrowed UTF-8, or NULL
} cs_picture;

// A grey picture, all black.
cs_picture cs_picture_make(int height, int width);
void cs_picture_free(cs_picture *image);

// Encodes into memory that the caller frees.
bool cs_png_encode(const cs_picture *image, uint8_t **png, size_t *bytes, cs_error *error);

// What a picture file has near its start.
#define CS_PNG_MARKER "climseg"

// Encodes and writes; the file appears whole or not at all.
bool cs_png_write(const cs_picture *image, const char *path, cs_error *error);

#endif
