#include "src/scores/results.h"

#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/base/sorting.h"

#include <stdlib.h>
#include <string.h>

static double mean_of_known(const double *values, int count) {
    double sum = 0;
    int known = 0;
    for (int i = 0; i < count; i++) {
        if (!isnan(values[i])) {
            sum += values[i];
            known++;
        }
    }
    return known ? sum / known : NAN;
}

double cs_results_sample_iou(const cs_results *results, int64_t position, int first_class) {
    double iou[CS_MAX_CLASSES];
    for (int class_id = 0; class_id < results->classes; class_id++)
        iou[class_id] =
            cs_overlap_iou(cs_counts_overlap(&results->counts[position * results->classes + class_id]));
    return mean_of_known(iou + first_class, results->classes - first_class);
}

static void summarise_class(cs_results *results, int class_id) {
    cs_class_summary *summary = &results->of_class[class_id];
    *summary = (cs_class_summary){.area_weighted_iou = cs_overlap_iou(results->tally.sums.area[class_id])};
    for (int64_t i = 0; i < results->list.count; i++) {
        const cs_class_counts *counts = &results->counts[i * results->classes + class_id];
        double iou = cs_overlap_iou(cs_counts_overlap(counts));
        summary->sample_mean_iou += (isnan(iou) ? 1 : iou) / results->list.count;
        summary->total.labelled += counts->labelled;
        summary->total.predicted += counts->predicted;
        summary->total.both += counts->both;
        summary->total.labelled_storms += counts->labelled_storms;
        summary->total.found_storms += counts->found_storms;
        summary->total.predicted_storms += counts->predicted_storms;
        summary->total.invented_storms += counts->invented_storms;
    }
}

typedef struct {
    cs_time time;
    int64_t position;
} dated;

static int compare_dated(const void *left, const void *right) {
    const dated *a = left, *b = right;
    int order = cs_time_compare(a->time, b->time);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

// Returns (dates, classes), and sets results->dates.
static cs_overlap *pool_by_date(cs_results *results) {
    int64_t count = results->list.count;
    dated *order = cs_alloc(count, sizeof *order);
    for (int64_t i = 0; i < count; i++)
        order[i] = (dated){results->dataset->samples[results->list.samples[i]].time, i};
    qsort(order, count, sizeof *order, compare_dated);
    cs_overlap *pooled = cs_alloc(count * results->classes, sizeof *pooled);
    results->dates = 0;
    for (int64_t i = 0; i < count; i++) {
        results->dates += i == 0 || !order[i - 1].time.calendar ||
                          cs_time_day(order[i - 1].time) != cs_time_day(order[i].time);
        for (int class_id = 0; class_id < results->classes; class_id++) {
            cs_overlap own =
                cs_counts_overlap(&results->counts[order[i].position * results->classes + class_id]);
            pooled[(results->dates - 1) * results->classes + class_id].both += own.both;
            pooled[(results->dates - 1) * results->classes + class_id].either += own.either;
        }
    }
    free(order);
    return pooled;
}

static void set_interval(cs_class_summary *summary, const double *draws, size_t count) {
    double *sorted = memcpy(cs_alloc(count, sizeof *draws), draws, count * sizeof *draws);
    cs_central_interval(sorted, count, &summary->low, &summary->high);
    free(sorted);
}

static void bootstrap(cs_results *results, int resamples, uint64_t seed) {
    int classes = results->classes;
    cs_overlap *pooled = pool_by_date(results);
    size_t count = results->resamples = results->dates > 1 ? resamples : 0;
    double *draws = results->draws = cs_alloc((classes + 1) * count + 1, sizeof *draws);
#pragma omp parallel for
    for (size_t draw = 0; draw < count; draw++) {
        cs_random random = {.key = cs_random_key(seed, draw)};
        cs_overlap sum[CS_MAX_CLASSES] = {0};
        for (int64_t i = 0; i < results->dates; i++) {
            const cs_overlap *date = pooled + cs_random_below(&random, results->dates) * classes;
            for (int class_id = 0; class_id < classes; class_id++) {
                sum[class_id].both += date[class_id].both;
                sum[class_id].either += date[class_id].either;
            }
        }
        double iou[CS_MAX_CLASSES];
        for (int class_id = 0; class_id < classes; class_id++)
            draws[class_id * count + draw] = iou[class_id] = cs_overlap_iou(sum[class_id]);
        draws[classes * count + draw] = mean_of_known(iou, classes);
    }
    for (int class_id = 0; class_id < classes; class_id++)
        set_interval(&results->of_class[class_id], draws + class_id * count, count);
    set_interval(&results->mean, draws + classes * count, count);
    free(pooled);
}

void cs_results_summarise(cs_results *results, int resamples, uint64_t seed) {
    double by_area[CS_MAX_CLASSES], by_sample[CS_MAX_CLASSES];
    for (int class_id = 0; class_id < results->classes; class_id++) {
        summarise_class(results, class_id);
        by_area[class_id] = results->of_class[class_id].area_weighted_iou;
        by_sample[class_id] = results->of_class[class_id].sample_mean_iou;
    }
    results->mean = (cs_class_summary){.area_weighted_iou = mean_of_known(by_area, results->classes),
                                       .sample_mean_iou = mean_of_known(by_sample, results->classes)};
    bootstrap(results, resamples, seed);
}
