#include "src/options/data_options.h"

#include "core/base/memory.h"
#include "io/file/files.h"

#include <string.h>

const cs_option cs_labelled_archive_options[] = {
    {"labels", CS_FIELD(cs_archive_settings, labels), .value_name = "VARIABLE[=CLASS]",
     .help = "The variable to take in place of LABELS. With a class, as in ar_binary_tag=AR, all its values "
             "but 0 are "
             "that class, unless its flag_meanings say otherwise."},
    {"recursive", CS_FIELD(cs_archive_settings, recursive),
     .help = "Also search the folders below those that are named."},
    {"start", CS_FIELD(cs_archive_settings, start), .value_name = "DATE",
     .help = "The first year, month, date or time to take."},
    {"end", CS_FIELD(cs_archive_settings, end), .value_name = "DATE",
     .help = "The last year, month, date or time to take."},
    {"mesh", CS_FIELD(cs_archive_settings, mesh), .value_name = "FILE",
     .help = "The file with the latitudes and longitudes of the points, where the data lacks them."},
    {0}};

bool cs_check_assignments(const cs_text_list *channels, cs_error *error) {
    cs_channels parsed = {0};
    for (int i = 0; i < channels->count; i++) {
        if (!strchr(channels->values[i], '='))
            return cs_fail_usage(error, "--channels: '%s' does not say which field it is; write it as U850=u",
                                 channels->values[i]);
        if (!cs_channels_add(&parsed, channels->values[i], error))
            return false;
    }
    return true;
}

cs_selection cs_selection_of(const cs_archive_settings *settings, const cs_text_list *paths,
                             const cs_text_list *channels) {
    return (cs_selection){
        paths->count,        paths->values,
        settings->recursive, settings->start,
        settings->end,       {settings->labels, settings->mesh, {channels->count, channels->values}, NULL}};
}

char *cs_list_text(const cs_text_list *list) {
    char *text = cs_copy_text("");
    for (int i = 0; i < list->count; i++)
        cs_append(&text, "%s%s", i ? " " : "", list->values[i]);
    return text;
}

bool cs_is_among_paths(const cs_text_list *paths, const char *path) {
    for (int i = 0; i < paths->count; i++)
        if (cs_same_file(paths->values[i], path))
            return true;
    return false;
}
