// climseg-model: its commands.
#include "src/model/commands.h"
#include "src/options/program.h"

static const cs_command *const COMMANDS[] = {&cs_model_info_command, &cs_model_convert_command,
                                             &cs_model_fetch_command, NULL};

static const cs_command PROGRAM = {
    .name = "climseg-model",
    .summary = "describe, convert and download models",
    .description = "A model is a file that climseg-train wrote, a ClimateNet folder or an ONNX file.",
    .commands = COMMANDS,
};

int main(int argc, char **argv) {
    return cs_main(&PROGRAM, argc, argv);
}
