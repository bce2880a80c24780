// The sub-commands of climseg-model.
#ifndef CS_MODEL_COMMANDS_H
#define CS_MODEL_COMMANDS_H

#include "src/options/command.h"

extern const cs_command cs_model_info_command;
extern const cs_command cs_model_convert_command;
extern const cs_command cs_model_fetch_command;

#endif
