// Reads a command line by a table of options; table.h shows how to write one.
#ifndef CS_OPTIONS_OPTIONS_H
#define CS_OPTIONS_OPTIONS_H

#include "src/options/table.h"

// Fills zeroed `settings` from the defaults, then `--config FILE`, then the arguments (which do not include
// the program's name). Returns NULL, with a usage error, on failure. Programs get this from cs_main.
cs_options *cs_options_parse(const cs_option_group *groups, void *settings, int count, char *const *arguments,
                             cs_error *error);
void cs_options_free(cs_options *options);

#endif
