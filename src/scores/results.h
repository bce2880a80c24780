// An evaluation's results, as rank 0 has them, and their forms as text.
#ifndef CS_SCORES_RESULTS_H
#define CS_SCORES_RESULTS_H

#include "src/scores/agreement.h"
#include "src/scores/tally.h"

#include <stdio.h>

// The figures that stand beside pooled IoU, of one class or as the mean over classes.
typedef struct {
    double low, high; // the 95% bootstrap interval of pooled IoU
    double area_weighted_iou;
    double sample_mean_iou; // MLPerf DeepCAM's: a class that a sample lacks on both sides counts 1
    cs_class_counts total;  // not for the mean
} cs_class_summary;

typedef struct {
    const cs_dataset *dataset;
    cs_subset list;
    int classes;
    cs_storm_rule rule;
    const char *datadir, *split;
    char *source, *identity; // the models or the masks' folder; the models' identity, or NULL

    cs_tally tally;
    cs_class_counts *counts; // (list.count, classes)
    cs_agreement agreement;

    // From cs_results_summarise.
    int64_t dates; // a sample of unknown time counts as a date of its own
    int resamples;
    double *draws; // (classes and then their mean, resamples); the caller frees them
    cs_class_summary of_class[CS_MAX_CLASSES], mean;
} cs_results;

// Draws the dates `resamples` times, with replacement.
void cs_results_summarise(cs_results *results, int resamples, uint64_t seed);

// Mean IoU of one entry of the list over the classes from `first_class` up that it has; NaN if it has none.
double cs_results_sample_iou(const cs_results *results, int64_t position, int first_class);

// What stands near the start of the JSON and of the CSV.
#define CS_RESULTS_JSON_MARKER "\"format\": \"climseg-eval\""
#define CS_RESULTS_CSV_MARKER "file,step,time,mean_iou"

void cs_results_print(FILE *out, const cs_results *results);
void cs_results_write_json(FILE *out, const cs_results *results);
void cs_results_write_csv(FILE *out, const cs_results *results);

#endif
