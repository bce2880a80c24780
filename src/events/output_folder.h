// Keeps --output to one run of climseg-events. Rank 0 makes these calls.
#ifndef CS_EVENTS_OUTPUT_FOLDER_H
#define CS_EVENTS_OUTPUT_FOLDER_H

#include "io/file/claim.h"
#include "src/events/settings.h"

#define CS_EVENT_IDS_NAME "event_ids.nc"

typedef enum {
    CS_EVENTS_TABLE,
    CS_TRACKS_TABLE,
    CS_TRACKS_GEOJSON,
    CS_SUMMARY_TABLE,
    CS_EVENTS_PAGE,
    CS_COMPARISON_TABLE,
    CS_EVENTS_TEXTS
} cs_events_text;

const char *cs_events_text_name(cs_events_text which);
// How many of the first of them this run writes.
cs_events_text cs_events_text_count(const cs_events_settings *settings);

// Makes the folder, and fails if another job writes there or an output would replace another program's file.
bool cs_events_folder_claim(cs_claims *claims, const cs_events_settings *settings, cs_error *error);

// Removes an earlier run's outputs, so that a kill cannot leave files of two runs whose ids disagree.
void cs_events_folder_clear(const cs_events_settings *settings);

#endif
