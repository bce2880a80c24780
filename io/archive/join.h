// Joining the fields and labels of separate files into samples, by time. Not collective: every rank comes to
// the same result.
//
// The files of one field lead: each of their steps is a sample, and a mask is named after them. That field is
// the first that varies in time, and a mean only if all are. A sample's other parts come from its own file;
// its labels else from the file of the same name; else from the step that fits its time best; else from the
// one file with a single step and no time.
#ifndef CS_IO_ARCHIVE_JOIN_H
#define CS_IO_ARCHIVE_JOIN_H

#include "io/archive/partners.h"

typedef enum { CS_LABELS_UNUSED, CS_LABELS_WELCOME, CS_LABELS_NEEDED } cs_label_need;

typedef struct {
    cs_label_need labels;
    int label_id;
    bool optional; // a sample may lack channels
    bool lenient;  // a file that is of no use is no error, even among others that are whole samples
    int64_t most_files;
    bool alone; // every file leads, so none is joined
} cs_join_rules;

typedef struct {
    cs_index index;   // of the samples, by the files that lead; the names are the archive's
    cs_piece *leads;  // (samples)
    int parts;        // of a sample: the recipe's fields, then the labels
    cs_piece *pieces; // (samples, parts); NULL if each sample lies in one file
    int64_t repeats, skipped_files;

    int64_t incomplete; // times that were left out for want of a part
    cs_time first_incomplete;
    int first_wanting; // the part that it lacked
} cs_join;

// Free the join even after a failure.
bool cs_join_archive(cs_join *join, const cs_data_archive *archive, const cs_recipe *recipe,
                     cs_join_rules rules, cs_error *error);
void cs_join_free(cs_join *join);

cs_piece cs_join_piece(const cs_join *join, const cs_data_archive *archive, const cs_recipe *recipe,
                       int64_t sample, int part);

#endif
