#include "io/format/grib_index.h"

#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/geo/calendar.h"
#include "io/field/limits.h"
#include "io/file/files.h"
#include "io/file/identity.h"
#include "io/file/index_cache.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { INDEX_VERSION = 1 };
enum { LEAST_CACHED_FIELDS = 16 }; // fewer are scanned in milliseconds

typedef struct {
    const cs_store *store;
    int field_count, series_count;
    cs_grib_field *fields;
    cs_grib_series *series;
} scan;

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

int cs_grib_compare_fields(const void *a, const void *b) {
    const cs_grib_field *x = a, *y = b;
    return x->series != y->series   ? ORDER(x->series, y->series)
           : x->valid != y->valid   ? ORDER(x->valid, y->valid)
           : x->member != y->member ? ORDER(x->member, y->member)
                                    : ORDER(x->level, y->level);
}

// Of the fields for one time, the freshest forecast comes first, and then the shortest sum.
static int compare_candidates(const void *a, const void *b) {
    const cs_grib_field *x = a, *y = b;
    const int order = cs_grib_compare_fields(a, b);
    return order                        ? order
           : x->start != y->start       ? ORDER(y->start, x->start)
           : x->interval != y->interval ? ORDER(x->interval, y->interval)
                                        : ORDER(x->place.message, y->place.message);
}

static bool add_field(void *context, const cs_grib_place *place, cs_error *error) {
    scan *self = context;
    cs_grib_field field = {.place = *place};
    cs_grib_series series;
    if (!cs_grib_describe(self->store, &field, &series, error))
        return false;
    while (field.series < self->series_count &&
           // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it has neither padding nor NaN
           memcmp(&self->series[field.series], &series, sizeof series) != 0)
        field.series++;
    if (self->field_count == CS_MAX_FILE_STEPS || field.series == CS_MAX_FILE_VARIABLES)
        return cs_fail(
            error, "%s: it has more than the limit of %d fields or %d variables; divide it with grib_copy",
            self->store->path, CS_MAX_FILE_STEPS, CS_MAX_FILE_VARIABLES);
    if (field.series == self->series_count) {
        self->series = cs_grow(self->series, self->series_count, sizeof series);
        self->series[self->series_count++] = series;
    }
    self->fields = cs_grow(self->fields, self->field_count, sizeof field);
    self->fields[self->field_count++] = field;
    return true;
}

static bool drop_repeats(scan *self, cs_error *error) {
    qsort(self->fields, (size_t)self->field_count, sizeof *self->fields, compare_candidates);
    int kept = 1;
    for (const cs_grib_field *field = self->fields + 1; field < self->fields + self->field_count; field++) {
        const cs_grib_field *last = &self->fields[kept - 1];
        char time[CS_TIME_TEXT];
        if (cs_grib_compare_fields(last, field) != 0)
            self->fields[kept++] = *field;
        else if (last->experiment != field->experiment)
            return cs_fail(error,
                           "%s: it has %s at %s from two centres or experiments; keep one, for example with "
                           "grib_copy -w expver=0001",
                           self->store->path, self->series[field->series].name,
                           cs_time_text((cs_time){field->valid, CS_CALENDAR_STANDARD}, time));
    }
    self->field_count = kept;
    return true;
}

static size_t size_of(const cs_grib_index *index) {
    return sizeof *index + (uint32_t)index->field_count * sizeof(cs_grib_field) +
           (uint32_t)index->series_count * sizeof(cs_grib_series);
}

static uint64_t checksum_of(const cs_grib_index *index) {
    return libdeflate_crc32(0, &index->field_count, size_of(index) - sizeof index->checksum);
}

static cs_grib_index *scan_file(const cs_store *store, cs_error *error) {
    scan self = {.store = store};
    cs_grib_index *index = NULL;
    if (cs_grib_walk(store, add_field, &self, error) &&
        (self.field_count > 0 || cs_grib_fail(store, 0, "is gone", error)) && drop_repeats(&self, error)) {
        const cs_grib_index counts = {0, self.field_count, self.series_count};
        index = memcpy(cs_resize(NULL, size_of(&counts), 1), &counts, sizeof counts);
        memcpy(index->fields, self.fields, self.field_count * sizeof *self.fields);
        memcpy(index->fields + self.field_count, self.series, self.series_count * sizeof *self.series);
        index->checksum = checksum_of(index);
    }
    free(self.fields);
    free(self.series);
    return index;
}

static cs_grib_index *read_index(const char *path) {
    const int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return NULL;
    struct stat status;
    cs_grib_index counts, *index = NULL;
    if (fstat(descriptor, &status) == 0 && cs_read_all_at(descriptor, &counts, sizeof counts, 0) &&
        counts.field_count > 0 && size_of(&counts) == (size_t)status.st_size) {
        index = cs_resize(NULL, size_of(&counts), 1);
        if (!cs_read_all_at(descriptor, index, size_of(&counts), 0) ||
            index->checksum != checksum_of(index)) {
            free(index);
            index = NULL;
        }
    }
    close(descriptor);
    return index;
}

static bool write_index(const char *path, const void *index) {
    return cs_replace_file(path, index, size_of(index), &(cs_error){0});
}

cs_grib_index *cs_grib_index_of(const cs_store *store, cs_error *error) {
    cs_file_identity identity;
    if (!cs_file_identify(store->path, &identity, error))
        return NULL;
    // The stamp also tells of a change that the checksum misses. ecCodes renames parameters between versions.
    const uint64_t key = cs_random_key(cs_random_key(cs_identity_key(&identity), (uint64_t)identity.stamp),
                                       (uint64_t)cs_grib_library_version() * 100 + INDEX_VERSION);
    char *path = cs_cached_index_path(key, ".grib-index");
    cs_grib_index *index = read_index(path);
    if (!index && (index = scan_file(store, error)) && index->field_count >= LEAST_CACHED_FIELDS)
        cs_cached_index_save(path, write_index, index);
    free(path);
    return index;
}
