#include "src/events/settings.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"

double cs_least_area_km2(const cs_events_settings *settings, int class_id) {
    return settings->min_areas_km2.values[CS_MIN(class_id, settings->min_areas_km2.count) - 1];
}

char *cs_events_method(const cs_events_settings *settings) {
    char *text =
        cs_format("--min-pixels %d --min-steps %d --min-area", settings->min_pixels, settings->min_steps);
    for (int i = 0; i < settings->min_areas_km2.count; i++)
        cs_append(&text, " %.15g", settings->min_areas_km2.values[i]);
    cs_append(&text, " --min-duration %.15gh", settings->min_duration / 3600);
    if (settings->linking == CS_LINK_BY_OVERLAP)
        cs_append(&text, " --linking overlap");
    else
        cs_append(&text, " --max-speed %.15g", settings->max_speed);
    if (settings->max_gap > 0)
        cs_append(&text, " --max-gap %.15gh", settings->max_gap / 3600);
    if (settings->min_wind > 0)
        cs_append(&text, " --min-wind %.15g", settings->min_wind);
    if (settings->max_genesis_latitude < 90)
        cs_append(&text, " --max-genesis-latitude %.15g", settings->max_genesis_latitude);
    return text;
}
