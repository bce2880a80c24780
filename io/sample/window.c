#include "io/sample/window.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "io/sample/dataset_state.h"

#include <stdlib.h>
#include <string.h>

static bool check_times(const cs_dataset *dataset, cs_error *error) {
    int64_t sample = 0;
    while (sample < dataset->count && dataset->samples[sample].time.calendar != CS_NO_TIME)
        sample++;
    if (sample == dataset->count)
        return true;
    char *path = cs_dataset_path(dataset, dataset->samples[sample].file);
    cs_error_set(error, CS_EXIT_FAILED,
                 "%s: it has no time, so the steps before and after it cannot be found for the "
                 "network's window; give it a time coordinate, or the name data-YYYY-MM-DD-SS-R.h5",
                 path);
    free(path);
    return false;
}

// Windows that stopped at the edge of a node's share would make the result depend on the number of nodes.
static bool check_staging(const cs_dataset *dataset, cs_error *error) {
    const cs_index *origin = &dataset->state->origin;
    return !origin->staged || dataset->file_count + dataset->skipped_files >= origin->file_count ||
           cs_fail(error,
                   "%s: this node has only a share of the files, but a window needs the steps round each "
                   "sample; run climseg-data stage with --all",
                   dataset->folder);
}

static void warn_of_spacing(const cs_dataset *dataset) {
    const double own = (double)dataset->step_seconds / 3600,
                 wanted = (double)dataset->options.step_seconds / 3600;
    if (wanted == 0 || own == wanted || dataset->rank > 0)
        return;
    if (own == 0)
        cs_warn(
            "%s: no step has another before or after it, so the network sees nothing move; give a folder or "
            "file with steps %g h apart",
            dataset->folder, wanted);
    else
        cs_warn("%s: its steps are %g h apart and the training data's %g h, so the network sees other speeds "
                "than it learns from; give steps %g h apart",
                dataset->folder, own, wanted, wanted);
}

static void describe(cs_dataset *dataset) {
    int64_t whole = 0, steps[CS_MAX_WINDOW] = {0};
    for (int64_t sample = 0; sample < dataset->count; sample++) {
        cs_dataset_window(dataset, sample, steps);
        whole += steps[0] != steps[1] && steps[dataset->window - 2] != steps[dataset->window - 1];
    }
    if (dataset->step_seconds > 0)
        cs_append(&dataset->matches,
                  "Window: %d steps, %g h apart; %lld of %lld samples lie near an end or a gap\n",
                  dataset->window, (double)dataset->step_seconds / 3600, (long long)(dataset->count - whole),
                  (long long)dataset->count);
}

bool cs_dataset_link_steps(cs_dataset *dataset, cs_error *error) {
    if (!check_times(dataset, error) || !check_staging(dataset, error))
        return false;
    const cs_series series = cs_find_series(dataset->files, dataset->file_count, dataset->samples,
                                            dataset->count, dataset->options.step_seconds);
    dataset->state->links = series.links;
    dataset->step_seconds = series.seconds;
    warn_of_spacing(dataset);
    describe(dataset);
    return true;
}

void cs_dataset_window(const cs_dataset *dataset, int64_t sample, int64_t steps[CS_MAX_WINDOW]) {
    const cs_step_links *links = dataset->state->links;
    const int middle = dataset->window / 2;
    steps[middle] = sample;
    for (int k = 1; k <= middle; k++) {
        steps[middle - k] = links[steps[middle - k + 1]].before;
        steps[middle + k] = links[steps[middle + k - 1]].after;
    }
}

static int compare_places(const void *a, const void *b, void *context) {
    const cs_step_links *links = context;
    const int64_t first = links[*(const int64_t *)a].place, second = links[*(const int64_t *)b].place;
    return (first > second) - (first < second);
}

void cs_order_for_windows(const cs_dataset *dataset, int64_t *samples, int64_t count) {
    if (dataset->window > 1)
        qsort_r(samples, (size_t)count, sizeof *samples, compare_places, dataset->state->links);
}

void cs_deal_for_windows(const cs_dataset *dataset, int64_t *samples, int64_t count, int64_t groups) {
    if (dataset->window == 1)
        return;
    int64_t *ordered = memcpy(cs_alloc((size_t)count, sizeof *ordered), samples, count * sizeof *ordered);
    cs_order_for_windows(dataset, ordered, count);
    for (int64_t group = 0, next = 0; group < groups; group++)
        for (int64_t turn = group; turn < count; turn += groups)
            samples[turn] = ordered[next++];
    free(ordered);
}

uint64_t cs_key_with_windows(const cs_dataset *dataset, int64_t file, uint64_t key) {
    if (dataset->window == 1)
        return key;
    const cs_data_file *own = &dataset->files[file];
    int64_t other = -1;
    uint64_t other_key = 0;
    for (int64_t sample = own->first_sample, steps[CS_MAX_WINDOW]; sample < own->first_sample + own->steps;
         sample++) {
        cs_dataset_window(dataset, sample, steps);
        for (int k = 0; k < dataset->window; k++) {
            const cs_sample *step = &dataset->samples[steps[k]];
            if (step->file != file && step->file != other)
                other_key = cs_dataset_file_key(dataset, other = step->file);
            if (step->file != file)
                key = cs_random_key(key, other_key);
            key = cs_random_key(key, (uint64_t)step->step);
        }
    }
    return key;
}
