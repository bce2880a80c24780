#include "data-tools/writer.h"

#include "config.h"
#include "io/file/files.h"
#include "io/file/netcdf_path.h"

#include <errno.h>
#include <math.h>
#include <netcdf.h>
#include <string.h>

typedef struct {
    int id, status, cause; // the first failure sticks
    int time, labels, fields[CS_MAX_CHANNELS];
} netcdf_file;

static void note(netcdf_file *file, int status) {
    if (file->status == NC_NOERR && status != NC_NOERR) {
        file->status = status;
        file->cause = errno;
    }
}

static void put_text(netcdf_file *file, int variable, const char *name, const char *text) {
    if (text)
        note(file, nc_put_att_text(file->id, variable, name, strlen(text), text));
}

static int define(netcdf_file *file, const char *name, nc_type type, int rank, const int *axes,
                  const char *description, const char *units) {
    int variable = -1;
    note(file, nc_def_var(file->id, name, type, rank, axes, &variable));
    put_text(file, variable, rank == 1 ? "standard_name" : "long_name", description);
    put_text(file, variable, "units", units);
    return variable;
}

static void define_all(netcdf_file *file, const cs_sample_format *format, size_t steps,
                       const cs_sample_values *first) {
    int axes[3] = {0};
    note(file, nc_def_dim(file->id, "time", steps, &axes[0]));
    note(file, nc_def_dim(file->id, "lat", (size_t)format->grid->height, &axes[1]));
    note(file, nc_def_dim(file->id, "lon", (size_t)format->grid->width, &axes[2]));
    put_text(file, NC_GLOBAL, "Conventions", "CF-1.8");
    put_text(file, NC_GLOBAL, "title", first->labels ? "Labelled samples" : "Samples");
    put_text(file, NC_GLOBAL, "history", "written by " PACKAGE_STRING);
    put_text(file, NC_GLOBAL, "recipe", format->recipe);
    put_text(file, NC_GLOBAL, "input_folder", format->input_folder);
    if (first->time.calendar) {
        file->time = define(file, "time", NC_DOUBLE, 1, &axes[0], "time", CS_TIME_UNITS);
        put_text(file, file->time, "calendar", cs_calendar_name(first->time.calendar));
    }
    int lat = define(file, "lat", NC_DOUBLE, 1, &axes[1], "latitude", "degrees_north");
    int lon = define(file, "lon", NC_DOUBLE, 1, &axes[2], "longitude", "degrees_east");
    for (int k = 0; k < format->channels.count; k++) {
        const char *name = format->channels.names[k];
        char plain[CS_CHANNEL_NAME_SIZE]; // a slash would name a group
        snprintf(plain, sizeof plain, "%s", name);
        for (char *slash = plain; (slash = strchr(slash, '/'));)
            *slash = '_';
        file->fields[k] =
            define(file, plain, NC_FLOAT, 3, axes, name, format->units[k][0] ? format->units[k] : NULL);
        note(file, nc_put_att_float(file->id, file->fields[k], "_FillValue", NC_FLOAT, 1, &(float){NAN}));
    }
    if (first->labels) {
        file->labels =
            define(file, "LABELS", NC_BYTE, 3, axes, "class", NULL); // CF-1.8 has no unsigned types
        put_text(file, file->labels, "source", format->label_origin);
        // Those of import may have unlabelled pixels.
        if (format->input_folder)
            note(file,
                 nc_put_att_schar(file->id, file->labels, "_FillValue", NC_BYTE, 1, &(signed char){-1}));
    }
    note(file, nc_enddef(file->id));
    note(file, nc_put_var_double(file->id, lat, format->grid->lat));
    note(file, nc_put_var_double(file->id, lon, format->grid->lon));
}

static void put_step(netcdf_file *file, const cs_sample_format *format, size_t step,
                     const cs_sample_values *values) {
    size_t start[] = {step, 0, 0}, count[] = {1, (size_t)format->grid->height, (size_t)format->grid->width};
    if (values->time.calendar)
        note(file, nc_put_var1_double(file->id, file->time, start, &(double){(double)values->time.seconds}));
    for (int k = 0; k < format->channels.count; k++)
        note(file, nc_put_vara_float(file->id, file->fields[k], start, count,
                                     values->fields + k * count[1] * count[2]));
    if (values->labels)
        note(file, nc_put_vara(file->id, file->labels, start, count, values->labels));
}

bool cs_write_netcdf_samples(const char *path, const cs_sample_format *format, int64_t first, int64_t count,
                             cs_sample_maker *make, void *context, cs_sample_values *values,
                             cs_error *error) {
    cs_replacement replacement;
    double pixels = (double)format->grid->height * format->grid->width;
    if (!cs_check_free_space(path, (double)count * pixels * (4.0 * format->channels.count + 1), error) ||
        !cs_replacement_begin(&replacement, path, error))
        return false;
    cs_hdf5_lock();
    netcdf_file file = {0};
    errno = 0;
    note(&file, cs_netcdf_create(replacement.temporary, &file.id));
    bool created = file.status == NC_NOERR, ok = true;
    for (int64_t step = 0; ok && file.status == NC_NOERR && step < count; step++) {
        cs_sample_values made = *values;
        ok = !make || make(context, first + step, &made, error);
        if (ok && step == 0)
            define_all(&file, format, (size_t)count, &made);
        if (ok)
            put_step(&file, format, (size_t)step, &made);
    }
    if (created)
        note(&file, nc_close(file.id));
    cs_hdf5_unlock();
    ok = ok && (file.status == NC_NOERR || cs_netcdf_fail_to_write(path, file.status, file.cause, error));
    return cs_replacement_end(&replacement, ok, error);
}

bool cs_write_netcdf_sample(const char *path, const cs_sample_format *format, cs_sample_values *values,
                            cs_error *error) {
    return cs_write_netcdf_samples(path, format, 0, 1, NULL, NULL, values, error);
}
