// The samples of some folders and files, in any layout, joined by time where need be. They are sorted
// bytewise by the name of the file that leads them (see join.h), then by step.
#ifndef CS_IO_SAMPLE_DATASET_H
#define CS_IO_SAMPLE_DATASET_H

#include "core/base/region.h"
#include "core/geo/grid.h"
#include "io/archive/entries.h"
#include "io/archive/selection.h"
#include "io/field/filling.h"
#include "io/field/limits.h"
#include "io/field/request.h"

typedef struct {
    const cs_channels *channels; // copied; NULL or none for labels alone
    bool all_channels;           // with no `channels`: take all that the files offer
    bool optional_channels;      // a sample may lack some; see cs_dataset_has
    bool lenient;            // a file that is of no use is no error, even among others that are whole samples
    bool alone;              // with `optional_channels`: no file is joined with another
    bool want_labels;        // join them where there are any
    bool need_labels;        // a file without the chosen label set is an error
    int label_id;            // which label set, from 0
    int classes;             // a label from this up is an error; 0 stands for 3
    bool local;              // --fs local: each node lists its own folder and has its own dataset
    bool masks;              // where a folder has *.mask.nc and other files, take the masks, not the rest
    bool skip_bad_files;     // warn of a file that cannot be used, and leave it out
    int64_t max_files;       // --trn-sz: keep so many of the sorted files; 0 keeps all
    const char *stats_path;  // --stats, or NULL; "" also ignores the index beside the data
    cs_missing_rule missing; // for the samples that a prefetcher reads
    int window;              // the steps that a prefetcher gives for a sample (see window.h); 0 stands for 1
    int64_t step_seconds;    // how far apart they should be; 0 leaves that to the data
    size_t chunk_cache_bytes; // the most to keep of chunks that span steps; 0 for a share of the free memory
    cs_observer *observer;    // sees every read as a region, and signs of life; may be NULL
} cs_dataset_options;

typedef struct cs_dataset {
    char *folder;
    int64_t count, file_count, skipped_files;
    int64_t repeats; // samples that are `repeated`
    cs_sample *samples;
    cs_data_file *files;           // those that lead, with the steps that are samples
    struct cs_joined_data *joined; // which owns those three; its `description` is of the first sample
    int families;                  // with `all_channels`: the sets of files that were joined

    int window;           // at least 1
    int64_t step_seconds; // between the steps of a window; 0 if no sample has a neighbour

    cs_channels channels;
    cs_dataset_options options; // with `classes` resolved
    const cs_world *world;      // borrowed
    MPI_Comm comm;              // the ranks that have this same dataset: all, or with `local` the node's
    int rank, ranks;            // within `comm`

    // Of the first sample.
    cs_grid grid;
    char units[CS_MAX_CHANNELS][CS_CHANNEL_NAME_SIZE]; // after conversion; "" where unknown
    char
        *matches; // a line for each channel that came from another name, level or unit, and one on the window

    // Owned. If its opener fills it in, a prefetcher gives the samples, which all have `grid`'s size, on
    // this.
    cs_grid regridded;

    struct cs_dataset_state *state;
} cs_dataset;

// Lists the selection, which it copies but for its texts, and checks the files' headers, each on one rank.
// Collective over the world, and all ranks get the same outcome. `world` may be NULL for a process without
// MPI. Returns NULL on failure. Rank 0 should print `matches` once.
cs_dataset *cs_dataset_open(const cs_selection *selection, const cs_dataset_options *options,
                            const cs_world *world, cs_error *error);
// Not collective; call it before MPI ends. Takes NULL.
void cs_dataset_close(cs_dataset *dataset);

// Fails, naming a file that differs, unless all have this size; which is checked on every rank of the
// world. Collective. Training passes the size of `grid`.
bool cs_dataset_check_size(const cs_dataset *dataset, int height, int width, cs_error *error);

// Missing values are reported once a job. Rank 0 warns as soon as it meets one; what other ranks have met
// waits for this call, or else for cs_dataset_close. Collective over the world.
void cs_dataset_report_missing(cs_dataset *dataset);

// For a program that leaves the repeated samples out. Rank 0 says so, once.
void cs_dataset_warn_of_repeats(const cs_dataset *dataset);

const cs_data_file *cs_dataset_file_of(const cs_dataset *dataset, int64_t sample);
// The caller frees these: the path of a file; "NAME", or "NAME[STEP]" in a file of several steps.
char *cs_dataset_path(const cs_dataset *dataset, int64_t file);
char *cs_dataset_sample_name(const cs_dataset *dataset, int64_t sample);

// From now on every sample is read on this grid, which is borrowed.
void cs_dataset_regrid_to(cs_dataset *dataset, const cs_grid *grid);

// Whether a sample has a channel or, with CS_LABELS, labels.
enum { CS_LABELS = -1 };
bool cs_dataset_has(const cs_dataset *dataset, int64_t sample, int channel);
// A number that changes with whatever the samples of a file are read from.
uint64_t cs_dataset_file_key(const cs_dataset *dataset, int64_t file);
// "FIRST to LAST" if --start or --end has cut a file, which the caller frees; else NULL.
char *cs_dataset_cut_dates(const cs_dataset *dataset, int64_t file);

// The following are not collective, and any number of threads may call them at once.

// Retries errors that may pass.
bool cs_dataset_read(cs_dataset *dataset, int64_t sample, cs_request *request, cs_error *error);
// The same, but with holes filled as the option `missing` says. They are filled from the whole sample, so
// that all who read bands of it agree.
bool cs_dataset_read_filled(cs_dataset *dataset, int64_t sample, cs_request *request, cs_error *error);
// Says that a channel has no value to fill its holes from. Returns false.
bool cs_dataset_fail_to_fill(const cs_dataset *dataset, int64_t sample, int channel, cs_error *error);
// The grid of one file, which the caller frees.
bool cs_dataset_read_grid(cs_dataset *dataset, int64_t file, cs_grid *grid, cs_error *error);
// Makes the pixels beyond the edge of a sample's mesh unlabelled in `mask`, and NaN in `count` planes.
bool cs_dataset_clear_uncovered(cs_dataset *dataset, int64_t sample, uint8_t *mask, float *planes, int count,
                                cs_error *error);
// Widens `range` by a whole sample: by its file's own statistics if it has them, else by its values.
bool cs_dataset_widen_range(cs_dataset *dataset, int64_t sample, cs_normalization *range, cs_error *error);

// For the other files of this folder.

// Notes that a sample has missing values.
void cs_dataset_note_missing(cs_dataset *dataset, int64_t sample, int64_t count);

// The min and max that a sample's file states; `stated` is false if it has none.
bool cs_dataset_stated_range(cs_dataset *dataset, int64_t sample, cs_normalization *range, bool *stated,
                             cs_error *error);

// Rows that keep a band of the fields within a few tens of megabytes.
int cs_dataset_band_rows(const cs_dataset *dataset, int64_t sample);

// cs_world_agree, for a dataset that may have no world.
static inline bool cs_dataset_agree(const cs_dataset *dataset, bool ok, cs_error *error) {
    return (!dataset->world || cs_world_agree(dataset->world, ok, error)) && ok;
}

#endif
