#include "src/options/program.h"

#include "config.h"
#include "core/base/launcher.h"
#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/region.h"
#include "io/file/hdf5.h"
#include "src/options/help.h"
#include "src/options/internal.h"
#include "src/options/stop.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

// Help needs no MPI, so that it works on a login node; a launcher's variables tell who prints it.
static bool is_first_task(void) {
    return cs_launcher_task() == 0;
}

// Returns whether the arguments asked for help or the version.
static bool answer_request(const cs_command *program, const cs_command *command, int argc, char **argv) {
    static const struct {
        const char *argument;
        cs_help_format format;
    } requests[] = {{"--help", CS_HELP_TEXT},
                    {"-h", CS_HELP_TEXT},
                    {"--help=man", CS_HELP_MAN},
                    {"--help=markdown", CS_HELP_MARKDOWN}};
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], "--version") == 0) {
            if (is_first_task())
                printf("%s %s\n", program->name, PACKAGE_VERSION);
            return true;
        }
        for (int r = 0; r < CS_COUNT(requests); r++)
            if (strcmp(argv[i], requests[r].argument) == 0) {
                if (is_first_task())
                    cs_help_print(stdout, requests[r].format, program, command);
                return true;
            }
    }
    return false;
}

// Returns NULL where the first argument names no sub-command.
static const cs_command *choose_command(const cs_command *program, int argc, char **argv, cs_error *error) {
    if (!program->commands)
        return program;
    const char *names[CS_LIST_LIMIT] = {0}, *typed = argc > 1 ? argv[1] : "";
    int count = 0;
    for (; program->commands[count]; count++) {
        names[count] = program->commands[count]->name;
        if (cs_same_name(typed, names[count]))
            return program->commands[count];
    }
    char *all = cs_join_choices(names);
    const char *closest = cs_closest_name(typed, names, count);
    if (closest)
        cs_error_set(error, CS_EXIT_USAGE, "unknown command '%.200s'; did you mean %s?", typed, closest);
    else if (*typed && *typed != '-')
        cs_error_set(error, CS_EXIT_USAGE, "unknown command '%.200s'; use %s", typed, all);
    else
        cs_error_set(error, CS_EXIT_USAGE, "a command must come first: %s; see --help", all);
    cs_keep_to_one_line(error->message);
    free(all);
    return NULL;
}

static bool parse_and_run(const cs_command *command, int count, char **arguments, cs_job *job,
                          cs_error *error) {
    void *settings = cs_alloc(1, command->settings_size);
    cs_options *options = cs_options_parse(command->groups, settings, count, arguments, error);
    job->options = options;
    // A configuration file may be missing on some nodes only.
    bool ok = cs_world_agree(job->world, options != NULL, error) && command->run(settings, job, error);
    cs_options_free(options);
    free(settings);
    return ok;
}

// A line that was lost earlier has left no cause behind.
static bool check_stdout(cs_error *error) {
    const int cause = fflush(stdout) == 0 ? 0 : errno;
    return (!cause && !ferror(stdout)) ||
           cs_fail(error,
                   "cannot write to the standard output%s%s; make room where it goes, or raise ulimit -f",
                   cause ? ": " : "", cause ? strerror(cause) : "");
}

// UCX shares memory through files of several megabytes unless it is told not to, and MPI cannot start
// without.
static void adapt_to_file_size_limit(void) {
    signal(SIGXFSZ, SIG_IGN); // a write beyond the limit then fails like any other
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < 64 << 20)
        setenv("UCX_TLS", "^posix", false);
}

// MPICH takes SIGUSR1 for news from its launcher, and then waits for that news forever.
static bool start_world(cs_world *world, bool resumable, cs_error *error) {
    sigset_t held, before;
    sigemptyset(&held);
    sigaddset(&held, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    bool ok = cs_world_start(world, error);
    if (resumable)
        cs_stop_listen();
    else
        signal(SIGUSR1, SIG_DFL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return ok;
}

int cs_main(const cs_command *program, int argc, char **argv) {
    adapt_to_file_size_limit();
    cs_hdf5_take_over();
    cs_error error = {.status = CS_EXIT_FAILED};
    const cs_command *command = choose_command(program, argc, argv, &error);
    if (answer_request(program, command ? command : program, argc, argv)) {
        if (check_stdout(&error))
            return CS_EXIT_DONE;
        cs_error_print(&error);
        return error.status;
    }

    cs_world world;
    cs_claims claims = {0};
    cs_job job = {.world = &world, .started = cs_now(), .claims = &claims};
    cs_region starting = cs_region_begin(NULL, CS_REGION_INIT_MPI, 0, NULL);
    bool ok = start_world(&world, command && command->resumable, &error);
    cs_region_end(&starting);
    job.mpi_ready = cs_now();
    cs_region_name_rank(world.rank);

    int skipped = CS_MIN(argc, program->commands ? 2 : 1);
    ok = ok && command && parse_and_run(command, argc - skipped, argv + skipped, &job, &error);
    if (ok || error.status == CS_EXIT_STOPPED)
        ok = check_stdout(&error) && ok;
    ok = cs_world_agree(&world, ok, &error);
    cs_claims_release(&claims);
    return cs_world_finish(&world, ok, &error);
}
