// The command line and the configuration file.
#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "tests/infra/sample_options.h"
#include "tests/infra/unit_test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    sample_settings settings;
    cs_options *options;
    cs_error error;
} outcome;

// Parses arguments that are parted by | in `line`, with `config` as a --config file unless it is NULL.
static outcome *parse(const char *line, const char *config) {
    char *copy = cs_copy_text(line), *rest = *line ? copy : NULL, *arguments[32];
    int count = 0;
    while (rest)
        arguments[count++] = strsep(&rest, "|");
    char path[] = "config-XXXXXX";
    if (config) {
        FILE *file = fdopen(mkstemp(path), "w");
        assert_non_null(file);
        fputs(config, file);
        assert_int_equal(fclose(file), 0);
        arguments[count++] = "--config";
        arguments[count++] = path;
    }
    outcome *result = cs_alloc(1, sizeof *result);
    result->options = cs_options_parse(sample_groups, &result->settings, count, arguments, &result->error);
    if (config)
        unlink(path);
    free(copy);
    return result;
}

static void release(outcome *result) {
    cs_options_free(result->options);
    free(result);
}

static outcome *accepted(const char *line, const char *config) {
    outcome *result = parse(line, config);
    if (!result->options)
        fail_msg("'%s' with '%s' was refused: %s", line, config ? config : "", result->error.message);
    return result;
}

static void expect_refused(const char *line, const char *config, const char *words) {
    outcome *result = parse(line, config);
    if (result->options || !strstr(result->error.message, words) || strchr(result->error.message, '\n'))
        fail_msg("'%s' with '%s' gave '%s', not '%s'", line, config ? config : "", result->error.message,
                 words);
    assert_int_equal(result->error.status, CS_EXIT_USAGE);
    release(result);
}

// Checks a spelling against the line that the saved file has for it.
static void expect_saved(const char *line, const char *config, const char *saved_line) {
    outcome *result = accepted(line, config);
    char *yaml = cs_options_yaml(result->options), *wanted = cs_format("\n%s\n", saved_line);
    if (!strstr(yaml, wanted))
        fail_msg("'%s' with '%s' lacks '%s':\n%s", line, config ? config : "", saved_line, yaml);
    free(wanted);
    free(yaml);
    release(result);
}

static void values_reach_their_fields(void **state) {
    (void)state;
    outcome *result = accepted("in|--lr=0.5|--steps|9000000000|--loss|CE_Dice|--periodic|--blocks|3|-4|"
                               "--weights|.25,2|--channels|TMQ,u@850",
                               NULL);
    const sample_settings *settings = &result->settings;
    assert_int_equal(settings->epochs, 150);
    assert_int_equal(settings->steps, 9000000000);
    assert_true(settings->rate == 0.5 && settings->periodic && !settings->dry_run);
    assert_int_equal(settings->loss, SAMPLE_CE_DICE);
    assert_true(settings->blocks.count == 2 && settings->blocks.values[1] == -4);
    assert_true(settings->weights.count == 2 && settings->weights.values[0] == 0.25);
    assert_string_equal(settings->data.datadir, "in");
    assert_string_equal(settings->data.channels.values[1], "u@850");
    assert_null(settings->output);
    release(result);
}

static void spellings_of_arguments(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"--learning_rate|1E-5", "learning-rate: 1.0e-05"},
        {"--blocks|3|3|4", "blocks: [3, 3, 4]"},
        {"--blocks=3,3,4", "blocks: [3, 3, 4]"},
        {"--blocks|3,|3 4", "blocks: [3, 3, 4]"},
        {"--epochs|1e3", "epochs: 1000"},
        {"--epochs|010", "epochs: 10"},
        {"--epochs|1|--epochs|2", "epochs: 2"},
        {"--periodic|--no-periodic", "periodic: false"},
        {"--periodic=On", "periodic: true"},
        {"--max-time|90", "max-time: 90"},
        {"--max-time|1.5h", "max-time: 5400"},
        {"--max-time|30:00", "max-time: 1800"},
        {"--max-time|01:02:03", "max-time: 3723"},
        {"--max-time|1-12", "max-time: 129600"},
        {"--max-time|1-00:01:01", "max-time: 86461"},
        {"--memory|2GiB", "memory: 2147483648"},
        {"--model|a b.h5|c.h5,d.h5", "model: [\"a b.h5\", c.h5, d.h5]"},
        {"--output=~/run", "output: /home/user/run"},
        {"--|--odd", "datadir: \"--odd\""},
        {"--steps|0", "steps: 0"},
        {"", "steps:"},
    };
    assert_int_equal(setenv("HOME", "/home/user", 1), 0);
    for (int i = 0; i < CS_COUNT(cases); i++)
        expect_saved(cases[i][0], NULL, cases[i][1]);
}

static void wrong_arguments_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"--epocsh|3", "unknown option --epocsh; did you mean --epochs?"},
        {"-epochs|3", "did you mean --epochs?"},
        {"--learn|3", "did you mean --learning-rate?"},
        {"--confg|x", "did you mean --config?"},
        {"--zzzz", "unknown option --zzzz; see --help"},
        {"--epochs", "--epochs needs a value"},
        {"--epochs|--periodic", "--epochs needs a value"},
        {"--epochs|2.5", "--epochs: '2.5' is not a whole number"},
        {"--epochs|0", "--epochs: 0 is too small; it must be at least 1"},
        {"--epochs|99999999999999999999", "it must be at most 1000000"},
        {"--steps|99999999999999999999", "too many digits"},
        {"--blocks|4294967297", "too many digits"},
        {"--lr|0", "it must be above 0"},
        {"--lr|0,001", "'0,001' is not a finite number"},
        {"--lr|nan", "not a finite number"},
        {"--lr|1\n2", "'1?2'"},
        {"--max-time|1:2:3:4", "not a time"},
        {"--max-time|-5", "at least 0"},
        {"--loss|wieghted", "not one of weighted or ce-dice; did you mean weighted?"},
        {"--grid|768", "--grid takes 2 values, but got 1"},
        {"--blocks|,", "needs at least one value"},
        {"--output|", "--output has an empty value"},
        {"--periodic=maybe", "neither yes nor no"},
        {"a|b", "--datadir takes one value, but got 2"},
        {"--datadir|a|b", "unexpected argument 'b'"},
        {"--config", "--config needs a file"},
        {"--config|/no/such.yaml", "/no/such.yaml: No such file"},
        {"--config|/", "Is a directory"},
        {"--config|/dev/zero", "larger than 1 MiB"},
    };
    for (int i = 0; i < CS_COUNT(cases); i++)
        expect_refused(cases[i][0], NULL, cases[i][1]);
}

static void configurations_as_people_type_them(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"\xEF\xBB\xBF# a run\r\nepochs: 7   # few\r\n\r\nlr: 1e-3\r\n", "learning-rate: 0.001"},
        {"---\n  epochs : 7\n  lr: 1\n...\n", "epochs: 7"},
        {"epochs: 7\n---\n", "epochs: 7"},
        {"{\"epochs\": \"7\"}", "epochs: 7"},
        {"Learning_Rate: 2", "learning-rate: 2"},
        {"--epochs: 7", "epochs: 7"},
        {"periodic: yes", "periodic: true"},
        {"periodic: True", "periodic: true"},
        {"periodic: NO", "periodic: false"},
        {"blocks: [1, 2,]", "blocks: [1, 2]"},
        {"blocks:\n- 1\n- 2\n", "blocks: [1, 2]"},
        {"blocks: 1 2", "blocks: [1, 2]"},
        {"channels: TMQ, U850", "channels: [TMQ, U850]"},
        {"max-time: 12:00:00", "max-time: 43200"},
        {"output: no", "output: no"},
        {"output: 'null'", "output: \"null\""},
        {"epochs:\nblocks: []\noutput: ~\n", "epochs: 150"},
        {"# nothing yet\n", "epochs: 150"},
    };
    for (int i = 0; i < CS_COUNT(cases); i++)
        expect_saved("", cases[i][0], cases[i][1]);
}

static void wrong_configurations_name_their_line(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"lr: 1\nepoch: 3\n", "line 2: unknown key 'epoch'; did you mean epochs?"},
        {"lr: 1\n\nlearning-rate: 2\n", "line 3: learning-rate was already set on line 1"},
        {"\nepochs: many\n", "line 2: --epochs: 'many' is not a whole number"},
        {"epochs: [1, 2]", "takes one value"},
        {"epochs:3", "line 1: expected `name: value`"},
        {"lr:\xC2\xA0-1", "no-break spaces"},
        {"", "it is empty"},
        {"epochs = 3", "expected `name: value`"},
        {"- epochs: 3", "expected `name: value`"},
        {"lr: 1\n\tepochs: 3\n", "indented by spaces"},
        {"lr: 1\nblocks: [1, 2\nepochs: 3\n", "line 2: "},
        {"loss:\n  name: ce\n", "no nesting"},
        {"lr: &a 1\nepochs: *a\n", "aliases"},
        {"output: \"a\\0b\"", "plain value"},
        {"lr: 1\n---\nlr: 2\n", "second document"},
        {"# caf\xE9\nlr: 1\n", "UTF-8"},
    };
    for (int i = 0; i < CS_COUNT(cases); i++)
        expect_refused("", cases[i][0], cases[i][1]);
}

static void arguments_override_the_file(void **state) {
    (void)state;
    outcome *result =
        accepted("--epochs|3|--no-periodic|here", "epochs: 9\nlr: 2\nperiodic: on\ndatadir: far");
    const sample_settings *settings = &result->settings;
    assert_true(settings->epochs == 3 && settings->rate == 2 && !settings->periodic);
    assert_string_equal(settings->data.datadir, "here");
    assert_int_equal(cs_options_source(result->options, &settings->epochs), CS_FROM_ARGUMENTS);
    assert_int_equal(cs_options_source(result->options, &settings->rate), CS_FROM_CONFIG);
    assert_false(cs_options_given(result->options, &settings->loss));
    release(result);
}

static void saved_settings_read_back_exactly(void **state) {
    (void)state;
    cs_random random = {.key = 4};
    for (int trial = 0; trial < 300; trial++) {
        outcome *first = accepted("--dry-run", NULL);
        char text[12] = "x";
        for (int i = trial % 2; i < 1 + trial % 11; i++)
            text[i] = (char)(1 + cs_random_below(&random, 127));
        first->settings.output = text;
        first->settings.rate = exp(100 * cs_random_normal(&random));
        first->settings.steps = (int64_t)cs_random_bits(&random);
        first->settings.weights = (cs_real_list){2, {cs_random_normal(&random), -1e22}};

        char *yaml = cs_options_yaml(first->options);
        outcome *second = accepted("", yaml);
        assert_string_equal(second->settings.output, text);
        assert_true(second->settings.rate == first->settings.rate);
        assert_int_equal(second->settings.steps, first->settings.steps);
        assert_memory_equal(second->settings.weights.values, first->settings.weights.values,
                            2 * sizeof(double));
        assert_false(second->settings.dry_run || cs_options_given(second->options, &second->settings.grid));
        free(yaml);
        release(first);
        release(second);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_reach_their_fields),
        cmocka_unit_test(spellings_of_arguments),
        cmocka_unit_test(wrong_arguments_are_named),
        cmocka_unit_test(configurations_as_people_type_them),
        cmocka_unit_test(wrong_configurations_name_their_line),
        cmocka_unit_test(arguments_override_the_file),
        cmocka_unit_test(saved_settings_read_back_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
