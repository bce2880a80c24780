// The fields behind the masks, in groups that are matched and read apart, since most steps need only some.
#ifndef CS_EVENTS_FIELDS_H
#define CS_EVENTS_FIELDS_H

#include "src/events/series.h"
#include "src/events/settings.h"
#include "src/events/timeline.h"

typedef enum {
    CS_PRESSURE_FIELD,
    CS_WIND_FIELD,      // two components, or a speed
    CS_TRANSPORT_FIELD, // likewise
    CS_RAIN_FIELD,
    CS_LAND_FIELD,
    CS_NAMED_FIELDS, // of --minimum, --maximum and --total
    CS_FIELD_GROUPS,
} cs_field_group;

typedef struct {
    const cs_timeline *timeline;
    size_t pixels;
    struct cs_field_series {
        cs_gridded_series series; // without a dataset if the files lack this group
        int64_t *partners;        // by sample of the masks; -1 for none
        float *values;
    } groups[CS_FIELD_GROUPS];
    const char *wind_level; // "10 m" or the like; NULL without wind
} cs_fields;

// One group at one step.
typedef struct {
    const float *first,
        *second; // planes; `first` is NULL if the step lacks them, and `second` for a lone field
    double summed_seconds[CS_MAX_CHANNELS];
} cs_planes;

// Opens what the settings call for, and names the quantities' columns. Collective, with the same outcome on
// all ranks. Closing is always safe.
bool cs_fields_open(cs_fields *fields, const cs_events_settings *settings, const cs_timeline *timeline,
                    cs_quantities *quantities, cs_error *error);
void cs_fields_close(cs_fields *fields);

static inline bool cs_fields_have(const cs_fields *fields, cs_field_group group) {
    return fields->groups[group].series.dataset != NULL;
}

bool cs_fields_have_components(const cs_fields *fields, cs_field_group group);

// The planes last until the group's next read. The land is the same at every step.
bool cs_fields_read(cs_fields *fields, cs_field_group group, int64_t step, cs_planes *planes,
                    cs_error *error);

#endif
