// Joining variables from separate files into samples, by time.
#ifndef CS_DATA_TOOLS_JOIN_H
#define CS_DATA_TOOLS_JOIN_H

#include "io/sample/dataset.h"

// A time step of one of the input files.
typedef struct {
    int file, step; // file -1: none
} cs_file_step;

typedef struct {
    int64_t file_count;
    char **paths;

    int parts;            // of a sample: the channels, then the labels
    int64_t count;        // of samples, in the order of time
    cs_time *times;       // (count)
    cs_file_step *pieces; // (count, parts); none for absent labels
    int64_t labelled;     // samples
    int64_t incomplete;   // times that were left out for want of a channel
    cs_time first_incomplete;
    int first_wanting; // the channel that it lacked

} cs_join;

// Each step of a file that has the first channel to vary in time is a sample. A step that two such files
// repeat counts once. Its other parts come from that file; labels else from the file of the same name; else
// from the one step of that time; else from the one file with a single step and no time. Times are kept if
// they lie from `start` to `end`, which may be NULL. Collective; free the join even after a failure.
bool cs_join_inputs(cs_dataset *const *inputs, int input_count, const cs_channels *channels,
                    const char *start, const char *end, cs_join *join, cs_error *error);
void cs_join_free(cs_join *join);

#endif
