// Choosing the files whose steps are the samples.
#ifndef CS_IO_ARCHIVE_LEADERS_H
#define CS_IO_ARCHIVE_LEADERS_H

#include "io/archive/partners.h"

typedef struct {
    int part;          // that they hold; -1 if nothing is sought, and all files lead
    bool *leads;       // (files)
    bool *accompanies; // (kinds): it meets them in time, or has no time while they do
} cs_leaders;

// With `optional`, files that meet none of the first part's lead too, since their samples may lack it.
cs_leaders cs_choose_leaders(const cs_data_archive *archive, const cs_recipe *recipe, bool needs_labels,
                             bool optional);
void cs_leaders_free(cs_leaders *leaders);

#endif
