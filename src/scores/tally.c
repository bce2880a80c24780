#include "src/scores/tally.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/geo/sphere.h"

#include <stdlib.h>

double cs_overlap_iou(cs_overlap overlap) {
    return overlap.either > 0 ? overlap.both / overlap.either : NAN;
}

cs_overlap cs_counts_overlap(const cs_class_counts *counts) {
    return (cs_overlap){counts->both, counts->labelled + counts->predicted - counts->both};
}

static cs_class_counts count_pixels(const cs_score *score, int class_id) {
    return (cs_class_counts){.labelled = cs_score_labelled(score, class_id),
                             .predicted = cs_score_predicted(score, class_id),
                             .both = score->confusion[class_id][class_id]};
}

static void add_overlap(cs_overlap *sum, cs_overlap part, double weight) {
    sum->both += weight * part.both;
    sum->either += weight * part.either;
}

static cs_score tally_rows(cs_tally *tally, const cs_scored_sample *sample) {
    const cs_grid *grid = sample->grid;
    cs_score whole = {.samples = 1};
    for (int row = 0; row < grid->height; row++) {
        cs_score score = {0};
        size_t first = (size_t)row * grid->width;
        cs_score_count(&score, sample->labels + first, sample->mask + first, grid->width);
        cs_score_accumulate(&whole, &score);
        int band = (int)fmin(fmax((grid->lat[row] + 90) / 180 * CS_LATITUDE_BANDS, 0), CS_LATITUDE_BANDS - 1);
        double area = cs_cell_area_km2(grid, row);
        for (int class_id = 0; class_id < sample->classes; class_id++) {
            cs_class_counts counts = count_pixels(&score, class_id);
            add_overlap(&tally->sums.area[class_id], cs_counts_overlap(&counts), area);
            add_overlap(&tally->sums.by_latitude[class_id][band], cs_counts_overlap(&counts), 1);
        }
    }
    return whole;
}

static void tally_probabilities(cs_tally *tally, const cs_scored_sample *sample, const uint8_t *labels,
                                size_t pixels) {
    for (int class_id = 1; class_id < sample->classes; class_id++) {
        const float *probabilities = sample->probabilities + class_id * pixels;
        for (size_t i = 0; i < pixels; i++) {
            if (labels[i] == CS_UNLABELLED || !(probabilities[i] >= 0))
                continue;
            int bin = (int)CS_MIN(probabilities[i] * CS_PROBABILITY_BINS, CS_PROBABILITY_BINS - 1);
            tally->sums.by_probability[class_id][labels[i] == class_id][bin]++;
        }
    }
    tally->sums.samples_with_probabilities++;
}

typedef struct {
    int64_t all, covered;
} coverage;

// The storms of `own`, and how many of them `other` covers.
static coverage cover_storms(const cs_grid *grid, const uint8_t *own, const uint8_t *other, int class_id,
                             cs_storm_rule rule) {
    size_t pixels = (size_t)grid->height * grid->width;
    int32_t *ids = cs_resize(NULL, pixels, sizeof *ids);
    int32_t count = cs_label_regions(own, class_id, grid->height, grid->width, grid->wraps, ids);
    coverage *sizes = cs_alloc(count + 1, sizeof *sizes), storms = {0};
    for (size_t i = 0; i < pixels; i++) {
        if (ids[i]) {
            sizes[ids[i]].all++;
            sizes[ids[i]].covered += other[i] == class_id;
        }
    }
    for (const coverage *size = sizes + 1; size <= sizes + count; size++) {
        if (size->all >= rule.min_pixels) {
            storms.all++;
            storms.covered += size->covered > 0 && (double)size->covered / size->all >= rule.min_overlap;
        }
    }
    free(ids);
    free(sizes);
    return storms;
}

void cs_tally_sample(cs_tally *tally, const cs_scored_sample *sample, cs_storm_rule rule,
                     cs_class_counts *counts) {
    size_t pixels = (size_t)sample->grid->height * sample->grid->width;
    uint8_t *labels = cs_alloc(2, pixels), *mask = labels + pixels;
    for (size_t i = 0; i < pixels; i++) {
        bool known = sample->labels[i] != CS_UNLABELLED && sample->mask[i] != CS_UNLABELLED;
        labels[i] = known ? sample->labels[i] : CS_UNLABELLED;
        mask[i] = known ? sample->mask[i] : CS_UNLABELLED;
    }
    cs_score score = tally_rows(tally, sample);
    cs_score_accumulate(&tally->score, &score);
    if (sample->probabilities)
        tally_probabilities(tally, sample, labels, pixels);
    for (int class_id = 0; class_id < sample->classes; class_id++) {
        cs_class_counts *own = &counts[class_id];
        *own = count_pixels(&score, class_id);
        if (class_id == 0)
            continue;
        coverage labelled =
            own->labelled ? cover_storms(sample->grid, labels, mask, class_id, rule) : (coverage){0};
        coverage predicted =
            own->predicted ? cover_storms(sample->grid, mask, labels, class_id, rule) : (coverage){0};
        own->labelled_storms = labelled.all;
        own->found_storms = labelled.covered;
        own->predicted_storms = predicted.all;
        own->invented_storms = predicted.all - predicted.covered;
    }
    free(labels);
}

void cs_tally_reduce(cs_tally *tally, MPI_Comm comm) {
    cs_score_reduce(&tally->score, comm);
    cs_allreduce(&tally->sums, sizeof tally->sums / sizeof(double), MPI_DOUBLE, MPI_SUM, comm);
}
