#include "data-tools/sample_folder.h"

#include "core/base/memory.h"
#include "io/archive/listing.h"
#include "io/file/files.h"
#include "io/file/hdf5.h"
#include "io/file/overwrite.h"

#include <stdlib.h>
#include <string.h>

void cs_sample_folder_add(cs_sample_folder *folder, char *name) {
    // The room doubles each time that the count reaches a power of 2.
    if ((folder->count & (folder->count - 1)) == 0)
        folder->names = cs_resize((void *)folder->names, 2 * (size_t)folder->count + 1, sizeof(char *));
    folder->names[folder->count++] = name;
}

void cs_sample_folder_free(cs_sample_folder *folder) {
    for (int64_t i = 0; i < folder->count; i++)
        free(folder->names[i]);
    free((void *)folder->names);
    *folder = (cs_sample_folder){0};
}

bool cs_sample_folder_claim(const cs_sample_folder *folder, cs_claims *claims, cs_error *error) {
    return cs_claim_names(claims, folder->path, (const char *const *)folder->names, folder->count, "output",
                          error);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void cs_sample_folder_warn_of_others(const cs_sample_folder *folder) {
    cs_listing listing;
    const bool listed = cs_list_samples(CS_ONE_PATH(folder->path), NULL, false, &listing, &(cs_error){0});
    bool *own = cs_alloc(listing.count + 1, sizeof *own);
    for (int64_t i = 0; listed && i < folder->count; i++) {
        char **found = bsearch((const void *)&folder->names[i], (const void *)listing.names, listing.count,
                               sizeof(char *), compare_names);
        if (found)
            own[found - listing.names] = true;
    }
    int64_t others = 0, first = 0;
    for (int64_t i = 0; listed && i < listing.count; i++)
        if (!own[i] && others++ == 0)
            first = i;
    if (others)
        cs_warn("%s also holds %lld files of samples that are not from this command, such as %s; remove them "
                "unless they are to be read together",
                folder->path, (long long)others, listing.names[first]);
    free(own);
    cs_listing_free(&listing);
}

cs_sample_origin cs_sample_origin_read(const char *path) {
    cs_sample_origin origin = {.exists = cs_holds_content(path)};
    const hid_t file = origin.exists ? cs_hdf5_open(path, &(cs_error){0}) : -1;
    if (file < 0)
        return origin;
    const bool is_netcdf = !cs_hdf5_exists(file, "/climate");
    origin.recipe = cs_hdf5_read_text_attribute(file, is_netcdf ? "." : "/climate", "recipe");
    origin.input_folder = cs_hdf5_read_text_attribute(file, is_netcdf ? "." : "/climate", "input_folder");
    origin.label_origin =
        cs_hdf5_read_text_attribute(file, is_netcdf ? "/LABELS" : "/climate/labels", "source");
    cs_hdf5_close(file);
    return origin;
}

void cs_sample_origin_free(cs_sample_origin *origin) {
    free(origin->recipe);
    free(origin->input_folder);
    free(origin->label_origin);
    *origin = (cs_sample_origin){0};
}
