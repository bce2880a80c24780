// The fuzzer's seeds, which PyTorch wrote, give their tensors; seeded damage to them does no harm.
#include "core/base/memory.h"
#include "core/base/random.h"
#include "io/torch/state_dict.h"
#include "tests/infra/unit_test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_seed(const char *name) {
    char *path = cs_format("%s/tests/models/fuzz_torch.seeds/%s", getenv("CLIMSEG_SOURCE"), name);
    cs_state_dict dict;
    cs_error error;
    assert_true(cs_is_torch_file(path));
    assert_true(cs_state_dict_read(&dict, path, &error));
    assert_int_equal(dict.count, 3);
    assert_memory_equal(cs_state_dict_find(&dict, "transposed")->values, ((float[]){1, 4, 2, 5, 3, 6}),
                        6 * sizeof(float));
    assert_memory_equal(cs_state_dict_find(&dict, "half")->values, ((float[]){-1.5F, 0x1p-24F, 65504}),
                        3 * sizeof(float));
    assert_true(cs_state_dict_find(&dict, "count")->values[0] == 7);
    cs_state_dict_free(&dict);

    uint8_t sound[4096], damaged[sizeof sound];
    FILE *file = fopen(path, "rb");
    const size_t size = fread(sound, 1, sizeof sound, file);
    assert_true(size > 0 && feof(file));
    fclose(file);
    free(path);
    for (size_t length = 0; length < size; length++) {
        assert_false(cs_state_dict_parse(&dict, sound, length, &error));
        cs_state_dict_free(&dict);
    }
    cs_random random = {.key = size};
    for (int trial = 0; trial < 5000; trial++) {
        memcpy(damaged, sound, size);
        for (int edit = 0; edit <= trial % 3; edit++)
            damaged[(size_t)(cs_random_uniform(&random) * (double)size)] =
                (uint8_t)(cs_random_uniform(&random) * 256);
        LLVMFuzzerTestOneInput(damaged, size);
    }
}

static void the_legacy_format_is_read_or_refused(void **state) {
    (void)state;
    check_seed("legacy");
}

static void so_is_the_zip_format(void **state) {
    (void)state;
    check_seed("zip");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_legacy_format_is_read_or_refused),
                                       cmocka_unit_test(so_is_the_zip_format)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
