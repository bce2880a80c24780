// Makes a rank that crashes say what it was doing. Handlers that were there before still run after that.
#ifndef CS_MONITOR_LAST_WORDS_H
#define CS_MONITOR_LAST_WORDS_H

#include "src/monitor/activity.h"

// Both are borrowed until the handlers are removed. One pair of calls at a time in a process.
void cs_last_words_install(const cs_origin *origin, const cs_activity *activity);
void cs_last_words_remove(void);

#endif
