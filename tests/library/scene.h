// A small globe of made-up weather, as the library's arrays.
#ifndef CS_TESTS_LIBRARY_SCENE_H
#define CS_TESTS_LIBRARY_SCENE_H

#include "api/climseg.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum { HEIGHT = 33, WIDTH = 48, CLASSES = 3, ARRAYS = 4 };

// It points into itself, so it must not be copied.
typedef struct {
    double lat[HEIGHT], lon[WIDTH];
    float fields[2][HEIGHT][WIDTH];
    int64_t shape[2];
    climseg_array arrays[ARRAYS];
} scene;

typedef struct {
    uint8_t labels[HEIGHT * WIDTH];
    float probabilities[CLASSES * HEIGHT * WIDTH];
} result;

// Rows `first` up to `last` of it. It has a hole, and a scale factor that a decimal comma would spoil.
static inline void make_band(scene *self, int seed, int first, int last) {
    static const char *const DIMENSIONS[] = {"lat", "lon", NULL}, *const LAT[] = {"lat", NULL},
                             *const WIND[] = {"units", "m/s", "scale_factor", "1.5", NULL};
    for (int y = 0; y < HEIGHT; y++) {
        self->lat[y] = -90 + 180.0 * y / (HEIGHT - 1);
        for (int x = 0; x < WIDTH; x++) {
            self->lon[x] = 360.0 * x / WIDTH;
            self->fields[0][y][x] = (float)(30 + 18 * sin(0.5 * x + seed) * cos(0.4 * y));
            self->fields[1][y][x] = (float)(2 + 6 * cos(0.3 * x) * sin(0.6 * y + seed));
        }
    }
    self->fields[0][11][7] = NAN;
    self->shape[0] = last - first;
    self->shape[1] = WIDTH;
    self->arrays[0] =
        (climseg_array){"lat", LAT, self->shape, .type = CLIMSEG_FLOAT64, .values = self->lat + first};
    self->arrays[1] =
        (climseg_array){"lon", DIMENSIONS + 1, self->shape + 1, .type = CLIMSEG_FLOAT64, .values = self->lon};
    for (int k = 0; k < 2; k++)
        self->arrays[2 + k] = (climseg_array){k ? "V850" : "TMQ",
                                              DIMENSIONS,
                                              self->shape,
                                              .type = CLIMSEG_FLOAT32,
                                              .values = self->fields[k][first],
                                              .attributes = k ? WIND : NULL};
}

static inline void make_scene(scene *self, int seed) {
    make_band(self, seed, 0, HEIGHT);
}

static inline climseg_status bind_and_predict(climseg_model *model, const scene *weather, result *found) {
    const climseg_status status = climseg_bind(model, weather->arrays, ARRAYS, NULL);
    return status == CLIMSEG_OK ? climseg_predict(model, 0, found->labels, found->probabilities) : status;
}

// A CPU repeats its bits. A GPU sums in any order, and rounds to TF32 between layers.
static inline bool same_result(const result *a, const result *b, bool on_gpu) {
    bool same = on_gpu || memcmp(a->labels, b->labels, sizeof a->labels) == 0;
    for (int i = 0; i < CLASSES * HEIGHT * WIDTH; i++)
        same = same && fabsf(a->probabilities[i] - b->probabilities[i]) <= (on_gpu ? 1e-2F : 0);
    return same;
}

// A model's whole life.
static inline climseg_status run_model(const char *path, const char *const *options, int seed,
                                       result *found) {
    scene weather;
    make_scene(&weather, seed);
    climseg_model *model;
    climseg_status status = climseg_open(&model, (const char *[]){path, NULL}, options, NULL, NULL);
    if (status == CLIMSEG_OK)
        status = bind_and_predict(model, &weather, found);
    climseg_close(model);
    return status;
}

#endif
