#include "src/scores/agreement.h"

#include "core/base/memory.h"
#include "io/output/mask_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t sample;
    cs_time time;
    char *scene; // the file's name without its extension and its labeller's number
} entry;

static char *scene_name(const char *file_name) {
    char *stem = cs_mask_stem(file_name), *number = strrchr(stem, '_');
    if (number && number[1] && strspn(number + 1, "0123456789") == strlen(number + 1))
        *number = '\0';
    return stem;
}

static int compare_entries(const void *left, const void *right) {
    const entry *a = left, *b = right;
    int order = cs_time_compare(a->time, b->time);
    if (!order)
        order = strcmp(a->scene, b->scene);
    return order ? order : (a->sample > b->sample) - (a->sample < b->sample);
}

static bool same_scene(const cs_dataset *dataset, const entry *a, const entry *b) {
    const cs_data_file *first = cs_dataset_file_of(dataset, a->sample),
                       *second = cs_dataset_file_of(dataset, b->sample);
    return a->time.calendar && cs_time_compare(a->time, b->time) == 0 && strcmp(a->scene, b->scene) == 0 &&
           first != second && first->height == second->height && first->width == second->width;
}

static void add_pair(cs_agreement *agreement, const uint8_t *a, const uint8_t *b, size_t pixels) {
    cs_score pair = {.samples = 1};
    cs_score_count(&pair, a, b, pixels);
    cs_score_accumulate(&agreement->pooled, &pair);
    for (int class_id = 0; class_id < CS_MAX_CLASSES; class_id++) {
        double iou = cs_score_iou(&pair, class_id);
        if (!isnan(iou)) {
            agreement->iou_sum[class_id] += iou;
            agreement->pairs_with[class_id]++;
        }
    }
}

static bool add_scene(cs_agreement *agreement, cs_dataset *dataset, const entry *entries, int64_t count,
                      cs_error *error) {
    const cs_data_file *first = cs_dataset_file_of(dataset, entries[0].sample);
    size_t pixels = (size_t)first->height * first->width, sets = 0;
    for (int64_t i = 0; i < count; i++)
        sets += cs_dataset_file_of(dataset, entries[i].sample)->label_sets;
    if (sets < 2)
        return true;
    if (!cs_memory_fits((double)sets * pixels, 1, "one scene's sets of labels", "use fewer ranks a node",
                        error))
        return false;
    uint8_t *labels = cs_alloc(sets, pixels), *next = labels;
    bool ok = true;
    for (const entry *own = entries; own < entries + count; own++) {
        for (int set = 0; set < cs_dataset_file_of(dataset, own->sample)->label_sets && ok;
             set++, next += pixels) {
            cs_request request = {.labels = next, .label_set = set - dataset->options.label_id};
            ok = cs_dataset_read(dataset, own->sample, &request, error);
            for (const uint8_t *earlier = labels; earlier < next && ok; earlier += pixels)
                add_pair(agreement, earlier, next, pixels);
        }
    }
    free(labels);
    return ok;
}

bool cs_measure_agreement(cs_dataset *dataset, const cs_subset *list, cs_agreement *agreement,
                          cs_error *error) {
    const cs_world *world = dataset->world;
    *agreement = (cs_agreement){0};
    entry *entries = cs_alloc(list->count, sizeof *entries);
    for (int64_t i = 0; i < list->count; i++) {
        int64_t sample = list->samples[i];
        entries[i] = (entry){sample, dataset->samples[sample].time,
                             scene_name(cs_dataset_file_of(dataset, sample)->name)};
    }
    qsort(entries, list->count, sizeof *entries, compare_entries);
    bool ok = true;
    for (int64_t first = 0, end, scene = 0; first < list->count && ok; first = end, scene++) {
        for (end = first + 1; end < list->count && same_scene(dataset, &entries[first], &entries[end]);)
            end++;
        if (scene % world->size == world->rank)
            ok = add_scene(agreement, dataset, entries + first, end - first, error);
    }
    for (int64_t i = 0; i < list->count; i++)
        free(entries[i].scene);
    free(entries);
    if (!cs_world_agree(world, ok, error))
        return false;
    cs_score_reduce(&agreement->pooled, world->comm);
    cs_allreduce(agreement->iou_sum, CS_MAX_CLASSES, MPI_DOUBLE, MPI_SUM, world->comm);
    cs_allreduce(agreement->pairs_with, CS_MAX_CLASSES, MPI_DOUBLE, MPI_SUM, world->comm);
    return true;
}

double cs_agreement_mean_iou(const cs_agreement *agreement, int class_id) {
    return agreement->pairs_with[class_id] > 0
               ? agreement->iou_sum[class_id] / agreement->pairs_with[class_id]
               : NAN;
}
