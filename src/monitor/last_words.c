#include "src/monitor/last_words.h"

#include "core/base/numeric.h"
#include "io/file/files.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct {
    int number;
    const char *name;
} fatal_signals[] = {
    {SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"}, {SIGILL, "SIGILL"}, {SIGFPE, "SIGFPE"}, {SIGABRT, "SIGABRT"}};

// A signal handler takes no argument, so this must be global.
static struct {
    const cs_origin *origin;
    const cs_activity *activity;
    struct sigaction earlier[CS_COUNT(fatal_signals)];
} handler;

static void say_and_die(int number, siginfo_t *cause, void *context) {
    (void)context;
    cs_last_words_remove();
    int which = 0;
    while (which < CS_COUNT(fatal_signals) - 1 && fatal_signals[which].number != number)
        which++;
    char doing[CS_DESCRIPTION_SIZE], line[2 * CS_DESCRIPTION_SIZE];
    cs_activity_describe_unlocked(handler.activity, doing, sizeof doing);
    snprintf(line, sizeof line, "%s: error: rank %d on %s died of %s %s\n", program_invocation_short_name,
             handler.origin->rank, handler.origin->host, fatal_signals[which].name, doing);
    cs_write_all(STDERR_FILENO, line, strlen(line));
    // A faulting instruction runs again by itself, and so keeps its address for the earlier handler.
    if (cause->si_code <= 0)
        raise(number);
}

void cs_last_words_install(const cs_origin *origin, const cs_activity *activity) {
    handler.origin = origin;
    handler.activity = activity;
    struct sigaction action = {.sa_sigaction = say_and_die, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (int i = 0; i < CS_COUNT(fatal_signals); i++)
        sigaction(fatal_signals[i].number, &action, &handler.earlier[i]);
}

void cs_last_words_remove(void) {
    for (int i = 0; i < CS_COUNT(fatal_signals); i++)
        sigaction(fatal_signals[i].number, &handler.earlier[i], NULL);
}
