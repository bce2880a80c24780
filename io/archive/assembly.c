#include "io/archive/assembly.h"

#include "io/archive/integrals.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const cs_joined_data *data;
    const cs_recipe *recipe;
    int64_t sample;
    cs_request *request;
    cs_sample_band band;
    cs_piece pieces[CS_MAX_CHANNELS];
    const cs_source *sources[CS_MAX_CHANNELS]; // of the fields that are stored, and the lead's for the grid's
    float *planes[CS_MAX_CHANNELS];            // of all but the columns
    bool scaled[CS_MAX_CHANNELS];              // as it was read
} assembly;

bool cs_joined_is_plain(const cs_joined_data *data) {
    return !data->join.pieces && !data->recipe.derives && !data->grid;
}

bool cs_joined_has(const cs_joined_data *data, int64_t sample, int field) {
    const cs_integration *integration = &data->recipe.integration;
    switch (data->recipe.derivations[field]) {
    case CS_STORED:
        return cs_joined_piece(data, sample, field).file >= 0;
    case CS_INTEGRATED:
        return cs_joined_has(data, sample, integration->humidity) &&
               (field == integration->vapour ||
                cs_joined_has(data, sample, integration->winds[field == integration->transport[1]]));
    case CS_AS_LENGTH:
        return cs_joined_has(data, sample, integration->transport[0]) &&
               cs_joined_has(data, sample, integration->transport[1]);
    default:
        return data->recipe.derivations[field] == CS_FROM_GRID;
    }
}

static bool check_channel(const assembly *self, int field, cs_error *error) {
    const cs_source_channel *own = &self->sources[field]->channels[field];
    const char *path = self->sources[field]->store.path;
    const char *usual = field < self->recipe->channel_count ? self->data->description.channels[field].units
                                                            : cs_units_of(own->name);
    if (own->absent)
        return cs_fail(error,
                       "%s: it lacks %s, although the index says otherwise; run climseg-data stats again",
                       path, cs_part_name(self->recipe, field));
    return !own->units[0] || !usual[0] || strcmp(own->units, usual) == 0 ||
           cs_fail(error, "%s: %s is in %s here, but %s %s; convert it, or leave the file out", path,
                   own->origin, own->units,
                   field < self->recipe->channel_count ? "the first sample has it in" : "is needed in",
                   usual);
}

static bool open_pieces(assembly *self, cs_error *error) {
    for (int k = 0; k < self->recipe->fields.count; k++) {
        self->pieces[k] = self->recipe->derivations[k] == CS_FROM_GRID
                              ? self->data->join.leads[self->sample]
                              : cs_joined_piece(self->data, self->sample, k);
        if (self->pieces[k].file >= 0 &&
            !((self->sources[k] = cs_open_files_acquire(self->data->files, self->pieces[k].file, error)) &&
              check_channel(self, k, error)))
            return false;
    }
    return true;
}

// Normalising while reading saves a pass, but then the physical values are gone.
static bool may_scale_at_once(const assembly *self, const cs_source *source) {
    return !self->recipe->derives && !source->mesh && cs_band_fits(&self->band, source);
}

// Fields of one step of one file are read together, as they may share tiles.
static bool read_stored(assembly *self, cs_error *error) {
    bool done[CS_MAX_CHANNELS] = {0};
    for (int first = 0; first < self->recipe->fields.count; first++) {
        const cs_source *source = self->sources[first];
        if (done[first] || !source || !self->planes[first])
            continue;
        const bool scales = may_scale_at_once(self, source);
        cs_wanted_field wanted[CS_MAX_CHANNELS];
        int count = 0;
        for (int k = first; k < self->recipe->fields.count; k++) {
            if (self->sources[k] != source || self->pieces[k].step != self->pieces[first].step ||
                !self->planes[k])
                continue;
            wanted[count++] = (cs_wanted_field){
                k, 0, self->planes[k], cs_scaling_of(scales ? self->request->normalization : NULL, k),
                scales ? self->recipe->channel_count : 0};
            done[k] = true;
            self->scaled[k] = scales;
        }
        if (!cs_band_read_fields(&self->band, source, self->pieces[first].step, wanted, count,
                                 scales ? &self->request->missing : NULL, error))
            return false;
    }
    return true;
}

static cs_column column_of(const assembly *self, int field) {
    return field < 0 ? (cs_column){0} : (cs_column){self->sources[field], self->pieces[field].step, field};
}

// NULL if the sample lacks it.
static float *plane_of(const assembly *self, int field) {
    return field >= 0 && cs_joined_has(self->data, self->sample, field) ? self->planes[field] : NULL;
}

static bool integrate(assembly *self, cs_error *error) {
    const cs_integration *plan = &self->recipe->integration;
    const cs_column columns[] = {column_of(self, plan->humidity), column_of(self, plan->winds[0]),
                                 column_of(self, plan->winds[1])};
    if (!columns[0].source)
        return true;
    float *logarithms = plane_of(self, plan->log_pressure), *surface = plane_of(self, plan->surface_pressure);
    if (logarithms)
        surface = cs_resize(NULL, (size_t)cs_band_pixels(&self->band), sizeof *surface);
    for (int64_t i = 0; logarithms && i < cs_band_pixels(&self->band); i++)
        surface[i] = expf(logarithms[i]);
    float *const results[] = {plane_of(self, plan->vapour),
                              columns[1].source ? plane_of(self, plan->transport[0]) : NULL,
                              columns[2].source ? plane_of(self, plan->transport[1]) : NULL};
    const bool ok = cs_integrate_columns(&self->band, columns, surface, results, error);
    if (logarithms)
        free(surface);
    return ok;
}

static void measure_transport(const assembly *self) {
    const cs_integration *plan = &self->recipe->integration;
    float *length = plane_of(self, plan->length);
    for (int64_t i = 0; length && i < cs_band_pixels(&self->band); i++) {
        const float east = self->planes[plan->transport[0]][i], north = self->planes[plan->transport[1]][i];
        length[i] = sqrtf(east * east + north * north);
    }
}

// The stored field whose mesh a component runs along; -1 if it is eastward or northward already.
static int field_along_mesh(const assembly *self, int k) {
    const cs_integration *plan = &self->recipe->integration;
    if (self->recipe->other_components[k] < 0)
        return -1;
    const int stored = self->recipe->derivations[k] == CS_STORED ? k : plan->winds[k == plan->transport[1]];
    return self->sources[stored] && self->sources[stored]->channels[stored].grid_relative ? stored : -1;
}

// Each component needs the other as it was, so all are turned before any is replaced.
static bool turn_winds(assembly *self, cs_error *error) {
    const int64_t pixels = cs_band_pixels(&self->band);
    float *turned[CS_MAX_CHANNELS] = {0}, *north = NULL;
    bool ok = true;
    for (int k = 0; ok && k < self->recipe->channel_count; k++) {
        const int stored = field_along_mesh(self, k);
        if (stored < 0)
            continue;
        float *east = turned[k] = cs_resize(NULL, (size_t)pixels, sizeof(float));
        north = cs_resize(north, (size_t)pixels, sizeof(float));
        ok = cs_band_read_directions(&self->band, self->sources[stored], self->pieces[stored].step, east,
                                     north, error);
        const float sign = cs_channel_flips_sign(self->recipe->fields.names[k]) ? 1 : -1;
        const float *own = self->planes[k], *other = self->planes[self->recipe->other_components[k]];
        for (int64_t i = 0; ok && i < pixels; i++)
            turned[k][i] = east[i] * own[i] + sign * north[i] * other[i];
    }
    for (int k = 0; k < self->recipe->channel_count; k++) {
        if (ok && turned[k])
            memcpy(self->planes[k], turned[k], (size_t)pixels * sizeof(float));
        free(turned[k]);
    }
    free(north);
    return ok;
}

static void finish_channels(const assembly *self) {
    cs_request *request = self->request;
    for (int k = 0; k < self->recipe->channel_count; k++) {
        if (request->summed_seconds)
            request->summed_seconds[k] =
                self->sources[k] ? cs_source_summed_seconds(self->sources[k], k, self->pieces[k].step) : 0;
        if (self->scaled[k])
            continue;
        cs_decoded met = CS_NOTHING_DECODED;
        cs_decode(self->planes[k], (int)cs_band_pixels(&self->band), &CS_PLAIN_ENCODING,
                  cs_scaling_of(request->normalization, k), 0, self->planes[k], &met);
        const int64_t uncovered = CS_MIN(met.missing, self->band.uncovered);
        request->uncovered += uncovered;
        request->missing += plane_of(self, k) ? met.missing - uncovered : 0;
    }
}

static bool read_fields(assembly *self, cs_error *error) {
    const cs_recipe *recipe = self->recipe;
    const int64_t pixels = cs_band_pixels(&self->band);
    for (int k = 0; k < recipe->fields.count; k++) {
        self->planes[k] = k < recipe->channel_count ? self->request->fields + k * pixels
                          : cs_channel_is_column(recipe->fields.names[k])
                              ? NULL
                              : cs_alloc_buffer((size_t)pixels * sizeof(float));
        for (int64_t i = 0, end = self->planes[k] && !plane_of(self, k) ? pixels : 0; i < end; i++)
            self->planes[k][i] = NAN;
    }
    bool ok = open_pieces(self, error) && read_stored(self, error) && integrate(self, error);
    if (ok)
        measure_transport(self);
    ok = ok && turn_winds(self, error);
    if (ok)
        finish_channels(self);
    for (int k = 0; k < recipe->fields.count; k++) {
        cs_open_files_release(self->data->files, self->sources[k], !ok);
        if (k >= recipe->channel_count)
            free(self->planes[k]);
    }
    return ok;
}

static bool read_labels(assembly *self, int classes, cs_error *error) {
    cs_piece piece = cs_joined_piece(self->data, self->sample, self->recipe->fields.count);
    piece = piece.file < 0 ? self->data->join.leads[self->sample] : piece; // which then says that it has none
    const cs_source *source = cs_open_files_acquire(self->data->files, piece.file, error);
    const bool ok = source && cs_band_read_labels(&self->band, source, piece.step, self->request->label_set,
                                                  classes, self->request->labels, error);
    cs_open_files_release(self->data->files, source, !ok);
    return ok;
}

static bool assemble(const cs_joined_data *data, int64_t sample, const cs_source *lead, int classes,
                     cs_request *request, cs_error *error) {
    const cs_grid *grid = data->grid ? data->grid : &lead->grid;
    assembly self = {data, &data->recipe, sample, request,
                     .band = {grid, request->rows ? request->first_row : 0,
                              request->rows ? request->rows : grid->height,
                              .allow_absurd = request->allow_absurd}};
    if (self.band.first_row < 0 || self.band.rows < 0 || self.band.rows > grid->height - self.band.first_row)
        return cs_fail(error, "%s: it has %d rows, and not the %d from row %d on; use files of one size",
                       lead->store.path, grid->height, self.band.rows, self.band.first_row);
    const bool ok = (!request->fields || read_fields(&self, error)) &&
                    (!request->labels || read_labels(&self, classes, error));
    request->bytes += self.band.bytes;
    return ok;
}

bool cs_joined_read(const cs_joined_data *data, int64_t sample, int classes, cs_request *request,
                    cs_error *error) {
    const cs_piece piece = data->join.leads[sample];
    const cs_source *lead = cs_open_files_acquire(data->files, piece.file, error);
    const bool ok =
        lead && (cs_joined_is_plain(data) ? cs_source_read(lead, piece.step, classes, request, error)
                                          : assemble(data, sample, lead, classes, request, error));
    cs_open_files_release(data->files, lead, !ok);
    return ok;
}
