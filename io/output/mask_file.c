#include "io/output/mask_file.h"

#include "config.h"
#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/net/objective.h"
#include "io/file/hdf5.h"
#include "io/output/classes.h"

#include <math.h>
#include <netcdf.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 1, STEPS_WHILE_OPEN = 500, CHUNK_POINTS = 1 << 20, LONGEST_ATTRIBUTE = 1 << 20 };

struct cs_mask_file {
    cs_mask_layout layout;
    cs_replacement replacement;
    int id, time, plane, probability; // the file, and its variables
    int status;                       // of the first netCDF call that failed
    void *ordered;                    // one plane in the file's order
};

static void note(cs_mask_file *file, int status) {
    if (file->status == NC_NOERR)
        file->status = status;
}

static bool check(const cs_mask_file *file, cs_error *error) {
    return file->status == NC_NOERR ||
           cs_fail(error, "%s: cannot write: %s; check the folder's permissions and free space",
                   file->replacement.path, nc_strerror(file->status));
}

static void put_texts(cs_mask_file *file, int variable, const cs_attribute *attributes) {
    for (; attributes->name; attributes++)
        note(file, nc_put_att_text(file->id, variable, attributes->name, strlen(attributes->value),
                                   attributes->value));
}

// Returns the variable, and the new dimension in `dimension`.
static int define_axis(cs_mask_file *file, const char *name, size_t size, nc_type type,
                       const cs_attribute *attributes, int *dimension) {
    int variable = -1;
    note(file, nc_def_dim(file->id, name, size, dimension));
    if (attributes) {
        note(file, nc_def_var(file->id, name, type, 1, dimension, &variable));
        put_texts(file, variable, attributes);
    }
    return variable;
}

// Each chunk is written once, so a cache would only grow with the series.
static void drop_chunk_cache(cs_mask_file *file, int variable) {
    note(file, nc_set_var_chunk_cache(file->id, variable, 1, 1, 1));
}

static int define_planes(cs_mask_file *file, const char *name, nc_type type, int rank,
                         const int *dimensions) {
    const cs_grid *grid = file->layout.grid;
    size_t chunk[] = {1, 1, CS_MIN(grid->height, CS_CEIL_DIV(CHUNK_POINTS, grid->file_width)),
                      grid->file_width};
    int variable = -1;
    note(file, nc_def_var(file->id, name, type, rank, dimensions, &variable));
    note(file, nc_def_var_chunking(file->id, variable, NC_CHUNKED, chunk + 4 - rank));
    note(file, nc_def_var_deflate(file->id, variable, type != NC_BYTE, true, 1));
    drop_chunk_cache(file, variable);
    return variable;
}

static void put_flags(cs_mask_file *file, int variable) {
    signed char values[CS_MAX_CLASSES];
    char meanings[32 * CS_MAX_CLASSES] = "";
    for (int class_id = 0, used = 0; class_id < file->layout.classes; class_id++) {
        values[class_id] = (signed char)class_id;
        used += snprintf(meanings + used, sizeof meanings - used, "%s%s", used ? " " : "",
                         cs_class_meaning(class_id));
    }
    note(file, nc_put_att_schar(file->id, variable, "flag_values", NC_BYTE, file->layout.classes, values));
    put_texts(file, variable, (cs_attribute[]){{"flag_meanings", meanings}, {0}});
}

static void define_probabilities(cs_mask_file *file, int time, int lat, int lon) {
    int dimension = -1, values[CS_MAX_CLASSES];
    int classes = define_axis(file, "class", file->layout.classes, NC_BYTE,
                              (cs_attribute[]){{"long_name", "class"}, {0}}, &dimension);
    put_flags(file, classes);
    file->probability = define_planes(file, "probability", NC_FLOAT, 4, (int[]){time, dimension, lat, lon});
    put_texts(file, file->probability,
              (cs_attribute[]){{"long_name", "probability of each class"}, {"units", "1"}, {0}});
    for (int class_id = 0; class_id < file->layout.classes; class_id++)
        values[class_id] = class_id;
    note(file, nc_put_var_int(file->id, classes, values));
}

static void define(cs_mask_file *file) {
    const cs_mask_layout *layout = &file->layout;
    const cs_attribute time[] = {{"standard_name", "time"},
                                 {"units", CS_TIME_UNITS},
                                 {"calendar", cs_calendar_name(layout->calendar)},
                                 {"axis", "T"},
                                 {0}};
    const cs_attribute lat[] = {
        {"standard_name", "latitude"}, {"units", "degrees_north"}, {"axis", "Y"}, {0}};
    const cs_attribute lon[] = {
        {"standard_name", "longitude"}, {"units", "degrees_east"}, {"axis", "X"}, {0}};
    int dimensions[3] = {0};
    // An unlimited time lets ncrcat and its like join the files.
    file->time =
        define_axis(file, "time", NC_UNLIMITED, NC_DOUBLE, layout->calendar ? time : NULL, dimensions);
    int lat_id = define_axis(file, "lat", layout->grid->height, NC_DOUBLE, lat, dimensions + 1);
    int lon_id = define_axis(file, "lon", layout->grid->file_width, NC_DOUBLE, lon, dimensions + 2);
    if (layout->classes) {
        file->plane = define_planes(file, "LABELS", NC_BYTE, 3, dimensions);
        put_texts(file, file->plane, (cs_attribute[]){{"long_name", "predicted class"}, {0}});
        put_flags(file, file->plane);
    } else {
        file->plane = define_planes(file, "event_id", NC_INT, 3, dimensions);
        put_texts(file, file->plane, (cs_attribute[]){{"long_name", "id in events.csv; 0 for none"}, {0}});
    }
    put_texts(file, NC_GLOBAL,
              (cs_attribute[]){{"Conventions", "CF-1.8"},
                               {"source", PACKAGE_STRING},
                               {"format", layout->classes ? "climseg-mask" : "climseg-event-ids"},
                               {0}});
    note(file, nc_put_att_int(file->id, NC_GLOBAL, "format_version", NC_INT, 1, &(int){FORMAT_VERSION}));
    put_texts(file, NC_GLOBAL, layout->attributes);
    if (layout->probabilities)
        define_probabilities(file, dimensions[0], dimensions[1], dimensions[2]);
    note(file, nc_put_var_double(file->id, lat_id, layout->grid->file_lat));
    note(file, nc_put_var_double(file->id, lon_id, layout->grid->file_lon));
}

cs_mask_file *cs_mask_file_create(const char *path, const cs_mask_layout *layout, cs_error *error) {
    cs_mask_file *file = cs_alloc(1, sizeof *file);
    if (!cs_replacement_begin(&file->replacement, path, error)) {
        free(file);
        return NULL;
    }
    file->layout = *layout;
    file->ordered = cs_alloc((size_t)layout->grid->height * layout->grid->file_width, sizeof(float));
    cs_hdf5_lock();
    note(file, nc_create(file->replacement.temporary, NC_NETCDF4 | NC_CLOBBER, &file->id));
    if (file->status == NC_NOERR)
        define(file);
    else
        file->id = -1;
    cs_hdf5_unlock();
    if (check(file, error))
        return file;
    cs_mask_file_close(file, false, error);
    return NULL;
}

static void put_plane(cs_mask_file *file, int variable, const size_t *start, int rank, const void *plane,
                      int value_size) {
    const cs_grid *grid = file->layout.grid;
    const size_t count[] = {1, 1, grid->height, grid->file_width};
    cs_grid_to_file_order(grid, plane, value_size, file->ordered);
    cs_hdf5_lock();
    note(file, nc_put_vara(file->id, variable, start, count + 4 - rank, file->ordered));
    cs_hdf5_unlock();
}

// HDF5 keeps the index of an open file's chunks in memory.
static void reopen(cs_mask_file *file) {
    cs_hdf5_lock();
    note(file, nc_close(file->id));
    file->id = -1;
    if (file->status == NC_NOERR)
        note(file, nc_open(file->replacement.temporary, NC_WRITE, &file->id));
    drop_chunk_cache(file, file->plane);
    if (file->layout.probabilities)
        drop_chunk_cache(file, file->probability);
    cs_hdf5_unlock();
}

bool cs_mask_file_write(cs_mask_file *file, int64_t step, cs_time time, const void *plane,
                        const float *probabilities, cs_error *error) {
    const cs_mask_layout *layout = &file->layout;
    size_t pixels = (size_t)layout->grid->height * layout->grid->width;
    if (layout->calendar) {
        cs_hdf5_lock();
        double seconds = time.calendar ? (double)time.seconds : NAN;
        note(file, nc_put_var1_double(file->id, file->time, (size_t[]){step}, &seconds));
        cs_hdf5_unlock();
    }
    put_plane(file, file->plane, (size_t[]){step, 0, 0}, 3, plane, layout->classes ? 1 : sizeof(int32_t));
    for (int class_id = 0; layout->probabilities && class_id < layout->classes; class_id++)
        put_plane(file, file->probability, (size_t[]){step, class_id, 0, 0}, 4,
                  probabilities + class_id * pixels, sizeof(float));
    if ((step + 1) % STEPS_WHILE_OPEN == 0)
        reopen(file);
    return check(file, error);
}

bool cs_mask_file_close(cs_mask_file *file, bool ok, cs_error *error) {
    if (!file)
        return ok;
    cs_hdf5_lock();
    if (file->id >= 0)
        note(file, nc_close(file->id));
    cs_hdf5_unlock();
    ok = cs_replacement_end(&file->replacement, ok && check(file, error), error);
    free(file->ordered);
    free(file);
    return ok;
}

static char *get_text(int id, const char *name) {
    size_t length;
    if (nc_inq_attlen(id, NC_GLOBAL, name, &length) != NC_NOERR || length > LONGEST_ATTRIBUTE)
        return NULL;
    char *value = cs_alloc(length + 1, 1);
    if (nc_get_att_text(id, NC_GLOBAL, name, value) == NC_NOERR)
        return value;
    free(value);
    return NULL;
}

// On success the caller holds the lock until close_read.
static bool open_to_read(const char *path, int *id) {
    cs_hdf5_lock();
    if (cs_is_file(path) && nc_open(path, NC_NOWRITE, id) == NC_NOERR)
        return true;
    cs_hdf5_unlock();
    return false;
}

static void close_read(int id) {
    nc_close(id);
    cs_hdf5_unlock();
}

bool cs_mask_file_has(const char *path, const cs_attribute *attributes) {
    int id;
    if (!open_to_read(path, &id))
        return false;
    bool has = true;
    for (; has && attributes->name; attributes++) {
        char *value = get_text(id, attributes->name);
        has = value && strcmp(value, attributes->value) == 0;
        free(value);
    }
    close_read(id);
    return has;
}

char *cs_mask_file_attribute(const char *path, const char *name) {
    int id;
    if (!open_to_read(path, &id))
        return NULL;
    char *value = get_text(id, name);
    close_read(id);
    return value;
}

static bool find_probabilities(int id, const size_t shape[4], int *variable) {
    int rank, dimensions[4];
    if (nc_inq_varid(id, "probability", variable) != NC_NOERR ||
        nc_inq_varndims(id, *variable, &rank) != NC_NOERR || rank != 4 ||
        nc_inq_vardimid(id, *variable, dimensions) != NC_NOERR)
        return false;
    size_t size;
    for (int axis = 1; axis < 4; axis++)
        if (nc_inq_dimlen(id, dimensions[axis], &size) != NC_NOERR || size != shape[axis])
            return false;
    return true;
}

bool cs_mask_file_read_probabilities(const char *path, const cs_grid *grid, int step, int classes,
                                     float *probabilities, bool *found, cs_error *error) {
    const size_t shape[] = {1, classes, grid->height, grid->file_width};
    int id, variable;
    *found = false;
    if (!open_to_read(path, &id))
        return true;
    *found = find_probabilities(id, shape, &variable);
    float *stored = *found ? cs_alloc(shape[1] * shape[2] * shape[3], sizeof *stored) : NULL;
    int status =
        stored ? nc_get_vara_float(id, variable, (size_t[]){step, 0, 0, 0}, shape, stored) : NC_NOERR;
    close_read(id);
    const float *next = stored;
    for (size_t class_id = 0; stored && class_id < shape[1]; class_id++)
        for (int i = 0; i < grid->height; i++)
            for (int j = 0; j < grid->file_width; j++)
                probabilities[(class_id * grid->height + grid->row_of[i]) * grid->width +
                              grid->column_of[j]] = *next++;
    free(stored);
    return status == NC_NOERR ||
           cs_fail(error, "%s: cannot read `probability`: %s; predict it again", path, nc_strerror(status));
}

char *cs_mask_stem(const char *name) {
    size_t length = strlen(name), suffix = strlen(CS_MASK_SUFFIX);
    if (length > suffix && strcasecmp(name + length - suffix, CS_MASK_SUFFIX) == 0)
        return cs_format("%.*s", (int)(length - suffix), name);
    // What follows the last dot of "run.2011060100" tells files apart, and is no extension.
    const char *extension = cs_path_extension(name);
    bool known = false;
    static const char *const EXTENSIONS[] = {".h5",  ".hdf5", ".hdf", ".he5",   ".nc",
                                             ".nc3", ".nc4",  ".cdf", ".netcdf"};
    for (int i = 0; i < CS_COUNT(EXTENSIONS); i++)
        known = known || strcasecmp(extension, EXTENSIONS[i]) == 0;
    return cs_format("%.*s", (int)(length - (known ? strlen(extension) : 0)), name);
}
