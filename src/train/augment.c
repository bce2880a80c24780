#include "src/train/augment.h"

#include "core/base/random.h"

#include <string.h>

// The result's pixel (r, c) is the data's (bottom + r, left + c), with r counted from the top if mirrored.
typedef struct {
    bool mirrored;
    int bottom, left;
    uint64_t noise_key, warp_key, gain_key;
} choice;

static choice choose(const cs_augmentation *self, int64_t sample) {
    cs_random random = {.key = cs_random_key(self->key, (uint64_t)sample)};
    bool anywhere = self->roll || (self->wraps && self->crop_width < self->width);
    choice chosen;
    chosen.mirrored = cs_random_below(&random, 2) && self->mirror;
    chosen.bottom = (int)cs_random_below(&random, self->height - self->crop_height + 1);
    chosen.left = (int)cs_random_below(&random, anywhere ? self->width : self->width - self->crop_width + 1);
    chosen.noise_key = cs_random_bits(&random);
    chosen.warp_key = cs_random_bits(&random);
    chosen.gain_key = cs_random_bits(&random);
    return chosen;
}

// The band's lowest row in the data.
static int first_row_of(const cs_augmentation *self, const choice *chosen) {
    return chosen->bottom +
           (chosen->mirrored ? self->crop_height - self->first_row - self->rows : self->first_row);
}

int cs_augmentation_rows_read(const cs_augmentation *self) {
    return CS_MIN(self->rows + 2 * cs_warp_row_reach(self->warp), self->height);
}

static void choose_rows(void *context, cs_item *item) {
    const cs_augmentation *self = context;
    choice chosen = choose(self, item->sample);
    item->rows = cs_augmentation_rows_read(self);
    item->first_row = CS_MAX(
        0, CS_MIN(first_row_of(self, &chosen) - cs_warp_row_reach(self->warp), self->height - item->rows));
}

static void flip_signs(void *context, cs_item *item, float *scratch) {
    (void)scratch;
    const cs_augmentation *self = context;
    if (!choose(self, item->sample).mirrored)
        return;
    size_t pixels = (size_t)item->rows * item->width;
    for (int channel = 0; channel < self->channels->count; channel++)
        if (cs_channel_flips_sign(self->channels->names[channel]))
            for (float *value = item->fields + channel * pixels, *end = value + pixels; value < end; value++)
                *value = -*value;
}

// Rearranges planes of values of `size` bytes, and packs them to the crop's width.
static void rearrange(const cs_augmentation *self, const choice *chosen, void *data, int planes, size_t size,
                      void *scratch) {
    size_t from_row = self->width * size, to_row = self->crop_width * size;
    size_t before_seam = CS_MIN(self->crop_width, self->width - chosen->left) * size;
    for (size_t plane = 0; plane < (size_t)planes; plane++) {
        memcpy(scratch, (char *)data + plane * self->rows * from_row, self->rows * from_row);
        for (int row = 0; row < self->rows; row++) {
            const char *from = (char *)scratch + (chosen->mirrored ? self->rows - 1 - row : row) * from_row;
            char *to = (char *)data + (plane * self->rows + row) * to_row;
            memcpy(to, from + chosen->left * size, before_seam);
            memcpy(to + before_seam, from, to_row - before_seam);
        }
    }
}

// The sum of four uniform values: close to normal, at a tenth of the cost.
static float unit_noise(uint64_t key, uint64_t pixel) {
    uint64_t bits = cs_random_key(key, pixel);
    int sum = (int)((bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48));
    return (float)(sum - 2 * 0xFFFF) * (sqrtf(3) / 0x10000);
}

static void add_noise(const cs_augmentation *self, const choice *chosen, float *fields) {
    size_t pixels = (size_t)self->rows * self->crop_width, first = (size_t)self->first_row * self->crop_width;
    float deviation = (float)self->noise;
    for (int channel = 0; channel < self->channels->count; channel++) {
        if (cs_channel_from_grid(self->channels->names[channel]))
            continue;
        uint64_t key = cs_random_key(chosen->noise_key, (uint64_t)channel);
        for (size_t pixel = 0; pixel < pixels; pixel++)
            fields[channel * pixels + pixel] += deviation * unit_noise(key, first + pixel);
    }
}

static bool moves_points(cs_warp warp) {
    return cs_warp_row_reach(warp) > 0 || cs_warp_column_reach(warp) > 0;
}

static void transform(void *context, cs_item *item, float *scratch) {
    const cs_augmentation *self = context;
    choice chosen = choose(self, item->sample);
    if (moves_points(self->warp))
        cs_warp_item(self->warp, self->wraps, chosen.warp_key, self->channels, first_row_of(self, &chosen),
                     self->rows, item, scratch);
    if (self->gain > 0)
        cs_vary_gain(self->gain, chosen.gain_key, self->channels, item);
    if (chosen.mirrored || chosen.left > 0 || self->crop_width < self->width) {
        rearrange(self, &chosen, item->fields, self->channels->count, sizeof(float), scratch);
        if (item->labels)
            rearrange(self, &chosen, item->labels, 1, 1, scratch);
        item->width = self->crop_width;
    }
    if (self->noise > 0)
        add_noise(self, &chosen, item->fields);
}

cs_prefetch_hooks cs_augmentation_hooks(cs_augmentation *augmentation) {
    bool cropped =
        augmentation->crop_height < augmentation->height || augmentation->crop_width < augmentation->width;
    bool distorted = moves_points(augmentation->warp) || augmentation->gain > 0 || augmentation->noise > 0;
    if (!augmentation->roll && !augmentation->mirror && !distorted && !cropped)
        return (cs_prefetch_hooks){0};
    return (cs_prefetch_hooks){.choose_rows = choose_rows,
                               .physical = augmentation->mirror ? flip_signs : NULL,
                               .normalized = transform,
                               .context = augmentation};
}
