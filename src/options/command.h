// What a program says of itself: its name, options and work.
#ifndef CS_OPTIONS_COMMAND_H
#define CS_OPTIONS_COMMAND_H

#include "core/base/world.h"
#include "io/file/claim.h"
#include "src/options/options.h"

typedef struct {
    const cs_world *world;
    const cs_options *options;
    double started, mpi_ready; // cs_now() before and after MPI's start
    cs_claims *claims;         // released when all ranks have finished
} cs_job;

// A program, or one of its sub-commands.
typedef struct cs_command {
    const char *name;        // "climseg-train"; "synth" for a sub-command
    const char *summary;     // one line, in lower case, with no full stop
    const char *description; // paragraphs parted by "\n\n"; they are wrapped for the reader
    const char *examples;    // command lines parted by "\n", or NULL

    // Either these three. --help, --version and --config come by themselves.
    const cs_option_group *groups;
    size_t settings_size;
    // Runs on every rank, with the parsed settings, which it may change. It may fail on some ranks only if
    // the others make no further collective call. An error with an empty message only sets the exit status.
    bool (*run)(void *settings, const cs_job *job, cs_error *error);
    bool resumable; // it asks cs_stop_signal, so the signals of stop.h do not end it

    // Or NULL-terminated sub-commands.
    const struct cs_command *const *commands;
} cs_command;

#endif
