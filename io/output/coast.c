#include "io/output/coast.h"

#include "config.h"
#include "core/base/memory.h"
#include "core/base/numeric.h"

#include <endian.h>
#include <errno.h>
#include <glob.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// shapelib refuses a .shp file without its .shx index, and users may have only the first.
enum { LIMIT_MIB = 64, MAGIC = 9994, FILE_HEADER = 100, RECORD_HEADER = 8, SHAPE_HEADER = 44, POINT = 16 };
enum { NULL_SHAPE = 0, POLYLINE = 3, POLYGON = 5 };

static size_t big_number(const uint8_t *bytes) {
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return be32toh(number);
}

static size_t little_number(const uint8_t *bytes) {
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return le32toh(number);
}

static double little_real(const uint8_t *bytes) {
    uint64_t bits;
    double real;
    memcpy(&bits, bytes, sizeof bits);
    bits = le64toh(bits);
    memcpy(&real, &bits, sizeof real);
    return real;
}

static bool add_shape(cs_coast *coast, const uint8_t *shape, size_t size) {
    if (size >= 4 && little_number(shape) == NULL_SHAPE)
        return true;
    if (size < SHAPE_HEADER ||
        (little_number(shape) % 10 != POLYLINE && little_number(shape) % 10 != POLYGON))
        return false;
    size_t parts = little_number(shape + 36), count = little_number(shape + 40);
    if (SHAPE_HEADER + 4 * parts + POINT * count > size)
        return false;
    const uint8_t *starts = shape + SHAPE_HEADER, *next = starts + 4 * parts;
    cs_coast_point *points = coast->points + coast->count;
    for (size_t i = 0; i < count; i++, next += POINT) {
        double lon = little_real(next), lat = little_real(next + 8);
        if (!(fabs(lon) < 361 && fabs(lat) < 91))
            return false;
        points[i] = (cs_coast_point){.lat = lat, .lon = lon, .starts_line = i == 0};
    }
    for (size_t part = 0; part < parts; part++)
        if (little_number(starts + 4 * part) < count)
            points[little_number(starts + 4 * part)].starts_line = true;
    coast->count += count;
    return true;
}

static bool parse(cs_coast *coast, const uint8_t *bytes, size_t size) {
    if (size < FILE_HEADER || big_number(bytes) != MAGIC)
        return false;
    coast->points = cs_alloc(size / POINT, sizeof *coast->points);
    for (size_t at = FILE_HEADER; at + RECORD_HEADER <= size;) {
        size_t length = 2 * big_number(bytes + at + 4);
        at += RECORD_HEADER;
        if (length > size - at || !add_shape(coast, bytes + at, length))
            return false;
        at += length;
    }
    return true;
}

static bool read_shapefile(cs_coast *coast, const char *path, cs_error *error) {
    struct stat status;
    FILE *in = stat(path, &status) == 0 ? fopen(path, "rb") : NULL;
    if (!in)
        return cs_fail(error, "%s: %s; give --coastlines a .shp file, or none", path, strerror(errno));
    size_t size = status.st_size <= LIMIT_MIB << 20 ? status.st_size : 0;
    uint8_t *bytes = cs_alloc(size + 1, 1);
    bool ok = fread(bytes, 1, size, in) == size && parse(coast, bytes, size);
    fclose(in);
    free(bytes);
    if (!ok)
        cs_coast_free(coast);
    return ok || cs_fail(error,
                         "%s is not a shapefile of lines or polygons in degrees, of at most %d MiB; give "
                         "--coastlines such a .shp file, or none",
                         path, LIMIT_MIB);
}

// Reads the first file that the pattern finds among the packages' maps, unless there is a coast already.
static bool read_packaged(cs_coast *coast, const char *pattern, cs_error *error) {
    static const char *const PREFIXES[] = {MAPS_PREFIX, "/usr"};
    bool ok = true;
    for (int i = 0; i < CS_COUNT(PREFIXES) && ok && !coast->count; i++) {
        char *whole = cs_format("%s/share/%s", PREFIXES[i], pattern);
        glob_t found;
        if (glob(whole, 0, NULL, &found) == 0)
            ok = read_shapefile(coast, found.gl_pathv[0], error);
        globfree(&found);
        free(whole);
    }
    return ok;
}

bool cs_coast_read(cs_coast *coast, const char *path, cs_error *error) {
    *coast = (cs_coast){0};
    if (path)
        return strcasecmp(path, "none") == 0 || read_shapefile(coast, path, error);
    return read_packaged(coast, "plplot*/globe.shp", error) &&
           read_packaged(coast, "magics/110m/ne_110m_land.shp", error);
}

bool cs_coast_read_land(cs_coast *coast, cs_error *error) {
    *coast = (cs_coast){0};
    return read_packaged(coast, "magics/50m/ne_50m_land.shp", error);
}

void cs_coast_free(cs_coast *coast) {
    free(coast->points);
    *coast = (cs_coast){0};
}
