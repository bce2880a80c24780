#include "src/options/stop.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_int received; // any thread may run the handler

static void note(int number) {
    received = number;
}

void cs_stop_listen(void) {
    struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    action.sa_flags |= SA_RESETHAND; // a second Ctrl-C ends the program at once
    sigaction(SIGINT, &action, NULL);
}

int cs_stop_signal(void) {
    return received;
}

const char *cs_stop_signal_name(int number) {
    return number == SIGTERM ? "SIGTERM" : number == SIGUSR1 ? "SIGUSR1" : "SIGINT";
}

bool cs_requeued(void) {
    const char *count = getenv("SLURM_RESTART_COUNT");
    return count && strtol(count, NULL, 10) > 0;
}
