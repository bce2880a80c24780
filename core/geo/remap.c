#include "core/geo/remap.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/base/sorting.h"

#include <stdlib.h>

enum {
    FEW = 10,   // neighbours, which nearly always hold the triangle
    MANY = 64,  // for stretched cells
    MOST = 512, // where a global mesh has a step in its spacing, or rings round a pole
    FOR_SPACING = 12,
    PROBES = 4000,
    MOST_PIVOTS = 32,
};
static const double WHOLE_SPHERE = 2.1; // as a chord
static const double SAME_PLACE = 1e-3;  // of a cell: the rounding of coordinates in single precision
static const double MOST_GROWTH = 4;    // points of a grid for each of its mesh

static double dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// In degrees: the side of the square that each point round this one has to itself.
static double spacing_at(const cs_point_tree *tree, const cs_tree_point *point) {
    cs_neighbour near[FOR_SPACING + 1];
    const int others = cs_nearest_points(tree, point->at, FOR_SPACING + 1, WHOLE_SPHERE, near) - 1;
    return sqrt(M_PI * near[others].squared_chord / others) / CS_RADIANS;
}

// Whether a place has points in all four quarters round it, no further than a few of their own spacings.
static bool surrounds_pole(const cs_point_tree *tree, double z) {
    cs_neighbour near[MANY];
    const int count = cs_nearest_points(tree, (double[]){0, 0, z}, MANY, 0.5, near);
    int quarters = 0;
    for (int i = 0; i < count; i++)
        quarters |= 1 << (2 * (near[i].point->at[0] > 0) + (near[i].point->at[1] > 0));
    return quarters == 15 && sqrt(near[0].squared_chord) < 4 * CS_RADIANS * spacing_at(tree, near[0].point);
}

// Whether no place, of some thousands in a spiral, is far from a point.
static bool is_global(const cs_point_tree *tree) {
    const double reach = fmin(fmax(2 * sqrt(4 * M_PI / (double)tree->count), 3 * CS_RADIANS), 0.7);
    for (int i = 0; i < PROBES; i++) {
        const cs_point place = cs_point_at(asin(1 - (2 * i + 1.0) / PROBES) / CS_RADIANS, 137.50776405 * i);
        if (!cs_nearest_points(tree, (double[]){place.x, place.y, place.z}, 1, reach, &(cs_neighbour){0}))
            return false;
    }
    return true;
}

static void add_longitude(cs_mesh_extent *extent, double lon) {
    const int degree = cs_wrap((int)floor(lon), 360);
    const float within = (float)(lon - floor(lon));
    extent->west[degree] = extent->reaches[degree] ? fminf(extent->west[degree], within) : within;
    extent->east[degree] = fmaxf(extent->east[degree], within);
    extent->reaches[degree] = true;
}

static void measure_spacing(cs_mesh_extent *extent, const cs_point_tree *tree) {
    double spacings[PROBES];
    for (int i = 0; i < PROBES; i++)
        spacings[i] = spacing_at(tree, &tree->points[cs_random_key(1, (uint64_t)i) % (uint64_t)tree->count]);
    cs_sort_reals(spacings, PROBES);
    *extent = (cs_mesh_extent){tree->count, spacings[PROBES / 2], spacings[PROBES - 1], is_global(tree),
                               90,          .north = -90};
}

bool cs_mesh_extent_add(cs_mesh_extent *extent, const cs_point_tree *tree) {
    if (tree->count < 4)
        return false;
    if (!extent->points)
        measure_spacing(extent, tree);
    for (const cs_tree_point *point = tree->points; !extent->global && point < tree->points + tree->count;
         point++) {
        const double lat = asin(point->at[2]) / CS_RADIANS;
        extent->south = fmin(extent->south, lat);
        extent->north = fmax(extent->north, lat);
        add_longitude(extent, atan2(point->at[1], point->at[0]) / CS_RADIANS);
    }
    extent->south = extent->global || surrounds_pole(tree, -1) ? -90 : extent->south;
    extent->north = extent->global || surrounds_pole(tree, 1) ? 90 : extent->north;
    return extent->spacing > 1e-5;
}

// The ends of the mesh beside its widest gap in longitude. False if it goes round the globe.
static bool find_ends(const cs_mesh_extent *extent, double *west, double *east) {
    double widest = 0;
    for (int degree = 0; degree < 360; degree++) {
        int next = degree + 1;
        while (extent->reaches[degree] && !extent->reaches[next % 360])
            next++;
        const double from = degree + (double)extent->east[degree],
                     to = next + (double)extent->west[next % 360];
        if (extent->reaches[degree] && to - from > widest) {
            widest = to - from;
            *west = remainder(to, 360);
            *east = *west + 360 - widest;
        }
    }
    return extent->south > -90 && extent->north < 90 && widest > fmax(4 * extent->coarsest, 2);
}

// The nearest of the steps that divide 180 degrees and read well.
static double round_step(double wanted) {
    static const double STEPS[] = {1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5, 10};
    const double scale = pow(10, floor(log10(wanted)));
    double best = scale;
    for (int i = 0; i < CS_COUNT(STEPS); i++)
        best = fabs(log(STEPS[i] * scale / wanted)) < fabs(log(best / wanted)) ? STEPS[i] * scale : best;
    return fmin(best, 10);
}

static double *multiples(double first, int count, double step) {
    double *values = cs_alloc((size_t)count, sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = round((first + i) * step * 1e9) / 1e9;
    return values;
}

bool cs_grid_for_mesh(const cs_mesh_extent *extent, int most_along, cs_grid *grid, cs_error *error) {
    double west = 0, east = 360;
    const bool wraps = !find_ends(extent, &west, &east);
    if (wraps) {
        west = 0;
        east = 360;
    }
    // A mesh that is fine in one corner must not make the whole grid so.
    const double area = (extent->north - extent->south) * (east - west);
    const double step =
        round_step(fmax(extent->spacing, sqrt(area / (MOST_GROWTH * (double)extent->points))));
    // Rounding must not lose a row or column that lies on the mesh's edge.
    const double slack = 0.01, from = extent->south == -90 && extent->north == 90 ? -90 : 0;
    const double first_row = ceil((extent->south - from) / step - slack),
                 rows = floor((extent->north - from) / step + slack) - first_row + 1;
    const double first_column = ceil(west / step - slack),
                 columns = floor(east / step + slack) - first_column + !wraps;
    if (rows < 2 || columns < 2)
        return cs_fail(error, "its points lie along a line, and cover no area; give data on a mesh");
    if (rows > most_along || columns > most_along)
        return cs_fail(
            error, "its points need a grid of %.0f x %.0f, beyond the limit of %d a side; cut out a region",
            rows, columns, most_along);
    double *lat = multiples(first_row + from / step, (int)rows, step),
           *lon = multiples(first_column, (int)columns, step);
    const bool ok = cs_grid_from_coordinates(grid, lat, (int)rows, lon, (int)columns, error);
    free(lat);
    free(lon);
    return ok;
}

// A point of the grid, with the directions of the plane that touches the sphere there.
typedef struct {
    double at[3], east[3], north[3];
} frame;

static frame frame_at(double lat, double lon) {
    const double sin_lat = sin(lat * CS_RADIANS), cos_lat = cos(lat * CS_RADIANS);
    const double sin_lon = sin(lon * CS_RADIANS), cos_lon = cos(lon * CS_RADIANS);
    return (frame){{cos_lat * cos_lon, cos_lat * sin_lon, sin_lat},
                   {-sin_lon, cos_lon, 0},
                   {-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat}};
}

// A neighbour in that plane.
typedef struct {
    double x, y, squared;
} offset;

static double cross(offset a, offset b) {
    return a.x * b.y - a.y * b.x;
}

// The weights of the triangle's corners that give `point`. False if it has no area.
static bool weigh(const offset *all, const int corners[3], offset point, double weights[3]) {
    offset to[3];
    for (int k = 0; k < 3; k++)
        to[k] = (offset){all[corners[k]].x - point.x, .y = all[corners[k]].y - point.y};
    const double parts[] = {cross(to[1], to[2]), cross(to[2], to[0]), cross(to[0], to[1])};
    const double area = parts[0] + parts[1] + parts[2];
    for (int k = 0; k < 3; k++)
        weights[k] = parts[k] / area;
    return fabs(area) > 1e-6 * (all[corners[0]].squared + all[corners[1]].squared + all[corners[2]].squared);
}

// Any triangle round the origin: the nearest point, and those that turn furthest from it to either side.
static bool enclose(const offset *all, int count, int corners[3], double weights[3]) {
    corners[0] = corners[1] = corners[2] = 0;
    double furthest[3] = {0, INFINITY, INFINITY};
    for (int i = 1; i < count; i++) {
        const double cosine = (all[0].x * all[i].x + all[0].y * all[i].y) / sqrt(all[i].squared);
        const int side = cross(all[0], all[i]) >= 0 ? 1 : 2;
        if (cosine < furthest[side]) {
            furthest[side] = cosine;
            corners[side] = i;
        }
    }
    // A point straight across may fall to either side by rounding. Then any third will do.
    for (int third = 1; third <= count; third++) {
        if (weigh(all, corners, (offset){0}, weights) &&
            fmin(weights[0], fmin(weights[1], weights[2])) > -1e-12)
            return true;
        corners[furthest[1] < furthest[2] ? 2 : 1] = third % count;
    }
    return false;
}

// The centre of the circle through the corners.
static offset circumcentre(const offset *all, const int corners[3]) {
    const offset a = all[corners[0]];
    const offset b = {all[corners[1]].x - a.x, all[corners[1]].y - a.y, all[corners[1]].squared - a.squared},
                 c = {all[corners[2]].x - a.x, all[corners[2]].y - a.y, all[corners[2]].squared - a.squared};
    return (offset){(b.squared * c.y - c.squared * b.y) / (2 * cross(b, c)),
                    .y = (c.squared * b.x - b.squared * c.x) / (2 * cross(b, c))};
}

static double squared_distance(offset a, offset b) {
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

// Of all triangles round a point, Delaunay's has the least weighted sum of its corners' squared distances.
// This is the simplex method on that: a point within the circumcircle takes the place of a corner.
static void improve(const offset *all, int count, int corners[3], double weights[3]) {
    for (int pivot = 0; pivot < MOST_PIVOTS; pivot++) {
        const offset centre = circumcentre(all, corners);
        int entering = -1, leaving = -1;
        double nearest = (1 - 1e-6) * squared_distance(all[corners[0]], centre), shares[3], least = INFINITY;
        for (int i = 0; i < count; i++) {
            const double squared = squared_distance(all[i], centre);
            entering = squared < nearest ? i : entering;
            nearest = CS_MIN(nearest, squared);
        }
        if (entering < 0 || !weigh(all, corners, all[entering], shares))
            return;
        for (int k = 0; k < 3; k++) {
            if (shares[k] > 1e-9 && fmax(weights[k], 0) / shares[k] < least) {
                least = fmax(weights[k], 0) / shares[k];
                leaving = k;
            }
        }
        for (int k = 0; k < 3; k++)
            weights[k] = k == leaving ? least : weights[k] - least * shares[k];
        corners[CS_MAX(leaving, 0)] = entering;
    }
}

static cs_triangle nearest_alone(const cs_neighbour *near) {
    return (cs_triangle){{near->point->id, near->point->id, near->point->id}, {0, 0}};
}

typedef enum {
    NOT_ENCLOSED,
    FLAT,     // and its circumcircle reaches beyond the points that were looked at, as along a hollow edge
    UNPROVEN, // the circumcircle alone does
    DELAUNAYS,
} outcome;

static outcome judge(const offset *all, int count, const int corners[3]) {
    const offset centre = circumcentre(all, corners);
    const double squared_radius = squared_distance(all[corners[0]], centre);
    if (hypot(centre.x, centre.y) + sqrt(squared_radius) <= sqrt(all[count - 1].squared))
        return DELAUNAYS;
    for (int k = 0; k < 3; k++)
        if (squared_distance(all[corners[k]], all[corners[(k + 1) % 3]]) > 2 * squared_radius)
            return UNPROVEN;
    return FLAT;
}

static outcome triangle_among(const frame *place, const cs_neighbour *near, int count,
                              cs_triangle *triangle) {
    if (count > 1 &&
        near[0].squared_chord <= SAME_PLACE * SAME_PLACE * near[CS_MIN(count - 1, 2)].squared_chord) {
        *triangle = nearest_alone(near);
        return DELAUNAYS;
    }
    offset all[MOST];
    for (int i = 0; i < count; i++) {
        const double x = dot(near[i].point->at, place->east), y = dot(near[i].point->at, place->north);
        all[i] = (offset){x, y, x * x + y * y};
    }
    int corners[3];
    double weights[3];
    if (count < 3 || !enclose(all, count, corners, weights))
        return NOT_ENCLOSED;
    improve(all, count, corners, weights);
    const int heavier = weights[1] > weights[0], heaviest = weights[2] > weights[heavier] ? 2 : heavier;
    for (int k = 0; k < 3; k++)
        triangle->corners[k] = near[corners[(heaviest + k) % 3]].point->id;
    for (int k = 1; k < 3; k++)
        triangle->weights[k - 1] = (float)fmax(weights[(heaviest + k) % 3], 0);
    return judge(all, count, corners);
}

static cs_triangle find_triangle(const cs_point_tree *tree, const cs_mesh_extent *extent,
                                 const frame *place) {
    const cs_triangle outside = {{-1, -1, -1}, {0, 0}};
    // Points beyond the horizon have no place in the plane.
    const double reach = extent->global ? 1.4 : fmin(8 * extent->coarsest * CS_RADIANS, 1.4);
    cs_neighbour near[MOST];
    const int count = cs_nearest_points(tree, place->at, FEW, reach, near);
    if (count == 0)
        return outside;
    // Within a mesh, the nearest point is much nearer than the next few. In a bay or a hole it may not be.
    if (!extent->global && (count < FEW || near[FEW - 1].squared_chord < 3 * near[0].squared_chord) &&
        sqrt(near[0].squared_chord) > 1.5 * CS_RADIANS * spacing_at(tree, near[0].point))
        return outside;
    cs_triangle triangle = nearest_alone(near);
    outcome found = triangle_among(place, near, count, &triangle);
    for (int wanted = MANY; found != DELAUNAYS && wanted <= (extent->global ? MOST : MANY);
         wanted *= MOST / MANY)
        found =
            triangle_among(place, near, cs_nearest_points(tree, place->at, wanted, reach, near), &triangle);
    return extent->global || found >= UNPROVEN ? triangle : outside;
}

cs_triangle *cs_find_triangles(const cs_point_tree *tree, const cs_mesh_extent *extent, const cs_grid *grid) {
    cs_triangle *triangles = cs_alloc_buffer((size_t)grid->height * grid->width * sizeof *triangles);
#pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < grid->height; row++) {
        for (int column = 0; column < grid->width; column++) {
            const frame place = frame_at(grid->lat[row], grid->lon[column]);
            triangles[(int64_t)row * grid->width + column] = find_triangle(tree, extent, &place);
        }
    }
    return triangles;
}

static float mean_of_valid(const cs_triangle *triangle, const float *values) {
    float sum = 0, weight = 1 - triangle->weights[0] - triangle->weights[1];
    const float first = values[triangle->corners[0]];
    for (int k = 0; k < 2; k++) {
        const float value = values[triangle->corners[k + 1]];
        sum += isnan(value) ? 0 : triangle->weights[k] * (value - first);
        weight += isnan(value) ? 0 : triangle->weights[k];
    }
    return first + sum / weight;
}

int64_t cs_remap_values(const cs_triangle *triangles, int64_t count, const float *values, float *result) {
    int64_t outside = 0;
    for (int64_t i = 0; i < count; i++) {
        const cs_triangle *triangle = &triangles[i];
        if (triangle->corners[0] < 0) {
            result[i] = NAN;
            outside++;
            continue;
        }
        const float first = values[triangle->corners[0]];
        const float value = first + triangle->weights[0] * (values[triangle->corners[1]] - first) +
                            triangle->weights[1] * (values[triangle->corners[2]] - first);
        result[i] = isnan(value) ? mean_of_valid(triangle, values) : value;
    }
    return outside;
}

void cs_remap_nearest(const cs_triangle *triangles, int64_t count, const uint8_t *values, uint8_t outside,
                      uint8_t *result) {
    for (int64_t i = 0; i < count; i++)
        result[i] = triangles[i].corners[0] < 0 ? outside : values[triangles[i].corners[0]];
}

// The tangent of the line through a point, from the parabola through it and two of its neighbours.
static void find_tangent(const cs_mesh_lines *lines, int64_t point, float tangent[3]) {
    static const double FIRST[] = {-3, 4, -1}, INNER[] = {-1, 0, 1}, LAST[] = {1, -4, 3}, ONLY[] = {-2, 2};
    const int64_t along = point / lines->stride % lines->length, count = CS_MIN(lines->length, 3);
    const int64_t first = CS_MAX(CS_MIN(along - 1, lines->length - count), 0);
    const double *factors = count < 3 ? ONLY : along == first ? FIRST : along == first + 1 ? INNER : LAST;
    double sum[3] = {0};
    for (int64_t k = 0; k < count; k++) {
        const int64_t other = point + (first + k - along) * lines->stride;
        const cs_point at = cs_point_at(lines->lat[other], lines->lon[other]);
        sum[0] += factors[k] * at.x;
        sum[1] += factors[k] * at.y;
        sum[2] += factors[k] * at.z;
    }
    const double length = sqrt(dot(sum, sum)) * (lines->backward ? -1 : 1);
    for (int axis = 0; axis < 3; axis++)
        tangent[axis] = length != 0 ? (float)(sum[axis] / length) : 0;
}

cs_direction *cs_find_directions(const cs_mesh_lines *lines, int64_t points, const cs_triangle *triangles,
                                 const cs_grid *grid) {
    float(*tangents)[3] = cs_resize(NULL, (size_t)points, sizeof *tangents);
    for (int64_t point = 0; point < points; point++)
        find_tangent(lines, point, tangents[point]);
    cs_direction *directions = cs_alloc((size_t)grid->height * grid->width, sizeof *directions);
    for (int64_t i = 0; i < (int64_t)grid->height * grid->width; i++) {
        const cs_triangle *triangle = &triangles[i];
        const double weights[] = {1 - triangle->weights[0] - triangle->weights[1], triangle->weights[0],
                                  triangle->weights[1]};
        double tangent[3] = {0};
        for (int k = 0; k < 3 && triangle->corners[0] >= 0; k++)
            for (int axis = 0; axis < 3; axis++)
                tangent[axis] += weights[k] * tangents[triangle->corners[k]][axis];
        const frame place = frame_at(grid->lat[i / grid->width], grid->lon[i % grid->width]);
        const double east = dot(tangent, place.east), north = dot(tangent, place.north),
                     size = hypot(east, north);
        directions[i] =
            size > 0 ? (cs_direction){(float)(east / size), (float)(north / size)} : (cs_direction){1, 0};
    }
    free((void *)tangents);
    return directions;
}

void cs_unrotate(double pole_lat, double pole_lon, double *lat, double *lon) {
    const cs_point rotated = cs_point_at(*lat, *lon);
    const double sine = sin(pole_lat * CS_RADIANS), cosine = cos(pole_lat * CS_RADIANS);
    const double x = sine * rotated.x - cosine * rotated.z, z = cosine * rotated.x + sine * rotated.z;
    *lat = atan2(z, hypot(x, rotated.y)) / CS_RADIANS;
    *lon = remainder(atan2(rotated.y, x) / CS_RADIANS + pole_lon + 180, 360);
}
