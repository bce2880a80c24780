// The sub-commands of climseg-data.
#ifndef CS_DATA_TOOLS_COMMANDS_H
#define CS_DATA_TOOLS_COMMANDS_H

#include "options/program.h"

extern const cs_command cs_synth_command;

#endif
