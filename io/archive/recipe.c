#include "io/archive/recipe.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

// What a file of each kind says of a field, in numbers that MPI can add.
typedef struct {
    int16_t mismatch; // from 1; 0 if it is absent
    int16_t grid_relative, lacks_level;
} finding;

typedef struct {
    const cs_data_archive *archive;
    cs_recipe *recipe;
    cs_channels candidates;       // the channels, and all that they might need
    finding *findings;            // (kinds, candidates)
    int origins[CS_MAX_CHANNELS]; // the candidate of each field
} planning;

static const char *const TRANSPORTS[] = {"IVTX", "IVTY"}, *const WINDS[] = {"U" CS_ALL_LEVELS,
                                                                            "V" CS_ALL_LEVELS};
static const char HUMIDITY[] = "Q" CS_ALL_LEVELS, LOG_PRESSURE[] = "lnsp";

// A column has no level, like a plain `u`, so only its own name finds it.
static int find_field(const cs_channels *fields, const char *name) {
    const cs_meaning wanted = cs_meaning_of(name);
    for (int k = 0; k < fields->count; k++) {
        const cs_meaning own = cs_meaning_of(fields->names[k]);
        if (strcmp(fields->names[k], name) == 0 ||
            (cs_same_meaning(&own, &wanted) && !cs_channel_is_column(name) &&
             !cs_channel_is_column(fields->names[k])))
            return k;
    }
    return -1;
}

static void add_candidate(cs_channels *candidates, const char *name) {
    if (find_field(candidates, name) < 0 && candidates->count < CS_MAX_CHANNELS)
        snprintf(candidates->names[candidates->count++], CS_CHANNEL_NAME_SIZE, "%s", name);
}

// Only a channel that goes by the quantity's own name is derived: `tcwv` is that variable or none.
static int find_derivable(const cs_channels *fields, const char *name) {
    for (int k = 0; k < fields->count; k++)
        if (strcasecmp(fields->names[k], name) == 0)
            return k;
    return -1;
}

static void list_candidates(planning *self, const cs_channels *channels) {
    cs_channels *candidates = &self->candidates;
    *candidates = *channels;
    for (int k = 0; k < channels->count; k++) {
        char other[CS_CHANNEL_NAME_SIZE];
        if (cs_other_component(channels->names[k], other))
            add_candidate(candidates, other);
    }
    const bool transports = find_derivable(channels, "IVT") >= 0 ||
                            find_derivable(channels, TRANSPORTS[0]) >= 0 ||
                            find_derivable(channels, TRANSPORTS[1]) >= 0;
    for (int i = 0; transports && i < 2; i++) {
        add_candidate(candidates, TRANSPORTS[i]);
        add_candidate(candidates, WINDS[i]);
    }
    if (transports || find_derivable(channels, "TMQ") >= 0) {
        add_candidate(candidates, HUMIDITY);
        add_candidate(candidates, "PS");
        add_candidate(candidates, LOG_PRESSURE);
    }
}

static bool probe(planning *self, cs_error *error) {
    const cs_data_archive *archive = self->archive;
    const int count = self->candidates.count;
    self->findings = cs_alloc((size_t)archive->kind_count * count + 1, sizeof *self->findings);
    bool ok = true;
    for (int kind = archive->rank; ok && count && kind < archive->kind_count; kind += archive->ranks) {
        cs_source *source = cs_data_archive_source(
            archive, archive->index.files[archive->examples[kind]].name, &self->candidates, CS_PROBE, error);
        ok = source != NULL;
        for (int k = 0; ok && k < count; k++) {
            const cs_source_channel *channel = &source->channels[k];
            self->findings[(int64_t)kind * count + k] =
                (finding){(int16_t)(channel->absent ? 0 : channel->mismatch + 1), channel->grid_relative,
                          channel->lacks_level};
        }
        cs_source_close(source);
        cs_region_tick(archive->observer);
    }
    if (archive->ranks > 1)
        cs_allreduce(self->findings,
                     (size_t)archive->kind_count * count * (sizeof(finding) / sizeof(int16_t)), MPI_INT16_T,
                     MPI_SUM, archive->comm);
    return cs_data_archive_agree(archive, ok, error);
}

// Over all the kinds.
static finding finding_of(const planning *self, int candidate) {
    finding any = {0};
    for (int kind = 0; candidate >= 0 && kind < self->archive->kind_count; kind++) {
        const finding *own = &self->findings[(int64_t)kind * self->candidates.count + candidate];
        any.mismatch = CS_MAX(any.mismatch, own->mismatch);
        any.grid_relative |= own->grid_relative;
    }
    return any;
}

static bool is_stored(const planning *self, const char *name) {
    return finding_of(self, find_field(&self->candidates, name)).mismatch > 0;
}

// Returns its index among the fields. There is room, since it is a candidate.
static int need(planning *self, const char *name) {
    cs_recipe *recipe = self->recipe;
    int field = find_field(&recipe->fields, name);
    if (field >= 0)
        return field;
    field = recipe->fields.count++;
    self->origins[field] = find_field(&self->candidates, name);
    memcpy(recipe->fields.names[field], self->candidates.names[self->origins[field]], CS_CHANNEL_NAME_SIZE);
    recipe->derivations[field] = is_stored(self, name) ? CS_STORED : CS_NOT_FOUND;
    return field;
}

static void integrate(planning *self, int field) {
    cs_integration *integration = &self->recipe->integration;
    self->recipe->derivations[field] = CS_INTEGRATED;
    integration->humidity = need(self, HUMIDITY);
    if (is_stored(self, "PS"))
        integration->surface_pressure = need(self, "PS");
    else if (is_stored(self, LOG_PRESSURE))
        integration->log_pressure = need(self, LOG_PRESSURE);
}

static bool has_transport(const planning *self, int component) {
    return is_stored(self, TRANSPORTS[component]) ||
           (is_stored(self, HUMIDITY) && is_stored(self, WINDS[component]) &&
            find_field(&self->candidates, TRANSPORTS[component]) >= 0);
}

static void need_transport(planning *self, int component) {
    cs_integration *integration = &self->recipe->integration;
    const int field = integration->transport[component] = need(self, TRANSPORTS[component]);
    if (self->recipe->derivations[field] != CS_NOT_FOUND)
        return;
    integrate(self, field);
    integration->winds[component] = need(self, WINDS[component]);
}

// Not where the user has named its variable.
static bool may_derive(const planning *self, int field) {
    return field >= 0 && self->recipe->derivations[field] == CS_NOT_FOUND &&
           !cs_assigned_variable(&self->archive->selection.reading.assignments,
                                 self->recipe->fields.names[field]);
}

static void plan_derivations(planning *self) {
    cs_recipe *recipe = self->recipe;
    const int vapour = find_derivable(&recipe->fields, "TMQ"),
              length = find_derivable(&recipe->fields, "IVT");
    if (may_derive(self, vapour) && is_stored(self, HUMIDITY))
        integrate(self, recipe->integration.vapour = vapour);
    if (may_derive(self, length) && has_transport(self, 0) && has_transport(self, 1))
        recipe->derivations[recipe->integration.length = length] = CS_AS_LENGTH;
    for (int i = 0; i < 2; i++)
        if (recipe->integration.length >= 0 ||
            (may_derive(self, find_derivable(&recipe->fields, TRANSPORTS[i])) && has_transport(self, i)))
            need_transport(self, i);
}

static bool plan_turning(planning *self, int field, cs_error *error) {
    cs_recipe *recipe = self->recipe;
    const cs_integration *integration = &recipe->integration;
    const int component = field == integration->transport[1];
    const bool integrated = recipe->derivations[field] == CS_INTEGRATED && field != integration->vapour;
    char other[CS_CHANNEL_NAME_SIZE];
    if (!finding_of(self, self->origins[integrated ? integration->winds[component] : field]).grid_relative ||
        !cs_other_component(recipe->fields.names[field], other))
        return true;
    if (integrated ? !has_transport(self, !component) : !is_stored(self, other))
        return cs_fail(
            error,
            "%s: %s runs along the grid, so turning it to east and north needs the other component "
            "too; add the files with %s",
            self->archive->folder, recipe->fields.names[field], other);
    if (integrated)
        need_transport(self, !component);
    recipe->other_components[field] = need(self, other);
    return true;
}

// One file says why, and what it has instead.
static bool fail_absent(const planning *self, int channel, cs_error *error) {
    const cs_data_archive *archive = self->archive;
    int telling = 0;
    for (int kind = archive->kind_count - 1; kind >= 0; kind--)
        telling =
            self->findings[(int64_t)kind * self->candidates.count + channel].lacks_level ? kind : telling;
    cs_channels one = {.count = 1};
    memcpy(one.names[0], self->candidates.names[channel], CS_CHANNEL_NAME_SIZE);
    cs_error_set(error, CS_EXIT_FAILED, "it has changed during this run");
    cs_source_close(cs_data_archive_source(archive, archive->index.files[archive->examples[telling]].name,
                                           &one, CS_PLAIN, error));
    if (archive->kind_count > 1)
        cs_error_prefix(error, "no input has the channel %s", one.names[0]);
    return false;
}

static bool plan(planning *self, bool optional, cs_error *error) {
    cs_recipe *recipe = self->recipe;
    for (int k = 0; k < CS_MAX_CHANNELS; k++)
        recipe->other_components[self->origins[k] = k] = -1;
    for (int k = 0; k < recipe->channel_count; k++)
        recipe->derivations[k] = cs_channel_from_grid(recipe->fields.names[k]) ? CS_FROM_GRID
                                 : finding_of(self, k).mismatch                ? CS_STORED
                                                                               : CS_NOT_FOUND;
    plan_derivations(self);
    for (int k = 0; k < recipe->channel_count; k++) {
        if (recipe->derivations[k] == CS_NOT_FOUND && !optional)
            return fail_absent(self, k, error);
        if (!plan_turning(self, k, error))
            return false;
        recipe->derives |= recipe->derivations[k] > CS_STORED || recipe->other_components[k] >= 0;
    }
    const int fields = recipe->fields.count;
    recipe->mismatches = cs_alloc((size_t)self->archive->kind_count * fields + 1, sizeof(int16_t));
    for (int64_t kind = 0; kind < self->archive->kind_count; kind++)
        for (int k = 0; k < fields; k++)
            recipe->mismatches[kind * fields + k] =
                (int16_t)(recipe->derivations[k] == CS_STORED
                              ? self->findings[kind * self->candidates.count + self->origins[k]].mismatch - 1
                              : CS_NOT_HELD);
    return true;
}

bool cs_recipe_make(cs_recipe *recipe, const cs_data_archive *archive, const cs_channels *channels,
                    bool optional, cs_error *error) {
    *recipe =
        (cs_recipe){*channels, channels->count, .integration = {-1, {-1, -1}, -1, -1, {-1, -1}, -1, -1}};
    planning self = {archive, .recipe = recipe};
    list_candidates(&self, channels);
    const bool ok =
        probe(&self, error) && cs_data_archive_agree(archive, plan(&self, optional, error), error);
    free(self.findings);
    return ok;
}
