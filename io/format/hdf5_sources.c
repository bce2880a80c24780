#include "io/format/hdf5_sources.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/file/files.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Virtual datasets may stand on others, and a circle of them must end.
enum { MAX_DEPTH = 8 };

typedef char path_text[PATH_MAX];

// A folder from one of HDF5's variables, in which ${ORIGIN} is the folder of the dataset's own file.
static char *below_prefix(const char *prefix, int length, const char *origin, const char *name) {
    static const char ORIGIN[] = "${ORIGIN}";
    int skipped = strncmp(prefix, ORIGIN, strlen(ORIGIN)) == 0 ? (int)strlen(ORIGIN) : 0;
    return cs_format("%s%.*s/%s", skipped ? origin : "", length - skipped, prefix + skipped, name);
}

static hid_t open_and_free(char *path) {
    hid_t file = cs_is_file(path) ? H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT) : -1;
    free(path);
    return file;
}

// In the places, and the order, in which HDF5 looks.
static hid_t open_source_file(const char *own, const char *name) {
    if (strcmp(name, ".") == 0)
        return open_and_free(cs_copy_text(own));
    hid_t file = name[0] == '/' ? open_and_free(cs_copy_text(name)) : -1;
    name = name[0] == '/' ? cs_path_name(name) : name;
    char *origin = cs_path_folder(own), *target = realpath(own, NULL);
    for (const char *list = getenv("HDF5_VDS_PREFIX"); file < 0 && list && *list;) {
        int length = (int)strcspn(list, ":");
        file = open_and_free(below_prefix(list, length, origin, name));
        list += length + (list[length] == ':');
    }
    char *target_folder = cs_path_folder(target ? target : own);
    const char *folders[] = {origin, ".", target_folder};
    for (int i = 0; file < 0 && i < CS_COUNT(folders); i++)
        file = open_and_free(cs_path_join(folders[i], name));
    free(target_folder);
    free(target);
    free(origin);
    return file;
}

// Each of these returns the name of a file that fails, which the caller frees, or NULL.
static char *find_lost(hid_t dataset, int depth);

static char *find_lost_virtual(hid_t creation, const char *own, int depth) {
    size_t count = 0;
    H5Pget_virtual_count(creation, &count);
    char *lost = NULL;
    for (size_t i = 0; !lost && i < count; i++) {
        path_text file_name = "", name = "";
        H5Pget_virtual_filename(creation, i, file_name, sizeof file_name - 1);
        H5Pget_virtual_dsetname(creation, i, name, sizeof name - 1);
        // A numbered series of sources ends where they do.
        if (strchr(file_name, '%') || strchr(name, '%'))
            continue;
        hid_t file = open_source_file(own, file_name), source = H5Dopen2(file, name, H5P_DEFAULT);
        lost = source < 0 || depth == MAX_DEPTH ? cs_copy_text(file_name) : find_lost(source, depth + 1);
        cs_hdf5_close(source);
        cs_hdf5_close(file);
    }
    return lost;
}

static char *find_lost_external(hid_t creation, const char *own, hsize_t bytes) {
    const char *prefix = getenv("HDF5_EXTFILE_PREFIX");
    char *origin = cs_path_folder(own), *lost = NULL;
    for (int i = 0; !lost && bytes > 0 && i < H5Pget_external_count(creation); i++) {
        path_text name = "";
        off_t offset = 0;
        hsize_t size = 0;
        H5Pget_external(creation, (unsigned)i, sizeof name - 1, name, &offset, &size);
        char *path = prefix && *prefix && name[0] != '/'
                         ? below_prefix(prefix, (int)strlen(prefix), origin, name)
                         : cs_copy_text(name);
        size = CS_MIN(size, bytes);
        bytes -= size;
        struct stat status;
        if (stat(path, &status) != 0 || (hsize_t)status.st_size < (hsize_t)offset + size)
            lost = cs_copy_text(name);
        free(path);
    }
    free(origin);
    return lost;
}

static char *find_lost(hid_t dataset, int depth) {
    path_text own = "";
    H5Fget_name(dataset, own, sizeof own - 1);
    hid_t creation = H5Dget_create_plist(dataset);
    char *lost = H5Pget_layout(creation) == H5D_VIRTUAL ? find_lost_virtual(creation, own, depth)
                 : H5Pget_external_count(creation) > 0
                     ? find_lost_external(creation, own, H5Dget_storage_size(dataset))
                     : NULL;
    cs_hdf5_close(creation);
    return lost;
}

bool cs_hdf5_find_sources(hid_t dataset, const cs_store *store, const char *name, cs_error *error) {
    char *lost = find_lost(dataset, 0);
    bool ok =
        !lost ||
        cs_fail(error, "%s: %s keeps its values in %s, which is absent or lacks them; " CS_KEEP_TOGETHER,
                store->path, name, lost);
    free(lost);
    return ok;
}
