// Takes a file whose steps are all the same. Augmented, each step of a window must then be what a 2-D network
// gets for that sample.
#include "core/base/numeric.h"
#include "io/sample/prefetch.h"
#include "src/train/augment.h"

#include <string.h>

enum { WINDOW = 5 };

static cs_error error = {CS_EXIT_FAILED, "a step of a window differs from its sample"};
#define MUST(call) ((call) ? (void)0 : cs_abort(&error))

int main(int argc, char **argv) {
    static cs_channels channels;
    MUST(argc == 2 && cs_channels_add(&channels, "TMQ", &error) &&
         cs_channels_add(&channels, "V850", &error));
    cs_augmentation plan = {.roll = true,
                            .mirror = true,
                            .warp = {2, 3, 1, 2},
                            .gain = 0.2,
                            .noise = 0.1,
                            .height = 21,
                            .width = 30,
                            .crop_height = 16,
                            .crop_width = 22,
                            .wraps = true,
                            .first_row = 4,
                            .rows = 7,
                            .channels = &channels,
                            .key = 5};
    const int64_t samples[] = {3, 0, 5, 1, 4, 2};
    const cs_normalization range = {.channels = 2, .min = {0, -20}, .max = {60, 25}};
    cs_dataset *datasets[2];
    cs_prefetcher *readers[2];
    for (int i = 0; i < 2; i++) {
        const cs_dataset_options options = {.channels = &channels, .window = i ? WINDOW : 0};
        const cs_prefetch_settings settings = {
            .threads = 3, .rows = cs_augmentation_rows_read(&plan), .labels = true};
        MUST((datasets[i] = cs_dataset_open(CS_ONE_PATH(argv[1]), &options, NULL, &error)) &&
             (readers[i] = cs_prefetcher_create(datasets[i], &settings, &error)));
        cs_prefetcher_start(readers[i], &(cs_prefetch_list){samples, CS_COUNT(samples), &range,
                                                            .hooks = cs_augmentation_hooks(&plan)});
    }
    const size_t pixels = (size_t)plan.rows * plan.crop_width, floats = channels.count * pixels;
    for (int position = 0; position < CS_COUNT(samples); position++) {
        const cs_item *flat = cs_prefetcher_next(readers[0]), *window = cs_prefetcher_next(readers[1]);
        MUST(flat->ok && window->ok && window->rows == plan.rows && window->width == plan.crop_width &&
             memcmp(flat->labels, window->labels, pixels) == 0);
        for (size_t i = 0; i < WINDOW * floats; i++)
            MUST(window->fields[i] == flat->fields[i % floats]);
        cs_prefetcher_release(readers[0], 0);
        cs_prefetcher_release(readers[1], 0);
    }
    for (int i = 0; i < 2; i++) {
        cs_prefetcher_destroy(readers[i]);
        cs_dataset_close(datasets[i]);
    }
    return 0;
}
