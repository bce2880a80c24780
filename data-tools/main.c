#include "data-tools/commands.h"

static const cs_command *const COMMANDS[] = {
    &cs_synth_command,  &cs_info_command,  &cs_check_command, &cs_stats_command,
    &cs_import_command, &cs_label_command, &cs_stage_command, NULL};

static const cs_command PROGRAM = {
    .name = "climseg-data",
    .summary = "make, inspect and prepare data for climseg",
    .description =
        "Every command takes HDF5 and NetCDF files as they come, and shares its work among the ranks "
        "when it runs under mpiexec or srun. None overwrites its input or leaves a half-written file "
        "under a final name.",
    .commands = COMMANDS,
};

int main(int argc, char **argv) {
    return cs_main(&PROGRAM, argc, argv);
}
