#include "src/events/output_folder.h"

#include "io/file/overwrite.h"
#include "io/output/mask_origin.h"
#include "src/events/comparison.h"

#include <stdlib.h>

static const struct {
    const char *name, *marker; // a NetCDF file has no marker
} FILES[] = {[CS_EVENTS_TABLE] = {"events.csv", "id,class,start,end,steps,class_name,"},
             [CS_TRACKS_TABLE] = {"tracks.csv", "id,class,time,lat,lon,area_km2,"},
             [CS_TRACKS_GEOJSON] = {"tracks.geojson", "{\"type\":\"FeatureCollection\",\"features\":["},
             [CS_SUMMARY_TABLE] = {"summary.csv", CS_SUMMARY_MARKER},
             [CS_EVENTS_PAGE] = {"index.html", "<title>Tracked events"},
             [CS_COMPARISON_TABLE] = {"comparison.csv", CS_COMPARISON_MARKER},
             {CS_CLIMATOLOGY_NAME, NULL},
             {CS_EVENT_IDS_NAME, NULL}};

const char *cs_events_text_name(cs_events_text which) {
    return FILES[which].name;
}

cs_events_text cs_events_text_count(const cs_events_settings *settings) {
    return settings->compare ? CS_EVENTS_TEXTS : CS_COMPARISON_TABLE;
}

static bool is_written(const cs_events_settings *settings, int file) {
    return file == CS_COMPARISON_TABLE
               ? settings->compare != NULL
               : settings->id_mask || strcmp(FILES[file].name, CS_EVENT_IDS_NAME) != 0;
}

static bool check_own(int file, const char *path, cs_error *error) {
    if (FILES[file].marker)
        return cs_check_text_output(path, FILES[file].marker, "an output of climseg-events", error);
    cs_mask_origin origin = cs_mask_origin_read(path);
    const bool own = origin.maker == CS_MADE_BY_NOTHING || origin.maker == CS_MADE_BY_EVENTS;
    cs_mask_origin_free(&origin);
    return own || cs_refuse_to_replace(path, "exists, and is not an output of climseg-events", error);
}

bool cs_events_folder_claim(cs_claims *claims, const cs_events_settings *settings, cs_error *error) {
    const char *names[CS_COUNT(FILES)];
    for (int i = 0; i < CS_COUNT(FILES); i++)
        names[i] = FILES[i].name;
    bool ok = cs_claim_names(claims, settings->output, names, CS_COUNT(names), "output", error);
    for (int i = 0; ok && !settings->overwrite && i < CS_COUNT(FILES); i++) {
        char *path = cs_path_join(settings->output, FILES[i].name);
        ok = !is_written(settings, i) || check_own(i, path, error);
        free(path);
    }
    return ok;
}

void cs_events_folder_clear(const cs_events_settings *settings) {
    for (int i = 0; i < CS_COUNT(FILES); i++) {
        char *path = cs_path_join(settings->output, FILES[i].name);
        if (is_written(settings, i) || check_own(i, path, &(cs_error){0}))
            cs_remove_output(path);
        free(path);
    }
}
