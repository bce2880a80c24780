// A command's description and options, for a terminal, for man and for the reference page.
#ifndef CS_OPTIONS_HELP_H
#define CS_OPTIONS_HELP_H

#include "src/options/command.h"

#include <stdio.h>

typedef enum { CS_HELP_TEXT, CS_HELP_MAN, CS_HELP_MARKDOWN } cs_help_format;

// `command` is the program itself or one of its sub-commands. A man page and the Markdown of a program cover
// all its sub-commands.
void cs_help_print(FILE *out, cs_help_format format, const cs_command *program, const cs_command *command);

#endif
