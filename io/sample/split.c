#include "io/sample/split.h"

#include "core/base/memory.h"
#include "io/sample/dataset_state.h"

#include <stdlib.h>

const char *const cs_split_mode_names[] = {"random", "chronological", NULL};
const char *const cs_set_names[] = {"all", "train", "validation", "test", NULL};

enum { SPLIT_SEED = 12345, STATE_WORDS = 624 };

// The Mersenne Twister MT19937, as NumPy's RandomState seeds it from one integer.
typedef struct {
    uint32_t state[STATE_WORDS];
    int next;
} twister;

static uint32_t draw(twister *self) {
    uint32_t *state = self->state;
    int i = self->next;
    self->next = (i + 1) % STATE_WORDS;
    uint32_t joined = (state[i] & 0x80000000U) | (state[self->next] & 0x7fffffffU);
    uint32_t bits = state[i] =
        state[(i + 397) % STATE_WORDS] ^ (joined >> 1) ^ (joined & 1 ? 0x9908b0dfU : 0);
    bits ^= bits >> 11;
    bits ^= (bits << 7) & 0x9d2c5680U;
    bits ^= (bits << 15) & 0xefc60000U;
    return bits ^ (bits >> 18);
}

void cs_numpy_permutation(uint32_t seed, int64_t count, int64_t *order) {
    twister random = {.state = {seed}};
    for (uint32_t i = 1; i < STATE_WORDS; i++)
        random.state[i] = 1812433253U * (random.state[i - 1] ^ (random.state[i - 1] >> 30)) + i;
    for (int64_t i = 0; i < count; i++)
        order[i] = i;
    for (int64_t i = count - 1; i > 0; i--) {
        uint32_t mask = UINT32_MAX >> __builtin_clz((uint32_t)i), partner;
        do
            partner = draw(&random) & mask;
        while (partner > i);
        int64_t value = order[i];
        order[i] = order[partner];
        order[partner] = value;
    }
}

static int compare_indices(const void *a, const void *b) {
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static int compare_times(const void *a, const void *b, void *context) {
    const cs_sample *samples = context;
    int order = cs_time_compare(samples[*(const int64_t *)a].time, samples[*(const int64_t *)b].time);
    return order ? order : compare_indices(a, b);
}

static bool parts_a_date(const cs_sample *samples, const int64_t *order, int64_t count, int64_t cut) {
    if (cut <= 0 || cut >= count)
        return false;
    cs_time before = samples[order[cut - 1]].time, after = samples[order[cut]].time;
    if (before.calendar == CS_NO_TIME || after.calendar == CS_NO_TIME)
        return false;
    cs_date a = cs_time_date(before), b = cs_time_date(after);
    return a.year == b.year && a.month == b.month && a.day == b.day;
}

// The nearest cut between two dates that leaves samples on both sides, if there is one.
static int64_t cut_between_dates(const cs_sample *samples, const int64_t *order, int64_t count, int64_t cut) {
    int64_t earlier = cut, later = cut;
    while (parts_a_date(samples, order, count, earlier))
        earlier--;
    while (parts_a_date(samples, order, count, later))
        later++;
    return earlier > 0 && (later == count || cut - earlier < later - cut) ? earlier : later;
}

static cs_subset split(const cs_sample *samples, int64_t listed, cs_split_mode mode, cs_set set) {
    int64_t *order = cs_alloc((size_t)listed + 1, sizeof *order), count = 0;
    bool all_dated = true;
    for (int64_t i = 0; i < listed; i++) {
        if (!samples[i].repeated)
            order[count++] = i;
        all_dated &= samples[i].time.calendar != CS_NO_TIME;
    }
    int64_t train_end = count * 8 / 10, test_end = train_end + count / 10;
    if (mode == CS_SPLIT_RANDOM) {
        int64_t *permuted = cs_alloc((size_t)count + 1, sizeof *permuted);
        cs_numpy_permutation(SPLIT_SEED, count, permuted);
        for (int64_t i = 0; i < count; i++)
            permuted[i] = order[permuted[i]];
        free(order);
        order = permuted;
    } else {
        if (all_dated)
            qsort_r(order, (size_t)count, sizeof *order, compare_times, (void *)samples);
        train_end = cut_between_dates(samples, order, count, train_end);
        test_end = cut_between_dates(samples, order, count, test_end);
    }
    int64_t first = set == CS_SET_TEST ? train_end : set == CS_SET_VALIDATION ? test_end : 0;
    int64_t end = set == CS_SET_TRAIN ? train_end : set == CS_SET_TEST ? test_end : count;
    for (int64_t i = first; i < end; i++)
        order[i - first] = order[i];
    qsort(order, (size_t)(end - first), sizeof *order, compare_indices);
    return (cs_subset){end - first, order};
}

cs_subset cs_dataset_subset(const cs_dataset *dataset, cs_split_mode mode, cs_set set) {
    const cs_index *origin = &dataset->state->origin;
    cs_dataset_warn_of_repeats(dataset);
    if (!origin->staged)
        return split(dataset->samples, dataset->count, mode, set);

    int64_t most = dataset->options.max_files, kept = 0;
    int64_t count = most > 0 && most < origin->file_count ? origin->files[most].first_sample : origin->count;
    cs_subset subset = split(origin->samples, count, mode, set);
    for (int64_t i = 0; i < subset.count; i++) {
        const cs_sample *sample = &origin->samples[subset.samples[i]];
        const cs_data_file *file =
            cs_find_data_file(dataset->files, dataset->file_count, origin->files[sample->file].name);
        if (origin->staged[subset.samples[i]] && file && sample->step < file->steps)
            subset.samples[kept++] = file->first_sample + sample->step;
    }
    subset.count = kept;
    return subset;
}
