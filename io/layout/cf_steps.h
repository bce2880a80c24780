// Which of the steps in a file are its samples.
#ifndef CS_IO_LAYOUT_CF_STEPS_H
#define CS_IO_LAYOUT_CF_STEPS_H

#include "io/layout/contents.h"

// Gives the source, whose channels have their planes, its times and intervals. Of forecasts that overlap it
// keeps the freshest, and it leaves out a step that some channel lacks. Either axis may be NULL.
bool cs_cf_choose_steps(cs_source *source, const cs_header *file, const cs_dimension *steps,
                        const cs_dimension *leads, cs_error *error);

#endif
