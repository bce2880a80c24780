#include "io/archive/listing.h"

#include "core/base/memory.h"
#include "io/archive/mask_name.h"
#include "io/file/files.h"
#include "io/format/formats.h"
#include "io/layout/contents.h"

#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_plain_folder(const char *path) {
    return cs_is_folder(path) && !cs_looks_like_data(path);
}

// The caller frees it.
static char *without_final_slashes(const char *path) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return cs_format("%.*s", (int)length, path);
}

char *cs_data_folder(const char *path) {
    if (is_plain_folder(path))
        return cs_copy_text(path);
    char *file = without_final_slashes(path), *folder = cs_path_folder(file);
    free(file);
    return folder;
}

char *cs_statistics_beside(const cs_selection *selection) {
    char *folder = cs_data_folder(selection->paths[0]), *path = cs_path_join(folder, CS_STATISTICS_NAME);
    free(folder);
    return path;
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

static char **find_name(const cs_listing *listing, const char *name) {
    return bsearch((const void *)&name, (const void *)listing->names, (size_t)listing->count, sizeof(char *),
                   compare_names);
}

// X.nc beside X.grib or X.zarr is a conversion of it.
static bool is_converted(const cs_listing *listing, const char *name) {
    const char *extension = cs_path_extension(name);
    if (strncasecmp(extension, ".gr", 3) != 0 && strcasecmp(extension, ".zarr") != 0)
        return false;
    char *replaced = cs_format("%.*s.nc", (int)(extension - name), name),
         *appended = cs_format("%s.nc", name);
    const bool found = find_name(listing, replaced) || find_name(listing, appended);
    free(replaced);
    free(appended);
    return found;
}

// Drops the labels of pairs, and the masks or else the rest where a folder has both.
static void drop_companions(cs_listing *listing, bool masks) {
    bool *dropped = cs_alloc((size_t)listing->count, sizeof *dropped), any_wanted = false;
    for (int64_t i = 0; i < listing->count; i++) {
        char *labels = cs_labels_companion(listing->names[i]),
             **found = labels ? find_name(listing, labels) : NULL;
        if (found)
            dropped[found - listing->names] = true;
        dropped[i] |= is_converted(listing, listing->names[i]);
        free(labels);
        any_wanted |= cs_is_mask_name(listing->names[i]) == masks;
    }
    int64_t kept = 0;
    for (int64_t i = 0; i < listing->count; i++) {
        if (dropped[i] || (any_wanted && cs_is_mask_name(listing->names[i]) != masks))
            free(listing->names[i]);
        else
            listing->names[kept++] = listing->names[i];
    }
    listing->count = kept;
    free(dropped);
}

typedef struct {
    const cs_selection *selection;
    const cs_index *index;
    const char *folder; // that names are relative to
    cs_listing found;   // below one of the paths
    void *visited;      // a tree of the folders, so that links lead to none twice
    bool has_subfolders;
} search;

typedef struct {
    uint64_t device, inode;
} folder_id;

static int compare_folders(const void *a, const void *b) {
    return memcmp(a, b, sizeof(folder_id));
}

static bool is_first_visit(search *self, DIR *folder) {
    struct stat status = {0};
    fstat(dirfd(folder), &status);
    folder_id *id = cs_alloc(1, sizeof *id);
    *id = (folder_id){status.st_dev, status.st_ino};
    const bool first = *(folder_id **)tsearch(id, &self->visited, compare_folders) == id;
    if (!first)
        free(id);
    return first;
}

static bool list_folder(search *self, const char *name, int depth, cs_error *error);

static bool add_entry(search *self, const char *name, unsigned char type, int depth, cs_error *error) {
    const cs_index *index = self->index;
    char *path = cs_path_join(self->folder, name);
    const bool named = cs_name_looks_like_data(name),
               is_folder = type == DT_DIR || (type != DT_REG && cs_is_folder(path));
    const bool wanted = is_folder
                            ? strcasecmp(cs_path_extension(name), ".zarr") == 0 || cs_looks_like_data(path)
                            : named || (index && cs_find_data_file(index->files, index->file_count, name)) ||
                                  (cs_is_file(path) && cs_looks_like_data(path));
    const char *mesh = self->selection->reading.mesh;
    if (wanted && !(mesh && cs_same_file(path, mesh)))
        add_name(&self->found, name);
    free(path);
    self->has_subfolders |= is_folder && !wanted;
    return !is_folder || wanted || !self->selection->recursive || list_folder(self, name, depth + 1, error);
}

static int is_candidate(const struct dirent *entry) {
    return entry->d_name[0] != '.' && strcasecmp(entry->d_name, CS_STATISTICS_NAME) != 0;
}

// In order, so that a folder that links also lead to gets the same name on every file system.
static int compare_entries(const struct dirent **a, const struct dirent **b) {
    const int order = ((*a)->d_type == DT_LNK) - ((*b)->d_type == DT_LNK);
    return order ? order : strcmp((*a)->d_name, (*b)->d_name);
}

static bool list_folder(search *self, const char *name, int depth, cs_error *error) {
    char *path = name[0] ? cs_path_join(self->folder, name) : cs_copy_text(self->folder);
    DIR *folder = opendir(path);
    struct dirent **entries = NULL;
    const int count = !folder                        ? -1
                      : is_first_visit(self, folder) ? scandir(path, &entries, is_candidate, compare_entries)
                                                     : 0;
    bool ok =
        count >= 0 || cs_fail(error, "%s: cannot list it: %s; check its permissions", path, strerror(errno));
    if (folder)
        closedir(folder);
    if (ok && depth > CS_MAX_FOLDER_DEPTH)
        ok = cs_fail(error, "%s: it lies deeper than the limit of %d folders; name one nearer to the files",
                     path, CS_MAX_FOLDER_DEPTH);
    for (int i = 0; i < count; i++) {
        char *inner = cs_path_join(name, entries[i]->d_name);
        ok = ok && add_entry(self, inner, entries[i]->d_type, depth, error);
        free(inner);
        free(entries[i]);
    }
    free((void *)entries);
    free(path);
    return ok;
}

// `name` is the path from the listing's folder, and "" for that itself.
static bool list_path(search *self, const char *path, const char *name, bool masks, cs_listing *listing,
                      cs_error *error) {
    if (!is_plain_folder(path)) {
        add_name(listing, name);
        return true;
    }
    self->found = (cs_listing){0};
    self->visited = NULL;
    bool ok = list_folder(self, name, 0, error);
    tdestroy(self->visited, free);
    if (ok && self->found.count == 0)
        ok = cs_fail(error, "%s: the folder has no HDF5, NetCDF, Zarr or GRIB samples; %s", path,
                     self->has_subfolders && !self->selection->recursive
                         ? "folders within it are not searched, so name one of those or add --recursive"
                         : "name another, or make some with climseg-data synth");
    if (ok) {
        qsort((void *)self->found.names, (size_t)self->found.count, sizeof(char *), compare_names);
        drop_companions(&self->found, masks);
    }
    for (int64_t i = 0; ok && i < self->found.count; i++)
        add_name(listing, self->found.names[i]);
    cs_listing_free(&self->found);
    return ok;
}

// The length of what all the folders start with, up to a slash or their end.
static size_t common_length(char *const *folders, int count) {
    size_t length = strlen(folders[0]);
    for (int i = 1; i < count; i++)
        while (length > 0 && !(strncmp(folders[0], folders[i], length) == 0 &&
                               strchr("/", folders[0][length]) && strchr("/", folders[i][length])))
            length--;
    return length;
}

// Sets the listing's folder, and returns each path from there. The caller frees them.
static char **place_paths(const cs_selection *selection, cs_listing *listing) {
    const int count = selection->count;
    char **names = cs_alloc((size_t)count, sizeof(char *)),
         **folders = cs_alloc((size_t)count, sizeof(char *));
    bool any_absolute = false;
    for (int i = 0; i < count; i++)
        any_absolute |= selection->paths[i][0] == '/';
    char *here = any_absolute ? get_current_dir_name() : NULL;
    for (int i = 0; i < count; i++) {
        char *path = cs_path_join(selection->paths[i][0] != '/' && here ? here : "", selection->paths[i]);
        names[i] = without_final_slashes(path);
        folders[i] =
            strchr(names[i], '/') || is_plain_folder(path) ? cs_data_folder(names[i]) : cs_copy_text("");
        free(path);
    }
    const size_t length = common_length(folders, count);
    listing->folder = count == 1 ? cs_data_folder(selection->paths[0])
                      : length   ? cs_format("%.*s", (int)length, folders[0])
                                 : cs_copy_text(any_absolute ? "/" : ".");
    for (int i = 0; i < count; i++) {
        const char *rest = names[i] + length + strspn(names[i] + length, "/");
        memmove(names[i], rest, strlen(rest) + 1);
        free(folders[i]);
    }
    free(here);
    free((void *)folders);
    return names;
}

static void sort_distinct(cs_listing *listing) {
    qsort((void *)listing->names, (size_t)listing->count, sizeof(char *), compare_names);
    int64_t kept = 1;
    for (int64_t i = 1; i < listing->count; i++) {
        if (strcmp(listing->names[i], listing->names[kept - 1]) == 0)
            free(listing->names[i]);
        else
            listing->names[kept++] = listing->names[i];
    }
    listing->count = kept;
}

bool cs_list_samples(const cs_selection *selection, const cs_index *index, bool masks, cs_listing *listing,
                     cs_error *error) {
    *listing = (cs_listing){0};
    char **names = place_paths(selection, listing);
    search self = {selection, index, .folder = listing->folder};
    bool ok = true;
    for (int i = 0; i < selection->count; i++) {
        const char *path = selection->paths[i];
        ok = ok &&
             (access(path, F_OK) == 0 ||
              cs_fail(error, "%s: %s; name a folder of samples, or one file", path, strerror(errno))) &&
             list_path(&self, path, names[i], masks, listing, error);
        free(names[i]);
    }
    free((void *)names);
    if (ok)
        sort_distinct(listing);
    return ok;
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
