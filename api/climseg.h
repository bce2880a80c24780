/* climseg as a library: masks of tropical cyclones and atmospheric rivers from arrays in memory.
 *
 *     climseg_open      once
 *     climseg_bind      whenever the arrays move, or their shape or coordinates change
 *     climseg_predict   for each time step
 *     climseg_close
 *
 * The library never prints or ends the process, and needs no MPI_Init. Threads may use different models at
 * once, and one model in turn. The manual's page library.md has examples.
 */
#ifndef CLIMSEG_H
#define CLIMSEG_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    CLIMSEG_OK = 0,
    CLIMSEG_FAILED = 1,    /* the model, the data or the device */
    CLIMSEG_INVALID = 2,   /* an argument or an option */
    CLIMSEG_NO_MEMORY = 3, /* the model is still open, but must be bound again */
    CLIMSEG_BROKEN = 4     /* this rank has failed and cannot tell the others: end the job */
} climseg_status;

/* Why this thread's last failed call failed, in one line. */
const char *climseg_error(void);

/* Such as "0.1.0". */
const char *climseg_version(void);

typedef struct climseg_model climseg_model;

/* Gets, line by line and on the calling thread, what climseg-predict would print. */
typedef void climseg_log(void *context, int is_warning, const char *line);

/* `paths` is whatever --model takes. `options` has climseg-predict's options for the model, word by word, and
 * "--threads", "N". Both lists end with NULL. `options` and `log` may be NULL. On failure *model is NULL. */
climseg_status climseg_open(climseg_model **model, const char *const *paths, const char *const *options,
                            climseg_log *log, void *context);

/* Takes NULL. */
void climseg_close(climseg_model *model);

/* Later releases may add fields at its end. Its lists also end with NULL. */
typedef struct {
    int channel_count, class_count;
    const char *const *channels; /* the fields that the model reads, such as "TMQ" */
    const char *const *units;    /* of each; "" where they are not known */
    const char *const *classes;  /* such as "tropical_cyclone"; a label is an index into these */
    int window;                  /* the time steps that it looks at for one mask */
} climseg_description;

/* It lasts as long as the model. NULL for NULL. */
const climseg_description *climseg_describe(const climseg_model *model);

typedef enum {
    CLIMSEG_FLOAT32 = 1,
    CLIMSEG_FLOAT64,
    CLIMSEG_INT16,
    CLIMSEG_INT32,
    CLIMSEG_INT64
} climseg_type;

/* Fills `values` with the box of an array that begins at `start`, densely, and returns 0 if it could. */
typedef int climseg_reader(void *context, const int64_t *start, const int64_t *count, void *values);

/* A field or a coordinate, described as a NetCDF variable is. Set what you do not use to zero. */
typedef struct {
    const char *name;              /* "" for an array of nothing but the global attributes */
    const char *const *dimensions; /* their names, at most 8, and then NULL; NULL for a single value */
    const int64_t *shape;
    const int64_t *strides; /* in bytes; NULL if the array is dense and its last dimension runs fastest */
    climseg_type type;
    const void *values;
    const char *const *attributes; /* such as "units", "hPa", "_FillValue", "-999", NULL */
    climseg_reader *read;          /* in the place of `values`, for an array that is not in memory */
    void *context;                 /* for `read` */
} climseg_array;

/* Where the results lie. Later releases may add fields at its end. */
typedef struct {
    int64_t steps;
    int height, width;
    const double *latitudes, *longitudes; /* of the rows and the columns */
    const double *times;                  /* of the steps, in seconds since 1970; NULL if they have none */
    const char *calendar;                 /* of `times`, as CF names it */
    /* The arrays' dimensions that the three run along. NULL where none does, as after remapping a mesh. */
    const char *step_dimension, *row_dimension, *column_dimension;
} climseg_layout;

/* Finds the model's channels among the arrays, as the programs do in a file, and sets aside memory for their
 * grid. Coordinates are read now. Fields are read by climseg_predict, so they may change, but must stay where
 * they are. All else is copied. The earlier binding ends, also if this one fails. *layout lasts as long as
 * the binding; `layout` may be NULL. */
climseg_status climseg_bind(climseg_model *model, const climseg_array *arrays, int count,
                            const climseg_layout **layout);

/* For a step from 0, fills `labels` (height, width) and `probabilities` (class_count, height, width). Either
 * may be NULL. Beyond the edge of a mesh they are 255 and NaN. */
climseg_status climseg_predict(climseg_model *model, int64_t step, uint8_t *labels, float *probabilities);

#ifdef __cplusplus
}
#endif

#endif
