#include "data-tools/commands.h"

#include "core/base/memory.h"
#include "io/archive/listing.h"
#include "io/file/files.h"

#include <stdlib.h>
#include <string.h>

bool cs_channels_from_option(const cs_text_list *list, cs_channels *channels, cs_error *error) {
    *channels = (cs_channels){0};
    for (int i = 0; i < list->count; i++)
        if (!cs_channels_add(channels, list->values[i], error))
            return false;
    return true;
}

bool cs_check_has_fields(const cs_dataset *dataset, cs_error *error) {
    return dataset->channels.count > 0 || cs_fail(error, "%s: it has no fields; name a folder of samples",
                                                  dataset->joined->description.store.path);
}

static bool endangers(const char *output, const char *input) {
    char *target = realpath(input, NULL), *folder = cs_path_folder(target ? target : input);
    char *labels = cs_labels_companion(input);
    bool same = cs_same_file(output, input) || cs_same_file(output, folder) ||
                (labels && cs_same_file(output, labels));
    free(labels);
    free(folder);
    free(target);
    return same;
}

bool cs_refuse_to_overwrite(const cs_dataset *dataset, const char *output, cs_error *error) {
    const cs_data_archive *archive = &dataset->joined->archive;
    bool ok = true, exists = cs_same_file(output, output);
    for (int64_t file = dataset->rank; exists && ok && file < archive->index.file_count;
         file += dataset->ranks) {
        char *path = cs_data_archive_path(archive, file), *folder = cs_path_folder(path);
        if (cs_same_file(output, folder) || endangers(output, path))
            ok = cs_fail_usage(error, "--output: %s is, or holds, the input %s; write to another place",
                               output, path);
        free(folder);
        free(path);
    }
    return cs_world_agree(dataset->world, ok, error);
}

void cs_print_indented(const char *text) {
    while (*text) {
        int length = (int)strcspn(text, "\n");
        printf("  %.*s\n", length, text);
        text += length + (text[length] == '\n');
    }
}
