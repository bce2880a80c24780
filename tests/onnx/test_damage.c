// The fuzzer's seeds are read, and no seeded damage to them breaks the reader.
#include "core/base/memory.h"
#include "core/base/random.h"
#include "io/onnx/onnx.h"
#include "io/onnx/pool.h"
#include "tests/infra/unit_test.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void damage(const uint8_t *bytes, size_t size) {
    uint8_t *copy = cs_alloc(size, 1);
    cs_random random = {.key = size};
    for (int round = 0; round < 300; round++) {
        memcpy(copy, bytes, size);
        for (int changes = 1 + round % 3; changes > 0; changes--)
            copy[cs_random_below(&random, (int64_t)size)] ^= 1 << cs_random_below(&random, 8);
        LLVMFuzzerTestOneInput(copy, size);
    }
    free(copy);
}

static void seeds_are_read_and_survive_damage(void **state) {
    (void)state;
    cs_onnx_pool pool = {0};
    glob_t seeds;
    assert_int_equal(
        glob(cs_onnx_keep(&pool, cs_format("%s/tests/onnx/fuzz_onnx.seeds/*", getenv("CLIMSEG_SOURCE"))), 0,
             NULL, &seeds),
        0);
    for (size_t i = 0; i < seeds.gl_pathc; i++) {
        cs_model model = {0};
        cs_error error;
        size_t size = 0;
        const uint8_t *bytes = cs_onnx_pool_read(&pool, seeds.gl_pathv[i], 0, &size, &error);
        if (!bytes || !cs_onnx_parse(&model, bytes, size, NULL, &error))
            fail_msg("%s: %s", seeds.gl_pathv[i], error.message);
        else
            damage(bytes, size);
        cs_model_free(&model);
    }
    globfree(&seeds);
    cs_onnx_pool_free(&pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(seeds_are_read_and_survive_damage)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
