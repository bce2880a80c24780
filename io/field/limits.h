// What the reader refuses beyond, before it allocates anything. doc/data.md states them.
#ifndef CS_IO_FIELD_LIMITS_H
#define CS_IO_FIELD_LIMITS_H

enum {
    CS_MAX_SAMPLES = 50000000, // in a folder
    CS_MAX_FILE_STEPS = 5000000,
    CS_MAX_FILE_CHANNELS = 4096,
    CS_MAX_GRID_POINTS = 1 << 30,
    CS_MAX_LABEL_SETS = 1024,
    CS_MAX_FILE_VARIABLES = 10000, // of a Zarr store or GRIB file, or with those in NetCDF groups
    CS_MAX_MESH_POINTS = 100000000,
    CS_MAX_COLUMN_LEVELS = 1000, // of a column that is integrated
    CS_MAX_FOLDER_DEPTH = 32,
};

#endif
