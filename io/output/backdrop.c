#include "io/output/backdrop.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/archive/assembly.h"

#include <stdlib.h>
#include <string.h>

enum { TMQ = 0 };

char *cs_field_label(const char *name, const char *units) {
    static const char *const TITLES[][2] = {
        {"TMQ", "Water vapour"}, {"IVT", "Vapour transport"}, {"PSL", "Sea-level pressure"}};
    const cs_quantity *quantity = cs_meaning_of(name).quantity;
    for (int i = 0; quantity && i < CS_COUNT(TITLES); i++)
        if (strcmp(quantity->name, TITLES[i][0]) == 0)
            name = TITLES[i][1];
    units = strcmp(units, "kg/m2") == 0 ? "kg/m²" : units;
    return units[0] ? cs_format("%s (%s)", name, units) : cs_copy_text(name);
}

static bool read_channel(cs_backdrop *backdrop, cs_dataset *dataset, int64_t sample, int channel,
                         cs_error *error) {
    const cs_data_file *file = cs_dataset_file_of(dataset, sample);
    size_t pixels = (size_t)file->height * file->width;
    backdrop->values = cs_alloc(dataset->channels.count * pixels, sizeof(float));
    backdrop->label = cs_field_label(dataset->channels.names[channel], dataset->units[channel]);
    if (!cs_dataset_read(dataset, sample, &(cs_request){.fields = backdrop->values}, error))
        return false;
    memmove(backdrop->values, backdrop->values + channel * pixels, pixels * sizeof(float));
    return true;
}

bool cs_backdrop_read(cs_backdrop *backdrop, cs_dataset *dataset, int64_t sample, cs_error *error) {
    *backdrop = (cs_backdrop){0};
    for (int channel = 0; channel < dataset->channels.count; channel++)
        if (cs_cam5_index(dataset->channels.names[channel]) == TMQ)
            return read_channel(backdrop, dataset, sample, channel, error);

    cs_channels vapour;
    cs_channels_from_indices(&vapour, (int[]){TMQ}, 1);
    cs_dataset_options options = {.channels = &vapour, .classes = dataset->options.classes};
    char *path = cs_dataset_path(dataset, dataset->samples[sample].file);
    const cs_selection alone = {1, (const char *[]){path},
                                .reading = dataset->joined->archive.selection.reading};
    cs_dataset *file = cs_dataset_open(&alone, &options, NULL, &(cs_error){0});
    const int step = dataset->joined->join.leads[sample].step;
    bool ok = true;
    if (file && file->count > step)
        ok = read_channel(backdrop, file, step, 0, error);
    else if (dataset->channels.count)
        ok = read_channel(backdrop, dataset, sample, 0, error);
    cs_dataset_close(file);
    free(path);
    return ok;
}

void cs_backdrop_free(cs_backdrop *backdrop) {
    free(backdrop->values);
    free(backdrop->label);
    *backdrop = (cs_backdrop){0};
}
