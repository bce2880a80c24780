#include "tests/infra/unit_test.h"

#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/geo/regions.h"
#include "core/geo/regrid.h"
#include "core/geo/sphere.h"

#include <stdlib.h>
#include <string.h>

#define assert_near(actual, expected, tolerance)                                                             \
    assert_true(fabs((double)(actual) - (expected)) <= (tolerance))

static void planes_go_back_to_the_files_order(void **state) {
    (void)state;
    cs_grid grid;
    assert_true(cs_grid_from_coordinates(&grid, (double[]){10, -10}, 2, (double[]){-180, -90, 0, 90, 180}, 5,
                                         &(cs_error){0}));
    assert_true(grid.wraps && grid.width == 4 && grid.lon[0] == 0 && grid.lon[3] == 270 &&
                grid.lat[0] == -10);
    uint8_t stored[10];
    cs_grid_to_file_order(&grid, (uint8_t[]){0, 1, 2, 3, 4, 5, 6, 7}, 1, stored);
    assert_memory_equal(stored, ((uint8_t[]){6, 7, 4, 5, 6, 2, 3, 0, 1, 2}), sizeof stored);
    cs_grid_free(&grid);
}

static void regridding_a_region_across_greenwich(void **state) {
    (void)state;
    cs_grid region, globe = cs_grid_global(37, 72);
    assert_true(
        cs_grid_from_coordinates(&region, (double[]){0, 10}, 2, (double[]){350, 0, 10}, 3, &(cs_error){0}));
    assert_false(region.wraps);
    static float result[37][72];
    cs_regrid_bilinear(&region, (float[]){0, 2, 4, 10, 12, NAN}, &globe, -1, *result);
    assert_near(result[19][71], 6, 1e-6); // 5 N, 5 W
    assert_near(result[19][1], (2 + 4 + 12) / 3.0, 1e-6);
    assert_true(isnan(result[20][2]));
    assert_near(result[18][3], 4, 0);
    assert_near(result[18][36], -1, 0);
    assert_near(result[30][0], -1, 0);
    cs_grid_free(&region);
    cs_grid_free(&globe);
}

// Each pixel's region, from 1; 0 outside them.
static int32_t paint_regions(const uint8_t *mask, int height, int width, bool wraps, int32_t *ids) {
    cs_regions regions = cs_find_regions(mask, height, width, wraps);
    memset(ids, 0, sizeof *ids * height * width);
    for (const cs_pixel_run *run = regions.runs; run < regions.runs + regions.run_count; run++)
        for (int32_t i = run->start; i < run->start + run->length; i++) {
            assert_int_equal(regions.values[run->region], mask[i]);
            ids[i] = run->region + 1;
        }
    const int32_t count = regions.count;
    cs_regions_free(&regions);
    return count;
}

static void regions_join_across_the_seam_and_corners(void **state) {
    (void)state;
    const uint8_t mask[] = {1, 0, 0, 2, 0, 0, 0, 1, 0, 1, 0, 1, 0, 0, 255};
    int32_t ids[15];
    assert_int_equal(paint_regions(mask, 3, 5, false, ids), 4);
    assert_int_equal(paint_regions(mask, 3, 5, true, ids), 3);
    assert_memory_equal(ids, ((int32_t[]){1, 0, 0, 3, 0, 0, 0, 2, 0, 1, 0, 2, 0, 0, 0}), sizeof ids);
}

static void flood(const uint8_t *mask, int height, int width, bool wraps, int pixel, int32_t *ids) {
    for (int row = CS_MAX(pixel / width - 1, 0); row <= CS_MIN(pixel / width + 1, height - 1); row++)
        for (int column = pixel % width - 1; column <= pixel % width + 1; column++) {
            const int next = row * width + cs_wrap(column, width);
            if ((wraps || (column >= 0 && column < width)) && mask[next] == mask[pixel] && !ids[next]) {
                ids[next] = ids[pixel];
                flood(mask, height, width, wraps, next, ids);
            }
        }
}

static void random_masks_have_the_regions_of_a_flood_fill(void **state) {
    (void)state;
    enum { MOST_ROWS = 12, MOST_COLUMNS = 40 };
    cs_random random = {.key = 5};
    for (int trial = 0; trial < 2000; trial++) {
        const int height = 1 + (int)cs_random_below(&random, MOST_ROWS);
        const int width = 1 + (int)cs_random_below(&random, MOST_COLUMNS);
        const bool wraps = trial % 2;
        uint8_t mask[MOST_ROWS * MOST_COLUMNS] = {0};
        int32_t ids[MOST_ROWS * MOST_COLUMNS], expected[MOST_ROWS * MOST_COLUMNS] = {0}, count = 0;
        for (int i = 0; i < height * width; i++)
            mask[i] =
                i && cs_random_below(&random, 1 + trial % 13) ? mask[i - 1] : cs_random_below(&random, 4);
        for (int value = 1; value < 4; value++)
            for (int i = 0; i < height * width; i++)
                if (mask[i] == value && !expected[i]) {
                    expected[i] = ++count;
                    flood(mask, height, width, wraps, i, expected);
                }
        assert_int_equal(paint_regions(mask, height, width, wraps, ids), count);
        assert_memory_equal(ids, expected, sizeof *ids * height * width);
    }
}

static void shapes_on_the_sphere(void **state) {
    (void)state;
    cs_grid grid = cs_grid_global(181, 360);
    double total = 0;
    for (int row = 0; row < grid.height; row++)
        total += grid.width * cs_cell_area_km2(&grid, row);
    assert_near(total, 4 * M_PI * 6371 * 6371, 1);
    assert_near(cs_distance_km(90, 0, 0, 123), 10007.54, 0.01);

    static uint8_t mask[181][360];
    for (int row = 89; row <= 91; row++)
        for (int column = 345; column <= 385; column++)
            mask[row][column % 360] = 1;
    cs_regions regions = cs_find_regions((const uint8_t *)mask, grid.height, grid.width, true);
    cs_shape *shapes = cs_measure_regions(&grid, &regions), shape = shapes[0];
    free(shapes);
    cs_regions_free(&regions);
    assert_int_equal(shape.pixels, 3 * 41);
    assert_near(shape.lat, 0, 1e-9);
    assert_near(shape.lon, 5, 1e-9);
    assert_near(shape.length_km, 40 * CS_KM_PER_DEGREE, 10);
    assert_near(shape.width_km, 3 * CS_KM_PER_DEGREE, 10);
    cs_grid_free(&grid);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(planes_go_back_to_the_files_order),
                                       cmocka_unit_test(regridding_a_region_across_greenwich),
                                       cmocka_unit_test(regions_join_across_the_seam_and_corners),
                                       cmocka_unit_test(random_masks_have_the_regions_of_a_flood_fill),
                                       cmocka_unit_test(shapes_on_the_sphere)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
