#include "io/file/hdf5.h"

#include "core/base/guard.h"
#include "core/base/memory.h"
#include "io/file/files.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_TEXT = 1 << 20 };

// The libraries' state is global, so their lock has to be.
static pthread_mutex_t library_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

// netCDF may bring an HDF5 of its own, which only its library's handle leads to. Set before any thread runs.
static herr_t (*set_netcdf_error_printer)(hid_t, H5E_auto2_t, void *);

static void find_netcdf_hdf5(void) {
    Dl_info owner;
    void *any_function = dlsym(RTLD_DEFAULT, "nc_open");
    void *netcdf = any_function && dladdr(any_function, &owner)
                       ? dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                       : NULL;
    if (!netcdf)
        return;
    *(void **)&set_netcdf_error_printer = dlsym(netcdf, "H5Eset_auto2");
    herr_t (*dont_atexit)(void);
    *(void **)&dont_atexit = dlsym(netcdf, "H5dont_atexit");
    if (dont_atexit)
        dont_atexit();
    dlclose(netcdf);
}

// Parallel file systems often refuse locks. Only the environment reaches the HDF5 inside netCDF, and it
// must be set before any thread runs.
void cs_hdf5_take_over(void) {
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
    // HDF5's shutdown crashes on a file that a full disk kept from closing. It would run at exit, and in
    // MPI_Finalize too if HDF5 started after MPI.
    H5dont_atexit();
    H5open();
    find_netcdf_hdf5();
}

static _Thread_local int passing_errno;

// After a failure HDF5 1.14 looks for plugins, which overwrites errno. Its message still has the first.
static herr_t restore_errno(unsigned depth, const H5E_error2_t *entry, void *context) {
    (void)depth, (void)context;
    static const char MARK[] = "errno = ";
    const char *found = entry->desc ? strstr(entry->desc, MARK) : NULL;
    if (found)
        errno = (int)strtol(found + strlen(MARK), NULL, 10);
    return found != NULL;
}

// Called in place of HDF5's printer when one of its calls fails.
static herr_t note_failure(hid_t stack, void *context) {
    (void)context;
    H5Ewalk2(stack, H5E_WALK_UPWARD, restore_errno, NULL);
    if (cs_errno_may_pass(errno))
        passing_errno = errno;
    return 0;
}

int cs_hdf5_take_passing_errno(void) {
    int number = passing_errno;
    passing_errno = 0;
    return number;
}

// Under the lock.
static struct {
    int depth;
    unsigned is_version_2;
    H5E_auto2_t printer;
    void *context;
} before;

// A host that has set a printer by HDF5's first interface can be asked for it only in that way.
static void remember_printer(void) {
    H5Eauto_is_v2(H5E_DEFAULT, &before.is_version_2);
    if (before.is_version_2)
        H5Eget_auto2(H5E_DEFAULT, &before.printer, &before.context);
#ifndef H5_NO_DEPRECATED_SYMBOLS
    else
        H5Eget_auto1((H5E_auto1_t *)&before.printer, &before.context);
#endif
}

static void restore_printer(void) {
    if (before.is_version_2)
        H5Eset_auto2(H5E_DEFAULT, before.printer, before.context);
#ifndef H5_NO_DEPRECATED_SYMBOLS
    else
        H5Eset_auto1((H5E_auto1_t)(void (*)(void))before.printer, before.context);
#endif
}

static void release_lock(void *lock, size_t size) {
    (void)size;
    if (--before.depth == 0 && cs_guard_current())
        restore_printer();
    pthread_mutex_unlock(lock);
}

void cs_hdf5_lock(void) {
    pthread_mutex_lock(&library_lock);
    if (before.depth++ == 0 && cs_guard_current())
        remember_printer();
    // Thread-safe builds keep this setting for each thread.
    H5Eset_auto2(H5E_DEFAULT, note_failure, NULL);
    if (set_netcdf_error_printer)
        set_netcdf_error_printer(H5E_DEFAULT, note_failure, NULL);
    cs_hold(release_lock, &library_lock, 0);
}

void cs_hdf5_unlock(void) {
    cs_let_go(&library_lock);
    release_lock(&library_lock, 0);
}

static bool unlock_with(bool result) {
    cs_hdf5_unlock();
    return result;
}

static herr_t note_truncation(unsigned depth, const H5E_error2_t *entry, void *truncated) {
    (void)depth;
    if (entry->min_num == H5E_TRUNCATED)
        *(bool *)truncated = true;
    return 0;
}

static const char *why_unreadable(const char *path) {
    bool truncated = false;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, note_truncation, &truncated);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return "it is a folder; name a file";
    if (stat(path, &status) == 0 && status.st_size == 0)
        return "the file is empty; copy it again or remove it";
    if (truncated)
        return "the file is cut short; copy it again or remove it";
    return "it is not an HDF5 file, or is damaged; copy it again or remove it";
}

// With whatever has been opened through it.
static void release_file(void *id, size_t size) {
    (void)size;
    const unsigned kinds = H5F_OBJ_DATASET | H5F_OBJ_GROUP | H5F_OBJ_DATATYPE | H5F_OBJ_ATTR | H5F_OBJ_LOCAL;
    const hid_t file = (hid_t)(uintptr_t)id;
    hid_t object;
    pthread_mutex_lock(&library_lock);
    while (H5Fget_obj_ids(file, kinds, 1, &object) > 0 && H5Idec_ref(object) >= 0)
        continue;
    H5Fclose(file);
    pthread_mutex_unlock(&library_lock);
}

// The library may not turn locks off for the whole process.
static hid_t make_access_list(void) {
    const hid_t list = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 12, 0))
    if (cs_guard_current())
        H5Pset_file_locking(list, false, true);
#endif
    // The host may have the file open in this same HDF5, which refuses other settings for it under one
    // driver.
    if (cs_guard_current())
        H5Pset_fapl_core(list, 1 << 20, false);
    return list;
}

// HDF5 would keep up to 32 MiB of a file's index of chunks, which is several times that in memory.
static void limit_index_cache(hid_t file) {
    H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    if (H5Fget_mdc_config(file, &config) < 0)
        return;
    config.set_initial_size = true;
    config.initial_size = config.min_size = config.max_size = 256 << 10;
    H5Fset_mdc_config(file, &config);
}

hid_t cs_hdf5_open(const char *path, cs_error *error) {
    cs_hdf5_lock();
    const hid_t list = make_access_list();
    errno = 0;
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, list);
    int cause = errno;
    if (file < 0 && (cs_errno_may_pass(cause) || access(path, R_OK) != 0))
        cs_error_set(error, CS_EXIT_FAILED, "%s: cannot open it: %s; check the path and its permissions",
                     path, strerror(errno));
    else if (file < 0)
        cs_error_set(error, CS_EXIT_FAILED, "%s: %s", path, why_unreadable(path));
    else
        limit_index_cache(file);
    H5Pclose(list);
    cs_hdf5_unlock();
    if (file >= 0)
        cs_hold(release_file, (void *)(uintptr_t)file, 0);
    errno = cause;
    return file;
}

hid_t cs_hdf5_access_for_writing(void) {
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST);
    return access;
}

hid_t cs_hdf5_create_in_memory(cs_error *error) {
    cs_hdf5_lock();
    hid_t access = cs_hdf5_access_for_writing(), file = -1;
    // HDF5 tells open files apart by name, and first tries that name on disk; ids are never reused.
    char *name = cs_format("/dev/null/memory-%lld", (long long)access);
    if (access >= 0 && H5Pset_fapl_core(access, 1 << 20, false) >= 0)
        file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    free(name);
    cs_hdf5_close(access);
    cs_hdf5_unlock();
    if (file < 0)
        cs_error_set(error, CS_EXIT_FAILED, "HDF5 could not build a file in memory; ask for more memory");
    return file;
}

bool cs_hdf5_save(hid_t file, bool filled, const char *path, cs_error *error) {
    cs_hdf5_lock();
    ssize_t size = filled && H5Fflush(file, H5F_SCOPE_GLOBAL) >= 0 ? H5Fget_file_image(file, NULL, 0) : -1;
    void *image = size > 0 ? cs_alloc((size_t)size, 1) : NULL;
    bool ok = image && H5Fget_file_image(file, image, (size_t)size) == size;
    cs_hdf5_close(file);
    cs_hdf5_unlock();
    if (filled && !ok)
        cs_error_set(error, CS_EXIT_FAILED, "cannot write %s: HDF5 could not build it; ask for more memory",
                     path);
    ok = ok && cs_replace_file(path, image, (size_t)size, error);
    free(image);
    return ok;
}

bool cs_hdf5_close(hid_t id) {
    if (id < 0)
        return true;
    cs_hdf5_lock();
    cs_let_go((void *)(uintptr_t)id);
    return unlock_with((H5Iget_type(id) == H5I_FILE ? H5Fclose(id) : H5Idec_ref(id)) >= 0);
}

bool cs_hdf5_exists(hid_t base, const char *object) {
    cs_hdf5_lock();
    return unlock_with(H5Oexists_by_name(base, object, H5P_DEFAULT) > 0);
}

int cs_hdf5_shape(hid_t base, const char *object, int64_t shape[CS_HDF5_MAX_RANK]) {
    cs_hdf5_lock();
    hid_t dataset = H5Dopen2(base, object, H5P_DEFAULT), space = H5Dget_space(dataset);
    hsize_t sizes[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(space, sizes, NULL);
    if (rank > CS_HDF5_MAX_RANK)
        rank = -1;
    for (int axis = 0; axis < rank; axis++)
        shape[axis] = sizes[axis] > INT64_MAX ? INT64_MAX : (int64_t)sizes[axis];
    cs_hdf5_close(space);
    cs_hdf5_close(dataset);
    cs_hdf5_unlock();
    return rank < 0 ? -1 : rank;
}

// Closes the space.
static int64_t count_points(hid_t space) {
    int64_t count = H5Sget_simple_extent_npoints(space);
    cs_hdf5_close(space);
    return count;
}

bool cs_hdf5_read(hid_t base, const char *object, hid_t type, int64_t count, void *values) {
    cs_hdf5_lock();
    hid_t dataset = H5Dopen2(base, object, H5P_DEFAULT);
    bool ok = dataset >= 0 && count_points(H5Dget_space(dataset)) == count &&
              (count == 0 || H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    cs_hdf5_close(dataset);
    return unlock_with(ok);
}

static hid_t links_that_make_groups(void) {
    hid_t links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    return links;
}

bool cs_hdf5_write(hid_t base, const char *object, hid_t type, int rank, const int64_t *shape,
                   const void *values) {
    hsize_t sizes[CS_HDF5_MAX_RANK], count = 1;
    for (int axis = 0; axis < rank; axis++)
        count *= sizes[axis] = (hsize_t)shape[axis];
    cs_hdf5_lock();
    hid_t space = H5Screate_simple(rank, sizes, NULL), links = links_that_make_groups();
    // Without time stamps, equal contents give equal files.
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(creation, false);
    hid_t dataset = H5Dcreate2(base, object, type, space, links, creation, H5P_DEFAULT);
    bool ok =
        dataset >= 0 && (count == 0 || H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    ok = cs_hdf5_close(dataset) && ok;
    cs_hdf5_close(creation);
    cs_hdf5_close(links);
    cs_hdf5_close(space);
    return unlock_with(ok);
}

// HDF5 does not convert between character sets, so the type in memory takes that of `like`.
static hid_t text_type(size_t size, hid_t like) {
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, size);
    H5Tset_cset(type, like >= 0 ? H5Tget_cset(like) : H5T_CSET_UTF8);
    return type;
}

static bool read_variable_texts(hid_t base, const char *object, hid_t type, int64_t count, size_t size,
                                char *cells) {
    char **texts = cs_alloc((size_t)count, sizeof *texts);
    bool ok = cs_hdf5_read(base, object, type, count, texts);
    for (int64_t i = 0; i < count; i++) {
        snprintf(cells + i * size, size, "%s", texts[i] ? texts[i] : "");
        H5free_memory(texts[i]);
    }
    free(texts);
    return ok;
}

bool cs_hdf5_read_texts(hid_t base, const char *object, int64_t count, size_t size, char *cells) {
    cs_hdf5_lock();
    hid_t dataset = H5Dopen2(base, object, H5P_DEFAULT), stored = H5Dget_type(dataset);
    bool ok = stored >= 0 && H5Tget_class(stored) == H5T_STRING;
    if (ok) {
        bool variable = H5Tis_variable_str(stored) > 0;
        hid_t type = text_type(variable ? H5T_VARIABLE : size, stored);
        ok = variable ? read_variable_texts(base, object, type, count, size, cells)
                      : cs_hdf5_read(base, object, type, count, cells);
        cs_hdf5_close(type);
    }
    for (int64_t i = 0; ok && i < count; i++)
        cells[(i + 1) * size - 1] = '\0';
    cs_hdf5_close(stored);
    cs_hdf5_close(dataset);
    return unlock_with(ok);
}

bool cs_hdf5_write_texts(hid_t base, const char *object, int64_t count, size_t size, const char *cells) {
    cs_hdf5_lock();
    hid_t type = text_type(size, -1);
    bool ok = cs_hdf5_write(base, object, type, 1, &count, cells);
    cs_hdf5_close(type);
    return unlock_with(ok);
}

int cs_hdf5_read_attribute(hid_t base, const char *object, const char *name, hid_t type, int capacity,
                           void *values) {
    cs_hdf5_lock();
    hid_t attribute = H5Aopen_by_name(base, object, name, H5P_DEFAULT, H5P_DEFAULT);
    int64_t count = attribute >= 0 ? count_points(H5Aget_space(attribute)) : -1;
    if (count < 0 || count > capacity || (count > 0 && H5Aread(attribute, type, values) < 0))
        count = -1;
    cs_hdf5_close(attribute);
    cs_hdf5_unlock();
    return (int)count;
}

static bool make_group(hid_t base, const char *object) {
    if (strcmp(object, ".") == 0 || cs_hdf5_exists(base, object))
        return true;
    hid_t links = links_that_make_groups();
    hid_t group = H5Gcreate2(base, object, links, H5P_DEFAULT, H5P_DEFAULT);
    cs_hdf5_close(links);
    return group >= 0 && cs_hdf5_close(group);
}

bool cs_hdf5_write_attribute(hid_t base, const char *object, const char *name, hid_t type, int count,
                             const void *values) {
    cs_hdf5_lock();
    hid_t space = count == 1 ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &(hsize_t){count}, NULL);
    hid_t attribute = -1;
    if (make_group(base, object))
        attribute = H5Acreate_by_name(base, object, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    bool ok = attribute >= 0 && (count == 0 || H5Awrite(attribute, type, values) >= 0);
    ok = cs_hdf5_close(attribute) && ok;
    cs_hdf5_close(space);
    return unlock_with(ok);
}

static void release_text(void *text, size_t size) {
    (void)size;
    H5free_memory(text);
}

static char *read_text(hid_t attribute, hid_t stored) {
    bool variable = H5Tis_variable_str(stored) > 0;
    size_t size = H5Tget_size(stored) + 1;
    if (size > MAX_TEXT)
        return NULL;
    hid_t type = text_type(variable ? H5T_VARIABLE : size, stored);
    char *text = NULL;
    if (variable) {
        char *theirs = NULL;
        const bool found = H5Aread(attribute, type, &theirs) >= 0;
        cs_hold(release_text, theirs, 0);
        if (found && (!theirs || strlen(theirs) < MAX_TEXT))
            text = cs_copy_text(theirs ? theirs : "");
        cs_let_go(theirs);
        H5free_memory(theirs);
    } else {
        text = cs_alloc(size + 1, 1);
        if (H5Aread(attribute, type, text) < 0) {
            free(text);
            text = NULL;
        }
    }
    cs_hdf5_close(type);
    return text;
}

char *cs_hdf5_read_text_attribute(hid_t base, const char *object, const char *name) {
    cs_hdf5_lock();
    hid_t attribute = H5Aopen_by_name(base, object, name, H5P_DEFAULT, H5P_DEFAULT);
    hid_t stored = H5Aget_type(attribute);
    char *text = NULL;
    if (stored >= 0 && H5Tget_class(stored) == H5T_STRING && count_points(H5Aget_space(attribute)) == 1)
        text = read_text(attribute, stored);
    cs_hdf5_close(stored);
    cs_hdf5_close(attribute);
    cs_hdf5_unlock();
    return text;
}

bool cs_hdf5_write_text_attribute(hid_t base, const char *object, const char *name, const char *text) {
    cs_hdf5_lock();
    // Of variable length, which h5py reads as str and which has no limit of 64 KiB.
    hid_t type = text_type(H5T_VARIABLE, -1);
    bool ok = cs_hdf5_write_attribute(base, object, name, type, 1, &text);
    cs_hdf5_close(type);
    return unlock_with(ok);
}

hid_t cs_hdf5_float16_type(void) {
    cs_hdf5_lock();
    hid_t type = H5Tcopy(H5T_IEEE_F32LE);
    H5Tset_fields(type, 15, 10, 5, 0, 10);
    H5Tset_precision(type, 16);
    H5Tset_size(type, 2);
    H5Tset_ebias(type, 15);
    cs_hdf5_unlock();
    return type;
}
