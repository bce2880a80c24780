#include "io/archive/timetable.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"

#include <stdlib.h>

static int compare_steps(const void *a, const void *b) {
    const cs_sample *first = *(const cs_sample *const *)a, *second = *(const cs_sample *const *)b;
    const int order = cs_time_compare(first->time, second->time);
    return order ? order : (first > second) - (first < second);
}

cs_timetable cs_timetable_of(const cs_data_file *files, int64_t file_count, const cs_sample *samples,
                             const bool *chosen) {
    size_t most = 1;
    for (int64_t file = 0; file < file_count; file++)
        most += !chosen || chosen[file] ? (size_t)files[file].steps : 0;
    cs_timetable table = {.steps = cs_resize(NULL, most, sizeof(cs_sample *))};
    bool in_order = true;
    for (int64_t file = 0; file < file_count; file++) {
        const cs_sample *step = samples + files[file].first_sample, *end = step + files[file].steps;
        for (; (!chosen || chosen[file]) && step < end; step++) {
            if (!step->time.calendar)
                continue;
            in_order = in_order &&
                       (!table.count || cs_time_compare(table.steps[table.count - 1]->time, step->time) <= 0);
            table.steps[table.count++] = step;
            table.longest.before = CS_MAX(table.longest.before, step->interval.before);
            table.longest.after = CS_MAX(table.longest.after, step->interval.after);
        }
    }
    if (!in_order)
        qsort((void *)table.steps, (size_t)table.count, sizeof(cs_sample *), compare_steps);
    return table;
}

static cs_time later(cs_time time, int64_t seconds) {
    return (cs_time){time.seconds + seconds, time.calendar};
}

static int64_t first_from(const cs_timetable *table, cs_time time) {
    int64_t low = 0, high = table->count;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (cs_time_compare(table->steps[middle]->time, time) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void cs_timetable_near(const cs_timetable *table, cs_time time, int64_t *first, int64_t *end) {
    *first = *end =
        time.calendar ? first_from(table, later(time, -(int64_t)table->longest.after)) : table->count;
    while (*end < table->count &&
           cs_time_compare(table->steps[*end]->time, later(time, table->longest.before)) <= 0)
        ++*end;
}

int64_t cs_fit_of(const cs_sample *step, cs_time time) {
    const int64_t length = (int64_t)step->interval.before + step->interval.after;
    if (cs_time_compare(step->time, time) == 0)
        return 2 * length;
    const int to_end = cs_time_compare(time, later(step->time, step->interval.after));
    if (to_end > 0 || cs_time_compare(time, later(step->time, -(int64_t)step->interval.before)) < 0)
        return CS_NO_FIT;
    return 2 * length + 1 + (to_end == 0 ? (int64_t)1 << 34 : 0);
}

bool cs_timetable_meets(const cs_timetable *table, const cs_sample *steps, int count) {
    if (!steps->time.calendar)
        return false;
    const bool rises = cs_time_compare(steps[0].time, steps[count - 1].time) <= 0;
    const cs_sample *first = &steps[rises ? 0 : count - 1], *last = &steps[rises ? count - 1 : 0];
    const int64_t next =
        first_from(table, later(first->time, -(int64_t)first->interval.before - table->longest.after));
    if (next == table->count)
        return false;
    return cs_time_compare(table->steps[next]->time,
                           later(last->time, (int64_t)last->interval.after + table->longest.before)) <= 0 ||
           (next > 0 && table->steps[next - 1]->file == table->steps[next]->file);
}
