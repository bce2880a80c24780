// What the files of src/options share.
#ifndef CS_OPTIONS_INTERNAL_H
#define CS_OPTIONS_INTERNAL_H

#include "src/options/table.h"

// A row of a table, bound to its field.
typedef struct {
    const cs_option *option;
    const char *group;
    void *field;
    cs_option_source source;
} cs_binding;

struct cs_options {
    cs_binding *bindings;
    int count;
    char **texts; // all that the fields point to
    size_t text_count;
};

// Binds the tables to `settings` and fills in the defaults.
cs_options *cs_options_bind(const cs_option_group *groups, void *settings);

// Replaces the control characters that a message may have taken from the input.
void cs_keep_to_one_line(char *message);

// NULL where no option has this name.
cs_binding *cs_options_find(const cs_options *options, const char *name);
// "; did you mean PREFIXNAME?", or a pointer to --help. The caller frees it.
char *cs_options_suggestion(const cs_options *options, const char *name, const char *prefix);

bool cs_option_is_list(const cs_option *option);

// Replaces the field's value with the one that `count` words spell. Only a list takes more than one.
bool cs_option_assign(cs_options *options, cs_binding *binding, const char *const *words, int count,
                      cs_error *error);

#endif
