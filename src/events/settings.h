// The values of climseg-events' options.
#ifndef CS_EVENTS_SETTINGS_H
#define CS_EVENTS_SETTINGS_H

#include "src/events/quantities.h"
#include "src/options/data_options.h"

typedef enum { CS_LINK_BY_DISTANCE, CS_LINK_BY_OVERLAP } cs_linking;

typedef struct {
    cs_text_list datadir, fields, channels;
    cs_archive_settings archive;
    const char *output, *coastlines, *compare;
    int label_id, min_pixels, min_steps;
    cs_real_list min_areas_km2;
    double min_duration, max_gap, max_speed, min_wind, max_genesis_latitude;
    cs_linking linking;
    bool id_mask, overwrite;
    cs_text_list quantities[CS_REDUCTIONS];
} cs_events_settings;

enum { CS_CYCLONE_CLASS = 1 };

// Whether the events of a class are moving centres.
static inline bool cs_has_centres(const cs_events_settings *settings, int class_id) {
    return class_id == CS_CYCLONE_CLASS && settings->linking == CS_LINK_BY_DISTANCE;
}

double cs_least_area_km2(const cs_events_settings *settings, int class_id);

// The options that shape the events, as a user would type them. The caller frees it.
char *cs_events_method(const cs_events_settings *settings);

#endif
