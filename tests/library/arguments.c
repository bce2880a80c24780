// Usage: arguments MODEL. A wrong call gets a status and a message, and the next right one works.
#include "api/climseg_mpi.h"
#include "core/base/random.h"
#include "tests/infra/unit_test.h"
#include "tests/library/scene.h"

#include <stdlib.h>
#include <string.h>

#define TEXTS(...) ((const char *[]){__VA_ARGS__, NULL})

static const char *path;
static climseg_model *model;
static scene weather;
static result expected, found;

static void expect(climseg_status status, climseg_status wanted, const char *words) {
    if (status != wanted || !strstr(climseg_error(), words))
        fail_msg("expected status %d and '%s', got %d and '%s'", wanted, words, status, climseg_error());
}

static void expect_usual_result(void) {
    memset(&found, 0, sizeof found);
    assert_int_equal(bind_and_predict(model, &weather, &found), CLIMSEG_OK);
    assert_memory_equal(&found, &expected, sizeof found);
}

static void refuse_opening(const char *const *paths, const char *const *options, climseg_status wanted,
                           const char *words) {
    climseg_model *other = model;
    expect(climseg_open(&other, paths, options, NULL, NULL), wanted, words);
    assert_null(other);
}

static void opening(void **state) {
    (void)state;
    expect(climseg_open(NULL, TEXTS(path), NULL, NULL, NULL), CLIMSEG_INVALID, "NULL");
    refuse_opening(NULL, NULL, CLIMSEG_INVALID, "paths");
    refuse_opening(TEXTS(NULL), NULL, CLIMSEG_INVALID, "paths");
    refuse_opening(TEXTS(path, "absent.h5"), NULL, CLIMSEG_FAILED, "absent.h5");
    refuse_opening(TEXTS(path), TEXTS("--mirorr"), CLIMSEG_INVALID, "--mirror");
    refuse_opening(TEXTS(path), TEXTS("--threads", "0"), CLIMSEG_INVALID, "--threads");
    refuse_opening(TEXTS(path), TEXTS("--help"), CLIMSEG_INVALID, "--help");
    refuse_opening(TEXTS(path), TEXTS("--model", path), CLIMSEG_INVALID, "--model");
    refuse_opening(TEXTS(path), TEXTS("--spatial-partitions", "2"), CLIMSEG_INVALID, "--spatial-partitions");
    climseg_model *other;
    expect(climseg_mpi_open(&other, MPI_COMM_WORLD, TEXTS(path), NULL, NULL, NULL), CLIMSEG_INVALID, "MPI");
    assert_null(other);
    assert_null(climseg_describe(NULL));
    climseg_close(NULL);

    const climseg_description *about = climseg_describe(model);
    assert_int_equal(about->channel_count, 2);
    assert_string_equal(about->channels[1], "V850");
    assert_null(about->channels[2]);
    assert_string_equal(about->classes[1], "tropical_cyclone");
}

static void refuse_binding(climseg_status wanted, const char *words) {
    const climseg_layout *layout = &(climseg_layout){0};
    expect(climseg_bind(model, weather.arrays, ARRAYS, &layout), wanted, words);
    assert_null(layout);
    expect(climseg_predict(model, 0, found.labels, NULL), CLIMSEG_INVALID, "bind");
    make_scene(&weather, 0);
    expect_usual_result();
}

static void binding(void **state) {
    (void)state;
    expect(climseg_bind(NULL, weather.arrays, ARRAYS, NULL), CLIMSEG_INVALID, "NULL");
    expect(climseg_bind(model, NULL, ARRAYS, NULL), CLIMSEG_INVALID, "arrays");
    expect(climseg_bind(model, weather.arrays, -1, NULL), CLIMSEG_INVALID, "arrays");
    climseg_array *wind = &weather.arrays[3];
    wind->name = NULL;
    refuse_binding(CLIMSEG_INVALID, "no name");
    wind->name = "TMQ";
    refuse_binding(CLIMSEG_INVALID, "two arrays");
    wind->name = "salinity";
    refuse_binding(CLIMSEG_FAILED, "V850");
    wind->values = NULL;
    refuse_binding(CLIMSEG_INVALID, "'V850'");
    wind->type = (climseg_type)0;
    refuse_binding(CLIMSEG_INVALID, "type");
    wind->shape = NULL;
    refuse_binding(CLIMSEG_INVALID, "shape");
    wind->shape = (int64_t[]){HEIGHT, -1};
    refuse_binding(CLIMSEG_INVALID, "negative");
    wind->shape = (int64_t[]){INT64_MAX, INT64_MAX};
    refuse_binding(CLIMSEG_INVALID, "beyond any memory");
    wind->strides = (int64_t[]){INT64_MIN, 4};
    refuse_binding(CLIMSEG_INVALID, "beyond any memory");
    wind->shape = (int64_t[]){HEIGHT - 1, WIDTH};
    refuse_binding(CLIMSEG_INVALID, "32 entries along lat");
    wind->attributes = TEXTS("units");
    refuse_binding(CLIMSEG_INVALID, "no value");
    weather.shape[0] = 0;
    refuse_binding(CLIMSEG_FAILED, "");
    weather.lat[3] = NAN;
    refuse_binding(CLIMSEG_FAILED, "lat");
}

static int fail_to_read(void *context, const int64_t *start, const int64_t *count, void *values) {
    (void)start, (void)count, (void)values;
    *(climseg_status *)context = climseg_predict(model, 0, NULL, NULL);
    return 1;
}

static void predicting(void **state) {
    (void)state;
    expect_usual_result();
    expect(climseg_predict(NULL, 0, NULL, NULL), CLIMSEG_INVALID, "NULL");
    expect(climseg_predict(model, -1, NULL, NULL), CLIMSEG_INVALID, "no step -1");
    expect(climseg_predict(model, 1, NULL, NULL), CLIMSEG_INVALID, "no step 1");
    assert_int_equal(climseg_predict(model, 0, NULL, NULL), CLIMSEG_OK);
    for (int i = 0; i < HEIGHT * WIDTH; i++)
        weather.fields[0][i / WIDTH][i % WIDTH] = NAN;
    expect(climseg_predict(model, 0, found.labels, NULL), CLIMSEG_FAILED, "TMQ");
    make_scene(&weather, 0);

    climseg_status inner = CLIMSEG_OK;
    weather.arrays[3].values = NULL;
    weather.arrays[3].read = fail_to_read;
    weather.arrays[3].context = &inner;
    expect(bind_and_predict(model, &weather, &found), CLIMSEG_FAILED, "V850");
    assert_int_equal(inner, CLIMSEG_INVALID);
    make_scene(&weather, 0);
}

// Padded, reversed, unaligned and in either order of the dimensions.
static void any_strides_give_the_same_result(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 40; seed++) {
        const uint64_t key = cs_random_key(19, seed);
        const int fast = (int)(key & 1), lengths[] = {HEIGHT, WIDTH};
        int64_t strides[2], offset = (int64_t)(key >> 8) % 3;
        strides[fast] = 4 + (int64_t)(key >> 16) % 6;
        strides[!fast] = strides[fast] * lengths[fast] + (int64_t)(key >> 24) % 9;
        char *block = malloc((size_t)(offset + strides[!fast] * lengths[!fast]));
        for (int axis = 0; axis < 2; axis++)
            if (key >> (1 + axis) & 1) {
                offset += strides[axis] * (lengths[axis] - 1);
                strides[axis] = -strides[axis];
            }
        for (int i = 0; i < HEIGHT * WIDTH; i++)
            memcpy(block + offset + i / WIDTH * strides[0] + i % WIDTH * strides[1],
                   &weather.fields[0][i / WIDTH][i % WIDTH], 4);
        weather.arrays[2].values = block + offset;
        weather.arrays[2].strides = strides;
        expect_usual_result();
        make_scene(&weather, 0);
        free(block);
    }
}

int main(int argc, char **argv) {
    path = argv[argc - 1];
    make_scene(&weather, 0);
    if (climseg_open(&model, TEXTS(path), TEXTS("--backend", "cpu"), NULL, NULL) != CLIMSEG_OK ||
        bind_and_predict(model, &weather, &expected) != CLIMSEG_OK)
        return 2;
    const struct CMUnitTest tests[] = {cmocka_unit_test(opening), cmocka_unit_test(binding),
                                       cmocka_unit_test(predicting),
                                       cmocka_unit_test(any_strides_give_the_same_result)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    climseg_close(model);
    return failed;
}
