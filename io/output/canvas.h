// A white sheet to draw on with cairo, which becomes a PNG file. Threads may draw on their own at once.
#ifndef CS_IO_OUTPUT_CANVAS_H
#define CS_IO_OUTPUT_CANVAS_H

#include "io/output/picture.h"

#include <cairo/cairo.h>

// Sizes and places are in units of `zoom` pixels.
cairo_t *cs_canvas_make(int height, int width, double zoom);
// Writes the file, and releases the canvas in any case.
bool cs_canvas_write(cairo_t *canvas, const char *path, const char *description, cs_error *error);

void cs_canvas_colour(cairo_t *canvas, cs_colour colour);
void cs_canvas_font(cairo_t *canvas, double size, bool bold);

// Copies a picture with a palette, pixel for pixel, but for the pixels of index `clear` (-1 for none).
void cs_canvas_paste(cairo_t *canvas, const cs_picture *image, double left, double top, int clear);

// Texts may hold any bytes.
double cs_canvas_text_width(cairo_t *canvas, const char *text);
// `y` is the baseline. An `anchor` of 0 starts the text at `x`, 0.5 centres it there and 1 ends it there.
void cs_canvas_text(cairo_t *canvas, const char *text, double x, double y, double anchor);
// A copy in UTF-8, cut short with an ellipsis if it is wider than `room`. The caller frees it.
char *cs_canvas_fit_text(cairo_t *canvas, const char *text, double room);

#endif
