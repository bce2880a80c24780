#include "io/archive/families.h"

#include "io/archive/timetable.h"

#include <stdlib.h>
#include <string.h>

bool cs_channels_overlap(const cs_channels *a, const cs_channels *b) {
    for (int k = 0; k < a->count; k++)
        if ((strcmp(a->names[k], "PS") != 0 || a->count + b->count == 2) &&
            cs_channels_find(b, a->names[k]) >= 0)
            return true;
    return false;
}

static bool completes(const cs_data_archive *archive, const cs_timetable *first, int kind) {
    const cs_index *index = &archive->index;
    for (int64_t file = 0; file < index->file_count; file++)
        if (archive->kind_of[file] == kind &&
            ((first->count && cs_file_is_static(index, file)) ||
             cs_timetable_meets(first, cs_steps_of(index, file), index->files[file].steps)))
            return true;
    return false;
}

static cs_timetable timetable_of_kind(const cs_data_archive *archive, int kind) {
    const cs_index *index = &archive->index;
    bool *chosen = cs_alloc((size_t)index->file_count, sizeof *chosen);
    for (int64_t file = 0; file < index->file_count; file++)
        chosen[file] = archive->kind_of[file] == kind;
    const cs_timetable table = cs_timetable_of(index->files, index->file_count, index->samples, chosen);
    free(chosen);
    return table;
}

// Goes round from the first kind that varies in time.
static bool gather(const cs_data_archive *archive, cs_channels *channels, int *families, cs_error *error) {
    int start = 0;
    while (start < archive->kind_count && cs_file_is_static(&archive->index, archive->examples[start]))
        start++;
    cs_timetable first = {0};
    bool ok = true;
    for (int i = 0; ok && i < archive->kind_count; i++) {
        const int kind = (start + i) % archive->kind_count;
        if (channels->count && !completes(archive, &first, kind))
            continue;
        cs_source *source = cs_data_archive_source(
            archive, archive->index.files[archive->examples[kind]].name, NULL, CS_OFFER, error);
        ok = source != NULL;
        if (ok && !channels->count && archive->kind_count > 1) {
            free((void *)first.steps);
            first = timetable_of_kind(archive, kind);
        }
        const bool is_new = ok && !cs_channels_overlap(source->offered, channels);
        const cs_channels earlier = *channels;
        for (int k = 0; is_new && k < source->offered->count && channels->count < CS_MAX_CHANNELS; k++)
            if (cs_channels_find(&earlier, source->offered->names[k]) < 0)
                memcpy(channels->names[channels->count++], source->offered->names[k], CS_CHANNEL_NAME_SIZE);
        *families += is_new;
        cs_source_close(source);
    }
    free((void *)first.steps);
    return ok;
}

bool cs_offered_channels(const cs_data_archive *archive, cs_channels *channels, int *families,
                         cs_error *error) {
    *channels = (cs_channels){0};
    *families = 0;
    if (!cs_data_archive_agree(archive, archive->rank > 0 || gather(archive, channels, families, error),
                               error))
        return false;
    if (archive->ranks > 1) {
        cs_broadcast(channels, sizeof *channels, 0, archive->comm);
        cs_broadcast(families, sizeof *families, 0, archive->comm);
    }
    return true;
}
