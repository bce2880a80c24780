/* A simulation that finds its storms as it runs. Each rank has a band of latitudes.
 *
 *     mpicc in_situ.c $(pkg-config --cflags --libs climseg netcdf) -o in_situ
 *     mpiexec -n 3 ./in_situ MODEL WEATHER.nc masks.bin
 *
 * In the place of real dynamics, it replays the fields (time, lat, lon) of a NetCDF file. masks.bin gets a
 * byte for each point of each step.
 */
#include <climseg_mpi.h>

#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void stop(const char *why) {
    fprintf(stderr, "in_situ: %s\n", why);
    sleep(1); // or the launcher may end the job before it has passed the message on
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static void check(climseg_status status) {
    if (status != CLIMSEG_OK)
        stop(climseg_error());
}

static void check_netcdf(int status) {
    if (status != NC_NOERR)
        stop(nc_strerror(status));
}

static void *allocate(size_t count, size_t size) {
    void *block = calloc(count, size);
    if (!block)
        stop("out of memory");
    return block;
}

static size_t length_of(int file, const char *dimension) {
    int id;
    size_t length;
    check_netcdf(nc_inq_dimid(file, dimension, &id));
    check_netcdf(nc_inq_dimlen(file, id, &length));
    return length;
}

static void read_part(int file, const char *name, const size_t *start, const size_t *count, double *values) {
    int id;
    check_netcdf(nc_inq_varid(file, name, &id));
    check_netcdf(nc_get_vara_double(file, id, start, count, values));
}

static void print_line(void *context, int is_warning, const char *line) {
    fprintf(context, "climseg: %s%s\n", is_warning ? "warning: " : "", line);
}

int main(int argc, char **argv) {
    int rank, ranks, file;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc != 4)
        stop("give a model, a NetCDF file, and a file for the masks");

    climseg_model *model;
    check(
        climseg_mpi_open(&model, MPI_COMM_WORLD, (const char *[]){argv[1], NULL}, NULL, print_line, stdout));
    const climseg_description *wanted = climseg_describe(model);

    /* The simulation's own state. */
    check_netcdf(nc_open(argv[2], NC_NOWRITE, &file));
    const size_t steps = length_of(file, "time"), height = length_of(file, "lat"),
                 width = length_of(file, "lon");
    const size_t first = height * rank / ranks, rows = height * (rank + 1) / ranks - first;
    double *lat = allocate(rows, sizeof *lat), *lon = allocate(width, sizeof *lon);
    double *fields = allocate(wanted->channel_count * rows * width, sizeof *fields);
    read_part(file, "lat", &first, &rows, lat);
    read_part(file, "lon", (size_t[]){0}, &width, lon);

    /* Tell climseg once where it lies. Fields without a "units" attribute must be in wanted->units. */
    const int64_t shape[] = {(int64_t)rows, (int64_t)width};
    const char *const dimensions[] = {"lat", "lon", NULL};
    climseg_array *arrays = allocate(2 + wanted->channel_count, sizeof *arrays);
    arrays[0] = (climseg_array){"lat", (const char *[]){"lat", NULL}, &shape[0], .type = CLIMSEG_FLOAT64,
                                .values = lat};
    arrays[1] = (climseg_array){"lon", (const char *[]){"lon", NULL}, &shape[1], .type = CLIMSEG_FLOAT64,
                                .values = lon};
    for (int k = 0; k < wanted->channel_count; k++)
        arrays[2 + k] = (climseg_array){wanted->channels[k], dimensions, shape, .type = CLIMSEG_FLOAT64,
                                        .values = fields + k * rows * width};
    check(climseg_bind(model, arrays, 2 + wanted->channel_count, NULL));
    free(arrays);

    MPI_File masks;
    if (MPI_File_open(MPI_COMM_WORLD, argv[3], MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &masks) !=
        MPI_SUCCESS)
        stop("cannot write the masks");
    uint8_t *labels = allocate(rows * width, 1);
    for (size_t step = 0; step < steps; step++) {
        for (int k = 0; k < wanted->channel_count; k++)
            read_part(file, wanted->channels[k], (size_t[]){step, first, 0}, (size_t[]){1, rows, width},
                      fields + k * rows * width);
        check(climseg_predict(model, 0, labels, NULL));
        MPI_File_write_at_all(masks, (MPI_Offset)((step * height + first) * width), labels,
                              (int)(rows * width), MPI_BYTE, MPI_STATUS_IGNORE);
    }

    MPI_File_close(&masks);
    climseg_close(model);
    nc_close(file);
    free(labels);
    free(fields);
    free(lon);
    free(lat);
    MPI_Finalize();
    return 0;
}
