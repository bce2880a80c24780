// What import leaves out of its inputs, or leaves empty in its samples, as warnings.
#ifndef CS_DATA_TOOLS_OMISSIONS_H
#define CS_DATA_TOOLS_OMISSIONS_H

#include "io/sample/dataset.h"

// Names the steps within the chosen dates that are in no sample, and masks that lie unread among the fields.
void cs_warn_of_unused_inputs(const cs_dataset *dataset, bool has_labels);

// By channel, and then for the labels. Of int64_t alone, so that MPI can add them. It starts as zeros.
typedef struct {
    int64_t points[CS_MAX_CHANNELS + 1], empty[CS_MAX_CHANNELS + 1];
} cs_gaps;

// `labels` may be NULL.
void cs_gaps_count(cs_gaps *gaps, int channels, int64_t points, const float *fields, const uint8_t *labels);
// Collective.
void cs_gaps_report(cs_gaps *gaps, const cs_channels *channels, const cs_world *world);

#endif
