#include "data-tools/odd_files.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "io/archive/families.h"
#include "io/archive/repeats.h"
#include "io/archive/timetable.h"

#include <stdlib.h>
#include <string.h>

// A file's values are compared with those of so many files before it, and so many after.
enum { REACH = 3 };
enum { REPEAT_TEXT = 300 }; // after so many bytes, a file's further repeats go unnamed
// Sizes that differ by such a factor are not weather. Rain comes and goes, so it may differ more.
static const double UNLIKE = 5, UNLIKE_FOR_RAIN = 300;

// What all files should share. A trait is 0 where it is unknown.
enum { SIZE, PLACE, VARIABLES, LABELLED, CALENDAR, INTERVAL, TRAITS };

// These are of one type throughout, so that MPI can add them.
typedef struct {
    int64_t traits[TRAITS];
    int64_t channels, steps;
    cs_model_run run;
} header;

typedef struct {
    double count, squares, varying, negative; // the last two count the ranks that saw such values
} sums;

typedef struct {
    char name[CS_CHANNEL_NAME_SIZE];
} channel_name;

typedef struct {
    int64_t seconds, calendar, before, after;
} step_time;

struct cs_file_portraits {
    const cs_listing *listing;
    int64_t files;
    header *headers;
    sums **values;        // (files), then (channels)
    channel_name **names; // likewise
    step_time **times;    // (files), then (steps)
    char **repeats;       // (files): lines on its steps that another file has too, or NULL
    bool tree;
    // On rank 0.
    int *family_of;           // (files)
    int64_t (*usual)[TRAITS]; // by family
};

cs_file_portraits *cs_portraits_create(const cs_listing *listing, bool tree) {
    const int64_t files = listing->count;
    cs_file_portraits *self = cs_alloc(1, sizeof *self);
    self->listing = listing;
    self->files = files;
    self->tree = tree;
    self->times = cs_alloc((size_t)files, sizeof(step_time *));
    self->repeats = cs_alloc((size_t)files, sizeof(char *));
    self->headers = cs_alloc((size_t)files, sizeof *self->headers);
    self->values = cs_alloc((size_t)files, sizeof(sums *));
    self->names = cs_alloc((size_t)files, sizeof(channel_name *));
    return self;
}

void cs_portraits_destroy(cs_file_portraits *self) {
    for (int64_t file = 0; file < self->files; file++) {
        free(self->values[file]);
        free(self->names[file]);
        free(self->times[file]);
        free(self->repeats[file]);
    }
    free((void *)self->times);
    free((void *)self->repeats);
    free((void *)self->values);
    free((void *)self->names);
    free(self->headers);
    free(self->family_of);
    free((void *)self->usual);
    free(self);
}

static int64_t as_trait(uint64_t key) {
    return (int64_t)(key >> 2) + 1;
}

// The corners, to a hundredth of a degree. Global grids of one size all line up.
static int64_t place_of(const cs_grid *grid) {
    const double south = grid->lat[0], north = grid->lat[grid->height - 1];
    if (grid->wraps && north - south >= 180 - 2 * cs_grid_lat_spacing(grid))
        return 1;
    const double corners[] = {south, north, grid->lon[0], grid->lon[grid->width - 1]};
    uint64_t key = 0;
    for (int i = 0; i < CS_COUNT(corners); i++)
        key = cs_random_key(key, (uint64_t)cs_wrap((int)lround(100 * corners[i]), 36000));
    return as_trait(key);
}

// In any order.
static int64_t variables_of(const cs_source *source) {
    uint64_t sum = 0;
    for (int k = 0; k < source->channel_count; k++) {
        uint64_t key = 0;
        for (const char *letter = source->channels[k].name; *letter; letter++)
            key = cs_random_key(key, (unsigned char)*letter);
        sum += key;
    }
    return as_trait(sum);
}

// The shortest time from a step to the next, in seconds.
static int64_t interval_of(const cs_source *source) {
    int64_t shortest = 0;
    for (int step = 1; step < source->steps; step++) {
        int64_t seconds = llabs(source->times[step].seconds - source->times[step - 1].seconds);
        if (seconds && (!shortest || seconds < shortest))
            shortest = seconds;
    }
    return shortest;
}

void cs_portraits_add_header(cs_file_portraits *self, int64_t file, const cs_source *source) {
    // Tools rewrite one Gregorian calendar's name as the other's, and they agree since 1582.
    cs_calendar calendar = source->times[0].calendar;
    calendar = calendar == CS_CALENDAR_PROLEPTIC ? CS_CALENDAR_STANDARD : calendar;
    self->headers[file] = (header){{[SIZE] = (int64_t)source->grid.height << 32 | source->grid.width,
                                    [PLACE] = place_of(&source->grid),
                                    [VARIABLES] = variables_of(source),
                                    [LABELLED] = 1 + (source->label_sets > 0),
                                    [CALENDAR] = 1 + calendar,
                                    [INTERVAL] = interval_of(source)},
                                   source->channel_count,
                                   source->steps,
                                   source->run};
    self->times[file] = cs_alloc((size_t)source->steps, sizeof(step_time));
    for (int step = 0; step < source->steps; step++) {
        const cs_interval interval = source->intervals ? source->intervals[step] : (cs_interval){0};
        self->times[file][step] = (step_time){source->times[step].seconds, source->times[step].calendar,
                                              interval.before, interval.after};
    }
    self->names[file] = cs_alloc((size_t)source->channel_count + 1, sizeof(channel_name));
    for (int k = 0; k < source->channel_count; k++)
        memcpy(self->names[file][k].name, source->channels[k].name, strlen(source->channels[k].name));
}

void cs_portraits_add_values(cs_file_portraits *self, int64_t file, const cs_source *source,
                             const cs_moments *channels) {
    self->values[file] = cs_alloc((size_t)source->channel_count + 1, sizeof(sums));
    for (int k = 0; k < source->channel_count; k++) {
        const cs_moments *seen = &channels[k];
        self->values[file][k] = (sums){seen->count, seen->squares + seen->count * seen->mean * seen->mean,
                                       seen->min < seen->max, seen->min < -1e-3 * seen->max};
    }
}

static size_t row_bytes(const cs_file_portraits *self, int64_t file, bool by_step, size_t size) {
    return (size_t)(by_step ? self->headers[file].steps : self->headers[file].channels) * size;
}

// Adds up each file's row of `size` bytes a channel or step, where NULL stands for zeros.
static void share_rows(const cs_file_portraits *self, void **rows, bool by_step, size_t size,
                       MPI_Datatype type, MPI_Comm comm) {
    size_t total = 0, offset = 0;
    for (int64_t file = 0; file < self->files; file++)
        total += row_bytes(self, file, by_step, size);
    char *table = cs_alloc(total + 1, 1);
    for (int64_t file = 0; file < self->files; offset += row_bytes(self, file++, by_step, size))
        if (rows[file])
            memcpy(table + offset, rows[file], row_bytes(self, file, by_step, size));
    cs_allreduce(table, total / sizeof(int64_t), type, MPI_SUM, comm);
    for (int64_t file = self->files - 1; file >= 0; file--) {
        size_t bytes = row_bytes(self, file, by_step, size);
        rows[file] = memcpy(cs_resize(rows[file], bytes + 1, 1), table + (offset -= bytes), bytes);
    }
    free(table);
}

// Files of the same variables that share a time must be members or labellers: alike in all times, and in
// name.
static void compare_holders(cs_file_portraits *self, const cs_data_file *files, const cs_sample *samples,
                            const cs_sample *original, const cs_sample *sample) {
    const cs_data_file *first = &files[original->file], *second = &files[sample->file];
    if (first == second || cs_runs_differ(&first->traits.run, &second->traits.run) ||
        (cs_names_are_siblings(first->name, second->name) &&
         !cs_files_repeat(cs_dated_file_of(first, samples), cs_dated_file_of(second, samples))))
        return;
    char time[CS_TIME_TEXT], **lines = &self->repeats[sample->file];
    if (!*lines)
        *lines = cs_copy_text("");
    if (strlen(*lines) < REPEAT_TEXT)
        cs_append(lines, "its step %d, at %s, is also in %s\n", sample->step,
                  cs_time_text(sample->time, time), first->name);
}

// It borrows the names.
static cs_index index_of(const cs_file_portraits *self) {
    cs_index index = {self->files, .files = cs_alloc((size_t)self->files, sizeof(cs_data_file))};
    for (int64_t file = 0; file < self->files; index.count += self->headers[file++].steps)
        index.files[file] =
            (cs_data_file){self->listing->names[file], index.count, .steps = (int)self->headers[file].steps,
                           .traits.run = self->headers[file].run};
    cs_sample *next = index.samples = cs_alloc((size_t)index.count + 1, sizeof(cs_sample));
    for (int file = 0; file < self->files; file++) {
        for (int step = 0; step < index.files[file].steps; step++) {
            const step_time *own = &self->times[file][step];
            *next++ = (cs_sample){file,
                                  step,
                                  {own->seconds, (cs_calendar)own->calendar},
                                  false,
                                  {(int32_t)own->before, (int32_t)own->after}};
        }
    }
    return index;
}

static void find_repeats(cs_file_portraits *self, const cs_data_file *files, const cs_sample *samples,
                         int64_t count) {
    int64_t *order = cs_order_by_time(samples, count);
    for (int64_t i = 0, first = 0; i < count; i++) {
        const cs_sample *sample = &samples[order[i]];
        if (!sample->time.calendar || cs_time_compare(sample->time, samples[order[first]].time))
            first = i;
        const int64_t *own = self->headers[sample->file].traits;
        for (int64_t earlier = first; earlier < i; earlier++) {
            const int64_t *other = self->headers[samples[order[earlier]].file].traits;
            if (own[VARIABLES] == other[VARIABLES] && own[SIZE] == other[SIZE] &&
                own[PLACE] == other[PLACE]) {
                compare_holders(self, files, samples, &samples[order[earlier]], sample);
                break;
            }
        }
    }
    free(order);
}

// The files with the same variables.
typedef struct {
    int64_t key, example, files;
    int family;
} kind;

static int compare_kinds(const void *a, const void *b) {
    const kind *first = a, *second = b;
    return first->files != second->files
               ? (first->files < second->files) - (first->files > second->files)
               : (first->example > second->example) - (first->example < second->example);
}

// The commonest first. The caller frees them.
static kind *list_kinds(const cs_file_portraits *self, int *count) {
    kind *kinds = cs_alloc((size_t)self->files, sizeof *kinds);
    *count = 0;
    for (int64_t file = 0; file < self->files; file++) {
        const int64_t key = self->headers[file].traits[VARIABLES];
        int i = 0;
        while (i < *count && kinds[i].key != key)
            i++;
        if (key && i == *count)
            kinds[(*count)++] = (kind){key, .example = file};
        kinds[i].files += key != 0;
    }
    qsort(kinds, (size_t)*count, sizeof *kinds, compare_kinds);
    return kinds;
}

static bool share_variables(const cs_file_portraits *self, int64_t a, int64_t b) {
    cs_channels channels[2];
    for (int side = 0; side < 2; side++) {
        const int64_t file = side ? b : a;
        channels[side].count = (int)self->headers[file].channels;
        memcpy(channels[side].names, self->names[file], (size_t)channels[side].count * sizeof(channel_name));
    }
    return cs_channels_overlap(&channels[0], &channels[1]);
}

// Whether a kind meets the files before it in time, or one of the two has no time and the other has.
static bool completes(const cs_file_portraits *self, const cs_index *index, const bool *earlier,
                      int64_t key) {
    const cs_timetable table = cs_timetable_of(index->files, index->file_count, index->samples, earlier);
    bool meets = false;
    for (int64_t file = 0; file < self->files && !meets; file++)
        meets = self->headers[file].traits[VARIABLES] == key &&
                ((table.count ? cs_file_is_static(index, file)
                              : cs_steps_of(index, file)->time.calendar != CS_NO_TIME) ||
                 cs_timetable_meets(&table, cs_steps_of(index, file), index->files[file].steps));
    free((void *)table.steps);
    return meets;
}

// A kind that belongs nowhere is counted to the first family, where it then stands out. Returns their number.
static int find_families(cs_file_portraits *self, const cs_index *index) {
    int count, families = 1;
    kind *kinds = list_kinds(self, &count);
    bool *earlier = cs_alloc((size_t)self->files, sizeof *earlier);
    self->family_of = cs_alloc((size_t)self->files, sizeof(int));
    for (int i = 0; i < count; i++) {
        int related = 0;
        while (related < i && !share_variables(self, kinds[related].example, kinds[i].example))
            related++;
        if (related < i)
            kinds[i].family = kinds[related].family;
        else if (i > 0 && (self->tree || completes(self, index, earlier, kinds[i].key)))
            kinds[i].family = families++;
        for (int64_t file = 0; file < self->files; file++) {
            if (self->headers[file].traits[VARIABLES] == kinds[i].key) {
                self->family_of[file] = kinds[i].family;
                earlier[file] = true;
            }
        }
    }
    free(earlier);
    free(kinds);
    return families;
}

// The value of more than half of a family's files, if there is one; else that of some file.
static int64_t find_usual(const cs_file_portraits *self, int family, int trait) {
    int64_t value = 0, lead = 0;
    for (int64_t file = self->files - 1; file >= 0; file--) {
        int64_t own = self->family_of[file] == family ? self->headers[file].traits[trait] : 0;
        if (own && lead == 0)
            value = own;
        lead += !own ? 0 : own == value ? 1 : -1;
    }
    return value;
}

void cs_portraits_share(cs_file_portraits *self, const cs_world *world) {
    cs_allreduce(self->headers, (size_t)self->files * (sizeof(header) / sizeof(int64_t)), MPI_INT64_T,
                 MPI_SUM, world->comm);
    share_rows(self, (void **)self->values, false, sizeof(sums), MPI_DOUBLE, world->comm);
    share_rows(self, (void **)self->names, false, sizeof(channel_name), MPI_INT64_T, world->comm);
    share_rows(self, (void **)self->times, true, sizeof(step_time), MPI_INT64_T, world->comm);
    if (world->rank > 0)
        return;
    const cs_index index = index_of(self);
    find_repeats(self, index.files, index.samples, index.count);
    const int families = find_families(self, &index);
    self->usual = cs_alloc((size_t)families, sizeof *self->usual);
    for (int family = 0; family < families; family++)
        for (int trait = 0; trait < TRAITS; trait++)
            self->usual[family][trait] = find_usual(self, family, trait);
    free(index.files);
    free(index.samples);
}

static void compare_headers(const int64_t *own, const int64_t *usual, char **lines) {
    if (own[SIZE] != usual[SIZE])
        cs_append(lines, "its grid is %d x %d, but that of other files is %d x %d\n", (int)(own[SIZE] >> 32),
                  (int)own[SIZE], (int)(usual[SIZE] >> 32), (int)usual[SIZE]);
    else if (own[PLACE] != usual[PLACE])
        cs_append(lines, "its grid covers another region than that of other files\n");
    if (own[VARIABLES] != usual[VARIABLES])
        cs_append(lines, "its variables are not those of other files; see climseg-data info\n");
    if (own[LABELLED] != usual[LABELLED])
        cs_append(lines, "it has %slabels, unlike other files\n", own[LABELLED] == 1 ? "no " : "");
    if (own[CALENDAR] != usual[CALENDAR] && CS_MIN(own[CALENDAR], usual[CALENDAR]) == 1 + CS_NO_TIME)
        cs_append(lines, "it has %stimes, unlike other files\n",
                  own[CALENDAR] == 1 + CS_NO_TIME ? "no " : "");
    else if (own[CALENDAR] != usual[CALENDAR])
        cs_append(lines, "its calendar is %s, but that of other files is %s\n",
                  cs_calendar_name((cs_calendar)(own[CALENDAR] - 1)),
                  cs_calendar_name((cs_calendar)(usual[CALENDAR] - 1)));
    // Months differ in length.
    if (own[INTERVAL] && own[VARIABLES] == usual[VARIABLES] &&
        llabs(own[INTERVAL] - usual[INTERVAL]) > usual[INTERVAL] / 8)
        cs_append(lines,
                  "its steps are %g hours apart, but those of other files %g; check the units of its times\n",
                  (double)own[INTERVAL] / 3600, (double)usual[INTERVAL] / 3600);
}

// NULL if the file has no values of that channel.
static const sums *find_values(const cs_file_portraits *self, int64_t file, const char *name) {
    for (int k = 0; k < self->headers[file].channels; k++)
        if (strcmp(self->names[file][k].name, name) == 0)
            return self->values[file][k].count > 0 ? &self->values[file][k] : NULL;
    return NULL;
}

static double root_mean_square(const sums *values) {
    return sqrt(values->squares / values->count);
}

static bool unlike(const char *name, const sums *a, const sums *b) {
    double larger = fmax(root_mean_square(a), root_mean_square(b));
    double smaller = fmin(root_mean_square(a), root_mean_square(b));
    // Of the fields that are never negative, any unknown one may be a kind of rain.
    const cs_quantity *quantity = cs_meaning_of(name).quantity;
    if (quantity ? strcmp(quantity->name, "PRECT") == 0 : !a->negative && !b->negative)
        return smaller > 0 && larger > UNLIKE_FOR_RAIN * smaller;
    return larger > UNLIKE * smaller || (a->varying > 0) != (b->varying > 0);
}

static void compare_values(const cs_file_portraits *self, int64_t file, const char *name, char **lines) {
    const sums *own = find_values(self, file, name), *example = NULL;
    int neighbours = 0, unlike_ones = 0;
    for (int side = -1; own && side <= 1; side += 2) {
        int passed = 0;
        for (int64_t other = file + side; other >= 0 && other < self->files && passed < REACH;
             other += side) {
            if (self->family_of[other] != self->family_of[file])
                continue;
            passed++;
            const sums *theirs = find_values(self, other, name);
            neighbours += theirs != NULL;
            if (theirs && unlike(name, own, theirs)) {
                unlike_ones++;
                example = theirs;
            }
        }
    }
    if (example && 2 * unlike_ones > neighbours)
        cs_append(lines,
                  "%s is %s %.3g in size, but %s %.3g in the files around it; check its units and packing\n",
                  name, own->varying ? "about" : "everywhere", root_mean_square(own),
                  example->varying ? "about" : "everywhere", root_mean_square(example));
}

char *cs_portraits_oddities(const cs_file_portraits *self, int64_t file) {
    char *lines = cs_copy_text(self->repeats[file] ? self->repeats[file] : "");
    if (self->headers[file].traits[SIZE])
        compare_headers(self->headers[file].traits, self->usual[self->family_of[file]], &lines);
    for (int k = 0; k < self->headers[file].channels; k++)
        compare_values(self, file, self->names[file][k].name, &lines);
    return lines;
}
