#include "src/events/fields.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/archive/assembly.h"
#include "io/sample/matching.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

// The first row of a group that the files hold is taken.
static const struct {
    cs_field_group group;
    const char *names[2], *level;
} CHOICES[] = {
    {CS_PRESSURE_FIELD, .names = {"PSL"}},        {CS_WIND_FIELD, {"UBOT", "VBOT"}, "10 m"},
    {CS_WIND_FIELD, {"sfcWind"}, "10 m"},         {CS_WIND_FIELD, {"si10"}, "10 m"},
    {CS_WIND_FIELD, {"U850", "V850"}, "850 hPa"}, {CS_TRANSPORT_FIELD, .names = {"IVTX", "IVTY"}},
    {CS_TRANSPORT_FIELD, .names = {"IVT"}},       {CS_RAIN_FIELD, .names = {"PRECT"}},
    {CS_LAND_FIELD, .names = {"LANDFRAC"}},       {CS_LAND_FIELD, .names = {"LANDMASK"}},
    {CS_LAND_FIELD, .names = {"sftlf"}},          {CS_LAND_FIELD, .names = {"lsm"}},
    {CS_LAND_FIELD, .names = {"land_sea_mask"}},  {CS_LAND_FIELD, .names = {"FRLAND"}},
};

typedef struct {
    cs_fields *fields;
    const cs_world *world;
    cs_selection selection;
} opening;

static bool open_group(const opening *self, cs_field_group group, const cs_channels *channels,
                       cs_error *error) {
    const cs_timeline *timeline = self->fields->timeline;
    struct cs_field_series *own = &self->fields->groups[group];
    cs_dataset *dataset =
        cs_dataset_open(&self->selection, &(cs_dataset_options){.channels = channels}, self->world, error);
    if (!dataset)
        return false;
    if (group != CS_LAND_FIELD) {
        own->partners = (group == CS_NAMED_FIELDS ? cs_match_samples : cs_match_where_possible)(
            timeline->dataset, &timeline->steps, dataset, "fields", error);
        if (!own->partners) {
            cs_dataset_close(dataset);
            return false;
        }
    }
    own->series = (cs_gridded_series){dataset, timeline->dataset, -1,
                                      group != CS_NAMED_FIELDS &&
                                          !cs_grids_line_up(&dataset->grid, &timeline->dataset->grid)};
    if (own->series.regridded)
        cs_dataset_regrid_to(dataset, &timeline->dataset->grid);
    own->values = cs_alloc_buffer(channels->count * self->fields->pixels * sizeof *own->values);
    if (self->world->rank == 0)
        fputs(dataset->matches, stdout);
    return true;
}

static bool holds(const cs_data_archive *archive, const cs_channels *channels, bool *held, cs_error *error) {
    cs_recipe *recipe = cs_alloc(1, sizeof *recipe);
    const bool ok = cs_recipe_make(recipe, archive, channels, true, error);
    *held = ok;
    for (int k = 0; k < channels->count; k++)
        *held = *held && recipe->derivations[k] != CS_NOT_FOUND;
    free(recipe->mismatches);
    free(recipe);
    return ok;
}

static bool open_choice(const opening *self, const cs_data_archive *archive, int choice, cs_error *error) {
    cs_channels channels = {0};
    for (int k = 0; k < 2 && CHOICES[choice].names[k]; k++)
        snprintf(channels.names[channels.count++], CS_CHANNEL_NAME_SIZE, "%s", CHOICES[choice].names[k]);
    bool held;
    if (!holds(archive, &channels, &held, error) ||
        (held && !open_group(self, CHOICES[choice].group, &channels, error)))
        return false;
    if (held && CHOICES[choice].level) {
        const cs_dataset *winds = self->fields->groups[CS_WIND_FIELD].series.dataset;
        const bool is_cams = strcasecmp(winds->joined->description.channels[0].origin, "UBOT") == 0;
        self->fields->wind_level = is_cams ? "lowest model level" : CHOICES[choice].level;
    }
    return true;
}

// Beside fields that the user has named, one that cannot be used only draws a warning.
static bool open_known(const opening *self, cs_error *error) {
    const cs_world *world = self->world;
    cs_data_archive archive = {self->selection, world, world->comm, world->rank, .ranks = world->size};
    bool ok = cs_data_archive_open(&archive, &(cs_channels){0}, 0, error);
    for (int choice = 0; ok && choice < CS_COUNT(CHOICES); choice++) {
        if (cs_fields_have(self->fields, CHOICES[choice].group) || open_choice(self, &archive, choice, error))
            continue;
        ok = cs_fields_have(self->fields, CS_NAMED_FIELDS);
        if (ok && world->rank == 0)
            cs_warn("%s is not used: %s", CHOICES[choice].names[0], error->message);
    }
    cs_data_archive_close(&archive);
    return ok;
}

static int64_t steps_lacking(const cs_fields *fields, int group) {
    const cs_subset *steps = &fields->timeline->steps;
    int64_t lacking = 0;
    for (int64_t step = 0; fields->groups[group].partners && step < steps->count; step++)
        lacking += fields->groups[group].partners[steps->samples[step]] < 0;
    return lacking;
}

static bool check_use(const opening *self, const cs_events_settings *settings, cs_error *error) {
    const cs_fields *fields = self->fields;
    const int64_t steps = fields->timeline->steps.count;
    bool any = false;
    for (int group = 0; group < CS_FIELD_GROUPS; group++)
        any = any || (cs_fields_have(fields, group) && steps_lacking(fields, group) < steps);
    if (settings->min_wind > 0 && (!fields->wind_level || steps_lacking(fields, CS_WIND_FIELD) == steps))
        return cs_fail(
            error,
            "--min-wind: %s has no winds at 10 m or 850 hPa for these masks; name their files with --fields",
            self->selection.paths[0]);
    if (!any)
        return cs_fail(
            error,
            "--fields %s has no sea-level pressure, wind, IVT, rain or land mask at the masks' times; say "
            "which variable is which, as in --channels PSL=p",
            self->selection.paths[0]);
    for (int group = 0; self->world->rank == 0 && group < CS_FIELD_GROUPS; group++)
        if (steps_lacking(fields, group))
            cs_warn("%s is lacking at %lld of the %lld steps, which give no value that follows from it",
                    fields->groups[group].series.dataset->channels.names[0],
                    (long long)steps_lacking(fields, group), (long long)steps);
    return true;
}

bool cs_fields_open(cs_fields *fields, const cs_events_settings *settings, const cs_timeline *timeline,
                    cs_quantities *quantities, cs_error *error) {
    const cs_grid *grid = &timeline->dataset->grid;
    *fields = (cs_fields){timeline, .pixels = (size_t)grid->height * grid->width};
    if (!settings->fields.count && !quantities->count && !(settings->min_wind > 0))
        return true;
    opening self = {fields, timeline->dataset->world,
                    cs_selection_of(&settings->archive,
                                    settings->fields.count ? &settings->fields : &settings->datadir,
                                    &settings->channels)};
    // A mean may be stamped outside the dates of the steps that it belongs to.
    self.selection.start = self.selection.end = NULL;
    if (quantities->count) {
        if (!open_group(&self, CS_NAMED_FIELDS, &quantities->channels, error)) {
            if (!settings->fields.count)
                cs_error_prefix(error, "without --fields, the fields are looked for in --datadir");
            return false;
        }
        struct cs_field_series *named = &fields->groups[CS_NAMED_FIELDS];
        if (!cs_world_agree(
                self.world,
                cs_gridded_series_check(&named->series, named->partners[timeline->steps.samples[0]], error),
                error))
            return false;
        cs_quantities_name_columns(quantities, named->series.dataset);
    }
    return open_known(&self, error) && check_use(&self, settings, error);
}

void cs_fields_close(cs_fields *fields) {
    for (struct cs_field_series *own = fields->groups; own < fields->groups + CS_FIELD_GROUPS; own++) {
        cs_dataset_close(own->series.dataset);
        free(own->partners);
        free(own->values);
    }
}

bool cs_fields_have_components(const cs_fields *fields, cs_field_group group) {
    return cs_fields_have(fields, group) && fields->groups[group].series.dataset->channels.count > 1;
}

bool cs_fields_read(cs_fields *fields, cs_field_group group, int64_t step, cs_planes *planes,
                    cs_error *error) {
    struct cs_field_series *own = &fields->groups[group];
    const int64_t sample = own->partners ? own->partners[fields->timeline->steps.samples[step]] : 0;
    *planes = (cs_planes){0};
    if (!cs_fields_have(fields, group) || sample < 0)
        return true;
    if (!cs_gridded_series_read(&own->series, sample,
                                (cs_request){.fields = own->values, .summed_seconds = planes->summed_seconds},
                                error))
        return false;
    planes->first = own->values;
    planes->second = cs_fields_have_components(fields, group) ? own->values + fields->pixels : NULL;
    return true;
}
