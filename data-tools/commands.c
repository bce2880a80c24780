#include "data-tools/commands.h"

#include "core/base/memory.h"
#include "io/file/files.h"
#include "io/sample/listing.h"

#include <stdlib.h>
#include <string.h>

bool cs_channels_from_option(const cs_text_list *list, cs_channels *channels, cs_error *error) {
    *channels = (cs_channels){0};
    for (int i = 0; i < list->count; i++)
        if (!cs_channels_add(channels, list->values[i], error))
            return false;
    return true;
}

static bool offered_by_first_file(const char *path, cs_channels *channels, cs_error *error) {
    cs_listing listing;
    bool ok = cs_list_samples(path, NULL, false, &listing, error);
    char *first = ok ? cs_path_join(listing.folder, listing.names[0]) : NULL;
    cs_source *source = ok ? cs_source_open(first, NULL, CS_OFFER, error) : NULL;
    if (source)
        *channels = *source->offered;
    ok = source &&
         (channels->count > 0 || cs_fail(error, "%s: it has no fields; name a folder of samples", first));
    cs_source_close(source);
    free(first);
    cs_listing_free(&listing);
    return ok;
}

bool cs_default_channels(const char *path, const cs_world *world, cs_channels *channels, cs_error *error) {
    if (channels->count > 0)
        return true;
    if (!cs_world_agree(world, world->rank > 0 || offered_by_first_file(path, channels, error), error))
        return false;
    cs_broadcast(channels, sizeof *channels, 0, world->comm);
    return true;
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
    bool ok = true, exists = cs_same_file(output, output);
    for (int64_t file = dataset->rank; exists && ok && file < dataset->file_count; file += dataset->ranks) {
        char *path = cs_dataset_path(dataset, file);
        if (cs_same_file(output, dataset->folder) || endangers(output, path))
            ok = cs_fail_usage(error, "--output: %s is, or holds, the input %s; write to another place",
                               output, path);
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
