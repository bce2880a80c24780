// The sub-commands of climseg-data, and what they share.
#ifndef CS_DATA_TOOLS_COMMANDS_H
#define CS_DATA_TOOLS_COMMANDS_H

#include "io/archive/assembly.h"
#include "io/sample/dataset.h"
#include "src/options/data_options.h"
#include "src/options/program.h"

extern const cs_command cs_synth_command, cs_info_command, cs_check_command, cs_stats_command,
    cs_import_command, cs_label_command, cs_stage_command;

#define CS_DATADIR_OPTION(settings)                                                                          \
    {                                                                                                        \
        "datadir", CS_FIELD(settings, datadir), .value_name = "DIR...", .required = true,                    \
                                                .positional = true, .help = "Folders and files of samples."  \
    }

// Fails as wrong usage.
bool cs_channels_from_option(const cs_text_list *list, cs_channels *channels, cs_error *error);

// For a dataset that took all the channels of its files.
bool cs_check_has_fields(const cs_dataset *dataset, cs_error *error);

// Fails if `output`, a file or a folder, is one of the files that were listed for the dataset or holds one,
// by whatever links. Collective.
bool cs_refuse_to_overwrite(const cs_dataset *dataset, const char *output, cs_error *error);

// Prints each line of a text with two spaces before it.
void cs_print_indented(const char *text);

#endif
