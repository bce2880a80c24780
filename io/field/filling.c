#include "io/field/filling.h"

#include "core/base/memory.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

const char *const cs_missing_rule_names[] = {"nearest", "min", NULL};

enum { NEIGHBOURS = 4 };

typedef struct {
    float *values;
    int height, width;
    bool wraps;
    int *queue, queued; // holes, in the order of their distance from valid values
    uint8_t *in_queue;
} filler;

// South, north, west and east. A point is its own neighbour beyond an edge.
static void find_neighbours(const filler *self, int point, int around[NEIGHBOURS]) {
    int width = self->width, row = point / width, column = point % width, across = self->wraps * (width - 1);
    around[0] = row > 0 ? point - width : point;
    around[1] = row + 1 < self->height ? point + width : point;
    around[2] = column > 0 ? point - 1 : point + across;
    around[3] = column + 1 < width ? point + 1 : point - across;
}

// NaN without valid neighbours. Summed in pairs, so that a mirror image gives the same bits.
static float mean_around(const filler *self, int point) {
    int around[NEIGHBOURS], count = 0;
    double terms[NEIGHBOURS];
    find_neighbours(self, point, around);
    for (int i = 0; i < NEIGHBOURS; i++) {
        bool valid = !isnan(self->values[around[i]]);
        terms[i] = valid ? self->values[around[i]] : 0;
        count += valid;
    }
    return count ? (float)(((terms[0] + terms[1]) + (terms[2] + terms[3])) / count) : NAN;
}

static void enqueue(filler *self, int point) {
    self->in_queue[point] = true;
    self->queue[self->queued++] = point;
}

// Fills the holes first..end-1 of the queue at once, and queues those next to them.
static void fill_ring(filler *self, int first, int end, float *means) {
    for (int i = first; i < end; i++)
        means[i] = mean_around(self, self->queue[i]);
    for (int i = first; i < end; i++)
        self->values[self->queue[i]] = means[i];
    for (int i = first; i < end; i++) {
        int around[NEIGHBOURS];
        find_neighbours(self, self->queue[i], around);
        for (int k = 0; k < NEIGHBOURS; k++)
            if (isnan(self->values[around[k]]) && !self->in_queue[around[k]])
                enqueue(self, around[k]);
    }
}

bool cs_fill_holes(float *plane, int height, int width, bool wraps) {
    int points = height * width, holes = 0;
#pragma omp simd reduction(+ : holes)
    for (int point = 0; point < points; point++)
        holes += isnan(plane[point]) != 0;
    if (holes == 0 || holes == points)
        return holes == 0;
    filler self = {plane,
                   height,
                   width,
                   wraps,
                   cs_resize(NULL, (size_t)holes, sizeof(int)),
                   0,
                   cs_alloc((size_t)points, 1)};
    float *means = cs_resize(NULL, (size_t)holes, sizeof *means);
    for (int point = 0; point < points; point++)
        if (isnan(plane[point]) && !isnan(mean_around(&self, point)))
            enqueue(&self, point);
    for (int first = 0, end; first < self.queued; first = end)
        fill_ring(&self, first, end = self.queued, means);
    free(means);
    free(self.in_queue);
    free(self.queue);
    return true;
}
