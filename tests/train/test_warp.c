#include "core/net/objective.h"
#include "src/train/warp.h"
#include "tests/infra/unit_test.h"

#include <math.h>

enum { HEIGHT = 40, WIDTH = 300, PIXELS = HEIGHT * WIDTH, CHANNELS = 3, KEYS = 30 };
static const cs_channels channels = {CHANNELS, {"TMQ", "PSL", "latitude"}};

// The fields give each point's row, column and row again.
static float fields[CHANNELS][HEIGHT][WIDTH], scratch[CHANNELS * PIXELS];
static uint8_t labels[HEIGHT][WIDTH];

static int label_at(long row, long column) {
    return (int)((row * 17 + column) % 200);
}

static cs_item make_item(void) {
    for (int row = 0; row < HEIGHT; row++)
        for (int column = 0; column < WIDTH; column++) {
            fields[0][row][column] = fields[2][row][column] = (float)row;
            fields[1][row][column] = (float)column;
            labels[row][column] = (uint8_t)label_at(row, column);
        }
    return (cs_item){.height = HEIGHT,
                     .width = WIDTH,
                     .rows = HEIGHT,
                     .fields = (float *)fields,
                     .labels = (uint8_t *)labels};
}

static void warp_whole(cs_warp warp, bool wraps, uint64_t key) {
    cs_item item = make_item();
    cs_warp_item(warp, wraps, key, &channels, 0, HEIGHT, &item, scratch);
}

static bool near_half(float value) {
    return fabsf(value - floorf(value) - 0.5F) < 1e-3F;
}

static void labels_follow_their_fields_within_the_reach(void **state) {
    (void)state;
    const cs_warp warp = {.rows = 3, .columns = 10};
    float furthest[2] = {0, 0};
    int unlabelled = 0;
    for (uint64_t key = 0; key < KEYS; key++) {
        warp_whole(warp, false, key);
        for (int pixel = 0; pixel < PIXELS; pixel++) {
            const int row = pixel / WIDTH, column = pixel % WIDTH;
            const float y = fields[0][row][column], x = fields[1][row][column];
            furthest[0] = fmaxf(furthest[0], fabsf(y - (float)row));
            furthest[1] = fmaxf(furthest[1], fabsf(x - (float)column));
            assert_true(fields[2][row][column] == (float)row);
            if (labels[row][column] == CS_UNLABELLED) {
                assert_true(y == 0 || y == HEIGHT - 1 || x == 0 || x == WIDTH - 1);
                unlabelled++;
            } else if (!near_half(y) && !near_half(x)) {
                assert_int_equal(labels[row][column], label_at(lroundf(y), lroundf(x)));
            }
        }
    }
    assert_true(furthest[0] > 2.9F && furthest[0] <= 3 && furthest[1] > 9.5F && furthest[1] <= 10);
    assert_true(unlabelled > 0);
}

static void a_globe_is_bent_without_a_seam(void **state) {
    (void)state;
    const float steepest = 1.5F * 2 * 3 / (WIDTH / 8.0F); // easing over twice the reach in one cell
    int crossed = 0;
    for (uint64_t key = 0; key < KEYS; key++) {
        warp_whole((cs_warp){.rows = 3, .columns = 10}, true, key);
        for (int row = 3; row < HEIGHT - 3; row++) {
            crossed += fields[1][row][0] > WIDTH - 11;
            for (int column = 0; column < WIDTH; column++) {
                assert_int_not_equal(labels[row][column], CS_UNLABELLED);
                assert_true(fabsf(fields[0][row][column] - fields[0][row][(column + 1) % WIDTH]) <= steepest);
            }
        }
    }
    assert_true(crossed > KEYS * HEIGHT / 5);
}

static void a_reach_of_0_leaves_its_axis_alone(void **state) {
    (void)state;
    for (int axis = 0; axis < 2; axis++) {
        warp_whole((cs_warp){.rows = axis ? 3 : 0, .columns = axis ? 0 : 3}, false, 1);
        for (int row = 0; row < HEIGHT; row++)
            for (int column = 0; column < WIDTH; column++)
                assert_true(fields[axis][row][column] == (float)(axis ? column : row));
    }
}

static void a_shear_slides_whole_rows_by_their_distance_from_the_middle(void **state) {
    (void)state;
    float westmost = 0, eastmost = 0;
    for (uint64_t key = 0; key < 200; key++) {
        warp_whole((cs_warp){.shear = 20}, true, key);
        const float outermost = fields[1][0][20] - 20;
        westmost = fminf(westmost, outermost);
        eastmost = fmaxf(eastmost, outermost);
        for (int row = 0; row < HEIGHT; row++)
            for (int column = 20; column < WIDTH - 20; column++) {
                const float share = fabsf((float)row / (HEIGHT - 1) * 2 - 1);
                assert_true(fields[0][row][column] == (float)row);
                assert_true(fabsf(fields[1][row][column] - (float)column - share * outermost) < 1e-3F);
            }
    }
    assert_true(westmost >= -20 && westmost < -15 && eastmost > 15 && eastmost <= 20);
}

// The largest difference in rows moved between neighbours of a row, and the furthest moves along each axis.
static float steepest_of(cs_warp warp, float furthest[2]) {
    float steepest = 0;
    for (uint64_t key = 0; key < KEYS; key++) {
        warp_whole(warp, false, key);
        for (int row = 0; row < HEIGHT; row++)
            for (int column = 1; column < WIDTH; column++) {
                steepest = fmaxf(steepest, fabsf(fields[0][row][column] - fields[0][row][column - 1]));
                furthest[0] = fmaxf(furthest[0], fabsf(fields[0][row][column] - (float)row));
                furthest[1] = fmaxf(furthest[1], fabsf(fields[1][row][column] - (float)column));
            }
    }
    return steepest;
}

static void ripples_are_a_third_as_long_as_bends_and_add_to_them(void **state) {
    (void)state;
    float bent[2] = {0}, rippled[2] = {0}, both[2] = {0};
    const float ratio =
        steepest_of((cs_warp){.ripple = 2}, rippled) / steepest_of((cs_warp){.rows = 2}, bent);
    assert_true(ratio > 2.7F && ratio < 3.3F);
    steepest_of((cs_warp){.rows = 2, .columns = 2, .ripple = 2}, both);
    for (int axis = 0; axis < 2; axis++)
        assert_true(rippled[axis] > 1.9F && rippled[axis] <= 2 && both[axis] > 3.5F && both[axis] <= 4);
}

static void each_field_has_its_own_gain_within_the_bounds(void **state) {
    (void)state;
    float lowest = 1, highest = 1, apart = 0;
    for (uint64_t key = 0; key < KEYS; key++) {
        cs_item item = make_item();
        cs_vary_gain(0.25, key, &channels, &item);
        for (int row = 1; row < HEIGHT; row++)
            for (int column = 1; column < WIDTH; column++) {
                const float factor = fields[0][row][column] / (float)row;
                lowest = fminf(lowest, factor);
                highest = fmaxf(highest, factor);
                apart = fmaxf(apart, fabsf(factor - fields[1][row][column] / (float)column));
                assert_true(fields[2][row][column] == (float)row);
            }
    }
    assert_true(lowest >= 0.75F && lowest < 0.77F && highest <= 1.25F && highest > 1.23F && apart > 0.3F);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_follow_their_fields_within_the_reach),
        cmocka_unit_test(a_globe_is_bent_without_a_seam),
        cmocka_unit_test(a_reach_of_0_leaves_its_axis_alone),
        cmocka_unit_test(a_shear_slides_whole_rows_by_their_distance_from_the_middle),
        cmocka_unit_test(ripples_are_a_third_as_long_as_bends_and_add_to_them),
        cmocka_unit_test(each_field_has_its_own_gain_within_the_bounds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
