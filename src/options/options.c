#include "src/options/options.h"

#include "core/base/memory.h"
#include "src/options/config_file.h"
#include "src/options/internal.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Negative numbers and a lone dash are values.
static bool is_option(const char *argument) {
    return argument[0] == '-' && (argument[1] == '-' || isalpha((unsigned char)argument[1]));
}

// The arguments that are still to be read.
typedef struct {
    const char *const *words;
    int count;
} cursor;

static const char *take_word(cursor *rest) {
    rest->count--;
    return *rest->words++;
}

static int count_values(const cursor *rest, int most) {
    int count = 0;
    while (count < most && count < rest->count && !is_option(rest->words[count]))
        count++;
    return count;
}

static bool load_configs(cs_options *options, cursor rest, cs_error *error) {
    while (rest.count > 0) {
        const char *word = take_word(&rest), *path;
        if (strcmp(word, "--") == 0)
            break;
        if (strcmp(word, "--config") == 0)
            path = count_values(&rest, 1) ? take_word(&rest) : "";
        else if (strncmp(word, "--config=", strlen("--config=")) == 0)
            path = word + strlen("--config=");
        else
            continue;
        if (!*path)
            return cs_fail_usage(error, "--config needs a file");
        if (!cs_config_load(options, path, error))
            return false;
    }
    return true;
}

static bool assign_argument(cs_options *options, cs_binding *binding, const char *const *words, int count,
                            cs_error *error) {
    binding->source = CS_FROM_ARGUMENTS;
    return cs_option_assign(options, binding, words, count, error);
}

static bool unknown_option(const cs_options *options, const char *typed, cs_error *error) {
    char *suggestion = cs_options_suggestion(options, typed + strspn(typed, "-"), "--");
    cs_error_set(error, CS_EXIT_USAGE, "unknown option %.200s%s", typed, suggestion);
    free(suggestion);
    return false;
}

// `typed` is an option with its dashes; `attached` is what followed an equals sign, or NULL.
static bool read_option(cs_options *options, const char *typed, const char *attached, cursor *rest,
                        cs_error *error) {
    if (strcmp(typed, "--config") == 0) {
        if (!attached)
            take_word(rest);
        return true;
    }
    if (typed[1] != '-')
        return unknown_option(options, typed, error);
    const char *name = typed + 2;
    cs_binding *binding = cs_options_find(options, name);
    if (!binding && !attached && (strncmp(name, "no-", 3) == 0 || strncmp(name, "no_", 3) == 0)) {
        cs_binding *negated = cs_options_find(options, name + 3);
        if (negated && negated->option->type == CS_OPTION_FLAG)
            return assign_argument(options, negated, (const char *[]){"no"}, 1, error);
    }
    if (!binding)
        return unknown_option(options, typed, error);
    if (attached)
        return assign_argument(options, binding, &attached, 1, error);
    if (binding->option->type == CS_OPTION_FLAG)
        return assign_argument(options, binding, (const char *[]){"yes"}, 1, error);
    int count = count_values(rest, cs_option_is_list(binding->option) ? rest->count : 1);
    const char *const *values = rest->words;
    rest->words += count;
    rest->count -= count;
    return assign_argument(options, binding, values, count, error);
}

static cs_binding *next_positional(cs_options *options, int first) {
    for (int i = first; i < options->count; i++)
        if (options->bindings[i].option->positional && options->bindings[i].source != CS_FROM_ARGUMENTS)
            return &options->bindings[i];
    return NULL;
}

// Each positional option takes one word, and the last all that are left.
static bool assign_bare_words(cs_options *options, const char *const *words, int count, cs_error *error) {
    for (cs_binding *binding = next_positional(options, 0), *next; binding;
         binding = next, words++, count--) {
        next = next_positional(options, (int)(binding - options->bindings) + 1);
        if (!next || count == 1)
            return assign_argument(options, binding, words, count, error);
        if (!assign_argument(options, binding, words, 1, error))
            return false;
    }
    return cs_fail_usage(error, "unexpected argument '%.200s', which no option takes; see --help", words[0]);
}

static bool read_arguments(cs_options *options, cursor rest, cs_error *error) {
    const char **bare = cs_alloc(rest.count + 1, sizeof *bare);
    int bare_count = 0;
    bool ok = true, options_ended = false;
    while (ok && rest.count > 0) {
        const char *word = take_word(&rest);
        if (options_ended || !is_option(word)) {
            bare[bare_count++] = word;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else {
            char *attached = cs_copy_text(word), *typed = strsep(&attached, "=");
            ok = read_option(options, typed, attached, &rest, error);
            free(typed);
        }
    }
    ok = ok && (bare_count == 0 || assign_bare_words(options, bare, bare_count, error));
    free(bare);
    return ok;
}

static bool check_required(const cs_options *options, cs_error *error) {
    for (int i = 0; i < options->count; i++) {
        const cs_binding *binding = &options->bindings[i];
        if (binding->option->required && binding->source == CS_FROM_DEFAULT)
            return cs_fail_usage(error, "--%s is required; see --help", binding->option->name);
    }
    return true;
}

cs_options *cs_options_parse(const cs_option_group *groups, void *settings, int count, char *const *arguments,
                             cs_error *error) {
    cs_options *options = cs_options_bind(groups, settings);
    cursor all = {(const char *const *)arguments, count};
    if (load_configs(options, all, error) && read_arguments(options, all, error) &&
        check_required(options, error))
        return options;
    cs_keep_to_one_line(error->message);
    cs_options_free(options);
    return NULL;
}

void cs_options_free(cs_options *options) {
    if (!options)
        return;
    for (size_t i = 0; i < options->text_count; i++)
        free(options->texts[i]);
    free(options->texts);
    free(options->bindings);
    free(options);
}
