// What nvcc put into the programs: each kernel as machine code for sm_80 and sm_90, and PTX for later chips.
#include "config.h"
#include "gpu/kernels/arguments.h"
#include "tests/infra/unit_test.h"

#include <stdio.h>
#include <string.h>

extern const unsigned long long cs_kernel_image[];

// The starts of a fat binary and of each entry in it.
typedef struct {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t bytes;
} image_header;

typedef struct {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t bytes;
    uint32_t others[3], capability;
} entry_header;

enum { PTX = 1, MACHINE_CODE = 2 };

// Returns the entry's content, and its size in `bytes`.
static const char *find_entry(int kind, uint32_t capability, size_t *bytes) {
    const char *image = (const char *)cs_kernel_image;
    image_header header;
    memcpy(&header, image, sizeof header);
    assert_int_equal(header.magic, 0xBA55ED50);
    for (size_t at = header.header_bytes; at < header.header_bytes + header.bytes;) {
        entry_header entry;
        memcpy(&entry, image + at, sizeof entry);
        *bytes = entry.bytes;
        if (entry.kind == kind && entry.capability == capability)
            return image + at + entry.header_bytes;
        at += entry.header_bytes + entry.bytes;
    }
    fail_msg("there is no entry of kind %d for compute capability %u", kind, capability);
    return "";
}

static void every_kernel_is_there_for_a100_and_h100(void **state) {
    (void)state;
#define SECTION(kernel, family) ".text.climseg_" #kernel,
    static const char *const sections[] = {CS_KERNELS(SECTION)};
    for (uint32_t capability = 80; capability <= 90; capability += 10) {
        size_t bytes = 0;
        const char *code = find_entry(MACHINE_CODE, capability, &bytes);
        for (int i = 0; i < CS_COUNT(sections); i++)
            assert_non_null(memmem(code, bytes, sections[i], strlen(sections[i]) + 1));
    }
}

static void later_chips_get_ptx(void **state) {
    (void)state;
    size_t bytes = 0;
    find_entry(PTX, 80, &bytes);
    assert_true(bytes > 0);
}

int main(void) {
    if (CUDA_ARCHS[0]) {
        printf("SKIP: this build is for CUDA_ARCHS=%s alone\n", CUDA_ARCHS);
        return 77;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kernel_is_there_for_a100_and_h100),
                                       cmocka_unit_test(later_chips_get_ptx)};
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
