// The options by which every program is told which data to read.
#ifndef CS_OPTIONS_DATA_OPTIONS_H
#define CS_OPTIONS_DATA_OPTIONS_H

#include "io/archive/selection.h"
#include "src/options/table.h"

typedef struct {
    bool recursive;
    const char *start, *end, *mesh, *labels;
} cs_archive_settings;

#define CS_ARCHIVE_GROUP(settings, field, options)                                                           \
    { "Archives", options, offsetof(settings, field) }

// The first has --labels as well as the rows of the second.
extern const cs_option cs_labelled_archive_options[];
#define CS_ARCHIVE_OPTIONS (cs_labelled_archive_options + 1)

// For a program that chooses the channels itself.
#define CS_ASSIGNMENTS_OPTION(settings, field)                                                               \
    {                                                                                                        \
        "channels", CS_FIELD(settings, field),                                                               \
            .value_name = "NAME=VARIABLE...",                                                                \
            .help = "Which variable a field is where that is not recognised, as in U850=u."                  \
    }
// Fails as wrong usage unless each is such an assignment.
bool cs_check_assignments(const cs_text_list *channels, cs_error *error);

// It borrows from all three. `channels` is the value of --channels.
cs_selection cs_selection_of(const cs_archive_settings *settings, const cs_text_list *paths,
                             const cs_text_list *channels);

// Parted by spaces. The caller frees it.
char *cs_list_text(const cs_text_list *list);
// Whether `path` is one of them, under whatever name.
bool cs_is_among_paths(const cs_text_list *paths, const char *path);

#endif
