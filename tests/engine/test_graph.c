// The networks as data: sizes, limits, bands, buckets and the memory plan.
#include "core/base/memory.h"
#include "core/net/arena.h"
#include "core/net/dropout.h"
#include "core/net/exchange.h"
#include "core/net/halo.h"
#include "core/net/partition.h"
#include "core/net/precision.h"
#include "core/networks/network.h"
#include "cpu/tuned/cpu.h"
#include "tests/engine/checks.h"

#include <string.h>

enum { DEEP, WIDE, SMALL };

static cs_graph preset_graph(int preset, int height, int width) {
    cs_graph graph;
    cs_error error;
    cs_preset chosen = cs_preset_of(0, preset);
    must(cs_graph_build(&graph, &chosen.network, height, width, &error));
    return graph;
}

static void presets_have_their_documented_sizes(void **state) {
    (void)state;
    const size_t parameters[] = {4808643, 7504835, 384835};
    const double gflop[] = {934, 4188, 169};
    for (int preset = DEEP; preset <= SMALL; preset++) {
        cs_graph graph = preset_graph(preset, 768, 1152);
        assert_int_equal(graph.parameter_floats, parameters[preset]);
        assert_true(fabs(cs_graph_flops(&graph, true) / 1e9 / gflop[preset] - 1) < 0.01);
        cs_graph_free(&graph);
    }
}

static void filters_start_he_uniform(void **state) {
    (void)state;
    cs_graph graph = preset_graph(SMALL, 8, 8);
    float *parameters = cs_alloc(graph.parameter_floats, sizeof *parameters);
    cs_definition_initialise(&graph.definition, 3, parameters);
    const cs_parameter *filter = cs_definition_find(&graph.definition, "up0/layer0/weight");
    double squares = 0, fan_in = filter->shape[1] * 9.0;
    for (size_t i = filter->offset; i < filter->offset + filter->count; i++) {
        assert_true(fabs((double)parameters[i]) <= sqrt(6 / fan_in));
        squares += parameters[i] * parameters[i];
    }
    assert_true(fabs(squares / (double)filter->count * fan_in / 2 - 1) < 0.05);
    assert_true(parameters[cs_definition_find(&graph.definition, "head/bias")->offset] == 0);
    free(parameters);
    cs_graph_free(&graph);
}

static void assert_refused(cs_network network, int height, const char *culprit) {
    cs_graph graph;
    cs_error error;
    assert_false(cs_graph_build(&graph, &network, height, 8, &error));
    assert_int_equal(error.status, CS_EXIT_USAGE);
    require(strstr(error.message, culprit), "%s", error.message);
}

static void impossible_networks_are_refused(void **state) {
    (void)state;
    const cs_network good = cs_preset_of(0, SMALL).network;
    cs_network bad = good;
    bad.filter_size = 4;
    assert_refused(bad, 8, "--filter-sz");
    bad = good;
    bad.blocks[2] = 0;
    assert_refused(bad, 8, "--blocks");
    bad = good;
    bad.dropout = NAN;
    assert_refused(bad, 8, "--dropout");
    bad = good;
    bad.growth = CS_MAX_WIDTH;
    assert_refused(bad, 8, "channels wide");
    assert_refused(good, CS_MAX_GRID_SIDE + 1, "grid");
}

static size_t planned_mib(int preset, bool training, int parts) {
    cs_graph graph = preset_graph(preset, 768, 1152);
    cs_error error;
    must(cs_graph_partition(&graph, 0, parts, &error));
    cs_backend *backend = cs_cpu_backend_create(
        &graph, &(cs_backend_settings){.batch = 1, .training = training, .plan_only = true}, &error);
    must(backend);
    size_t bytes = backend->host_bytes;
    backend->destroy(backend);
    cs_graph_free(&graph);
    return bytes >> 20;
}

static void memory_is_shared_by_lifetime(void **state) {
    (void)state;
    assert_in_range(planned_mib(DEEP, true, 1), 1024, 2300);
    assert_in_range(planned_mib(DEEP, false, 1), 650, 900);
    assert_true(planned_mib(DEEP, true, 2) < 0.6 * planned_mib(DEEP, true, 1));
}

static void a_plan_beyond_memory_is_refused(void **state) {
    (void)state;
    cs_graph graph = preset_graph(WIDE, CS_MAX_GRID_SIDE, CS_MAX_GRID_SIDE);
    cs_error error;
    assert_null(cs_cpu_backend_create(&graph, &(cs_backend_settings){.batch = 1, .training = true}, &error));
    assert_non_null(strstr(error.message, "GiB"));
    cs_graph_free(&graph);
}

static void living_buffers_never_overlap(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 100; seed++) {
        cs_random random = {.key = seed};
        cs_buffer buffers[40];
        for (cs_buffer *buffer = buffers; buffer < buffers + 40; buffer++) {
            *buffer = (cs_buffer){.bytes = 1 + cs_random_below(&random, 1000)};
            buffer->first = (int)cs_random_below(&random, 20);
            buffer->last = buffer->first + (int)cs_random_below(&random, 6);
        }
        size_t total = cs_arena_place(buffers, 40, 64);
        for (const cs_buffer *a = buffers; a < buffers + 40; a++) {
            assert_true(a->offset % 64 == 0 && a->offset + a->bytes <= total);
            for (const cs_buffer *b = buffers; b < a; b++)
                assert_true(a->last < b->first || b->last < a->first || a->offset + a->bytes <= b->offset ||
                            b->offset + b->bytes <= a->offset);
        }
    }
}

static void buckets_cover_the_gradient_and_end_small(void **state) {
    (void)state;
    cs_graph graph = preset_graph(DEEP, 64, 64);
    size_t *ends = cs_alloc(graph.op_count, sizeof *ends);
    int count = cs_plan_buckets(&graph, ends);
    require(count > 3, "%d buckets", count);
    for (int i = 1; i < count; i++)
        assert_true(ends[i - 1] < ends[i]);
    assert_int_equal(ends[count - 1], graph.trainable_floats);
    assert_true(ends[count - 1] - ends[count - 2] < graph.trainable_floats / 100);
    free(ends);
    cs_graph_free(&graph);
}

static void bands_own_and_borrow_every_stored_row_once(void **state) {
    (void)state;
    cs_halo_link links[16];
    cs_error error;
    for (int height = 32; height < 200; height += 13)
        for (int parts = 2; parts <= height / 16; parts++)
            for (int part = 0; part < parts; part++) {
                cs_graph graph = preset_graph(SMALL, height, 5);
                must(cs_graph_partition(&graph, part, parts, &error));
                for (int tensor = 0; tensor < graph.tensor_count; tensor++) {
                    int rows = graph.tensors[tensor].own_rows;
                    assert_true(rows > 0);
                    for (int i = cs_halo_links(&graph, tensor, links) - 1; i >= 0; i--)
                        rows += links[i].borrowed_rows;
                    assert_int_equal(rows, graph.tensors[tensor].rows);
                }
                cs_graph_free(&graph);
            }
    cs_graph graph = preset_graph(SMALL, 79, 5);
    assert_false(cs_graph_partition(&graph, 0, 5, &error));
    assert_non_null(strstr(error.message, "from 1 to 4"));
    cs_graph_free(&graph);
}

static bool kept(uint64_t sample, int layer, uint32_t pixel, int channel) {
    return cs_dropout_keeps(cs_dropout_pixel_bits(cs_dropout_layer_key(sample, layer), pixel), channel,
                            cs_dropout_threshold(0.2));
}

static void dropout_has_its_rate_and_no_pattern(void **state) {
    (void)state;
    enum { DRAWS = 400000 };
    int keeps = 0, both[4] = {0};
    for (int i = 0; i < DRAWS; i++) {
        uint32_t pixel = i / 16;
        int channel = i % 16, here = kept(0, 0, pixel, channel);
        keeps += here;
        both[0] += here && kept(1, 0, pixel, channel);
        both[1] += here && kept(0, 1, pixel, channel);
        both[2] += here && kept(0, 0, pixel + 1, channel);
        both[3] += here && kept(0, 0, pixel, channel + 1);
    }
    assert_true(fabs((double)keeps / DRAWS - 0.8) < 0.003);
    for (int i = 0; i < 4; i++)
        assert_true(fabs((double)both[i] / DRAWS - 0.64) < 0.004);
}

static void rounding_follows_ieee(void **state) {
    (void)state;
    const float half[][2] = {
        {1 + 0x1p-11F, 1}, {1 + 0x3p-11F, 1 + 0x1p-9F}, {65519, 65504},           {-65520, -INFINITY},
        {0x1p-25F, 0},     {0x3p-25F, 0x1p-23F},        {-0x1.2p-24F, -0x1p-24F}, {0.1F, 0x1.998p-4F}};
    for (int i = 0; i < CS_COUNT(half); i++)
        assert_true(cs_round_to(CS_FLOAT16, half[i][0]) == half[i][1]);
    assert_true(cs_round_to(CS_BFLOAT16, 1 + 0x1p-8F) == 1 &&
                cs_round_to(CS_BFLOAT16, 1 + 0x3p-8F) == 1 + 0x1p-6F);
    assert_true(isnan(cs_round_to(CS_FLOAT16, NAN)) && isnan(cs_round_to(CS_BFLOAT16, NAN)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(presets_have_their_documented_sizes),
        cmocka_unit_test(filters_start_he_uniform),
        cmocka_unit_test(impossible_networks_are_refused),
        cmocka_unit_test(memory_is_shared_by_lifetime),
        cmocka_unit_test(a_plan_beyond_memory_is_refused),
        cmocka_unit_test(living_buffers_never_overlap),
        cmocka_unit_test(buckets_cover_the_gradient_and_end_small),
        cmocka_unit_test(bands_own_and_borrow_every_stored_row_once),
        cmocka_unit_test(dropout_has_its_rate_and_no_pattern),
        cmocka_unit_test(rounding_follows_ieee),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
