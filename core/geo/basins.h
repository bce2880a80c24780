// The cyclone basins of IBTrACS, carried on to the poles so that every place has one.
#ifndef CS_CORE_GEO_BASINS_H
#define CS_CORE_GEO_BASINS_H

// Stored in climatologies by number.
typedef enum {
    CS_NORTH_ATLANTIC,
    CS_EASTERN_NORTH_PACIFIC,
    CS_WESTERN_NORTH_PACIFIC,
    CS_NORTH_INDIAN,
    CS_SOUTH_INDIAN,
    CS_SOUTH_PACIFIC,
    CS_SOUTH_ATLANTIC,
    CS_BASINS,
} cs_basin;

cs_basin cs_basin_at(double lat, double lon);

// "NATL" and so on. pandas and R would read IBTrACS's "NA" as a missing value.
const char *cs_basin_code(cs_basin basin);
const char *cs_basin_title(cs_basin basin);

#endif
