// The main that all programs share: parse, start the ranks, run, report one error, stop.
#ifndef CS_OPTIONS_PROGRAM_H
#define CS_OPTIONS_PROGRAM_H

#include "src/options/command.h"

// Returns the exit status: `int main(int argc, char **argv) { return cs_main(&program, argc, argv); }`
int cs_main(const cs_command *program, int argc, char **argv);

#endif
