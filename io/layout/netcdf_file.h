// A NetCDF file's dimensions and variables, as the parts of its layout share them. The lock is held.
#ifndef CS_IO_LAYOUT_NETCDF_FILE_H
#define CS_IO_LAYOUT_NETCDF_FILE_H

#include "io/layout/source.h"

#include <netcdf.h>

typedef enum {
    CS_AXIS_OTHER,
    CS_AXIS_LAT,
    CS_AXIS_LON,
    CS_AXIS_TIME,
    CS_AXIS_LEVEL,
    CS_AXIS_MEMBER
} cs_axis_kind;

typedef struct {
    char name[NC_MAX_NAME + 1];
    int id;
    int64_t length;
    cs_axis_kind kind;
    int coordinate; // a variable, or -1
} cs_netcdf_axis;

typedef struct {
    char name[NC_MAX_NAME + 1];
    nc_type type;
    int rank;                                     // 0 also for one of too many dimensions
    const cs_netcdf_axis *axes[CS_HDF5_MAX_RANK]; // into the file's
    int lat_axis, lon_axis;                       // both -1 unless it is a field of numbers on a grid
} cs_netcdf_variable;

typedef struct {
    const char *path;
    int id;
    int axis_count, variable_count;
    cs_netcdf_axis *axes;
    cs_netcdf_variable *variables; // by their ids
    int64_t *offsets;              // of each variable in a classic file; else NULL
    int64_t record_bytes;          // from one record of a classic file to the next
} cs_netcdf_file;

// Reads and classifies the dimensions and variables of the open file `id`.
bool cs_netcdf_catalogue(cs_netcdf_file *file, cs_error *error);

// A text attribute without its outer spaces, or "". Returns `text`.
enum { CS_ATTRIBUTE_SIZE = 256 };
char *cs_netcdf_text(const cs_netcdf_file *file, int variable, const char *name,
                     char text[CS_ATTRIBUTE_SIZE]);
// The first `capacity` numbers of an attribute; returns how many it has.
int cs_netcdf_numbers(const cs_netcdf_file *file, int variable, const char *name, int capacity,
                      double *values);
// All `count` values of a small variable, unpacked. The caller frees them; NULL if they cannot be read.
double *cs_netcdf_values(const cs_netcdf_file *file, int variable, int64_t count);

// A variable, and where it has pressure levels, one of them.
typedef struct {
    int variable;
    int level_axis, level_index; // -1 and 0 without a choice of level
    double level;                // hPa
} cs_netcdf_match;

// Finds a channel by name, then by alias, then by standard_name; `inventory` goes into the message.
// It fails for none, with match->variable at -1, and for several that are equally good.
bool cs_netcdf_find(const cs_netcdf_file *file, const char *name, const char *inventory,
                    cs_netcdf_match *match, cs_error *error);
// Appends the gridded variables, with their units and levels, to a text from cs_format.
void cs_netcdf_inventory(const cs_netcdf_file *file, char **text);
// Every channel that could be asked for: CAM5's first, then the other variables but `labels`.
void cs_netcdf_offer(const cs_netcdf_file *file, int labels, cs_channels *channels);

// Fills the times of the steps along `axis`, or with NULL the one time of the file. Those it lacks stay
// unknown.
bool cs_netcdf_read_times(const cs_netcdf_file *file, const cs_netcdf_axis *axis, cs_time *times,
                          cs_error *error);

// Walks the header of a classic file, which netCDF trusts blindly, and gives each variable's offset.
// The caller frees them. NULL if it is damaged or cut short.
int64_t *cs_netcdf_classic_offsets(const cs_store *store, int64_t *record_bytes, cs_error *error);

#endif
