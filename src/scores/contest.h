// Several models' scores on the same samples, and their differences from the first.
#ifndef CS_SCORES_CONTEST_H
#define CS_SCORES_CONTEST_H

#include "src/scores/results.h"

typedef struct {
    char *source, *identity;
    // By class, and then the mean over the classes.
    double iou[CS_MAX_CLASSES + 1], low[CS_MAX_CLASSES + 1], high[CS_MAX_CLASSES + 1];
    double change_low[CS_MAX_CLASSES + 1], change_high[CS_MAX_CLASSES + 1];
} cs_contestant;

// It starts as zeros.
typedef struct {
    int count, classes, resamples;
    int64_t samples, dates;
    uint64_t sample_key;
    cs_contestant *entries;
    double *first_draws;
} cs_contest;

// The results are summarised, all with one seed, so that each draw has the same dates. Fails unless they are
// of the same samples, labels and classes.
bool cs_contest_add(cs_contest *contest, const cs_results *results, cs_error *error);
void cs_contest_free(cs_contest *contest);

#define CS_CONTEST_JSON_MARKER "\"format\": \"climseg-comparison\""
#define CS_CONTEST_CSV_MARKER "source,class,iou,"
#define CS_CONTEST_TITLE "Comparison of models"

void cs_contest_print(FILE *out, const cs_contest *contest);
void cs_contest_write_json(FILE *out, const cs_contest *contest);
void cs_contest_write_csv(FILE *out, const cs_contest *contest);
void cs_contest_write_page(FILE *out, const cs_contest *contest);

#endif
