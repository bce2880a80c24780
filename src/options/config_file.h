// Reads a YAML configuration: one mapping from option names to values or lists.
#ifndef CS_OPTIONS_CONFIG_FILE_H
#define CS_OPTIONS_CONFIG_FILE_H

#include "src/options/table.h"

// Applies a configuration: from the file at `path`, or from its bytes, where `path` only names it in errors.
bool cs_config_load(cs_options *options, const char *path, cs_error *error);
bool cs_config_apply(cs_options *options, const char *path, const unsigned char *bytes, size_t size,
                     cs_error *error);

#endif
