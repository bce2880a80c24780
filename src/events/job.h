// One run of climseg-events, which its passes and its outputs share.
#ifndef CS_EVENTS_JOB_H
#define CS_EVENTS_JOB_H

#include "io/output/coast.h"
#include "io/output/mask_file.h"
#include "src/events/centres.h"
#include "src/events/climatology.h"
#include "src/events/linker.h"

typedef struct {
    const cs_events_settings *settings;
    const cs_world *world;
    char *datadir; // as it was named
    cs_gridded_series masks;
    cs_timeline timeline;
    const cs_grid *grid;
    size_t pixels;
    cs_quantities quantities;
    cs_fields fields;
    uint8_t *land; // may be NULL
    uint8_t *mask;
    cs_centre_finder centres;
    cs_sifting sifting;
    cs_point_sums sums;

    // On rank 0.
    cs_linker linker;
    cs_spool patches;
    int64_t patches_read;
    cs_catalogue catalogue;
    cs_coast coast;
    cs_earlier_run earlier;
    cs_mask_file *id_mask;
    int32_t *ids;
} cs_tracking;

#endif
