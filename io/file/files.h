// Paths, folders, and files that appear whole or not at all. Nothing here is collective.
#ifndef CS_IO_FILE_FILES_H
#define CS_IO_FILE_FILES_H

#include "core/base/error.h"

#include <stddef.h>
#include <stdint.h>

// What follows the last slash; it points into `path`.
const char *cs_path_name(const char *path);
// The name's last dot and what follows it, or ""; it points into `path`.
const char *cs_path_extension(const char *path);
// The caller frees these: what precedes the last slash, or "."; "FOLDER/NAME".
char *cs_path_folder(const char *path);
char *cs_path_join(const char *folder, const char *name);
// ".NAME.SUFFIX" beside `path`, with a number in place of a NAME that would make it too long. The caller
// frees it.
char *cs_path_hidden(const char *path, const char *suffix);
// A number that stands for a name.
uint64_t cs_name_key(const char *name);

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

// Fails with the message for this errno value.
bool cs_fail_to_write(const char *path, int cause, cs_error *error);

// The file that an output named `path` replaces, after any links, which the caller frees. NULL for a device,
// a pipe or an open descriptor such as /dev/stdout, which is written to instead.
char *cs_output_target(const char *path);
// Whether that is not NULL.
bool cs_is_replaced(const char *path);
// Removes that file if there is one, and leaves any links.
void cs_remove_output(const char *path);

// Replacing a file atomically: begin, write and close `temporary` by any means, then end. The job must have
// claimed the name (claim.h).
typedef struct {
    char *path, *target; // as named; from cs_output_target
    char *temporary;     // ".NAME.partial" beside the target, so a rerun clears a leftover; else under TMPDIR
} cs_replacement;

// Makes the file's folder. After a failure there is nothing to end.
bool cs_replacement_begin(cs_replacement *replacement, const char *path, cs_error *error);
// If `written`, syncs the temporary file, renames it to the target and syncs the folder. Otherwise, or if
// that fails, removes it, leaves the old file and returns false (keeping `error` when `written` was false).
bool cs_replacement_end(cs_replacement *replacement, bool written, cs_error *error);
// The same two for work that spans runs. They leave the temporary file as it is.
bool cs_replacement_resume(cs_replacement *replacement, const char *path, cs_error *error);
void cs_replacement_suspend(cs_replacement *replacement);

// A whole replacement with these bytes.
bool cs_replace_file(const char *path, const void *bytes, size_t size, cs_error *error);

// Whether all `size` bytes could be read. Where the file ends before them, errno is 0.
bool cs_read_all_at(int descriptor, void *bytes, size_t size, int64_t offset);

// On failure of these three, errno has the cause.
bool cs_write_all(int descriptor, const void *bytes, size_t size);
bool cs_write_all_at(int descriptor, const void *bytes, size_t size, int64_t offset);
bool cs_sync_data(int descriptor);

// Whether this errno value stands for trouble that a network file system may get over.
bool cs_errno_may_pass(int number);
// Sleeps before try number `attempt` (from 1 for the second try); false once there have been enough.
bool cs_retry_pause(int attempt);

#endif
