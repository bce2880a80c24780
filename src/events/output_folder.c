#include "src/events/output_folder.h"

#include "core/base/numeric.h"
#include "io/file/overwrite.h"
#include "io/output/mask_origin.h"

#include <stdlib.h>

static const struct {
    const char *name, *marker;
} TEXTS[] = {{"events.csv", "id,class,start,end,steps,class_name,"},
             {"tracks.csv", "id,class,time,lat,lon,area_km2,"},
             {"tracks.geojson", "{\"type\":\"FeatureCollection\",\"features\":["},
             {"index.html", "<title>Tracked events"}};

static bool is_other_file(const char *path) {
    cs_mask_origin origin = cs_mask_origin_read(path);
    const bool other = origin.maker != CS_MADE_BY_NOTHING && origin.maker != CS_MADE_BY_EVENTS;
    cs_mask_origin_free(&origin);
    return other;
}

bool cs_events_folder_claim(cs_claims *claims, const cs_events_settings *settings, cs_error *error) {
    const char *names[CS_COUNT(TEXTS) + 1] = {CS_EVENT_IDS_NAME};
    for (int i = 0; i < CS_COUNT(TEXTS); i++)
        names[i + 1] = TEXTS[i].name;
    bool ok = cs_claim_names(claims, settings->output, names, CS_COUNT(names), "output", error);
    if (!ok || settings->overwrite)
        return ok;
    for (int i = 0; ok && i < CS_COUNT(TEXTS); i++) {
        char *path = cs_path_join(settings->output, TEXTS[i].name);
        ok = cs_check_text_output(path, TEXTS[i].marker, "an output of climseg-events", error);
        free(path);
    }
    char *path = cs_path_join(settings->output, CS_EVENT_IDS_NAME);
    if (ok && settings->id_mask && is_other_file(path))
        ok = cs_refuse_to_replace(path, "exists, and is not an output of climseg-events", error);
    free(path);
    return ok;
}

void cs_events_folder_clear(const cs_events_settings *settings) {
    for (int i = 0; i < CS_COUNT(TEXTS); i++) {
        char *path = cs_path_join(settings->output, TEXTS[i].name);
        cs_remove_output(path);
        free(path);
    }
    char *path = cs_path_join(settings->output, CS_EVENT_IDS_NAME);
    if (!is_other_file(path))
        cs_remove_output(path);
    free(path);
}
