// Feeds bytes to the option parser, as arguments parted by zeros and as a configuration file. What is
// accepted must be saved as a file that is accepted too.
#include "core/base/memory.h"
#include "src/options/config_file.h"
#include "src/options/internal.h"
#include "tests/infra/sample_options.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ARGUMENTS = 512 };

// YAML has no way to write bytes that are not UTF-8.
static bool is_ascii(const char *text) {
    for (; *text; text++)
        if (*text & 0x80)
            return false;
    return true;
}

static void check_saving(const cs_options *options) {
    char *yaml = cs_options_yaml(options);
    sample_settings settings = {0};
    cs_options *again = cs_options_bind(sample_groups, &settings);
    cs_error error;
    if (is_ascii(yaml) && !cs_config_apply(again, "saved", (unsigned char *)yaml, strlen(yaml), &error))
        abort();
    cs_options_free(again);
    free(yaml);
}

static void as_arguments(const uint8_t *bytes, size_t size) {
    char *text = memcpy(cs_alloc(size + 1, 1), bytes, size), *arguments[MOST_ARGUMENTS];
    int count = 0;
    for (char *word = text; word < text + size && count < MOST_ARGUMENTS; word += strlen(word) + 1)
        // No file is to be opened on the fuzzer's say.
        if (strncmp(word, "--config", strlen("--config")) != 0)
            arguments[count++] = word;
    sample_settings settings = {0};
    cs_error error;
    cs_options *options = cs_options_parse(sample_groups, &settings, count, arguments, &error);
    if (options)
        check_saving(options);
    else if (error.status != CS_EXIT_USAGE || strchr(error.message, '\n'))
        abort();
    cs_options_free(options);
    free(text);
}

static void as_configuration(const uint8_t *bytes, size_t size) {
    sample_settings settings = {0};
    cs_options *options = cs_options_bind(sample_groups, &settings);
    cs_error error;
    if (cs_config_apply(options, "fuzzed", bytes, size, &error))
        check_saving(options);
    cs_options_free(options);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    as_arguments(bytes, size);
    as_configuration(bytes, size);
    return 0;
}
