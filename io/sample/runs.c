#include "io/sample/runs.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "io/archive/repeats.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WORDS = 64 }; // the last stands for the rest of a name

typedef struct {
    uint64_t words[MOST_WORDS];
} name_keys;

// A word is a row of digits or of letters, with the punctuation after it.
static name_keys split_name(const char *name) {
    name_keys keys = {0};
    int word = 0;
    for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
        keys.words[word] = cs_random_key(keys.words[word], *c);
        const bool ends = isdigit(c[1]) ? !isdigit(*c) : isalpha(c[1]) && !isalpha(*c);
        word = CS_MIN(word + ends, MOST_WORDS - 1);
    }
    return keys;
}

static uint64_t key_of_stated_run(const char *name) {
    if (cs_time_from_name(name).calendar == CS_NO_TIME)
        return 0;
    const char *run = strcasestr(name, "data-");
    for (int dashes = 0; *run && dashes < 5; run++)
        dashes += *run == '-';
    uint64_t key = 0;
    for (; *run && *run != '.'; run++)
        key = cs_random_key(key, (unsigned char)*run);
    return key;
}

static int compare_spans(const cs_dated_file *a, const cs_dated_file *b) {
    const int order = cs_time_compare(a->first, b->first);
    return order ? order : cs_time_compare(a->last, b->last);
}

static int compare_files(const void *a, const void *b) {
    const cs_dated_file *first = a, *second = b;
    const int order = compare_spans(first, second);
    return order ? order : (first->file > second->file) - (first->file < second->file);
}

static void find_run_words(const cs_data_file *files, int64_t file_count, const cs_sample *samples,
                           bool names_run[MOST_WORDS]) {
    cs_dated_file *dated = cs_alloc((size_t)file_count, sizeof *dated);
    for (int64_t file = 0; file < file_count; file++)
        dated[file] = cs_dated_file_of(&files[file], samples);
    qsort(dated, (size_t)file_count, sizeof *dated, compare_files);
    for (int64_t i = 1, first = 0; i < file_count; i++) {
        if (compare_spans(&dated[first], &dated[i]) != 0) {
            first = i;
        } else if (!cs_files_repeat(dated[first], dated[i])) {
            const name_keys a = split_name(dated[first].file->name), b = split_name(dated[i].file->name);
            for (int word = 0; word < MOST_WORDS; word++)
                names_run[word] |= a.words[word] != b.words[word];
        }
    }
    free(dated);
}

uint64_t *cs_run_keys(const cs_data_file *files, int64_t file_count, const cs_sample *samples) {
    bool names_run[MOST_WORDS] = {0};
    find_run_words(files, file_count, samples, names_run);
    uint64_t *keys = cs_alloc((size_t)file_count, sizeof *keys);
    for (int64_t file = 0; file < file_count; file++) {
        const name_keys name = split_name(files[file].name);
        const cs_model_run *stated = &files[file].traits.run;
        keys[file] = key_of_stated_run(files[file].name) ^ (uint64_t)stated->model ^ (uint64_t)stated->member;
        for (int word = 0; word < MOST_WORDS; word++)
            keys[file] = names_run[word] ? cs_random_key(keys[file], name.words[word]) : keys[file];
    }
    return keys;
}
