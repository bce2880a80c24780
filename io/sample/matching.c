#include "io/sample/matching.h"

#include "core/base/memory.h"
#include "io/archive/mask_name.h"
#include "io/archive/repeats.h"
#include "io/archive/timetable.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *stem;
    const cs_data_file *file;
} named_file;

static int compare_stems(const void *a, const void *b) {
    return strcmp(((const named_file *)a)->stem, ((const named_file *)b)->stem);
}

static named_file *sort_by_stem(const cs_dataset *dataset) {
    named_file *files = cs_alloc(dataset->file_count, sizeof *files);
    for (int64_t i = 0; i < dataset->file_count; i++)
        files[i] = (named_file){dataset->files[i].stem, &dataset->files[i]};
    qsort(files, dataset->file_count, sizeof *files, compare_stems);
    return files;
}

bool cs_check_distinct_stems(const cs_dataset *dataset, cs_error *error) {
    named_file *files = sort_by_stem(dataset);
    bool ok = true;
    for (int64_t i = 1; i < dataset->file_count && ok; i++)
        if (compare_stems(&files[i - 1], &files[i]) == 0)
            ok = cs_fail(error,
                         "%s: %s and %s would both get the mask %s" CS_MASK_SUFFIX "; rename or move one",
                         dataset->folder, files[i - 1].file->name, files[i].file->name, files[i].stem);
    free(files);
    return ok;
}

int64_t *cs_samples_by_time(const cs_dataset *dataset) {
    return cs_order_by_time(dataset->samples, dataset->count);
}

enum { ABSENT = -1, AMBIGUOUS = -2, FOREIGN = -3 };

static int64_t find_by_name(const cs_dataset *dataset, int64_t sample, const cs_dataset *other,
                            const named_file *files) {
    named_file wanted = {.stem = cs_dataset_file_of(dataset, sample)->stem};
    const named_file *found = bsearch(&wanted, files, other->file_count, sizeof *files, compare_stems);
    cs_sample own = dataset->samples[sample];
    if (!found || own.step >= found->file->steps)
        return ABSENT;
    int64_t partner = found->file->first_sample + own.step;
    cs_time time = other->samples[partner].time;
    return own.time.calendar && time.calendar && cs_time_compare(own.time, time) ? ABSENT : partner;
}

// The only sample of that run that fits the time best.
static int64_t find_by_time(cs_time time, const cs_model_run *run, const cs_dataset *other,
                            const cs_timetable *table) {
    int64_t first, end, found = ABSENT, best = INT64_MAX;
    cs_timetable_near(table, time, &first, &end);
    for (int64_t i = first; i < end; i++) {
        const cs_sample *step = table->steps[i];
        const int64_t fit = step->repeated ? CS_NO_FIT : cs_fit_of(step, time);
        if (fit == CS_NO_FIT || fit > best)
            continue;
        if (cs_runs_differ(run, &other->files[step->file].traits.run)) {
            found = found == ABSENT ? FOREIGN : found;
            continue;
        }
        found = fit < best ? step - other->samples : AMBIGUOUS;
        best = fit;
    }
    return found;
}

static int64_t *match(const cs_dataset *dataset, const cs_subset *list, const cs_dataset *other,
                      bool may_lack, const char *what, cs_error *error) {
    named_file *files = sort_by_stem(other);
    const cs_timetable table = cs_timetable_of(other->files, other->file_count, other->samples, NULL);
    int64_t *partners = cs_alloc(dataset->count, sizeof *partners);
    for (int64_t i = 0; i < list->count && partners; i++) {
        int64_t sample = list->samples[i], partner = find_by_name(dataset, sample, other, files);
        partners[sample] =
            partner >= 0 ? partner
                         : find_by_time(dataset->samples[sample].time,
                                        &cs_dataset_file_of(dataset, sample)->traits.run, other, &table);
        if (partners[sample] >= 0 || (may_lack && partners[sample] == ABSENT))
            continue;
        char *name = cs_dataset_sample_name(dataset, sample), time[CS_TIME_TEXT];
        cs_time_text(dataset->samples[sample].time, time);
        cs_error_set(
            error, CS_EXIT_FAILED,
            "%s has no %s for %s: none has its name, and %s its time (%s); supply one of the same name",
            other->folder, what, name,
            partners[sample] == ABSENT    ? "none has"
            : partners[sample] == FOREIGN ? "only another member or experiment has"
                                          : "several have",
            time[0] ? time : "unknown");
        free(name);
        free(partners);
        partners = NULL;
    }
    free(files);
    free((void *)table.steps);
    return partners;
}

int64_t *cs_match_samples(const cs_dataset *dataset, const cs_subset *list, const cs_dataset *other,
                          const char *what, cs_error *error) {
    return match(dataset, list, other, false, what, error);
}

int64_t *cs_match_where_possible(const cs_dataset *dataset, const cs_subset *list, const cs_dataset *other,
                                 const char *what, cs_error *error) {
    return match(dataset, list, other, true, what, error);
}

bool cs_grids_line_up(const cs_grid *a, const cs_grid *b) {
    if (cs_grid_equal(a, b))
        return true;
    double row = cs_grid_lat_spacing(a);
    return a->wraps && b->wraps && a->height == b->height && a->width == b->width &&
           fabs(a->lat[0] - b->lat[0]) < row && fabs(a->lat[a->height - 1] - b->lat[b->height - 1]) < row;
}
