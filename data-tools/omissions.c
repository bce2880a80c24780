#include "data-tools/omissions.h"

#include "core/base/text_stream.h"
#include "core/net/objective.h"
#include "io/output/mask_file.h"

#include <math.h>
#include <stdlib.h>

static void warn_of_masks_beside(const cs_dataset *input, const cs_join *join) {
    char *stem = cs_mask_stem(input->files[0].name),
         *mask = cs_format("%s/%s" CS_MASK_SUFFIX, input->folder, stem);
    if (join->labelled == 0 && !cs_is_mask_name(input->files[0].name) && cs_is_file(mask))
        cs_warn("left out: the masks among the fields, such as %s; to take them as labels, move them to a "
                "folder of "
                "their own and name that too",
                mask);
    free(mask);
    free(stem);
}

static bool is_outside_dates(const cs_join *join, cs_time time) {
    return time.calendar && (cs_time_compare(time, join->times[0]) < 0 ||
                             cs_time_compare(time, join->times[join->count - 1]) > 0);
}

// The join numbers the files of all inputs in turn, and `first_file` is this input's first.
static void warn_of_unused_steps(const cs_dataset *input, int64_t first_file, const cs_join *join,
                                 bool dates_chosen) {
    bool *used = cs_alloc(input->count, sizeof *used);
    for (int64_t i = 0; i < join->count * join->parts; i++) {
        const int64_t file = join->pieces[i].file - first_file;
        if (file >= 0 && file < input->file_count && join->pieces[i].step < input->files[file].steps)
            used[input->files[file].first_sample + join->pieces[i].step] = true;
    }
    int64_t unused = 0, first = 0;
    for (int64_t sample = 0; sample < input->count; sample++)
        if (!used[sample] && !(dates_chosen && is_outside_dates(join, input->samples[sample].time)) &&
            unused++ == 0)
            first = sample;
    free(used);
    if (!unused)
        return;
    char *name = cs_dataset_sample_name(input, first), time[CS_TIME_TEXT];
    cs_time_text(input->samples[first].time, time);
    cs_warn("left out: %lld of the %lld time steps in %s, which match no sample or hold neither labels nor "
            "one of "
            "--channels; the first is %s (%s)",
            (long long)unused, (long long)input->count, input->folder, name,
            time[0] ? time : "without a time");
    free(name);
}

void cs_warn_of_unused_inputs(cs_dataset *const *inputs, int input_count, const cs_join *join,
                              bool dates_chosen) {
    int64_t first_file = 0;
    for (int i = 0; i < input_count; first_file += inputs[i++]->file_count) {
        warn_of_unused_steps(inputs[i], first_file, join, dates_chosen);
        warn_of_masks_beside(inputs[i], join);
    }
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
