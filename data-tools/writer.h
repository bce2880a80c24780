// Writing samples, in each layout that the reader takes. Every file appears whole or not at all.
#ifndef CS_DATA_TOOLS_WRITER_H
#define CS_DATA_TOOLS_WRITER_H

#include "core/base/world.h"
#include "core/geo/calendar.h"
#include "core/geo/grid.h"
#include "io/field/channels.h"
#include "io/field/moments.h"
#include "io/file/hdf5.h"

// Each list of names follows its enum and ends with NULL.
typedef enum {
    CS_LAYOUT_SINGLE,
    CS_LAYOUT_PAIR,
    CS_LAYOUT_DEEPCAM,
    CS_LAYOUT_MERGED,
    CS_LAYOUT_NETCDF
} cs_layout;
extern const char *const cs_layout_names[];
typedef enum { CS_STORE_FLOAT32, CS_STORE_FLOAT16 } cs_stored_type;
extern const char *const cs_stored_type_names[];

// What the samples of one run have in common. The pointers are borrowed.
typedef struct {
    const cs_grid *grid;
    cs_channels channels;
    char units[CS_MAX_CHANNELS][CS_CHANNEL_NAME_SIZE];
    cs_stored_type type;      // float16 is for the single and the merged layout
    const char *label_origin; // how the labels were made, or NULL
    const char *recipe;       // kept as /climate's attribute `recipe`
    const char *input_folder; // likewise, or NULL
} cs_sample_format;

typedef struct {
    cs_time time;
    float *fields;   // (channels, height, width) of physical values
    uint8_t *labels; // (height, width), or NULL
} cs_sample_values;

// Room for one sample, or fails if it and the writers' copies would not fit in this rank's memory.
bool cs_sample_values_create(const cs_sample_format *format, const cs_world *world, cs_sample_values *values,
                             cs_error *error);
void cs_sample_values_free(cs_sample_values *values);

// "data-YYYY-MM-DD-SS-RUN", and "_HHMMSS" after it for a time between the 3-hour marks. The caller frees it.
char *cs_sample_file_stem(cs_time time, int run);

// The single, pair or DeepCAM layout. Not collective.
bool cs_write_hdf5_sample(const char *path, cs_layout layout, const cs_sample_format *format,
                          const cs_sample_values *values, cs_error *error);

// Fills `values` with sample number `sample`; it may set values->labels to NULL for that sample.
typedef bool cs_sample_maker(void *context, int64_t sample, cs_sample_values *values, cs_error *error);

// Samples first..first+count-1 as the time steps of a NetCDF-4 file. Not collective.
bool cs_write_netcdf_samples(const char *path, const cs_sample_format *format, int64_t first, int64_t count,
                             cs_sample_maker *make, void *context, cs_sample_values *values, cs_error *error);

// One that has been made already.
bool cs_write_netcdf_sample(const char *path, const cs_sample_format *format, cs_sample_values *values,
                            cs_error *error);

// For the writers of HDF5 files.

// A sample as it is stored. float16 holds only 6e-5 to 65504, to 3 digits, so a field that does not suit it
// is stored as (value - offset) / scale.
typedef struct {
    double statistics[CS_MAX_CHANNELS][CS_STATISTICS_COLUMNS];
    float packing[CS_MAX_CHANNELS][2]; // scale, offset
    const void *data;
    uint16_t *halves; // the memory of `data` for float16, else NULL; released with free()
} cs_stored_sample;

void cs_store_sample(const cs_sample_format *format, const float *fields, cs_stored_sample *stored);
// The caller closes it.
hid_t cs_stored_hdf5_type(const cs_sample_format *format);
// Names, units, coordinates, times, and the attributes of the labels if there are any. The lock is held.
bool cs_write_description(hid_t file, const cs_sample_format *format, const double *seconds, int64_t count,
                          cs_calendar calendar);

#endif
