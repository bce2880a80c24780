// The signals that ask a run to checkpoint and stop.
#ifndef CS_TRAIN_STOP_H
#define CS_TRAIN_STOP_H

// From now on SIGTERM, SIGUSR1 and the first SIGINT only set a flag.
void cs_stop_listen(void);

// The last of them that this process got, or 0.
int cs_stop_signal(void);

const char *cs_stop_signal_name(int number);

#endif
