#include "io/output/map_picture.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/geo/sphere.h"
#include "core/networks/network.h"
#include "io/output/canvas.h"
#include "io/output/chart.h"
#include "io/output/classes.h"
#include "io/output/degrees.h"
#include "io/output/shading.h"

#include <stdio.h>
#include <stdlib.h>

// In the canvas's units. The map's place and size are even, so they are whole pixels at every zoom.
enum { MAP_WIDTH = 960, MAP_HEIGHT = 540, LEAST_WIDTH = 120, LEAST_HEIGHT = 60, LEAST_TEXT_WIDTH = 600 };
enum { LEFT = 72, TOP = 44, BELOW = 34, MARGIN = 12, TICK = 5, GAP = 20 };
enum { BAR_WIDTH = 14, LEAST_BAR_HEIGHT = 240, BAR_ROOM = 112, LEGEND_ROW = 26, SWATCH = 22 };
enum { TITLE_SIZE = 19, TEXT_SIZE = 15, TICK_SIZE = 13 };
static const double MOST_ZOOM = 4;
static const cs_colour INK = {33, 41, 49}, FAINT_INK = {96, 108, 120}, COAST = {40, 46, 52};

typedef struct {
    const char *text;
    int class_id; // or one of the following
    double x;
    int row;
} legend_entry;
enum { NO_SWATCH = -1, MISSING_SWATCH = -2 };

typedef struct {
    const cs_map_picture *content;
    cairo_t *canvas;
    cs_extent extent;
    cs_shade_range range;
    int width, height; // of the map
    int bar_height, sheet_width;
    double zoom;
    legend_entry legend[CS_MAX_CLASSES + 2];
    int entries;
} drawing;

static double x_of(const drawing *self, double lon) {
    return LEFT + self->width * (lon - self->extent.west) / (self->extent.east - self->extent.west);
}

static double y_of(const drawing *self, double lat) {
    return TOP + self->height * (self->extent.north - lat) / (self->extent.north - self->extent.south);
}

static void choose_sizes(drawing *self) {
    const cs_extent *extent = &self->extent;
    const cs_grid *grid = self->content->grid;
    // Shapes are true at the middle latitude.
    const double narrowing = fmax(cos((extent->north + extent->south) / 2 * CS_RADIANS), 0.3);
    const double across = (extent->east - extent->west) * narrowing, up = extent->north - extent->south;
    const double scale = fmin(MAP_WIDTH / across, MAP_HEIGHT / up);
    self->width = 2 * (int)lround(fmax(across * scale, LEAST_WIDTH) / 2);
    self->height = 2 * (int)lround(fmax(up * scale, LEAST_HEIGHT) / 2);
    self->bar_height = CS_MAX(self->height, LEAST_BAR_HEIGHT);
    self->sheet_width = LEFT + CS_MAX(self->width + BAR_ROOM, LEAST_TEXT_WIDTH);
    // At least a pixel a grid point, and two where that is cheap.
    const double points = fmax((double)grid->width / self->width, (double)grid->height / self->height);
    self->zoom = points <= 0.5 ? 1 : fmin(fmax(ceil(2 * points) / 2, 1.5), MOST_ZOOM);
}

static bool has_missing_values(const cs_map_picture *content) {
    for (size_t i = 0; i < (size_t)content->grid->height * content->grid->width; i++)
        if (!isfinite(content->field[i]))
            return true;
    return false;
}

static double legend_room(const drawing *self) {
    return self->sheet_width - LEFT - MARGIN;
}

// The sheet's height depends on this, so the texts are measured on another canvas.
static void lay_out_legend(drawing *self, const char *heading) {
    self->legend[self->entries++] = (legend_entry){.text = heading, .class_id = NO_SWATCH};
    for (int class_id = 1; class_id < CS_MAX_CLASSES; class_id++)
        if (self->content->sought >> class_id & 1)
            self->legend[self->entries++] =
                (legend_entry){.text = cs_class_title(class_id), .class_id = class_id};
    if (has_missing_values(self->content))
        self->legend[self->entries++] = (legend_entry){.text = "No data", .class_id = MISSING_SWATCH};
    cairo_t *ruler = cs_canvas_make(1, 1, self->zoom);
    cs_canvas_font(ruler, TEXT_SIZE, false);
    double x = 0;
    for (int i = 0, row = 0; i < self->entries; i++) {
        const double width = (i ? SWATCH + 8 : 0) + cs_canvas_text_width(ruler, self->legend[i].text);
        if (i && x + width > legend_room(self)) {
            x = 0;
            row++;
        }
        self->legend[i].x = LEFT + x;
        self->legend[i].row = row;
        x += 2 * ceil((width + GAP) / 2);
    }
    cairo_destroy(ruler);
}

static int legend_top(const drawing *self, int row) {
    return TOP + CS_MAX(self->height + BELOW, self->bar_height + MARGIN) + row * LEGEND_ROW;
}

static void draw_legend(const drawing *self) {
    cs_canvas_font(self->canvas, TEXT_SIZE, false);
    for (const legend_entry *entry = self->legend; entry < self->legend + self->entries; entry++) {
        const double top = legend_top(self, entry->row);
        if (entry->class_id != NO_SWATCH) {
            const bool missing = entry->class_id == MISSING_SWATCH;
            cs_canvas_colour(self->canvas, missing ? CS_MISSING_COLOUR : cs_colour_of_class(entry->class_id));
            cairo_rectangle(self->canvas, entry->x + 1, top + 5, SWATCH - 2, 12);
            cairo_set_line_width(self->canvas, 2.5);
            if (missing)
                cairo_fill_preserve(self->canvas);
            cairo_stroke(self->canvas);
        }
        char *text = cs_canvas_fit_text(self->canvas, entry->text, legend_room(self));
        cs_canvas_colour(self->canvas, INK);
        cs_canvas_text(self->canvas, text, entry->x + (entry->class_id == NO_SWATCH ? 0 : SWATCH + 8),
                       top + 16, 0);
        free(text);
    }
}

static void trace_coast(const drawing *self, double turn) {
    const cs_coast *coast = self->content->coast;
    double lon = 0; // goes on across the seam
    bool down = false;
    for (size_t i = 0; i < coast->count; i++) {
        const cs_coast_point point = coast->points[i];
        const double from = lon;
        lon = point.starts_line ? cs_extent_longitude(&self->extent, point.lon) + turn
                                : from + remainder(point.lon - from, 360);
        const double from_lat = point.starts_line ? point.lat : coast->points[i - 1].lat;
        // Polygons are closed along the date line and the pole, where there is no coast.
        const bool cut = (fabsf(point.lon) > 179.99F && fabs(lon - from) < 0.01) || point.lat < -89.9;
        const bool visible = !point.starts_line && !cut && fmax(from, lon) >= self->extent.west &&
                             fmin(from, lon) <= self->extent.east &&
                             fmax(from_lat, point.lat) >= self->extent.south &&
                             fmin(from_lat, point.lat) <= self->extent.north;
        if (visible && !down)
            cairo_move_to(self->canvas, x_of(self, from), y_of(self, from_lat));
        if (visible)
            cairo_line_to(self->canvas, x_of(self, lon), y_of(self, point.lat));
        down = visible;
    }
}

static void draw_coast(const drawing *self) {
    cairo_save(self->canvas);
    cairo_rectangle(self->canvas, LEFT, TOP, self->width, self->height);
    cairo_clip(self->canvas);
    for (int turns = -1; turns <= 1; turns++)
        trace_coast(self, 360.0 * turns);
    cs_canvas_colour(self->canvas, COAST);
    cairo_set_line_width(self->canvas, 0.65);
    cairo_set_line_join(self->canvas, CAIRO_LINE_JOIN_BEVEL);
    cairo_stroke(self->canvas);
    cairo_restore(self->canvas);
}

static void draw_map(const drawing *self) {
    const cs_map_picture *content = self->content;
    const int height = (int)lround(self->height * self->zoom), width = (int)lround(self->width * self->zoom);
    cs_picture image = cs_shade_field(content->grid, content->field, self->range, height, width);
    cs_canvas_paste(self->canvas, &image, LEFT, TOP, -1);
    cs_picture_free(&image);
    draw_coast(self);
    image = cs_outline_classes(content->grid, content->mask, height, width, (int)lround(2 * self->zoom));
    cs_canvas_paste(self->canvas, &image, LEFT, TOP, CS_NO_OUTLINE);
    cs_picture_free(&image);
}

static void draw_line(cairo_t *canvas, double x, double y, double right, double down) {
    cairo_move_to(canvas, x, y);
    cairo_rel_line_to(canvas, right, down);
    cairo_stroke(canvas);
}

static void begin_scale(cairo_t *canvas, double left, double width, double height) {
    cs_canvas_colour(canvas, INK);
    cs_canvas_font(canvas, TICK_SIZE, false);
    cairo_set_line_width(canvas, 1);
    cairo_rectangle(canvas, left - 0.5, TOP - 0.5, width + 1, height + 1);
    cairo_stroke(canvas);
}

static void draw_axes(const drawing *self) {
    const cs_extent *extent = &self->extent;
    char text[CS_DEGREES_TEXT];
    begin_scale(self->canvas, LEFT, self->width, self->height);
    double step = cs_degree_step(extent->north - extent->south, fmin(self->height / 28.0, 8));
    for (int64_t tick = (int64_t)ceil(fmax(extent->south, -90) / step);
         tick * step <= fmin(extent->north, 90); tick++) {
        const double y = y_of(self, tick * step);
        draw_line(self->canvas, LEFT, floor(y) + 0.5, -TICK, 0);
        cs_canvas_text(self->canvas, cs_latitude_text(tick * step, text), LEFT - TICK - 3, y + 5, 1);
    }
    step = cs_degree_step(extent->east - extent->west, fmin(self->width / 70.0, 8));
    for (int64_t tick = (int64_t)ceil(extent->west / step); tick * step <= extent->east; tick++) {
        const double x = x_of(self, tick * step);
        draw_line(self->canvas, floor(x) + 0.5, TOP + self->height, 0, TICK);
        cs_canvas_text(self->canvas, cs_longitude_text(tick * step, text), x, TOP + self->height + 20, 0.5);
    }
}

static void draw_colour_bar(const drawing *self) {
    cairo_t *canvas = self->canvas;
    const double left = LEFT + self->width + 14, right = left + BAR_WIDTH, height = self->bar_height;
    for (int shade = 0; shade < CS_SHADES; shade++) {
        cs_canvas_colour(canvas, cs_shade_colour((cs_shade_range){0}, shade));
        cairo_rectangle(canvas, left, TOP, BAR_WIDTH, height * (CS_SHADES - shade) / CS_SHADES);
        cairo_fill(canvas);
    }
    begin_scale(canvas, left, BAR_WIDTH, height);
    const double span = self->range.high - self->range.low, step = cs_round_step(span / 9);
    double widest = 0;
    for (int64_t tick = (int64_t)ceil(self->range.low / step - 1e-6);
         tick * step <= self->range.high + step / 1e6; tick++) {
        char text[32];
        snprintf(text, sizeof text, "%g", tick * step);
        const double y = TOP + height * (self->range.high - tick * step) / span;
        draw_line(canvas, right, floor(y) + 0.5, TICK, 0);
        cs_canvas_text(canvas, text, right + TICK + 3, y + 5, 0);
        widest = fmax(widest, cs_canvas_text_width(canvas, text));
    }
    cairo_save(canvas);
    cs_canvas_font(canvas, TEXT_SIZE, false);
    char *label = cs_canvas_fit_text(canvas, self->content->field_label, height + TOP);
    cairo_translate(canvas, fmin(right + TICK + widest + 24, self->sheet_width - 5), TOP + height / 2);
    cairo_rotate(canvas, -M_PI / 2);
    cs_canvas_text(canvas, label, 0, 0, 0.5);
    cairo_restore(canvas);
    free(label);
}

static char *title_of(cs_time time) {
    if (!time.calendar)
        return cs_copy_text("Time unknown");
    const cs_date date = cs_time_date(time);
    char *title =
        cs_format("%04d-%02d-%02d %02d:%02d", date.year, date.month, date.day, date.hour, date.minute);
    if (date.second)
        cs_append(&title, ":%02d", date.second);
    if (time.calendar == CS_CALENDAR_STANDARD || time.calendar == CS_CALENDAR_PROLEPTIC)
        cs_append(&title, " UTC");
    else
        cs_append(&title, " (%s)", cs_calendar_name(time.calendar));
    return title;
}

static void draw_title(const drawing *self, const char *title) {
    cs_canvas_colour(self->canvas, INK);
    cs_canvas_font(self->canvas, TITLE_SIZE, true);
    cs_canvas_text(self->canvas, title, LEFT, TOP - 14, 0);
    const double start = LEFT + cs_canvas_text_width(self->canvas, title) + GAP;
    cs_canvas_colour(self->canvas, FAINT_INK);
    cs_canvas_font(self->canvas, TEXT_SIZE, false);
    char *name = cs_canvas_fit_text(self->canvas, self->content->sample, self->sheet_width - MARGIN - start);
    cs_canvas_text(self->canvas, name, start, TOP - 14, 0);
    free(name);
}

// The picture's words, for those who cannot see it.
static char *describe(const drawing *self, const char *title) {
    char *words = cs_format("%s. %s, %g to %g. %s", title, self->content->field_label, self->range.low,
                            self->range.high, self->legend[0].text);
    for (int i = 1; i < self->entries; i++)
        cs_append(&words, "%s %s", i > 1 ? "," : "", self->legend[i].text);
    char *valid = cs_canvas_fit_text(self->canvas, words, INFINITY);
    free(words);
    return valid;
}

bool cs_map_picture_write(const cs_map_picture *content, const char *path, cs_error *error) {
    const cs_grid *grid = content->grid;
    drawing self = {.content = content,
                    .extent = cs_grid_extent(grid),
                    .range = cs_shade_range_of(content->field, (size_t)grid->height * grid->width)};
    char *title = title_of(content->time), *heading = cs_format("%s:", content->maker);
    choose_sizes(&self);
    lay_out_legend(&self, heading);
    self.canvas = cs_canvas_make(legend_top(&self, self.legend[self.entries - 1].row + 1) + MARGIN / 2,
                                 self.sheet_width, self.zoom);
    draw_title(&self, title);
    draw_map(&self);
    draw_axes(&self);
    draw_colour_bar(&self);
    draw_legend(&self);
    char *description = describe(&self, title);
    const bool ok = cs_canvas_write(self.canvas, path, description, error);
    free(description);
    free(heading);
    free(title);
    return ok;
}
