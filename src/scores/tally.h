// What an evaluation counts in each sample.
#ifndef CS_SCORES_TALLY_H
#define CS_SCORES_TALLY_H

#include "core/geo/grid.h"
#include "src/scores/score.h"

enum { CS_LATITUDE_BANDS = 36, CS_PROBABILITY_BINS = 200 };

// Where label and prediction both have a class, and where either has it.
typedef struct {
    double both, either;
} cs_overlap;

// NaN where `either` is 0.
double cs_overlap_iou(cs_overlap overlap);

// A storm is 8-connected pixels of one class in one sample. A labelled one is found, and a predicted one is
// real, if at least `min_overlap` of its pixels have its class on the other side.
typedef struct {
    int min_pixels; // smaller ones are not counted
    double min_overlap;
} cs_storm_rule;

// One class of one sample.
typedef struct {
    int64_t labelled, predicted, both; // pixels
    int64_t labelled_storms, found_storms, predicted_storms, invented_storms;
} cs_class_counts;

cs_overlap cs_counts_overlap(const cs_class_counts *counts);

// Sums over samples.
typedef struct {
    cs_score score;
    struct {
        cs_overlap area[CS_MAX_CLASSES]; // km2
        cs_overlap by_latitude[CS_MAX_CLASSES][CS_LATITUDE_BANDS];
        double by_probability[CS_MAX_CLASSES][2][CS_PROBABILITY_BINS]; // pixels without and with the label
        double samples_with_probabilities;
    } sums; // doubles only
} cs_tally;

// Arrays are on `grid`; `probabilities` (classes, height, width) may be NULL.
typedef struct {
    const cs_grid *grid;
    int classes;
    const uint8_t *labels, *mask;
    const float *probabilities;
} cs_scored_sample;

// Overwrites `tally` and `counts` (classes). Pixels without a label or without a
// prediction are left out of everything.
void cs_tally_sample(cs_tally *tally, const cs_scored_sample *sample, cs_storm_rule rule,
                     cs_class_counts *counts);

void cs_tally_add(cs_tally *total, const cs_tally *part);

// Sums the ranks' tallies in place. Collective.
void cs_tally_reduce(cs_tally *tally, MPI_Comm comm);

#endif
