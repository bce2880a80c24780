#include "src/events/point_sums.h"

#include "core/base/memory.h"
#include "core/net/objective.h"

#include <stdlib.h>

// A rate is counted in 1e-14 m/s, up to 360 mm an hour, so the most steps that a dataset may have still fit.
static const float RAIN_UNITS = 1e14F, HEAVIEST_RAIN = 1e-4F;

static int64_t *plane_of(const cs_point_sums *sums, int64_t **plane) {
    if (!*plane)
        *plane = cs_alloc(sums->pixels, sizeof **plane);
    return *plane;
}

static int64_t rain_units(float rate) {
    return rate > 0 ? (int64_t)(CS_MIN(rate, HEAVIEST_RAIN) * RAIN_UNITS) : 0;
}

static void add_inside(const cs_point_sums *sums, int64_t *(*planes)[CS_SEASONS], cs_season season,
                       const cs_patches *patches, const float *rain) {
    const cs_pixel_run *runs = cs_patches_runs(patches);
    for (const cs_pixel_run *run = runs; run < runs + patches->run_count; run++) {
        const cs_patch *patch = &patches->patches[run->region];
        int64_t *plane = patch->owner ? plane_of(sums, &planes[patch->class_id][season]) : NULL;
        for (int32_t i = run->start; plane && i < run->start + run->length; i++)
            plane[i] += rain ? rain_units(rain[i]) : 1;
    }
}

void cs_point_sums_add_visits(cs_point_sums *sums, cs_season season, const cs_patches *patches) {
    add_inside(sums, sums->visits, season, patches, NULL);
}

void cs_point_sums_add_rain(cs_point_sums *sums, cs_season season, const cs_patches *patches,
                            const float *rain) {
    int64_t *all = plane_of(sums, &sums->rain[0][season]);
    for (size_t i = 0; i < sums->pixels; i++)
        all[i] += rain_units(rain[i]);
    add_inside(sums, sums->rain, season, patches, rain);
}

void cs_point_sums_add_unlabelled(cs_point_sums *sums, cs_season season, const uint8_t *mask) {
    int64_t *plane =
        memchr(mask, CS_UNLABELLED, sums->pixels) ? plane_of(sums, &sums->unlabelled[season]) : NULL;
    for (size_t i = 0; plane && i < sums->pixels; i++)
        plane[i] += mask[i] == CS_UNLABELLED;
}

static void reduce(const cs_point_sums *sums, int64_t **plane, MPI_Comm comm) {
    bool any = *plane != NULL;
    cs_allreduce(&any, 1, MPI_C_BOOL, MPI_LOR, comm);
    if (any)
        cs_allreduce(plane_of(sums, plane), sums->pixels, MPI_INT64_T, MPI_SUM, comm);
}

void cs_point_sums_reduce(cs_point_sums *sums, MPI_Comm comm) {
    for (int season = 0; season < CS_SEASONS; season++) {
        reduce(sums, &sums->unlabelled[season], comm);
        for (int class_id = 0; class_id < CS_MAX_CLASSES; class_id++)
            reduce(sums, &sums->rain[class_id][season], comm);
    }
}

void cs_point_sums_free(cs_point_sums *sums) {
    for (int season = 0; season < CS_SEASONS; season++) {
        free(sums->unlabelled[season]);
        for (int class_id = 0; class_id < CS_MAX_CLASSES; class_id++) {
            free(sums->visits[class_id][season]);
            free(sums->rain[class_id][season]);
        }
    }
}

// The planes of CS_WHOLE_SERIES hold only the steps without a time, so the seasons are added to them here.
static double sum_at(int64_t *const *planes, cs_season season, size_t pixel) {
    double sum = 0;
    for (cs_season own = season == CS_WHOLE_SERIES ? 0 : season; own <= season; own++)
        sum += planes[own] ? (double)planes[own][pixel] : 0;
    return sum;
}

static float share(double part, double whole) {
    return whole > 0 ? (float)(part / whole) : NAN;
}

void cs_point_sums_frequency(const cs_point_sums *sums, int class_id, cs_season season, int64_t steps,
                             float *plane) {
    for (size_t i = 0; i < sums->pixels; i++)
        plane[i] = share(sum_at(sums->visits[class_id], season, i),
                         (double)steps - sum_at(sums->unlabelled, season, i));
}

void cs_point_sums_rain_share(const cs_point_sums *sums, int class_id, cs_season season, float *plane) {
    for (size_t i = 0; i < sums->pixels; i++)
        plane[i] = share(sum_at(sums->rain[class_id], season, i), sum_at(sums->rain[0], season, i));
}
