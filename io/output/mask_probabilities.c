#include "io/output/mask_probabilities.h"

#include "core/base/memory.h"
#include "io/file/hdf5.h"
#include "io/file/netcdf_path.h"

#include <netcdf.h>
#include <stdlib.h>
#include <string.h>

// HDF5 keeps the index of an open file's chunks in memory.
enum { READS_WHILE_OPEN = 1000 };

void cs_probability_reader_close(cs_probability_reader *reader) {
    cs_hdf5_lock();
    if (reader->is_open)
        nc_close(reader->id);
    cs_hdf5_unlock();
    free(reader->path);
    *reader = (cs_probability_reader){0};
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

bool cs_probabilities_read(cs_probability_reader *reader, const char *path, const cs_grid *grid, int step,
                           int classes, float *probabilities, bool *found, cs_error *error) {
    const size_t shape[] = {1, classes, grid->height, grid->file_width};
    cs_hdf5_lock();
    if (!reader->path || strcmp(reader->path, path) != 0 || reader->reads == READS_WHILE_OPEN) {
        cs_probability_reader_close(reader);
        reader->path = cs_copy_text(path);
        reader->is_open = cs_netcdf_open(path, &reader->id) == NC_NOERR;
    }
    int variable;
    *found = reader->is_open && find_probabilities(reader->id, shape, &variable);
    reader->reads += *found;
    float *stored = *found ? cs_alloc(shape[1] * shape[2] * shape[3], sizeof *stored) : NULL;
    int status =
        stored ? nc_get_vara_float(reader->id, variable, (size_t[]){step, 0, 0, 0}, shape, stored) : NC_NOERR;
    cs_hdf5_unlock();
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
