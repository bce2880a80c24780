#include "io/model/checkpoint_folder.h"

#include "core/base/memory.h"
#include "io/file/files.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    int64_t step;
    char *path;
} entry;

typedef struct {
    entry *entries; // newest first
    size_t count;
} listing;

// The step in a name of the form START<digits>END, or -1.
static int64_t step_in(const char *name, const char *start, const char *end) {
    size_t length = strlen(start);
    if (strncmp(name, start, length) != 0 || !isdigit((unsigned char)name[length]))
        return -1;
    char *rest;
    int64_t step = strtoll(name + length, &rest, 10);
    return strcmp(rest, end) == 0 ? step : -1;
}

static int newest_first(const void *a, const void *b) {
    int64_t first = ((const entry *)a)->step, second = ((const entry *)b)->step;
    return (first < second) - (first > second);
}

static void free_listing(listing *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->entries[i].path);
    free(list->entries);
}

static bool list_named(const char *folder, const char *start, const char *end, listing *list,
                       cs_error *error) {
    *list = (listing){0};
    DIR *stream = opendir(folder);
    int cause = stream || errno == ENOENT ? 0 : errno;
    while (stream) {
        errno = 0;
        const struct dirent *found = readdir(stream);
        if (!found) {
            cause = errno;
            closedir(stream);
            break;
        }
        int64_t step = step_in(found->d_name, start, end);
        if (step < 0)
            continue;
        list->entries = cs_resize(list->entries, list->count + 1, sizeof(entry));
        list->entries[list->count++] = (entry){step, cs_path_join(folder, found->d_name)};
    }
    if (list->count > 1)
        qsort(list->entries, list->count, sizeof(entry), newest_first);
    return cause == 0 || cs_fail(error, "cannot list the checkpoints in %s: %s; check --chkpt-dir", folder,
                                 strerror(cause));
}

static bool list_checkpoints(const char *folder, listing *list, cs_error *error) {
    return list_named(folder, "checkpoint-", ".h5", list, error);
}

bool cs_checkpoint_folder_newest(const char *folder, char **path, cs_error *error) {
    listing list;
    bool ok = list_checkpoints(folder, &list, error);
    *path = ok && list.count > 0 ? cs_copy_text(list.entries[0].path) : NULL;
    free_listing(&list);
    return ok;
}

bool cs_checkpoint_folder_read(const char *folder, cs_checkpoint *checkpoint, char **path, cs_error *error) {
    *path = NULL;
    listing list;
    bool ok = list_checkpoints(folder, &list, error);
    for (size_t i = 0; ok && !*path && i < list.count; i++) {
        if (cs_checkpoint_read(checkpoint, list.entries[i].path, error)) {
            *path = cs_copy_text(list.entries[i].path);
        } else {
            cs_checkpoint_free(checkpoint);
            cs_warn("passing over %s", error->message);
        }
    }
    if (ok && !*path && list.count > 0)
        ok = cs_fail(error,
                     "%s: none of its %zu checkpoints is whole; restore one, or remove them to start afresh",
                     folder, list.count);
    free_listing(&list);
    return ok;
}

static bool set_aside(const char *path, cs_error *error) {
    char *aside = cs_format("%s.set-aside", path);
    bool ok = rename(path, aside) == 0 ||
              cs_fail(error, "cannot rename %s, which is ahead of this run: %s; move it away", path,
                      strerror(errno));
    if (ok)
        cs_warn("%s is ahead of this run, and is now %s", path, aside);
    free(aside);
    return ok;
}

static void remove_file(const char *path) {
    if (unlink(path) != 0 && errno != ENOENT)
        cs_warn("cannot remove %s: %s", path, strerror(errno));
}

// A job that was killed while writing leaves its temporary file.
static bool remove_leftovers(const char *folder, cs_error *error) {
    listing list;
    bool ok = list_named(folder, ".checkpoint-", ".h5.partial", &list, error);
    for (size_t i = 0; ok && i < list.count; i++)
        remove_file(list.entries[i].path);
    free_listing(&list);
    return ok;
}

static bool prune(const char *folder, int64_t step, int keep, cs_error *error) {
    listing list;
    bool ok = list_checkpoints(folder, &list, error);
    int kept = 0;
    for (size_t i = 0; ok && i < list.count; i++) {
        if (list.entries[i].step > step)
            ok = set_aside(list.entries[i].path, error);
        else if (keep > 0 && ++kept > keep)
            remove_file(list.entries[i].path);
    }
    free_listing(&list);
    return ok;
}

bool cs_checkpoint_folder_add(const char *folder, const cs_checkpoint *checkpoint, int keep, char **path,
                              cs_error *error) {
    char name[48];
    snprintf(name, sizeof name, "checkpoint-%09" PRId64 ".h5", checkpoint->position.step);
    *path = cs_path_join(folder, name);
    return remove_leftovers(folder, error) && cs_checkpoint_write(checkpoint, *path, error) &&
           prune(folder, checkpoint->position.step, keep, error);
}
