// Which points of a grid are land.
#ifndef CS_EVENTS_LAND_H
#define CS_EVENTS_LAND_H

#include "core/geo/sphere.h"
#include "io/output/coast.h"

// A shore is land beside the sea.
typedef enum { CS_SEA, CS_INLAND, CS_SHORE } cs_surface;

// Both give a cs_surface for each pixel, which the caller frees.

// From shares of 1 or of 100. Missing values are sea.
uint8_t *cs_land_from_shares(const cs_grid *grid, const float *shares);
// NULL if there are no outlines, or they are not closed.
uint8_t *cs_land_from_outlines(const cs_grid *grid, const cs_coast *coast);

// Whether the way from `from` to `to` leads from the sea onto land, and where it first does.
bool cs_comes_ashore(const cs_grid *grid, const uint8_t *land, cs_point from, cs_point to, cs_point *where);

#endif
