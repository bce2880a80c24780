// An evaluation as one HTML page.
#ifndef CS_REPORT_REPORT_H
#define CS_REPORT_REPORT_H

#include "io/output/backdrop.h"
#include "io/output/coast.h"
#include "src/report/training_curves.h"
#include "src/scores/results.h"

#define CS_REPORT_TITLE "Evaluation report"

// A sample to show as a map. It owns its arrays.
typedef struct {
    int64_t position; // in the results' list
    bool best;        // or one of the worst
    cs_grid grid;
    cs_backdrop backdrop;
    uint8_t *labels, *mask;
} cs_exhibit;

// Sets `position` and `best` of up to `each` of the best samples and then as many of the worst, by their mean
// IoU over the storm classes, and returns how many there are.
int cs_choose_exhibits(const cs_results *results, int each, cs_exhibit *exhibits);
void cs_exhibit_free(cs_exhibit *exhibit);

typedef struct {
    const cs_results *results;
    const cs_training_curves *curves; // may have no epochs
    const cs_coast *coast;
    const cs_exhibit *exhibits;
    int exhibit_count;
} cs_report;

bool cs_report_write(FILE *out, const cs_report *report, cs_error *error);

// The page's last part, with the maps.
bool cs_report_write_exhibits(FILE *out, const cs_report *report, cs_error *error);

#endif
