#include "src/scores/tally.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/geo/regions.h"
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

// Counts the storms of `own` by class, and how many of them `other` covers.
static void cover_storms(const cs_grid *grid, const uint8_t *own, const uint8_t *other, cs_storm_rule rule,
                         coverage storms[CS_MAX_CLASSES]) {
    cs_regions regions = cs_find_regions(own, grid->height, grid->width, grid->wraps);
    coverage *sizes = cs_alloc(regions.count, sizeof *sizes);
    for (const cs_pixel_run *run = regions.runs; run < regions.runs + regions.run_count; run++) {
        int covered = 0;
        for (int32_t i = run->start; i < run->start + run->length; i++)
            covered += other[i] == own[i];
        sizes[run->region].all += run->length;
        sizes[run->region].covered += covered;
    }
    for (int32_t region = 0; region < regions.count; region++) {
        const coverage size = sizes[region];
        if (size.all >= rule.min_pixels) {
            storms[regions.values[region]].all++;
            storms[regions.values[region]].covered +=
                size.covered > 0 && (double)size.covered / size.all >= rule.min_overlap;
        }
    }
    free(sizes);
    cs_regions_free(&regions);
}

// Copies `own`, with CS_UNLABELLED wherever `other` has it.
static uint8_t *known_part(const uint8_t *own, const uint8_t *other, size_t pixels) {
    uint8_t *known = cs_resize(NULL, pixels, 1);
#pragma omp simd
    for (size_t i = 0; i < pixels; i++)
        known[i] = own[i] | (other[i] == CS_UNLABELLED ? CS_UNLABELLED : 0);
    return known;
}

void cs_tally_sample(cs_tally *tally, const cs_scored_sample *sample, cs_storm_rule rule,
                     cs_class_counts *counts) {
    size_t pixels = (size_t)sample->grid->height * sample->grid->width;
    uint8_t *labels = known_part(sample->labels, sample->mask, pixels);
    uint8_t *mask = known_part(sample->mask, sample->labels, pixels);
    *tally = (cs_tally){0};
    tally->score = tally_rows(tally, sample);
    if (sample->probabilities)
        tally_probabilities(tally, sample, labels, pixels);
    coverage labelled[CS_MAX_CLASSES] = {0}, predicted[CS_MAX_CLASSES] = {0};
    cover_storms(sample->grid, labels, mask, rule, labelled);
    cover_storms(sample->grid, mask, labels, rule, predicted);
    for (int class_id = 0; class_id < sample->classes; class_id++) {
        cs_class_counts *own = &counts[class_id];
        *own = count_pixels(&tally->score, class_id);
        own->labelled_storms = labelled[class_id].all;
        own->found_storms = labelled[class_id].covered;
        own->predicted_storms = predicted[class_id].all;
        own->invented_storms = predicted[class_id].all - predicted[class_id].covered;
    }
    free(labels);
    free(mask);
}

void cs_tally_add(cs_tally *total, const cs_tally *part) {
    cs_score_accumulate(&total->score, &part->score);
    double *sums = (double *)&total->sums;
    const double *terms = (const double *)&part->sums;
    for (size_t i = 0; i < sizeof total->sums / sizeof(double); i++)
        sums[i] += terms[i];
}

void cs_tally_reduce(cs_tally *tally, MPI_Comm comm) {
    cs_score_reduce(&tally->score, comm);
    cs_allreduce(&tally->sums, sizeof tally->sums / sizeof(double), MPI_DOUBLE, MPI_SUM, comm);
}
