#include "io/output/map.h"

#include "core/base/base64.h"
#include "core/base/numeric.h"
#include "core/base/text_stream.h"
#include "io/output/chart.h"
#include "io/output/classes.h"
#include "io/output/degrees.h"
#include "io/output/text.h"

#include <math.h>
#include <stdlib.h>

enum { LEFT = 50, RIGHT = 90, TOP = 8, MAP_WIDTH = 900, MAP_HEIGHT = 520, BELOW = 26 };
// Finer grids are sampled, which bounds a page's size.
enum { FIELD_POINTS = 1152, OUTLINE_POINTS = 720 };

static double map_width(const cs_geo_map *map) {
    return (map->extent.east - map->extent.west) * map->scale;
}

static double map_height(const cs_geo_map *map) {
    return (map->extent.north - map->extent.south) * map->scale;
}

static double x_of(const cs_geo_map *map, double lon) {
    return (lon - map->extent.west) * map->scale;
}

static double y_of(const cs_geo_map *map, double lat) {
    return (map->extent.north - lat) * map->scale;
}

static cs_geo_map begin(FILE *out, const cs_grid *grid, double size) {
    cs_geo_map map = {.out = out, .grid = grid, .extent = cs_grid_extent(grid)};
    map.size = size;
    map.scale = size * fmin(MAP_WIDTH / (map.extent.east - map.extent.west),
                            MAP_HEIGHT / (map.extent.north - map.extent.south));
    fprintf(out,
            "<svg class='map' role='img' viewBox='0 0 %d %.0f'>\n"
            "<svg x='%d' y='%d' width='%.1f' height='%.1f' fill='none' stroke-linejoin='round'>\n",
            LEFT + (int)(size * MAP_WIDTH) + RIGHT, TOP + map_height(&map) + BELOW, LEFT, TOP,
            map_width(&map), map_height(&map));
    return map;
}

cs_geo_map cs_geo_map_begin(FILE *out, const cs_grid *grid) {
    return begin(out, grid, 1);
}

cs_geo_map cs_geo_map_begin_small(FILE *out, const cs_grid *grid) {
    return begin(out, grid, 0.45);
}

static void write_axes(const cs_geo_map *map) {
    const cs_extent *extent = &map->extent;
    char text[CS_DEGREES_TEXT];
    double step = cs_degree_step(extent->north - extent->south, 7);
    for (int64_t tick = (int64_t)ceil(extent->south / step); tick * step <= extent->north; tick++) {
        double y = TOP + y_of(map, tick * step);
        fprintf(map->out, "<path d='M%d %.1fh-4' stroke='#46535f'/><text x='%d' y='%.1f' text-anchor='end'>",
                LEFT, y, LEFT - 7, y + 4);
        fprintf(map->out, "%s</text>\n", cs_latitude_text(tick * step, text));
    }
    step = cs_degree_step(extent->east - extent->west, 7);
    for (int64_t tick = (int64_t)ceil(extent->west / step); tick * step <= extent->east; tick++) {
        double x = LEFT + x_of(map, tick * step), y = TOP + map_height(map);
        fprintf(map->out,
                "<path d='M%.1f %.1fv4' stroke='#46535f'/><text x='%.1f' y='%.1f' text-anchor='middle'>", x,
                y, x, y + 18);
        fprintf(map->out, "%s</text>\n", cs_longitude_text(tick * step, text));
    }
}

static void write_colour_bar(const cs_geo_map *map) {
    double x = LEFT + map_width(map) + 12, height = map_height(map), band = height / CS_SHADES;
    for (int shade = 0; shade < CS_SHADES; shade++) {
        cs_colour colour = cs_shade_colour(map->range, shade);
        fprintf(map->out, "<path d='M%.1f %.1fh12V%dh-12' fill='#%02x%02x%02x'/>", x,
                TOP + height - shade * band, TOP, colour.red, colour.green, colour.blue);
    }
    fprintf(map->out, "\n<path d='M%.1f %dh12v%.1fh-12z' fill='none' stroke='#8995a1'/>\n", x, TOP, height);
    double span = map->range.high - map->range.low, step = cs_round_step(span / 8);
    for (int64_t tick = (int64_t)ceil(map->range.low / step); tick * step <= map->range.high + step / 1e6;
         tick++)
        fprintf(map->out, "<text x='%.1f' y='%.1f'>%g</text>\n", x + 16,
                TOP + 4 + height * (map->range.high - tick * step) / span, tick * step);
    fprintf(map->out, "<text transform='translate(%.1f %.1f) rotate(-90)' text-anchor='middle'>", x + 70,
            TOP + height / 2);
    cs_write_html_text(map->out, map->field_label);
    fputs("</text>\n", map->out);
}

void cs_geo_map_end(const cs_geo_map *map) {
    fprintf(map->out, "</svg>\n<path d='M%d %dh%.1fv%.1fH%dz' fill='none' stroke='#46535f'/>\n", LEFT, TOP,
            map_width(map), map_height(map), LEFT);
    write_axes(map);
    if (map->field_label)
        write_colour_bar(map);
    fputs("</svg>\n", map->out);
}

bool cs_geo_map_field(cs_geo_map *map, const float *values, cs_shade_range range, const char *label,
                      cs_error *error) {
    const int points = (int)(map->size * FIELD_POINTS);
    cs_picture image = cs_shade_field(map->grid, values, range, CS_MIN(map->grid->height, points),
                                      CS_MIN(map->grid->width, points));
    uint8_t *png;
    size_t bytes;
    bool ok = cs_png_encode(&image, &png, &bytes, error);
    cs_picture_free(&image);
    if (!ok)
        return false;
    fprintf(map->out,
            "<image width='%.1f' height='%.1f' preserveAspectRatio='none' href='data:image/png;base64,",
            map_width(map), map_height(map));
    cs_write_base64(map->out, png, bytes);
    fputs("'/>\n", map->out);
    free(png);
    map->range = range;
    map->field_label = label;
    return true;
}

typedef struct {
    double lat, lon; // where it is
    bool down;       // whether the path ends there
} pen;

static void write_segment(const cs_geo_map *map, double lat_a, double lon_a, double lat_b, double lon_b,
                          bool *continues) {
    const cs_extent *extent = &map->extent;
    bool visible = fmax(lat_a, lat_b) >= extent->south && fmin(lat_a, lat_b) <= extent->north &&
                   fmax(lon_a, lon_b) >= extent->west && fmin(lon_a, lon_b) <= extent->east;
    if (visible && !*continues)
        fprintf(map->out, "M%.1f %.1f", x_of(map, lon_a), y_of(map, lat_a));
    if (visible)
        fprintf(map->out, " %.1f %.1f", x_of(map, lon_b), y_of(map, lat_b));
    *continues = visible;
}

// A line that leaves the map on one side is drawn again where it enters on the other.
static void line_to(const cs_geo_map *map, pen *at, double lat, double lon, bool starts_line) {
    lon = cs_extent_longitude(&map->extent, lon);
    double east = remainder(lon - at->lon, 360);
    if (!starts_line && fabs(lon - at->lon) > 180) {
        write_segment(map, at->lat, at->lon, lat, at->lon + east, &at->down);
        at->down = false;
    }
    if (starts_line)
        at->down = false;
    else
        write_segment(map, at->lat, lon - east, lat, lon, &at->down);
    at->lat = lat;
    at->lon = lon;
}

void cs_geo_map_coast(const cs_geo_map *map, const cs_coast *coast) {
    if (!coast->count)
        return;
    fputs("<path class='coast' stroke='#39434d' stroke-width='.55' stroke-opacity='.75' d='", map->out);
    pen at = {0};
    for (size_t i = 0; i < coast->count; i++) {
        cs_coast_point point = coast->points[i];
        bool ends_line = i + 1 == coast->count || coast->points[i + 1].starts_line;
        double degrees = fabs(point.lat - at.lat) + fabs(remainder(point.lon - at.lon, 360));
        if (point.starts_line || ends_line || degrees * map->scale > 1.5)
            line_to(map, &at, point.lat, point.lon, point.starts_line);
    }
    fputs("'/>\n", map->out);
}

void cs_geo_map_track(const cs_geo_map *map, const double *lat, const double *lon, size_t count,
                      const char *colour) {
    fprintf(map->out, "<path class='track' stroke='%s' stroke-width='1.6' stroke-opacity='.75' d='", colour);
    pen at = {0};
    for (size_t i = 0; i < count; i++)
        line_to(map, &at, lat[i], lon[i], i == 0);
    fputs("'/>\n", map->out);
}

void cs_geo_map_dot(const cs_geo_map *map, double lat, double lon, const char *colour) {
    fprintf(map->out, "<circle cx='%.1f' cy='%.1f' r='3.2' fill='%s' stroke='#fff' stroke-width='.8'/>",
            x_of(map, cs_extent_longitude(&map->extent, lon)), y_of(map, lat), colour);
}

// Pixels of a picture with an empty border. Bit `side` marks a side that has been traced.
enum { INSIDE = 16 };

// Follows the boundary clockwise from one side of a pixel, through the sides' midpoints, in half pixels.
static void trace(FILE *out, uint8_t *cells, int stride, int x, int y, int side) {
    static const int OUT_X[] = {0, 1, 0, -1}, OUT_Y[] = {-1, 0, 1, 0};
    int last_x = 2 * x - 1 + OUT_X[side], last_y = 2 * y - 1 + OUT_Y[side], run_x = 0, run_y = 0;
    fprintf(out, "M%d %dl", last_x, last_y);
    while (!(cells[y * stride + x] & 1 << side)) {
        cells[y * stride + x] |= 1 << side;
        int along = (side + 1) % 4, ahead_x = x + OUT_X[along], ahead_y = y + OUT_Y[along];
        if (cells[(ahead_y + OUT_Y[side]) * stride + ahead_x + OUT_X[side]] & INSIDE) {
            x = ahead_x + OUT_X[side];
            y = ahead_y + OUT_Y[side];
            side = (side + 3) % 4;
        } else if (cells[ahead_y * stride + ahead_x] & INSIDE) {
            x = ahead_x;
            y = ahead_y;
        } else {
            side = along;
        }
        int step_x = 2 * x - 1 + OUT_X[side] - last_x, step_y = 2 * y - 1 + OUT_Y[side] - last_y;
        if (step_x * run_y != step_y * run_x) {
            fprintf(out, " %d %d", run_x, run_y);
            run_x = run_y = 0;
        }
        run_x += step_x;
        run_y += step_y;
        last_x += step_x;
        last_y += step_y;
    }
    fputc('z', out);
}

static char *outline_path(const cs_grid *grid, const uint8_t *mask, int class_id, int height, int width) {
    int *rows, *columns, stride = width + 2;
    cs_grid_even_points(grid, height, width, &rows, &columns);
    uint8_t *cells = cs_alloc(height + 2, stride);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            if (mask[(size_t)rows[y] * grid->width + columns[x]] == class_id)
                cells[(y + 1) * stride + x + 1] = INSIDE;
    cs_text_stream path;
    FILE *out = cs_text_stream_open(&path);
    for (int y = 1; y <= height; y++)
        for (int x = 1; x <= width; x++)
            if ((cells[y * stride + x] & (INSIDE | 1)) == INSIDE && !cells[(y - 1) * stride + x])
                trace(out, cells, stride, x, y, 0);
    free(cells);
    free(rows);
    free(columns);
    return cs_text_stream_close(&path);
}

void cs_geo_map_outline(const cs_geo_map *map, const uint8_t *mask, int class_id, bool dashed) {
    int height = CS_MIN(map->grid->height, OUTLINE_POINTS), width = CS_MIN(map->grid->width, OUTLINE_POINTS);
    char *path = outline_path(map->grid, mask, class_id, height, width);
    if (path[0]) {
        fprintf(map->out, "<path vector-effect='non-scaling-stroke' transform='scale(%.5f %.5f)' ",
                map_width(map) / (2 * width), map_height(map) / (2 * height));
        if (dashed)
            fprintf(map->out,
                    "class='label' fill='%s' fill-opacity='.3' stroke='#111' stroke-width='1.2' "
                    "stroke-dasharray='4 3'",
                    cs_class_colour(class_id));
        else
            fprintf(map->out, "class='prediction' stroke='%s' stroke-width='2.2'", cs_class_colour(class_id));
        fprintf(map->out, " d='%s'/>\n", path);
    }
    free(path);
}
