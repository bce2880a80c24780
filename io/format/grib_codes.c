#include "io/format/grib_codes.h"

#include "config.h"

#ifdef HAVE_ECCODES

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/geo/calendar.h"
#include "io/field/limits.h"
#include "io/file/files.h"
#include "io/format/grib_packing.h"

#include <eccodes.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

// ecCodes would end the program at a message that fails its assertions.
static _Thread_local jmp_buf *way_out;

static void leave(const char *message) {
    (void)message;
    if (!way_out)
        abort();
    longjmp(*way_out, 1);
}

static void take_log_line(const codes_context *context, int level, const char *message) {
    (void)context;
    if (level == CODES_LOG_FATAL)
        leave(message);
}

static void set_up_library(void) {
    codes_set_codes_assertion_failed_proc(leave);
    codes_context_set_logging_proc(codes_context_get_default(), take_log_line);
}

long cs_grib_library_version(void) {
    return codes_get_api_version();
}

// Its tables are shared, and not every build of it guards them.
static pthread_mutex_t tables = PTHREAD_MUTEX_INITIALIZER;

// Returns what is wrong with the message, or NULL.
typedef const char *field_user(codes_handle *handle, void *context);

static const char *use_message(const void *message, size_t size, bool uses_tables, field_user *use,
                               void *context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_library);
    const char *volatile fault = "is damaged";
    volatile bool locked = true;
    jmp_buf here;
    pthread_mutex_lock(&tables);
    if (setjmp(here) == 0) {
        way_out = &here;
        codes_handle *handle = codes_handle_new_from_message(NULL, message, size);
        if (!(locked = uses_tables))
            pthread_mutex_unlock(&tables);
        if (handle)
            fault = use(handle, context);
        codes_handle_delete(handle);
    }
    way_out = NULL;
    if (locked)
        pthread_mutex_unlock(&tables);
    return fault;
}

// `points` is 0 unless the values are needed.
static bool use_field(const cs_store *store, const cs_grib_place *place, int64_t points, field_user *use,
                      void *context, cs_error *error) {
    size_t size;
    unsigned char *message = cs_grib_read(store, place, points > 0, &size, error);
    if (!message)
        return false;
    const char *fault = points && !cs_grib_packing_is_sound(message, place, points)
                            ? "has damaged values"
                            : use_message(message, size, !points, use, context);
    free(message);
    return !fault || cs_grib_fail(store, place->message, fault, error);
}

static long integer(const codes_handle *handle, const char *key, long otherwise) {
    long value;
    return codes_get_long(handle, key, &value) == 0 && value != CODES_MISSING_LONG ? value : otherwise;
}

static double real(const codes_handle *handle, const char *key) {
    double value;
    return codes_get_double(handle, key, &value) == 0 && isfinite(value) && value != CODES_MISSING_DOUBLE
               ? value
               : 0;
}

// Leaves zeros after the text. False, with "", where ecCodes has no name.
static bool get_text(const codes_handle *handle, const char *key, char *text, size_t size) {
    char found[256] = "";
    const bool known = codes_get_string(handle, key, found, &(size_t){sizeof found - 1}) == 0 && found[0] &&
                       strcmp(found, "unknown") != 0 && strcmp(found, "~") != 0;
    memset(text, 0, size);
    if (known)
        snprintf(text, size, "%.*s", (int)size - 1, found);
    return known;
}

static void describe_grid(const codes_handle *handle, cs_grib_grid *grid) {
    static const char *const PROJECTION[] = {"LoVInDegrees",
                                             "Latin1InDegrees",
                                             "Latin2InDegrees",
                                             "LaDInDegrees",
                                             "DxInMetres",
                                             "DyInMetres",
                                             "orientationOfTheGridInDegrees",
                                             "latitudeOfSouthernPoleInDegrees",
                                             "longitudeOfSouthernPoleInDegrees",
                                             "jScansPositively",
                                             "numberOfGridUsed"};
    *grid = (cs_grib_grid){.points = integer(handle, "numberOfDataPoints", 0),
                           .columns = integer(handle, "Ni", 0),
                           .rows = integer(handle, "Nj", 0),
                           .gaussian = integer(handle, "N", 0),
                           .westward = integer(handle, "iScansNegatively", 0),
                           .by_columns = integer(handle, "jPointsAreConsecutive", 0),
                           .alternating = integer(handle, "alternativeRowScanning", 0),
                           .first_lat = real(handle, "latitudeOfFirstGridPointInDegrees"),
                           .last_lat = real(handle, "latitudeOfLastGridPointInDegrees"),
                           .first_lon = real(handle, "longitudeOfFirstGridPointInDegrees"),
                           .last_lon = real(handle, "longitudeOfLastGridPointInDegrees")};
    get_text(handle, "gridType", grid->type, sizeof grid->type);
    if (grid->columns < 1 || grid->rows < 1)
        grid->columns = grid->rows = 0;
    // The editions differ in precision, and in the range of longitudes.
    const double traits[] = {(double)grid->points,
                             (double)grid->columns,
                             (double)grid->westward,
                             (double)grid->by_columns,
                             (double)grid->alternating,
                             grid->first_lat,
                             grid->last_lat,
                             fmod(grid->first_lon + 720, 360),
                             fmod(grid->last_lon + 720, 360)};
    grid->key = cs_name_key(grid->type);
    for (int i = 0; i < CS_COUNT(traits) + CS_COUNT(PROJECTION); i++) {
        const double trait =
            i < CS_COUNT(traits) ? traits[i] : real(handle, PROJECTION[i - CS_COUNT(traits)]);
        grid->key = cs_random_key(grid->key, (uint64_t)llround(1000 * trait));
    }
    grid->relative_winds = integer(handle, "uvRelativeToGrid", 0);
}

static void describe_parameter(const codes_handle *handle, cs_grib_series *series) {
    if (!get_text(handle, "cfVarName", series->name, sizeof series->name) &&
        !get_text(handle, "shortName", series->name, sizeof series->name))
        snprintf(series->name, sizeof series->name, "param_%d_%d_%d",
                 (uint8_t)integer(handle, "discipline", integer(handle, "table2Version", 0)),
                 (uint8_t)integer(handle, "parameterCategory", 0),
                 (uint8_t)integer(handle, "parameterNumber", integer(handle, "indicatorOfParameter", 0)));
    get_text(handle, "units", series->units, sizeof series->units);
    get_text(handle, "cfName", series->standard_name, sizeof series->standard_name);
    get_text(handle, "stepType", series->step_type, sizeof series->step_type);
}

static void describe_level(const codes_handle *handle, cs_grib_field *field, cs_grib_series *series) {
    get_text(handle, "typeOfLevel", series->level_type, sizeof series->level_type);
    field->level = real(handle, "level");
    if (strcmp(series->level_type, "isobaricInPa") == 0) {
        field->level /= 100;
        snprintf(series->level_type, sizeof series->level_type, "isobaricInhPa");
    } else if (strcmp(series->level_type, "isobaricInhPa") != 0 &&
               strcmp(series->level_type, "hybrid") != 0) {
        series->level[0] = field->level;
        series->level[1] = real(handle, "bottomLevel");
        field->level = 0;
    }
}

static bool read_time(const codes_handle *handle, const char *date_key, const char *time_key,
                      int64_t *seconds) {
    const long date = integer(handle, date_key, 0), time = integer(handle, time_key, 0);
    const cs_date parts = {(int)(date / 10000), (int)(date / 100 % 100), (int)(date % 100),
                           (int)(time / 100),   (int)(time % 100),       0};
    cs_time found = {0};
    const bool ok = cs_time_from_date(CS_CALENDAR_STANDARD, parts, &found);
    *seconds = found.seconds;
    return ok;
}

// ecCodes counts a lead time off day by day, and never ends with a unit that it does not know.
static bool has_sound_lead_time(const codes_handle *handle) {
    enum { LAST_UNIT = 14, SECONDS_IN_EDITION_1 = 254, LONGEST = 10000000 };
    const long unit =
        integer(handle, "indicatorOfUnitOfTimeRange", integer(handle, "indicatorOfUnitForForecastTime", 0));
    return (unit <= LAST_UNIT || unit == SECONDS_IN_EDITION_1) &&
           labs(integer(handle, "forecastTime", 0)) <= LONGEST;
}

// Of any other, a recent ecCodes prints complaints of its own.
static bool has_sound_start(const codes_handle *handle) {
    const cs_date start = {(int)integer(handle, "year", 2000), (int)integer(handle, "month", 1),
                           (int)integer(handle, "day", 1),     (int)integer(handle, "hour", 0),
                           (int)integer(handle, "minute", 0),  0};
    return cs_time_from_date(CS_CALENDAR_STANDARD, start, &(cs_time){0}) && start.hour < 24 &&
           integer(handle, "second", 0) < 60;
}

typedef struct {
    cs_grib_field *field;
    cs_grib_series *series;
} description;

static const char *describe(codes_handle *handle, void *context) {
    enum { MINUTES = 0 };
    const description *self = context;
    cs_grib_field *field = self->field;
    cs_grib_grid *grid = &self->series->grid;
    if (!has_sound_start(handle))
        return "has no valid date";
    describe_parameter(handle, self->series);
    describe_level(handle, field, self->series);
    describe_grid(handle, grid);
    if (grid->points > CS_MAX_MESH_POINTS)
        return "has more than the limit of 100 million points";
    if (grid->points < 1 || integer(handle, "Ni", 1) < 1 || integer(handle, "Nj", 1) < 1 ||
        (grid->rows && (double)grid->rows * (double)grid->columns != (double)grid->points))
        return "has a damaged grid";
    if (!has_sound_lead_time(handle) || !read_time(handle, "validityDate", "validityTime", &field->valid) ||
        !read_time(handle, "dataDate", "dataTime", &field->start))
        return "has no valid date";
    field->member = (int32_t)integer(handle, "number", -1);
    char version[16];
    get_text(handle, "experimentVersionNumber", version, sizeof version);
    field->experiment = (uint32_t)cs_random_key(cs_name_key(version), (uint64_t)integer(handle, "centre", 0));
    if (strcmp(self->series->step_type, "instant") != 0 &&
        codes_set_long(handle, "stepUnits", MINUTES) == 0) {
        const double minutes =
            (double)integer(handle, "endStep", 0) - (double)integer(handle, "startStep", 0);
        field->interval = (int32_t)fmin(fmax(60 * minutes, 0), INT32_MAX);
    }
    return NULL;
}

bool cs_grib_describe(const cs_store *store, cs_grib_field *field, cs_grib_series *series, cs_error *error) {
    *series = (cs_grib_series){0};
    return use_field(store, &field->place, 0, describe, &(description){field, series}, error);
}

typedef struct {
    cs_grib_content content;
    size_t points;
    double *values;
} decoding;

static const char *decode(codes_handle *handle, void *context) {
    static const char *const KEYS[] = {"values", "latitudes", "longitudes"};
    const decoding *self = context;
    size_t count = 0;
    if (codes_get_size(handle, "values", &count) != 0 || count != self->points ||
        integer(handle, "numberOfCodedValues", 0) > (long)self->points)
        return "does not have a value for each point";
    int status = codes_set_double(handle, "missingValue", CS_GRIB_MISSING);
    status = status ? status : codes_get_double_array(handle, KEYS[self->content], self->values, &count);
    if (status == CODES_FUNCTIONALITY_NOT_ENABLED || status == CODES_NOT_IMPLEMENTED)
        return "is packed or placed in a way that this build of ecCodes does not read";
    return status || count != self->points ? "is damaged" : NULL;
}

bool cs_grib_decode(const cs_store *store, const cs_grib_place *place, cs_grib_content content,
                    int64_t points, double *values, cs_error *error) {
    return use_field(store, place, points, decode, &(decoding){content, (size_t)points, values}, error);
}

static const char *read_edges(codes_handle *handle, void *context) {
    decoding *self = context;
    if (codes_get_size(handle, "pv", &self->points) != 0 || self->points < 4 ||
        self->points > 2 * (size_t)(CS_MAX_COLUMN_LEVELS + 1))
        return "has no levels";
    self->values = cs_alloc(self->points, sizeof(double));
    return codes_get_double_array(handle, "pv", self->values, &self->points) ? "is damaged" : NULL;
}

double *cs_grib_hybrid_edges(const cs_store *store, const cs_grib_place *place, int *edges) {
    decoding found = {0};
    const bool ok = use_field(store, place, 0, read_edges, &found, &(cs_error){0});
    *edges = (int)found.points / 2;
    if (ok)
        return found.values;
    free(found.values);
    return NULL;
}

double *cs_grib_gaussian_latitudes(int64_t half) {
    enum { FINEST = 8000 };
    double *latitudes = half > 0 && half <= FINEST ? cs_alloc(2 * (size_t)half, sizeof *latitudes) : NULL;
    if (latitudes && codes_get_gaussian_latitudes(half, latitudes) == 0)
        return latitudes;
    free(latitudes);
    return NULL;
}

#else

static bool fail_not_built(const cs_store *store, cs_error *error) {
    return cs_fail(
        error,
        "%s: it is GRIB, but this climseg was built without ecCodes; install that and build again, "
        "or convert the file with grib_to_netcdf",
        store->path);
}

long cs_grib_library_version(void) {
    return 0;
}

bool cs_grib_describe(const cs_store *store, cs_grib_field *field, cs_grib_series *series, cs_error *error) {
    (void)field, (void)series;
    return fail_not_built(store, error);
}

bool cs_grib_decode(const cs_store *store, const cs_grib_place *place, cs_grib_content content,
                    int64_t points, double *values, cs_error *error) {
    (void)place, (void)content, (void)points, (void)values;
    return fail_not_built(store, error);
}

double *cs_grib_hybrid_edges(const cs_store *store, const cs_grib_place *place, int *edges) {
    (void)store, (void)place, (void)edges;
    return NULL;
}

double *cs_grib_gaussian_latitudes(int64_t half) {
    (void)half;
    return NULL;
}

#endif
