#include "core/base/random.h"
#include "src/train/augment.h"
#include "tests/infra/unit_test.h"

enum { HEIGHT = 9, WIDTH = 11, PIXELS = HEIGHT * WIDTH, CHANNELS = 3, SAMPLES = 400 };
static const cs_channels channels = {CHANNELS, {"TMQ", "V850", "latitude"}};

typedef struct {
    float fields[CHANNELS * PIXELS];
    uint8_t labels[PIXELS];
} result;

// Does as the prefetcher does, on a sample whose labels number its pixels and whose fields are that plus 1.
static result augment(cs_augmentation plan, int64_t sample) {
    result out;
    float scratch[CHANNELS * PIXELS];
    cs_item item = {
        .sample = sample, .height = HEIGHT, .width = WIDTH, .fields = out.fields, .labels = out.labels};
    cs_prefetch_hooks hooks = cs_augmentation_hooks(&plan);
    hooks.choose_rows(hooks.context, &item);
    assert_in_range(item.first_row, 0, HEIGHT - item.rows);
    int pixels = item.rows * WIDTH;
    for (int i = 0; i < CHANNELS * pixels; i++) {
        out.labels[i % pixels] = (uint8_t)(item.first_row * WIDTH + i % pixels);
        out.fields[i] = (float)out.labels[i % pixels] + 1;
    }
    if (hooks.physical)
        hooks.physical(hooks.context, &item, scratch);
    hooks.normalized(hooks.context, &item, scratch);
    assert_int_equal(item.width, plan.crop_width);
    return out;
}

static cs_augmentation plan_of(int height, int width) {
    return (cs_augmentation){.height = HEIGHT,
                             .width = WIDTH,
                             .crop_height = height,
                             .crop_width = width,
                             .rows = height,
                             .channels = &channels,
                             .key = 7};
}

static void fields_and_labels_move_together_and_meridional_signs_flip(void **state) {
    (void)state;
    cs_augmentation plan = plan_of(4, 6);
    plan.mirror = plan.roll = plan.wraps = true;
    int mirrored = 0, corners[PIXELS] = {0};
    for (int sample = 0; sample < SAMPLES; sample++) {
        result out = augment(plan, sample);
        int top = out.labels[0] / WIDTH, left = out.labels[0] % WIDTH, pixels = 4 * 6;
        int direction = out.labels[6] / WIDTH - top;
        assert_true(direction == 1 || direction == -1);
        mirrored += direction < 0;
        corners[out.labels[0]] = 1;
        for (int i = 0; i < pixels; i++) {
            assert_int_equal(out.labels[i], (top + direction * (i / 6)) * WIDTH + (left + i % 6) % WIDTH);
            float value = (float)out.labels[i] + 1, signed_value = (float)direction * value;
            assert_true(out.fields[i] == value);
            assert_true(out.fields[pixels + i] == signed_value && out.fields[2 * pixels + i] == signed_value);
        }
    }
    assert_in_range(mirrored, SAMPLES * 2 / 5, SAMPLES * 3 / 5);
    int places = 0;
    for (int i = 0; i < PIXELS; i++)
        places += corners[i];
    assert_in_range(places, PIXELS * 9 / 10, PIXELS);
}

static void a_regional_crop_never_crosses_the_edge(void **state) {
    (void)state;
    int furthest = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        result out = augment(plan_of(HEIGHT, 6), sample);
        assert_int_equal(out.labels[5], out.labels[0] + 5);
        furthest = CS_MAX(furthest, out.labels[5]);
    }
    assert_int_equal(furthest, WIDTH - 1);
}

static void a_band_is_its_rows_of_the_whole(void **state) {
    (void)state;
    cs_random random = {.key = 3};
    for (int sample = 0; sample < SAMPLES; sample++) {
        cs_augmentation whole =
            plan_of(1 + (int)cs_random_below(&random, HEIGHT), 1 + (int)cs_random_below(&random, WIDTH));
        whole.mirror = whole.wraps = true;
        whole.noise = whole.gain = 0.5;
        whole.warp.rows = (int)cs_random_below(&random, 3);
        whole.warp.columns = (int)cs_random_below(&random, 3);
        whole.warp.ripple = (int)cs_random_below(&random, 2);
        whole.warp.shear = (int)cs_random_below(&random, 3);
        cs_augmentation band = whole;
        band.first_row = (int)cs_random_below(&random, whole.rows);
        band.rows = 1 + (int)cs_random_below(&random, whole.rows - band.first_row);
        result all = augment(whole, sample), part = augment(band, sample);
        size_t width = whole.crop_width, pixels = band.rows * width;
        assert_memory_equal(part.labels, all.labels + band.first_row * width, pixels);
        for (size_t c = 0; c < CHANNELS; c++)
            assert_memory_equal(part.fields + c * pixels,
                                all.fields + (c * whole.rows + band.first_row) * width,
                                pixels * sizeof(float));
    }
}

static void noise_has_its_deviation_and_spares_latitude(void **state) {
    (void)state;
    cs_augmentation plan = plan_of(HEIGHT, WIDTH);
    plan.noise = 0.25;
    double sum = 0, squares = 0, products = 0, count = SAMPLES * PIXELS;
    for (int sample = 0; sample < SAMPLES; sample++) {
        result out = augment(plan, sample);
        for (int i = 0; i < PIXELS; i++) {
            double noise = (double)out.fields[i] - (i + 1);
            sum += noise;
            squares += noise * noise;
            products += noise * ((double)out.fields[PIXELS + i] - (i + 1));
            assert_true(out.fields[2 * PIXELS + i] == (float)(i + 1));
        }
    }
    assert_true(fabs(sum / count) < 0.005 && fabs(products / squares) < 0.02);
    assert_true(fabs(sqrt(squares / count) - plan.noise) < 0.005);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_and_labels_move_together_and_meridional_signs_flip),
        cmocka_unit_test(a_regional_crop_never_crosses_the_edge),
        cmocka_unit_test(a_band_is_its_rows_of_the_whole),
        cmocka_unit_test(noise_has_its_deviation_and_spares_latitude)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
