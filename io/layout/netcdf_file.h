// A NetCDF file's dimensions and variables, and access to their values. The cf_ files give them their
// meaning, and call no library themselves. The lock is held.
#ifndef CS_IO_LAYOUT_NETCDF_FILE_H
#define CS_IO_LAYOUT_NETCDF_FILE_H

#include "io/layout/cf_encoding.h"

#include <netcdf.h>

typedef enum {
    CS_AXIS_OTHER,
    CS_AXIS_LAT,
    CS_AXIS_LON,
    CS_AXIS_TIME,
    CS_AXIS_LEVEL,
    CS_AXIS_MEMBER,
    CS_AXIS_LEAD,    // of a forecast
    CS_AXIS_VERSION, // ERA5's expver: each step is in one slice, and missing in the others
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
    const char *path, *format;
    cs_store *store;
    int id;
    int axis_count, variable_count;
    cs_netcdf_axis *axes;
    cs_netcdf_variable *variables; // by their ids
    int64_t *offsets;              // of each variable in a classic file; else NULL
    int64_t record_bytes;          // from one record of a classic file to the next
} cs_netcdf_file;

// Lists the dimensions and variables. Free the file even after a failure; the store stays open.
bool cs_netcdf_file_open(cs_netcdf_file *file, cs_store *store, cs_error *error);
void cs_netcdf_free(cs_netcdf_file *file);

// Finds where a gridded variable's values lie. Close the array even after a failure.
bool cs_netcdf_locate(const cs_netcdf_file *file, int id, cs_array *array, cs_error *error);

// A text attribute without its outer spaces, or "". Returns `text`.
enum { CS_ATTRIBUTE_SIZE = 256 };
char *cs_netcdf_text(const cs_netcdf_file *file, int variable, const char *name,
                     char text[CS_ATTRIBUTE_SIZE]);
// The missing values and packing of a variable of numbers, and the type that its values really have.
bool cs_netcdf_encoding(const cs_netcdf_file *file, int variable, cs_encoding *encoding, cs_element *element,
                        cs_error *error);
// Whether a variable has this attribute.
bool cs_netcdf_has(const cs_netcdf_file *file, int variable, const char *name);
// All `count` values of a small variable, unpacked, and if `masked` with NaN for missing ones. The caller
// frees them; NULL if they cannot be read.
double *cs_netcdf_values(const cs_netcdf_file *file, int variable, int64_t count, bool masked);
// Says why that gave NULL. Returns false.
bool cs_netcdf_fail_to_read(const cs_netcdf_file *file, int id, cs_error *error);

// Entry `index` of a list of texts, or "" if it is too long. False if it cannot be read.
bool cs_netcdf_text_value(const cs_netcdf_file *file, int id, size_t index, char text[CS_ATTRIBUTE_SIZE]);

#endif
