#include "io/sample/matching.h"

#include "core/base/memory.h"
#include "io/output/mask_file.h"
#include "io/sample/repeats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *stem;
    const cs_data_file *file;
} named_file;

static int compare_stems(const void *a, const void *b) {
    return strcmp(((const named_file *)a)->stem, ((const named_file *)b)->stem);
}

static named_file *sort_by_stem(const cs_dataset *dataset) {
    named_file *files = cs_alloc(dataset->file_count, sizeof *files);
    for (int64_t i = 0; i < dataset->file_count; i++)
        files[i] = (named_file){cs_mask_stem(dataset->files[i].name), &dataset->files[i]};
    qsort(files, dataset->file_count, sizeof *files, compare_stems);
    return files;
}

static void free_stems(named_file *files, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        free(files[i].stem);
    free(files);
}

bool cs_check_distinct_stems(const cs_dataset *dataset, cs_error *error) {
    named_file *files = sort_by_stem(dataset);
    bool ok = true;
    for (int64_t i = 1; i < dataset->file_count && ok; i++)
        if (compare_stems(&files[i - 1], &files[i]) == 0)
            ok = cs_fail(error,
                         "%s: %s and %s would both get the mask %s" CS_MASK_SUFFIX "; rename or move one",
                         dataset->folder, files[i - 1].file->name, files[i].file->name, files[i].stem);
    free_stems(files, dataset->file_count);
    return ok;
}

int64_t *cs_samples_by_time(const cs_dataset *dataset) {
    return cs_order_by_time(dataset->samples, dataset->count);
}

enum { ABSENT = -1, AMBIGUOUS = -2 };

static int64_t find_by_name(const cs_dataset *dataset, int64_t sample, const cs_dataset *other,
                            const named_file *files) {
    named_file wanted = {.stem = cs_mask_stem(cs_dataset_file_of(dataset, sample)->name)};
    const named_file *found = bsearch(&wanted, files, other->file_count, sizeof *files, compare_stems);
    free(wanted.stem);
    cs_sample own = dataset->samples[sample];
    if (!found || own.step >= found->file->steps)
        return ABSENT;
    int64_t partner = found->file->first_sample + own.step;
    cs_time time = other->samples[partner].time;
    return own.time.calendar && time.calendar && cs_time_compare(own.time, time) ? ABSENT : partner;
}

static int64_t find_by_time(cs_time time, const cs_dataset *other, const int64_t *order) {
    int64_t low = 0, high = other->count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (cs_time_compare(other->samples[order[middle]].time, time) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (!time.calendar || low == other->count || cs_time_compare(other->samples[order[low]].time, time))
        return ABSENT;
    for (int64_t i = low + 1; i < other->count && !cs_time_compare(other->samples[order[i]].time, time); i++)
        if (!other->samples[order[i]].repeated)
            return AMBIGUOUS;
    return order[low];
}

int64_t *cs_match_samples(const cs_dataset *dataset, const cs_subset *list, const cs_dataset *other,
                          const char *what, cs_error *error) {
    named_file *files = sort_by_stem(other);
    int64_t *order = cs_samples_by_time(other), *partners = cs_alloc(dataset->count, sizeof *partners);
    for (int64_t i = 0; i < list->count && partners; i++) {
        int64_t sample = list->samples[i], partner = find_by_name(dataset, sample, other, files);
        partners[sample] = partner >= 0 ? partner : find_by_time(dataset->samples[sample].time, other, order);
        if (partners[sample] >= 0)
            continue;
        char *name = cs_dataset_sample_name(dataset, sample), time[CS_TIME_TEXT];
        cs_time_text(dataset->samples[sample].time, time);
        cs_error_set(
            error, CS_EXIT_FAILED,
            "%s has no %s for %s: none has its name, and %s its time (%s); supply one of the same name",
            other->folder, what, name, partners[sample] == ABSENT ? "none has" : "several have",
            time[0] ? time : "unknown");
        free(name);
        free(partners);
        partners = NULL;
    }
    free_stems(files, other->file_count);
    free(order);
    return partners;
}

bool cs_grids_line_up(const cs_grid *a, const cs_grid *b) {
    if (cs_grid_equal(a, b))
        return true;
    double row = cs_grid_lat_spacing(a);
    return a->wraps && b->wraps && a->height == b->height && a->width == b->width &&
           fabs(a->lat[0] - b->lat[0]) < row && fabs(a->lat[a->height - 1] - b->lat[b->height - 1]) < row;
}
