// Finding the samples of one dataset in another: masks for labels, fields for masks. Nothing is collective.
#ifndef CS_IO_SAMPLE_MATCHING_H
#define CS_IO_SAMPLE_MATCHING_H

#include "io/sample/split.h"

// For each sample of `list`, its partner in `other`: the same step of the file of the same name, whatever its
// extension, unless their times differ; or else the only sample of its run at that time, or whose interval
// holds it. The caller frees the result, which is indexed by `dataset`'s samples. NULL on failure. `what`
// names a partner: "mask".
int64_t *cs_match_samples(const cs_dataset *dataset, const cs_subset *list, const cs_dataset *other,
                          const char *what, cs_error *error);

// The same, but a sample whose time `other` lacks gets -1.
int64_t *cs_match_where_possible(const cs_dataset *dataset, const cs_subset *list, const cs_dataset *other,
                                 const char *what, cs_error *error);

// Whether arrays on these grids line up. Global grids of one size do, as HDF5 samples have no coordinates.
bool cs_grids_line_up(const cs_grid *a, const cs_grid *b);

// Fails if two files differ only in their extensions, so that they would get the same mask.
bool cs_check_distinct_stems(const cs_dataset *dataset, cs_error *error);

// The samples in time order, the dataset's order breaking ties. The caller frees them.
int64_t *cs_samples_by_time(const cs_dataset *dataset);

#endif
