#include "core/base/random.h"
#include "core/networks/network.h"
#include "src/inference/tiles.h"
#include "tests/infra/unit_test.h"

enum { LARGEST = 700 };

static void check_span(const cs_tile_axis *tiling, const cs_tile_span *span) {
    assert_int_equal(span->start % tiling->stride, 0);
    assert_int_equal(span->shift % tiling->stride, 0);
    assert_in_range(span->keep_to, span->keep_from + 1, tiling->tile);
    bool cut_before = tiling->periodic || span->start > 0;
    bool cut_after = tiling->periodic || span->start + tiling->tile < tiling->size;
    assert_true(span->keep_from >= (cut_before ? tiling->overlap : 0));
    assert_true(span->keep_to <= tiling->tile - (cut_after ? tiling->overlap : 0));
    if (span->start + tiling->tile > tiling->size) {
        assert_true(tiling->periodic);
        assert_int_equal((tiling->size - span->start + span->shift) % tiling->tile, 0);
    }
}

static void keeps_each_pixel_once_and_far_from_cuts(void **state) {
    (void)state;
    cs_random random = {.key = 7};
    int tiled = 0;
    for (int trial = 0; trial < 5000; trial++) {
        int size = 1 + cs_random_below(&random, LARGEST), stride = 1 << cs_random_below(&random, 6);
        int tile = 1 + cs_random_below(&random, size), overlap = cs_random_below(&random, 60);
        cs_tile_axis tiling = cs_tile_axis_make(size, tile, overlap, stride, trial % 2);
        assert_in_range(tiling.tile, tile, size);
        assert_int_equal((size - tiling.tile) % stride, 0);
        assert_true(tiling.tile == size || tiling.overlap >= overlap);
        tiled += tiling.tile < size;
        int kept[LARGEST] = {0};
        for (cs_tile_span span = {0}; cs_tile_axis_next(&tiling, &span);) {
            check_span(&tiling, &span);
            for (int i = span.keep_from; i < span.keep_to; i++)
                kept[(span.start + i) % size]++;
        }
        for (int i = 0; i < size; i++)
            assert_int_equal(kept[i], 1);
    }
    assert_true(tiled > 2500);
}

static void footprint_adds_up_the_layers(void **state) {
    (void)state;
    cs_network network = {
        .channels = 1, .classes = 3, .stem = 8, .growth = 8, .filter_size = 3, .levels = 2, .blocks = {1, 2}};
    cs_graph graph;
    assert_true(cs_graph_build(&graph, &network, 40, 40, &(cs_error){0}));
    cs_footprint footprint = cs_graph_footprint(&graph);
    assert_int_equal(footprint.stride, 2);
    // The stem, one layer down, two at half the resolution, the transposed convolution, one layer up.
    assert_int_equal(footprint.reach, 1 + 1 + 2 * 2 + 2 + 1);
    cs_graph_free(&graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_each_pixel_once_and_far_from_cuts),
        cmocka_unit_test(footprint_adds_up_the_layers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
