// Binds a table's rows to their fields, and finds them by name.
#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/world.h"
#include "src/options/internal.h"

#include <ctype.h>
#include <stdlib.h>

// A fault in a program's tables, which no input can cause.
static _Noreturn void bad_table(const char *name, const char *fault) {
    cs_error error;
    cs_error_set(&error, CS_EXIT_FAILED, "internal error: option %s %s", name, fault);
    cs_abort(&error);
}

static void bind_row(cs_options *options, const cs_option *option, const char *group, char *base) {
    if (cs_options_find(options, option->name) || (option->alias && cs_options_find(options, option->alias)))
        bad_table(option->name, "is declared twice");
    if ((option->type == CS_OPTION_CHOICE) != (option->choices != NULL))
        bad_table(option->name, "needs both an enum field and choices");
    options->bindings = cs_resize(options->bindings, options->count + 1, sizeof *options->bindings);
    cs_binding *binding = &options->bindings[options->count++];
    *binding = (cs_binding){.option = option, .group = group, .field = base + option->offset};
    cs_error error;
    if (option->fallback && !cs_option_assign(options, binding, &option->fallback, 1, &error))
        bad_table(option->name, "refuses its own default");
}

cs_binding *cs_options_find(const cs_options *options, const char *name) {
    for (int i = 0; i < options->count; i++) {
        const cs_option *option = options->bindings[i].option;
        if (cs_same_name(name, option->name) || (option->alias && cs_same_name(name, option->alias)))
            return &options->bindings[i];
    }
    return NULL;
}

char *cs_options_suggestion(const cs_options *options, const char *name, const char *prefix) {
    static const char *const built_in[] = {"config", "help", "version"};
    const char **names = cs_alloc(2 * options->count + CS_COUNT(built_in), sizeof *names);
    int count = 0;
    for (int i = 0; i < options->count; i++) {
        names[count++] = options->bindings[i].option->name;
        if (options->bindings[i].option->alias)
            names[count++] = options->bindings[i].option->alias;
    }
    for (int i = 0; *prefix && i < CS_COUNT(built_in); i++)
        names[count++] = built_in[i];
    const char *closest = cs_closest_name(name, names, count);
    free(names);
    return closest ? cs_format("; did you mean %s%s?", prefix, closest) : cs_copy_text("; see --help");
}

cs_options *cs_options_bind(const cs_option_group *groups, void *settings) {
    cs_options *options = cs_alloc(1, sizeof *options);
    for (const cs_option_group *group = groups; group->title; group++)
        for (const cs_option *option = group->options; option->name; option++)
            bind_row(options, option, group->title, (char *)settings + group->offset);
    return options;
}

void cs_keep_to_one_line(char *message) {
    for (; *message; message++)
        if (iscntrl((unsigned char)*message))
            *message = '?';
}

cs_option_source cs_options_source(const cs_options *options, const void *field) {
    for (int i = 0; i < options->count; i++)
        if (options->bindings[i].field == field)
            return options->bindings[i].source;
    bad_table("source", "was asked of a field that no option has");
}

bool cs_options_given(const cs_options *options, const void *field) {
    return cs_options_source(options, field) != CS_FROM_DEFAULT;
}
