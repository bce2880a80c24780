#include "io/sample/listing.h"

#include "core/base/memory.h"
#include "io/file/files.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

char *cs_data_folder(const char *path) {
    return cs_is_folder(path) ? cs_copy_text(path) : cs_path_folder(path);
}

static void add_name(cs_listing *listing, const char *name) {
    // The room doubles each time that the count reaches a power of 2.
    if ((listing->count & (listing->count - 1)) == 0)
        listing->names = cs_resize(listing->names, 2 * (size_t)listing->count + 1, sizeof(char *));
    listing->names[listing->count++] = cs_copy_text(name);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool is_mask(const char *name) {
    size_t length = strlen(name);
    return length > 8 && strcasecmp(name + length - 8, ".mask.nc") == 0;
}

static bool is_candidate(const char *folder, const struct dirent *entry, const cs_index *index,
                         bool *subfolders) {
    const char *name = entry->d_name;
    if (name[0] == '.' || strcasecmp(name, CS_STATISTICS_NAME) == 0)
        return false;
    if (entry->d_type != DT_DIR && index && cs_find_data_file(index->files, index->file_count, name))
        return true;
    if (entry->d_type == DT_REG && cs_name_looks_like_data(name))
        return true;
    char *path = cs_path_join(folder, name);
    bool is_folder = cs_is_folder(path);
    bool wanted =
        !is_folder && (cs_name_looks_like_data(name) || (cs_is_file(path) && cs_file_looks_like_data(path)));
    *subfolders |= is_folder;
    free(path);
    return wanted;
}

// Drops the labels of pairs, and the masks or else the rest where a folder has both.
static void drop_companions(cs_listing *listing, bool masks) {
    bool *dropped = cs_alloc((size_t)listing->count, sizeof *dropped), any_wanted = false;
    for (int64_t i = 0; i < listing->count; i++) {
        char *labels = cs_labels_companion(listing->names[i]);
        char **found =
            labels ? bsearch(&labels, listing->names, (size_t)listing->count, sizeof(char *), compare_names)
                   : NULL;
        if (found)
            dropped[found - listing->names] = true;
        free(labels);
        any_wanted |= is_mask(listing->names[i]) == masks;
    }
    int64_t kept = 0;
    for (int64_t i = 0; i < listing->count; i++) {
        if (dropped[i] || (any_wanted && is_mask(listing->names[i]) != masks))
            free(listing->names[i]);
        else
            listing->names[kept++] = listing->names[i];
    }
    listing->count = kept;
    free(dropped);
}

static bool list_folder(const cs_index *index, bool masks, cs_listing *listing, cs_error *error) {
    DIR *folder = opendir(listing->folder);
    bool subfolders = false;
    for (const struct dirent *entry; folder && (errno = 0, entry = readdir(folder));)
        if (is_candidate(listing->folder, entry, index, &subfolders))
            add_name(listing, entry->d_name);
    int cause = errno;
    if (folder)
        closedir(folder);
    if (cause)
        return cs_fail(error, "%s: cannot list it: %s; check its permissions", listing->folder,
                       strerror(cause));
    if (listing->count == 0)
        return cs_fail(error, "%s: the folder has no HDF5 or NetCDF samples; %s", listing->folder,
                       subfolders ? "folders within it are not searched, so name one of those"
                                  : "name another, or make some with climseg-data synth");
    qsort(listing->names, (size_t)listing->count, sizeof(char *), compare_names);
    drop_companions(listing, masks);
    return true;
}

bool cs_list_samples(const char *path, const cs_index *index, bool masks, cs_listing *listing,
                     cs_error *error) {
    *listing = (cs_listing){.folder = cs_data_folder(path)};
    if (access(path, F_OK) != 0)
        return cs_fail(error, "%s: %s; name a folder of samples, or one file", path, strerror(errno));
    if (cs_is_folder(path))
        return list_folder(index, masks, listing, error);
    add_name(listing, cs_path_name(path));
    return true;
}

void cs_listing_free(cs_listing *listing) {
    for (int64_t i = 0; i < listing->count; i++)
        free(listing->names[i]);
    free(listing->names);
    free(listing->folder);
    *listing = (cs_listing){0};
}

void cs_listing_broadcast(cs_listing *listing, MPI_Comm comm) {
    bool sender = listing->folder != NULL;
    size_t bytes = sender ? strlen(listing->folder) + 1 : 0;
    for (int64_t i = 0; i < listing->count; i++)
        bytes += strlen(listing->names[i]) + 1;
    cs_broadcast(&bytes, sizeof bytes, 0, comm);
    char *packed = cs_alloc(bytes, 1), *end = packed;
    for (int64_t i = -1; sender && i < listing->count; i++)
        end = stpcpy(end, i < 0 ? listing->folder : listing->names[i]) + 1;
    cs_broadcast(packed, bytes, 0, comm);
    if (!sender) {
        listing->folder = cs_copy_text(packed);
        for (char *name = strchr(packed, '\0') + 1; name < packed + bytes; name = strchr(name, '\0') + 1)
            add_name(listing, name);
    }
    free(packed);
}
