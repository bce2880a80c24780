#include "io/archive/description.h"

#include "io/archive/integrals.h"

#include <stdlib.h>
#include <string.h>

static void describe_lead(cs_joined_data *data, const cs_source *lead) {
    cs_source *whole = &data->description;
    *whole =
        (cs_source){.layout = lead->layout,
                    .grid = cs_grid_copy(&lead->grid),
                    .channel_count = data->recipe.channel_count,
                    .channels = cs_alloc((size_t)data->recipe.channel_count + 1, sizeof *whole->channels),
                    .matches = cs_copy_text(""),
                    .inventory = cs_copy_text(lead->inventory),
                    .stored_channels = lead->stored_channels,
                    .store.path = cs_copy_text(lead->store.path)};
    memcpy(whole->dimensions, lead->dimensions, sizeof whole->dimensions);
    for (int k = 0; k < whole->channel_count; k++) {
        cs_source_channel *channel = &whole->channels[k];
        *channel = (cs_source_channel){.position = -1};
        memcpy(channel->name, data->recipe.fields.names[k], CS_CHANNEL_NAME_SIZE);
        memcpy(channel->origin, channel->name, CS_CHANNEL_NAME_SIZE);
        snprintf(channel->units, sizeof channel->units, "%s", cs_units_of(channel->name));
        channel->plausible = cs_plausible_values(channel->name, channel->units, true);
    }
}

static void add_new_lines(char **text, const char *lines) {
    for (size_t length; *lines; lines += length) {
        length = strcspn(lines, "\n") + 1;
        const char *found = memmem(*text, strlen(*text), lines, length);
        if (!found || (found > *text && found[-1] != '\n'))
            cs_append(text, "%.*s", (int)length, lines);
    }
}

static void describe_field(cs_joined_data *data, const cs_source *source, int field) {
    cs_source *whole = &data->description;
    const cs_source_channel *own = &source->channels[field];
    if (field < whole->channel_count) {
        whole->channels[field] = *own;
        whole->channels[field].plane = (cs_plane){0};
        whole->channels[field].summed_seconds = own->summed_seconds ? cs_alloc(1, sizeof(double)) : NULL;
    }
    if (!cs_grid_equal(&source->grid, &whole->grid))
        cs_append(&whole->matches, "%s is regridded from %d x %d\n", own->origin, source->grid.height,
                  source->grid.width);
    if (own->grid_relative && (data->recipe.other_components[field] >= 0 || own->levels))
        cs_append(&whole->matches, "%s is turned from the grid's directions to east and north\n",
                  own->origin);
}

static bool describe_integrals(cs_joined_data *data, const cs_source *const *sources, cs_error *error) {
    const cs_integration *plan = &data->recipe.integration;
    char **matches = &data->description.matches;
    if (plan->length >= 0)
        cs_append(matches, "IVT = the length of (IVTX, IVTY)\n");
    const int fields[] = {plan->humidity, plan->winds[0], plan->winds[1]},
              results[] = {plan->vapour, plan->transport[0], plan->transport[1]};
    cs_column columns[3];
    for (int k = 0; k < 3; k++)
        columns[k] = (cs_column){fields[k] < 0 ? NULL : sources[fields[k]], 0, fields[k]};
    if (!columns[0].source)
        return true;
    const cs_source_channel *humidity = &columns[0].source->channels[plan->humidity];
    const bool knows_ground = plan->surface_pressure >= 0 || plan->log_pressure >= 0;
    double top = INFINITY, bottom = 0;
    for (int i = 0; i < humidity->levels->count; i++) {
        const double hectopascals =
            humidity->levels->levels[i].pascals / 100 + 1000 * humidity->levels->levels[i].share;
        top = fmin(top, hectopascals);
        bottom = fmax(bottom, hectopascals);
    }
    for (int k = 0; k < 3; k++)
        if (results[k] >= 0 && columns[k].source)
            cs_append(matches, "%s = the integral of %s%s%s over %d %s levels, from %.4g to %.4g hPa%s\n",
                      data->recipe.fields.names[results[k]], humidity->origin, k ? " x " : "",
                      k ? columns[k].source->channels[fields[k]].origin : "", humidity->levels->count,
                      humidity->levels->follows_ground ? "hybrid" : "pressure", top, bottom,
                      knows_ground ? ", above the ground"
                                   : "; without PS, also below the ground where it has values");
    return cs_check_columns(columns, knows_ground, error);
}

static bool describe_labels(cs_joined_data *data, cs_error *error) {
    cs_piece piece = {-1, 0};
    for (int64_t sample = 0; sample < data->join.index.count && piece.file < 0; sample++)
        piece = cs_joined_piece(data, sample, data->recipe.fields.count);
    const cs_source *source = piece.file < 0 ? NULL : cs_open_files_acquire(data->files, piece.file, error);
    if (source) {
        data->description.label_sets = source->label_sets;
        data->description.label_origin = source->label_origin ? cs_copy_text(source->label_origin) : NULL;
    }
    cs_open_files_release(data->files, source, false);
    return source || piece.file < 0;
}

bool cs_joined_describe(cs_joined_data *data, cs_error *error) {
    const cs_source *lead = cs_open_files_acquire(data->files, data->join.leads[0].file, error),
                    *sources[CS_MAX_CHANNELS] = {0};
    if (!lead)
        return false;
    describe_lead(data, lead);
    add_new_lines(&data->description.matches, lead->matches);
    bool ok = true;
    for (int k = 0; ok && k < data->recipe.fields.count; k++) {
        const cs_piece piece = cs_joined_piece(data, 0, k);
        ok = piece.file < 0 || (sources[k] = cs_open_files_acquire(data->files, piece.file, error));
        if (!sources[k] || sources[k]->channels[k].absent) {
            cs_open_files_release(data->files, sources[k], false);
            sources[k] = NULL;
            continue;
        }
        add_new_lines(&data->description.matches, sources[k]->matches);
        describe_field(data, sources[k], k);
    }
    ok = ok && describe_integrals(data, sources, error) && describe_labels(data, error);
    for (int k = 0; k < data->recipe.fields.count; k++)
        cs_open_files_release(data->files, sources[k], false);
    cs_open_files_release(data->files, lead, false);
    return ok;
}

void cs_joined_forget_description(cs_joined_data *data) {
    cs_source *whole = &data->description;
    for (int k = 0; k < whole->channel_count; k++)
        free(whole->channels[k].summed_seconds);
    cs_grid_free(&whole->grid);
    free(whole->channels);
    free(whole->matches);
    free(whole->inventory);
    free(whole->label_origin);
    free(whole->store.path);
    *whole = (cs_source){0};
}
