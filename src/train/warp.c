#include "src/train/warp.h"

#include "core/base/random.h"
#include "core/net/objective.h"

#include <string.h>

// Cells across the grid's width; there are half as many down its height.
enum { WARP_CELLS = 8, RIPPLE_CELLS = 24, GAIN_CELLS = 4, RUN = 256 };

// One row of a surface that eases between uniform values in [-1, 1] at the corners of its cells.
typedef struct {
    float corners[RIPPLE_CELLS + 2];
    float cells_a_column, offset;
} smooth_row;

static float ease(float from, float to, float fraction) {
    return from + (to - from) * fraction * fraction * (3 - 2 * fraction);
}

static smooth_row smooth_row_at(uint64_t key, int cells, const cs_item *item, int row) {
    cs_random random = {.key = key};
    smooth_row made = {.cells_a_column = (float)cells / (float)item->width,
                       .offset = (float)cs_random_below(&random, 1024) / 1024};
    const double y = cs_random_uniform(&random) + 0.5 * cells * row / item->height;
    const uint64_t first = random.counter + (uint64_t)y * cells;
    for (int corner = 0; corner < cells + 2; corner++) {
        float ends[2];
        for (int i = 0; i < 2; i++) {
            random.counter = first + (uint64_t)(i * cells + corner % cells);
            ends[i] = (float)(2 * cs_random_uniform(&random) - 1);
        }
        made.corners[corner] = ease(ends[0], ends[1], (float)(y - floor(y)));
    }
    return made;
}

static float smooth_value(const smooth_row *row, int column) {
    const float x = row->offset + row->cells_a_column * (float)column;
    const int cell = (int)x;
    return ease(row->corners[cell], row->corners[cell + 1], x - (float)cell);
}

// Where a point comes from, along one axis.
typedef struct {
    int low, high;
    float fraction;
    bool outside;
} source;

static source source_of(int position, float move, int reach, int size, bool wraps) {
    const int whole = CS_MAX(-reach, CS_MIN((int)floorf(move), reach - 1));
    source from = {position + whole, position + whole + (reach > 0), reach ? move - (float)whole : 0, false};
    if (wraps) { // as cs_wrap, without its division for every pixel
        from.low += from.low < 0 ? size : from.low >= size ? -size : 0;
        from.high += from.high < 0 ? size : from.high >= size ? -size : 0;
        return from;
    }
    const int nearest = from.fraction < 0.5F ? from.low : from.high;
    from.outside = nearest < 0 || nearest >= size;
    from.low = CS_MAX(0, CS_MIN(from.low, size - 1));
    from.high = CS_MAX(0, CS_MIN(from.high, size - 1));
    return from;
}

typedef struct {
    source y, x; // y counts the item's rows
} origin;

enum { BEND_NORTH, BEND_EAST, RIPPLE_NORTH, RIPPLE_EAST, SHEAR }; // each has its own random numbers

static void add_waves(int reach, uint64_t key, int cells, const cs_item *item, int row, int first_column,
                      int count, float *moves) {
    if (reach == 0)
        return;
    const smooth_row wave = smooth_row_at(key, cells, item, row);
    for (int i = 0; i < count; i++)
        moves[i] += (float)reach * smooth_value(&wave, first_column + i);
}

// Both hemispheres lean the same way towards their poles, as rivers do.
static float slide_of(int shear, uint64_t key, const cs_item *item, int row) {
    cs_random random = {.key = key};
    const double from_middle = fabs((2.0 * row + 1) / item->height - 1);
    return (float)(shear * (2 * cs_random_uniform(&random) - 1) * from_middle);
}

static void find_origins(cs_warp warp, bool wraps, uint64_t key, const cs_item *item, int row,
                         int first_column, int count, origin *origins) {
    float north[RUN] = {0}, east[RUN] = {0};
    add_waves(warp.rows, cs_random_key(key, BEND_NORTH), WARP_CELLS, item, row, first_column, count, north);
    add_waves(warp.columns, cs_random_key(key, BEND_EAST), WARP_CELLS, item, row, first_column, count, east);
    add_waves(warp.ripple, cs_random_key(key, RIPPLE_NORTH), RIPPLE_CELLS, item, row, first_column, count,
              north);
    add_waves(warp.ripple, cs_random_key(key, RIPPLE_EAST), RIPPLE_CELLS, item, row, first_column, count,
              east);
    const float slide = slide_of(warp.shear, cs_random_key(key, SHEAR), item, row);
    for (int i = 0; i < count; i++) {
        origins[i].y = source_of(row, north[i], cs_warp_row_reach(warp), item->height, false);
        origins[i].x =
            source_of(first_column + i, east[i] + slide, cs_warp_column_reach(warp), item->width, wraps);
        origins[i].y.low -= item->first_row;
        origins[i].y.high -= item->first_row;
    }
}

static void take_nearest(const uint8_t *labels, size_t width, const origin *origins, int count, uint8_t *to) {
    for (int i = 0; i < count; i++) {
        const source y = origins[i].y, x = origins[i].x;
        const size_t pixel =
            (y.fraction < 0.5F ? y.low : y.high) * width + (x.fraction < 0.5F ? x.low : x.high);
        to[i] = y.outside || x.outside ? CS_UNLABELLED : labels[pixel];
    }
}

static void interpolate(const float *plane, size_t width, const origin *origins, int count, float *to) {
    for (int i = 0; i < count; i++) {
        const source y = origins[i].y, x = origins[i].x;
        const float *low = plane + y.low * width, *high = plane + y.high * width;
        const float below = low[x.low] + x.fraction * (low[x.high] - low[x.low]);
        const float above = high[x.low] + x.fraction * (high[x.high] - high[x.low]);
        to[i] = below + y.fraction * (above - below);
    }
}

void cs_warp_item(cs_warp warp, bool wraps, uint64_t key, const cs_channels *channels, int first_row,
                  int rows, cs_item *item, float *scratch) {
    const size_t width = item->width, held = item->rows * width, kept = rows * width;
    const size_t skipped = (first_row - item->first_row) * width;
    origin origins[RUN];
    // The labels and then the fields, since the scratch space has no room for both.
    for (int fields = !item->labels; fields < 2; fields++) {
        if (fields)
            memcpy(scratch, item->fields, channels->count * held * sizeof(float));
        else
            memcpy(scratch, item->labels, held);
        for (size_t pixel = 0, count; pixel < kept; pixel += count) {
            count = CS_MIN((size_t)RUN, width - pixel % width);
            find_origins(warp, wraps, key, item, first_row + (int)(pixel / width), (int)(pixel % width),
                         (int)count, origins);
            if (!fields)
                take_nearest((const uint8_t *)scratch, width, origins, (int)count, item->labels + pixel);
            for (int c = 0; fields && c < channels->count; c++) {
                float *to = item->fields + c * kept + pixel;
                if (cs_channel_from_grid(channels->names[c]))
                    memcpy(to, scratch + c * held + skipped + pixel, count * sizeof(float));
                else
                    interpolate(scratch + c * held, width, origins, (int)count, to);
            }
        }
    }
    item->first_row = first_row;
    item->rows = rows;
}

void cs_vary_gain(double gain, uint64_t key, const cs_channels *channels, cs_item *item) {
    for (int c = 0; c < channels->count; c++) {
        if (cs_channel_from_grid(channels->names[c]))
            continue;
        for (int row = 0; row < item->rows; row++) {
            const smooth_row change =
                smooth_row_at(cs_random_key(key, (uint64_t)c), GAIN_CELLS, item, item->first_row + row);
            float *values = item->fields + ((size_t)c * item->rows + row) * item->width;
            for (int column = 0; column < item->width; column++)
                values[column] *= 1 + (float)gain * smooth_value(&change, column);
        }
    }
}
