#include "io/sample/series.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/base/sorting.h"
#include "io/sample/runs.h"

#include <stdlib.h>

// A step may be off by this part of the distance, as months and times in single precision are.
enum { SLACK_DIVISOR = 8 };

typedef struct {
    uint64_t group;
    int64_t seconds, sample;
} entry;

typedef struct {
    const cs_data_file *files;
    const cs_sample *samples;
    int64_t count;
    uint64_t *series_of;        // by sample
    entry *by_series, *by_file; // sorted; the groups of the second are the parts of a series in one file
} timetable;

static int compare_entries(const void *a, const void *b) {
    const entry *first = a, *second = b;
    if (first->group != second->group)
        return first->group < second->group ? -1 : 1;
    if (first->seconds != second->seconds)
        return first->seconds < second->seconds ? -1 : 1;
    return (first->sample > second->sample) - (first->sample < second->sample);
}

static uint64_t group_in_file(uint64_t series, int file) {
    return cs_random_key(series, (uint64_t)file);
}

static entry *sorted_entries(const timetable *table, bool by_file) {
    entry *entries = cs_alloc((size_t)table->count, sizeof *entries);
    for (int64_t i = 0; i < table->count; i++) {
        const uint64_t series = table->series_of[i];
        entries[i] = (entry){by_file ? group_in_file(series, table->samples[i].file) : series,
                             table->samples[i].time.seconds, i};
    }
    qsort(entries, (size_t)table->count, sizeof *entries, compare_entries);
    return entries;
}

static void name_series(timetable *table, int64_t file_count) {
    uint64_t *runs = cs_run_keys(table->files, file_count, table->samples);
    for (int64_t i = 0; i < table->count; i++) {
        const cs_sample *sample = &table->samples[i];
        const cs_data_file *file = &table->files[sample->file];
        // These two count their seconds alike.
        const cs_calendar calendar =
            sample->time.calendar == CS_CALENDAR_STANDARD ? CS_CALENDAR_PROLEPTIC : sample->time.calendar;
        const uint64_t size = (uint64_t)file->height << 32 | (uint64_t)file->width;
        table->series_of[i] = cs_random_key(cs_random_key(runs[sample->file], size), calendar);
    }
    free(runs);
}

// A merged file has the runs of each time one after the other. Where their number changes, none can be told.
static void part_runs_within_files(timetable *table) {
    entry *entries = sorted_entries(table, true);
    for (int64_t first = 0, end = 0; first < table->count; first = end) {
        while (end < table->count && entries[end].group == entries[first].group &&
               entries[end].seconds == entries[first].seconds)
            end++;
        for (int64_t i = first; i < end; i++) {
            uint64_t *series = &table->series_of[entries[i].sample];
            *series = cs_random_key(cs_random_key(*series, (uint64_t)(end - first)), (uint64_t)(i - first));
        }
    }
    free(entries);
}

// The first entry of the group that is not before that time, or whatever follows the group.
static int64_t first_from(const entry *entries, int64_t count, uint64_t group, int64_t seconds) {
    int64_t low = 0, high = count;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (compare_entries(&entries[middle], &(entry){group, seconds, -1}) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// The group's first sample of that time, or -1.
static int64_t sample_at(const entry *entries, int64_t count, uint64_t group, int64_t seconds) {
    const entry *found = entries + first_from(entries, count, group, seconds);
    return found < entries + count && found->group == group && found->seconds == seconds ? found->sample : -1;
}

// The series' first sample of the time that is nearest to `seconds`, or -1 if none is within `slack`.
static int64_t sample_near(const timetable *table, uint64_t series, int64_t seconds, int64_t slack) {
    const int64_t next = first_from(table->by_series, table->count, series, seconds);
    int64_t nearest = -1;
    for (int64_t i = CS_MAX(next - 1, 0); i <= next && i < table->count; i++) {
        const entry *candidate = &table->by_series[i];
        if (candidate->group == series && llabs(candidate->seconds - seconds) <= slack) {
            slack = llabs(candidate->seconds - seconds);
            nearest = sample_at(table->by_series, table->count, series, candidate->seconds);
        }
    }
    return nearest;
}

// Where a file starts, for one who walks through time in that direction; later is larger.
static int64_t start_of(const timetable *table, int file, int direction) {
    const cs_sample *own = table->samples + table->files[file].first_sample;
    return CS_MIN(direction * own[0].time.seconds,
                  direction * own[table->files[file].steps - 1].time.seconds);
}

static int64_t neighbour_of(const timetable *table, int64_t sample, int direction, int64_t seconds) {
    const cs_sample *own = &table->samples[sample];
    const uint64_t series = table->series_of[sample];
    const int64_t found =
        sample_near(table, series, own->time.seconds + direction * seconds, seconds / SLACK_DIVISOR);
    if (found < 0)
        return sample;
    const cs_sample *other = &table->samples[found];
    const int64_t in_own_file =
        sample_at(table->by_file, table->count, group_in_file(series, own->file), other->time.seconds);
    if (in_own_file >= 0)
        return in_own_file;
    // A file that overlaps this one continues it, unless it holds all of it: then it may be a longer run.
    if (sample_at(table->by_file, table->count, group_in_file(series, other->file), own->time.seconds) >= 0)
        return start_of(table, other->file, direction) > start_of(table, own->file, direction) ? found
                                                                                               : sample;
    return sample_at(table->by_series, table->count, series, own->time.seconds) == sample ? found : sample;
}

// Returns whether any step has a neighbour.
static bool link_steps(const timetable *table, cs_series *series) {
    bool any = false;
    for (int64_t place = 0; place < table->count; place++) {
        const int64_t sample = table->by_series[place].sample;
        series->links[sample] = (cs_step_links){neighbour_of(table, sample, -1, series->seconds),
                                                neighbour_of(table, sample, 1, series->seconds), place};
        any |= series->links[sample].after != sample;
    }
    return any;
}

// The shortest wins a tie.
static int64_t commonest_distance(const timetable *table) {
    double *distances = cs_alloc((size_t)table->count, sizeof *distances), commonest = 0;
    size_t count = 0;
    for (const entry *step = table->by_series + 1; step < table->by_series + table->count; step++)
        if (step->group == step[-1].group && step->seconds > step[-1].seconds)
            distances[count++] = (double)(step->seconds - step[-1].seconds);
    cs_sort_reals(distances, count);
    for (size_t first = 0, end = 0, most = 0; first < count; first = end) {
        while (end < count && distances[end] == distances[first])
            end++;
        commonest = end - first > most ? distances[first] : commonest;
        most = CS_MAX(most, end - first);
    }
    free(distances);
    return (int64_t)commonest;
}

cs_series cs_find_series(const cs_data_file *files, int64_t file_count, const cs_sample *samples,
                         int64_t count, int64_t seconds) {
    timetable table = {files, samples, count, .series_of = cs_alloc((size_t)count, sizeof(uint64_t))};
    name_series(&table, file_count);
    part_runs_within_files(&table);
    table.by_series = sorted_entries(&table, false);
    table.by_file = sorted_entries(&table, true);
    cs_series series = {seconds, cs_alloc((size_t)count, sizeof *series.links)};
    if (seconds == 0 || !link_steps(&table, &series)) {
        series.seconds = commonest_distance(&table);
        link_steps(&table, &series);
    }
    free(table.series_of);
    free(table.by_series);
    free(table.by_file);
    return series;
}
