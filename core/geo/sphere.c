#include "core/geo/sphere.h"

cs_point cs_point_at(double lat, double lon) {
    double radius = cos(lat * CS_RADIANS);
    return (cs_point){radius * cos(lon * CS_RADIANS), radius * sin(lon * CS_RADIANS), sin(lat * CS_RADIANS)};
}

cs_point cs_point_of_pixel(const cs_grid *grid, int64_t pixel) {
    return cs_point_at(grid->lat[pixel / grid->width], grid->lon[pixel % grid->width]);
}

double cs_point_lat(cs_point point) {
    return atan2(point.z, hypot(point.x, point.y)) / CS_RADIANS;
}

double cs_point_lon(cs_point point) {
    return fmod(atan2(point.y, point.x) / CS_RADIANS + 360, 360);
}

int cs_nearest_of(const cs_point *points, int count, cs_point place) {
    int nearest = 0;
    for (int i = 1; i < count; i++)
        nearest = cs_chord(points[i], place) < cs_chord(points[nearest], place) ? i : nearest;
    return nearest;
}

double cs_arc_km(double chord) {
    return 2 * CS_EARTH_RADIUS_KM * asin(fmin(chord / 2, 1));
}

double cs_distance_km(double lat_a, double lon_a, double lat_b, double lon_b) {
    return cs_arc_km(cs_chord(cs_point_at(lat_a, lon_a), cs_point_at(lat_b, lon_b)));
}

double cs_degrees_between(const cs_grid *grid, int64_t pixel, int64_t other) {
    return cs_arc_km(cs_chord(cs_point_of_pixel(grid, pixel), cs_point_of_pixel(grid, other))) /
           CS_KM_PER_DEGREE;
}

double cs_cell_area_km2(const cs_grid *grid, int row) {
    const double *lat = grid->lat;
    int last = grid->height - 1;
    double south = lat[row], north = lat[row];
    if (last > 0) {
        south -= (row > 0 ? lat[row] - lat[row - 1] : lat[1] - lat[0]) / 2;
        north += (row < last ? lat[row + 1] - lat[row] : lat[last] - lat[last - 1]) / 2;
    }
    double band = sin(fmin(north, 90) * CS_RADIANS) - sin(fmax(south, -90) * CS_RADIANS);
    return CS_EARTH_RADIUS_KM * CS_EARTH_RADIUS_KM * band * cs_grid_lon_spacing(grid) * CS_RADIANS;
}
