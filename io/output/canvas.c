#include "io/output/canvas.h"

#include "core/base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

cairo_t *cs_canvas_make(int height, int width, double zoom) {
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)lround(width * zoom), (int)lround(height * zoom));
    cairo_t *canvas = cairo_create(surface);
    cairo_surface_destroy(surface);
    cairo_scale(canvas, zoom, zoom);
    cairo_set_source_rgb(canvas, 1, 1, 1);
    cairo_paint(canvas);
    // A desktop's settings would give coloured fringes, and widths that depend on the zoom.
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_set_font_options(canvas, options);
    cairo_font_options_destroy(options);
    return canvas;
}

static uint32_t *row_of(cairo_surface_t *surface, int y) {
    return (uint32_t *)(cairo_image_surface_get_data(surface) +
                        (size_t)y * cairo_image_surface_get_stride(surface));
}

static cs_picture picture_of(cairo_surface_t *surface) {
    cairo_surface_flush(surface);
    cs_picture image = {cairo_image_surface_get_height(surface), cairo_image_surface_get_width(surface),
                        .colours = CS_TRUE_COLOUR};
    cs_colour *next = cs_resize(NULL, (size_t)image.height * image.width, sizeof *next);
    image.pixels = (uint8_t *)next;
    for (int y = 0; y < image.height; y++) {
        const uint32_t *row = row_of(surface, y);
        for (int x = 0; x < image.width; x++)
            *next++ = cs_colour_of_number(row[x]);
    }
    return image;
}

bool cs_canvas_write(cairo_t *canvas, const char *path, const char *description, cs_error *error) {
    bool ok = cairo_status(canvas) == CAIRO_STATUS_SUCCESS ||
              cs_fail(error, "cannot draw %s: %s; leave out --png", path,
                      cairo_status_to_string(cairo_status(canvas)));
    if (ok) {
        cs_picture image = picture_of(cairo_get_target(canvas));
        image.description = description;
        ok = cs_png_write(&image, path, error);
        cs_picture_free(&image);
    }
    cairo_destroy(canvas);
    return ok;
}

void cs_canvas_colour(cairo_t *canvas, cs_colour colour) {
    cairo_set_source_rgb(canvas, colour.red / 255.0, colour.green / 255.0, colour.blue / 255.0);
}

void cs_canvas_font(cairo_t *canvas, double size, bool bold) {
    cairo_select_font_face(canvas, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                           bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(canvas, size);
}

void cs_canvas_paste(cairo_t *canvas, const cs_picture *image, double left, double top, int clear) {
    if (cairo_status(canvas) != CAIRO_STATUS_SUCCESS)
        return;
    uint32_t numbers[256];
    for (int i = 0; i < 256; i++)
        numbers[i] = image->palette[i].red << 16 | image->palette[i].green << 8 | image->palette[i].blue;
    cairo_surface_t *surface = cairo_get_target(canvas);
    cairo_user_to_device(canvas, &left, &top);
    cairo_surface_flush(surface);
    for (int y = 0; y < image->height; y++) {
        uint32_t *row = row_of(surface, (int)lround(top) + y) + lround(left);
        const uint8_t *from = image->pixels + (size_t)y * image->width;
        for (int x = 0; x < image->width; x++)
            if (from[x] != clear)
                row[x] = numbers[from[x]];
    }
    cairo_surface_mark_dirty(surface);
}

// cairo draws nothing more once it has met a text that is not UTF-8 by its own strict rules. It judges a
// font's name by the same, and that spoils no canvas.
static bool is_accepted(const char *text) {
    cairo_font_face_t *face =
        cairo_toy_font_face_create(text, CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    const bool accepted = cairo_font_face_status(face) == CAIRO_STATUS_SUCCESS;
    cairo_font_face_destroy(face);
    return accepted;
}

static char *drawable(const char *text) {
    char *copy = cs_copy_text(text);
    const bool valid = is_accepted(text);
    for (unsigned char *letter = (unsigned char *)copy; *letter; letter++)
        if (*letter < ' ' || (*letter > '~' && !valid))
            *letter = '?';
    return copy;
}

double cs_canvas_text_width(cairo_t *canvas, const char *text) {
    char *shown = drawable(text);
    cairo_text_extents_t extents;
    cairo_text_extents(canvas, shown, &extents);
    free(shown);
    return extents.x_advance;
}

void cs_canvas_text(cairo_t *canvas, const char *text, double x, double y, double anchor) {
    char *shown = drawable(text);
    cairo_move_to(canvas, x - anchor * cs_canvas_text_width(canvas, shown), y);
    cairo_show_text(canvas, shown);
    cairo_new_path(canvas);
    free(shown);
}

char *cs_canvas_fit_text(cairo_t *canvas, const char *text, double room) {
    char *whole = drawable(text), *fitted = cs_copy_text(whole);
    for (int kept = (int)strlen(whole) - 1; kept >= 0 && cs_canvas_text_width(canvas, fitted) > room;
         kept--) {
        if ((whole[kept] & 0xC0) == 0x80)
            continue; // within a character
        free(fitted);
        fitted = cs_format("%.*s…", kept, whole);
    }
    free(whole);
    return fitted;
}
