#include "data-tools/omissions.h"

#include "core/base/text_stream.h"
#include "core/net/objective.h"
#include "io/archive/assembly.h"
#include "io/archive/mask_name.h"
#include "io/file/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void warn_of_masks_beside(const cs_dataset *dataset) {
    char *path = cs_dataset_path(dataset, 0), *stem = cs_mask_stem(path),
         *mask = cs_format("%s" CS_MASK_SUFFIX, stem);
    if (!cs_is_mask_name(path) && cs_is_file(mask))
        cs_warn("left out: the masks among the fields, such as %s; to take them as labels, move them to a "
                "folder of "
                "their own and name that too",
                mask);
    free(mask);
    free(stem);
    free(path);
}

// Of the files first..end-1.
static void warn_of_unused_steps(const cs_data_archive *archive, const bool *used, int64_t first_file,
                                 int64_t end_file, const char *folder) {
    const cs_index *index = &archive->index;
    const int64_t start = index->files[first_file].first_sample,
                  end = end_file < index->file_count ? index->files[end_file].first_sample : index->count;
    cs_dates dates = {.selection = &archive->selection};
    const cs_sample *first = NULL;
    int64_t unused = 0;
    for (int64_t i = start; i < end; i++) {
        bool chosen = true;
        if (!used[i] && (!cs_dates_hold(&dates, index->samples[i].time, &chosen, &(cs_error){0}) || chosen) &&
            unused++ == 0)
            first = &index->samples[i];
    }
    if (!first)
        return;
    char *name = cs_copy_text(cs_path_name(index->files[first->file].name)), time[CS_TIME_TEXT];
    if (index->files[first->file].steps > 1)
        cs_append(&name, "[%d]", first->step);
    cs_time_text(first->time, time);
    cs_warn("left out: %lld of the %lld time steps in %s, which match no sample or hold neither labels nor "
            "one of "
            "--channels; the first is %s (%s)",
            (long long)unused, (long long)(end - start), folder, name, time[0] ? time : "without a time");
    free(name);
}

static bool *find_used_steps(const cs_joined_data *data) {
    const cs_index *index = &data->archive.index;
    bool *used = cs_alloc((size_t)index->count, sizeof *used);
    for (int64_t sample = 0; sample < data->join.index.count; sample++) {
        for (int part = 0; part < data->join.parts; part++) {
            const cs_piece piece = cs_joined_piece(data, sample, part);
            if (piece.file >= 0)
                used[index->files[piece.file].first_sample + piece.step] = true;
        }
    }
    return used;
}

// The length of a name's folder. A tree counts as one.
static int length_of_folder(const cs_data_archive *archive, int64_t file) {
    const char *name = archive->index.files[file].name;
    return archive->selection.recursive ? 0 : (int)CS_MAX(cs_path_name(name) - name - 1, 0);
}

void cs_warn_of_unused_inputs(const cs_dataset *dataset, bool has_labels) {
    const cs_data_archive *archive = &dataset->joined->archive;
    const cs_data_file *files = archive->index.files;
    bool *used = find_used_steps(dataset->joined);
    for (int64_t first = 0, end = 0; first < archive->index.file_count; first = end) {
        const int length = length_of_folder(archive, first);
        while (end < archive->index.file_count && length_of_folder(archive, end) == length &&
               strncmp(files[first].name, files[end].name, (size_t)length) == 0)
            end++;
        char *inner = cs_format("%.*s", length, files[first].name),
             *folder = cs_path_join(strcmp(archive->folder, ".") == 0 ? "" : archive->folder, inner);
        warn_of_unused_steps(archive, used, first, end, length ? folder : archive->folder);
        free(folder);
        free(inner);
    }
    free(used);
    if (!has_labels)
        warn_of_masks_beside(dataset);
}

void cs_gaps_count(cs_gaps *gaps, int channels, int64_t points, const float *fields, const uint8_t *labels) {
    for (int part = 0; part < channels + (labels != NULL); part++) {
        int64_t empty = 0;
        if (part < channels)
            for (int64_t i = 0; i < points; i++)
                empty += isnan(fields[part * points + i]) != 0;
        else
            for (int64_t i = 0; i < points; i++)
                empty += labels[i] == CS_UNLABELLED;
        gaps->points[part] += points;
        gaps->empty[part] += empty;
    }
}

void cs_gaps_report(cs_gaps *gaps, const cs_channels *channels, const cs_world *world) {
    cs_allreduce(gaps, sizeof *gaps / sizeof(int64_t), MPI_INT64_T, MPI_SUM, world->comm);
    cs_text_stream list;
    FILE *out = cs_text_stream_open(&list);
    for (int part = 0, listed = 0; part <= channels->count; part++)
        if (gaps->empty[part])
            fprintf(out, "%s%.3g%% of %s", listed++ ? ", " : "",
                    100.0 * (double)gaps->empty[part] / (double)gaps->points[part],
                    part < channels->count ? channels->names[part] : "the labels");
    char *text = cs_text_stream_close(&list);
    if (text[0] && world->rank == 0)
        cs_warn("left empty, where the inputs have missing values or do not cover the grid: %s", text);
    free(text);
}
