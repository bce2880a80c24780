// netCDF defines the file. It cannot take compressed chunks, so HDF5 then opens the file and adds them.
#include "io/output/mask_file.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/net/objective.h"
#include "io/file/hdf5.h"
#include "io/file/hdf5_output.h"
#include "io/file/netcdf_path.h"
#include "io/output/classes.h"

#include <errno.h>
#include <math.h>
#include <netcdf.h>
#include <stdlib.h>

enum { FORMAT_VERSION = 1, STEPS_WHILE_OPEN = 500 };

enum { TIME, PLANE, PROBABILITY, VARIABLES };

struct cs_mask_file {
    cs_mask_layout layout;
    cs_replacement replacement;
    cs_netcdf_output out;
    hid_t hdf5, variables[VARIABLES]; // negative where absent
};

static bool has_failed(const cs_mask_file *file) {
    return cs_netcdf_has_failed(&file->out);
}

static void note(cs_mask_file *file, int status) {
    cs_netcdf_note(&file->out, status);
}

static void note_hdf5(cs_mask_file *file, bool ok) {
    note(file, ok ? NC_NOERR : NC_EHDFERR);
}

static bool check(const cs_mask_file *file, cs_error *error) {
    return cs_netcdf_check(&file->out, file->replacement.path, error);
}

static const struct {
    const char *name;
    nc_type type;
} STORED[] = {[CS_MASK_CLASSES] = {"LABELS", NC_BYTE},
              [CS_MASK_EVENT_IDS] = {"event_id", NC_INT},
              [CS_MASK_PROBABILITIES] = {"probability", NC_FLOAT}};

static cs_mask_variable main_variable(const cs_mask_layout *layout) {
    return layout->classes ? CS_MASK_CLASSES : CS_MASK_EVENT_IDS;
}

static int define_planes(cs_mask_file *file, cs_mask_variable which, int rank, const int *dimensions) {
    const cs_grid *grid = file->layout.grid;
    size_t chunk[] = {1, 1, cs_mask_chunk_rows(grid, which), grid->file_width};
    int variable = -1;
    note(file, nc_def_var(file->out.id, STORED[which].name, STORED[which].type, rank, dimensions, &variable));
    note(file, nc_def_var_chunking(file->out.id, variable, NC_CHUNKED, chunk + 4 - rank));
    note(file,
         nc_def_var_deflate(file->out.id, variable, which != CS_MASK_CLASSES, true, CS_MASK_DEFLATE_LEVEL));
    return variable;
}

static void define_probabilities(cs_mask_file *file, int time, int lat, int lon) {
    const int classes =
        cs_netcdf_define_kinds(&file->out, "class", 0, file->layout.classes, cs_class_meaning);
    int probability = define_planes(file, CS_MASK_PROBABILITIES, 4, (int[]){time, classes, lat, lon});
    cs_netcdf_put_texts(&file->out, probability,
                        (cs_attribute[]){{"long_name", "probability of each class"}, {"units", "1"}, {0}});
}

static void define(cs_mask_file *file) {
    const cs_mask_layout *layout = &file->layout;
    const cs_attribute time[] = {{"standard_name", "time"},
                                 {"units", CS_TIME_UNITS},
                                 {"calendar", cs_calendar_name(layout->calendar)},
                                 {"axis", "T"},
                                 {0}};
    int dimensions[3] = {0};
    // An unlimited time lets ncrcat and its like join the files.
    cs_netcdf_define_axis(&file->out, "time", NC_UNLIMITED, NC_DOUBLE, layout->calendar ? time : NULL,
                          dimensions);
    int lat_id = cs_netcdf_define_axis(&file->out, "lat", layout->grid->height, NC_DOUBLE,
                                       cs_latitude_attributes, dimensions + 1);
    int lon_id = cs_netcdf_define_axis(&file->out, "lon", layout->grid->file_width, NC_DOUBLE,
                                       cs_longitude_attributes, dimensions + 2);
    if (layout->classes) {
        int plane = define_planes(file, CS_MASK_CLASSES, 3, dimensions);
        cs_netcdf_put_texts(&file->out, plane, (cs_attribute[]){{"long_name", "predicted class"}, {0}});
        cs_netcdf_put_flags(&file->out, plane, 0, layout->classes, cs_class_meaning);
    } else {
        int plane = define_planes(file, CS_MASK_EVENT_IDS, 3, dimensions);
        cs_netcdf_put_texts(&file->out, plane,
                            (cs_attribute[]){{"long_name", "id in events.csv; 0 for none"}, {0}});
    }
    cs_netcdf_put_identity(&file->out, layout->classes ? "climseg-mask" : "climseg-event-ids",
                           FORMAT_VERSION);
    cs_netcdf_put_texts(&file->out, NC_GLOBAL, layout->attributes);
    if (layout->probabilities)
        define_probabilities(file, dimensions[0], dimensions[1], dimensions[2]);
    note(file, nc_put_var_double(file->out.id, lat_id, layout->grid->file_lat));
    note(file, nc_put_var_double(file->out.id, lon_id, layout->grid->file_lon));
}

static void open_for_chunks(cs_mask_file *file) {
    const cs_mask_layout *layout = &file->layout;
    const char *const names[VARIABLES] = {layout->calendar ? "time" : NULL,
                                          STORED[main_variable(layout)].name,
                                          layout->probabilities ? STORED[CS_MASK_PROBABILITIES].name : NULL};
    errno = 0;
    if (!has_failed(file))
        note_hdf5(file,
                  (file->hdf5 = cs_hdf5_output_reopen(file->replacement.temporary, &file->out.cause)) >= 0);
    for (int i = 0; i < VARIABLES && !has_failed(file); i++)
        if (names[i])
            note_hdf5(file, (file->variables[i] = H5Dopen2(file->hdf5, names[i], H5P_DEFAULT)) >= 0);
}

static void close_for_chunks(cs_mask_file *file) {
    errno = 0;
    for (int i = 0; i < VARIABLES; i++) {
        note_hdf5(file, cs_hdf5_close(file->variables[i]));
        file->variables[i] = -1;
    }
    note_hdf5(file, cs_hdf5_close(file->hdf5));
    file->hdf5 = -1;
}

cs_mask_file *cs_mask_file_create(const char *path, const cs_mask_layout *layout, cs_error *error) {
    cs_mask_file *file = cs_alloc(1, sizeof *file);
    *file = (cs_mask_file){.layout = *layout, .hdf5 = -1, .variables = {-1, -1, -1}};
    if (!cs_replacement_begin(&file->replacement, path, error)) {
        free(file);
        return NULL;
    }
    cs_hdf5_lock();
    errno = 0;
    note(file, cs_netcdf_create(file->replacement.temporary, &file->out.id));
    if (!has_failed(file)) {
        define(file);
        note(file, nc_close(file->out.id));
    }
    open_for_chunks(file);
    cs_hdf5_unlock();
    if (check(file, error))
        return file;
    cs_mask_file_close(file, false, error);
    return NULL;
}

static void put_time(cs_mask_file *file, hsize_t step, cs_time time) {
    const hid_t variable = file->variables[TIME];
    const hsize_t steps = step + 1, one = 1;
    const double seconds = time.calendar ? (double)time.seconds : NAN;
    note_hdf5(file, H5Dset_extent(variable, &steps) >= 0);
    hid_t stored = H5Dget_space(variable), single = H5Screate(H5S_SCALAR);
    note_hdf5(file, H5Sselect_hyperslab(stored, H5S_SELECT_SET, &step, NULL, &one, NULL) >= 0 &&
                        H5Dwrite(variable, H5T_NATIVE_DOUBLE, single, stored, H5P_DEFAULT, &seconds) >= 0);
    cs_hdf5_close(single);
    cs_hdf5_close(stored);
}

static void put_chunks(cs_mask_file *file, int which, hsize_t step, const cs_mask_chunks *chunks,
                       size_t *offset) {
    const cs_grid *grid = file->layout.grid;
    const hsize_t planes = which == PROBABILITY ? file->layout.classes : 1;
    const int rows =
        cs_mask_chunk_rows(grid, which == PROBABILITY ? CS_MASK_PROBABILITIES : main_variable(&file->layout));
    // Only the probabilities have an axis between time and latitude.
    const int lat_axis = which == PROBABILITY ? 2 : 1;
    hsize_t shape[4] = {step + 1, planes}, start[4] = {step};
    shape[lat_axis] = grid->height;
    shape[lat_axis + 1] = grid->file_width;
    note_hdf5(file, H5Dset_extent(file->variables[which], shape) >= 0);
    for (hsize_t plane = 0; plane < planes; plane++)
        for (int row = 0; row < grid->height && !has_failed(file); row += rows) {
            size_t bytes;
            const void *chunk = cs_mask_chunks_next(chunks, offset, &bytes);
            start[1] = plane;
            start[lat_axis] = row;
            note_hdf5(file, H5Dwrite_chunk(file->variables[which], H5P_DEFAULT, 0, start, bytes, chunk) >= 0);
        }
}

bool cs_mask_file_write_chunks(cs_mask_file *file, int64_t step, cs_time time, const cs_mask_chunks *chunks,
                               cs_error *error) {
    size_t offset = 0;
    cs_hdf5_lock();
    errno = 0;
    if (file->layout.calendar)
        put_time(file, step, time);
    put_chunks(file, PLANE, step, chunks, &offset);
    if (file->layout.probabilities)
        put_chunks(file, PROBABILITY, step, chunks, &offset);
    // HDF5 keeps the index of an open file's chunks in memory.
    if ((step + 1) % STEPS_WHILE_OPEN == 0) {
        close_for_chunks(file);
        open_for_chunks(file);
    }
    cs_hdf5_unlock();
    return check(file, error);
}

bool cs_mask_file_write(cs_mask_file *file, int64_t step, cs_time time, const void *plane, cs_error *error) {
    cs_mask_chunks chunks = {0};
    cs_mask_chunks_add(&chunks, file->layout.grid, main_variable(&file->layout), plane, 1);
    bool ok = cs_mask_file_write_chunks(file, step, time, &chunks, error);
    free(chunks.data);
    return ok;
}

bool cs_mask_file_flush(cs_mask_file *file, cs_error *error) {
    close_for_chunks(file);
    return check(file, error);
}

bool cs_mask_file_close(cs_mask_file *file, bool ok, cs_error *error) {
    if (!file)
        return ok;
    close_for_chunks(file);
    ok = cs_replacement_end(&file->replacement, ok && check(file, error), error);
    free(file);
    return ok;
}
