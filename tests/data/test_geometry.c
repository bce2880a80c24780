#include "tests/infra/unit_test.h"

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

static void regions_join_across_the_seam_and_corners(void **state) {
    (void)state;
    const uint8_t mask[] = {1, 0, 0, 2, 0, 0, 0, 1, 0, 1, 0, 1, 0, 0, 0};
    int32_t ids[15];
    assert_int_equal(cs_label_regions(mask, 1, 3, 5, false, ids), 3);
    assert_int_equal(cs_label_regions(mask, 1, 3, 5, true, ids), 2);
    assert_memory_equal(ids, ((int32_t[]){1, 0, 0, 0, 0, 0, 0, 2, 0, 1, 0, 2, 0, 0, 0}), sizeof ids);
}

static void shapes_on_the_sphere(void **state) {
    (void)state;
    cs_grid grid = cs_grid_global(181, 360);
    double total = 0;
    for (int row = 0; row < grid.height; row++)
        total += grid.width * cs_cell_area_km2(&grid, row);
    assert_near(total, 4 * M_PI * 6371 * 6371, 1);
    assert_near(cs_distance_km(90, 0, 0, 123), 10007.54, 0.01);

    static int32_t ids[181][360];
    for (int row = 89; row <= 91; row++)
        for (int column = 345; column <= 385; column++)
            ids[row][column % 360] = 1;
    cs_shape shape;
    cs_measure_regions(&grid, *ids, 1, &shape);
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
                                       cmocka_unit_test(shapes_on_the_sphere)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
