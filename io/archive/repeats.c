#include "io/archive/repeats.h"

#include "core/base/memory.h"
#include "io/archive/timetable.h"

#include <stdlib.h>
#include <string.h>

cs_dated_file cs_dated_file_of(const cs_data_file *file, const cs_sample *samples) {
    const cs_sample *own = samples + file->first_sample;
    return (cs_dated_file){file, own[0].time, own[file->steps - 1].time};
}

bool cs_names_are_siblings(const char *a, const char *b) {
    static const char DIGITS[] = "0123456789";
    if (strcmp(a, b) == 0)
        return false;
    for (;; a++, b++) {
        size_t in_a = strspn(a, DIGITS), in_b = strspn(b, DIGITS);
        a += in_a;
        b += in_b;
        if (*a != *b || !in_a != !in_b)
            return false;
        if (!*a)
            return true;
    }
}

static bool same_content(const cs_file_identity *a, const cs_file_identity *b) {
    return a->size == b->size && a->checksum == b->checksum;
}

bool cs_files_repeat(cs_dated_file a, cs_dated_file b) {
    if (a.file == b.file || cs_runs_differ(&a.file->traits.run, &b.file->traits.run) ||
        a.file->height != b.file->height || a.file->width != b.file->width)
        return false;
    if (a.file->steps != b.file->steps || cs_time_compare(a.first, b.first) ||
        cs_time_compare(a.last, b.last))
        return true;
    const cs_data_identity *first = &a.file->identity, *second = &b.file->identity;
    return first->data.checksum && same_content(&first->data, &second->data) &&
           same_content(&first->labels, &second->labels) &&
           !cs_names_are_siblings(a.file->name, b.file->name);
}

static int compare_times(const void *a, const void *b, void *context) {
    const cs_sample *samples = context;
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    int order = cs_time_compare(samples[first].time, samples[second].time);
    return order ? order : (first > second) - (first < second);
}

int64_t *cs_order_by_time(const cs_sample *samples, int64_t count) {
    int64_t *order = cs_alloc((size_t)count + 1, sizeof *order);
    for (int64_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, (size_t)count, sizeof *order, compare_times, (void *)samples);
    return order;
}

int64_t cs_mark_repeats(const cs_data_file *files, cs_sample *samples, int64_t count) {
    const cs_timetable table = cs_timetable_of(files, count ? samples[count - 1].file + 1 : 0, samples, NULL);
    int64_t repeats = 0;
    for (int64_t i = 1, first = 0; i < table.count; i++) {
        cs_sample *sample = &samples[table.steps[i] - samples];
        const cs_sample *original = table.steps[first];
        if (cs_time_compare(sample->time, original->time)) {
            first = i;
            continue;
        }
        sample->repeated = cs_files_repeat(cs_dated_file_of(&files[original->file], samples),
                                           cs_dated_file_of(&files[sample->file], samples));
        repeats += sample->repeated;
    }
    free((void *)table.steps);
    return repeats;
}
