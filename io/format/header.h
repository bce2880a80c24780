// A file's axes, variables and attributes, whatever its format. The cf_ files of io/layout give them their
// meaning, and call no library themselves.
#ifndef CS_IO_FORMAT_HEADER_H
#define CS_IO_FORMAT_HEADER_H

#include "io/format/cf_encoding.h"

enum { CS_VARIABLE_NAME_SIZE = 257, CS_ATTRIBUTE_SIZE = 256 };
enum { CS_GLOBAL = -1 }; // in the place of a variable, for the attributes of the file

typedef enum {
    CS_AXIS_OTHER,
    CS_AXIS_LAT,
    CS_AXIS_LON,
    CS_AXIS_TIME,
    CS_AXIS_LEVEL,
    CS_AXIS_MEMBER,
    CS_AXIS_LEAD,    // of a forecast
    CS_AXIS_VERSION, // ERA5's expver: each step is in one slice, and missing in the others
    CS_AXIS_MESH,    // along points that have their own latitudes and longitudes
} cs_axis_kind;

typedef struct {
    char name[CS_VARIABLE_NAME_SIZE];
    int id; // the format's
    int64_t length;
    cs_axis_kind kind;
    int coordinate; // a variable, or -1
} cs_dimension;

typedef enum { CS_NUMBERS, CS_TEXTS, CS_LETTERS, CS_OTHER_VALUES } cs_value_kind;

typedef struct {
    char name[CS_VARIABLE_NAME_SIZE], path[CS_VARIABLE_NAME_SIZE]; // the second with its groups: "forecast/u"
    cs_value_kind holds;
    cs_element element;
    int rank;
    const cs_dimension *axes[CS_HDF5_MAX_RANK];
    // Both -1 unless it is a field. On a mesh they are its two axes, or `rank` and its only one.
    int lat_axis, lon_axis;
    bool has_gaps;        // it lacks some of its steps
    int intervals;        // the variable that has the seconds over which each step is summed; or -1
    uint64_t content_key; // equal for equal values, where the format can tell without reading them; else 0

    // For the format. The header releases the last three.
    int group, id;
    struct json_t *attributes; // in the place of the format's `attribute`
    double *values;            // in the place of its `read`
    void *description;
} cs_variable;

typedef struct {
    char text[CS_ATTRIBUTE_SIZE];
    cs_attribute_numbers numbers;
} cs_attribute_value;

typedef struct cs_header cs_header;

// A format lists the variables and locates their values. All that follows `locate` may be NULL.
typedef struct {
    const char *extensions;    // parted by spaces
    const char *how_to_select; // part of a file, for messages
    bool needs_lock;           // HDF5's, for as long as the header is in use
    bool (*recognises)(const cs_store *store);
    bool (*list)(cs_header *header, cs_error *error);
    bool (*locate)(const cs_header *header, int variable, cs_array *array, cs_error *error);
    bool (*attribute)(const cs_header *header, int variable, const char *name, cs_attribute_value *value);
    bool (*read)(const cs_header *header, int variable, int64_t count, double *values);
    bool (*read_text)(const cs_header *header, int variable, size_t index, char text[CS_ATTRIBUTE_SIZE]);
    // What stands where nothing was written; NaN if that is no mark.
    double (*unwritten)(const cs_header *header, int variable);
} cs_file_format;

struct cs_header {
    const char *path, *layout; // "NetCDF-4", "Zarr 3", ...
    cs_store *store;
    const cs_file_format *format;
    int axis_count, variable_count;
    cs_dimension **axes;
    cs_variable *variables;

    // For the format. The header releases both.
    struct json_t *attributes;
    void *description;
};

// Free the header even after a failure; the store stays open.
bool cs_header_open(cs_header *header, const cs_file_format *format, cs_store *store, cs_error *error);
void cs_header_free(cs_header *header);

// Whether any variable has gaps.
bool cs_header_has_gaps(const cs_header *header);

// The variable of this name or path that lies nearest to `beside`, which may be CS_GLOBAL; or -1.
int cs_header_find(const cs_header *header, const char *name, int beside);

bool cs_header_has(const cs_header *header, int variable, const char *name);
// A text attribute without its outer spaces, or "". Returns `text`.
char *cs_header_text(const cs_header *header, int variable, const char *name, char text[CS_ATTRIBUTE_SIZE]);
// A text counts as the number that it starts with.
cs_attribute_numbers cs_header_numbers(const cs_header *header, int variable, const char *name);

// The missing values and packing of a variable of numbers, and the type that its values really have.
bool cs_header_encoding(const cs_header *header, int variable, cs_encoding *encoding, cs_element *element,
                        cs_error *error);
// Finds where its values lie, and how they are encoded. Close the array even after a failure.
bool cs_header_locate(const cs_header *header, int variable, cs_array *array, cs_encoding *encoding,
                      cs_error *error);

// All `count` values of a small variable, unpacked, and if `masked` with NaN for missing ones. The caller
// frees them; NULL if they cannot be read.
double *cs_header_values(const cs_header *header, int variable, int64_t count, bool masked);
// Says why that gave NULL. Returns false.
bool cs_header_fail_to_read(const cs_header *header, int variable, cs_error *error);
// Entry `index` of a list of texts, or "" if it is too long. False if it cannot be read.
bool cs_header_text_value(const cs_header *header, int variable, size_t index, char text[CS_ATTRIBUTE_SIZE]);

// For the formats. A variable's address holds until the next is added.
cs_dimension *cs_header_add_axis(cs_header *header, const char *name, int64_t length);
cs_variable *cs_header_add_variable(cs_header *header, const char *path);

#endif
