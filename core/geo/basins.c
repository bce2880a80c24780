#include "core/geo/basins.h"

#include "core/base/numeric.h"

#include <math.h>

static const char *const NAMES[CS_BASINS][2] = {
    {"NATL", "North Atlantic"}, {"ENP", "Eastern North Pacific"}, {"WNP", "Western North Pacific"},
    {"NI", "North Indian"},     {"SI", "South Indian"},           {"SP", "South Pacific"},
    {"SATL", "South Atlantic"}};

// The longitude of a line along Central America's land, between the two oceans.
static double isthmus_at(double lat) {
    static const struct {
        double lat, lon;
    } LINE[] = {{0, 283},      {8.8, 283},  {8.9, 277}, {10, 275.8}, {14, 273},
                {15.5, 269.5}, {17, 265.5}, {19, 260},  {90, 260}};
    int i = 0;
    while (i < CS_COUNT(LINE) - 2 && lat > LINE[i + 1].lat)
        i++;
    return LINE[i].lon +
           (lat - LINE[i].lat) / (LINE[i + 1].lat - LINE[i].lat) * (LINE[i + 1].lon - LINE[i].lon);
}

cs_basin cs_basin_at(double lat, double lon) {
    lon -= 360 * floor(lon / 360);
    if (lat < 0)
        return lon < 10 || lon >= 290 ? CS_SOUTH_ATLANTIC : lon < 135 ? CS_SOUTH_INDIAN : CS_SOUTH_PACIFIC;
    if (lon < 30 || lon >= isthmus_at(lat))
        return CS_NORTH_ATLANTIC;
    return lon < 100 ? CS_NORTH_INDIAN : lon < 180 ? CS_WESTERN_NORTH_PACIFIC : CS_EASTERN_NORTH_PACIFIC;
}

const char *cs_basin_code(cs_basin basin) {
    return NAMES[basin][0];
}

const char *cs_basin_title(cs_basin basin) {
    return NAMES[basin][1];
}
