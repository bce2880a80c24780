#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/net/lower.h"
#include "cpu/tuned/cpu.h"
#include "src/engine/trial.h"
#include "tests/deeplab/narrow.h"
#include "tests/infra/unit_test.h"

#include <stdlib.h>
#include <string.h>

// The counts are those of the reference, from running it.
static void it_has_the_reference_s_sizes(void **state) {
    (void)state;
    const struct {
        const char *prefix;
        size_t parameters;
    } parts[] = {{"", 56454720},
                 {"xception_features.block1.", 52800},
                 {"xception_features.block2.", 203904},
                 {"xception_features.block3.", 1452480},
                 {"xception_features.block19.", 1613976},
                 {"xception_features.block20.", 3097376},
                 {"bottleneck.", 15535104}};
    const cs_network network = cs_preset_of(cs_network_kind("deeplab"), 0).network;
    cs_graph graph;
    assert_true(cs_graph_build(&graph, &network, 768, 1152, &(cs_error){0}));
    for (int i = 0; i < CS_COUNT(parts); i++) {
        size_t count = 0;
        for (const cs_parameter *own = graph.parameters; own < graph.parameters + graph.parameter_count;
             own++)
            if (own->trainable && strncmp(own->name, parts[i].prefix, strlen(parts[i].prefix)) == 0)
                count += own->count;
        assert_int_equal(count, parts[i].parameters);
    }
    assert_int_equal(graph.parameter_count, 301 + 2 * 76);
    assert_int_equal(lround(cs_graph_flops(&graph, false) / 1e9), 655);
    assert_int_equal(graph.tap_table_count, 0); // a grid that fits is not copied
    cs_graph_free(&graph);
}

typedef struct {
    double count, sum, squares, largest;
} moments;

static void add_value(moments *found, double value) {
    *found = (moments){found->count + 1, found->sum + value, found->squares + value * value,
                       fmax(found->largest, fabs(value))};
}

static void it_starts_from_the_reference_s_distributions(void **state) {
    (void)state;
    cs_definition definition = narrow_deeplab(false);
    float *values = cs_alloc(definition.parameter_floats, sizeof *values);
    cs_definition_initialise(&definition, 1, values);
    moments normal = {0}, uniform = {0}, bias = {0}; // each times the root of its fan-in
    for (int index = 0; index < definition.parameter_count; index++) {
        const cs_parameter *own = &definition.parameters[index];
        const bool is_normal = strstr(own->name, "xception_features.") || strstr(own->name, ".aspp");
        const bool is_one =
            strstr(own->name, "/gamma") || strstr(own->name, "/var") || strstr(own->name, ".weights/");
        for (const float *value = values + own->offset; value < values + own->offset + own->count; value++)
            if (cs_is_filter(own))
                add_value(is_normal ? &normal : &uniform,
                          *value * sqrt(own->shape[1] * own->shape[2] * own->shape[3]));
            else if (strcmp(own->name, "upsample.conv1.6/bias") == 0)
                add_value(&bias, *value * sqrt(own->shape[0]));
            else
                assert_true(*value == (float)is_one);
    }
    assert_float_equal(normal.sum / normal.count, 0, 0.01);
    assert_float_equal(normal.squares / normal.count, 2, 0.02);
    assert_true(normal.largest > 4 * sqrt(2));
    assert_float_equal(uniform.squares / uniform.count, 1.0 / 3, 0.01);
    assert_float_equal(uniform.largest, 1, 1e-3);
    assert_true(bias.largest > 0.8 && bias.largest <= 1);
    free(values);
    cs_definition_free(&definition);
}

typedef struct {
    int height, width;
    float *values;
} planes;

static planes new_planes(int count, int height, int width) {
    return (planes){height, width, cs_alloc((size_t)count * height * width, sizeof(float))};
}

// `count` planes on another grid, cut or padded with zeros, after turning the columns by `roll`.
static planes moved(planes from, int count, int height, int width, int roll) {
    planes to = new_planes(count, height, width);
    for (int c = 0; c < count; c++)
        for (int row = 0; row < CS_MIN(height, from.height); row++)
            for (int column = 0; column < CS_MIN(width, from.width); column++)
                to.values[(c * height + row) * width + column] =
                    from.values[(c * from.height + row) * from.width + (column + roll) % from.width];
    return to;
}

static planes logits_of(const cs_definition *definition, const float *parameters, planes fields) {
    cs_graph graph;
    cs_error error;
    planes logits = new_planes(NARROW_CLASSES, fields.height, fields.width);
    assert_true(cs_lower(&graph, definition, fields.height, fields.width, &error));
    cs_backend *backend = cs_cpu_backend_create(&graph, &(cs_backend_settings){.batch = 1}, &error);
    assert_true(backend && backend->write_slot(backend, CS_SLOT_PARAMETERS, parameters, &error) &&
                backend->forward(backend, &(cs_input){.fields = fields.values}, 1, CS_EVALUATE, &error) &&
                backend->read_logits(backend, 0, logits.values, &error));
    backend->destroy(backend);
    cs_graph_free(&graph);
    return logits;
}

// Moving the fields, and the logits back, must change nothing.
static void expect_invariance(bool periodic, int height, int width, int roll, cs_random *random) {
    cs_definition definition = narrow_deeplab(periodic);
    float *parameters = steady_parameters(&definition, cs_random_bits(random));
    planes fields = new_planes(NARROW_CHANNELS, height, width);
    for (int i = 0; i < NARROW_CHANNELS * height * width; i++)
        fields.values[i] = (float)cs_random_uniform(random);
    planes other = moved(fields, NARROW_CHANNELS, CS_ROUND_UP(height, 16), CS_ROUND_UP(width, 16), roll);
    planes direct = logits_of(&definition, parameters, fields),
           there = logits_of(&definition, parameters, other);
    planes back = moved(there, NARROW_CLASSES, height, width, there.width - roll);
    cs_deviation worst = {0};
    cs_deviation_add(&worst, direct.values, back.values, (size_t)NARROW_CLASSES * height * width, 0, "the",
                     "logits");
    if (!(worst.error < 1e-5))
        fail_msg("%d x %d is off by %.1e", height, width, worst.error);
    float *all[] = {parameters, fields.values, other.values, direct.values, there.values, back.values};
    for (int i = 0; i < CS_COUNT(all); i++)
        free(all[i]);
    cs_definition_free(&definition);
}

static void any_grid_is_padded_with_zeros_and_cut_back(void **state) {
    (void)state;
    cs_random random = {.key = 15};
    expect_invariance(false, 1, 1, 0, &random);
    for (int i = 0; i < 6; i++) {
        const int height = 1 + (int)cs_random_below(&random, 50);
        expect_invariance(false, height, 1 + (int)cs_random_below(&random, 50), 0, &random);
    }
}

static void a_periodic_one_has_no_seam_and_no_padded_columns(void **state) {
    (void)state;
    expect_invariance(true, 21, 48, 16, &(cs_random){.key = 16});
    cs_definition definition = narrow_deeplab(true);
    cs_graph graph;
    cs_error error;
    assert_false(cs_lower(&graph, &definition, 32, 40, &error));
    assert_non_null(strstr(error.message, "needs 32 x 48 pixels"));
    cs_definition_free(&definition);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_has_the_reference_s_sizes),
                                       cmocka_unit_test(it_starts_from_the_reference_s_distributions),
                                       cmocka_unit_test(any_grid_is_padded_with_zeros_and_cut_back),
                                       cmocka_unit_test(a_periodic_one_has_no_seam_and_no_padded_columns)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
