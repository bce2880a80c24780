// The signals that ask a run to save its work and stop.
#ifndef CS_OPTIONS_STOP_H
#define CS_OPTIONS_STOP_H

#include <stdbool.h>

// From now on SIGTERM, SIGUSR1 and the first SIGINT only set a flag.
void cs_stop_listen(void);

// The last of them that this process got, or 0.
int cs_stop_signal(void);

const char *cs_stop_signal_name(int number);

// Slurm gives a requeued job its first command line again, but it must go on from where it stopped.
bool cs_requeued(void);

#endif
