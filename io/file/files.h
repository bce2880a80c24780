// Paths, folders, and files that appear whole or not at all. Nothing here is collective.
#ifndef CS_IO_FILE_FILES_H
#define CS_IO_FILE_FILES_H

#include "core/base/error.h"

#include <stddef.h>

// What follows the last slash; it points into `path`.
const char *cs_path_name(const char *path);
// The name's last dot and what follows it, or ""; it points into `path`.
const char *cs_path_extension(const char *path);
// The caller frees these: what precedes the last slash, or "."; "FOLDER/NAME".
char *cs_path_folder(const char *path);
char *cs_path_join(const char *folder, const char *name);

// Both follow links.
bool cs_is_folder(const char *path);
bool cs_is_file(const char *path);
// Whether both exist and are one file or folder, under whatever names.
bool cs_same_file(const char *a, const char *b);

// Like mkdir -p. Several processes may make the same folder at once.
bool cs_make_folders(const char *path, cs_error *error);
// Makes the folder and proves that a file can be created in it.
bool cs_make_writable_folder(const char *path, cs_error *error);
// Fails if the file system that `path` is to be written to, in an existing folder, has fewer bytes free.
bool cs_check_free_space(const char *path, double bytes, cs_error *error);

// Replacing a file atomically: begin, write and close `temporary` by any means, then end.
typedef struct {
    char *path, *temporary; // `temporary` is ".NAME.partial" beside `path`, so a rerun reuses a leftover
} cs_replacement;

// Makes the file's folder. After a failure there is nothing to end.
bool cs_replacement_begin(cs_replacement *replacement, const char *path, cs_error *error);
// If `written`, syncs the temporary file, renames it to `path` and syncs the folder. Otherwise, or if that
// fails, removes it, leaves the old file and returns false (keeping `error` when `written` was false).
bool cs_replacement_end(cs_replacement *replacement, bool written, cs_error *error);

// A whole replacement with these bytes.
bool cs_replace_file(const char *path, const void *bytes, size_t size, cs_error *error);

// Writes all bytes to a descriptor. On failure errno has the cause.
bool cs_write_all(int descriptor, const void *bytes, size_t size);

// Whether this errno value stands for trouble that a network file system may get over.
bool cs_errno_may_pass(int number);
// Sleeps before try number `attempt` (from 1 for the second try); false once there have been enough.
bool cs_retry_pause(int attempt);

#endif
