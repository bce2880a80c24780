// The values of climseg-events' options.
#ifndef CS_EVENTS_SETTINGS_H
#define CS_EVENTS_SETTINGS_H

#include "src/events/quantities.h"
#include "src/options/data_options.h"

typedef struct {
    cs_text_list datadir, fields, channels;
    cs_archive_settings archive;
    const char *output, *coastlines;
    int label_id, min_pixels, min_steps;
    double max_gap;
    bool id_mask, overwrite;
    cs_text_list quantities[CS_REDUCTIONS];
} cs_events_settings;

#endif
